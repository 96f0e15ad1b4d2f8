"""Puts tasks into the routes, each with the team and in the gaps that cost least.

Offers only estimate the cost, since a delay also spreads through teams and links, and may come back round. So teams
are tried out cheapest first, until the true cost of one beats the estimates of the rest.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.apart import apart
from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.kernels.sets import add, add_if, pop
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.instance import FORWARD, has_links, links_of
from muster.planning.schedule.roads import distance
from muster.planning.schedule.routes import (
    EARLIEST,
    LATEST,
    add_visit,
    following,
    is_planned,
    preceding,
    remove_visits,
    start_time,
    visits_at,
)
from muster.planning.schedule.search.gaps import list_gaps, list_gaps_of_crew
from muster.planning.schedule.search.offers import collect_offers, open_slot
from muster.planning.schedule.search.teams import Teams, propose_teams
from muster.planning.schedule.search.timing import (
    direction_of,
    enqueue,
    mark_beside,
    mark_stale,
    propagate,
    recompute_time,
    refresh,
    take_out,
    undo,
    waits_for_itself,
)
from muster.planning.schedule.search.trial import Trial
from muster.planning.schedule.stations import supplying

DELIVERERS_TRIED = 6  # the most robots that are tried for a pickup whose delivery does not fit


@apart
def recreate(trial: Trial, teams: Teams, allowance: float, most_missing: int) -> bool:
    """Inserts the waiting tasks, and any that each makes possible.

    Returns False once more than `most_missing` required tasks do not fit, or the `allowance` of energy is spent.
    """
    routes, prices = trial.routes, trial.prices
    missing = 0
    while trial.waiting.size:
        task = pop(trial.waiting)
        if is_planned(routes, task) or hooks.awaited(trial.problem, routes, task) >= 0:
            continue
        before = pricing.running_cost(prices, routes)
        if _insert_with_its_delivery(trial, teams, task, allowance):
            _note_insertions(trial, task)
            allowance -= pricing.running_cost(prices, routes) - before
        elif hooks.is_required(trial.problem, task):
            missing += 1
        elif allowance < np.inf:
            allowance -= pricing.gain(prices, task)
        if missing > most_missing or allowance < 0:
            return False
    return True


@inner
def _insert_with_its_delivery(trial: Trial, teams: Teams, task: int, allowance: float) -> bool:
    """Inserts a task and then its delivery, if it has one.

    An offer cannot foresee all that may keep a robot from delivering. So with an infinite allowance, others get a try.
    """
    is_inserted, barred = False, trial.barred.size
    for _ in range(DELIVERERS_TRIED if allowance == np.inf else 1):
        if not _insert(trial, teams, task, allowance):
            break
        robot = trial.routes.visits[visits_at(trial.routes, task).start].robot
        is_inserted = _deliver(trial, teams, task)
        if is_inserted:
            break
        add(trial.barred, robot)
    while trial.barred.size > barred:
        pop(trial.barred)
    return is_inserted


@inner
def _deliver(trial: Trial, teams: Teams, task: int) -> bool:
    """Inserts the delivery of a task's goods, whatever that costs. If it fits nowhere, the task comes out again."""
    problem, delivery = trial.problem, hooks.partner_after(trial.problem, task)
    while delivery >= 0 and hooks.awaited(problem, trial.routes, delivery) < 0:
        if not _insert_within(trial, teams, delivery, np.inf, True):
            break
        delivery = hooks.partner_after(problem, delivery)
    if delivery < 0:
        return True
    awaited = hooks.awaited(problem, trial.routes, delivery)
    if awaited >= 0:  # the delivery gets its turn after that task, which may be waiting too
        return True
    while task != delivery:
        take_out(trial.timing, task)
        task = hooks.partner_after(problem, task)
    refresh(trial.timing)
    return False


@inner
def _note_insertions(trial: Trial, task: int) -> None:
    """Notes the insertion of a task, and that of the deliveries which follow from it."""
    while task >= 0 and is_planned(trial.routes, task):
        _note_insertion(trial, task)
        task = hooks.partner_after(trial.problem, task)


@inner
def _note_insertion(trial: Trial, task: int) -> None:
    """Opens the gaps beside an inserted task, and lets its unplanned successors and mates wait for their turn."""
    routes, instance = trial.routes, trial.routes.instance
    add(trial.inserted, task)
    pricing.note_insertion(trial.prices, routes, task)
    for visit in visits_at(routes, task):
        add(trial.opened, visit)
        add(trial.opened, preceding(routes, visit))
    if has_links(instance):
        for index in links_of(instance, task, FORWARD):
            link = instance.links.entries[index]
            if link.orders and not is_planned(routes, link.other) and trial.region.has_task[link.other]:
                add(trial.waiting, link.other)
    mate = hooks.next_mate(trial.problem, task) if hooks.has_same_team_ties(trial.problem) else task
    while mate != task:
        if not is_planned(routes, mate):
            add(trial.waiting, mate)
        mate = hooks.next_mate(trial.problem, mate)


@inner
def _insert(trial: Trial, teams: Teams, task: int, allowance: float) -> bool:
    """Inserts a task nearby. A required task that fits nowhere near may then try all gaps."""
    everywhere = trial.strategy.looks_everywhere or hooks.has_few_candidates(trial.problem, task)
    if _insert_within(trial, teams, task, allowance, everywhere):
        return True
    must_fit = allowance == np.inf and hooks.is_required(trial.problem, task)
    return must_fit and not everywhere and _insert_within(trial, teams, task, allowance, True)


@routine
def _insert_within(trial: Trial, teams: Teams, task: int, allowance: float, everywhere: bool) -> bool:
    """Inserts a task with its cheapest team. The routes stay as they were if it fits nowhere, or is not worth it."""
    problem = trial.problem
    is_delivery = hooks.partner_before(problem, task) >= 0
    ceiling = np.inf if trial.strategy.insists or is_delivery else pricing.worth(trial.prices, task)
    slot = open_slot(trial, task)
    finishes, starts_by = slot.head + slot.duration, -slot.latest - slot.duration
    mate = hooks.planned_mate(problem, trial.routes, task)
    if mate >= 0:
        list_gaps_of_crew(trial, task, mate, finishes, starts_by)
    else:
        list_gaps(trial, task, finishes, starts_by, everywhere)
    is_last = hooks.partner_after(problem, task) < 0
    offers = collect_offers(trial, task, slot, ceiling, allowance, teams.offers)
    count = propose_teams(trial, teams, task, slot, offers) if offers else 0
    while count:
        best, runner_up = _two_cheapest(teams.candidates, count, ceiling)
        if best < 0:
            break
        candidate = teams.candidates[best]
        for seat in range(candidate.size if trial.supplies.are_priced else 0):
            supplying.price_calls(trial.supplies, teams.offers[teams.members[best, seat]].robot)
        trial.routes.stops[task].duration = candidate.duration
        for seat in range(candidate.size):
            offer = teams.offers[teams.members[best, seat]]
            add_visit(trial.routes, task, offer.gap, offer.phase)
        to_beat = fmax(fmin(runner_up, ceiling), candidate.cost)
        cost = candidate.without_delays + _time_forward(trial, task, ceiling - candidate.without_delays)
        if problem.has_commitments and is_last and cost < np.inf:
            cost += supplying.cost_of_task(trial.supplies, task)
        if cost <= to_beat + 1e-12 * abs(to_beat) and cost < np.inf:
            if _time_backward(trial, task):
                if trial.supplies.are_priced and is_last:
                    supplying.note_insertion(trial.supplies, task)
                return True
            cost = np.inf
        undo(trial.timing)
        for visit in visits_at(trial.routes, task):
            if trial.supplies.are_needed:  # the gap has lost any calls that it had
                mark_beside(trial.timing, visit)
        remove_visits(trial.routes, task)
        add_if(trial.failed_robots, teams.offers[teams.members[best, 0]].robot, cost == np.inf)
        candidate.cost = cost
        candidate.guess = 0.0 if trial.supplies.are_priced and is_last else candidate.guess
    return False


@inner
def _two_cheapest(candidates: Array, count: int, ceiling: float) -> tuple[int, float]:
    """Returns the candidate below the ceiling that seems cheapest, or -1, and what the runner-up seems to cost."""
    best = -1
    lowest = runner_up = np.inf
    for number in range(count):
        cost = candidates[number].cost + candidates[number].guess if candidates[number].cost < ceiling else np.inf
        runner_up = fmin(runner_up, fmax(cost, lowest))
        if cost < lowest:
            best = number
            lowest = cost
    return best, runner_up


@inner
def _time_forward(trial: Trial, task: int, ceiling: float) -> float:
    """Times a task that has just got its visits, and returns the cost of its start and of all that it delays."""
    timing = trial.timing
    timing.entries = 0
    for side in range(hooks.sides(trial.problem)):
        recompute_time(timing, side, task)
    if waits_for_itself(timing, task):
        return np.inf
    own = pricing.cost_of_starting(trial.prices, task, start_time(trial.routes, task))
    enqueue(timing, task)
    return own + propagate(timing, EARLIEST, ceiling - own)


@inner
def _time_backward(trial: Trial, task: int) -> bool:
    """Updates the latest times and the tails, and says whether they are possible.

    A neighbouring stop whose time came along the replaced leg is marked stale, since it may no longer be held up.
    """
    routes, timing = trial.routes, trial.timing
    for side in range(LATEST, hooks.sides(trial.problem)):
        enqueue(timing, task)
        if propagate(timing, side, np.inf) == np.inf:
            return False
    for side in range(hooks.sides(trial.problem)):
        direction = direction_of(side)
        for visit in visits_at(routes, task):
            ahead = routes.visits[routes.visits[visit].beside[direction]].stop
            behind = routes.visits[routes.visits[visit].beside[1 - direction]].stop
            if routes.stops[ahead].causes[side] == behind:
                mark_stale(timing, side, ahead)
    return True


@routine
def prune(trial: Trial) -> None:
    """Takes out again the inserted tasks whose detours cost more than they are worth, once all the others are in."""
    routes, instance = trial.routes, trial.routes.instance
    for index in range(trial.inserted.size - 1, -1, -1):
        task = trial.inserted.members[index]
        detour = 0.0
        for number in visits_at(routes, task):
            visit, before = routes.visits[number], routes.visits[preceding(routes, number)]
            origin = instance.stops[before.stop].exit
            goal = instance.stops[routes.visits[following(routes, number)].stop].place
            robot = instance.robots[visit.robot]
            direct = robot.odometer * distance(instance.roads, robot.profile, origin, goal)
            detour += before.length + visit.length - direct
            detour += hooks.distance_during(trial.problem, visit.robot, task)
        is_too_costly = trial.prices.travel * detour > pricing.worth(trial.prices, task)
        if (
            is_too_costly
            and hooks.partner_before(trial.problem, task) < 0
            and hooks.partner_after(trial.problem, task) < 0
        ):
            take_out(trial.timing, task)
