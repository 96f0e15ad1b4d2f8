"""The critic's view of a day, with its future. It says what is still to be gained, and what that takes."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import cap, entry, flag, fmax, fmin, inner, put
from muster.worlds.contract import State
from muster.worlds.schedule.day.features import demand_for
from muster.worlds.schedule.day.moving import distance, way_to
from muster.worlds.schedule.day.options import look_ahead
from muster.worlds.schedule.day.tables import (
    HIDDEN,
    HOLD,
    NONE,
    OPEN,
    DayEpisode,
    episode_of,
    robot_at,
    shift_of,
    task_at,
    task_of,
)
from muster.worlds.schedule.day.units import need_of, weigh_pressures, worth_of

AGENT_COLUMNS, TASK_COLUMNS, GLOBAL_COLUMNS = 12, 14, 10
HORIZON = 3.0  # in typical tasks; hidden tasks that open later than this get no row, and are only summed


@entry
def survey(day: DayEpisode, episodes: Array, out: State) -> None:
    for place in range(len(episodes)):
        day.index = episodes[place]
        episode = episode_of(day)
        look_ahead(day)
        weigh_pressures(day)
        for slot in range(episode.robots):
            _foresee(day, slot)
            out.agents_mask[place, slot] = True
            _describe_robot(day, slot, out.agents[place, slot])
        shown = 0
        later = soon = work = total = 0.0
        for task in range(episode.tasks):
            site, worth = task_at(day, task), worth_of(day, task) / episode.value / episode.robots
            opens_in = (site.opens - episode.now) / episode.time
            total += worth
            if site.state == OPEN or (site.state == HIDDEN and opens_in < HORIZON):
                out.tasks_mask[place, shown] = True
                _describe_task(day, task, out.tasks[place, shown])
                shown += 1
            elif site.state == HIDDEN:
                later += worth
                soon += worth * np.exp(-opens_in / HORIZON / 2)
                work += need_of(day, task) * site.takes / episode.time / episode.robots
        row, scale = out.global_[place], episode.value * episode.robots
        at = put(row, 0, (cap(later / 4), cap(soon / 2), cap(work / 8), cap(total / 8)))
        at = put(
            row,
            at,
            (np.log(scale / 1000), episode.robots / 10, fmin((episode.now - episode.began) / episode.time / 4, 5.0)),
        )
        prices = (
            episode.travel_weight * episode.length,
            episode.makespan_weight * episode.time,
            episode.lateness_weight * episode.time,
        )
        put(
            row,
            at,
            (
                cap(4 * prices[0] / episode.value),
                cap(4 * prices[1] / episode.value),
                cap(4 * prices[2] / episode.value),
            ),
        )


@inner
def _foresee(day: DayEpisode, slot: int) -> None:
    """Corrects a robot's prospect by the time that its task really takes, or by when its outage really ends."""
    robot, prospect, task = robot_at(day, slot), day.prospects[slot], task_of(day, robot_at(day, slot).target)
    if robot.is_out:
        prospect.free_at = day.outages[day.index, slot, robot.outage].ends
    elif prospect.is_bound:
        site = task_at(day, task)
        prospect.free_at = site.start + site.takes if robot.is_busy else prospect.free_at + site.takes - site.duration


@inner
def _describe_robot(day: DayEpisode, slot: int, out: Array) -> None:
    episode, robot, prospect = episode_of(day), robot_at(day, slot), day.prospects[slot]
    task, per_time = task_of(day, robot.target), 1 / episode.time
    pressure, flow = demand_for(day, slot)
    out_in = (
        day.outages[day.index, slot, robot.outage].begins - episode.now
        if robot.outage < day.outages.shape[2]
        else np.inf
    )
    stake = (
        worth_of(day, task) / task_at(day, task).members / episode.value if task != NONE and not robot.is_busy else 0.0
    )
    way = 0.0 if robot.is_busy else way_to(day, slot, robot.target)
    at = put(out, 0, (fmin((prospect.free_at - episode.now) * per_time, 6.0) / 2, cap(pressure / 4), cap(flow)))
    at = put(
        out, at, (cap(stake) * flag(prospect.is_bound), cap(stake) * flag(not prospect.is_bound), flag(robot.is_busy))
    )
    at = put(
        out,
        at,
        (cap(4 * episode.travel_weight * way / episode.value), flag(robot.target == HOLD), flag(robot.asked > 0)),
    )
    used_up = 1 - robot.charge / robot.full if robot.full < np.inf else 0.0
    shift_over = fmin(fmax(1 - (shift_of(day, slot).ends - episode.now) * per_time / 8, 0.0), 1.0)
    put(out, at, (fmin(fmax(1 - out_in * per_time / 4, 0.0), 1.0), used_up, shift_over))


@inner
def _describe_task(day: DayEpisode, task: int, out: Array) -> None:
    episode, site = episode_of(day), task_at(day, task)
    per_time, worth, need = 1 / episode.time, worth_of(day, task) / episode.value, need_of(day, task)
    # For the scarcest missing skill, find when its first holder could be there, and how many could be there in time.
    start, fewest, furthest, gap = fmax(site.opens, fmax(site.ready, episode.now)), 4.0, 0.0, 0.0
    for skill in range(day.needs.shape[2]):
        lacking = day.gaps[day.index, task, skill]
        if lacking > 1e-9:
            soonest, nearest, supply = np.inf, np.inf, 0.0
            for slot in range(episode.robots):
                level, prospect = day.skills[day.index, slot, skill], day.prospects[slot]
                if level > 0 and task_of(day, robot_at(day, slot).target) != task:
                    way = distance(day, prospect.spot, site.site)
                    arrives = fmax(prospect.free_at, site.known_at) + way * robot_at(day, slot).pace
                    soonest, nearest = fmin(soonest, arrives), fmin(nearest, way)
                    supply += level * flag(arrives <= site.closes)
            start, furthest = fmax(start, soonest), fmax(furthest, nearest)
            fewest = fmin(fewest, supply / lacking)
            gap += lacking * day.skill_weights[day.index, skill]
    is_possible = flag(fewest >= 1)
    at = put(
        out, 0, (cap(worth / 2), cap(worth / 2) * is_possible, cap(worth / 2) * flag(site.is_complete), fewest / 2)
    )
    at = put(out, at, (cap(worth / 2) * (1 - gap / need), cap(gap / 2), cap(need * site.takes * per_time / 2)))
    at = put(
        out,
        at,
        (fmin((start - episode.now) * per_time, 6.0) / 2, fmax(fmin((site.closes - start) * per_time, 4.0), -2.0) / 2),
    )
    at = put(
        out,
        at,
        (
            fmin(furthest / episode.length, 3.0),
            flag(site.state == HIDDEN),
            fmin(fmax(start - site.due, 0.0) * per_time, 4.0),
        ),
    )
    put(
        out,
        at,
        (cap(worth / need / (site.takes * per_time + 0.7)) * is_possible, cap(worth / 2) * flag(site.members > 0)),
    )
