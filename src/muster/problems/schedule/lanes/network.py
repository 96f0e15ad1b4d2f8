"""A layout as a numbered graph, and the quickest ways through it when no other robot is about."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from muster.arithmetic import Array
from muster.problems.schedule.fields import Robot
from muster.problems.schedule.lanes.layout import Layout
from muster.problems.schedule.travel import Place, Ways

# One direction of a lane. Lanes between the same two nodes count as one `road`.
ARC = np.dtype([("origin", "i8"), ("goal", "i8"), ("road", "i8"), ("length", "f8"), ("timed", "f8")])
ROWS_AT_ONCE = 256


class Network:
    """A layout with its nodes and lanes numbered. Its *targets* are its nodes, followed by its stations."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.names = layout, [*layout.nodes]
        self.targets = {name: number for number, name in enumerate(dict.fromkeys([*layout.nodes, *layout.stations]))}
        self.target_names = [*self.targets]
        self.members = [[self.targets[node] for node in layout.nodes_at(name)] for name in self.targets]
        self.points = np.array([*layout.nodes.values()], float)
        ends = [(self.targets[lane.from_], self.targets[lane.to]) for lane in layout.lanes]
        self.ends = np.array(ends, np.int64).reshape(-1, 2)
        self.roads, self.road_of_lane = np.unique(np.sort(self.ends, 1), axis=0, return_inverse=True)
        straight = np.hypot(*(self.points[self.ends[:, 0]] - self.points[self.ends[:, 1]]).T)
        self.lengths = np.array([lane.length or length for lane, length in zip(layout.lanes, straight.tolist())])
        self.limits = np.array([lane.speed_limit or math.inf for lane in layout.lanes])
        self.typical_length = float(np.median(self.lengths)) if len(self.lengths) else 1.0
        self._lowest_limit = self.limits.min(initial=math.inf)
        self._restrictions = [*dict.fromkeys(lane.allowed for lane in layout.lanes if lane.allowed)]
        self._ways: dict[object, LaneWays] = {}

    def ways_for(self, robot: Robot) -> "LaneWays":
        """Returns the robot's travel model. Robots share one if they may use the same lanes and are slowed alike."""
        barred = frozenset(allowed for allowed in self._restrictions if not robot.is_among(allowed))
        speed = robot.speed if robot.speed > self._lowest_limit else 0.0
        if (barred, speed) not in self._ways:
            is_open = np.array([lane.allowed not in barred for lane in self.layout.lanes], bool)
            self._ways[barred, speed] = LaneWays(self, self._arcs(is_open, speed))
        return self._ways[barred, speed]

    def _arcs(self, is_open: Array, speed: float) -> Array:
        """Returns the open arcs, sorted by origin. Of several between the same nodes, only the quickest is kept."""
        forward = np.zeros(len(self.ends), ARC)
        forward["origin"], forward["goal"] = self.ends.T
        forward["road"], forward["length"] = self.road_of_lane, self.lengths
        forward["timed"] = self.lengths * np.maximum(speed / self.limits, 1)
        backward = forward.copy()
        backward["goal"], backward["origin"] = self.ends.T
        goes_both_ways = np.array([not lane.one_way for lane in self.layout.lanes], bool)
        arcs = np.r_[forward[is_open], backward[is_open & goes_both_ways]]
        arcs = arcs[np.lexsort((arcs["timed"], arcs["goal"], arcs["origin"]))]
        return arcs[np.unique(arcs["origin"] * len(self.names) + arcs["goal"], return_index=True)[1]]

    def road_between(self, one: str, other: str) -> int:
        return self._road_numbers[frozenset((self.targets[one], self.targets[other]))]

    @cached_property
    def _road_numbers(self) -> dict[frozenset[int], int]:
        return {frozenset(ends): number for number, ends in enumerate(self.roads.tolist())}

    @cached_property
    def dead_ends(self) -> list[int]:
        return np.flatnonzero(np.bincount(self.roads.ravel(), minlength=len(self.names)) == 1).tolist()


class LaneWays(Ways):
    """The quickest ways through a layout, for the robots that share the same arcs.

    In a way to or from a station, the first of its nodes that these robots can drive on from stands for it.
    """

    goes_by_labels = True

    def __init__(self, network: Network, arcs: Array) -> None:
        self.network, self.arcs, count = network, arcs, len(network.names)
        self.is_slowed = bool((arcs["timed"] != arcs["length"]).any())
        self.is_metric = not self.is_slowed
        self.bounds = np.searchsorted(arcs["origin"], np.arange(count + 1))
        self._backward = csr_array((arcs["timed"], (arcs["goal"], arcs["origin"])), shape=(count, count))
        # [targets, nodes] the timed length from each node to each target. A row takes up memory only once filled in.
        self.to_go = np.empty((len(network.targets), count))
        self._is_filled = np.zeros(len(network.targets), bool)
        self._lengths: dict[int, Array] = {}

    @cached_property
    def parts(self) -> Array:
        """The strongly connected component of each node."""
        return connected_components(self._backward, connection="strong")[1]

    @cached_property
    def arc_between(self) -> dict[tuple[str, str], tuple[float, float]]:
        """The length and the timed length of each arc, by the names of its ends."""
        names = self.network.names
        return {(names[origin], names[goal]): (length, timed) for origin, goal, _, length, timed in self.arcs.tolist()}

    def fill(self, targets: Iterable[int]) -> None:
        """Works out the rows of `to_go` for these targets."""
        missing, count = sorted({each for each in targets if not self._is_filled[each]}), len(self.network.names)
        nodes = [each for each in missing if each < count]
        for first in range(0, len(nodes), ROWS_AT_ONCE):
            self._fill_nodes(nodes[first : first + ROWS_AT_ONCE])
        for station in missing[len(nodes) :]:
            self.to_go[station] = dijkstra(self._backward, indices=self.network.members[station], min_only=True)
        self._is_filled[missing] = True

    def _fill_nodes(self, nodes: list[int]) -> None:
        self.to_go[nodes], successors = dijkstra(self._backward, indices=nodes, return_predecessors=True)
        for node, ahead in zip(nodes, successors) if self.is_slowed else ():
            self._lengths[node] = np.where(self.to_go[node] < np.inf, self._lengths_to_root(ahead), np.inf)

    def _lengths_to_root(self, ahead: Array) -> Array:
        """Returns each node's distance to the root of a tree, in which `ahead` is its parent, by pointer doubling."""
        nodes, has_one = np.arange(len(ahead)), ahead >= 0
        keys, lengths = self.arcs["origin"] * len(ahead) + self.arcs["goal"], np.zeros(len(ahead))
        lengths[has_one] = self.arcs["length"][np.searchsorted(keys, (nodes * len(ahead) + ahead)[has_one])]
        ahead = np.where(has_one, ahead, nodes)
        while (ahead[ahead] != ahead).any():
            lengths, ahead = lengths + lengths[ahead], ahead[ahead]
        return lengths

    def node_for(self, position: str) -> int:
        members = self.network.members[self.network.targets[position]]
        return next((each for each in members if self.bounds[each] < self.bounds[each + 1]), members[0])

    def nodes_on_the_way(self, origin: str, goal: str) -> list[str]:
        """Returns the nodes of a quickest way, without the first. The list is empty if there is no way."""
        self.fill([target := self.network.targets[goal]])
        to_go, node, nodes = self.to_go[target], self.node_for(origin), list[str]()
        while 0 < to_go[node] < math.inf and len(nodes) < len(to_go):
            arcs = self.arcs[self.bounds[node] : self.bounds[node + 1]]
            node = int(arcs["goal"][np.argmin(arcs["timed"] + to_go[arcs["goal"]])])
            nodes.append(self.network.names[node])
        return nodes

    def knows(self, place: Place) -> bool:
        return place.label in self.network.targets

    def length(self, origin: Place, goal: Place) -> float:
        timed = self.timed_length(origin, goal)
        if self.is_slowed and timed < math.inf:
            return float(self._lengths[self.node_for(goal.label)][self.node_for(origin.label)])
        return timed

    def timed_length(self, origin: Place, goal: Place) -> float:
        if not (self.knows(origin) and self.knows(goal)):
            return math.inf
        if not self._is_filled[node := self.node_for(goal.label)]:
            self.fill([node])
        return float(self.to_go[node, self.node_for(origin.label)])

    def lengths(self, places: Sequence[Place]) -> Array:
        return self._table(places, self._lengths if self.is_slowed else self.to_go)

    def timed_lengths(self, places: Sequence[Place]) -> Array | None:
        return self._table(places, self.to_go) if self.is_slowed else None

    def _table(self, places: Sequence[Place], rows: Array | dict[int, Array]) -> Array:
        known = [number for number, place in enumerate(places) if self.knows(place)]
        nodes = np.array([self.node_for(places[number].label) for number in known], int)
        self.fill(nodes.tolist())
        backward, columns = np.full((len(places), len(places)), np.inf), np.array(known, int)
        for number, node in zip(known, nodes.tolist()):
            backward[number, columns] = rows[node][nodes]
        return backward.T.copy()

    def reached_from(
        self, nodes: Sequence[int], blocked: Collection[int] = (), closed: Collection[int] = ()
    ) -> set[int]:
        """Returns the nodes that can be reached from these without entering a `blocked` node or a `closed` road."""
        arcs = self.arcs[~np.isin(self.arcs["goal"], [*blocked]) & ~np.isin(self.arcs["road"], [*closed])]
        forward = csr_array((arcs["timed"], (arcs["origin"], arcs["goal"])), shape=self._backward.shape)
        return set(np.flatnonzero(dijkstra(forward, indices=nodes, min_only=True) < np.inf).tolist())
