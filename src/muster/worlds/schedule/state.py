"""The critic's view of a schedule in the making. Times are counted from the makespan so far."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import cap, flag, fmax, fmin, kernel, put
from muster.worlds.contract import State
from muster.worlds.schedule.outlook import Scratch, look_ahead, pressure
from muster.worlds.schedule.tables import NOWHERE, Tables
from muster.worlds.skills import weigh

AGENT_COLUMNS, TASK_COLUMNS, GLOBAL_COLUMNS = 8, 10, 6


@kernel
def survey(tables: Tables, episodes: Array, scratch: Scratch, out: State) -> None:
    for place, index in enumerate(episodes):
        episode, weights, distances = (tables.episodes[index], tables.skill_weights[index], tables.distances[index])
        per_time, so_far = 1 / episode.time, episode.makespan
        now = tables.robots[index, episode.chooser].free_at if episode.chooser != NOWHERE else so_far
        horizon, last_home = look_ahead(tables, index, now, scratch), 0.0
        for task in range(episode.tasks):
            site, gaps = tables.tasks[index, task], tables.gaps[index, task]
            if site.complete:
                continue
            # For each missing skill, find how soon a holder could be there, and how soon one could be home again.
            start, way_home, travel = site.ready, 0.0, 0.0
            for skill in range(len(gaps)):
                arrival, back, nearest = np.inf, np.inf, np.inf
                for slot in scratch.holders[skill, : scratch.holder_counts[skill] * (gaps[skill] > 0)]:
                    prospect = scratch.prospects[slot]
                    trip = distances[prospect.place, task] * prospect.pace
                    arrival, nearest = fmin(arrival, prospect.free_at + trip), fmin(nearest, trip)
                    back = fmin(back, distances[task, tables.robots[index, slot].end] * prospect.pace)
                if arrival < np.inf:
                    start, way_home, travel = fmax(start, arrival), fmax(way_home, back), travel + nearest
            home_at = start + site.duration + site.chain + way_home
            last_home = fmax(last_home, home_at)
            out.tasks_mask[place, task] = True
            columns, gap = out.tasks[place, task], weigh(gaps, weights)
            at = put(columns, 0, (cap(site.duration * per_time), cap(gap / 2), cap(gap * site.duration * per_time / 2)))
            at = put(columns, at, (cap(site.members / 2), cap((start - site.ready) * site.members * per_time / 2)))
            at = put(
                columns, at, (cap((home_at - so_far) * per_time), cap(way_home * per_time), cap(travel * per_time / 2))
            )
            put(
                columns,
                at,
                (cap(pressure(gaps, horizon, scratch) * per_time), cap(weigh(tables.crowds[index, task], weights) / 8)),
            )
        for slot in range(episode.robots):
            robot, prospect, levels = (tables.robots[index, slot], scratch.prospects[slot], tables.skills[index, slot])
            way_home = distances[prospect.place, robot.end] * prospect.pace
            last_home = fmax(last_home, prospect.free_at + way_home)
            team_gap = weigh(tables.gaps[index, robot.waits_at], weights) if robot.waits_at != NOWHERE else 0.0
            out.agents_mask[place, slot] = True
            columns = out.agents[place, slot]
            at = put(
                columns, 0, (cap((prospect.free_at - so_far) * per_time), cap((prospect.free_at - now) * per_time))
            )
            at = put(
                columns,
                at,
                (cap(way_home * per_time), cap(weigh(levels, weights)), cap(team_gap / 2), flag(robot.passed)),
            )
            put(columns, at, (flag(robot.waits_at != NOWHERE), cap(pressure(levels, horizon, scratch) * per_time)))
        at = put(out.global_[place], 0, ((horizon - so_far) * per_time / 4, cap((last_home - so_far) * per_time / 2)))
        at = put(out.global_[place], at, (cap((now - so_far) * per_time / 2), cap(episode.incomplete / episode.robots)))
        put(out.global_[place], at, (cap(4 * episode.half_filled / episode.robots), np.log(episode.time)))
