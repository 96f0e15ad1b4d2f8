"""Finds a robot on the layout when no order of Muster's says where it is."""

import math
from itertools import chain, pairwise

from muster.problems.schedule.entries import ScheduleRobot
from muster.service.vda5050.site import Site
from muster.service.vda5050.states import Position, State

Nodes = tuple[str, ...]


class OffTheLayout(Exception):
    """A robot cannot be found on the layout. The message says why, in words that follow the robot's name."""


def locate(site: Site, robot: ScheduleRobot, state: State, holds: Nodes) -> Nodes:
    """Returns the node that the robot stands on, or both ends of its lane.

    Its last node and `holds` are tried first.
    """
    position, last = state.position, state.last_node_id
    if position is None:
        if last not in site.points:
            raise OffTheLayout(f"sends no position, and its last node {last[:80]!r} is not in the layout")
        return (last,)
    require_a_known_map(site, position)
    point, tolerance = (position.x, position.y), site.settings.tolerance
    nodes = [node for node in chain([last], holds) if node in site.points]
    near = [node for node in nodes if math.dist(point, site.points[node]) <= tolerance and _is_on(site, node, position)]
    if near:
        return (min(near, key=lambda node: math.dist(point, site.points[node])),)
    for ends in pairwise(holds):
        if _is_on(site, ends[0], position) and distance_from(site, ends, position) <= tolerance:
            return ends
    return _searched(site, robot, position, last)


def require_a_known_map(site: Site, position: Position) -> None:
    if not position.is_known:
        raise OffTheLayout("does not know where it is")
    maps = {*site.layout.levels.values(), site.settings.map} - {None}
    if maps and position.map_id and position.map_id not in maps:
        raise OffTheLayout(f"is on the map {position.map_id[:80]!r}, which the layout does not have")


def _is_on(site: Site, node: str, position: Position) -> bool:
    return not position.map_id or site.map_of(node, position.map_id) == position.map_id


def _searched(site: Site, robot: ScheduleRobot, position: Position, last: str) -> Nodes:
    point, tolerance = (position.x, position.y), site.settings.tolerance
    nodes = (node for node in site.points if _is_on(site, node, position))
    nearest = min(nodes, key=lambda node: math.dist(point, site.points[node]), default=None)
    if nearest and math.dist(point, site.points[nearest]) <= tolerance:
        return (nearest,)
    lanes = [
        ends
        for ends in site.lanes
        if distance_from(site, ends, position) <= tolerance
        and _is_on(site, ends[0], position)
        and site.lane(robot, *ends)
    ]
    if not lanes:
        raise OffTheLayout(f"is off the layout, at {position.x:.1f}, {position.y:.1f}")
    return min(lanes, key=lambda ends: (ends[0] != last, distance_from(site, ends, position)))


def distance_from(site: Site, nodes: Nodes, position: Position) -> float:
    """Returns the distance to the way through these nodes. A lane that is longer than its straight line may bulge."""
    point = complex(position.x, position.y)
    distances = [abs(point - complex(*site.points[nodes[0]]))]
    for ends in pairwise(nodes):
        origin, goal = (complex(*site.points[node]) for node in ends)
        share = min(max(((point - origin) / (goal - origin)).real, 0), 1) if goal != origin else 0
        straight = abs(goal - origin)
        length = max([straight, *((lane.length or 0) * site.metres for lane in site.lanes.get(ends, ()))])
        bulge = math.sqrt(length**2 - straight**2) / 2
        distances.append(max(abs(point - origin - share * (goal - origin)) - bulge, 0))
    return min(distances)


def with_released_nodes(site: Site, robot: ScheduleRobot, state: State, here: Nodes) -> Nodes:
    """A robot that follows somebody else's order also holds what that has released, as far as it follows lanes."""
    holds = list(here)
    for node in (each.node_id for each in state.node_states if each.released and each.node_id not in here):
        if node in holds or not site.lane(robot, holds[-1], node):
            break
        holds.append(node)
    return tuple(holds)
