"""Distances and movement. Robots move in straight lines or, on a distance matrix, one whole leg at a time."""

import numpy as np

from muster.kernels.compiled import fmax, fmin, inner, routine
from muster.worlds.schedule.day.tables import (
    AT,
    FIRST_CHARGER,
    HOLD,
    HOME,
    NONE,
    DayEpisode,
    episode_of,
    is_charger,
    note,
    robot_at,
    task_at,
    task_of,
)


@inner
def distance(day: DayEpisode, origin: int, goal: int) -> float:
    index, episode = np.uint64(day.index), episode_of(day)
    a, b = day.spots[index, np.uint64(origin)], day.spots[index, np.uint64(goal)]
    if episode.has_matrix:
        return day.distances[index, a.label, b.label]
    chord = np.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2)
    return 2 * episode.radius * np.arcsin(fmin(chord / 2, 1.0)) if episode.radius else chord


@inner
def spot_of(day: DayEpisode, slot: int, row: int) -> int:
    """Returns the spot that a row sends a robot to."""
    if row == HOLD or (row == HOME and robot_at(day, slot).end == NONE):
        return robot_at(day, slot).spot
    if row == HOME:
        return robot_at(day, slot).end
    if is_charger(day, row):
        return day.chargers[day.index, row - FIRST_CHARGER].spot
    return task_at(day, task_of(day, row)).site


@routine
def way_to(day: DayEpisode, slot: int, row: int) -> float:
    return distance(day, robot_at(day, slot).spot, spot_of(day, slot, row))


@inner
def way_home(day: DayEpisode, slot: int, spot: int) -> float:
    end = robot_at(day, slot).end
    return 0.0 if end == NONE else distance(day, spot, end)


@routine
def arrival(day: DayEpisode, slot: int) -> float:
    """Returns when a robot will reach its target or, if it is there, when it arrived."""
    robot, way = robot_at(day, slot), way_to(day, slot, robot_at(day, slot).target)
    return fmax(episode_of(day).now, robot.leaves) + way * robot.pace if way else fmax(robot.since, robot.leaves)


@inner
def is_there(day: DayEpisode, slot: int) -> bool:
    return robot_at(day, slot).leaves <= episode_of(day).now and way_to(day, slot, robot_at(day, slot).target) == 0


@inner
def put_at(day: DayEpisode, slot: int, spot: int) -> None:
    day.spots[day.index, robot_at(day, slot).spot] = day.spots[day.index, spot]


@routine
def stop(day: DayEpisode, slot: int) -> None:
    """Stops a robot, and logs its position if it has moved."""
    robot = robot_at(day, slot)
    if robot.has_moved:
        note(day, robot.since, AT, slot, NONE)
    robot.has_moved = robot.is_moving = False


@routine
def move(day: DayEpisode, slot: int, until: float) -> None:
    """Moves a robot toward its target, from now until the given time."""
    episode, robot = episode_of(day), robot_at(day, slot)
    leaves, way = fmax(episode.now, robot.leaves), way_to(day, slot, robot.target)
    if leaves > fmax(episode.now, robot.since):  # it has been told to wait
        stop(day, slot)
    if robot.is_busy or robot.is_out or way == 0 or leaves > until or (leaves == until and until > episode.now):
        return
    goal, arrives = spot_of(day, slot, robot.target), leaves + way * robot.pace
    if arrives > until and leaves == until:
        return
    if not robot.is_moving and leaves > robot.since:
        note(day, leaves, AT, slot, NONE)
    if arrives <= until or episode.has_matrix:
        put_at(day, slot, goal)
        robot.leaves = robot.since = arrives
    else:
        share = (until - leaves) / (arrives - leaves)
        _go_part_of_the_way(day, robot.spot, goal, way, share)
        way *= share
        robot.since = until
    robot.has_moved = robot.is_moving = True
    robot.travelled += way
    robot.charge = fmax(robot.charge - robot.per_distance * way, 0.0)


@inner
def _go_part_of_the_way(day: DayEpisode, spot: int, goal: int, way: float, share: float) -> None:
    """Moves a spot this `share` of the way to a goal. On a globe, it follows the great circle."""
    here, there, radius = day.spots[day.index, spot], day.spots[day.index, goal], episode_of(day).radius
    behind, ahead = 1 - share, share
    if radius:
        behind = np.sin(behind * way / radius) / np.sin(way / radius)
        ahead = np.sin(ahead * way / radius) / np.sin(way / radius)
    here.x = behind * here.x + ahead * there.x
    here.y = behind * here.y + ahead * there.y
    here.z = behind * here.z + ahead * there.z
