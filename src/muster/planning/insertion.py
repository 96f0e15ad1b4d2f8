"""Puts one task back, at the place and with the team that cost least.

Each gap in a robot's route makes an *offer*. A team is a set of offers whose gaps overlap in the order.
"""

from typing import NamedTuple

import numpy as np

from muster.planning.passes import Sweep, backward, ready_at, visit
from muster.planning.problem import Problem, Solution
from muster.worlds.compiled import Record, kernel, records, uniform
from muster.worlds.contract import Array
from muster.worlds.scenario import TOLERANCE

OFFER = records(
    arrival="f8",
    tail="f8",  # the longest path from the task's finish, by way of this robot
    cost="f8",  # of the detour and the work
    price="f8",
    alone="f8",  # the cost if the robot had nobody to wait for; no team with it costs less
    bits="i8",
    first="i4",  # the gap, as the positions that the task could be put before
    last="i4",
    robot="i4",
    species="i4",
)


class Prices(NamedTuple):
    """What an insertion pays, beside the time that it takes from its robots."""

    deadline: float
    overrun: float  # for each unit of time by which the longest path through the task passes the deadline
    slack: float  # for each unit of slack that a member loses by keeping in step with the others
    noise: float
    anchors: int  # how many offers to build a team around


class Market(NamedTuple):
    """Working space of an insertion."""

    offers: Array
    shortlist: Array  # indices of offers
    anchors: Array
    team: Array  # [largest team] indices of offers
    best_team: Array
    gaps: Array  # [skills]
    cover: Array  # [species] one over how much of the gaps each would close

    @staticmethod
    def of(problem: Problem, solution: Solution, anchors: int) -> "Market":
        most, (species, skills) = solution.teams.size + len(problem.robots), problem.levels.shape
        shortlist, picks, team = (np.zeros(size, np.uint32) for size in (most, anchors + 1, solution.teams.shape[1]))
        return Market(np.zeros(most, OFFER), shortlist, picks, team, team.copy(), np.zeros(skills), np.zeros(species))


@kernel
def _offer(
    problem: Problem, sweep: Sweep, task: int, robot: int, position: int, prices: Prices, offer: Record, stream: Array
) -> None:
    cursor, unit, duration = sweep.cursors[robot], problem.robots[robot], problem.tasks[task].duration
    there, on = (
        problem.distances_to[task, cursor.place] * unit.pace,
        problem.distances[task, cursor.ahead] * unit.pace,
    )
    detour = max(there + on - problem.distances[cursor.place, cursor.ahead] * unit.pace, 0.0)
    offer.arrival, offer.tail, offer.price = cursor.free_at + there, on + cursor.tail, cursor.price
    offer.cost = cursor.price * (detour + duration) + prices.noise * uniform(stream)
    offer.alone = offer.cost + prices.overrun * max(offer.arrival + duration + offer.tail - prices.deadline, 0.0)
    offer.first, offer.last = position, len(problem.tasks)
    offer.robot, offer.species, offer.bits = robot, unit.species, unit.skill_bits


@kernel
def _collect_offers(
    problem: Problem, solution: Solution, sweep: Sweep, task: int, prices: Prices, offers: Array, stream: Array
) -> int:
    """A forward pass that notes an offer for each gap of each robot with a skill that the task needs."""
    wanted, count = problem.tasks[task].need_bits, 0
    for robot in range(len(problem.robots)):
        if problem.robots[robot].skill_bits & wanted:
            _offer(problem, sweep, task, robot, 0, prices, offers[count], stream)
            sweep.cursors[robot].offer = count
            count += 1
    for position, other in enumerate(solution.order):
        visit(problem, solution, sweep, other)
        for member in range(solution.sizes[other]):
            robot = solution.teams[other, member]
            if problem.robots[robot].skill_bits & wanted:
                offers[sweep.cursors[robot].offer].last = position
                _offer(problem, sweep, task, robot, position + 1, prices, offers[count], stream)
                sweep.cursors[robot].offer = count
                count += 1
    return count


@kernel
def _window(problem: Problem, solution: Solution, task: int) -> tuple[int, int]:
    """The positions after all of a task's predecessors and before all of its successors."""
    first, last, job = 0, len(solution.order), problem.tasks[task]
    for position, other in enumerate(solution.order[: last * (len(problem.earlier) > 0)]):
        for link in range(job.first_link, job.last_link):
            if problem.earlier[link] == other:
                first = position + 1
        for link in range(problem.tasks[other].first_link, problem.tasks[other].last_link):
            if problem.earlier[link] == task:
                return first, position
    return first, last


@kernel
def _choose_anchors(problem: Problem, task: int, count: int, most: int, market: Market) -> int:
    """The cheapest offers of the skill whose cheapest offer is dearest."""
    offers, anchors, scarce, dearest = market.offers, market.anchors, 0, -1.0
    for skill in range(problem.needs.shape[1]):
        if problem.needs[task, skill] > 0:
            cheapest = np.inf
            for index in market.shortlist[:count]:
                cheapest = min(cheapest, offers[index].alone if offers[index].bits >> skill & 1 else np.inf)
            if cheapest > dearest:
                scarce, dearest = skill, cheapest
    found = 0
    for index in market.shortlist[:count]:
        if offers[index].bits >> scarce & 1:
            place = found
            while place and offers[anchors[place - 1]].alone > offers[index].alone:
                anchors[place] = anchors[place - 1]
                place -= 1
            anchors[place], found = index, min(found + 1, most)
    return found


@kernel
def _grow_team(
    problem: Problem,
    task: int,
    anchor: int,
    count: int,
    head: float,
    tail: float,
    first: int,
    last: int,
    prices: Prices,
    market: Market,
) -> int:
    """Adds the offer with the lowest extra cost for what it covers, until the needs are met. 0 if they cannot be."""
    offers, gaps, spare = market.offers, market.gaps, prices.deadline - problem.tasks[task].duration
    for skill in range(len(gaps)):
        gaps[skill] = problem.needs[task, skill]
    chosen, team_price = np.int64(anchor), 0.0
    for size in range(1, len(market.team) + 1):
        offer, market.team[size - 1] = offers[chosen], chosen
        head, tail, team_price = max(head, offer.arrival), max(tail, offer.tail), team_price + offer.price
        first, last, wanted = max(first, offer.first), min(last, offer.last), 0
        for skill in range(len(gaps)):
            gaps[skill] -= problem.levels[offer.species, skill]
            wanted |= (gaps[skill] > TOLERANCE) << skill
        if not wanted:
            return size
        for species in range(len(market.cover)):
            closed = 0.0
            for skill in range(len(gaps)):
                if wanted >> skill & 1:
                    closed += min(problem.levels[species, skill], gaps[skill])
            market.cover[species] = 1 / closed
        overrun, lowest, chosen = max(head + tail - spare, 0.0), np.inf, np.int64(-1)
        for index in market.shortlist[:count]:
            other = offers[index]
            if (other.first > last) | (other.last < first) | (other.bits & wanted == 0):
                continue
            path = max(head, other.arrival) + max(tail, other.tail)
            lost = team_price * (path - head - tail) + other.price * (path - other.arrival - other.tail)
            cost = (
                other.cost + prices.slack * lost + prices.overrun * (max(path - spare, 0.0) - overrun)
            ) * market.cover[other.species]
            if cost < lowest and index not in market.team[:size]:
                lowest, chosen = cost, np.int64(index)
        if chosen < 0:
            break
    return 0


@kernel
def _drop_spares(problem: Problem, size: int, market: Market) -> int:
    """Removes members whom later ones have made needless. `market.gaps` holds the surplus, negated."""
    for member in range(size - 2, -1, -1):
        levels, needless = problem.levels[market.offers[market.team[member]].species], True
        for skill in range(len(levels)):
            needless &= market.gaps[skill] + levels[skill] <= TOLERANCE
        if needless:
            for skill in range(len(levels)):
                market.gaps[skill] += levels[skill]
            size -= 1
            market.team[member] = market.team[size]
    return size


@kernel
def _team_cost(size: int, head: float, tail: float, duration: float, prices: Prices, market: Market) -> float:
    cost = price = own_paths = 0.0
    for index in market.team[:size]:
        offer = market.offers[index]
        head, tail = max(head, offer.arrival), max(tail, offer.tail)
        cost, price, own_paths = (
            cost + offer.cost,
            price + offer.price,
            own_paths + offer.price * (offer.arrival + offer.tail),
        )
    return (
        cost
        + prices.slack * (price * (head + tail) - own_paths)
        + prices.overrun * max(head + duration + tail - prices.deadline, 0.0)
    )


@kernel
def _place(solution: Solution, task: int, size: int, head: float, first: int, last: int, market: Market) -> None:
    """Gives the task its team, and moves it to where its start fits within the team's common gap."""
    order = solution.order
    for member in range(size):
        offer = market.offers[market.best_team[member]]
        solution.teams[task, member] = offer.robot
        head, first, last = max(head, offer.arrival), max(first, offer.first), min(last, offer.last)
    solution.sizes[task] = size
    while first < last and (solution.starts[order[first]] <= head or not solution.sizes[order[first]]):
        first += 1
    old = 0
    while order[old] != task:
        old += 1
    new = first - (first > old)
    step = 1 if new > old else -1
    for position in range(old, new, step):
        order[position] = order[position + step]
    order[new] = task


@kernel
def insert(
    problem: Problem,
    solution: Solution,
    task: int,
    prices: Prices,
    give_up: float,
    sweep: Sweep,
    market: Market,
    stream: Array,
) -> bool:
    """Inserts a task that has no team, unless the makespan is already beyond `give_up`."""
    makespan = backward(problem, solution, sweep)
    if makespan > give_up:
        return False
    prices = Prices(max(prices.deadline, makespan), prices.overrun, prices.slack, prices.noise, prices.anchors)
    offers, duration = market.offers, problem.tasks[task].duration
    made = _collect_offers(problem, solution, sweep, task, prices, offers, stream)
    head, tail = ready_at(problem, solution, task), solution.tails[task] - duration
    first, last = _window(problem, solution, task)
    count = 0
    for index in range(made):
        market.shortlist[count] = index
        count += (offers[index].first <= last) & (offers[index].last >= first)

    lowest, best_size = np.inf, 0
    for anchor in market.anchors[: _choose_anchors(problem, task, count, prices.anchors, market)]:
        if offers[anchor].alone >= lowest:
            break
        size = _drop_spares(
            problem, _grow_team(problem, task, anchor, count, head, tail, first, last, prices, market), market
        )
        cost = _team_cost(size, head, tail, duration, prices, market)
        if size and cost < lowest:
            lowest, best_size, kept = cost, size, 0
            for member in range(size):
                market.best_team[member] = market.team[member]
            for index in market.shortlist[:count]:
                market.shortlist[kept] = index
                kept += offers[index].alone < lowest
            count = kept
    _place(solution, task, best_size, head, first, last, market)
    return best_size > 0
