"""The makespan, and prices that lead to a short one.

Most changes leave a makespan as it is. So the search also minds how busy the robots are, and how long each path is.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, fmax, fmin, inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, end_stop
from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import EARLIEST, TAIL, Routes, is_planned, is_unused, leaving, start_time

PRICE_INERTIA = 0.8  # the share of its old value that a scarcity keeps in an update
# In larger fleets the price of one robot's time falls with their size, or a few robots would do all the work.
LARGE_FLEET = 20


class Makespan(Struct):
    weight: float
    settled: float  # the least makespan, given the history and the robots that can take no more work

    @staticmethod
    def of(roster: Roster) -> "Makespan":
        moved = (state.since for state in roster.past.states.values() if state.used or state.travelled)
        homes = (state.idle_trip().ready for state in roster.sent_home)
        settled = max([roster.scenario.first_available, *moved, *homes])
        return Makespan(roster.scenario.objective.makespan, settled - roster.origin)


def ending_by(rule: Makespan, routes: Routes) -> Instance:
    """Returns a copy of the instance in which working robots must be home by the makespan of these routes.

    A robot that only becomes free after that can stay unused.
    """
    instance = routes.instance.copy()
    is_active = (routes.robots["length"] > 0) | (routes.robots["tasks"] > 0) | instance.robots["is_out"]
    homes = routes.stops["times"][-len(routes.robots) :, EARLIEST]
    time = homes.max(where=is_active, initial=rule.settled)
    limits = np.maximum(time + 1e-12 * (abs(time) + instance.units.time), instance.starts["opens"])
    instance.ends["closes"] = np.minimum(instance.ends["closes"], limits)
    return instance


class Prices(Struct):
    """The makespan's prices for one iteration."""

    tuning: MakespanTuning
    steers: bool  # whether the guiding prices apply; otherwise only the makespan itself has a price
    scarcities: Array  # [R] near 1 for the busiest species, and near 0 for an idle one
    loads: Array  # [species, 2] working space
    target: float = 0.0  # the makespan that insertions aim at
    reached: float = 0.0  # the makespan of the half-built plan; a path pays for exceeding both this and `target`
    comfortable: float = 0.0  # the length beyond which a path is penalised when twins swap
    time: float = 0.0  # the price of the busiest robots' time
    slack: float = 0.0
    noise: float = 0.0

    @staticmethod
    def of(tuning: MakespanTuning, steers: bool, robots: int) -> "Prices":
        return Prices(tuning, steers, np.ones(robots), np.zeros((robots, 2)))


@inner
def counts(rule: Makespan) -> bool:
    return rule.weight > 0


@inner
def _is_active(routes: Routes, robot: int) -> bool:
    return routes.robots[robot].length > 0 or not is_unused(routes, robot)


@inner
def _busy_time(routes: Routes, robot: int) -> float:
    return routes.robots[robot].work + routes.robots[robot].length * routes.instance.robots[robot].pace


@routine
def value(rule: Makespan, routes: Routes) -> float:
    """Returns the makespan, or 0 if it has no weight."""
    if not counts(rule):
        return 0.0
    makespan = rule.settled
    for robot in range(len(routes.robots)):
        if _is_active(routes, robot):
            makespan = fmax(makespan, start_time(routes, end_stop(routes.instance, robot)))
    return makespan


@inner
def path_through(routes: Routes, task: int) -> float:
    """Returns the length in time of the longest path through a task."""
    return leaving(routes, EARLIEST, task) + routes.stops[task].times[TAIL]


@routine
def guidance(rule: Makespan, prices: Prices, routes: Routes) -> float:
    """Returns the weighted means of the robots' finishes, of their busy times, and of the paths through the tasks."""
    if not (counts(rule) and prices.steers):
        return 0.0
    instance, tuning = routes.instance, prices.tuning
    of_robots = weights = 0.0
    for robot, scarcity in enumerate(prices.scarcities):
        finish = start_time(routes, end_stop(instance, robot))
        of_robots += scarcity * (tuning.finish_weight * finish + tuning.busy_weight * _busy_time(routes, robot))
        weights += scarcity
    paths = planned = 0.0
    for task in range(instance.task_count):
        if is_planned(routes, task):
            paths += path_through(routes, task)
            planned += 1
    return rule.weight * (of_robots / weights + tuning.path_weight * paths / fmax(planned, 1.0))


@routine
def renew_scarcities(prices: Prices, routes: Routes, species: Array) -> None:
    loads = prices.loads
    for kind in species:
        loads[kind, 0] = loads[kind, 1] = 0.0
    for robot, kind in enumerate(species):
        loads[kind, 0] += _busy_time(routes, robot) + routes.instance.units.time
        loads[kind, 1] += 1
    busiest = 0.0
    for kind in species:
        busiest = fmax(busiest, loads[kind, 0] / loads[kind, 1])
    for robot, kind in enumerate(species):
        scarcity = (loads[kind, 0] / loads[kind, 1] / busiest) ** prices.tuning.scarcity
        prices.scarcities[robot] += (1 - PRICE_INERTIA) * (scarcity - prices.scarcities[robot])


@routine
def draw_prices(rule: Makespan, prices: Prices, routes: Routes, stream: Array) -> None:
    """Insertions aim a little below the present makespan, or it would never fall."""
    tuning, unit = prices.tuning, routes.instance.units.time
    prices.target = prices.reached = prices.comfortable = value(rule, routes)
    if prices.steers:
        prices.target -= tuning.ambition * unit * between(stream, 0.0, 2.0)
        prices.comfortable -= tuning.comfort * unit * between(stream, 0.0, 2.0)
        prices.time = rule.weight / (tuning.overrun * 4 ** between(stream, -1.0, 1.0))
        prices.time *= fmin(LARGE_FLEET / len(routes.robots), 1.0)
        prices.slack = prices.time * tuning.slack * between(stream, 0.0, 2.0)
        prices.noise = prices.time * tuning.noise * unit * between(stream, 0.0, 2.0)


@inner
def cost_of_path(rule: Makespan, prices: Prices, path: float) -> float:
    return rule.weight * fmax(path - fmax(prices.target, prices.reached), 0.0)


@inner
def cost_of_time(prices: Prices, robot: int, time: float) -> float:
    return prices.time * prices.scarcities[robot] * time


@inner
def cost_of_leg(prices: Prices, routes: Routes, travel: float, path: float) -> float:
    """Returns the price of a leg, for deciding whether twins should swap the rest of their routes."""
    excess = fmax(path - prices.comfortable, 0.0)
    return prices.time * (travel + prices.tuning.strain * excess * excess / routes.instance.units.time)


@inner
def is_critical(prices: Prices, routes: Routes, task: int) -> bool:
    """Whether a task is on a longest path. Only a change there can shorten the plan."""
    return path_through(routes, task) > prices.reached - 1e-6 * routes.instance.units.time
