"""The steps that every iteration has: it draws a manner, rebuilds the plan, and keeps that or takes it back."""

from muster.arithmetic import Array
from muster.kernels.compiled import between, inner, routine, uniform, whole
from muster.kernels.sets import add, clear
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.costs import Tally, add_changes, copy_tally
from muster.planning.schedule.instance import has_links, is_task
from muster.planning.schedule.routes import TAIL, Routes, copy_touched, forget, is_planned
from muster.planning.schedule.search.gaps import open_gaps
from muster.planning.schedule.search.insertion import prune, recreate
from muster.planning.schedule.search.ruin import Ruin, ruin
from muster.planning.schedule.search.settling import drop_stranded, settle
from muster.planning.schedule.search.swaps import polish, swap_at
from muster.planning.schedule.search.teams import Teams
from muster.planning.schedule.search.timing import forget_stale, refresh
from muster.planning.schedule.search.trial import Trial
from muster.planning.schedule.stations import supplying

INVITE_CHANCE = 0.2
FORESIGHT_CHANCE = 0.5  # that offers guess at the calls which they would need
EXPLORING_BLINK_RATE = 0.25  # where one task may open the way to another, the cheapest offer for the first says little
MARGIN = 4.0  # in typical costs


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
    absences: Array  # [T] in how many iterations each task was left out, while the fleet is reduced
    scale: float  # a typical change in the energy
    same_cost: float


@inner
def draw_manner(run: Annealing) -> None:
    trial, prices, strategy = run.trial, run.trial.prices, run.trial.strategy
    instance, stream, tuning = trial.routes.instance, trial.stream, trial.tuning
    pricing.draw(prices, trial.routes, stream)
    prices.waiting = tuning.waiting * between(stream, 0.0, 2.0) * prices.travel / instance.units.pace
    is_certain = not has_links(instance) and not pricing.delays_cost(prices)
    supplying.draw_manner(trial.supplies, tuning, run.scale)
    if trial.supplies.are_needed:
        trial.commitments.foresees_charging = uniform(stream) < FORESIGHT_CHANCE
    is_certain &= not (trial.supplies.are_priced or hooks.postpones(trial.problem))
    strategy.margin = 0.0 if is_certain else MARGIN * run.scale
    strategy.insists = uniform(stream) < tuning.insist_chance
    strategy.prunes = strategy.insists and not instance.has_short_cuts
    strategy.polish_chance = tuning.polish_chance
    strategy.invites = instance.has_short_cuts and uniform(stream) < INVITE_CHANCE
    strategy.blink = EXPLORING_BLINK_RATE if strategy.insists and instance.has_short_cuts else tuning.blink
    strategy.looks_everywhere = instance.task_count <= tuning.few_tasks
    strategy.by_tail = uniform(stream) if hooks.sides(trial.problem) > TAIL else 0.0


@routine
def ruined(run: Annealing, seed: int) -> bool:
    """Around a `seed`, or -1 for any. False if no legal times are left."""
    trial = run.trial
    draw_manner(run)
    ruin(trial, run.ruin, seed)
    supplying.strip_touched(trial.supplies)
    open_gaps(trial)
    return refresh(trial.timing) and swap_somewhere(run)


@inner
def swap_somewhere(run: Annealing) -> bool:
    """Just after a ruin the routes have time to spare, so a swap is more likely to fit."""
    trial, stream = run.trial, run.trial.stream
    if trial.opened.size == 0 or uniform(stream) >= trial.tuning.swap_chance:
        return True
    gap = trial.opened.members[whole(stream, 0, trial.opened.size - 1)]
    return swap_at(trial, gap, trial.tuning.swap_allowance * run.scale * uniform(stream))


@inner
def add_guidance(prices: pricing.Prices, routes: Routes, tally: Tally) -> None:
    tally.energy = tally.cost + pricing.guidance(prices, routes, tally)


@routine
def tally_the_trial(run: Annealing) -> None:
    copy_tally(run.trial_tally, run.current_tally)
    add_changes(run.trial.problem, run.trial.routes, run.current, run.trial_tally)
    add_guidance(run.trial.prices, run.trial.routes, run.trial_tally)


@routine
def rebuild(run: Annealing, allowance: float, most_missing: int, most_energy: float) -> bool:
    """Recreates the trial's plan and tallies it. False if nothing legal comes of it, or nothing worth finishing."""
    trial = run.trial
    supplying.forget_prices(trial.supplies)
    pricing.note_ruin(trial.prices, trial.routes)
    if not recreate(trial, run.teams, allowance, most_missing):
        return False
    if uniform(trial.stream) < trial.strategy.polish_chance and not (refresh(trial.timing) and polish(trial)):
        return False
    if trial.strategy.prunes:
        prune(trial)
    if not drop_stranded(trial.timing):
        return False
    if trial.supplies.are_needed:
        tally_the_trial(run)
        is_hopeless = run.trial_tally.missing >= run.current_tally.missing and run.trial_tally.energy > most_energy
        if is_hopeless or not supplying.supply_touched(trial.supplies):
            return False
    if not settle(trial.timing, True) or _has_strayed(run):
        return False
    tally_the_trial(run)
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
def beats_the_best(run: Annealing, tally: Tally) -> bool:
    """As `Score.beats`."""
    best = run.best_tally
    if tally.missing != best.missing:
        return tally.missing < best.missing
    if abs(tally.cost - best.cost) > run.same_cost + 1e-14 * abs(tally.cost):
        return tally.cost < best.cost
    return tally.travel < best.travel


@routine
def conclude(run: Annealing, is_kept: bool) -> None:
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
    if beats_the_best(run, run.current_tally):
        copy_touched(run.best, run.current, unsaved)
        copy_tally(run.best_tally, run.current_tally)
        forget(unsaved)
