"""Where things are, and how far it is between them for each robot."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from muster.arithmetic import EARTH_RADIUS
from muster.files.errors import unknown
from muster.files.matrix import Matrix
from muster.files.schema import Invalid
from muster.problems.scenario import Point
from muster.problems.schedule.entries import ScheduleEntries, ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Position, Site
from muster.problems.schedule.strays import find_stray, on_unit_sphere
from muster.progress import notice


class Place(NamedTuple):
    label: str  # in the matrices
    point: tuple[float, float] | None

    @property
    def spot(self) -> object:
        """Equal for two names of one place."""
        return self.point or self.label


class Atlas:
    def __init__(self, scenario: ScheduleEntries) -> None:
        self.scenario = scenario
        # Under None stands the matrix of the robots without a profile.
        self.matrices: dict[str | None, Matrix] = {name: Matrix.of(each) for name, each in scenario.profiles.items()}
        if scenario.distances is not None:
            self.matrices[None] = Matrix.of(scenario.distances)
        self._names = {entry.name for entry in (*scenario.robots, *scenario.tasks)} if self.matrices else set()

    def place(self, position: Position | None, label: str) -> Place:
        """The `label` counts unless the position is itself a name."""
        return (
            Place(position, self.scenario.places.get(position)) if isinstance(position, str) else Place(label, position)
        )

    def site(self, task: Site) -> Place:
        return self.place(task.position, task.name)

    def exit(self, task: ScheduleTask) -> Place:
        return self.site(task) if task.end in (None, task.position) else self.place(task.end, f"{task.name}:end")

    def trip(self, robot: ScheduleRobot) -> tuple[Place, Place | None]:
        """A robot's start, and its end if it has one. A matrix knows it by its name, its entry's, or its kind."""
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

    def knows(self, robot: ScheduleRobot, place: Place) -> bool:
        matrix = self.matrices.get(robot.profile)
        return place.point is not None if matrix is None else place.label in matrix or place.label in matrix.goals

    def distance(self, robot: ScheduleRobot, origin: Place, goal: Place | None) -> float:
        """Infinite where there is no way."""
        if goal is None or goal == origin:
            return 0.0
        if (matrix := self.matrices.get(robot.profile)) is not None:
            length = matrix.between(origin.label, goal.label)
            return math.inf if math.isnan(length) else length
        if origin.point is None or goal.point is None:
            return math.inf
        if self.scenario.coordinates == "xy":
            return math.dist(origin.point, goal.point)
        lat_a, lon_a, lat_b, lon_b = map(math.radians, (*origin.point, *goal.point))
        haversine = (
            math.sin((lat_b - lat_a) / 2) ** 2 + math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
        )
        return 2 * EARTH_RADIUS * math.asin(min(1, math.sqrt(haversine)))

    def between(self, origin: Point, goal: Point, share: float) -> Point:
        """The point that is so far along the shortest way."""
        ends = np.array([origin, goal])
        if self.scenario.coordinates == "xy":
            x, y = (ends[0] + share * (ends[1] - ends[0])).tolist()
            return x, y
        a, b = on_unit_sphere(ends)
        angle = 2 * math.asin(min(1, math.dist(a, b) / 2))
        x, y, z = math.sin((1 - share) * angle) * a + math.sin(share * angle) * b
        return math.degrees(math.atan2(z, math.hypot(x, y))), math.degrees(math.atan2(y, x))

    def extent(self) -> float:
        """The distance across all that has coordinates."""
        scenario = self.scenario
        sites: list[Site] = [*scenario.tasks, *scenario.chargers, *scenario.depots, *scenario.parking]
        positions = [*(robot.position for robot in scenario.robots), *(site.position for site in sites)]
        points = [point for position in positions if (point := self.place(position, "").point)]
        rover = next((robot for robot in scenario.robots if robot.profile not in self.matrices), None)
        if not (points and rover):
            return 0.0
        xs, ys = zip(*points)
        return self.distance(rover, Place("", (min(xs), min(ys))), Place("", (max(xs), max(ys))))

    def lacks_a_way(self) -> bool:
        """Whether some robot has no way along a leg that it might want."""
        blocked = [profile for profile, matrix in self.matrices.items() if np.isinf(matrix.entries).any()]
        return any(np.isinf(self.matrices[each].part(*legs)).any() for each in blocked for legs in self._legs(each))

    def require_complete(self, notices: bool = True) -> None:
        """Every place is known, and every leg that a plan might have."""
        scenario = self.scenario
        for robot in scenario.robots:
            if robot.profile is not None and robot.profile not in scenario.profiles:
                raise Invalid(
                    f"robot {robot.name!r} has an {unknown('profile', robot.profile, scenario.profiles)}", "robots"
                )
        self._require_positions()
        for robot in scenario.robots:
            if robot.profile not in self.matrices and "speed" not in robot.model_fields_set:
                raise Invalid(
                    f"robot {robot.name!r} has no `speed`; it is required, unless it travels by a matrix", "robots"
                )
        for profile in self.matrices:
            if any(robot.profile == profile for robot in scenario.robots):
                self._require_legs(profile, notices)
            elif notices:
                notice(
                    f"{scenario.name}: no robot travels by {f'the profile {profile!r}' if profile else '`distances`'}"
                )

    def _require_positions(self) -> None:
        scenario = self.scenario
        known = dict.fromkeys(
            [*scenario.places, *(label for each in self.matrices.values() for label in (*each, *each.goals))]
        )
        rovers = [robot.name for robot in scenario.robots if robot.profile not in self.matrices]
        # Robots have been multiplied by their counts, so they are named here, not pointed at.
        entries: list[tuple[str, ScheduleRobot | Site, tuple[str | int, ...], bool]] = [
            *(
                (f"robot {each.name!r}", each, ("robots",), each.profile not in self.matrices)
                for each in scenario.robots
            ),
            *((f"task {each.name!r}", each, ("tasks", n), bool(rovers)) for n, each in enumerate(scenario.tasks)),
            *(
                (f"charger {each.name!r}", each, ("chargers", n), bool(rovers))
                for n, each in enumerate(scenario.chargers)
            ),
            *((f"depot {each.name!r}", each, ("depots", n), bool(rovers)) for n, each in enumerate(scenario.depots)),
            *(
                (f"parking {each.name!r}", each, ("parking", n), bool(rovers))
                for n, each in enumerate(scenario.parking)
            ),
        ]
        for name, coordinates in scenario.places.items():
            self._require_degrees(f"place {name!r}", coordinates, ("places", name))
        points: list[tuple[Point, str, tuple[str | int, ...]]] = []
        for owner, entry, location, needs_point in entries:
            end = getattr(entry, "end", None)
            positions = {owner: entry.position} | ({f"the end of {owner}": end} if end else {})
            for what, position in positions.items():
                if isinstance(position, str) and position not in known:
                    raise Invalid(f"{what} is at an {unknown('place', position, known)}", *location)
                if (point := self.place(position, "").point) is not None:
                    self._require_degrees(what, point, location)
                    points.append((point, what, location))
                elif needs_point and self.matrices:
                    message = f"robot {rovers[0]!r} has no `profile`, so it travels by coordinates, but {what} has none"
                    raise Invalid(message, *location)
                elif needs_point:
                    raise Invalid(f"{what} has no position; give it one, or give `distances`", *location)
        if scenario.coordinates == "latlon" and rovers and (stray := find_stray([point for point, _, _ in points])):
            _, what, location = points[stray[0]]
            raise Invalid(f"{what} {stray[1]}", *location)

    def _require_degrees(self, what: str, point: Sequence[float], location: tuple[str | int, ...]) -> None:
        for axis, degrees, most in zip(("latitude", "longitude"), point, (90, 180)):
            if self.scenario.coordinates == "latlon" and abs(degrees) > most:
                accepted = f"accepted: -{most} to {most}. A position is [latitude, longitude], in that order"
                raise Invalid(f"{what} has {axis} {degrees:g}; {accepted}", *location)

    def _require_legs(self, profile: str | None, notices: bool) -> None:
        scenario, matrix = self.scenario, self.matrices[profile]
        location = ("distances",) if profile is None else ("profiles", profile)
        robots, tasks = (
            {each.name for each in table if not isinstance(each.position, str)}
            for table in (scenario.robots, scenario.tasks)
        )
        if clash := robots & tasks:
            raise Invalid(f"{min(clash)!r} names both a robot and a task, so its label is ambiguous", *location)
        wanted = set()
        for origins, goals in self._legs(profile):
            for origin in (origin for origin in origins if origin not in matrix and set(goals) - {origin}):
                raise Invalid(f"there is no row for {origin!r}; each robot and task needs one", *location)
            if (missing := np.isnan(matrix.part(origins, goals))).any():
                row, column = divmod(int(missing.argmax()), len(goals))
                message = f"the distance from {origins[row]!r} to {goals[column]!r} is missing; write null for no way"
                raise Invalid(message, *location)
            wanted |= {*origins, *goals}
        for label in sorted(matrix.goals.keys() - wanted):
            if ":" in label and notices:
                notice(f"{scenario.name}: `{location[0]}` has the label {label!r}, which is no robot's `<name>:end`")

    def _legs(self, profile: str | None) -> Iterator[tuple[list[str], list[str]]]:
        """Blocks of origins and goals. A profile need not know the tasks that its robots are of no use to."""
        robots = [robot for robot in self.scenario.robots if robot.profile == profile]
        skills = {skill for robot in robots for skill in robot.skills}
        tasks = [
            task for task in self.scenario.tasks if profile is None or not task.needs or skills & task.needs.keys()
        ]
        trips = dict.fromkeys((start.label, end and end.label) for start, end in map(self.trip, robots))
        sites, exits = ([*dict.fromkeys(side(task).label for task in tasks)] for side in (self.site, self.exit))
        stations = [self.site(each).label for each in self.scenario.depots if any(robot.capacity for robot in robots)]
        stations += [self.site(each).label for each in self.scenario.chargers if any(map(each.serves, robots))]
        stations += [self.site(each).label for each in self.scenario.parking]
        sites, exits = ([*dict.fromkeys([*labels, *stations])] for labels in (sites, exits))
        yield [*dict.fromkeys(start for start, _ in trips)], sites
        yield exits, [*dict.fromkeys([*sites, *(end for _, end in trips if end)])]
        carries = dict.fromkeys((self.site(task).label, self.exit(task).label) for task in tasks if task.end)
        yield from (([origin], [goal]) for origin, goal in (*trips, *carries) if goal and goal != origin)
