"""The places of a schedule scenario, by number."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from muster.arithmetic import EARTH_RADIUS, Array
from muster.problems.schedule.scenario import ScheduleScenario


@dataclass(frozen=True)
class Geography:
    """Task j is place j. The robots' starts and ends follow, and robots that start or end together share one."""

    scenario: ScheduleScenario
    labels: list[Any]  # in the matrix, if there is one
    positions: list[tuple[float, float] | None]
    starts: list[int]
    ends: list[int]

    @staticmethod
    def of(scenario: ScheduleScenario) -> "Geography":
        homes: dict[Any, Any] = {}  # from what tells a place apart to its position
        trips = []
        for robot in scenario.robots:
            positions = robot.position, robot.end or robot.position
            keys = positions if scenario.distances is None else scenario.labels(robot)
            homes |= dict(zip(keys, positions))
            trips.append(keys)
        place = {key: len(scenario.tasks) + number for number, key in enumerate(homes)}
        starts, ends = ([place[trip[side]] for trip in trips] for side in (0, 1))
        labels = [*(task.name for task in scenario.tasks), *homes]
        return Geography(scenario, labels, [*(task.position for task in scenario.tasks), *homes.values()], starts, ends)

    @property
    def size(self) -> int:
        return len(self.positions)

    def distances(self) -> Array:
        """From each place to each. A leg that no plan can have may be missing from a matrix, and is then 0."""
        if self.scenario.distances is not None:
            return np.nan_to_num(self.scenario.distances.part(self.labels, self.labels), copy=False)
        points, distances = np.array(self.positions, float), np.empty((self.size, self.size))
        on_earth = self.scenario.coordinates == "latlon"
        for row, point in zip(distances, points):
            row[:] = _great_circle(point, points) if on_earth else np.hypot(*(points - point).T)
        return distances

    def points(self) -> Array:
        """The places on a plane, for features and pictures."""
        if None in self.positions:
            return _embed(self.distances())
        points = np.array(self.positions, float)
        return _flatten(points) if self.scenario.coordinates == "latlon" else points


def _great_circle(origin: Array, goals: Array) -> Array:
    (lat, lon), (lats, lons) = np.radians(origin), np.radians(goals).T
    haversine = np.sin((lats - lat) / 2) ** 2 + np.cos(lat) * np.cos(lats) * np.sin((lons - lon) / 2) ** 2
    return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(max=1)))


def _flatten(degrees: Array) -> Array:
    """Metres east and north of the first place."""
    north, east = np.radians((degrees - degrees[0] + 180) % 360 - 180).T
    return EARTH_RADIUS * np.stack([east * np.cos(np.radians(degrees[:, 0].mean())), north], 1)


def _embed(distances: Array) -> Array:
    """Points whose distances resemble the matrix, by classical multidimensional scaling."""
    squares = np.maximum(distances, distances.T) ** 2
    sizes, axes = np.linalg.eigh(-(squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()) / 2)
    return axes[:, -2:] * np.sqrt(sizes[-2:].clip(min=0))
