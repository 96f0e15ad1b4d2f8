"""The workload of the busiest robot, and prices that even it out."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, fmax, inner, routine, signed
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import is_unit, owner_of, shifts_of
from muster.planning.schedule.legs import travel_time
from muster.planning.schedule.roads import has_slow_ways, passable
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, first_visit, following, last_visit
from muster.planning.schedule.stations import calls

AMBITION = 2.0  # how far below the present highest workload insertions may aim, in typical task times
SPREAD_WEIGHT = 0.5  # the relative weight of the root mean square, which falls with each step toward balance


class Workload(Struct):
    weight: float
    settled: Array  # [R] each robot's workload from its history, and from shifts that can take no more work
    least: float  # the highest settled workload, including that of robots that are not planned

    @staticmethod
    def of(roster: Roster) -> "Workload":
        workloads = {name: state.workload for name, state in roster.past.states.items()}
        for state in roster.sent_home:
            workloads[state.robot.name] += state.way_home.time
        settled = np.zeros(len(roster.states))
        settled[[*roster.robot_numbers.values()]] = [workloads[name] for name in roster.robot_numbers]
        return Workload(roster.scenario.objective.max_workload, settled, max(workloads.values()))


class Prices(Struct):
    free: float = 0.0  # the workload up to which an insertion pays nothing


@inner
def counts(rule: Workload) -> bool:
    return rule.weight > 0


@inner
def _of_robot(rule: Workload, routes: Routes, robot: int) -> float:
    workload = rule.settled[owner_of(routes.instance, robot)]
    for shift in shifts_of(routes.instance, robot):
        route = routes.robots[shift]
        if has_slow_ways(routes.instance.roads):
            workload += route.work + _time_in_motion(routes, shift)
        else:
            workload += route.work + (route.length - route.carried) * routes.instance.robots[shift].pace
    return 0.0 if is_unit(routes.instance, robot) else workload


@routine
def _time_in_motion(routes: Routes, robot: int) -> float:
    instance, time, visit = routes.instance, 0.0, first_visit(routes, robot)
    while visit != last_visit(routes, robot):
        origin = signed(instance.stops[routes.visits[visit].stop].exit)
        for row in calls.rows_of(routes, visit):
            time += routes.calls[robot, row].travel
            origin = signed(routes.calls[robot, row].place)
        length = passable(instance.roads, calls.last_stretch(routes, visit))
        visit = following(routes, visit)
        time += travel_time(instance, robot, origin, instance.stops[routes.visits[visit].stop].place, length)
    return time


@routine
def highest(rule: Workload, routes: Routes) -> float:
    """Returns the highest workload of any robot, or 0 if that has no weight."""
    workload = rule.least if counts(rule) else 0.0
    for robot in range(len(routes.robots) if counts(rule) else 0):
        workload = fmax(workload, _of_robot(rule, routes, robot))
    return workload


@routine
def guidance(rule: Workload, routes: Routes) -> float:
    squares = 0.0
    for robot in range(len(routes.robots) if counts(rule) else 0):
        squares += _of_robot(rule, routes, robot) ** 2
    return SPREAD_WEIGHT * rule.weight * np.sqrt(squares / len(routes.robots))


@inner
def draw_prices(rule: Workload, prices: Prices, routes: Routes, steers: bool, stream: Array) -> None:
    ambition = AMBITION * routes.instance.units.time * between(stream, 0.0, 1.0) ** 2 if steers else 0.0
    prices.free = highest(rule, routes) - ambition


@inner
def cost_of_time(rule: Workload, prices: Prices, routes: Routes, robot: int, time: float) -> float:
    """Returns the price of adding `time` to a robot's workload.

    The whole excess counts, so that of two robots beyond the aim the less busy one is cheaper.
    """
    return (
        0.0
        if is_unit(routes.instance, robot)
        else rule.weight * fmax(_of_robot(rule, routes, robot) + time - prices.free, 0.0)
    )
