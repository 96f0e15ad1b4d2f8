"""The travel models, each of which says how far it is between two places and how long that takes.

Straight lines and matrices are here. Lanes and roads have folders of their own.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from muster.arithmetic import EARTH_RADIUS, Array
from muster.files.matrix import Matrix
from muster.problems.schedule.mistyped_places import on_unit_sphere

Point = tuple[float, float]


class Place(NamedTuple):
    label: str  # the place's name in a matrix or a layout
    point: Point | None

    @property
    def spot(self) -> object:
        """A key that is equal for two names of one place."""
        return self.point or self.label


class Way(NamedTuple):
    length: float = 0.0
    time: float = 0.0


class Ways:
    """The base of the travel models. A length is infinite where there is no way.

    A way may take longer than its length says, as under a speed limit. Its *timed length* is then the distance that the
    robot would cover at its own speed in that time.
    """

    goes_by_labels = False  # whether places are told apart by their labels, and not by their points
    is_straight = False  # whether a robot can be at any point on the line between two places
    is_metric = True  # whether it is known that no detour is shorter than the direct way

    def knows(self, place: Place) -> bool:
        return place.point is not None

    def length(self, origin: Place, goal: Place) -> float:
        raise NotImplementedError

    def timed_length(self, origin: Place, goal: Place) -> float:
        return self.length(origin, goal)

    def lengths(self, places: Sequence[Place]) -> Array:
        """Returns the matrix of lengths from each place to each."""
        raise NotImplementedError

    def timed_lengths(self, places: Sequence[Place]) -> Array | None:
        """Returns the matrix of timed lengths, or None if it equals `lengths`."""
        return None

    def course(self, origin: Place, goal: Place) -> list[Point]:
        """Returns the points of a polyline that follows the way."""
        return [place.point for place in (origin, goal) if place.point]


class EuclideanWays(Ways):
    is_straight = True

    def length(self, origin: Place, goal: Place) -> float:
        return math.inf if origin.point is None or goal.point is None else math.dist(origin.point, goal.point)

    def lengths(self, places: Sequence[Place]) -> Array:
        points, lengths = coordinates_of(places), np.empty((len(places), len(places)))
        for row, point in zip(lengths, points):
            row[:] = self._from(point, points)
        return np.nan_to_num(lengths, copy=False, nan=np.inf, posinf=np.inf)

    def _from(self, origin: Array, goals: Array) -> Array:
        return np.hypot(*(goals - origin).T)

    def between(self, origin: Point, goal: Point, share: float) -> Point:
        """Returns the point at this share of the way from `origin` to `goal`."""
        ends = np.array([origin, goal])
        x, y = (ends[0] + share * (ends[1] - ends[0])).tolist()
        return x, y


class GreatCircleWays(EuclideanWays):
    """Points are latitudes and longitudes, and lengths are metres along great circles."""

    def length(self, origin: Place, goal: Place) -> float:
        if origin.point is None or goal.point is None:
            return math.inf
        lat_a, lon_a, lat_b, lon_b = map(math.radians, (*origin.point, *goal.point))
        across = math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
        haversine = math.sin((lat_b - lat_a) / 2) ** 2 + across
        return 2 * EARTH_RADIUS * math.asin(min(1, math.sqrt(haversine)))

    def _from(self, origin: Array, goals: Array) -> Array:
        (lat, lon), (lats, lons) = np.radians(origin), np.radians(goals).T
        haversine = np.sin((lats - lat) / 2) ** 2 + np.cos(lat) * np.cos(lats) * np.sin((lons - lon) / 2) ** 2
        return 2 * EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(max=1)))

    def between(self, origin: Point, goal: Point, share: float) -> Point:
        a, b = on_unit_sphere(np.array([origin, goal]))
        angle = 2 * math.asin(min(1, math.dist(a, b) / 2))
        x, y, z = math.sin((1 - share) * angle) * a + math.sin(share * angle) * b
        return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))


class MatrixWays(Ways):
    """Lengths come from a matrix that the user has given."""

    goes_by_labels = True
    is_metric = False

    def __init__(self, matrix: Matrix) -> None:
        self.matrix = matrix

    def knows(self, place: Place) -> bool:
        return place.label in self.matrix or place.label in self.matrix.goals

    def length(self, origin: Place, goal: Place) -> float:
        length = self.matrix.between(origin.label, goal.label)
        return math.inf if math.isnan(length) else length

    def lengths(self, places: Sequence[Place]) -> Array:
        labels = [place.label for place in places]
        return np.nan_to_num(self.matrix.part(labels, labels), copy=False, nan=np.inf, posinf=np.inf)


def coordinates_of(places: Sequence[Place]) -> Array:
    return np.array([place.point or (np.nan, np.nan) for place in places], float)
