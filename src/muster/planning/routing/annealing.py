"""Ruin and recreate under simulated annealing, for any objective."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, entry, inner, most, uniform
from muster.planning.chains import Stretch
from muster.planning.draft import SAME_COST, Draft, Score, typical_cost, typical_prize
from muster.planning.problem import BACKWARD, FORWARD, Problem
from muster.planning.routing.costs import Aim, Totals, add_up, is_timed
from muster.planning.routing.insertion import Market, insert
from muster.planning.routing.routes import Routes, carried, copy_into
from muster.planning.routing.ruin import Wreck, missing_predecessor, pop, push, ruin
from muster.planning.routing.timing import refresh, take_out
from muster.planning.routing.tuning import Tuning

# Where travel costs nothing, a typical leg still weighs this share of a typical cost: to give the search a slope,
GUIDING_TRAVEL = 0.1
# and at last so little that it only breaks ties.
TIE_BREAKING_TRAVEL = 1e-6
GUIDING_FINISH = 0.3  # the weight of the robots' mean finish, beside that of the makespan
INVITE_CHANCE = 0.1
GROPING_BLINK = 0.25  # where one task may open the way to another, the cheapest offer for the first says little
MARGIN = 4.0  # in typical costs


class Steering(NamedTuple):
    """The search lowers an energy: the cost, plus these weights times the travel and the mean finish."""

    travel: float
    finish: float
    scale: float  # a typical change in the energy
    same_cost: float
    holds_cost: bool  # the cost is as good as it gets, and only ties are left to break

    @staticmethod
    def for_cost(problem: Problem, tuning: Tuning) -> "Steering":
        weights, scale = problem.objective, typical_cost(problem)
        travel = 0.0 if weights.travel else GUIDING_TRAVEL * scale / problem.units.step
        return Steering(
            travel,
            GUIDING_FINISH * weights.makespan,
            float(max(scale, tuning.prize_heat * typical_prize(problem))),
            SAME_COST * scale,
            False,
        )

    @staticmethod
    def for_travel(problem: Problem) -> "Steering":
        scale = TIE_BREAKING_TRAVEL * typical_cost(problem)
        return Steering(scale / problem.units.step, 0.0, scale, SAME_COST * typical_cost(problem), True)


class Chain(NamedTuple):
    """One annealing run, with all the space that it needs."""

    problem: Problem
    tuning: Tuning
    steering: Steering
    current: Routes
    trial: Routes
    best: Routes
    best_score: Array  # [3]
    market: Market
    wreck: Wreck

    @staticmethod
    def of(problem: Problem, routes: Routes, tuning: Tuning, steering: Steering, key: Array) -> "Chain":
        stream, copies = key.copy(), (routes.copy(problem), routes.copy(problem), routes.copy(problem))
        space = Market.of(problem, stream), Wreck.of(problem, stream)
        chain = Chain(problem, tuning, steering, *copies, np.full(3, np.inf), *space)
        chain.advance(Stretch(0, 0, 0.0, 0.0))
        return chain

    def advance(self, stretch: Stretch) -> None:
        _anneal(self, stretch)

    def score(self) -> Score:
        missing, cost, travel = self.best_score.tolist()
        return Score(int(missing), cost, travel)

    def draft(self) -> Draft:
        return self.best.draft(self.problem)


@entry
def _anneal(chain: Chain, stretch: Stretch) -> None:
    problem, tuning, trial, market = chain.problem, chain.tuning, chain.trial, chain.market
    cooling, totals = tuning.last_temperature / tuning.first_temperature, add_up(problem, chain.current)
    _keep_if_best(chain, chain.current, totals)
    for step in range(stretch.iterations):
        copy_into(trial, chain.current)
        aim = _draw_aim(chain, totals)
        ruin(problem, trial, market.timer, chain.wreck, tuning)
        if not recreate(problem, trial, aim, totals.missing, market, chain.wreck):
            continue
        reached = add_up(problem, trial)
        _keep_if_best(chain, trial, reached)
        temperature = tuning.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        allowed = -chain.steering.scale * temperature * np.log(1 - uniform(market.stream))
        rise = _energy(chain.steering, reached) - _energy(chain.steering, totals)
        if reached.missing < totals.missing or (reached.missing == totals.missing and rise < allowed):
            totals = reached
            copy_into(chain.current, trial)


@inner
def _energy(steering: Steering, totals: Totals) -> float:
    return totals.cost + steering.travel * totals.travel + steering.finish * totals.mean_finish


@inner
def _keep_if_best(chain: Chain, routes: Routes, totals: Totals) -> None:
    """As `Score.beats`."""
    best = chain.best_score
    if totals.missing != best[0]:
        is_better = totals.missing < best[0]
    elif abs(totals.cost - best[1]) > chain.steering.same_cost + 1e-14 * totals.cost:
        is_better = totals.cost < best[1]
    else:
        is_better = totals.travel < best[2]
    if is_better:
        best[0], best[1], best[2] = totals.missing, totals.cost, totals.travel
        copy_into(chain.best, routes)


@inner
def _draw_aim(chain: Chain, totals: Totals) -> Aim:
    """Insertions aim a little below the present makespan and worst lateness, or those would never fall."""
    problem, steering, stream = chain.problem, chain.steering, chain.market.stream
    travel = problem.objective.travel + steering.travel
    waiting = chain.tuning.waiting * between(stream, 0.0, 2.0) * travel / problem.units.pace
    ambition = 0.0 if steering.holds_cost else uniform(stream) ** 2
    is_certain = not len(problem.lags) and (steering.holds_cost or not is_timed(problem))
    insists = uniform(stream) < chain.tuning.insist_chance
    return Aim(
        travel,
        waiting,
        totals.makespan - 2 * ambition * problem.units.time,
        totals.max_lateness * (1 - ambition / 2),
        0.0 if is_certain else MARGIN * steering.scale,
        insists,
        not problem.is_metric and uniform(stream) < INVITE_CHANCE,
        False,
        GROPING_BLINK if insists and not problem.is_metric else chain.tuning.blink,
    )


@entry
def recreate(problem: Problem, routes: Routes, aim: Aim, most_missing: int, market: Market, wreck: Wreck) -> bool:
    """Inserts the waiting tasks, and any that each makes possible. False if no legal plan comes of it."""
    hopeful, missing = refresh(problem, routes, market.timer, aim), 0
    while wreck.size[0]:
        task = pop(wreck)
        if not hopeful or routes.sizes[task] or missing_predecessor(problem, routes, task) >= 0:
            continue
        if insert(problem, routes, task, aim, market):
            later = problem.links[FORWARD]
            for link in later.entries[later.bounds[task] : later.bounds[task + 1]]:
                if link.orders and not routes.sizes[link.other]:
                    push(wreck, link.other)
        elif problem.stops[task].prize == np.inf:
            missing += 1
            hopeful = missing <= most_missing
    if hopeful and (len(problem.lags) or problem.no_way < np.inf):
        _drop_stranded(problem, routes, market)
    hopeful &= refresh(problem, routes, market.timer, aim)
    for robot in range(len(problem.robots)):
        hopeful &= routes.lengths[robot] <= problem.robots[robot].range
    return hopeful


@inner
def _drop_stranded(problem: Problem, routes: Routes, market: Market) -> None:
    """Takes out the tasks that follow one that is left out, or that have no way to or from them."""
    dropping = True
    while dropping:
        dropping = False
        for task in problem.order:
            first, stranded = problem.stops[task].first_seat, missing_predecessor(problem, routes, task) >= 0
            for visit in range(first, first + routes.sizes[task]):
                legs = routes.visits[visit].length, routes.visits[routes.beside[BACKWARD, visit]].length
                stranded |= most(max(legs), carried(problem, routes.visits[visit].robot, task)) >= problem.no_way
            if stranded and routes.sizes[task]:
                take_out(problem, routes, market.timer, task)
                dropping = problem.no_way < np.inf
