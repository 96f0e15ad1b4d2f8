"""PCFA: project-manager coalition formation (Oh, Kim, Ahn and Choi, 2017), as Bezerra et al. released it."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, compiled, kernel, records
from muster.worlds.grid.tables import EMPTY, FIRST_ROBOT, WALL, Tables

MOST_ROUNDS = 100
NOBODY = -1

BIDDER = records(
    group="i8",  # its parent in a union-find forest, whose trees are the connected groups of robots
    links="i8",  # the number of robots within its communication range
    time="i8",  # the time at which its queue ends
    end_x="i8",  # the cell at which its queue ends
    end_y="i8",
    bids="?",
    x="i8",  # the cell of the task that it bids on
    y="i8",
    arrival="i8",
    previous="i8",  # the previous bidder on the same task, in a linked list
    queued="i8",
)


@kernel
def _group_of(bidders: Array, slot: int) -> int:
    while bidders[slot].group != slot:
        bidders[slot].group = bidders[bidders[slot].group].group
        slot = bidders[slot].group
    return slot


@kernel
def _link(tables: Tables, index: int, bidders: Array) -> None:
    """Resets the bidders, and finds each one's links and connected group."""
    comm = tables.episodes[index].comm
    for slot, bidder in enumerate(bidders):
        robot = tables.robots[index, slot]
        bidder.group, bidder.bids, bidder.end_x, bidder.end_y = slot, True, robot.x, robot.y
        bidder.links = bidder.time = bidder.queued = 0
        for line in tables.cells[index, robot.x - comm : robot.x + comm + 1]:
            for content in line[robot.y - comm : robot.y + comm + 1]:
                if content < WALL and FIRST_ROBOT - content != slot:
                    bidder.links += 1
                    if FIRST_ROBOT - content < slot:
                        bidders[_group_of(bidders, FIRST_ROBOT - content)].group = _group_of(bidders, slot)


@kernel
def _bid(tables: Tables, index: int, slot: int, bidder: Record, impatience: float, closed: Array) -> None:
    """Picks the fittest open task in view. A robot that finds none never will, since tasks only close."""
    view, robot, fittest, oldest = tables.episodes[index].sight, tables.robots[index, slot], -np.inf, 0
    bidder.bids = False
    for x in range(robot.x - view, robot.x + view + 1):
        for y in range(robot.y - view, robot.y + view + 1):
            level = tables.cells[index, x, y]
            if level <= EMPTY or level > 1 + bidder.links or closed[x, y]:
                continue
            arrival = bidder.time + max(abs(x - bidder.end_x), abs(y - bidder.end_y))
            fitness, birth = 2 * np.log(np.float64(level)) - impatience * arrival, tables.births[index, x, y]
            if fitness > fittest or (fitness == fittest and birth < oldest):
                fittest, oldest = fitness, birth
                bidder.bids, bidder.x, bidder.y, bidder.arrival = True, x, y, arrival


@kernel
def _applicants(tables: Tables, index: int, manager: int, last: int, bidders: Array, team: Array) -> int:
    """Lists the robots that apply to a manager in `team`, earliest first, and returns their number.

    It returns 0 if a fitter bidder in the same group manages the task.
    """
    robots, count, slot = tables.robots[index], 0, last
    while slot != NOBODY:
        rank = bidders[slot].arrival, slot
        if rank < (bidders[manager].arrival, manager) and _group_of(bidders, slot) == _group_of(bidders, manager):
            return 0
        away = max(abs(robots[slot].x - robots[manager].x), abs(robots[slot].y - robots[manager].y))
        if away <= tables.episodes[index].comm:
            place = count
            while place and (bidders[team[place - 1]].arrival, team[place - 1]) > rank:
                team[place] = team[place - 1]
                place -= 1
            team[place] = slot
            count += 1
        slot = bidders[slot].previous
    return count


@compiled
def hold_auctions(tables: Tables, impatience: float, repaired: bool, longest: int) -> Array:
    """Returns the first tasks of each robot's queue [B, N, longest, 2], as offsets. (0, 0) means no task."""
    queues = np.zeros((*tables.robots.shape, longest, 2), np.int64)
    everyone, team = np.zeros(tables.robots.shape[1], BIDDER), np.zeros(tables.robots.shape[1], np.int64)
    closed, last = np.zeros(tables.cells.shape[1:], np.bool_), np.full(tables.cells.shape[1:], NOBODY)
    for index, episode in enumerate(tables.episodes):
        bidders = everyone[: episode.robots]
        closed[:] = False
        _link(tables, index, bidders)
        for _ in range(MOST_ROUNDS):
            for slot, bidder in enumerate(bidders):
                if bidder.bids:
                    _bid(tables, index, slot, bidder, impatience, closed)
                if bidder.bids:
                    bidder.previous, last[bidder.x, bidder.y] = last[bidder.x, bidder.y], slot
            formed = False
            for manager, bid in enumerate(bidders):
                level = tables.cells[index, bid.x, bid.y]
                if bid.bids and _applicants(tables, index, manager, last[bid.x, bid.y], bidders, team) >= level:
                    formed = closed[bid.x, bid.y] = True
                    for slot in team[:level]:
                        # In the original, a member with a lower index than its manager never reads its offer.
                        if repaired or slot >= manager:
                            time = bidders[team[level - 1]].arrival
                            _accept(tables.robots[index, slot], bidders[slot], time, queues[index, slot])
            for bidder in bidders:
                last[bidder.x, bidder.y] = NOBODY
            if not formed:
                break
    return queues


@kernel
def _accept(robot: Record, bidder: Record, time: int, queue: Array) -> None:
    bidder.time, bidder.end_x, bidder.end_y = time, bidder.x, bidder.y
    if bidder.queued < len(queue):
        queue[bidder.queued, 0], queue[bidder.queued, 1] = bidder.x - robot.x, bidder.y - robot.y
        bidder.queued += 1
