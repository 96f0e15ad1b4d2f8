"""Keeps a meeting's team able to open its task."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import distance, inner, most, routine, signed, uniform, whole
from muster.planning.meetings.agenda import (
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
from muster.planning.meetings.haulage import Haulage
from muster.planning.meetings.legs import Day


class Desk(NamedTuple):
    """What it takes to change a meeting."""

    problem: Haulage
    day: Day  # just before it
    stream: Array
    gaps: Array  # [skills]
    looks: int  # at most, at robots, to find one that is near


@inner
def any_fill(stream: Array) -> int:
    luck = uniform(stream)
    if luck < 0.6:
        return IF_EMPTY if luck < 0.35 else NOTHING
    return FULL if luck < 0.78 else ENOUGH if luck < 0.92 else whole(stream, 1, FULL)


@routine
def recruit(desk: Desk, meeting: Array, wanted: int) -> int:
    """A robot that is no member, with one of the `wanted` skills if there are any. -1 if there is none.

    It is the one of a few that could be there first. With as many looks as robots, it is the first of all.
    """
    problem, robots = desk.problem, len(desk.problem.robots)
    goal, best, soonest = problem.sites[meeting[TASK]], signed(-1), np.inf
    looks = robots if desk.looks >= robots else whole(desk.stream, 1, desk.looks)
    robot = whole(desk.stream, 0, robots - 1)
    for _ in range(robots):
        robot = robot + 1 if robot + 1 < robots else 0
        unit, state = problem.robots[robot], desk.day.robots[robot]
        if (unit.skill_bits & wanted if wanted else unit.capacity > 0) and seat_of(meeting, robot) < 0:
            time = most(state.time, goal.release) + distance(problem.sites[state.place], goal) * unit.pace
            best, soonest, looks = (robot, time, looks - 1) if time < soonest else (best, soonest, looks - 1)
            if not looks:
                break
    return best


@routine
def mend(desk: Desk, meeting: Array) -> bool:
    """Puts first the members that cover the needs, and recruits any that are missing. False if that fails."""
    problem, gaps, keys = desk.problem, desk.gaps, 0
    wanted = _start(desk, meeting[TASK])
    for seat in range(meeting[SIZE]):
        if problem.robots[member(meeting, seat)].skill_bits & wanted:
            swap_seats(meeting, keys, seat)
            wanted, keys = _cover(desk, member(meeting, keys), 1.0), keys + 1
    while wanted or not meeting[SIZE]:
        robot = recruit(desk, meeting, wanted)
        if robot < 0 or keys == problem.seats:
            return False
        meeting[SIZE] = min(meeting[SIZE] + 1, problem.seats)
        put_member(meeting, meeting[SIZE] - 1, robot, IF_EMPTY if uniform(desk.stream) < 0.6 else NOTHING)
        if wanted:
            swap_seats(meeting, keys, meeting[SIZE] - 1)
            wanted, keys = _cover(desk, robot, 1.0), keys + 1
    for seat in range(keys - 2, -1, -1):  # later members may have made one needless
        is_needed = False
        for skill in range(len(gaps)):
            is_needed |= gaps[skill] + problem.levels[member(meeting, seat), skill] > TOLERANCE
        if not is_needed:
            _cover(desk, member(meeting, seat), -1.0)
            keys -= 1
            swap_seats(meeting, seat, keys)
    meeting[KEYS] = keys
    return True


@inner
def _start(desk: Desk, task: int) -> int:
    for skill in range(len(desk.gaps)):
        desk.gaps[skill] = desk.problem.needs[task, skill]
    return _cover(desk, 0, 0.0)


@inner
def _cover(desk: Desk, robot: int, times: float) -> int:
    """Counts a robot's skills so many times, and returns those that are still wanted, as bits."""
    wanted = 0
    for skill in range(len(desk.gaps)):
        desk.gaps[skill] -= times * desk.problem.levels[robot, skill]
        if desk.gaps[skill] > TOLERANCE:
            wanted |= 1 << skill
    return wanted
