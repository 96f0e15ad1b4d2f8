"""Keeps the cache of roads fresh, and complete enough to draw a plan without the server."""

from muster.files.errors import InputError
from muster.files.schema import Invalid
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.history import History
from muster.problems.schedule.place_validation import PlaceValidator
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable


def renew_roads(scenario: ScheduleScenario) -> None:
    """Fetches the ways anew from each server whose map has changed. It is called before planning."""
    atlas = Atlas(scenario)
    if not atlas.servers:
        return
    from muster.problems.schedule.roads.ways import road_map  # few scenarios need HTTP or SQLite

    points = [point for task in scenario.tasks if (point := atlas.site(task).point)]
    points += [point for robot in scenario.robots[:1] if (point := atlas.trip(robot)[0].point)]
    renewed = [server for server in atlas.servers.values() if road_map(server).renew(points)]
    if renewed:
        try:
            PlaceValidator(scenario).require_complete(notices=False, is_under_way=True)
        except Invalid as error:
            raise InputError(f"{scenario.name}: {error}") from None


def cache_polylines(past: History, plan: SchedulePlan) -> None:
    """Caches the streets that each leg of the plan follows."""
    for state, passages in Timetable(past.with_plan(plan)).passages.items() if past.atlas.servers else ():
        for ends in (ends for passage in passages for ends in passage.leg.stretches(past.atlas)):
            past.atlas.ways_of(state.robot).course(*ends)


def failures_of(atlas: Atlas) -> dict[str | None, str]:
    """Returns the error of each server whose last request has failed, by profile."""
    if not atlas.servers:
        return {}
    from muster.problems.schedule.roads.ways import road_map

    return {profile: why for profile, server in atlas.servers.items() if (why := road_map(server).failure)}
