"""The nodes that each robot may be on: the last that it has reported, and those that have been released to it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.requirements import starting_nodes
from muster.problems.schedule.states import StartState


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


def as_under_way(past: History, found: Mapping[str, Whereabouts]) -> History:
    """Shows the search each robot that is between two nodes as coming to the second, and not as standing on the first.

    On a long lane, it would otherwise seem too late for a task that it is about to reach.
    """
    now = past.plan.now or 0.0

    def driven_on(state: StartState) -> StartState:
        robot, track, holds = state.robot, past.day.tracks[state.robot.name], found[state.robot.name].holds
        if len(holds) < 2 or state.place.label != holds[0] or state.free > now or track.since >= now:
            return state
        place = past.atlas.place(holds[1], "")
        way = past.atlas.way(robot, state.place, place)
        free, charge = max(track.since + way.time, now), max(state.charge - robot.drain.distance * way.length, 0.0)
        there = replace(state, place=place, since=free, free=free, charge=charge, head_start=0.0)
        there = replace(there, way_home=past.atlas.way(robot, place, state.end))
        return state if there.to_end == math.inf or there.obstacle(past.units) else there

    return past.with_shifts({name: [driven_on(present), *later] for name, (present, *later) in past.shifts.items()})
