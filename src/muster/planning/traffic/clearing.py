"""Finds moves that get standing robots out of another's way, even where some have to back out of a dead end first.

The search ignores time. The robots are taken to drive one after another, from where their paths end.
"""

import heapq
import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import NamedTuple

from muster.planning.traffic.paths import Paths

MOST_EXPANSIONS = 200_000  # the most nodes that one search expands
FEW_NODES = 12  # a robot that can reach no more than these may be sent to any of them
FAR_ENOUGH = 60  # the number of nodes among which a parking node is looked for
NEAREST = 2  # how many of the nearest parking nodes, and of other nodes out of the way, are tried

Nodes = tuple[int, ...]  # the node of each robot


class Move(NamedTuple):
    robot: int
    node: int


class Way(NamedTuple):
    nodes: list[int]
    blockers: list[int]  # the robots that stand on the way, in the order in which they are met


class Clearing:
    def __init__(self, paths: Paths, parking: Collection[int]) -> None:
        self.paths, self.parking, self.looks = paths, parking, 0
        self._arcs: dict[tuple[object, int], list[tuple[int, int, float]]] = {}
        self._near: dict[int, list[tuple[float, int]]] = {}

    def way_for(self, robot: int, goals: Collection[int]) -> Way | None:
        """Returns a way to one of the `goals` that meets as few standing robots as possible, or None."""
        return self._way(self.paths.last_nodes.tolist(), robot, goals, (), math.inf)

    def moves_for(
        self, wanted: Mapping[int, Collection[int]], is_fixed: Collection[int], price: float = math.inf
    ) -> list[Move] | None:
        """Returns moves after which the `wanted` robots can each go to one of their nodes in turn, and stay there.

        Their ways meet as few robots as they can, unless the `price` of meeting one, as a length, is finite. Robots in
        `is_fixed` are not moved. The result is None if no such moves are found.
        """
        first = tuple(self.paths.last_nodes.tolist())
        self.looks, order, seen = 0, count(), {first}
        queue: list[tuple[float, int, Nodes, list[Move]]] = [(0, next(order), first, [])]
        while queue and self.looks < MOST_EXPANSIONS:
            _, _, nodes, moves = heapq.heappop(queue)
            if (ways := self._ways(nodes, wanted, is_fixed, price)) is None:
                continue
            blockers = [robot for way in ways for robot in way.blockers]
            if not blockers:
                return moves
            for rank, move in self._moves(nodes, ways, [*wanted], is_fixed):
                after = (*nodes[: move.robot], move.node, *nodes[move.robot + 1 :])
                if after not in seen:
                    seen.add(after)
                    left = len(blockers) - (rank < 1) * blockers.count(move.robot)
                    heapq.heappush(queue, (left + len(moves) / 2 + rank / 4, next(order), after, [*moves, move]))
        return None

    def _ways(
        self, nodes: Nodes, wanted: Mapping[int, Collection[int]], is_fixed: Collection[int], price: float
    ) -> list[Way] | None:
        ways, standing = [], list(nodes)
        for robot, goals in wanted.items():
            if (way := self._way(standing, robot, goals, is_fixed, price)) is None:
                return None
            ways.append(way)
            standing[robot], is_fixed = way.nodes[-1], {*is_fixed, robot}
        return ways

    def _way(
        self, nodes: Sequence[int], robot: int, goals: Collection[int], is_fixed: Collection[int], price: float
    ) -> Way | None:
        """Finds a way by A*, in which each robot that is met adds `price` to the length."""
        ways, taken, start = self.paths.ways[robot], self._taken(nodes, robot), nodes[robot]
        ways.fill(goals)
        rows, price = [ways.to_go[goal] for goal in goals], min(price, 1e9)
        best, before, queue = {start: 0.0}, {start: (start, start)}, [(0.0, 0.0, start)]
        while queue:
            _, cost, node = heapq.heappop(queue)
            self.looks += 1
            if node in goals:
                return _traced(node, before, taken)
            for goal, lane, length in self._arcs_from(robot, node) if cost == best[node] else ():
                others = taken.get(goal, set()) | taken.get(lane, set())
                reached = cost + length + price * len(others)
                if reached < best.get(goal, math.inf) and not any(other in is_fixed for other in others):
                    best[goal], before[goal] = reached, (node, lane)
                    heapq.heappush(queue, (reached + min(row[goal] for row in rows), reached, goal))
        return None

    def _moves(
        self, nodes: Nodes, ways: list[Way], movers: list[int], is_fixed: Collection[int]
    ) -> Iterator[tuple[float, Move]]:
        """Yields ranked moves of the first blocker, and of the robots that hem it in. Ranks below 1 clear the way."""
        first = next(robot for way in ways for robot in way.blockers)
        wanted = {node for way in ways for node in way.nodes}
        involved = [first]
        for robot in involved:
            reached, met = self._reach(nodes, robot, wanted, [mover for mover in movers if mover != robot])
            yield from ((rank + (robot != first), Move(robot, node)) for rank, node in reached)
            if robot != first or len(reached) <= FEW_NODES:
                involved += [other for other in (*met, *movers) if other not in involved and other not in is_fixed]
            if len(involved) > 2 * FEW_NODES:
                break

    def _reach(
        self, nodes: Nodes, robot: int, wanted: set[int], movers: list[int]
    ) -> tuple[list[tuple[float, int]], list[int]]:
        """Returns the nodes that a robot might be sent to, with their ranks, and the robots that it cannot get past."""
        taken, parts, start = self._taken(nodes, robot), self.paths.ways[robot].parts, nodes[robot]
        reached, queue, met = {start: None}, deque([start]), dict[int, None]()
        parked, aside = list[int](), list[int]()
        while queue and len(parked) < NEAREST and (len(reached) < FAR_ENOUGH or len(aside) < NEAREST):
            self.looks += 1
            for goal, lane, _ in self._arcs_from(robot, queue.popleft()):
                others = taken.get(goal, set()) | taken.get(lane, set())
                met |= dict.fromkeys(others)
                if not others and goal not in reached and parts[goal] == parts[start]:
                    reached[goal] = None
                    queue.append(goal)
                    if self._is_clear_of(robot, goal, wanted, movers):
                        (parked if goal in self.parking else aside).append(goal)
        ranked = [(0.0, node) for node in parked[:NEAREST]] + [(0.5, node) for node in (*aside[:NEAREST], *aside[-1:])]
        rest = [*islice(reached, 1, None)]
        ranked += [(1.5, node) for node in (rest if len(rest) <= FEW_NODES else rest[-1:])]
        return ranked, [*met]

    def _is_clear_of(self, robot: int, node: int, wanted: set[int], movers: list[int]) -> bool:
        radii, count, roads = self.paths.bookings.radii, len(self.paths.network.names), self.paths.network.roads
        room = radii[robot] + max((radii[mover] for mover in movers), default=0.0)
        spots = (spot for gap, spot in self._near_to(node) if gap < room)
        return not any(spot in wanted if spot < count else wanted >= {*roads[spot - count].tolist()} for spot in spots)

    def _taken(self, nodes: Sequence[int], robot: int) -> dict[int, set[int]]:
        """Returns the spots that standing robots keep this one from, each with those robots."""
        taken, radii = dict[int, set[int]](), self.paths.bookings.radii.tolist()
        for other, node in enumerate(nodes):
            for gap, spot in self._near_to(node) if other != robot else ():
                if gap < radii[robot] + radii[other]:
                    taken.setdefault(spot, set()).add(other)
        return taken

    def _near_to(self, node: int) -> list[tuple[float, int]]:
        if node not in self._near:
            first, last = self.paths.bookings.near_from[node : node + 2]
            self._near[node] = self.paths.bookings.near[first:last].tolist()
        return self._near[node]

    def _arcs_from(self, robot: int, node: int) -> list[tuple[int, int, float]]:
        """Returns the open arcs from a node, each as its end node, its lane's spot and its timed length."""
        ways, count = self.paths.ways[robot], len(self.paths.network.names)
        if (ways, node) not in self._arcs:
            arcs = ways.arcs[ways.bounds[node] : ways.bounds[node + 1]].tolist()
            lanes = ((goal, count + road, timed) for _, goal, road, _, timed in arcs)
            self._arcs[ways, node] = [each for each in lanes if each[1] not in self.paths.closed]
        return self._arcs[ways, node]


def _traced(node: int, before: dict[int, tuple[int, int]], taken: dict[int, set[int]]) -> Way:
    nodes, blockers = [node], list[int]()
    while before[node][0] != node:
        blockers += [*taken.get(node, ()), *taken.get(before[node][1], ())]
        node = before[node][0]
        nodes.append(node)
    return Way(nodes[::-1], [*dict.fromkeys(reversed(blockers))])
