"""What keeps robots from their stops: a robot or a lane that is out, or two robots that can never pass each other."""

import math
from collections.abc import Iterator, Mapping

from muster.dispatch.snapshot import Alert
from muster.dispatch.traffic.steering import Steering
from muster.planning.traffic.allowances import Blocked
from muster.planning.traffic.intervals import ANYWHERE
from muster.problems.schedule.day.state import DayState

MOST_NAMED = 3


def cut_off(day: DayState, holds: Mapping[str, tuple[str, ...]]) -> Blocked:
    """Returns the places that each robot cannot reach, because of robots and lanes that are out until further notice.

    `holds` has the nodes that each robot holds.
    """
    out = [name for name in holds if day.tracks[name].is_out_for_good]
    lanes = [ends for ends, until in day.closed_lanes.items() if until == math.inf]
    if not (day.atlas.layout and (out or lanes)):
        return {}
    network, blocked = day.atlas.layout.network, Blocked()
    nodes = [network.targets[node] for name in out for node in holds[name]]
    roads = [network.road_between(*ends) for ends in lanes]
    causes = [f"{name!r} is out at {holds[name][0]!r}" for name in out]
    causes += [f"the lane between {one!r} and {other!r} is out" for one, other in lanes]
    positions = sorted({str(task.position) for task in (*day.open.values(), *day.scenario.chargers)})
    for robot in day.robots_of(name for name in holds if name not in out):
        reached = day.atlas.lanes_of(robot).reached_from([network.targets[holds[robot.name][-1]]], nodes, roads)
        for position in (each for each in positions if reached.isdisjoint(network.members[network.targets[each]])):
            blocked[robot.name, position] = f"no way leads to {position!r} while {' and '.join(causes[:MOST_NAMED])}"
    return blocked


def _unmet(steering: Steering) -> Iterator[tuple[int, int]]:
    """Yields the robots for which no path was found, with their targets."""
    goals = ((robot, steering.courses[robot].goal) for robot in steering.failed)
    return ((robot, goal.target) for robot, goal in goals if goal and goal.target != ANYWHERE)


def impasses_of(steering: Steering) -> Iterator[list[str]]:
    """Yields [robot, position, reason] for each place that a robot cannot get to, even though all others may move."""
    for robot, target in () if steering.floor.pinned else _unmet(steering):
        if str(steering.courses[robot].errand).startswith("charge "):  # a robot must never give up on a charger
            continue
        name, position = steering.courses[robot].name, steering.paths.network.target_names[target]
        words = steering.floor.impasse(robot, target) or f"no way to {position!r} was found for {name!r} and its team"
        yield [name, position, words]


def alerts_of(steering: Steering) -> Iterator[Alert]:
    for name, message in (*_shared_nodes(steering), *_waits_for_repairs(steering), *_lacking_ways(steering)):
        yield Alert(kind="traffic", subject=name, message=message)


def _shared_nodes(steering: Steering) -> Iterator[tuple[str, str]]:
    """Finds robots that hold the same node. That takes a robot which has gone where it was not told to."""
    holders: dict[str, str] = {}
    for course in steering.courses:
        for node in course.where.holds[course.where.has_left :]:
            if (other := holders.setdefault(node, course.name)) != course.name:
                yield course.name, f"{other!r} and {course.name!r} both hold {node!r}. Stop them, and move one away."


def _waits_for_repairs(steering: Steering) -> Iterator[tuple[str, str]]:
    paths, courses, tracks = steering.paths, steering.courses, steering.past.day.tracks
    out = [robot for robot, course in enumerate(courses) if tracks[course.name].back_at > steering.now]
    for robot, course in enumerate(courses) if out else ():
        if course.released < course.last_step(paths, robot) and robot not in out:
            node = paths.network.names[paths.node_at(robot, course.released + 1)]
            for other in set(paths.before(robot, course.released + 1)).intersection(out):
                yield course.name, f"{course.name!r} waits for {node!r}, where {courses[other].name!r} is out."


def _lacking_ways(steering: Steering) -> Iterator[tuple[str, str]]:
    """Finds the robots that have no way to their stops, except those that only wait until a team has gathered."""
    names, courses = steering.paths.network.target_names, steering.courses
    for robot, target in _unmet(steering):
        found, name = steering.floor.obstacle(robot, target), courses[robot].name
        if not found or courses[found[0]].meets_at is None:
            why = f"{courses[found[0]].name!r} stands at {names[found[1]]!r}" if found else "no lane is free"
            yield name, f"{name!r} cannot get to {names[target]!r} for now, since {why}."
