"""The robots that aim at a task, and when it could start."""

import numpy as np

from muster.arithmetic import TOLERANCE
from muster.kernels.compiled import fmax, inner, routine
from muster.worlds.schedule.day.charging import unplug
from muster.worlds.schedule.day.moving import arrival, stop, way_to
from muster.worlds.schedule.day.tables import (
    DONE,
    HOLD,
    NONE,
    UNDER_WAY,
    DayEpisode,
    episode_of,
    first_task_row,
    is_charger,
    robot_at,
    task_at,
    task_of,
)

LEEWAY = 5e-10  # the margin by which a time may be missed, since times are rounded


@routine
def tally(day: DayEpisode, task: int) -> None:
    """Recounts a task's members, the skills that they lack, and when they will all be there."""
    site, gaps, episode = task_at(day, task), day.gaps[day.index, task], episode_of(day)
    had_members = site.members > 0
    site.members = 0
    site.ready = -np.inf
    for skill in range(len(gaps)):
        gaps[skill] = day.needs[day.index, task, skill]
    for slot in range(episode.robots):
        if robot_at(day, slot).target == first_task_row(day) + task:
            site.members += 1
            site.ready = fmax(site.ready, arrival(day, slot))
            for skill in range(len(gaps)):
                gaps[skill] -= day.skills[day.index, slot, skill]
    site.is_complete = True
    for skill in range(len(gaps)):
        site.is_complete &= gaps[skill] <= TOLERANCE
    if not had_members:
        site.formed_at = episode.now


@routine
def aim(day: DayEpisode, slot: int, row: int) -> None:
    """Gives another target to a robot that is not working on a task."""
    robot, episode = robot_at(day, slot), episode_of(day)
    before = robot.target
    if row == before:
        return
    if robot.is_busy and is_charger(day, before):
        unplug(day, slot)
    stop(day, slot)
    robot.target = row
    robot.turns += before != HOLD
    episode.changes += 1
    robot.chosen_at = episode.now
    robot.chosen_way = way_to(day, slot, row)
    robot.chosen_changes = episode.changes
    for task in (task_of(day, before), task_of(day, row)):
        if task != NONE:
            tally(day, task)


@inner
def release(day: DayEpisode, slot: int) -> None:
    """Makes a robot hold, and marks it to be asked."""
    aim(day, slot, HOLD)
    robot_at(day, slot).is_freed = True


@inner
def expected_finish(day: DayEpisode, task: int) -> float:
    """Returns when a task under way is expected to finish. If it has overrun its duration, that is now."""
    return fmax(task_at(day, task).start + task_at(day, task).duration, episode_of(day).now)


@routine
def _predecessors_finish(day: DayEpisode, task: int) -> float:
    """Returns when a task's unfinished predecessors are expected to finish, or infinity if one has not begun."""
    time = -np.inf
    for link in day.links[day.index]:
        if link[1] == task and task_at(day, link[0]).state != DONE:
            time = fmax(time, expected_finish(day, link[0]) if task_at(day, link[0]).state == UNDER_WAY else np.inf)
    return time


@inner
def awaits_predecessor(day: DayEpisode, task: int) -> bool:
    return task_at(day, task).follows and _predecessors_finish(day, task) > -np.inf


@inner
def next_start(day: DayEpisode, task: int, time: float) -> float:
    """Returns when a task can start if its team is there at `time`, or infinity if that is too late."""
    site = task_at(day, task)
    time = fmax(fmax(time, site.opens), episode_of(day).now)
    if site.follows:
        time = fmax(time, _predecessors_finish(day, task))
    for number in range(day.windows.shape[2]):
        window = day.windows[day.index, task, number]
        if time <= window.ends + LEEWAY:
            time = fmax(time, window.begins) if window.begins < np.inf else time
            break
    return time if time <= site.closes + LEEWAY else np.inf
