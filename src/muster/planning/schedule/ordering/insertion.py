"""Puts one task back, at the place and with the team that cost least.

Each gap in a robot's route makes an *offer*. A team is a set of offers whose gaps overlap in the order.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, fmax, fmin, inner, records, routine, signed, uniform
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import BACKWARD, FORWARD, Instance, links_of
from muster.planning.schedule.ordering.passes import Sweep, backward, pass_task, ready_at, travel_time
from muster.planning.schedule.ordering.solution import Solution
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.roads import distance_to
from muster.planning.schedule.rules.skills import Skills, is_useful
from muster.planning.schedule.team import Team, add_member, drop_spares, start_team, weigh_species

OFFER = records(
    arrival="f8",
    tail="f8",  # the longest path from the task's finish, by way of this robot
    cost="f8",  # the cost of the detour and the work
    price="f8",  # the price of a unit of the robot's time
    alone="f8",  # the cost if the robot had nobody to wait for; no team with it costs less
    bits="i8",  # the robot's skills, as bits
    first="i4",  # the first position in the order that the task could be put before, within this gap
    last="i4",  # the last such position
    robot="u4",
    species="u4",
)


class Weights(NamedTuple):
    """What an insertion pays, beside the time that it takes from its robots."""

    deadline: float
    overrun: float  # the price of each unit of time by which the longest path through the task passes the deadline
    slack: float  # the price of each unit of slack that a member loses by keeping in step with the others
    noise: float  # the largest random cost that is added to an offer


class Slot(NamedTuple):
    """The times and positions at which a task can go. Each team member narrows them."""

    task: int
    head: float  # its earliest start
    tail: float  # the longest path from its finish
    first: int  # the first position in the order that it could be put before
    last: int  # the last such position


class Workspace(Struct):
    instance: Instance
    skills: Skills
    sweep: Sweep
    stream: Array
    offers: Array
    shortlist: Array  # indices of offers
    anchors: Array  # the offers that teams are built around, and room for one more
    keys: Array
    team: Team
    best_team: Array

    @staticmethod
    def of(problem: Problem, solution: Solution, anchors: int, stream: Array) -> "Workspace":
        gaps = int(problem.instance.stops["seats"].sum())
        team = Team.of(problem)
        return Workspace(
            instance=problem.instance,
            skills=problem.skills,
            sweep=Sweep.of(problem, solution),
            stream=stream,
            offers=np.zeros(gaps, OFFER),
            shortlist=np.zeros(gaps, np.uint32),
            anchors=np.zeros(anchors + 1, np.uint32),
            keys=np.zeros(anchors + 1),
            team=team,
            best_team=team.members.copy(),
        )


@routine
def insert(solution: Solution, task: int, weights: Weights, give_up: float, space: Workspace) -> bool:
    """Inserts a task that has no team, unless the makespan is already beyond `give_up`."""
    makespan = backward(solution, space.sweep)
    if makespan > give_up:
        return False
    weights = Weights(fmax(weights.deadline, makespan), weights.overrun, weights.slack, weights.noise)
    made = _collect_offers(solution, task, weights, space)
    slot = _open_slot(space.instance, solution, task)
    listed = 0
    for index in range(made):
        if _overlaps(space.offers[index], slot):
            space.shortlist[listed] = index
            listed += 1

    lowest = np.inf
    best_size = 0
    for anchor in space.anchors[: _choose_anchors(task, listed, space)]:
        if space.offers[anchor].alone >= lowest:
            break
        if not _grow_team(slot, anchor, space.shortlist[:listed], weights, space):
            continue
        cost = _team_cost(slot, weights, space)
        if cost < lowest:
            lowest = cost
            best_size = space.team.size
            for member in range(best_size):
                space.best_team[member] = space.team.members[member]
            listed = _shorten(space.shortlist[:listed], space.offers, lowest)
    _place(solution, slot, space.best_team[:best_size], space.offers)
    return best_size > 0


@inner
def _collect_offers(solution: Solution, task: int, weights: Weights, space: Workspace) -> int:
    """Makes a forward pass that notes an offer for each gap of each useful robot. Returns the number of offers."""
    cursors, offers = space.sweep.cursors, space.offers
    count = 0
    for robot in range(len(cursors)):
        if is_useful(space.skills, robot, task):
            _offer(task, robot, count, 0, weights, space)
            count += 1
    for position, other in enumerate(solution.order):
        pass_task(solution, space.sweep, other)
        for member in range(solution.sizes[other]):
            robot = signed(solution.teams[other, member])
            if is_useful(space.skills, robot, task):
                offers[cursors[robot].offer].last = position
                _offer(task, robot, count, position + 1, weights, space)
                count += 1
    return count


@inner
def _offer(task: int, robot: int, number: int, first: int, weights: Weights, space: Workspace) -> None:
    """Prices the gap that a robot's cursor is in."""
    instance, cursor = space.instance, space.sweep.cursors[robot]
    unit, stop = instance.robots[robot], instance.stops[task]
    there = distance_to(instance.roads, unit.profile, stop.place, cursor.place) * unit.pace
    on = travel_time(instance, robot, stop.place, cursor.ahead)
    detour = fmax(there + on - travel_time(instance, robot, cursor.place, cursor.ahead), 0.0)
    cursor.offer = number
    offer = space.offers[cursor.offer]
    offer.arrival = cursor.free_at + there
    offer.tail = on + cursor.tail
    offer.price = cursor.price
    offer.cost = cursor.price * (detour + stop.duration) + weights.noise * uniform(space.stream)
    offer.alone = offer.cost + weights.overrun * fmax(
        offer.arrival + stop.duration + offer.tail - weights.deadline, 0.0
    )
    offer.first = first
    offer.last = instance.task_count
    offer.robot = robot
    offer.species = space.skills.species[robot]
    offer.bits = space.skills.skill_bits[robot]


@inner
def _open_slot(instance: Instance, solution: Solution, task: int) -> Slot:
    """Returns the slot after all of a task's predecessors, and before all of its successors."""
    first, last = 0, len(solution.order)
    if len(links_of(instance, task, FORWARD)) or len(links_of(instance, task, BACKWARD)):
        for position, other in enumerate(solution.order):
            if _follows(instance, task, other):
                first = position + 1
            if _follows(instance, other, task):
                last = position
                break
    tail = solution.tails[task] - instance.stops[task].duration
    return Slot(task, ready_at(instance, solution, task), tail, first, last)


@inner
def _follows(instance: Instance, later: int, earlier: int) -> bool:
    found = False
    for index in links_of(instance, later, BACKWARD):
        link = instance.links.entries[index]
        found |= link.orders and link.other == earlier
    return found


@inner
def _overlaps(offer: Record, slot: Slot) -> bool:
    return (offer.first <= slot.last) & (offer.last >= slot.first)


@inner
def _narrowed(slot: Slot, offer: Record) -> Slot:
    head = fmax(slot.head, offer.arrival)
    tail = fmax(slot.tail, offer.tail)
    return Slot(slot.task, head, tail, max(slot.first, offer.first), min(slot.last, offer.last))


@inner
def _choose_anchors(task: int, listed: int, space: Workspace) -> int:
    """Lists the cheapest offers of the scarcest skill, whose cheapest offer is the dearest. Returns their number."""
    offers, needs = space.offers, space.skills.needs
    scarce = 0
    dearest = -1.0
    for skill in range(needs.shape[1]):
        if needs[task, skill] > 0:
            cheapest = np.inf
            for index in space.shortlist[:listed]:
                cheapest = fmin(cheapest, offers[index].alone if offers[index].bits >> skill & 1 else np.inf)
            if cheapest > dearest:
                scarce = skill
                dearest = cheapest
    found = 0
    for index in space.shortlist[:listed]:
        if offers[index].bits >> scarce & 1:
            insert_sorted(space.anchors, space.keys, found, index, offers[index].alone)
            found = min(found + 1, len(space.anchors) - 1)
    return found


@inner
def _grow_team(slot: Slot, chosen: int, shortlist: Array, weights: Weights, space: Workspace) -> bool:
    """Adds the offer with the lowest extra cost for what it covers, until the needs are met."""
    offers, team, stop = space.offers, space.team, space.instance.stops[slot.task]
    spare = weights.deadline - stop.duration
    team_price = 0.0
    start_team(team, slot.task)
    while chosen >= 0 and team.size < stop.seats:
        slot = _narrowed(slot, offers[chosen])
        team_price += offers[chosen].price
        add_member(team, chosen, offers[chosen].robot)
        wanted = team.wanted
        if not wanted:
            drop_spares(team)
            return True
        weigh_species(team)
        overrun = fmax(slot.head + slot.tail - spare, 0.0)
        lowest = np.inf
        chosen = -1
        for index in shortlist:
            other = offers[index]
            if not (_overlaps(other, slot) & (other.bits & wanted != 0)):
                continue
            path = fmax(slot.head, other.arrival) + fmax(slot.tail, other.tail)
            lost = team_price * (path - slot.head - slot.tail) + other.price * (path - other.arrival - other.tail)
            extra = other.cost + weights.slack * lost + weights.overrun * (fmax(path - spare, 0.0) - overrun)
            extra *= team.per_cover[other.species]
            if extra < lowest and not _is_member(team, index):
                lowest = extra
                chosen = signed(index)
    return False


@inner
def _is_member(team: Team, offer: int) -> bool:
    found = False
    for seat in range(team.size):
        found |= team.members[seat] == offer
    return found


@inner
def _team_cost(slot: Slot, weights: Weights, space: Workspace) -> float:
    cost = price = own_paths = 0.0
    for seat in range(space.team.size):
        offer = space.offers[space.team.members[seat]]
        slot = _narrowed(slot, offer)
        cost += offer.cost
        price += offer.price
        own_paths += offer.price * (offer.arrival + offer.tail)
    overrun = fmax(slot.head + space.instance.stops[slot.task].duration + slot.tail - weights.deadline, 0.0)
    return cost + weights.slack * (price * (slot.head + slot.tail) - own_paths) + weights.overrun * overrun


@inner
def _shorten(shortlist: Array, offers: Array, lowest: float) -> int:
    """Keeps the offers that could be in a team cheaper than `lowest`, and counts them."""
    kept = 0
    for index in shortlist:
        shortlist[kept] = index
        kept += offers[index].alone < lowest
    return kept


@inner
def _place(solution: Solution, slot: Slot, members: Array, offers: Array) -> None:
    """Gives the task its team, and moves it to where its start fits within the team's common gap."""
    order, task = solution.order, slot.task
    for member, index in enumerate(members):
        solution.teams[task, member] = offers[index].robot
        slot = _narrowed(slot, offers[index])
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
