"""Ruin and recreate under simulated annealing."""

import numpy as np

from muster.kernels.compiled import between, entry, fmax, inner, routine, uniform, whole
from muster.kernels.sets import add, clear, pop
from muster.kernels.structs import Struct
from muster.planning.chains import Stretch
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.costs import Tally, add_changes, add_up, copy_tally
from muster.planning.schedule.instance import has_links, is_task
from muster.planning.schedule.routes import TAIL, Routes, copy_touched, forget, is_planned
from muster.planning.schedule.search.gaps import open_gaps
from muster.planning.schedule.search.insertion import prune, recreate
from muster.planning.schedule.search.removal import make_room
from muster.planning.schedule.search.ruin import Ruin, ruin
from muster.planning.schedule.search.swaps import polish, swap_at
from muster.planning.schedule.search.teams import Teams
from muster.planning.schedule.search.timing import forget_stale, refresh, settle
from muster.planning.schedule.search.trial import Trial

INVITE_CHANCE = 0.2
GROPING_BLINK = 0.25  # where one task may open the way to another, the cheapest offer for the first says little
MARGIN = 4.0  # in typical costs
# What a call does: iterate; or insert the waiting tasks, and keep that if it is legal, if it is better, or never;
# or make room for the one task that waits.
ANNEAL, FILL, TOP_UP, TRY, SQUEEZE_IN = range(5)


class Annealing(Struct):
    """One run. Between iterations, the routes of the trial are the current ones."""

    trial: Trial
    teams: Teams
    ruin: Ruin
    current: Routes  # what it has `touched` is where it differs from the best
    best: Routes
    trial_tally: Tally
    current_tally: Tally
    best_tally: Tally
    scale: float  # a typical change in the energy
    same_cost: float


@entry
def work(run: Annealing, job: int, stretch: Stretch) -> bool:
    """The one way in, so that what the jobs share is compiled once. Says whether the last waiting task fits."""
    trial, tuning = run.trial, run.trial.tuning
    if job != ANNEAL:
        last = trial.waiting.members[0]
        pricing.draw(trial.prices, trial.routes, trial.stream)
        is_legal = job != SQUEEZE_IN or _make_room(run, pop(trial.waiting))
        is_legal = is_legal and _rebuild(run, np.inf, trial.routes.instance.task_count)
        fits = is_legal and is_planned(trial.routes, last)
        is_wanted = job == FILL or (job == SQUEEZE_IN and fits)
        _conclude(run, is_legal and (is_wanted or (job == TOP_UP and _beats_the_best(run, run.trial_tally))))
        return fits
    _take_stock(run, stretch.cooled)
    cooling = tuning.last_temperature / tuning.first_temperature
    for step in range(stretch.iterations):
        temperature = tuning.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        _iterate(run, -run.scale * temperature * np.log(1 - uniform(trial.stream)))
    return True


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
    _add_guidance(prices, run.current, run.current_tally)


@inner
def _add_guidance(prices: pricing.Prices, routes: Routes, tally: Tally) -> None:
    tally.energy = tally.cost + pricing.guidance(prices, routes, tally)


@routine
def _tally_the_trial(run: Annealing) -> None:
    copy_tally(run.trial_tally, run.current_tally)
    add_changes(run.trial.problem, run.trial.routes, run.current, run.trial_tally)
    _add_guidance(run.trial.prices, run.trial.routes, run.trial_tally)


@inner
def _iterate(run: Annealing, allowed: float) -> None:
    """The energy may rise by `allowed`."""
    trial, current, reached = run.trial, run.current_tally, run.trial_tally
    _draw_manner(run)
    ruin(trial, run.ruin)
    open_gaps(trial)
    is_kept = (
        refresh(trial.timing) and _swap_somewhere(run) and _rebuild(run, _allowance(run, allowed), current.missing)
    )
    if is_kept and reached.missing != current.missing:
        is_kept = reached.missing < current.missing
    elif is_kept:
        is_kept = reached.energy < current.energy + allowed or _beats_the_best(run, reached)
    _conclude(run, is_kept)


@inner
def _draw_manner(run: Annealing) -> None:
    trial, prices, manner = run.trial, run.trial.prices, run.trial.manner
    instance, stream, tuning = trial.routes.instance, trial.stream, trial.tuning
    pricing.draw(prices, trial.routes, stream)
    prices.waiting = tuning.waiting * between(stream, 0.0, 2.0) * prices.travel / instance.units.pace
    is_certain = not has_links(instance) and not pricing.delays_cost(prices)
    manner.margin = 0.0 if is_certain else MARGIN * run.scale
    manner.insists = uniform(stream) < tuning.insist_chance
    manner.prunes = manner.insists and not instance.has_short_cuts
    manner.polish_chance = tuning.polish_chance
    manner.invites = instance.has_short_cuts and uniform(stream) < INVITE_CHANCE
    manner.blink = GROPING_BLINK if manner.insists and instance.has_short_cuts else tuning.blink
    manner.looks_everywhere = instance.task_count <= tuning.few_tasks
    manner.by_tail = uniform(stream) if hooks.sides(trial.problem) > TAIL else 0.0


@inner
def _swap_somewhere(run: Annealing) -> bool:
    """Just after a ruin the routes have time to spare, so a swap is more likely to fit."""
    trial, stream = run.trial, run.trial.stream
    if trial.opened.size == 0 or uniform(stream) >= trial.tuning.swap_chance:
        return True
    gap = trial.opened.members[whole(stream, 0, trial.opened.size - 1)]
    return swap_at(trial, gap, trial.tuning.swap_allowance * run.scale * uniform(stream))


@inner
def _allowance(run: Annealing, allowed: float) -> float:
    """How much energy the insertions may add to the ruined plan, if each gains all that it can."""
    trial = run.trial
    if run.current_tally.missing or trial.manner.insists or trial.routes.instance.has_short_cuts:
        return np.inf
    if pricing.delays_can_pay(trial.prices):
        return np.inf
    _tally_the_trial(run)
    allowance = run.current_tally.energy + allowed + trial.tuning.tolerance * run.scale - run.trial_tally.energy
    for index in range(trial.waiting.size):
        allowance += pricing.gain(trial.prices, trial.waiting.members[index])
    return allowance + run.same_cost


@routine
def _rebuild(run: Annealing, allowance: float, most_missing: int) -> bool:
    """Recreates the trial's plan and tallies it. False if nothing legal comes of it."""
    trial = run.trial
    pricing.note_ruin(trial.prices, trial.routes)
    if not recreate(trial, run.teams, allowance, most_missing):
        return False
    if uniform(trial.stream) < trial.manner.polish_chance and not (refresh(trial.timing) and polish(trial)):
        return False
    if trial.manner.prunes:
        prune(trial)
    if not settle(trial.timing) or _has_strayed(run):
        return False
    _tally_the_trial(run)
    return True


@inner
def _has_strayed(run: Annealing) -> bool:
    """Whether a task of another region has been dropped."""
    routes, region = run.trial.routes, run.trial.region
    has_strayed = False
    for index in range(routes.touched.stops.size if hooks.may_strand(run.trial.problem) else 0):
        task = routes.touched.stops.members[index]
        if is_task(routes.instance, task) and not region.has_task[task]:
            has_strayed |= is_planned(run.current, task) and not is_planned(routes, task)
    return has_strayed


@inner
def _beats_the_best(run: Annealing, tally: Tally) -> bool:
    """As `Score.beats`."""
    best = run.best_tally
    if tally.missing != best.missing:
        return tally.missing < best.missing
    if abs(tally.cost - best.cost) > run.same_cost + 1e-14 * abs(tally.cost):
        return tally.cost < best.cost
    return tally.travel < best.travel


@routine
def _conclude(run: Annealing, is_kept: bool) -> None:
    """Makes the trial the current plan, or puts that back."""
    trial, touched = run.trial, run.trial.routes.touched
    if is_kept:
        copy_touched(run.current, trial.routes, touched)
        copy_tally(run.current_tally, run.trial_tally)
        _save_if_best(run)
    else:
        copy_touched(trial.routes, run.current, touched)
        forget_stale(trial.timing)
    forget(touched)
    clear(trial.waiting)
    clear(trial.inserted)
    clear(trial.opened)


@inner
def _save_if_best(run: Annealing) -> None:
    touched, unsaved = run.trial.routes.touched, run.current.touched
    for index in range(touched.stops.size):
        add(unsaved.stops, touched.stops.members[index])
    for index in range(touched.robots.size):
        add(unsaved.robots, touched.robots.members[index])
    if _beats_the_best(run, run.current_tally):
        copy_touched(run.best, run.current, unsaved)
        copy_tally(run.best_tally, run.current_tally)
        forget(unsaved)
