"""A schedule episode as a market. Busy robots bid too, from where and when they will be free."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import compiled, routine
from muster.worlds.markets.market import Market, keep_nearest
from muster.worlds.schedule.tables import NOWHERE, Tables


@compiled
def fill(tables: Tables, episodes: Array, slots: Array, legal: Array, market: Market) -> None:
    """Fills in the market of each deciding robot. The bidders are that robot and those that are free soonest."""
    bidders, times = np.zeros(market.paces.shape[1], np.int64), np.zeros(market.paces.shape[1])
    for decision, (index, me) in enumerate(zip(episodes, slots)):
        episode, robots, tasks = tables.episodes[index], tables.robots[index], tables.tasks[index]
        now, count = robots[me].free_at, keep_nearest(bidders, times, 0, me, -np.inf)
        _list_lots(tables, index, now, decision, market)
        for slot in range(episode.robots):
            waits_at, free_at = robots[slot].waits_at, robots[slot].free_at
            if waits_at != NOWHERE:
                free_at = max(tasks[waits_at].ready, now) + tasks[waits_at].duration
            if slot != me:
                count = keep_nearest(bidders, times, count, slot, free_at)
        market.counts[decision], times[0] = count, now
        for bidder, slot in enumerate(bidders[:count]):
            robot = robots[slot]
            place = robot.place if robot.waits_at == NOWHERE else robot.waits_at
            market.paces[decision, bidder] = 1 / robot.speed / episode.time
            for skill, weight in enumerate(tables.skill_weights[index]):
                market.levels[decision, bidder, skill] = tables.skills[index, slot, skill] * weight
            for task in range(episode.tasks):
                is_open = not (tasks[task].complete or tasks[task].blockers or robot.waits_at == task)
                if legal[decision, 1 + task] if slot == me else is_open:
                    arrival = times[bidder] + tables.distances[index, place, task] / robot.speed
                    offer = market.offers[decision, bidder, task]
                    offer.arrival, offer.goods = (arrival - now) / episode.time, 1.0
        for row in range(1, episode.tasks + 1):
            if legal[decision, row]:
                market.fallback[decision] = row


@routine
def _list_lots(tables: Tables, index: int, now: float, decision: int, market: Market) -> None:
    """Enters each task as a lot. A task that needs no skill still needs a robot, which counts as its goods."""
    episode = tables.episodes[index]
    for task in range(episode.tasks):
        lot, site, gaps = market.lots[decision, task], tables.tasks[index, task], market.gaps[decision, task]
        lot.x, lot.y, lot.row = tables.points[index, task, 0], tables.points[index, task, 1], 1 + task
        lot.ready, lot.members, lot.duration = (
            (site.ready - now) / episode.time,
            site.members,
            site.duration / episode.time,
        )
        for skill, weight in enumerate(tables.skill_weights[index]):
            gaps[skill] = tables.gaps[index, task, skill] * weight
        lot.goods = gaps.sum() == 0
