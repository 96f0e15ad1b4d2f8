"""Draws a future for a fork that has forgotten its own. It takes another day's arrivals, or repeats its own past."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, fmax, inner, randint
from muster.worlds.schedule.day.costs import cost_so_far
from muster.worlds.schedule.day.tables import (
    ABSENT,
    HIDDEN,
    UNDER_WAY,
    DayEpisode,
    Sizes,
    Tables,
    blank,
    episode_of,
    robot_at,
    task_at,
)
from muster.worlds.schedule.day.teams import tally

HORIZON = 3.0  # how far ahead new tasks are drawn, in typical tasks
ARRIVALS_FOR_A_ROBOT = 4  # the most new tasks for each robot
LIKELY_OUTAGE = 2.0  # the time that a present outage is expected to go on, in typical tasks


def with_room(tables: Tables) -> Tables:
    """Returns a copy of the tables with free rows after the tasks. Their number tells nothing of the true future."""
    sizes = Sizes.of(tables)
    roomy = blank(len(tables.episodes), sizes._replace(tasks=sizes.tasks + ARRIVALS_FOR_A_ROBOT * sizes.robots))
    roomy.tasks["state"] = ABSENT
    for table, old in zip(roomy, tables):
        table[tuple(map(slice, old.shape))] = old
    roomy.episodes["is_live"] = False
    return roomy


@entry
def redraw(day: DayEpisode, first_free: int, donors: DayEpisode, chosen: Array, skills: Array, streams: Array) -> None:
    """Gives each episode the arrivals of the donor day that is `chosen` for it or, for -1, its own latest again.

    The new tasks come in at the places of tasks that the episode knows. `skills` gives the donors' column for each of
    the episode's own skills, or -1.
    """
    for index in range(len(day.episodes)):
        day.index = index
        episode = episode_of(day)
        known = _forget(day)
        source, delay = donors, 0.0
        if chosen[index] < 0:
            source, delay = day, HORIZON * episode.time
        else:
            donors.index = chosen[index]
        count, free = episode_of(source).tasks, first_free
        for task in range(count if known else 0):
            other = task_at(source, task)
            is_coming = other.known_at > episode_of(source).began and other.state != ABSENT
            is_coming &= 0 < other.known_at + delay - episode.now <= HORIZON * episode.time
            if is_coming and free < day.tasks.shape[1] and free < first_free + ARRIVALS_FOR_A_ROBOT * episode.robots:
                _copy_task(day, free, source, task, delay, day.options[randint(streams[index], 0, known - 1)].task)
                for skill in range(len(skills)):
                    column = skill if chosen[index] < 0 else skills[skill]
                    day.needs[index, free, skill] = source.needs[source.index, task, column] if column >= 0 else 0.0
                tally(day, free)
                free += 1
        episode.tasks = free
        episode.charged = cost_so_far(day)
        episode.is_rewarded = True


@inner
def _forget(day: DayEpisode) -> int:
    """Removes an episode's future. It lists the known tasks in `day.options`, and returns their number."""
    episode, known = episode_of(day), 0
    for task in range(episode.tasks):
        site = task_at(day, task)
        site.takes = fmax(site.duration, episode.now - site.start) if site.state == UNDER_WAY else site.duration
        site.state = ABSENT if site.state == HIDDEN else site.state
        if site.state != ABSENT:
            day.options[known].task = task
            known += 1
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        for number in range(robot.outage, day.outages.shape[2]):
            outage, is_now = day.outages[day.index, slot, number], robot.is_out and number == robot.outage
            outage.begins = outage.begins if is_now else np.inf
            outage.ends = episode.now + LIKELY_OUTAGE * episode.time if is_now else np.inf
    episode.undone_price = episode.value
    return known


@inner
def _copy_task(day: DayEpisode, number: int, source: DayEpisode, task: int, delay: float, near: int) -> None:
    site, other = task_at(day, number), task_at(source, task)
    day.spots[day.index, site.site] = day.spots[day.index, task_at(day, near).site]
    site.state = HIDDEN
    site.duration = site.takes = other.duration
    site.prize = other.prize
    site.weight = other.weight
    site.known_at = other.known_at + delay
    site.release = other.release + delay
    site.opens = other.opens + delay
    site.closes = other.closes + delay
    site.due = other.due + delay
