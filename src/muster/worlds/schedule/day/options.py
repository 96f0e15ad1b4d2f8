"""Works out which tasks a robot may join and what would follow, from what is known now."""

import numpy as np

from muster.arithmetic import TOLERANCE
from muster.kernels.compiled import Record, fmax, fmin, inner, routine
from muster.worlds.schedule.day.charging import charge_now, time_to_get_home
from muster.worlds.schedule.day.moving import distance, way_home
from muster.worlds.schedule.day.tables import (
    NONE,
    OPEN,
    UNDER_WAY,
    DayEpisode,
    episode_of,
    first_task_row,
    robot_at,
    shift_of,
    task_at,
    task_of,
)
from muster.worlds.schedule.day.teams import LEEWAY, expected_finish, next_start


@routine
def look_ahead(day: DayEpisode) -> None:
    """Fills in the prospects. A robot whose team is complete is bound to it."""
    now = episode_of(day).now
    for slot in range(episode_of(day).robots):
        robot, prospect = robot_at(day, slot), day.prospects[slot]
        task = task_of(day, robot.target)
        prospect.spot = robot.spot
        prospect.charge = charge_now(day, slot)
        prospect.free_at = np.inf if robot.is_out or robot.is_homeward else fmax(now, robot.leaves)
        prospect.is_bound = task != NONE and task_at(day, task).is_complete
        if prospect.is_bound:
            site = task_at(day, task)
            is_under_way = site.state == UNDER_WAY
            prospect.free_at = (
                expected_finish(day, task) if is_under_way else next_start(day, task, site.ready) + site.duration
            )
            prospect.charge -= robot.per_distance * distance(day, robot.spot, site.site) + charge_used_for(
                day, slot, task
            )
            prospect.spot = site.exit


@inner
def charge_used_for(day: DayEpisode, slot: int, task: int) -> float:
    """Returns the charge that a robot uses to do a task, without the way there."""
    robot, site = robot_at(day, slot), task_at(day, task)
    carried = distance(day, site.site, site.exit) if site.exit != site.site else 0.0
    return robot.per_work * site.duration + robot.per_carrying * carried


@inner
def can_finish(day: DayEpisode, slot: int, task: int, start: float, charge: float) -> bool:
    """Returns whether a robot can do a task and then get home within its shift. `charge` is its charge on arrival."""
    robot, site, until = robot_at(day, slot), task_at(day, task), shift_of(day, slot).ends
    if robot.full == np.inf:
        return until == np.inf or start + site.duration + way_home(day, slot, site.exit) * robot.pace <= until + LEEWAY
    homeward = time_to_get_home(day, slot, site.exit, charge - charge_used_for(day, slot, task))
    return homeward < np.inf and start + site.duration + homeward <= until + LEEWAY


@inner
def _contribution(day: DayEpisode, slot: int) -> float:
    """Returns how much a robot has of the skills in `day.lacks`."""
    total = 0.0
    for skill in range(len(day.lacks)):
        if day.lacks[skill] > TOLERANCE:
            total += fmin(day.skills[day.index, slot, skill], day.lacks[skill]) * day.skill_weights[day.index, skill]
    return total


@inner
def _enlist(day: DayEpisode, slot: int) -> bool:
    """Takes a robot's skills off `day.lacks`, and returns whether the team is then complete."""
    is_complete = True
    for skill in range(len(day.lacks)):
        day.lacks[skill] -= day.skills[day.index, slot, skill]
        is_complete &= day.lacks[skill] <= TOLERANCE
    return is_complete


@routine
def may_join(day: DayEpisode, me: int, task: int, option: Record) -> bool:
    """Returns whether a robot adds to a task's team, the team could be complete in time, and the robot gets home.

    It fills in the `option`, and needs `look_ahead` to have been called.
    """
    robot, site, episode = robot_at(day, me), task_at(day, task), episode_of(day)
    is_member = robot.target == first_task_row(day) + task
    option.gap = 0.0
    for skill in range(len(day.lacks)):
        day.lacks[skill] = day.gaps[day.index, task, skill] + (day.skills[day.index, me, skill] if is_member else 0.0)
        option.gap += fmax(day.lacks[skill], 0.0) * day.skill_weights[day.index, skill]
    option.brings = _contribution(day, me)
    if option.brings == 0:
        return False
    option.task = task
    option.way = distance(day, robot.spot, site.site)
    option.arrival = fmax(episode.now, robot.leaves) + option.way * robot.pace
    option.start = next_start(day, task, fmax(option.arrival, site.ready))
    option.helpers = option.diverted = option.helpers_way = option.helpers_time = 0.0
    if option.start < np.inf and not _enlist(day, me):
        _recruit(day, me, option)
    if option.start == np.inf:
        return False
    return can_finish(day, me, task, option.start, charge_now(day, me) - robot.per_distance * option.way)


@inner
def _recruit(day: DayEpisode, me: int, option: Record) -> None:
    """Completes an option's team, as an estimate, with the robots that could be there soonest."""
    site, robots = task_at(day, option.task), episode_of(day).robots
    for slot in range(robots):
        day.is_recruited[slot] = slot == me or robot_at(day, slot).target == first_task_row(day) + option.task
    is_complete = False
    while not is_complete:
        chosen, soonest, shortest = NONE, np.inf, 0.0
        for slot in range(robots):
            robot, prospect = robot_at(day, slot), day.prospects[slot]
            if day.is_recruited[slot] or prospect.free_at >= soonest or _contribution(day, slot) == 0:
                continue
            way = distance(day, prospect.spot, site.site)
            arrives, charge = prospect.free_at + way * robot.pace, prospect.charge - robot.per_distance * way
            if arrives < soonest and can_finish(day, slot, option.task, fmax(arrives, option.start), charge):
                chosen, soonest, shortest = slot, arrives, way
        option.start = next_start(day, option.task, fmax(option.start, soonest))
        if option.start == np.inf:
            return
        day.is_recruited[chosen] = True
        option.helpers += 1
        option.diverted += task_of(day, robot_at(day, chosen).target) != NONE and not day.prospects[chosen].is_bound
        option.helpers_way += shortest
        option.helpers_time -= day.prospects[chosen].free_at
        is_complete = _enlist(day, chosen)
    option.helpers_time += option.helpers * option.start


@routine
def list_options(day: DayEpisode, me: int) -> int:
    """Lists the tasks that a robot may join in `day.options`, and returns their number.

    A robot that can help a team which has waited too long has no other option.
    """
    episode, robot = episode_of(day), robot_at(day, me)
    if episode.urgent != NONE and not day.prospects[me].is_bound and may_join(day, me, episode.urgent, day.options[0]):
        return 1
    count = 0
    for task in range(episode.tasks):
        site = task_at(day, task)
        if site.state == OPEN and (site.prize == np.inf or not robot.must_work):
            count += may_join(day, me, task, day.options[count])
    return count


@inner
def may_idle(day: DayEpisode, me: int, options: int) -> bool:
    """Returns whether a robot may choose a row that is not one of its options."""
    is_urgent = options == 1 and day.options[0].task == episode_of(day).urgent and not day.prospects[me].is_bound
    return not (is_urgent or (options and robot_at(day, me).must_work))
