"""The nodes that each robot may be on: the last that it has reported, and those that have been released to it."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.lanes.requirements import starting_nodes


class Whereabouts(NamedTuple):
    holds: tuple[str, ...]
    passed: int | None  # how many nodes of its old path it has left behind; None if it is off that path
    has_left: bool  # whether it has set off from the first node, so that others may follow it


def stops_begun(day: DayState, name: str) -> int:
    return day.tracks[name].tasks_begun + day.tracks[name].calls_begun


def on_the_layout(day: DayState, name: str, nodes: Sequence[str]) -> tuple[str, ...]:
    """Returns these nodes as far as the robot can drive through them. The layout may be edited before a restart."""
    [robot] = day.robots_of([name])
    ways = day.atlas.lanes_of(robot)
    if not nodes or nodes[0] not in ways.network.layout.nodes:
        return ()
    lanes = takewhile(ways.arc_between.__contains__, pairwise(nodes))
    return nodes[0], *(goal for _, goal in lanes)


def whereabouts(day: DayState, name: str, remembered: Mapping[str, Any] | None) -> Whereabouts:
    """Finds the nodes that a robot holds. If the journal has lost its note, the last order stands in for it."""
    track, layout = day.tracks[name], day.atlas.layout
    assert layout
    told = remembered["holds"] if remembered else track.orders[-1].holds if track.orders else ()
    held = on_the_layout(day, name, told)
    nodes = layout.nodes_at(track.place.label)
    if not held:
        first = starting_nodes(layout, day.scenario.robots)[name]
        return Whereabouts((first if first in nodes else nodes[0],), None, False)
    if track.is_placed_by_a_reading and set(nodes).isdisjoint(held):
        return Whereabouts((nodes[0],), None, False)
    passed = 0
    if len(nodes) == 1 and nodes[0] in held and not track.is_placed_by_a_guess:
        passed = held.index(nodes[0])
    elif held[-1] in nodes and remembered and stops_begun(day, name) > remembered["begun"]:
        passed = len(held) - 1
    holds = held[passed:]
    is_on_a_lane = holds[1:2] == (track.toward,) and track.sighted_on is not None and track.sighted_on.label == holds[0]
    return Whereabouts(holds, passed if remembered else None, is_on_a_lane and day.scenario.following)
