"""Draws days on which charge is short: a utility's day with small batteries, or a yard with a stream of short tasks."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, inner, log_uniform, randint, uniform
from muster.worlds.schedule import field_day as field
from muster.worlds.schedule.day.drawing import put_near, rounded
from muster.worlds.schedule.day.tables import DayEpisode, episode_of, robot_at, task_at

YARD_SHARE = 0.6
YARD_SPREAD = 10.0  # the standard deviation of the places in a yard
YARD_TRIP = 1.8 * YARD_SPREAD  # the mean distance between two places in a yard
RESERVE_SHARE = 0.1


@inner
def put_on_batteries(day: DayEpisode, stream: Array, places: Array) -> None:
    """Turns a plain day into one with batteries. The first of the `places` are the depots."""
    episode = episode_of(day)
    if uniform(stream) < YARD_SHARE:
        _turn_into_a_yard(day, stream, places[0])
        return
    episode.chargers = field.DEPOTS
    for number in range(episode.chargers):
        put_near(day, day.chargers[day.index, number].spot, places[number], 0.0, stream)
    _fit_batteries(day, stream, rounded(between(stream, 90.0, 200.0)), 0.25, rounded(log_uniform(stream, 0.15, 0.6)))


@inner
def _fit_batteries(day: DayEpisode, stream: Array, capacity: float, per_work: float, charging_pace: float) -> None:
    episode = episode_of(day)
    plugs = episode.robots if uniform(stream) < 0.5 else 1 + episode.robots // (3 * episode.chargers)
    for number in range(episode.chargers):
        day.chargers[day.index, number].pace = charging_pace
        day.chargers[day.index, number].plugs = plugs
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        robot.full = robot.charge = capacity
        robot.reserve = rounded(RESERVE_SHARE * capacity)
        robot.per_distance = robot.per_carrying = 1.0
        robot.per_work = per_work
        for number in range(episode.chargers):
            day.is_open_to[day.index, slot, number] = True


@inner
def _turn_into_a_yard(day: DayEpisode, stream: Array, middle: Array) -> None:
    """Turns the day into one with a few identical robots, and single-robot tasks that come in all day."""
    episode = episode_of(day)
    episode.robots = randint(stream, min(3, episode.robots), episode.robots)
    episode.chargers = randint(stream, 1, field.DEPOTS)
    duration = rounded(YARD_TRIP * log_uniform(stream, 0.15, 1.5))
    per_work, charging_pace = rounded(between(stream, 0.2, 1.0)), rounded(log_uniform(stream, 0.25, 1.25))
    use = YARD_TRIP + per_work * duration
    _fit_batteries(day, stream, rounded(use * log_uniform(stream, 3.5, 12.0)), per_work, charging_pace)
    for number in range(episode.chargers):
        put_near(day, day.chargers[day.index, number].spot, middle, YARD_SPREAD * between(stream, 0.0, 1.0), stream)

    begins, cycle = day.shifts[day.index, 0, 0].begins, YARD_TRIP + duration
    utilisation = between(stream, 0.15, 1.0)
    length = episode.tasks * (cycle + use * charging_pace) / (episode.robots * utilisation)
    _put_the_fleet_in_the_yard(day, stream, begins + length + 4 * cycle)
    prize, window = YARD_TRIP * log_uniform(stream, 3.0, 15.0), cycle * log_uniform(stream, 1.0, 5.0)
    prize_spread = 1.0 if uniform(stream) < 0.5 else 2.0
    for task in range(episode.tasks):
        site = task_at(day, task)
        put_near(day, site.site, middle, YARD_SPREAD, stream)
        for skill in range(day.needs.shape[2]):
            day.needs[day.index, task, skill] = 1.0 if skill == 0 else 0.0
        site.takes = rounded(duration * site.takes / site.duration)
        site.duration = duration
        site.prize = rounded(prize * log_uniform(stream, 1 / prize_spread, prize_spread))
        site.known_at = site.release = site.opens = begins + np.floor(between(stream, 1.0, length))
        site.closes = rounded(site.release + window)


@inner
def _put_the_fleet_in_the_yard(day: DayEpisode, stream: Array, shift_end: float) -> None:
    """Starts each robot at a charger. On half of the days, it has to be back there at the end."""
    episode, returns = episode_of(day), uniform(stream) < 0.5
    for slot in range(episode.robots):
        robot = robot_at(day, slot)
        robot.pace = 1.0
        for skill in range(1, day.skills.shape[2]):
            day.skills[day.index, slot, skill] = 0.0
        charger = day.chargers[day.index, slot % episode.chargers]
        day.spots[day.index, robot.spot] = day.spots[day.index, charger.spot]
        day.spots[day.index, robot.start] = day.spots[day.index, charger.spot]
        if returns:
            robot.end = 2 * day.robots.shape[1] + slot
            day.spots[day.index, robot.end] = day.spots[day.index, robot.start]
            day.shifts[day.index, slot, 0].ends = np.ceil(shift_end)
