"""A plan as an animated page, with each robot's itinerary."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from muster.files.quantities import CLOCK
from muster.problems.itinerary import Itinerary, Job
from muster.problems.kinds import KINDS
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario
from muster.problems.timeline import Timeline
from muster.problems.units import DAY, LAST_CLOCK_TIME, Units
from muster.report.itineraries import Time, itinerary_sheet, shown, time_caption
from muster.report.labels import shared_prefix, shortened
from muster.report.pages import ACTIVITY_COLOURS, MARK_COLOURS, colours, render
from muster.report.summary import Briefing

MOST_ROBOTS_IN_A_REPORT = 200
LONGEST_LABEL = 20
HALF_AN_HOUR = 1800  # seconds. Clocks change at a multiple of it.


def replay(briefing: Briefing, timeline: Timeline) -> str:
    programme, units = briefing.programme, briefing.units
    jobs = {job.name: job for job in programme.jobs} if programme else {}
    last = set(programme.last_robots if programme else ())
    shades = colours([track.group for track in timeline.tracks])
    labels = shortened((site.name for site in timeline.sites), LONGEST_LABEL)
    data = vars(timeline) | {
        "begins": timeline.begins,
        "tracks": [
            vars(track) | {"colour": colour, "is_last": track.name in last}
            for track, colour in zip(timeline.tracks, shades)
        ],
        "sites": [
            vars(site) | {"label": labels[site.name], "job": _job(jobs.get(site.name), units) if site.is_task else None}
            for site in timeline.sites
        ],
        "now": getattr(briefing.plan, "now", None),
        "prefix": shared_prefix([*jobs]),
        "clock": _clock(units, timeline.duration),
        "has_steps": units.has_steps,
        "distance": units.shown_distance,
    }
    return render(
        "replay.html",
        title=briefing.title,
        facts=briefing.facts(),
        caption=time_caption(units),
        data=data,
        groups={} if timeline.cells else dict(zip((track.group for track in timeline.tracks), shades)),
        colours=ACTIVITY_COLOURS,
        activities=_used_activities(timeline),
        marks=MARK_COLOURS,
        itineraries=[_itinerary(each, units) for each in programme.itineraries] if programme else [],
        left_out=programme.left_out if programme else [],
        job_names=jobs.keys(),
        changes=programme.changes if programme else [],
        late={job.name: units.lasting(job.late) for job in jobs.values() if job.late},
    )


def _used_activities(timeline: Timeline) -> list[str]:
    used = {span.activity for track in timeline.tracks for span in track.spans}
    return [activity for activity in ACTIVITY_COLOURS if activity in used]


def _clock(units: Units, duration: float) -> dict[str, Any] | None:
    if not units.has_clock:
        return None
    return {
        "seconds": float(units.seconds),
        "grain": units.grain,
        "date": units.midnight and units.midnight.date().isoformat(),
        "shifts": _clock_changes(units, min(duration * units.seconds, LAST_CLOCK_TIME)) if units.zone else [],
        "pattern": CLOCK.pattern,
    }


def _clock_changes(units: Units, until: float) -> list[tuple[int, float]]:
    """From so many seconds on, clocks are so many ahead."""

    def shift(seconds: int) -> float:
        return units.clock_shift(timedelta(seconds=seconds)).total_seconds()

    changes = [(0, shift(0))]
    for day in (day for day in range(0, int(until) + 1, DAY) if shift(day) != shift(day + DAY)):
        moment = next(each for each in range(day, day + DAY + 1, HALF_AN_HOUR) if shift(each) != shift(day))
        changes.append((moment, shift(moment)))
    return changes


def _job(job: Job | None, units: Units) -> dict[str, Any] | None:
    if job is None:
        return None
    at = units.at
    window = [f"from {at(job.opens)}"] if job.opens else []
    window += [f"{words} {at(time)}" for words, time in (("by", job.closes), ("due at", job.due)) if time is not None]
    worked = "" if job.start is None else at(job.start) + ("" if job.finish is None else f" to {at(job.finish)}")
    facts = {
        "Not done": job.reason,
        "When": worked,
        "Status": job.status,
        "Late": job.late and f"by {units.lasting(job.late)}",
        "Window": "start " + ", ".join(window) if window else "any time",
        "Needs": job.needs,
        "Place": job.place,
        "Note": job.note,
    }
    links = {"team": job.team, "after": job.after, "last_to_arrive": job.last_to_arrive, "last_break": job.last_break}
    state = {"start": job.start, "is_late": bool(job.late), "is_left_out": job.reason is not None, "note": job.note}
    state["is_changed"] = bool(job.status) and not job.is_history
    return links | state | {"facts": [(name, text) for name, text in facts.items() if text]}


def _itinerary(itinerary: Itinerary, units: Units) -> dict[str, Any]:
    """Each cell is its text and, if it is a time, its number."""
    sheet = itinerary_sheet([itinerary], units).without("robot")
    rows = [
        [(shown(cell, units), cell.value if isinstance(cell, Time) else None) for cell in row] for row in sheet.rows
    ]
    return {
        "robot": itinerary.robot,
        "about": itinerary.about,
        "header": sheet.header,
        "rows": rows,
        "history": sheet.history,
    }


def first_replay(scenario: Scenario | None, plans: Sequence[Plan]) -> str | None:
    """The page of the first plan, for a report, unless there is none or drawing it would be slow."""
    if not (scenario and plans) or scenario.world not in KINDS or len(scenario.robots) > MOST_ROBOTS_IN_A_REPORT:
        return None
    kind = KINDS[scenario.world]
    return replay(Briefing.of(kind, scenario, plans[0]), kind.timeline(scenario, plans[0]))
