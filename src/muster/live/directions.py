"""Where each robot should head next, and when to set off."""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from muster.arithmetic import is_late
from muster.live.outlook import Outlook
from muster.problems.schedule.atlas import Place
from muster.problems.schedule.past import Past, StartState
from muster.problems.schedule.rules.breaks import Trip
from muster.problems.schedule.visits import Entry, Rest, Visit

EARLY = 1.0  # in typical tasks: how long before it has to a robot sets off, in case its team is free sooner


class Direction(NamedTuple):
    stop: dict[str, Any] | None  # as it is answered
    entries: Sequence[Entry] = ()  # the same, with the breaks on the way
    homeward: float | None = None  # when it leaves for its end


def direction_for(past: Past, state: StartState, outlook: Outlook) -> Direction:
    route = outlook.routes.get(state.robot.name, ())
    visit = next((each for each in route if isinstance(each, Visit)), None)
    if visit:
        breaks = len([*takewhile(lambda each: isinstance(each, Rest), route)])
        return _to_a_task(past, state, visit, breaks, EARLY * outlook.typical_task)
    if state.is_retired or state.to_end == math.inf:
        return Direction(None)
    return _home(past, state)


def _to_a_task(past: Past, state: StartState, visit: Visit, breaks: int, early: float) -> Direction:
    task, start = past.tasks[visit.task], visit.start or 0.0
    site = past.atlas.site(task)
    trip = Trip.of(
        state.free, past.atlas.distance(state.robot, state.place, site) / state.robot.speed, state.breaks[:breaks]
    )
    # There is no use in being there before the task opens.
    ready = max(start - early, min(past.window(task)[0], start), trip.ready)
    leave = max(trip.latest_departure(ready), state.free)
    stop = {"task": task.name, "position": _position(past, state, site), "leave": leave, "start": start}
    entries: list[Entry] = [*trip.rests(), Visit(task=task.name, start=start, leave=leave)]
    return Direction(_break_first(past, state, trip, leave) or stop, entries)


def _home(past: Past, state: StartState) -> Direction:
    """Where time costs nothing, it stays out for as long as its shift allows, since work may come in nearby."""
    trip, until = state.idle_trip(), state.robot.available_until
    if not state.to_end or state.end is None:
        return Direction(None)
    leave = state.free
    if until is not None and not past.scenario.objective.makespan:
        resting = Trip.of(state.free, trip.travel, state.breaks)
        if not is_late(resting.ready, until):
            trip, leave = resting, max(resting.latest_departure(until), state.free)
    stop = {
        "home": True,
        "position": _position(past, state, state.end),
        "leave": leave,
        "start": max(trip.ready, leave + trip.travel),
    }
    return Direction(_break_first(past, state, trip, leave) or stop, trip.rests(), leave)


def _break_first(past: Past, state: StartState, trip: Trip, leave: float) -> dict[str, Any] | None:
    """If one begins before the robot is to set off. One on the way is told when it is due."""
    if not trip.breaks or is_late(trip.begins[0], leave):
        return None
    here, begins = _position(past, state, state.place), trip.begins[0]
    return {"break": trip.breaks[0].name, "position": here, "leave": begins, "start": begins}


def _position(past: Past, state: StartState, place: Place) -> Any:
    """Coordinates or, for a robot that travels by a matrix, a label."""
    return place.label if state.robot.profile in past.atlas.matrices or not place.point else list(place.point)
