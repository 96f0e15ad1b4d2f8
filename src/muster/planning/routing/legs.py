"""How long it takes from one stop to the next, with the breaks that are taken on the way."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, least, most, signed
from muster.planning.problem import BACKWARD, FORWARD, Problem
from muster.planning.routing.routes import Routes, is_end, is_unused


class Leg(NamedTuple):
    travel: float
    first_break: int
    last_break: int
    leads_home: bool  # a break is then owed only if the robot would not be home by its latest start


@inner
def leg_beside(problem: Problem, routes: Routes, side: int, visit: int) -> Leg:
    """The leg between a visit and its neighbour on one side."""
    other = routes.beside[side, visit]
    first = routes.visits[visit if side == FORWARD else other]
    second = routes.visits[other if side == FORWARD else visit]
    last_break, leads_home = second.next_break, is_end(problem, second.stop)
    if last_break != first.next_break and leads_home and is_unused(problem, routes, first.robot):
        last_break = first.next_break
    return Leg(first.travel, first.next_break, last_break, leads_home)


@inner
def cross(problem: Problem, side: int, leg: Leg, leaves: float) -> float:
    """When a robot that leaves one end of a leg can start at the other."""
    if leg.first_break == leg.last_break:
        return leaves + leg.travel
    return _cross_with_breaks(problem.breaks, side, leg, leaves)


@inner
def _cross_with_breaks(all_breaks: Array, side: int, leg: Leg, leaves: float) -> float:
    breaks, count = all_breaks[leg.first_break : leg.last_break], leg.last_break - leg.first_break
    if not leg.leads_home:
        return _taking(breaks, side, leg.travel, leaves)
    # The robot takes some number of them, and is home in time to be spared the next.
    soonest = np.inf
    for taken in range(signed(count) + 1):
        home_by = breaks[taken].home_by if taken < count else np.inf
        if side == FORWARD:
            time = _taking(breaks[:taken], FORWARD, leg.travel, leaves)
            possible = time <= home_by
        else:
            home_by = least(home_by, -leaves)
            time = _taking(breaks[:taken], BACKWARD, leg.travel, -home_by)
            possible = taken == 0 or breaks[taken - 1].release + breaks[taken - 1].duration <= home_by
        soonest = least(soonest, time) if possible else soonest
    return soonest


@inner
def _taking(breaks: Array, side: int, travel: float, time: float) -> float:
    """Each break begins as soon as it may, and the robot travels on while it waits for that."""
    for number in range(len(breaks)):
        pause = breaks[number if side == FORWARD else len(breaks) - 1 - number]
        opens = pause.release if side == FORWARD else -(pause.latest_start + pause.duration)
        begins = most(time, opens)
        travel, time = most(travel - (begins - time), 0.0), begins + pause.duration
    return time + travel
