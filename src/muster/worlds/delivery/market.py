"""A delivery episode as a market. Busy robots bid too, from where and when they will be free.

A teammate that has yet to choose counts as keeping its target, as it mostly will.
"""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, compiled, distance, records, routine
from muster.worlds.delivery.commitments import is_in_range, is_visible
from muster.worlds.delivery.events import is_empty
from muster.worlds.delivery.tables import HOLD, Tables
from muster.worlds.markets.market import Market, bid, keep_nearest

# Where and when a bidder will be free, and the load that it will then have.
PROSPECT = records(x="f8", y="f8", free_in="f8", load="f8")


@compiled
def fill(tables: Tables, episodes: Array, slots: Array, legal: Array, relayed: bool, market: Market) -> None:
    """Fills in the market of each deciding robot. The bidders are that robot and its nearest teammates."""
    bidders, ranges = np.zeros(market.paces.shape[1], np.int64), np.zeros(market.paces.shape[1])
    prospect = np.zeros(1, PROSPECT)[0]
    for decision, (index, me) in enumerate(zip(episodes, slots)):
        episode, robots = tables.episodes[index], tables.robots[index]
        _list_lots(tables, index, me, decision, market)
        count = keep_nearest(bidders, ranges, 0, me, -1.0)
        for slot in range(episode.robots):
            is_a_teammate = slot != me and robots[slot].team == robots[me].team and not robots[slot].out
            if is_a_teammate and (relayed or is_in_range(tables, index, me, slot)):
                count = keep_nearest(bidders, ranges, count, slot, distance(robots[me], robots[slot]))
        market.counts[decision] = count
        for bidder, slot in enumerate(bidders[:count]):
            market.paces[decision, bidder] = 1 / robots[slot].speed / episode.trip
            for skill, weight in enumerate(tables.skill_weights[index]):
                market.levels[decision, bidder, skill] = tables.skills[index, slot, skill] * weight
            for other in range(count):
                market.hears[decision, bidder, other] = is_in_range(tables, index, slot, bidders[other])
            _look_ahead(tables, index, robots[slot], slot == me, prospect)
            for row in range(episode.first_task, episode.rows):
                is_its_own = slot != me and robots[slot].target == row
                if is_visible(episode, tables.rows[index, row]) and not is_its_own:
                    _make_offer(tables, index, robots[slot], prospect, row, legal[decision], decision, bidder, market)
        market.fallback[decision] = _nearest_legal(episode, robots[me], tables.rows[index], legal[decision])


@routine
def _list_lots(tables: Tables, index: int, me: int, decision: int, market: Market) -> None:
    """Enters each task as a lot, with what it still lacks given the members that `me` can see."""
    episode, robots, rows = tables.episodes[index], tables.robots[index], tables.rows[index]
    lots, gaps, weights = market.lots[decision], market.gaps[decision], tables.skill_weights[index]
    for row in range(episode.first_task, episode.rows):
        lots[row].x, lots[row].y, lots[row].goods = rows[row].x, rows[row].y, rows[row].left / episode.cargo
        lots[row].duration = 2 * rows[row].onward / episode.length  # the round trip for a new load
        for skill in range(len(weights)):
            gaps[row, skill] = tables.needs[index, row, skill] * weights[skill]
    for slot in range(episode.robots):
        robot, lot = robots[slot], lots[robots[slot].target]
        is_a_member = robot.target >= episode.first_task and robot.team == robots[me].team
        if slot == me or not is_a_member or not is_in_range(tables, index, me, slot):
            continue
        lot.members += 1
        lot.ready = max(lot.ready, distance(robot, lot) / robot.speed / episode.trip)
        lot.goods = max(lot.goods - robot.load / episode.cargo, 0.0)
        for skill in range(len(weights)):
            left = gaps[robot.target, skill] - tables.skills[index, slot, skill] * weights[skill]
            gaps[robot.target, skill] = max(left, 0.0)


@routine
def _look_ahead(tables: Tables, index: int, robot: Record, is_deciding: bool, prospect: Record) -> None:
    prospect.x, prospect.y, prospect.free_in, prospect.load = robot.x, robot.y, 0.0, robot.load
    if is_deciding or robot.target == HOLD:
        return
    goal, is_a_depot = tables.rows[index, robot.target], robot.target < tables.episodes[index].first_task
    prospect.x, prospect.y = goal.x, goal.y
    prospect.load = robot.capacity if is_a_depot else max(robot.load - goal.left, 0.0)
    prospect.free_in = distance(robot, goal) / robot.speed + abs(prospect.load - robot.load) / robot.rate


@routine
def _make_offer(
    tables: Tables,
    index: int,
    robot: Record,
    prospect: Record,
    row: int,
    legal: Array,
    decision: int,
    bidder: int,
    market: Market,
) -> None:
    """Enters a bidder's offer to go to a task, straight or by a depot, whichever earns the higher bid.

    The deciding robot keeps to its legal rows.
    """
    episode, rows, highest = tables.episodes[index], tables.rows[index], 0.0
    offer, lot = market.offers[decision, bidder, row], market.lots[decision, row]
    for way in range(episode.first_task):
        first, load, time = row, prospect.load, distance(prospect, lot) / robot.speed
        if way != HOLD:
            if is_empty(rows[way]) or load >= robot.capacity - TOLERANCE:
                continue
            time = (distance(prospect, rows[way]) + distance(rows[way], lot)) / robot.speed
            time += (robot.capacity - load) / robot.rate
            first, load = way, robot.capacity
        if bidder == 0 and not legal[first]:
            continue
        arrival, goods = (prospect.free_in + time) / episode.trip, load / episode.cargo
        levels, gaps = market.levels[decision, bidder], market.gaps[decision, row]
        value = bid(market.weights[decision], levels, lot, gaps, arrival, goods)
        if value > highest:
            offer.arrival, offer.goods, highest = arrival, goods, value
            lot.row = first if bidder == 0 else lot.row


@routine
def _nearest_legal(episode: Record, robot: Record, rows: Array, legal: Array) -> int:
    """Returns the nearest legal depot or task, or `HOLD` if there is none."""
    nearest, least = HOLD, np.inf
    for row in range(1, episode.rows):
        if legal[row] and distance(robot, rows[row]) < least:
            nearest, least = row, distance(robot, rows[row])
    return nearest
