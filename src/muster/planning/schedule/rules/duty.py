"""A robot's duty is shortest if it sets off as late as it can without being home any later."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, end_stop, is_unit, start_stop
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import LATEST, Routes, first_visit, following, last_visit, start_time
from muster.problems.schedule.rules.duty import duty_limit

IS_SUMMED = 2  # this rule's bit in `Routes.is_summed`


class Duty(Struct):
    weight: float
    most: Array  # [R] the longest duty allowed
    left_at: Array  # [R] when the duty began, or infinity if it has not
    since: Array  # [R] when the robot got to where it is
    counts: bool  # whether duty has a price or a limit
    settled: float

    @staticmethod
    def of(roster: Roster) -> "Duty":
        weight, states = roster.scenario.objective.duty, roster.states
        most = np.array([duty_limit(state) for state in states], float)
        left_at = np.array([math.inf if state.left_at is None else state.left_at for state in states]) - roster.origin
        since = np.array([state.since for state in states], float) - roster.origin
        settled = sum(state.duty_before for state in roster.past.states.values())
        for state in (state for state in roster.sidelined if state.left_at is not None):
            settled += (state.idle_trip().ready if 0 < state.to_end < math.inf else state.since) - (state.left_at or 0)
        return Duty(weight, most, left_at, since, bool(weight or (most < np.inf).any()), weight * settled)

    def twin_keys(self) -> list[float]:
        return self.most.tolist()


class BusyTimes(Struct):
    """The cumulative travel and work time along each route, without waiting. It is summed when it is needed."""

    before: Array  # [visits] the busy time until the robot leaves that visit

    @staticmethod
    def of(rule: Duty, instance: Instance) -> "BusyTimes":
        return BusyTimes(np.zeros(instance.stops["seats"].sum() if rule.counts else 0))


@inner
def admits(rule: Duty, routes: Routes, robot: int) -> bool:
    return routes.robots[robot].duty <= rule.most[robot]


@inner
def of_route(rule: Duty, routes: Routes, robot: int, leaves: float) -> float:
    """Returns the duty time of a route, given the latest departure `leaves`."""
    route, home = routes.robots[robot], start_time(routes, end_stop(routes.instance, robot))
    has_stops = route.tasks > 0 or route.calls > 0
    if rule.left_at[robot] < np.inf:
        return (home if has_stops or route.length > 0 else rule.since[robot]) - rule.left_at[robot]
    return home - leaves if has_stops and not is_unit(routes.instance, robot) else 0.0


@routine
def estimate(
    rule: Duty, busy: BusyTimes, routes: Routes, gap: int, there: float, on: float, starts: tuple[float, float]
) -> tuple[float, float]:
    """Estimates a robot's duty as it is, and with a task inserted in a gap.

    `there` is the time to get to the task, and `on` the time from its start to the next stop. `starts` holds its
    earliest and latest start.
    """
    robot, instance = routes.visits[gap].robot, routes.instance
    if not routes.is_summed[robot] & IS_SUMMED:
        _sum(busy, routes, robot)
    ahead = following(routes, gap)
    whole = busy.before[last_visit(routes, robot)]
    rest = whole - busy.before[ahead] + routes.stops[routes.visits[ahead].stop].duration
    home = start_time(routes, end_stop(instance, robot))
    leaves = fmin(-routes.stops[start_stop(instance, robot)].times[LATEST], rule.left_at[robot])
    before = fmax(whole, home - leaves) if routes.robots[robot].tasks or rule.left_at[robot] < np.inf else 0.0
    home = fmax(home, starts[0] + on + rest)
    leaves = fmin(leaves, starts[1] - there - busy.before[gap])
    return before, fmax(busy.before[gap] + there + on + rest, home - leaves)


@inner
def _sum(busy: BusyTimes, routes: Routes, robot: int) -> None:
    visit, last = first_visit(routes, robot), last_visit(routes, robot)
    busy.before[visit] = 0.0
    while visit != last:
        ahead = following(routes, visit)
        duration = routes.stops[routes.visits[ahead].stop].duration
        busy.before[ahead] = busy.before[visit] + routes.visits[visit].travel + duration
        visit = ahead
    routes.is_summed[robot] |= IS_SUMMED
