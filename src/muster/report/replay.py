"""A plan as an animated page, with each robot's itinerary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from muster.problems.itinerary import Itinerary, Programme
from muster.problems.kinds import KINDS
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario
from muster.problems.timeline import Timeline
from muster.problems.units import Units
from muster.report.itineraries import Time, itinerary_sheet, shown, time_caption
from muster.report.pages import ACTIVITY_COLOURS, MARK_COLOURS, render
from muster.report.scene import scene_of, with_weekdays
from muster.report.summary import PlanSummary

MOST_ROBOTS_IN_A_REPORT = 200


def replay(summary: PlanSummary, timeline: Timeline) -> str:
    summary = replace(summary, units=with_weekdays(summary.units, timeline.duration))
    programme, units = summary.programme or Programme([], []), summary.units
    is_played = getattr(summary.plan, "played", False)
    now = None if is_played else getattr(summary.plan, "now", None)
    scene = scene_of(timeline, programme.jobs, units, now, programme.last_robots)
    return render(
        "replay.html",
        title=summary.title,
        facts=summary.facts(),
        caption=time_caption(units),
        data=scene | {"is_played": is_played},
        groups={} if timeline.cells else {track["group"]: track["colour"] for track in scene["tracks"]},
        colours=ACTIVITY_COLOURS,
        activities=_used_activities(timeline),
        marks=MARK_COLOURS,
        itineraries=[_itinerary(each, units) for each in programme.itineraries],
        news=[(time, units.at(time), words) for time, words in programme.news],
        dropped=[job for job in programme.left_out if job.was],
        left_out=[job for job in programme.left_out if not job.was],
        job_names={job.name for job in programme.jobs},
        changes=[change for change in programme.changes if change.change != "dropped"],
        late={job.name: units.lasting(job.late) for job in programme.jobs if job.late},
    )


def _used_activities(timeline: Timeline) -> list[str]:
    used = {span.activity for track in timeline.tracks for span in track.spans}
    return [activity for activity in ACTIVITY_COLOURS if activity in used]


def _itinerary(itinerary: Itinerary, units: Units) -> dict[str, Any]:
    """Returns an itinerary for the template, with each cell as its text and, for a time, its number.

    A time names its day only if that is not the day of its row.
    """
    sheet, rows = itinerary_sheet([itinerary], units).without("robot", "day"), []
    for item, cells in zip(itinerary.items, sheet.rows):
        day = units.day_at(item.begins) if units.has_weekdays else ""
        texts = [shown(cell, units) for cell in cells]
        timed = [
            (str(text).removeprefix(day).strip(), cell.value) if isinstance(cell, Time) else (text, None)
            for text, cell in zip(texts, cells)
        ]
        rows.append({"day": day, "cells": timed, "is_history": item.is_history})
    about = {"robot": itinerary.robot, "about": itinerary.about, "lost": itinerary.lost}
    return about | {"header": sheet.header, "rows": rows}


def first_replay(scenario: Scenario | None, plans: Sequence[Plan]) -> str | None:
    """Returns the replay page of the first plan, or None if there is none or drawing it would be slow."""
    if not (scenario and plans) or scenario.world not in KINDS or len(scenario.robots) > MOST_ROBOTS_IN_A_REPORT:
        return None
    kind = KINDS[scenario.world]
    return replay(PlanSummary.of(kind, scenario, plans[0]), kind.timeline(scenario, plans[0]))
