"""The typical time, length and value of a day, from the tasks that have come in so far. Features use these units."""

import numpy as np

from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.worlds.schedule.day.moving import distance
from muster.worlds.schedule.day.tables import OPEN, DayEpisode, episode_of, robot_at, task_at

REQUIRED_WORTH = 6.0  # the worth of a required task, in typical values; no prize counts for more than twice that
VALUE_IN_COSTS = 4.0  # the typical value on a day without prizes, as a multiple of the cost of a typical trip and task


@routine
def take_in(day: DayEpisode, task: int) -> None:
    """Counts a task in the day's units and flows, unless it has been counted before."""
    episode, site = episode_of(day), task_at(day, task)
    if site.is_seen:
        return
    site.is_seen = True
    spot = day.spots[day.index, site.site]
    episode.seen += 1
    episode.seen_duration += site.duration
    episode.seen_x += spot.x
    episode.seen_y += spot.y
    episode.seen_z += spot.z
    for slot in range(episode.robots):
        episode.seen_length += distance(day, robot_at(day, slot).start, site.site) / episode.robots
    if site.prize < np.inf:
        episode.seen_prizes += site.prize
        episode.seen_prized += 1
    renew_units(day)
    if site.known_at > episode.began:
        episode.seen_arrivals += 1
        episode.last_arrival = fmax(episode.last_arrival, site.known_at)
        for skill in range(day.needs.shape[2]):
            share = day.needs[day.index, task, skill] * day.skill_weights[day.index, skill] / need_of(day, task)
            day.flows[day.index, skill] += share * worth_of(day, task)


@routine
def renew_units(day: DayEpisode) -> None:
    episode = episode_of(day)
    episode.length = episode.seen_length / episode.seen if episode.seen_length else 0.0
    episode.time = (episode.seen_duration / fmax(episode.seen, 1.0) + episode.length * episode.pace) / 2 or 1.0
    episode.length = episode.length or episode.time / episode.pace
    time_weight = (
        episode.lateness_weight + episode.max_lateness_weight + episode.response_weight + episode.makespan_weight
    )
    cost = episode.travel_weight * episode.length + time_weight * episode.time
    prizes = episode.seen_prizes / episode.seen_prized if episode.seen_prizes else 0.0
    episode.value = prizes or VALUE_IN_COSTS * cost or episode.robots_weight or 1.0


@inner
def worth_of(day: DayEpisode, task: int) -> float:
    prize, value = task_at(day, task).prize, episode_of(day).value
    return fmin(prize, 2 * REQUIRED_WORTH * value) if prize < np.inf else REQUIRED_WORTH * value


@inner
def need_of(day: DayEpisode, task: int) -> float:
    """Returns the weighted sum of a task's needs, in typical robots. It is never 0."""
    need = 1e-9
    for skill in range(day.needs.shape[2]):
        need += day.needs[day.index, task, skill] * day.skill_weights[day.index, skill]
    return need


@inner
def cost_of_starting(day: DayEpisode, task: int, time: float) -> float:
    """Returns the cost in lateness and response time of starting a task at this time."""
    episode, site = episode_of(day), task_at(day, task)
    late = fmax(time - site.due, 0.0) * (episode.lateness_weight * site.weight + episode.max_lateness_weight)
    return late + episode.response_weight * site.weight * (time - fmax(site.release, episode.now))


@routine
def weigh_pressures(day: DayEpisode) -> None:
    """Sets each skill's pressure: the time that its holders would take for all open tasks, in typical tasks."""
    episode = episode_of(day)
    for skill in range(len(day.pressures)):
        day.pressures[skill] = 0.0
    for task in range(episode.tasks):
        if task_at(day, task).state == OPEN:
            for skill in range(len(day.pressures)):
                day.pressures[skill] += day.needs[day.index, task, skill] * (
                    task_at(day, task).duration / episode.time + 0.5
                )
    for skill in range(len(day.pressures)):
        day.pressures[skill] /= fmax(supply_of(day, skill), 1e-9)


@inner
def supply_of(day: DayEpisode, skill: int) -> float:
    supply = 0.0
    for slot in range(episode_of(day).robots):
        supply += day.skills[day.index, slot, skill]
    return supply
