"""Decides which robots set off for their stops now, and where those wait that may not yet."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from muster.arithmetic import is_late
from muster.dispatch.traffic.courses import Course
from muster.planning.traffic.intervals import ANYWHERE
from muster.planning.traffic.paths import Goal
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History
from muster.problems.schedule.rules import added_time

SOON = 3  # how long before its `leave` a robot gets its path, in times for a typical lane

Stops = Mapping[str, Stop | None]


def set_goals(past: History, courses: Sequence[Course], stops: Stops, memory: Mapping[str, Any]) -> None:
    """Sets the `goal` and the `errand` of each course whose robot should set off soon, or has set off already.

    A robot gets no goal at which it would wait for one that is not on its way, since it could block that one. If its
    task has a deadline, it goes there all the same, but gives way to everybody.
    """
    assert past.atlas.layout
    network, now = past.atlas.layout.network, past.plan.now or 0.0
    soon = SOON * network.typical_length / past.scenario.robots[0].speed
    in_service = (course for course in courses if course.ready < math.inf)
    bound = [(course, stop) for course in in_service if (stop := stops[course.name]) and stop.park is None]
    for course, stop in bound:
        course.closes = _closes(past, stop)
    early = [stop for course, stop in bound if course.closes < math.inf and stop.leave <= now + soon]
    for course, stop in bound:
        target, old = network.targets[str(stop.position)], memory.get(course.name, {})
        errand = " ".join([*stop.key, str(target) * (not stop.break_), *stop.team])
        # A team sets off together, since the member that has furthest to go is not sent alone.
        is_wanted = any(mate.leave <= now + soon for mate in _stops_of_its_team(stop, stops))
        is_due = stop.leave <= max(course.ready, now) + soon
        has_a_deadline = course.closes < math.inf
        if is_due or is_wanted or (has_a_deadline and _has_to_go_first(past, course.name, stop, early)):
            course.due = stop.start
        elif old.get("errand") == errand and stop.start <= old.get("due", -math.inf) + soon:
            course.due = old["due"]  # it is ahead of its time, and to turn back and park could make it late
        else:
            continue
        course.goal = _goal_of(past, course.name, stop, stops, target)
        course.errand = errand if course.goal else None
        course.waits_at = target if has_a_deadline else None
    wanted = {course.name for course in courses if course.goal}
    for course, stop in bound:
        if not wanted.issuperset(stop.team):
            course.errand = course.goal = None


def _closes(past: History, stop: Stop) -> float:
    """Returns the latest start of a stop. Behind a task that it has to follow closely, that is its planned start."""
    if not stop.task:
        return math.inf
    task = past.tasks[stop.task]
    follows_closely = any(lag.max is not None and lag.task not in past.starts for lag in task.lags)
    return stop.start if follows_closely else past.closes_after(task, stop.start)


def _has_to_go_first(past: History, name: str, stop: Stop, early: Sequence[Stop]) -> bool:
    """Whether a robot that sets off `early` for a later start would stand in this one's way."""
    atlas, state = past.atlas, past.states[name]
    goal = atlas.place(stop.position, "")
    direct = atlas.distance(state.robot, state.place, goal)
    places = (atlas.place(other.position, "") for other in early if other.start > stop.start)
    ways = (atlas.distance(state.robot, state.place, via) + atlas.distance(state.robot, via, goal) for via in places)
    return any(not is_late(way, direct) for way in ways)


def _stops_of_its_team(stop: Stop, stops: Stops) -> list[Stop]:
    """Returns the stops of those members whose next stop is this task."""
    return [other for member in stop.team if (other := stops.get(member)) and other.task == stop.task]


def _goal_of(past: History, name: str, stop: Stop, stops: Stops, target: int) -> Goal | None:
    """Returns the goal for a robot's stop, or None for a task that waits for its team or for another task."""
    if stop.task:
        task = past.tasks[stop.task]
        has_its_team = len(_stops_of_its_team(stop, stops)) == len(stop.team)
        if not has_its_team or any(earlier not in past.starts for earlier in task.predecessors):
            return None
        duration = task.done_by(past.day.robots_of(stop.team or [name])).duration
        return Goal(target, task.next_start(past.window(task)[0]), lead=added_time(task), duration=duration)
    if stop.break_:
        state = past.states[name]
        pause = next(each for each in (*state.breaks, *state.robot.breaks) if each.name == stop.break_)
        return Goal(ANYWHERE, duration=pause.duration)
    stay = stop.finish - stop.start if stop.finish else 0.0
    opens = past.day.stations[stop.key].opens if stop.depot else 0.0
    return Goal(target, opens, duration=stay, is_last=bool(stop.home))
