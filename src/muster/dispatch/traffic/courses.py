"""Rebuilds what is left of the last line's paths, with the times that they would have now."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.dispatch.traffic.whereabouts import Whereabouts, on_the_layout
from muster.planning.traffic.bookings import STEP
from muster.planning.traffic.fleet_paths import empty_paths
from muster.planning.traffic.order_of_visits import TIMING
from muster.planning.traffic.paths import Goal, Paths
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History

HEADWAY = 1e-6  # the gap between robots that follow each other, as a share of a typical lane's time


@dataclass
class Course:
    """One robot's progress along its path, and the goal that it is heading for."""

    name: str
    where: Whereabouts
    ready: float  # when it can go on; infinite for one that is out until further notice
    released: int  # the number of released steps after the first
    stays: bool = False  # whether it stays where it is, since its next task is there
    errand: str | None = None  # a key for its stop and team, which shows whether its old path still serves
    due: float = 0.0  # the start that its stop had when it was last time to set off
    closes: float = math.inf  # the latest start of its stop
    waits_at: int | None = None  # the target at which it waits without a goal, for as long as it is in nobody's way
    has_lost_its_goal: bool = False  # whether its old path still leads to a stop that it no longer has
    goal: Goal | None = None
    meets_at: int | None = None  # the step of its path at which it reaches its goal

    def last_step(self, paths: Paths, robot: int) -> int:
        """Returns the last step that the robot is told of. What comes after its goal is only a precaution."""
        return len(paths.steps[robot]) - 1 if self.meets_at is None else self.meets_at

    def as_data(self, paths: Paths, robot: int) -> dict[str, Any]:
        steps, nodes = paths.steps[robot], paths.names_on(robot)
        return {
            "holds": list(nodes[: self.released + 1]),
            "onward": list(nodes[self.released + 1 :]),
            "turns": steps["entered"][self.released + 1 :].tolist(),
            "errand": self.errand,
            "due": self.due,
            "meets at": self.meets_at,
        }


def course_of(past: History, name: str, where: Whereabouts, stop: Stop | None) -> Course:
    state, track = past.states[name], past.day.tracks[name]
    ready = max(state.free, track.back_at, past.plan.now or 0.0)
    if track.call and stop:  # it may have been told to go on charging
        ready = max(ready, (stop.finish or 0.0) if stop.key == track.call.cause.subject else stop.leave)
    elif track.call:
        ready = max(ready, track.call.until)
    course = Course(name, where, ready, len(where.holds) - 1)
    if stop and stop.task and not stop.team and stop.leave <= ready:
        course.stays = past.day.is_near(track, state.place, past.atlas.place(stop.position, ""))
    return course


def retimed_paths(
    past: History, courses: Sequence[Course], memory: Mapping[str, Any], seed: int, reusable: Paths | None
) -> Paths:
    """Returns the old paths, timed anew. Sets `meets_at` in each course whose old path still leads to its goal."""
    now = past.plan.now or 0.0
    paths = empty_paths(past, (course.where.holds[0] for course in courses), seed, reusable)
    paths.bookings.headway = HEADWAY * paths.lane_time * past.scenario.following
    paths.close(past.day.closed_lanes, now)
    onward, timings = [], []
    for robot, course in enumerate(courses):
        old = memory.get(course.name) if course.where.passed is not None else None
        way = on_the_layout(past.day, course.name, [*course.where.holds, *(old["onward"] if old else ())])
        steps, takes = _steps(paths, robot, way)
        if old and old["errand"] == course.errand and old["meets at"] is not None:
            course.meets_at = old["meets at"] - course.where.passed
            course.meets_at = course.meets_at if course.released <= course.meets_at < len(steps) else None
        elif old and old["meets at"] is not None:
            course.has_lost_its_goal = old["meets at"] - course.where.passed > course.released
        held, timing = steps[: course.released + 1], _timings(robot, course, takes)
        _time_released(held, takes, course, now)
        paths.take(robot, 0, held)
        onward.append(steps[course.released + 1 :])
        onward[-1]["entered"] = old["turns"][: len(onward[-1])] if old else 0.0
        timings.append(timing[course.released :])
    paths.append(onward, timings)
    for robot, course in enumerate(courses):
        if course.meets_at is not None and course.meets_at >= len(paths.steps[robot]):
            course.meets_at = None
    return paths


def _steps(paths: Paths, robot: int, nodes: Sequence[str]) -> tuple[Array, Array]:
    """Returns untimed steps through these nodes, and the driving time on the lane to each."""
    network, arcs = paths.network, paths.ways[robot].arc_between
    steps, takes = np.zeros(len(nodes), STEP), np.zeros(len(nodes))
    steps["node"], steps["lane"][0] = [network.targets[node] for node in nodes], -1
    steps["lane"][1:] = [len(network.names) + network.road_between(*ends) for ends in pairwise(nodes)]
    steps["length"][1:], takes[1:] = np.array([arcs[ends] for ends in pairwise(nodes)]).reshape(-1, 2).T
    return steps, takes / paths.robots[robot].speed


def _timings(robot: int, course: Course, takes: Array) -> Array:
    timings = np.zeros(len(takes), TIMING)
    timings["takes"], timings["robot"] = takes, robot
    if course.goal and course.meets_at is not None:
        timings["earliest"][course.meets_at] = course.goal.earliest
        timings["stay"][course.meets_at] = course.goal.lead + course.goal.duration
    return timings


def _time_released(steps: Array, takes: Array, course: Course, now: float) -> None:
    """Times the released steps. They are held from the start, so that no other robot is put before this one there."""
    steps["arrive"] = max(course.ready, now) + takes[: len(steps)].cumsum()
    steps["leave"][:-1], steps["leave"][-1] = steps["arrive"][:-1], math.inf
    if course.where.has_left:
        steps["leave"][0] = -1.0
