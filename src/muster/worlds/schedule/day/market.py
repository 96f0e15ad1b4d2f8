"""A day as a market. Busy robots bid too, from where and when they will be free."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, fmax, fmin, inner
from muster.worlds.markets.market import Market, keep_nearest
from muster.worlds.schedule.day.moving import distance
from muster.worlds.schedule.day.options import can_finish, look_ahead
from muster.worlds.schedule.day.tables import OPEN, DayEpisode, episode_of, first_task_row, robot_at, task_at, task_of
from muster.worlds.schedule.day.teams import next_start
from muster.worlds.schedule.day.units import cost_of_starting, need_of, worth_of


@entry
def fill(
    day: DayEpisode, episodes: Array, slots: Array, legal: Array, market: Market, bidders: Array, times: Array
) -> None:
    """Fills in the market of each deciding robot. The bidders are that robot and those that are free soonest.

    The lots are the open tasks whose teams are incomplete, and the deciding robot's own task.
    """
    for decision in range(len(episodes)):
        day.index, me = episodes[decision], slots[decision]
        episode = episode_of(day)
        look_ahead(day)
        count = keep_nearest(bidders, times, 0, me, -np.inf)
        for slot in range(episode.robots):
            if slot != me and day.prospects[slot].free_at < np.inf:
                count = keep_nearest(bidders, times, count, slot, day.prospects[slot].free_at)
        market.counts[decision] = count
        own = day.prospects[me]
        own.spot, own.free_at = robot_at(day, me).spot, fmax(episode.now, robot_at(day, me).leaves)
        for bidder in range(count):
            market.paces[decision, bidder] = robot_at(day, bidders[bidder]).pace / episode.time
            for skill in range(day.skills.shape[2]):
                level = day.skills[day.index, bidders[bidder], skill]
                market.levels[decision, bidder, skill] = level * day.skill_weights[day.index, skill]
        lots = 0
        for task in range(episode.tasks):
            site = task_at(day, task)
            if site.state == OPEN and (not site.is_complete or task_of(day, robot_at(day, me).target) == task):
                _list_lot(day, me, task, market, decision, lots)
                for bidder in range(count):
                    if (
                        legal[decision, first_task_row(day) + task]
                        if bidder == 0
                        else task_of(day, robot_at(day, bidders[bidder]).target) != task
                    ):
                        _make_offer(day, bidders[bidder], task, market.offers[decision, bidder], lots)
                lots += 1


@inner
def _list_lot(day: DayEpisode, me: int, task: int, market: Market, decision: int, number: int) -> None:
    episode, site, lot = episode_of(day), task_at(day, task), market.lots[decision, number]
    is_mine, spot = task_of(day, robot_at(day, me).target) == task, day.spots[day.index, site.site]
    lot.x, lot.y = spot.x * (episode.radius or 1.0), spot.y * (episode.radius or 1.0)
    lot.row = first_task_row(day) + task
    lot.members = site.members - is_mine
    lot.ready = (fmax(fmax(site.opens, episode.now), site.ready if lot.members else 0.0) - episode.now) / episode.time
    lot.duration = site.duration / episode.time
    lot.worth = np.log(fmax(worth_of(day, task) / need_of(day, task) / episode.value, 1e-9))
    lot.closes = (fmin(site.closes, site.due) - episode.now) / episode.time
    for skill in range(day.gaps.shape[2]):
        gap = day.gaps[day.index, task, skill] + (day.skills[day.index, me, skill] if is_mine else 0.0)
        market.gaps[decision, number, skill] = fmax(gap, 0.0) * day.skill_weights[day.index, skill]


@inner
def _make_offer(day: DayEpisode, slot: int, task: int, offers: Array, number: int) -> None:
    """Enters a robot's offer for a task, unless it could not do the task in time or the task does not pay."""
    episode, robot, prospect = episode_of(day), robot_at(day, slot), day.prospects[slot]
    way = distance(day, prospect.spot, task_at(day, task).site)
    arrival = prospect.free_at + way * robot.pace
    start = next_start(day, task, arrival)
    if start < np.inf and can_finish(day, slot, task, start, prospect.charge - robot.per_distance * way):
        cost = episode.travel_weight * way + cost_of_starting(day, task, start)
        if cost < task_at(day, task).prize:
            offers[number].arrival = (arrival - episode.now) / episode.time
