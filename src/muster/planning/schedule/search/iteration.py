"""The steps of every iteration: it draws a strategy, ruins and rebuilds the plan, and keeps or rejects the result."""

from muster.arithmetic import Array
from muster.kernels.compiled import between, inner, randint, routine, uniform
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
from muster.planning.schedule.search.swaps import improve_by_swaps, swap_at
from muster.planning.schedule.search.teams import Teams
from muster.planning.schedule.search.timing import forget_stale, refresh
from muster.planning.schedule.search.trial import Trial
from muster.planning.schedule.stations import supplying

INVITE_CHANCE = 0.2  # the chance that an iteration invites guests, where there are short cuts
CALL_GUESS_CHANCE = 0.5  # the chance that offers guess at the cost of the charging that they would need
# More offers are overlooked where one task may open the way to another, since its cheapest offer then says little.
EXPLORING_BLINK_RATE = 0.25
MARGIN = 4.0  # the strategy's margin where offers are uncertain, in typical costs


class Annealing(Struct):
    """The state of one annealing run. Between iterations, the trial's routes equal the current ones."""

    trial: Trial
    teams: Teams
    ruin: Ruin
    current: Routes  # the accepted plan, whose `touched` says where it differs from the best
    best: Routes
    trial_tally: Tally
    current_tally: Tally
    best_tally: Tally
    absences: Array  # [T] the number of iterations in which each task was left out, while the fleet is reduced
    scale: float  # a typical change in the energy
    same_cost: float  # the difference up to which two costs count as equal


@inner
def draw_strategy(run: Annealing) -> None:
    """Draws the prices and the insertion strategy for one iteration."""
    trial, prices, strategy = run.trial, run.trial.prices, run.trial.strategy
    instance, stream, tuning = trial.routes.instance, trial.stream, trial.tuning
    pricing.draw(prices, trial.routes, stream)
    prices.waiting = tuning.waiting * between(stream, 0.0, 2.0) * prices.travel / instance.units.pace
    is_certain = not has_links(instance) and not pricing.delays_cost(prices)
    supplying.draw_strategy(trial.supplies, tuning, run.scale)
    if trial.supplies.are_needed:
        trial.commitments.foresees_charging = uniform(stream) < CALL_GUESS_CHANCE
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
def ruin_and_swap(run: Annealing, seed: int) -> bool:
    """Ruins the plan around the task `seed`, or anywhere for -1, and may swap. False if no legal times are left."""
    trial = run.trial
    draw_strategy(run)
    ruin(trial, run.ruin, seed)
    supplying.strip_touched(trial.supplies)
    open_gaps(trial)
    return refresh(trial.timing) and swap_somewhere(run)


@inner
def swap_somewhere(run: Annealing) -> bool:
    """Now and then lets twins swap at an opened gap. Just after a ruin routes have time to spare, so more swaps fit."""
    trial, stream = run.trial, run.trial.stream
    if trial.opened.size == 0 or uniform(stream) >= trial.tuning.swap_chance:
        return True
    gap = trial.opened.members[randint(stream, 0, trial.opened.size - 1)]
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
    """Recreates the trial's plan and tallies it. Returns False if the result is illegal, or not worth finishing."""
    trial = run.trial
    supplying.forget_prices(trial.supplies)
    pricing.note_ruin(trial.prices, trial.routes)
    if not recreate(trial, run.teams, allowance, most_missing):
        return False
    if uniform(trial.stream) < trial.strategy.polish_chance and not (refresh(trial.timing) and improve_by_swaps(trial)):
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
    if not settle(trial.timing, True) or _dropped_a_foreign_task(run):
        return False
    tally_the_trial(run)
    return True


@inner
def _dropped_a_foreign_task(run: Annealing) -> bool:
    """Says whether a task of another region has been dropped."""
    routes, region = run.trial.routes, run.trial.region
    has_dropped = False
    for index in range(routes.touched.stops.size if hooks.may_strand(run.trial.problem) else 0):
        task = routes.touched.stops.members[index]
        if is_task(routes.instance, task) and not region.has_task[task]:
            has_dropped |= is_planned(run.current, task) and not is_planned(routes, task)
    return has_dropped


@inner
def beats_the_best(run: Annealing, tally: Tally) -> bool:
    """Compares a tally with that of the best plan, as `Score.beats` does."""
    best = run.best_tally
    if tally.missing != best.missing:
        return tally.missing < best.missing
    if abs(tally.cost - best.cost) > run.same_cost + 1e-14 * abs(tally.cost):
        return tally.cost < best.cost
    return tally.travel < best.travel


@routine
def accept_or_reject(run: Annealing, is_kept: bool) -> None:
    """Makes the trial the current plan if it `is_kept`, and otherwise restores the trial from the current plan."""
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
