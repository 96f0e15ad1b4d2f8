"""Where things are, and how each robot gets from one to another. All questions about travel come here."""

import re
from typing import TYPE_CHECKING, cast

from muster.files.matrix import Matrix
from muster.problems.measured import units_of
from muster.problems.schedule.entries import ScheduleEntries, ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Position, Site
from muster.problems.schedule.rules.roads import servers_of
from muster.problems.schedule.travel import EuclideanWays, GreatCircleWays, MatrixWays, Place, Point, Way, Ways

if TYPE_CHECKING:
    from muster.problems.schedule.lanes.network import LaneWays


class Atlas:
    """Resolves a scenario's positions to places, and gives each robot's distances and travel times between them."""

    def __init__(self, scenario: ScheduleEntries) -> None:
        self.scenario, self.layout, self.servers = scenario, scenario.layout, servers_of(scenario)
        # The key None holds the matrix of the robots that have no profile.
        given = {None: scenario.distances} | scenario.profiles
        self.matrices: dict[str | None, Matrix] = {
            name: Matrix.of(each) for name, each in given.items() if each is not None and name not in self.servers
        }
        self._names = {entry.name for entry in (*scenario.robots, *scenario.tasks)} if self.matrices else set()
        self.straight = GreatCircleWays() if scenario.coordinates == "latlon" else EuclideanWays()
        self._matrix_ways = {name: MatrixWays(matrix) for name, matrix in self.matrices.items()}
        self._ways: dict[str, Ways] = {}
        self._roads: dict[object, Ways] = {}
        for robot in scenario.robots if self.layout or self.servers else ():
            self.ways_of(robot)

    @property
    def is_all_straight(self) -> bool:
        return not (self.matrices or self.layout or self.servers)

    def ways_of(self, robot: ScheduleRobot) -> Ways:
        """Returns the robot's travel model.

        The model is built once, for the robot's stated speed, so a speed that is measured later scales all its travel
        times alike.
        """
        if not (self.layout or robot.profile in self.servers):
            return self._matrix_ways.get(robot.profile, self.straight)
        if robot.name not in self._ways:
            self._ways[robot.name] = self.layout.network.ways_for(robot) if self.layout else self._roads_for(robot)
        return self._ways[robot.name]

    def lanes_of(self, robot: ScheduleRobot) -> "LaneWays":
        return cast("LaneWays", self.ways_of(robot))

    def _roads_for(self, robot: ScheduleRobot) -> Ways:
        from muster.problems.schedule.roads.ways import RoadWays  # few scenarios need HTTP or SQLite

        server, speed = self.servers[robot.profile], robot.speed / float(units_of(self.scenario).seconds)
        return self._roads.setdefault((server, speed), RoadWays(server, speed))

    def place(self, position: Position | None, label: str) -> Place:
        """Resolves a position to a place. Its label is the position if that is a name, and `label` otherwise."""
        if not isinstance(position, str):
            return Place(label, position)
        if self.layout and self.layout.has(position):
            return Place(position, self.layout.nodes[self.layout.nodes_at(position)[0]])
        return Place(position, self.scenario.places.get(position))

    def site(self, task: Site) -> Place:
        return self.place(task.position, task.name)

    def exit(self, task: ScheduleTask) -> Place:
        """Returns the place where the team is when the task is over."""
        return self.site(task) if task.end in (None, task.position) else self.place(task.end, f"{task.name}:end")

    def trip(self, robot: ScheduleRobot) -> tuple[Place, Place | None]:
        """Returns a robot's start, and its end if it has one.

        A matrix may label the robot by its name, by the name of its counted entry, or by its kind.
        """
        names, label, end_label = [robot.name], robot.name, None
        if (matrix := self.matrices.get(robot.profile)) is not None:
            entry = re.sub(r"-\d+$", "", robot.name)
            names += [robot.name if entry in self._names else entry, robot.kind or robot.name]
            label = next((name for name in names if name in matrix), robot.name)
            own = names if isinstance(robot.position, str) else names[: names.index(label) + 1]
            end_label = next((f"{name}:end" for name in own if f"{name}:end" in matrix.goals), None)
        start = self.place(robot.position, label)
        if not robot.returns:
            return start, None
        if robot.end in (None, robot.position):
            return start, Place(end_label or start.label, start.point)
        return start, self.place(robot.end, end_label or f"{label}:end")

    def position_of(self, robot: ScheduleRobot, place: Place) -> Position:
        """Returns the place's coordinates, or its label if it has none or the robot travels by a matrix or on lanes."""
        return place.label if self.ways_of(robot).goes_by_labels or not place.point else place.point

    def distance(self, robot: ScheduleRobot, origin: Place, goal: Place | None) -> float:
        """Returns the length of the way, which is infinite if there is no way."""
        return 0.0 if goal is None or goal == origin else self.ways_of(robot).length(origin, goal)

    def timed_length(self, robot: ScheduleRobot, origin: Place, goal: Place | None) -> float:
        """Returns the distance that the robot would cover at its own speed in the time that the way takes."""
        return 0.0 if goal is None or goal == origin else self.ways_of(robot).timed_length(origin, goal)

    def time(self, robot: ScheduleRobot, origin: Place, goal: Place | None) -> float:
        return self.timed_length(robot, origin, goal) / robot.speed

    def way(self, robot: ScheduleRobot, origin: Place, goal: Place | None) -> Way:
        length = self.distance(robot, origin, goal)
        is_slowed = self.layout or self.servers
        return Way(length, self.time(robot, origin, goal) if is_slowed else length / robot.speed)

    def between(self, origin: Point, goal: Point, share: float) -> Point:
        """Returns the point at this share of the straight way from `origin` to `goal`."""
        return self.straight.between(origin, goal, share)

    def extent(self) -> float:
        """Returns the diagonal of the bounding box of all places that have coordinates."""
        scenario = self.scenario
        sites: list[Site] = [*scenario.tasks, *scenario.chargers, *scenario.depots, *scenario.parking]
        positions = [*(robot.position for robot in scenario.robots), *(site.position for site in sites)]
        points = [point for position in positions if (point := self.place(position, "").point)]
        if not points or all(self.ways_of(robot).goes_by_labels for robot in scenario.robots):
            return 0.0
        xs, ys = zip(*points)
        return self.straight.length(Place("", (min(xs), min(ys))), Place("", (max(xs), max(ys))))
