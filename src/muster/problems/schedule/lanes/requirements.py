"""Validates that a scenario fits its layout. Each message names the place at fault."""

import math
from collections.abc import Iterator, Sequence

from muster.arithmetic import meets
from muster.files.errors import unknown
from muster.files.schema import Invalid
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleEntries, ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Position, require_robots
from muster.problems.schedule.lanes.layout import Layout, Stay
from muster.problems.schedule.lanes.road_rule import RoadRule

MAX_PLACES = 5_000  # the most distinct positions that a scenario may use

Location = tuple[str | int, ...]


def require_fit(scenario: ScheduleEntries, atlas: Atlas, is_under_way: bool) -> None:
    """Raises `Invalid` unless the scenario fits its layout.

    On a day that is under way, the robots that are left need not be able to get everywhere.
    """
    layout = scenario.layout
    assert layout
    others = {"distances": scenario.distances, "profiles": scenario.profiles, "roads": scenario.roads}
    for name in (name for name, given in others.items() if given):
        raise Invalid("robots on a `layout` drive along its lanes; leave out one of the two", name)
    if scenario.coordinates == "latlon":
        raise Invalid("a `layout` lies on a plane; for streets on a map, use `roads`", "coordinates")
    positions = [*_positions(scenario)]
    for what, position, location in positions:
        require_position(layout, what, position, location)
    if (count := len({position for _, position, _ in positions})) > MAX_PLACES:
        raise Invalid(f"the scenario uses {count:,} places of its layout; the limit is {MAX_PLACES:,}", "tasks")
    _require_room_to_start(scenario, layout)
    _require_room_at_stations(scenario, layout)
    if not is_under_way:
        for number, lane in enumerate(layout.lanes):
            require_robots(lane.allowed, scenario.robots, "layout", "lanes", number, "allowed")
        _require_ways(scenario, atlas, positions)


def _positions(scenario: ScheduleEntries) -> Iterator[tuple[str, Position | None, Location]]:
    tables = {"robots": "robot", "tasks": "task", "chargers": "charger", "depots": "depot", "parking": "parking"}
    for table, sort in tables.items():
        for number, entry in enumerate(getattr(scenario, table)):
            # Robots have been expanded by their counts, so an error names a robot and gives no index into the file.
            location = (table,) if table == "robots" else (table, number)
            yield f"{sort} {entry.name!r}", entry.position, location
            if end := getattr(entry, "end", None):
                yield f"the end of {sort} {entry.name!r}", end, location


def require_position(layout: Layout, what: str, position: Position | None, location: Location = ()) -> None:
    if not isinstance(position, str):
        raise Invalid(f"{what} needs a node or a station of the `layout` as its position", *location)
    if not layout.has(position):
        known = [*layout.stations, *layout.nodes]
        raise Invalid(f"{what} is at an {unknown('node or station', position, known)}", *location)


def starting_nodes(layout: Layout, robots: Sequence[ScheduleRobot]) -> dict[str, str]:
    """Returns each robot's first node. Robots that start at a station take its free nodes in turn."""
    nodes = {robot.name: str(robot.position) for robot in robots if robot.position not in layout.stations}
    taken = set(nodes.values())
    for robot in (robot for robot in robots if robot.name not in nodes):
        members = layout.nodes_at(str(robot.position))
        nodes[robot.name] = next((node for node in members if node not in taken), members[0])
        taken.add(nodes[robot.name])
    return nodes


def _require_room_to_start(scenario: ScheduleEntries, layout: Layout) -> None:
    rule = RoadRule(layout, {robot.name: robot.radius for robot in scenario.robots}, scenario.following)
    standing = {name: [Stay(node=node, arrive=0)] for name, node in starting_nodes(layout, scenario.robots).items()}
    for one, other in rule.clashes(standing):
        advice = "give each a node of its own, or start them at a station that has enough nodes"
        raise Invalid(f"at the start, {one.robot!r} and {other.robot!r} {rule.why(one, other)}; {advice}", "robots")


def _require_room_at_stations(scenario: ScheduleEntries, layout: Layout) -> None:
    for number, task in enumerate(scenario.tasks):
        require_room(layout, task, scenario.robots, ("tasks", number))
    for number, charger in enumerate(scenario.chargers):
        if (charger.plugs or 0) > (room := len(layout.nodes_at(str(charger.position)))):
            problem = f"found {charger.plugs}, but only {room} can stand at {charger.position!r}"
            raise Invalid(f"{problem}; put it at a station with a node for each plug", "chargers", number, "plugs")


def require_room(layout: Layout, task: ScheduleTask, robots: Sequence[ScheduleRobot], location: Location = ()) -> None:
    size = smallest_team(task, robots)
    for position in filter(None, [task.position, task.end]):
        if size > (room := len(layout.nodes_at(str(position)))):
            problem = f"task {task.name!r} takes {size} robots, but only {room} can stand at {position!r}"
            raise Invalid(f"{problem}; put it at a station with a node for each", *location)


def smallest_team(task: ScheduleTask, robots: Sequence[ScheduleRobot]) -> int:
    """Returns a lower bound on the size of the task's team."""
    size = max(task.team_size, len(task.robots), 1)
    for skill, need in task.needs.items():
        levels = sorted((robot.skills.get(skill, 0) for robot in robots), reverse=True)
        size = max(size, next((count for count in range(len(levels) + 1) if meets(sum(levels[:count]), need)), 1))
    return size


def _require_ways(
    scenario: ScheduleEntries, atlas: Atlas, positions: Sequence[tuple[str, Position | None, Location]]
) -> None:
    """Raises `Invalid` unless some robot can get to each position, and each robot to its end."""
    assert scenario.layout
    network, reached = scenario.layout.network, set[int]()
    starts: dict[object, list[int]] = {}
    for robot in scenario.robots:
        start, end = atlas.trip(robot)
        starts.setdefault(atlas.lanes_of(robot), []).extend(network.members[network.targets[start.label]])
        if atlas.distance(robot, start, end) == math.inf:
            raise Invalid(f"no lanes lead robot {robot.name!r} from {start.label!r} to {robot.end!r}", "robots")
    for ways in {atlas.lanes_of(robot) for robot in scenario.robots}:
        reached |= ways.reached_from(starts[ways])
    for what, position, location in positions:
        if reached.isdisjoint(network.members[network.targets[str(position)]]):
            raise Invalid(f"{what} is at {position!r}, to which no lanes lead from where any robot starts", *location)
