"""Puts one task into the routes, with the team and in the gaps that cost least.

Offers only estimate the cost, since a delay also spreads through teams and lags, and may come back round. So a few
teams are drafted from them, and tried out cheapest first until the true cost of one beats the estimates of the rest.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, least, most, records, routine, signed, uniform
from muster.planning.problem import BACKWARD, FORWARD, Problem
from muster.planning.ranking import rank
from muster.planning.routing.costs import Aim, cost_of_starting, former_size
from muster.planning.routing.offers import OFFER, Request, collect_offers, cost_of_change, request_for
from muster.planning.routing.routes import Routes, add_visit, remove_visits
from muster.planning.routing.timing import (
    Timer,
    enqueue,
    mark_stale,
    pass_on,
    take_time,
    undo,
    waits_for_itself,
)
from muster.planning.teams import Team, add_member, drop_spares, start_team, weigh_species

DRAFTS = 5
DRAFT = records(cost="f8", untimed="f8", size="i8")  # `untimed` is the part of the cost that is no delay


class Market(NamedTuple):
    """Working space of an insertion."""

    timer: Timer
    stream: Array
    offers: Array
    anchors: Array  # the offers that teams are built around
    keys: Array
    team: Team
    drafts: Array
    members: Array  # [drafts, largest team] indices of offers
    is_member: Array  # [R]

    @staticmethod
    def of(problem: Problem, stream: Array) -> "Market":
        offers, team = np.zeros(int(problem.stops["seats"].sum()) + len(problem.breaks), OFFER), Team.of(problem)
        anchors = np.zeros(DRAFTS + 1, np.uint32), np.zeros(DRAFTS + 1)
        drafts = np.zeros(DRAFTS, DRAFT), np.zeros((DRAFTS, len(team.members)), np.uint32)
        return Market(Timer.of(problem), stream, offers, *anchors, team, *drafts, np.zeros(len(problem.robots), bool))


@routine
def insert(problem: Problem, routes: Routes, task: int, aim: Aim, market: Market) -> bool:
    """Leaves the routes as they were if the task fits nowhere, or is not worth it."""
    ceiling = np.inf if aim.insists else problem.stops[task].worth
    ceiling += problem.objective.changes if former_size(problem, task) else 0.0
    request = request_for(problem, routes, task, aim)
    offers = market.offers[: collect_offers(problem, routes, request, ceiling, market.offers, market.stream)]
    drafts = market.drafts[: _choose_anchors(problem, task, offers, market)]
    for number in range(len(drafts)):
        _draft_team(problem, request, number, offers, market)
    while len(drafts):
        best, runner_up = _two_cheapest(drafts)
        if drafts[best].cost >= ceiling:
            break
        estimate, members = drafts[best].cost, market.members[best, : drafts[best].size]
        for index in members:
            add_visit(problem, routes, task, offers[index].after, offers[index].next_break)
        untimed, to_beat = drafts[best].untimed, most(least(runner_up, ceiling), estimate)
        cost = untimed + _time_in(problem, routes, request, market.timer, ceiling - untimed)
        if cost <= to_beat + 1e-12 * abs(to_beat) and cost < np.inf:
            if _settle(problem, routes, request, market.timer):
                return True
            cost = np.inf
        undo(routes, market.timer)
        remove_visits(problem, routes, task)
        drafts[best].cost = cost
    return False


@inner
def _choose_anchors(problem: Problem, task: int, offers: Array, market: Market) -> int:
    """The cheapest offers of the needed skill that has the fewest."""
    scarce, fewest, needed = problem.stops[task].need_bits, len(offers), problem.stops[task].need_bits
    for skill in range(problem.needs.shape[1]):
        if needed >> skill & 1 and needed != 1 << skill:
            holders = 0
            for offer in offers:
                holders += offer.bits >> skill & 1
            if holders < fewest:
                scarce, fewest = 1 << skill, holders
    found = 0
    for index, offer in enumerate(offers):
        if offer.bits & scarce:
            rank(market.anchors, market.keys, found, index, offer.cost)
            found = min(found + 1, DRAFTS)
    return found


@inner
def _draft_team(problem: Problem, request: Request, number: int, offers: Array, market: Market) -> None:
    """Builds a team around an anchor, and estimates its cost."""
    task, draft, anchor, team = request.task, market.drafts[number], market.anchors[number], market.team
    if problem.suffices[task, offers[anchor].species] and not request.aim.invites:
        draft.cost, draft.untimed, draft.size, market.members[number, 0] = (
            offers[anchor].cost,
            offers[anchor].detour,
            1,
            anchor,
        )
        return
    draft.size = _grow_team(problem, request, anchor, offers, market)
    if draft.size and request.aim.invites:
        draft.size = _invite_guests(problem, task, draft.size, offers, market)
    head, detours, delays, changes, one_change = request.head, 0.0, 0.0, 0.0, 0.0
    for seat in range(draft.size):
        offer, market.members[number, seat] = offers[team.members[seat]], team.members[seat]
        head, detours = most(head, offer.head), detours + offer.detour
        delays = most(delays, offer.cost - offer.detour)
        change = cost_of_change(problem, task, offer.robot)
        changes, one_change = changes + change, most(one_change, change)
    draft.untimed = detours - changes + one_change
    for index in team.members[: draft.size]:
        draft.untimed += request.aim.waiting * (head - offers[index].head)
    delays = most(delays, cost_of_starting(problem, request.aim, task, head))
    draft.cost = draft.untimed + delays if draft.size else np.inf


@inner
def _grow_team(problem: Problem, request: Request, anchor: int, offers: Array, market: Market) -> int:
    """Adds the offer with the lowest extra cost for what it covers, until the needs are met. 0 if they cannot be."""
    team, job, head, tail = market.team, problem.stops[request.task], request.head, request.tail
    start_team(problem, request.task, team)
    chosen, size, wanted = signed(anchor), 0, job.need_bits
    while chosen >= 0 and size < job.seats:
        head, tail = most(head, offers[chosen].head), most(tail, offers[chosen].tail)
        wanted = add_member(problem, team, size, chosen, offers[chosen].species)
        market.is_member[offers[chosen].robot], size = True, size + 1
        if not wanted:
            break
        weigh_species(problem, team, wanted)
        chosen, lowest = signed(-1), np.inf
        for index, other in enumerate(offers):
            start = most(head, other.head)
            if (
                other.bits & wanted
                and start + job.duration + most(tail, other.tail) <= 0
                and not market.is_member[other.robot]
            ):
                waited = size * (start - head) + start - other.head
                extra = (other.cost + request.aim.waiting * waited) * team.per_cover[other.species]
                if extra < lowest:
                    chosen, lowest = signed(index), extra
    for index in team.members[:size]:
        market.is_member[offers[index].robot] = False
    return 0 if wanted else drop_spares(problem, team, size)


@inner
def _invite_guests(problem: Problem, task: int, size: int, offers: Array, market: Market) -> int:
    """Adds robots for which the task is a short cut, and now and then any other, since it may lead to one."""
    members, job = market.team.members, problem.stops[task]
    for index, guest in enumerate(offers):
        welcome = size < job.seats and uniform(market.stream) < (0.7 if guest.detour < 0 else 0.5 / len(offers))
        for member in members[:size]:
            other = offers[member]
            welcome &= other.robot != guest.robot
            welcome &= most(other.head, guest.head) + job.duration + most(other.tail, guest.tail) <= 0
        if welcome:
            members[size], size = index, size + 1
    return size


@inner
def _two_cheapest(drafts: Array) -> tuple[int, float]:
    """The cheapest draft, and the cost of the next."""
    best, runner_up = 0, np.inf
    for number in range(1, len(drafts)):
        runner_up = least(runner_up, most(drafts[number].cost, drafts[best].cost))
        best = number if drafts[number].cost < drafts[best].cost else best
    return best, runner_up


@inner
def _time_in(problem: Problem, routes: Routes, request: Request, timer: Timer, ceiling: float) -> float:
    """Times a task that has just got its visits, and returns the cost of its start and of all that it delays."""
    task, aim, timer.counts[0].entries = request.task, request.aim, 0
    for side in range(2):
        take_time(problem, routes, side, task)
    if waits_for_itself(problem, routes, timer, task):
        return np.inf
    own = cost_of_starting(problem, aim, task, routes.times[FORWARD, task])
    enqueue(timer, task)
    return own + pass_on(problem, routes, timer, FORWARD, aim, ceiling - own)


@inner
def _settle(problem: Problem, routes: Routes, request: Request, timer: Timer) -> bool:
    """Brings the latest finishes up to date. A stop that the task did not delay may no longer be held up at all."""
    task, first = request.task, problem.stops[request.task].first_seat
    enqueue(timer, task)
    if pass_on(problem, routes, timer, BACKWARD, request.aim, np.inf) == np.inf:
        return False
    for side in range(2):
        for visit in range(first, first + routes.sizes[task]):
            stop, before = routes.visits[routes.beside[side, visit]].stop, routes.beside[1 - side, visit]
            if routes.causes[side, stop] == routes.visits[before].stop:
                mark_stale(timer, side, stop)
    return True
