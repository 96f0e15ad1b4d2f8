"""Robots at chargers. Each takes a plug in order of arrival, and stays until it is full or chooses otherwise."""

import numpy as np

from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.worlds.schedule.day.moving import distance, is_there, way_home
from muster.worlds.schedule.day.tables import (
    FIRST_CHARGER,
    NONE,
    PLUGGED_IN,
    UNPLUGGED,
    DayEpisode,
    episode_of,
    is_charger,
    note,
    robot_at,
    shift_of,
)

NEARLY_FULL = 0.95  # the share of its capacity above which a robot is not offered a charger


@inner
def is_plugged_in(day: DayEpisode, slot: int) -> bool:
    return robot_at(day, slot).is_busy and is_charger(day, robot_at(day, slot).target)


@inner
def charge_now(day: DayEpisode, slot: int) -> float:
    """Returns a robot's charge, with what it has gained so far if it is plugged in."""
    robot = robot_at(day, slot)
    if not is_plugged_in(day, slot):
        return robot.charge
    charger, now = day.chargers[day.index, robot.target - FIRST_CHARGER], episode_of(day).now
    if charger.pace == 0:
        return robot.full if now >= robot.since + charger.duration else robot.charge
    return fmin(robot.charge + fmax(now - robot.since - charger.duration, 0.0) / charger.pace, robot.full)


@inner
def unplugs_at(day: DayEpisode, slot: int) -> float:
    """Returns when a robot that is plugged in will be full, or has been told to leave if that is sooner."""
    robot = robot_at(day, slot)
    charger = day.chargers[day.index, robot.target - FIRST_CHARGER]
    full_at = robot.since + charger.duration + charger.pace * (robot.full - robot.charge)
    return fmin(full_at, fmax(robot.unplugs_at, robot.since + charger.duration))


@routine
def unplug(day: DayEpisode, slot: int) -> None:
    robot, now = robot_at(day, slot), episode_of(day).now
    robot.charge = charge_now(day, slot)
    robot.is_busy = False
    robot.since = now
    note(day, now, UNPLUGGED, slot, robot.target - FIRST_CHARGER)


@routine
def next_in_line(day: DayEpisode, charger: int) -> int:
    """Returns the robot that may plug in at this charger now, or `NONE`."""
    first, taken = NONE, 0
    for slot in range(episode_of(day).robots):
        robot = robot_at(day, slot)
        if robot.target == FIRST_CHARGER + charger:
            taken += robot.is_busy
            if (
                not robot.is_busy
                and is_there(day, slot)
                and (first == NONE or robot.since < robot_at(day, first).since)
            ):
                first = slot
    return first if taken < day.chargers[day.index, charger].plugs else NONE


@inner
def plug_in(day: DayEpisode, slot: int) -> None:
    robot, now = robot_at(day, slot), episode_of(day).now
    robot.is_busy = True
    robot.since = now
    note(day, now, PLUGGED_IN, slot, robot.target - FIRST_CHARGER)


@routine
def time_to_get_home(day: DayEpisode, slot: int, spot: int, charge: float) -> float:
    """Returns the time that a robot needs from a spot to its end, with a stop at a charger if it needs one.

    The time is infinite if the robot would fall below its reserve.
    """
    robot = robot_at(day, slot)
    spare, way = charge - robot.reserve + 1e-10, way_home(day, slot, spot)
    if spare >= robot.per_distance * way and (robot.end != NONE or not _may_charge(day, slot)):
        return way * robot.pace
    soonest = np.inf
    for number in range(episode_of(day).chargers):
        charger = day.chargers[day.index, number]
        there, on = distance(day, spot, charger.spot), way_home(day, slot, charger.spot)
        is_in_reach = robot.per_distance * there <= spare and robot.per_distance * on <= robot.full - robot.reserve
        if day.is_open_to[day.index, slot, number] and is_in_reach:
            lacking = fmax(robot.per_distance * (there + on) - spare, 0.0)
            soonest = fmin(soonest, (there + on) * robot.pace + charger.duration + charger.pace * lacking)
    # A robot that has no end only has to be able to get to a charger.
    return 0.0 if robot.end == NONE and soonest < np.inf else soonest


@inner
def _may_charge(day: DayEpisode, slot: int) -> bool:
    is_found = False
    for number in range(episode_of(day).chargers):
        is_found |= day.is_open_to[day.index, slot, number]
    return is_found


@routine
def may_charge_at(day: DayEpisode, slot: int, number: int) -> bool:
    """Returns whether a robot may go to a charger, which it has to reach within its shift and with its charge.

    The nearest charger counts as within reach whatever the charge.
    """
    robot, charger, charge = robot_at(day, slot), day.chargers[day.index, number], charge_now(day, slot)
    if robot.target == FIRST_CHARGER + number:
        return True
    if not day.is_open_to[day.index, slot, number] or charge > NEARLY_FULL * robot.full:
        return False
    way, is_nearest = distance(day, robot.spot, charger.spot), True
    for other in range(episode_of(day).chargers):
        is_nearer = distance(day, robot.spot, day.chargers[day.index, other].spot) < way
        is_nearest &= not (is_nearer and day.is_open_to[day.index, slot, other])
    trip = (way + way_home(day, slot, charger.spot)) * robot.pace + charger.duration
    is_in_time = fmax(episode_of(day).now, robot.leaves) + trip < shift_of(day, slot).ends
    return is_in_time and (is_nearest or robot.per_distance * way <= charge - robot.reserve)
