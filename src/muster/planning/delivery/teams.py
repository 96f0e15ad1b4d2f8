"""Keeps a meeting's team able to open its task."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import distance, fmax, inner, randint, routine, signed, uniform
from muster.planning.delivery.agenda import (
    ENOUGH,
    FULL,
    IF_EMPTY,
    KEYS,
    NOTHING,
    SIZE,
    TASK,
    member,
    put_member,
    seat_of,
    swap_seats,
)
from muster.planning.delivery.legs import DeliveryState
from muster.planning.delivery.problem import Problem


class Workspace(NamedTuple):
    """The data and the working space for changing a meeting."""

    problem: Problem
    day: DeliveryState  # the state just before the meeting
    stream: Array
    gaps: Array  # [skills] the needs that the team does not cover yet
    looks: int  # the most robots that are compared to find one that is near


@inner
def random_fill(stream: Array) -> int:
    luck = uniform(stream)
    if luck < 0.6:
        return IF_EMPTY if luck < 0.35 else NOTHING
    return FULL if luck < 0.78 else ENOUGH if luck < 0.92 else randint(stream, 1, FULL)


@routine
def recruit(workspace: Workspace, meeting: Array, wanted: int) -> int:
    """Returns a robot to add to a meeting, or -1 if there is none.

    The robot has one of the `wanted` skills or, if none is wanted, can carry goods. Of a few such robots it is the one
    that could be there first. With as many `looks` as robots, all are compared.
    """
    problem, robots = workspace.problem, len(workspace.problem.robots)
    goal, best, soonest = problem.sites[meeting[TASK]], signed(-1), np.inf
    looks = robots if workspace.looks >= robots else randint(workspace.stream, 1, workspace.looks)
    robot = randint(workspace.stream, 0, robots - 1)
    for _ in range(robots):
        robot = robot + 1 if robot + 1 < robots else 0
        unit, state = problem.robots[robot], workspace.day.robots[robot]
        if (unit.skill_bits & wanted if wanted else unit.capacity > 0) and seat_of(meeting, robot) < 0:
            time = fmax(state.time, goal.release) + distance(problem.sites[state.place], goal) * unit.pace
            best, soonest, looks = (robot, time, looks - 1) if time < soonest else (best, soonest, looks - 1)
            if not looks:
                break
    return best


@routine
def repair_team(workspace: Workspace, meeting: Array) -> bool:
    """Moves the members that cover the needs to the front, and recruits any that are missing. Returns its success."""
    problem, gaps, keys = workspace.problem, workspace.gaps, 0
    wanted = _start(workspace, meeting[TASK])
    for seat in range(meeting[SIZE]):
        if problem.robots[member(meeting, seat)].skill_bits & wanted:
            swap_seats(meeting, keys, seat)
            wanted, keys = _cover(workspace, member(meeting, keys), 1.0), keys + 1
    while wanted or not meeting[SIZE]:
        robot = recruit(workspace, meeting, wanted)
        if robot < 0 or keys == problem.seats:
            return False
        meeting[SIZE] = min(meeting[SIZE] + 1, problem.seats)
        put_member(meeting, meeting[SIZE] - 1, robot, IF_EMPTY if uniform(workspace.stream) < 0.6 else NOTHING)
        if wanted:
            swap_seats(meeting, keys, meeting[SIZE] - 1)
            wanted, keys = _cover(workspace, robot, 1.0), keys + 1
    for seat in range(keys - 2, -1, -1):  # later members may have made one needless
        is_needed = False
        for skill in range(len(gaps)):
            is_needed |= gaps[skill] + problem.levels[member(meeting, seat), skill] > TOLERANCE
        if not is_needed:
            _cover(workspace, member(meeting, seat), -1.0)
            keys -= 1
            swap_seats(meeting, seat, keys)
    meeting[KEYS] = keys
    return True


@inner
def _start(workspace: Workspace, task: int) -> int:
    for skill in range(len(workspace.gaps)):
        workspace.gaps[skill] = workspace.problem.needs[task, skill]
    return _cover(workspace, 0, 0.0)


@inner
def _cover(workspace: Workspace, robot: int, times: float) -> int:
    """Counts a robot's skills so many times, and returns those that are still wanted, as bits."""
    wanted = 0
    for skill in range(len(workspace.gaps)):
        workspace.gaps[skill] -= times * workspace.problem.levels[robot, skill]
        if workspace.gaps[skill] > TOLERANCE:
            wanted |= 1 << skill
    return wanted
