"""Ruin and recreate under simulated annealing."""

import numpy as np

from muster.kernels.compiled import entry, fmax, inner, uniform
from muster.kernels.sets import add, add_if, clear, pop
from muster.planning.chains import Stretch
from muster.planning.schedule import pricing
from muster.planning.schedule.costs import add_up
from muster.planning.schedule.instance import is_unit
from muster.planning.schedule.routes import is_planned, visits_at
from muster.planning.schedule.search.iteration import (
    Annealing,
    add_guidance,
    beats_the_best,
    conclude,
    rebuild,
    ruined,
    tally_the_trial,
)
from muster.planning.schedule.search.reduction import reduce_fleet
from muster.planning.schedule.search.removal import make_room
from muster.planning.schedule.search.timing import refresh
from muster.planning.schedule.search.trial import Trial

# What a call does: iterate, for the least cost or for the fewest robots; or insert the waiting tasks, and keep that if
# it is legal, if it is better, or never; or make room for the one task that waits; or choose all calls anew.
ANNEAL, REDUCE, FILL, TOP_UP, TRY, SQUEEZE_IN, SUPPLY = range(7)
TRIES = 5  # at one task. The last is with idle robots alone.


@entry
def work(run: Annealing, job: int, stretch: Stretch) -> bool:
    """The one way in, so that what the jobs share is compiled once. Says whether the last waiting task fits."""
    trial, tuning = run.trial, run.trial.tuning
    if job != ANNEAL and job != REDUCE:
        return _persist(run, job)
    _take_stock(run, stretch.cooled)
    cooling = tuning.last_temperature / tuning.first_temperature
    for step in range(stretch.iterations):
        temperature = tuning.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        if job == REDUCE:
            reduce_fleet(run)
        else:
            _iterate(run, -run.scale * temperature * np.log(1 - uniform(trial.stream)))
    return True


@inner
def _persist(run: Annealing, job: int) -> bool:
    """The cheapest offers may all fail for what they could not foresee. A task by itself then tries other robots."""
    trial, last = run.trial, run.trial.waiting.members[0]
    is_by_itself = trial.waiting.size == 1 and job != SQUEEZE_IN and trial.problem.has_commitments
    fits = False
    for tries_left in range(TRIES - 1 if is_by_itself else 0, -1, -1):
        clear(trial.let_down)
        fits = _do(run, job, last)
        if fits or tries_left == 0 or trial.let_down.size == 0:
            break
        for robot in range(len(trial.routes.robots)):
            add_if(trial.barred, robot, trial.let_down.has[robot] or (tries_left == 1 and _is_busy(trial, robot)))
        add(trial.waiting, last)
    clear(trial.barred)
    return fits


@inner
def _is_busy(trial: Trial, robot: int) -> bool:
    return trial.routes.robots[robot].tasks > 0 and not is_unit(trial.routes.instance, robot)


@inner
def _do(run: Annealing, job: int, last: int) -> bool:
    """Says whether the `last` of the waiting tasks fits."""
    trial, routes = run.trial, run.trial.routes
    for robot in range(len(routes.robots) if job == SUPPLY else 0):
        add(routes.touched.robots, robot)
    pricing.draw(trial.prices, routes, trial.stream)
    is_legal = job != SQUEEZE_IN or _make_room(run, pop(trial.waiting))
    is_legal = is_legal and rebuild(run, np.inf, routes.instance.task_count, np.inf)
    fits = is_legal and (job == SUPPLY or is_planned(routes, last))
    if not is_legal and job != SUPPLY and is_planned(routes, last):
        add(trial.let_down, routes.visits[visits_at(routes, last).start].robot)
    is_wanted = job in (FILL, SUPPLY) or (job == SQUEEZE_IN and fits)
    conclude(run, is_legal and (is_wanted or (job == TOP_UP and beats_the_best(run, run.trial_tally))))
    return fits


@inner
def _make_room(run: Annealing, task: int) -> bool:
    make_room(run.trial, run.ruin.team, task)
    return refresh(run.trial.timing)


@inner
def _take_stock(run: Annealing, cooled: float) -> None:
    """Adds the plans up anew, since rounding piles up in their tallies."""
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
    """The energy may rise by `allowed`."""
    current, reached = run.current_tally, run.trial_tally
    most_energy = current.energy + allowed + run.trial.tuning.supply_tolerance * run.scale
    is_kept = ruined(run, -1) and rebuild(run, _allowance(run, allowed), current.missing, most_energy)
    if is_kept and reached.missing != current.missing:
        is_kept = reached.missing < current.missing
    elif is_kept:
        is_kept = reached.energy < current.energy + allowed or beats_the_best(run, reached)
    conclude(run, is_kept)


@inner
def _allowance(run: Annealing, allowed: float) -> float:
    """How much energy the insertions may add to the ruined plan, if each gains all that it can."""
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
