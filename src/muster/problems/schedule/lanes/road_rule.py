"""The rule of the road, in plain Python.

A robot holds a node from when it sets off toward it until it has reached the next one, and a lane while it is on it.
With `following`, it gives a node up as it sets off from it. No two robots hold the same node, the same lane, lanes of
the same zone, or places that are closer than the sum of their radii.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.lanes.layout import Layout, Stay
from muster.problems.schedule.travel import Point

Spot = tuple[str, ...]  # a node alone, or the two ends of a lane in the order of their names


class Hold(NamedTuple):
    start: float
    end: float
    robot: str
    spot: Spot


class Clash(NamedTuple):
    earlier: Hold
    later: Hold


def holds_of(robot: str, path: Sequence[Stay], following: bool) -> Iterator[Hold]:
    since = 0.0
    for stay, ahead in pairwise(path):
        leaves = stay.leave or 0.0
        yield Hold(since, leaves if following else ahead.arrive, robot, (stay.node,))
        yield Hold(leaves, ahead.arrive, robot, tuple(sorted((stay.node, ahead.node))))
        since = leaves
    yield Hold(since, math.inf, robot, (path[-1].node,))


def in_words(spot: Spot) -> str:
    return repr(spot[0]) if len(spot) == 1 else f"the lane between {spot[0]!r} and {spot[1]!r}"


class RoadRule:
    def __init__(self, layout: Layout, radii: Mapping[str, float], following: bool) -> None:
        """`radii` has the radius of each robot, by name."""
        self.layout, self.radii, self.following = layout, radii, following
        self.zones: dict[Spot, set[str]] = defaultdict(set)
        for lane in (lane for lane in layout.lanes if lane.zone):
            self.zones[tuple(sorted((lane.from_, lane.to)))].add(str(lane.zone))
        self.reach = 2 * max(radii.values(), default=0.0)
        spans = sorted(math.dist(layout.nodes[lane.from_], layout.nodes[lane.to]) for lane in layout.lanes)
        self._square = max(self.reach, *spans[len(spans) // 2 :][:1], *(span / 50 for span in spans[-1:]), 1e-9)
        self._areas: dict[Spot, list[object]] = {}

    def clashes(self, paths: Mapping[str, Sequence[Stay]]) -> Iterator[Clash]:
        """Yields the pairs of holds that break the rule, in the order of time."""
        holds = sorted(hold for robot, path in paths.items() for hold in holds_of(robot, path, self.following))
        present: dict[object, list[Hold]] = defaultdict(list)
        for hold in holds:
            rivals: dict[Hold, None] = {}
            for area in self.areas_of(hold.spot):
                present[area] = [other for other in present[area] if is_late(other.end, hold.start)]
                rivals |= dict.fromkeys(other for other in present[area] if other.robot != hold.robot)
                present[area].append(hold)
            yield from (Clash(other, hold) for other in rivals if self.why(other, hold))

    def areas_of(self, spot: Spot) -> list[object]:
        """Returns the spot's buckets: itself, its zones and its grid squares. Only spots that share one can clash."""
        if spot not in self._areas:
            spans = [self._squares_along([self.layout.nodes[node][axis] for node in spot]) for axis in (0, 1)]
            self._areas[spot] = [spot, *self.zones.get(spot, ()), *(product(*spans) if self.reach else ())]
        return self._areas[spot]

    def _squares_along(self, ends: list[float]) -> range:
        least, most = min(ends) - self.reach / 2, max(ends) + self.reach / 2
        return range(math.floor(least / self._square), math.floor(most / self._square) + 1)

    def why(self, one: Hold, other: Hold) -> str | None:
        """Returns why two robots may not have these holds at once, or None if they may."""
        if one.spot == other.spot:
            return f"both hold {in_words(one.spot)}"
        if shared := self.zones.get(one.spot, set()) & self.zones.get(other.spot, set()):
            return f"are both in the zone {min(shared)!r}"
        needed = self.radii[one.robot] + self.radii[other.robot]
        if needed and is_late(needed, gap := self.gap(one.spot, other.spot)):
            spots = f"{in_words(one.spot)} and {in_words(other.spot)}"
            return f"hold {spots}, which are {gap:.4g} apart, though their `radius` adds up to {needed:.4g}"
        return None

    def gap(self, one: Spot, other: Spot) -> float:
        """Returns the least distance between two spots, which is infinite if they are on different levels."""
        levels, nodes = self.layout.levels, self.layout.nodes
        if {levels.get(node) for node in one}.isdisjoint(levels.get(node) for node in other):
            return math.inf
        a, b, c, d = nodes[one[0]], nodes[one[-1]], nodes[other[0]], nodes[other[-1]]
        if _side(a, b, c) * _side(a, b, d) < 0 and _side(c, d, a) * _side(c, d, b) < 0:
            return 0.0
        return min(_from_line(a, c, d), _from_line(b, c, d), _from_line(c, a, b), _from_line(d, a, b))


def _side(a: Point, b: Point, point: Point) -> float:
    """Returns a cross product whose sign says on which side of the line through `a` and `b` the point is."""
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def _from_line(point: Point, a: Point, b: Point) -> float:
    """Returns the distance from the point to the segment between `a` and `b`."""
    x, y = b[0] - a[0], b[1] - a[1]
    share = ((point[0] - a[0]) * x + (point[1] - a[1]) * y) / (x * x + y * y) if x or y else 0.0
    share = min(max(share, 0.0), 1.0)
    return math.dist(point, (a[0] + share * x, a[1] + share * y))


def waits_of(rule: RoadRule, paths: Mapping[str, Sequence[Stay]]) -> dict[str, list[tuple[float, float, str]]]:
    """Returns each robot's waits for another, as (from, until, the other robot).

    A stay is such a wait if it ends just as the other robot gives up the node or the lane that is needed next.
    """
    given_up: dict[float, list[Hold]] = defaultdict(list)
    for hold in (hold for robot, path in paths.items() for hold in holds_of(robot, path, rule.following)):
        given_up[round(hold.end, 6)].append(hold)
    waits: dict[str, list[tuple[float, float, str]]] = {robot: [] for robot in paths}
    for robot, path in paths.items():
        for stay, ahead in (pair for pair in pairwise(path) if is_late(pair[0].leave or 0, pair[0].arrive)):
            leaves, spots = stay.leave or 0.0, [(ahead.node,), tuple(sorted((stay.node, ahead.node)))]
            wanted = [Hold(leaves, ahead.arrive, robot, spot) for spot in spots]
            rivals = (each for each in given_up[round(leaves, 6)] if each.robot != robot)
            if rival := next((each for each in rivals if any(rule.why(each, own) for own in wanted)), None):
                waits[robot].append((stay.arrive, leaves, rival.robot))
    return waits
