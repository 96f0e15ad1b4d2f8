"""Numbers the places of a schedule scenario, and gives their distances and coordinates as arrays."""

from collections.abc import Iterable

import numpy as np

from muster.arithmetic import EARTH_RADIUS, Array
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.place_validation import PlaceValidator
from muster.problems.schedule.travel import Place, coordinates_of


class Geography:
    """Numbers places as they are added. Those that no robot could tell apart share a number."""

    def __init__(self, atlas: Atlas, robots: Iterable[ScheduleRobot] = ()) -> None:
        """`robots` are any that have joined the fleet since the scenario was written."""
        self.atlas, self.places, self._numbers = atlas, list[Place](), dict[object, int]()
        self.ways = list(dict.fromkeys(map(atlas.ways_of, (*atlas.scenario.robots, *robots))))
        self._by_label = any(ways.goes_by_labels for ways in self.ways)
        self._by_point = not all(ways.goes_by_labels for ways in self.ways)

    def add(self, place: Place, apart: bool = False) -> int:
        """Returns the place's number, which is a new one if `apart` is set.

        On roads, a place without a label is only ever an origin, so it shares no number with a labelled one.
        """
        label = place.label if self._by_label else bool(self.atlas.servers and place.label)
        key = object() if apart else (label, place.point if self._by_point else None)
        if key not in self._numbers:
            self._numbers[key] = len(self.places)
            self.places.append(place)
        return self._numbers[key]

    def distances(self) -> Array:
        """Returns the distance matrix, for a fleet whose robots all travel alike. Unknown distances are infinite."""
        return self.ways[0].lengths(self.places)

    def coordinates(self) -> Array:
        return coordinates_of(self.places)

    def flattened(self, points: Array) -> Array:
        """Projects latitudes and longitudes to metres east and north of the first place. Keeps `xy` points as is."""
        if self.atlas.scenario.coordinates == "xy":
            return points
        degrees = self.coordinates()
        north, east = np.radians((points - degrees[0] + 180) % 360 - 180).T
        return EARTH_RADIUS * np.stack([east * np.cos(np.radians(degrees[:, 0].mean())), north], 1)

    def points(self) -> Array:
        """Returns the places as points on a plane, for features and pictures."""
        points = self.coordinates()
        if not np.isnan(points).any():
            return self.flattened(points)
        distances = np.minimum.reduce([ways.lengths(self.places) for ways in self.ways])
        distances = np.where(np.isinf(distances), distances.T, distances)
        is_cut_up = PlaceValidator(self.atlas.scenario).lacks_a_way() or len(self.ways) > 1
        return _embed(
            np.nan_to_num(distances, posinf=distances.max(where=distances < np.inf, initial=1) if is_cut_up else 0)
        )


def _embed(distances: Array) -> Array:
    """Returns points whose distances resemble the matrix, by classical multidimensional scaling."""
    squares = np.maximum(distances, distances.T) ** 2
    sizes, axes = np.linalg.eigh(-(squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()) / 2)
    return axes[:, -2:] * np.sqrt(sizes[-2:].clip(min=0))
