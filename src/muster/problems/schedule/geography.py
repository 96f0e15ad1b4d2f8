"""The places of a schedule scenario, by number."""

import numpy as np

from muster.arithmetic import EARTH_RADIUS, Array
from muster.problems.schedule.atlas import Atlas, Place


class Geography:
    """Numbers places as they are added. Those that no robot could tell apart share a number."""

    def __init__(self, atlas: Atlas) -> None:
        self.atlas, self.places, self._numbers = atlas, list[Place](), dict[object, int]()
        self.profiles = list(dict.fromkeys(robot.profile for robot in atlas.scenario.robots))
        self._by_label = any(profile in atlas.matrices for profile in self.profiles)
        self._by_point = any(profile not in atlas.matrices for profile in self.profiles)

    def add(self, place: Place, apart: bool = False) -> int:
        key = object() if apart else (place.label if self._by_label else "", place.point if self._by_point else None)
        if key not in self._numbers:
            self._numbers[key] = len(self.places)
            self.places.append(place)
        return self._numbers[key]

    def distances(self, profile: str | None = None) -> Array:
        """From each place to each, and infinite where none is known."""
        if (matrix := self.atlas.matrices.get(profile)) is not None:
            labels = [place.label for place in self.places]
            distances = matrix.part(labels, labels)
        else:
            points, distances = self.coordinates(), np.empty((len(self.places), len(self.places)))
            on_earth = self.atlas.scenario.coordinates == "latlon"
            for row, point in zip(distances, points):
                row[:] = _great_circle(point, points) if on_earth else np.hypot(*(points - point).T)
        return np.nan_to_num(distances, copy=False, nan=np.inf, posinf=np.inf)

    def coordinates(self) -> Array:
        return np.array([place.point or (np.nan, np.nan) for place in self.places], float)

    def points(self) -> Array:
        """The places on a plane, for features and pictures."""
        points = self.coordinates()
        if not np.isnan(points).any():
            return _flatten(points) if self.atlas.scenario.coordinates == "latlon" else points
        distances = np.minimum.reduce([self.distances(profile) for profile in self.profiles])
        distances = np.where(np.isinf(distances), distances.T, distances)
        is_cut_up = self.atlas.lacks_a_way() or len(self.profiles) > 1
        return _embed(
            np.nan_to_num(distances, posinf=distances.max(where=distances < np.inf, initial=1) if is_cut_up else 0)
        )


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
