"""Where each robot should head next, and when to set off."""

import math
from itertools import takewhile
from typing import Any

from muster.arithmetic import is_late
from muster.methods.rolling.outlook import Direction, Outlook
from muster.problems.schedule.atlas import Place
from muster.problems.schedule.legs import by_shift
from muster.problems.schedule.past import Past
from muster.problems.schedule.rules.breaks import Trip
from muster.problems.schedule.states import StartState
from muster.problems.schedule.visits import Charge, Entry, Reload, Rest, Visit

EARLY = 1.0  # in typical tasks: how long before it has to a robot sets off, in case its team is free sooner


def direction_for(past: Past, name: str, outlook: Outlook) -> Direction:
    """In its present shift or, once it is done with that, in the next that has work."""
    shifts = zip(past.shifts[name], by_shift(past, name, past.tasks))
    for state, route in shifts:
        stops = [each for each in route if not isinstance(each, Rest)]
        if stops:
            breaks = len([*takewhile(lambda each: isinstance(each, Rest), route)])
            first = _to_a_stop(past, state, stops[0], breaks, EARLY * outlook.typical_task)
            return first._replace(entries=[*first.entries, *stops[1:]])
        can_go_home = not state.is_retired and 0 < state.to_end < math.inf
        if can_go_home and not _would_run_flat(state):
            return _home(past, state)
    return Direction(None)


def _would_run_flat(state: StartState) -> bool:
    return is_late(state.robot.drain.distance * state.to_end, state.charge)


def _to_a_stop(past: Past, state: StartState, stop: Visit | Charge | Reload, breaks: int, early: float) -> Direction:
    start, (sort, name) = stop.start or 0.0, stop.key
    site = past.atlas.site(past.tasks[name] if isinstance(stop, Visit) else past.day.stations[stop.key])
    travel = past.atlas.distance(state.robot, state.place, site) / state.robot.speed
    trip = Trip.of(state.free, travel, state.breaks[:breaks])
    # There is no use in being there before a task opens or a plug is free, nor in beginning a duty that counts.
    is_exact = not isinstance(stop, Visit) or (state.left_at is None and _minds_duty(past, state))
    opens = start if is_exact else min(past.window(past.tasks[name])[0], start)
    leave = max(trip.latest_departure(max(start - early, opens, trip.ready)), state.free)
    told = {sort: name, "position": _position(past, state, site), "leave": leave, "start": start}
    told |= {} if isinstance(stop, Visit) else {"finish": stop.finish}
    entries: list[Entry] = [*trip.rests(), stop.model_copy(update={"leave": leave})]
    return Direction(_break_first(past, state, trip, leave) or told, entries)


def _minds_duty(past: Past, state: StartState) -> bool:
    return bool(past.scenario.objective.duty) or state.robot.max_duty is not None


def _home(past: Past, state: StartState) -> Direction:
    """Where time costs nothing, it stays out for as long as its shift allows, since work may come in nearby."""
    trip, until = state.idle_trip(), state.robot.available_until
    assert state.end
    leave = state.free
    if until is not None and not past.scenario.objective.makespan and not _minds_duty(past, state):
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
