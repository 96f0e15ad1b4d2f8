"""The data for the scripts that draw the map, the chart and the job cards. The replay and the live board share it."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import timedelta
from typing import Any

from muster.arithmetic import is_late
from muster.files.quantities import CLOCK
from muster.problems.itinerary import Job
from muster.problems.timeline import Timeline
from muster.problems.units import DAY, LAST_CLOCK_TIME, Units
from muster.report.labels import shared_prefix, shortened
from muster.report.pages import colours

LONGEST_LABEL = 20
HALF_AN_HOUR = 1800  # in seconds; daylight saving changes at a multiple of it


def with_weekdays(units: Units, until: float) -> Units:
    """Returns units that name the weekday in each time, if the times up to `until` span several days."""
    return replace(units, has_weekdays=units.day_at(until) != units.day_at(0))


def scene_of(
    timeline: Timeline, listed: Iterable[Job], units: Units, now: float | None, last: Collection[str] = ()
) -> dict[str, Any]:
    """Returns the scene as JSON data. `last` names the robots that finish last."""
    jobs = {job.name: job for job in listed}
    drops = {job.pickup: job.name for job in jobs.values() if job.pickup}
    shades = colours([track.group for track in timeline.tracks])
    labels = shortened((site.name for site in timeline.sites if site.is_task), LONGEST_LABEL)
    sites: list[dict[str, Any]] = [vars(site) | {"label": site.name, "job": None} for site in timeline.sites]
    for site in (site for site in sites if site["is_task"]):
        job = jobs.get(site["name"])
        site |= {"label": labels[site["name"]], "job": job and _card(job, drops.get(job.name), units)}
    return vars(timeline) | {
        "begins": timeline.begins,
        "tracks": [
            vars(track) | {"colour": colour, "is_last": track.name in last}
            for track, colour in zip(timeline.tracks, shades)
        ],
        "sites": sites,
        "pools": [vars(pool) for pool in timeline.pools],
        "now": now,
        "prefix": shared_prefix([*jobs]),
        "clock": clock_of(units, timeline.duration),
        "has_steps": units.has_steps,
        "distance": units.shown_distance,
    }


def clock_of(units: Units, duration: float) -> dict[str, Any] | None:
    if not units.has_clock:
        return None
    return {
        "seconds": float(units.seconds),
        "grain": units.grain,
        "date": units.midnight and units.midnight.date().isoformat(),
        "has_weekdays": units.has_weekdays,
        "shifts": _clock_changes(units, min(duration * units.seconds, LAST_CLOCK_TIME)) if units.zone else [],
        "pattern": CLOCK.pattern,
    }


def _clock_changes(units: Units, until: float) -> list[tuple[int, float]]:
    """Returns the changes of daylight saving, as (from this second on, the clocks are so many seconds ahead)."""

    def shift(seconds: int) -> float:
        return units.clock_shift(timedelta(seconds=seconds)).total_seconds()

    changes = [(0, shift(0))]
    for day in (day for day in range(0, int(until) + 1, DAY) if shift(day) != shift(day + DAY)):
        moment = next(each for each in range(day, day + DAY + 1, HALF_AN_HOUR) if shift(each) != shift(day))
        changes.append((moment, shift(moment)))
    return changes


def window_of(job: Job, units: Units) -> str:
    """Says in words when a job may start. The text is empty if it may start at any time."""
    at = units.at
    if job.windows:
        parts = [" or ".join(f"{at(opens)} to {at(closes)}" for opens, closes in job.windows)]
    elif job.opens and job.closes is not None:
        parts = [f"{at(job.opens)} to {at(job.closes)}" if job.closes > job.opens else f"at {at(job.opens)}"]
    else:
        parts = [f"from {at(job.opens)}" if job.opens else "" if job.closes is None else f"by {at(job.closes)}"]
    parts += [] if job.due is None else [f"due at {at(job.due)}"]
    return "; ".join(filter(None, [*parts, *job.lags]))


def _card(job: Job, drop: str | None, units: Units) -> dict[str, Any]:
    at, lasting, window = units.at, units.lasting, window_of(job, units)
    took = 0.0 if job.start is None or job.finish is None else job.finish - job.start
    differs = job.estimate is not None and lasting(took) != lasting(job.estimate)
    facts = {
        "Dropped" if job.was else "Left out": job.reason,
        "When": "" if job.start is None else at(job.start) + ("" if job.finish is None else f" to {at(job.finish)}"),
        "Status": job.status,
        "Takes": differs and f"{lasting(took)}, for an estimate of {lasting(job.estimate or 0)}",
        "Late": job.late and f"by {lasting(job.late)}",
        "Window": f"start {window}" if window else "any time",
        "Needs": job.needs,
        "Place": job.place,
        "Note": job.note,
    }
    is_an_overrun = job.estimate is not None and is_late(took, job.estimate)
    return {
        "facts": [(name, text) for name, text in facts.items() if text],
        "team": job.team,
        "after": job.after,
        "pickup": job.pickup,
        "drop": drop,
        "last_to_arrive": job.last_to_arrive,
        "last_break": job.last_break,
        "queue": job.queue and (*job.queue[:2], lasting(job.queue[2])),
        "start": job.start,
        "overruns_from": (job.start or 0) + (job.estimate or 0) if is_an_overrun else None,
        "note": job.note,
        "is_late": bool(job.late),
        "is_left_out": job.reason is not None,
        "is_changed": bool(job.status) and not job.is_history,
    }
