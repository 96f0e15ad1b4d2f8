"""Checks the paths of a plan against the lanes, against each other, and against its routes."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from muster.arithmetic import is_late, leeway
from muster.files.errors import unknown
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.layout import Stay, lane_name
from muster.problems.schedule.lanes.road_rule import RoadRule
from muster.problems.schedule.timetable import Timetable

MAX_CLASHES = 10
LANE_TIME_TOLERANCE = 1e-6  # the share of a lane's driving time by which a path may differ from it


def wrong_paths(past: History) -> Iterator[str]:
    paths, layout = past.plan.paths, past.atlas.layout
    if layout is None:
        yield from ["the plan has `paths`, but the scenario has no `layout`"] if paths else ()
        return
    if not paths:
        yield "the plan has no `paths`, which a `layout` calls for; `muster plan --start` finds some for its routes"
        return
    for name in (name for name in paths if name not in past.states):
        yield f"`paths` has an {unknown('robot', name, past.states)}"
    for name in past.states:
        yield from islice(_faults_of_a_path(past, name, paths.get(name, ())), 1)


def _faults_of_a_path(past: History, name: str, path: Sequence[Stay]) -> Iterator[str]:
    layout, state, own = past.atlas.layout, past.states[name], f"the path of {name!r}"
    assert layout
    if not path:
        yield f"{name!r} has no path; a robot that stays where it is has one of a single node"
    for stay in (stay for stay in path if stay.node not in layout.nodes):
        yield f"{own} has an {unknown('node', stay.node, layout.nodes)}"
    # Where a replan only guesses at a robot's place, two robots may seem to be on one node.
    is_known = past.plan.now is None or past.day.tracks[name].is_placed_by_a_reading
    if is_known and path[0].node not in layout.nodes_at(state.place.label) and not _is_displaced(past, name):
        yield f"{own} begins at {path[0].node!r}, but the robot is at {state.place.label!r}"
    if path[-1].leave is not None:
        yield f"{own} leaves its last node, {path[-1].node!r}; a robot never vanishes, so that `leave` is null"
    for stay, ahead in pairwise(path):
        yield from (f"{own} {fault}" for fault in _faults_of_a_move(past, name, stay, ahead))


def _is_displaced(past: History, name: str) -> bool:
    """Whether other robots have been reported on or too near the robot's place, as when they follow it closely."""
    assert past.atlas.layout
    rule, nodes = road_rule_of(past), past.atlas.layout.nodes_at(past.states[name].place.label)
    reported = (other for other in past.states if other != name and past.day.tracks[other].is_placed_by_a_reading)
    firsts = {other: path[0].node for other in reported if (path := past.plan.paths.get(other))}
    others = {other: [Stay(node, 0.0)] for other, node in firsts.items() if node in past.atlas.layout.nodes}
    return all(any(rule.clashes(others | {name: [Stay(node, 0.0)]})) for node in nodes)


def _faults_of_a_move(past: History, name: str, stay: Stay, ahead: Stay) -> Iterator[str]:
    robot, at, lasting = past.states[name].robot, past.units.exactly_at, past.units.lasting
    arc = past.atlas.lanes_of(robot).arc_between.get((stay.node, ahead.node))
    if stay.leave is None or is_late(stay.arrive, stay.leave):
        yield f"does not leave {stay.node!r} after it has arrived there, at {at(stay.arrive)}"
    elif arc is None:
        yield f"goes from {stay.node!r} to {ahead.node!r}, where no lane is open to it in that direction"
    elif abs(ahead.arrive - stay.leave - (takes := arc[1] / robot.speed)) > LANE_TIME_TOLERANCE * takes + leeway(
        ahead.arrive
    ):
        took = lasting(ahead.arrive - stay.leave)
        yield f"goes from {stay.node!r} to {ahead.node!r} in {took}, but that takes {lasting(takes)}"
    elif is_late(past.day.back_in_service("lane", lane_name(stay.node, ahead.node)), stay.leave):
        yield f"goes from {stay.node!r} to {ahead.node!r} at {at(stay.leave)}, while that lane is out"
    elif not any(
        not is_late(begins, stay.leave) and not is_late(ahead.arrive, ends) for begins, ends in hours_of(past, name)
    ):
        yield f"leaves {stay.node!r} at {at(stay.leave)}, when the robot is not free to drive"


def hours_of(past: History, name: str) -> list[tuple[float, float]]:
    """Returns the spans of time in which a robot may drive. On a day that is under way, it may go home late."""
    states = [state for state in past.shifts[name] if not state.is_retired]
    hours = [(state.free, math.inf if state.robot.latest_end is None else state.robot.latest_end) for state in states]
    return [(hours[0][0], math.inf)] if hours and past.plan.now is not None else hours


def road_rule_of(past: History) -> RoadRule:
    assert past.atlas.layout
    radii = {name: state.robot.radius for name, state in past.states.items()}
    return RoadRule(past.atlas.layout, radii, past.scenario.following)


def collisions(past: History) -> Iterator[str]:
    if past.atlas.layout is None:
        return
    rule, at = road_rule_of(past), past.units.exactly_at
    for earlier, later in islice(rule.clashes(past.plan.paths), MAX_CLASHES):
        yield f"at {at(later.start)}, {earlier.robot!r} and {later.robot!r} {rule.why(earlier, later)}"


def left_too_soon(times: Timetable) -> Iterator[str]:
    """Yields the stops that a path leaves before they are over, as when a start is later than the path allows for."""
    at = times.past.units.exactly_at
    for state, passages in times.passages.items() if times.past.plan.paths else ():
        for passage in (each for each in passages if each.leg.drive and each.leg.goal):
            leg = passage.leg
            assert leg.drive and leg.goal
            stop, leaves = leg.task or leg.station, leg.drive.spans[-1].leave
            if leg.carry and leg.task:
                arrive, leave = leg.carry.spans[-1]
                if is_late(arrive, passage.finish) or is_late(passage.finish, leave):
                    yield f"{state.robot.name!r} is not at the end of {leg.task.name!r} at {at(passage.finish)}"
            if is_late(passage.start if leg.carry else passage.finish, leaves):
                what = f"{stop.name!r} is" if stop else "its breaks are"
                over = f"{what} over, at {at(passage.finish)}"
                yield f"{state.robot.name!r} drives on from {leg.goal.label!r} at {at(leaves)}, before {over}"
