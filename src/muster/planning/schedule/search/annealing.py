"""Ruin and recreate under simulated annealing."""

import numpy as np

from muster.kernels.compiled import entry, fmax, inner, uniform
from muster.kernels.sets import add, add_if, clear, pop
from muster.planning.chains import Stretch
from muster.planning.schedule import pricing
from muster.planning.schedule.costs import add_up
from muster.planning.schedule.instance import is_unit
from muster.planning.schedule.routes import is_planned, visits_at
from muster.planning.schedule.search.fleet_reduction import reduce_fleet
from muster.planning.schedule.search.iteration import (
    Annealing,
    accept_or_reject,
    add_guidance,
    beats_the_best,
    rebuild,
    ruin_and_swap,
    tally_the_trial,
)
from muster.planning.schedule.search.removal import make_room
from muster.planning.schedule.search.timing import refresh
from muster.planning.schedule.search.trial import Trial

# The modes of `work`:
# ANNEAL iterates for the least cost, and REDUCE for the fewest robots.
# FILL, TOP_UP and TRY insert the waiting tasks. FILL keeps any legal result, TOP_UP only a better one, and TRY none.
# SQUEEZE_IN makes room for the one waiting task. SUPPLY chooses the calls of all routes anew.
ANNEAL, REDUCE, FILL, TOP_UP, TRY, SQUEEZE_IN, SUPPLY = range(7)
TRIES = 5  # the attempts to insert a single task, of which the last uses only idle robots


@entry
def work(run: Annealing, mode: int, stretch: Stretch) -> bool:
    """Works in one mode. For the modes that insert tasks, says whether the last of them fits.

    This is the only entry point, so that what the modes share is compiled once.
    """
    trial, tuning = run.trial, run.trial.tuning
    if mode != ANNEAL and mode != REDUCE:
        return _run_with_retries(run, mode)
    _recompute_totals(run, stretch.cooled)
    cooling = tuning.last_temperature / tuning.first_temperature
    for step in range(stretch.iterations):
        temperature = tuning.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        if mode == REDUCE:
            reduce_fleet(run)
        else:
            _iterate(run, -run.scale * temperature * np.log(1 - uniform(trial.stream)))
    return True


@inner
def _run_with_retries(run: Annealing, mode: int) -> bool:
    """Runs a mode that inserts tasks or chooses calls.

    The cheapest offers may all fail for a reason that they could not foresee. A single task then tries other robots.
    """
    trial, last = run.trial, run.trial.waiting.members[0]
    may_retry = trial.waiting.size == 1 and mode != SQUEEZE_IN and trial.problem.has_commitments
    fits = False
    for tries_left in range(TRIES - 1 if may_retry else 0, -1, -1):
        clear(trial.failed_robots)
        fits = _run_once(run, mode, last)
        if fits or tries_left == 0 or trial.failed_robots.size == 0:
            break
        for robot in range(len(trial.routes.robots)):
            add_if(trial.barred, robot, trial.failed_robots.has[robot] or (tries_left == 1 and _is_busy(trial, robot)))
        add(trial.waiting, last)
    clear(trial.barred)
    return fits


@inner
def _is_busy(trial: Trial, robot: int) -> bool:
    return trial.routes.robots[robot].tasks > 0 and not is_unit(trial.routes.instance, robot)


@inner
def _run_once(run: Annealing, mode: int, last: int) -> bool:
    """Runs a mode once, and says whether the task `last`, which is inserted last, fits."""
    trial, routes = run.trial, run.trial.routes
    for robot in range(len(routes.robots) if mode == SUPPLY else 0):
        add(routes.touched.robots, robot)
    pricing.draw(trial.prices, routes, trial.stream)
    is_legal = mode != SQUEEZE_IN or _make_room(run, pop(trial.waiting))
    is_legal = is_legal and rebuild(run, np.inf, routes.instance.task_count, np.inf)
    fits = is_legal and (mode == SUPPLY or is_planned(routes, last))
    if not is_legal and mode != SUPPLY and is_planned(routes, last):
        add(trial.failed_robots, routes.visits[visits_at(routes, last).start].robot)
    is_wanted = mode in (FILL, SUPPLY) or (mode == SQUEEZE_IN and fits)
    accept_or_reject(run, is_legal and (is_wanted or (mode == TOP_UP and beats_the_best(run, run.trial_tally))))
    return fits


@inner
def _make_room(run: Annealing, task: int) -> bool:
    make_room(run.trial, run.ruin.team, task)
    return refresh(run.trial.timing)


@inner
def _recompute_totals(run: Annealing, cooled: float) -> None:
    """Renews the prices for this stage of the cooling, and adds the plans up anew, since rounding piles up."""
    prices = run.trial.prices
    tuning = run.trial.tuning
    discount = tuning.discount * fmax(1 - cooled / tuning.discount_until, 0.0)
    route_bonus = tuning.route_bonus * fmax(1 - cooled / tuning.bonus_until, 0.0)
    pricing.renew(prices, run.current, discount, route_bonus)
    add_up(prices.problem, run.best, run.best_tally)
    add_up(prices.problem, run.current, run.current_tally)
    add_guidance(prices, run.current, run.current_tally)


@inner
def _iterate(run: Annealing, allowed: float) -> None:
    """Ruins and recreates the plan once. The result is kept if the energy rises by less than `allowed`."""
    current, reached = run.current_tally, run.trial_tally
    most_energy = current.energy + allowed + run.trial.tuning.supply_tolerance * run.scale
    is_kept = ruin_and_swap(run, -1) and rebuild(run, _allowance(run, allowed), current.missing, most_energy)
    if is_kept and reached.missing != current.missing:
        is_kept = reached.missing < current.missing
    elif is_kept:
        is_kept = reached.energy < current.energy + allowed or beats_the_best(run, reached)
    accept_or_reject(run, is_kept)


@inner
def _allowance(run: Annealing, allowed: float) -> float:
    """Returns how much energy the insertions may add to the ruined plan, if each gains all that it can."""
    trial = run.trial
    if run.current_tally.missing or trial.strategy.insists or trial.routes.instance.has_short_cuts:
        return np.inf
    if pricing.insertions_can_pay(trial.prices):
        return np.inf
    tally_the_trial(run)
    allowance = run.current_tally.energy + allowed + trial.tuning.tolerance * run.scale - run.trial_tally.energy
    for index in range(trial.waiting.size):
        allowance += pricing.gain(trial.prices, trial.waiting.members[index])
    return allowance + run.same_cost
