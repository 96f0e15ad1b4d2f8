"""Distances between places: from a table or, where that would be too large, worked out when they are needed."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, inner
from muster.kernels.structs import Struct


class Roads(Struct):
    table: Array  # [profiles, from, to], or empty
    transposed: Array  # [profiles, to, from] the same table, so that both directions are read along a row
    timed: Array  # the lengths that travel times are computed from, shaped like `table`; empty if they equal it
    points: Array  # [places, 3] the coordinates; a place with NaN is at distance 0 from every other
    radius: float  # the radius of the sphere that the points lie on, or 0 for a plane
    no_way: float  # the distance that stands for a leg with no way
    reads_table: bool  # whether kernels use the table; on a plane, a square root is faster than a large table

    def between(self, profiles: Array | int, origins: Array | int, goals: Array | int) -> Array:
        """Works like `distance`, for arrays that broadcast."""
        if len(self.table):
            return self.table[profiles, origins, goals]
        _, origins, goals = np.broadcast_arrays(profiles, origins, goals) if np.ndim(profiles) else (0, origins, goals)
        steps = self.points.take(origins, 0) - self.points.take(goals, 0)
        chords = np.fmax(np.sqrt(np.einsum("...i,...i", steps, steps)), 0)
        return 2 * self.radius * np.arcsin((chords / 2).clip(max=1)) if self.radius else chords

    def timed_between(self, profiles: Array | int, origins: Array | int, goals: Array | int) -> Array:
        return self.timed[profiles, origins, goals] if len(self.timed) else self.between(profiles, origins, goals)

    def longest(self) -> float:
        """Returns an upper bound on the length of any leg that has a way."""
        if len(self.table):
            return float(self.table.max(where=self.table < self.no_way, initial=0))
        diagonal = float(np.linalg.norm(np.nanmax(self.points, 0) - np.nanmin(self.points, 0)))
        return np.pi / 2 * self.radius * diagonal if self.radius else diagonal


@inner
def distance(roads: Roads, profile: int, origin: int, goal: int) -> float:
    return roads.table[profile, origin, goal] if roads.reads_table else _straight(roads, origin, goal)


@inner
def distance_to(roads: Roads, profile: int, goal: int, origin: int) -> float:
    """Works like `distance`, but is faster in a loop over origins."""
    return roads.transposed[profile, goal, origin] if roads.reads_table else _straight(roads, origin, goal)


@inner
def has_slow_ways(roads: Roads) -> bool:
    return len(roads.timed) > 0


@inner
def _straight(roads: Roads, origin: int, goal: int) -> float:
    points = roads.points
    x = points[origin, 0] - points[goal, 0]
    y = points[origin, 1] - points[goal, 1]
    z = points[origin, 2] - points[goal, 2]
    chord = fmax(np.sqrt(x * x + y * y + z * z), 0.0)
    return 2 * roads.radius * np.arcsin(fmin(chord / 2, 1.0)) if roads.radius else chord


@inner
def passable(roads: Roads, length: float) -> float:
    """Returns a leg's length, or 0 if it has no way. A half-built plan may have such a leg for a while."""
    return length if length < roads.no_way else 0.0
