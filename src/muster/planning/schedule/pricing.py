"""What the rules charge for an insertion. These prices guide the search, and are drawn anew for each iteration."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, routine, uniform
from muster.kernels.structs import Struct
from muster.planning.schedule import hedging
from muster.planning.schedule.costs import Tally
from muster.planning.schedule.instance import owner_of
from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes, is_planned
from muster.planning.schedule.rules import (
    changes,
    fleet,
    lateness,
    makespan,
    overtime,
    pairs,
    prizes,
    response,
    workload,
)


class Prices(Struct):
    problem: Problem
    makespan: makespan.Prices
    lateness: lateness.Prices
    workload: workload.Prices
    steers: bool  # whether the search aims at a lower cost, and not only at breaking ties
    guiding_travel: float  # a price of travel that only guides the search, on top of its true weight
    travel: float = 0.0  # the whole price of travel: the true weight less any discount, plus `guiding_travel`
    route_bonus: float = 0.0
    waiting: float = 0.0  # the price of the time that members of a team wait for each other

    @staticmethod
    def of(problem: Problem, tuning: MakespanTuning, steers: bool, guiding_travel: float) -> "Prices":
        of_makespan = makespan.Prices.of(tuning, steers, len(problem.instance.robots))
        travel = problem.travel.weight + guiding_travel
        return Prices(problem, of_makespan, lateness.Prices(), workload.Prices(), steers, guiding_travel, travel)


@inner
def renew(prices: Prices, routes: Routes, discount: float, route_bonus: float) -> None:
    """Updates the prices that change slowly.

    A route pays only once it is good, and it is easier to close one than to open one. So at first the search gets a
    `discount` on travel, and for each route a bonus, as a share of a typical trip.
    """
    prices.route_bonus = route_bonus * prices.problem.travel.weight * prices.problem.instance.units.trip
    prices.travel = (1 - discount) * prices.problem.travel.weight + prices.guiding_travel
    if makespan.counts(prices.problem.makespan):
        makespan.renew_scarcities(prices.makespan, routes, prices.problem.skills.species)


@inner
def draw(prices: Prices, routes: Routes, stream: Array) -> None:
    """Draws the random prices of one iteration."""
    problem = prices.problem
    if makespan.counts(problem.makespan):
        makespan.draw_prices(problem.makespan, prices.makespan, routes, stream)
    if lateness.counts(problem.lateness):
        lateness.draw_prices(problem.lateness, prices.lateness, routes, uniform(stream) ** 2 if prices.steers else 0.0)
    if workload.counts(problem.workload):
        workload.draw_prices(problem.workload, prices.workload, routes, prices.steers, stream)


@inner
def note_ruin(prices: Prices, routes: Routes) -> None:
    prices.makespan.reached = makespan.value(prices.problem.makespan, routes)


@inner
def note_insertion(prices: Prices, routes: Routes, task: int) -> None:
    if makespan.counts(prices.problem.makespan):
        prices.makespan.reached = fmax(prices.makespan.reached, makespan.path_through(routes, task))


@inner
def running_cost(prices: Prices, routes: Routes) -> float:
    """Returns the part of the energy that is known after each insertion, and that no further insertion lowers."""
    return prices.travel * routes.length + prices.problem.makespan.weight * prices.makespan.reached


@inner
def guidance(prices: Prices, routes: Routes, tally: Tally) -> float:
    """Returns the terms that the energy has on top of the cost."""
    of_travel = (prices.travel - prices.problem.travel.weight) * tally.travel
    of_routes = -prices.route_bonus * tally.routes
    of_balance = workload.guidance(prices.problem.workload, routes) if prices.steers else 0.0
    return of_travel + of_routes + of_balance + makespan.guidance(prices.problem.makespan, prices.makespan, routes)


@inner
def is_critical(prices: Prices, routes: Routes, task: int) -> bool:
    """Whether the cost can only fall if tasks such as this one move."""
    return is_planned(routes, task) and makespan.is_critical(prices.makespan, routes, task)


@inner
def worth(prices: Prices, task: int) -> float:
    """Returns the highest price that is worth paying to insert a task."""
    return prices.problem.prizes.worths[task] + changes.at_stake(prices.problem.changes, task)


@inner
def gain(prices: Prices, task: int) -> float:
    """Returns the most by which inserting a task can lower the cost."""
    problem = prices.problem
    if prizes.is_required(problem.prizes, task):
        return problem.prizes.forfeits[task] + changes.at_stake(problem.changes, task)
    if pairs.pickup_of(problem.pairs, task) >= 0:  # its prize is part of what its pickup is worth
        return changes.at_stake(problem.changes, task)
    return worth(prices, task)


@inner
def cost_of_joining(prices: Prices, routes: Routes, robot: int, time: float, stream: Array) -> float:
    """Returns the price for one robot to join a task that takes it `time` more. Its travel is priced separately."""
    cost = fleet.cost_of_joining(prices.problem.fleet, routes, robot)
    cost -= prices.route_bonus if routes.robots[robot].tasks == 0 else 0.0
    if makespan.counts(prices.problem.makespan):
        cost += makespan.cost_of_time(prices.makespan, robot, time) + prices.makespan.noise * uniform(stream)
    if workload.counts(prices.problem.workload):
        cost += workload.cost_of_time(prices.problem.workload, prices.workload, routes, robot, time)
    return cost


@inner
def cost_for_the_team(prices: Prices, robot: int, task: int, duration: float) -> float:
    """Returns a member's part of the price that a team pays only once: the highest part among its members."""
    problem = prices.problem
    cost = changes.cost_of_member(problem.changes, problem.instance, robot, task)
    return cost + problem.response.prices[task] * duration if response.counts(problem.response) else cost


@inner
def cost_of_waiting(prices: Prices, robot: int) -> float:
    """Returns the price of each unit of time that a robot waits for its team."""
    return prices.waiting + prices.makespan.slack * prices.makespan.scarcities[robot]


@inner
def cost_of_path(prices: Prices, path: float) -> float:
    """Returns the price of the longest path through a task, from the origin to the end of the plan."""
    return makespan.cost_of_path(prices.problem.makespan, prices.makespan, path)


@inner
def delays_cost(prices: Prices) -> bool:
    """Whether `cost_of_starting` is ever above 0."""
    problem = prices.problem
    is_urgent = (
        lateness.counts(problem.lateness) | response.counts(problem.response) | overtime.counts(problem.overtime)
    )
    return is_urgent | changes.counts_moves(problem.changes) | hedging.counts(problem.hedge)


@routine
def free_until(prices: Prices, stop: int) -> float:
    """Returns the time up to which a later start of a stop costs no more."""
    problem = prices.problem
    time = problem.lateness.dues[stop] if lateness.counts(problem.lateness) else np.inf
    if changes.counts_moves(problem.changes) and problem.changes.latest[stop] < time:
        time = problem.changes.latest[stop]
    if overtime.counts(problem.overtime) and problem.overtime.begins[stop] < time:
        time = problem.overtime.begins[stop]
    return -np.inf if problem.response.prices[stop] > 0 else time


@inner
def price_of_ending(prices: Prices) -> float:
    """Returns an upper bound on the makespan and duty price of each unit of time by which a robot is home later."""
    return prices.problem.makespan.weight + prices.problem.duty.weight


@inner
def insertions_can_pay(prices: Prices) -> bool:
    """Whether an insertion may lower the cost of what is planned already, for example by making a start later."""
    return changes.counts_moves(prices.problem.changes) or prices.problem.duty.weight > 0


@inner
def fee_for(prices: Prices, robot: int) -> float:
    """Returns the fixed cost of using a robot at all."""
    return prices.problem.fleet.fees[robot]


@inner
def is_hired(prices: Prices, routes: Routes, robot: int) -> bool:
    """Whether a robot's fixed cost is being paid."""
    return fleet.cost_of_route(prices.problem.fleet, routes, owner_of(routes.instance, robot)) > 0


@inner
def cost_of_starting(prices: Prices, stop: int, time: float) -> float:
    """Returns the price of starting a stop at `time`, summed over the rules that price time."""
    problem = prices.problem
    cost = 0.0
    if lateness.counts(problem.lateness):
        cost += lateness.cost_of_starting(problem.lateness, prices.lateness, stop, time)
    if response.counts(problem.response):
        cost += response.cost_of_starting(problem.response, stop, time)
    if changes.counts_moves(problem.changes):
        cost += changes.cost_of_starting(problem.changes, stop, time)
    if overtime.counts(problem.overtime):
        cost += overtime.cost_of_starting(problem.overtime, stop, time)
    if hedging.counts(problem.hedge):
        cost += hedging.cost_of_starting(problem.hedge, stop, time)
    return cost


@inner
def cost_of_leg(prices: Prices, routes: Routes, travel: float, path: float) -> float:
    """Returns the makespan price of a leg's travel time, and of the longest path along it."""
    if not makespan.counts(prices.problem.makespan):
        return 0.0
    return makespan.cost_of_leg(prices.makespan, routes, travel, path)
