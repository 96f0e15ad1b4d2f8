"""Puts one task back, at the place and with the team that cost least.

Each gap in a robot's route makes an *offer*. A team is a set of offers whose gaps overlap in the order.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, inner, least, most, records, routine, signed, uniform
from muster.planning.ordering.passes import Sweep, backward, ready_at, travel_time, visit
from muster.planning.ordering.solution import Solution
from muster.planning.problem import FORWARD, Problem
from muster.planning.roads import distance_to
from muster.planning.teams import Team, add_member, drop_spares, start_team, weigh_species

OFFER = records(
    arrival="f8",
    tail="f8",  # the longest path from the task's finish, by way of this robot
    cost="f8",  # of the detour and the work
    price="f8",
    alone="f8",  # the cost if the robot had nobody to wait for; no team with it costs less
    bits="i8",
    first="i4",  # the gap, as the positions that the task could be put before
    last="i4",
    robot="u4",
    species="u4",
)


class Prices(NamedTuple):
    """What an insertion pays, beside the time that it takes from its robots."""

    deadline: float
    overrun: float  # for each unit of time by which the longest path through the task passes the deadline
    slack: float  # for each unit of slack that a member loses by keeping in step with the others
    noise: float


class Slot(NamedTuple):
    """Where a task can go, which each member of its team narrows."""

    task: int
    head: float  # its earliest start
    tail: float  # the longest path from its finish
    first: int  # the positions in the order that it could be put before
    last: int


class Market(NamedTuple):
    """Working space of an insertion."""

    sweep: Sweep
    stream: Array
    offers: Array
    shortlist: Array  # indices of offers
    anchors: Array  # the offers that teams are built around, and room for one more
    team: Team
    best_team: Array

    @staticmethod
    def of(problem: Problem, solution: Solution, anchors: int, stream: Array) -> "Market":
        gaps, team = int(problem.stops["seats"].sum()), Team.of(problem)
        shortlist, picks = np.zeros(gaps, np.uint32), np.zeros(anchors + 1, np.uint32)
        sweep = Sweep.of(problem, solution)
        return Market(sweep, stream, np.zeros(gaps, OFFER), shortlist, picks, team, team.members.copy())


@routine
def insert(problem: Problem, solution: Solution, task: int, prices: Prices, give_up: float, market: Market) -> bool:
    """Inserts a task that has no team, unless the makespan is already beyond `give_up`."""
    makespan = backward(problem, solution, market.sweep)
    if makespan > give_up:
        return False
    prices = Prices(most(prices.deadline, makespan), prices.overrun, prices.slack, prices.noise)
    offers, made = market.offers, _collect_offers(problem, solution, task, prices, market)
    slot, count = _open_slot(problem, solution, task), 0
    for index in range(made):
        if _overlaps(offers[index], slot):
            market.shortlist[count] = index
            count += 1

    lowest, best_size = np.inf, 0
    for anchor in market.anchors[: _choose_anchors(problem, task, count, market)]:
        if offers[anchor].alone >= lowest:
            break
        size = _grow_team(problem, slot, anchor, market.shortlist[:count], prices, market)
        cost = _team_cost(problem, slot, market.team.members[:size], prices, offers)
        if size and cost < lowest:
            lowest, best_size = cost, size
            for member in range(size):
                market.best_team[member] = market.team.members[member]
            count = _shorten(market.shortlist[:count], offers, lowest)
    _place(solution, slot, market.best_team[:best_size], offers)
    return best_size > 0


@inner
def _collect_offers(problem: Problem, solution: Solution, task: int, prices: Prices, market: Market) -> int:
    """A forward pass that notes an offer for each gap of each robot with a skill that the task needs."""
    cursors, offers, wanted, count = market.sweep.cursors, market.offers, problem.tasks[task].need_bits, 0
    for robot in range(len(problem.robots)):
        if problem.robots[robot].skill_bits & wanted:
            cursors[robot].offer, offers[count].first = count, 0
            _offer(problem, task, robot, prices, market)
            count += 1
    for position, other in enumerate(solution.order):
        visit(problem, solution, market.sweep, other)
        for member in range(solution.sizes[other]):
            robot = solution.teams[other, member]
            if problem.robots[robot].skill_bits & wanted:
                offers[cursors[robot].offer].last = position
                cursors[robot].offer, offers[count].first = count, position + 1
                _offer(problem, task, robot, prices, market)
                count += 1
    return count


@inner
def _offer(problem: Problem, task: int, robot: int, prices: Prices, market: Market) -> None:
    """Prices the gap that a robot's cursor is in."""
    cursor, unit, job = market.sweep.cursors[robot], problem.robots[robot], problem.tasks[task]
    offer = market.offers[cursor.offer]
    there = distance_to(problem.roads, unit.profile, job.place, cursor.place) * unit.pace
    on = travel_time(problem, robot, job.place, cursor.ahead)
    detour = most(there + on - travel_time(problem, robot, cursor.place, cursor.ahead), 0.0)
    offer.arrival, offer.tail, offer.price = cursor.free_at + there, on + cursor.tail, cursor.price
    offer.cost = cursor.price * (detour + job.duration) + prices.noise * uniform(market.stream)
    offer.alone = offer.cost + prices.overrun * most(offer.arrival + job.duration + offer.tail - prices.deadline, 0.0)
    offer.last, offer.robot, offer.species, offer.bits = len(problem.tasks), robot, unit.species, unit.skill_bits


@inner
def _open_slot(problem: Problem, solution: Solution, task: int) -> Slot:
    """After all of a task's predecessors, and before all of its successors."""
    first, last, job = 0, len(solution.order), problem.tasks[task]
    successors = problem.links[FORWARD].bounds
    if job.first_lag < job.last_lag or successors[task] < successors[task + 1]:
        for position, other in enumerate(solution.order):
            if _follows(problem, task, other):
                first = position + 1
            if _follows(problem, other, task):
                last = position
                break
    return Slot(signed(task), ready_at(problem, solution, task), solution.tails[task] - job.duration, first, last)


@inner
def _follows(problem: Problem, later: int, earlier: int) -> bool:
    found = False
    for lag in problem.lags[problem.tasks[later].first_lag : problem.tasks[later].last_lag]:
        found |= lag.earlier == earlier
    return found


@inner
def _overlaps(offer: Record, slot: Slot) -> bool:
    return (offer.first <= slot.last) & (offer.last >= slot.first)


@inner
def _narrowed(slot: Slot, offer: Record) -> Slot:
    head, tail = most(slot.head, offer.arrival), most(slot.tail, offer.tail)
    return Slot(slot.task, head, tail, max(slot.first, offer.first), min(slot.last, offer.last))


@inner
def _choose_anchors(problem: Problem, task: int, count: int, market: Market) -> int:
    """The cheapest offers of the skill whose cheapest offer is dearest."""
    offers, anchors, scarce, dearest = market.offers, market.anchors, 0, -1.0
    for skill in range(problem.needs.shape[1]):
        if problem.needs[task, skill] > 0:
            cheapest = np.inf
            for index in market.shortlist[:count]:
                cheapest = least(cheapest, offers[index].alone if offers[index].bits >> skill & 1 else np.inf)
            if cheapest > dearest:
                scarce, dearest = skill, cheapest
    found = 0
    for index in market.shortlist[:count]:
        if offers[index].bits >> scarce & 1:
            place = found
            while place and offers[anchors[place - 1]].alone > offers[index].alone:
                anchors[place] = anchors[place - 1]
                place -= 1
            anchors[place], found = index, min(found + 1, len(anchors) - 1)
    return found


@inner
def _grow_team(problem: Problem, slot: Slot, anchor: int, shortlist: Array, prices: Prices, market: Market) -> int:
    """Adds the offer with the lowest extra cost for what it covers, until the needs are met. 0 if they cannot be."""
    offers, team, spare = market.offers, market.team, prices.deadline - problem.tasks[slot.task].duration
    start_team(problem, slot.task, team)
    chosen, team_price = signed(anchor), 0.0
    for size in range(1, problem.tasks[slot.task].seats + 1):
        slot, team_price = _narrowed(slot, offers[chosen]), team_price + offers[chosen].price
        wanted = add_member(problem, team, size - 1, chosen, offers[chosen].species)
        if not wanted:
            return drop_spares(problem, team, size)
        weigh_species(problem, team, wanted)
        overrun, lowest, chosen = most(slot.head + slot.tail - spare, 0.0), np.inf, signed(-1)
        for index in shortlist:
            other = offers[index]
            if not (_overlaps(other, slot) & (other.bits & wanted != 0)):
                continue
            path = most(slot.head, other.arrival) + most(slot.tail, other.tail)
            lost = team_price * (path - slot.head - slot.tail) + other.price * (path - other.arrival - other.tail)
            extra = other.cost + prices.slack * lost + prices.overrun * (most(path - spare, 0.0) - overrun)
            if extra * team.per_cover[other.species] < lowest and index not in team.members[:size]:
                lowest, chosen = extra * team.per_cover[other.species], signed(index)
        if chosen < 0:
            break
    return 0


@inner
def _team_cost(problem: Problem, slot: Slot, members: Array, prices: Prices, offers: Array) -> float:
    cost = price = own_paths = 0.0
    for index in members:
        offer = offers[index]
        slot = _narrowed(slot, offer)
        cost += offer.cost
        price += offer.price
        own_paths += offer.price * (offer.arrival + offer.tail)
    overrun = most(slot.head + problem.tasks[slot.task].duration + slot.tail - prices.deadline, 0.0)
    return cost + prices.slack * (price * (slot.head + slot.tail) - own_paths) + prices.overrun * overrun


@inner
def _shorten(shortlist: Array, offers: Array, lowest: float) -> int:
    """Keeps the offers that could be in a team cheaper than `lowest`, and counts them."""
    kept = 0
    for index in shortlist:
        shortlist[kept] = index
        kept = kept + 1 if offers[index].alone < lowest else kept
    return kept


@inner
def _place(solution: Solution, slot: Slot, members: Array, offers: Array) -> None:
    """Gives the task its team, and moves it to where its start fits within the team's common gap."""
    order, task = solution.order, slot.task
    for member, index in enumerate(members):
        solution.teams[task, member], slot = offers[index].robot, _narrowed(slot, offers[index])
    solution.sizes[task] = len(members)
    before = slot.first
    while before < slot.last and (solution.starts[order[before]] <= slot.head or not solution.sizes[order[before]]):
        before += 1
    old = 0
    while order[old] != task:
        old += 1
    new = before - 1 if before > old else before
    step = 1 if new > old else -1
    for position in range(old, new, step):
        order[position] = order[position + step]
    order[new] = task
