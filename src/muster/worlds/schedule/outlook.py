"""Estimates of what is to come: when robots will be free, and when a task could start."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import fmax, kernel, records
from muster.worlds.schedule.tables import NOWHERE, Tables

PROSPECT = records(place="i8", free_at="f8", pace="f8")

# The arrivals and travel times of the two robots with a given skill that could be at a task soonest.
SOONEST = records(first="f8", first_level="f8", first_travel="f8", second="f8", second_travel="f8")


class Scratch(NamedTuple):
    """Working space for one decision."""

    prospects: Array  # [N] where and when each robot is likely to be free
    holders: Array  # [skills, N] the robots that have each skill
    holder_counts: Array  # [skills]
    horizons: Array  # [skills] each skill's horizon: when its holders would finish the work that needs it
    soonest: Array  # [1]

    @staticmethod
    def of(tables: Tables) -> "Scratch":
        _, robots, skills = tables.skills.shape
        holders = np.zeros((skills, robots), np.int64)
        return Scratch(
            np.zeros(robots, PROSPECT), holders, np.zeros(skills, np.int64), np.zeros(skills), np.zeros(1, SOONEST)
        )


@kernel
def look_ahead(tables: Tables, index: int, now: float, scratch: Scratch) -> float:
    """Fills the scratch space, and returns the latest horizon."""
    episode, tasks = tables.episodes[index], tables.tasks[index]
    for slot in range(episode.robots):
        robot, prospect = tables.robots[index, slot], scratch.prospects[slot]
        prospect.place, prospect.free_at, prospect.pace = robot.place, robot.free_at, 1 / robot.speed
        if robot.waits_at != NOWHERE:
            site = tasks[robot.waits_at]
            prospect.place, prospect.free_at = robot.waits_at, fmax(site.ready, now) + site.duration
    latest = now
    for skill in range(len(scratch.horizons)):
        count, supply, work = 0, 0.0, 0.0
        for slot in range(episode.robots):
            level, prospect = tables.skills[index, slot, skill], scratch.prospects[slot]
            scratch.holders[skill, count] = slot
            count += level > 0
            supply += level
            work += level * (prospect.free_at + episode.length * prospect.pace)
        for task in range(episode.tasks):
            work += tables.gaps[index, task, skill] * (tasks[task].duration + 0.75 * episode.time)
        scratch.holder_counts[skill], scratch.horizons[skill] = count, work / supply if supply else now
        latest = fmax(latest, scratch.horizons[skill])
    return latest


@kernel
def pressure(levels: Array, horizon: float, scratch: Scratch) -> float:
    """Returns the latest horizon of the skills in `levels`, less the latest of all. It is 0 or negative."""
    latest = -np.inf
    for skill in range(len(levels)):
        latest = fmax(latest, scratch.horizons[skill] if levels[skill] > 0 else -np.inf)
    return latest - horizon if latest > -np.inf else 0.0


@kernel
def _find_soonest(tables: Tables, index: int, me: int, task: int, skill: int, scratch: Scratch) -> None:
    soonest = scratch.soonest[0]
    soonest.first = soonest.second = np.inf
    soonest.first_level = soonest.first_travel = soonest.second_travel = 0.0
    for slot in scratch.holders[skill, : scratch.holder_counts[skill]]:
        if slot == me or tables.robots[index, slot].waits_at == task:
            continue
        prospect = scratch.prospects[slot]
        travel = tables.distances[index, prospect.place, task] * prospect.pace
        arrival = prospect.free_at + travel
        if arrival < soonest.first:
            soonest.second, soonest.second_travel = soonest.first, soonest.first_travel
            soonest.first, soonest.first_travel, soonest.first_level = (
                arrival,
                travel,
                tables.skills[index, slot, skill],
            )
        elif arrival < soonest.second:
            soonest.second, soonest.second_travel = arrival, travel


@kernel
def estimate_start(
    tables: Tables, index: int, me: int, task: int, arrival: float, scratch: Scratch
) -> tuple[float, float, float, float]:
    """Estimates what follows if `me` joins a task.

    It returns the task's start, the time at which another robot could take that place, and the total travel and the
    total waiting of the robots that would still have to come.
    """
    start, stand_in = fmax(arrival, tables.tasks[index, task].ready), -np.inf
    recruits = arrivals = travel = 0.0
    for skill in range(tables.gaps.shape[2]):
        gap, level, soonest = (tables.gaps[index, task, skill], tables.skills[index, me, skill], scratch.soonest[0])
        if gap == 0:
            continue
        _find_soonest(tables, index, me, task, skill, scratch)
        if level > 0:
            stand_in = fmax(stand_in, soonest.first if soonest.first_level >= gap else soonest.second)
        if gap - level > TOLERANCE and soonest.first < np.inf:
            both = soonest.first_level < gap - level and soonest.second < np.inf
            last = soonest.second if both else soonest.first
            start = fmax(start, last)
            recruits += 1
            arrivals += last
            travel += soonest.second_travel if both else soonest.first_travel
    return start, stand_in if stand_in > -np.inf else arrival, travel, recruits * start - arrivals
