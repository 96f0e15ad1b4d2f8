"""Validates that a scenario says where each of its places is, and how far it is between them."""

from collections.abc import Iterator, Sequence

import numpy as np

from muster.files.errors import InputError, unknown
from muster.files.schema import Invalid
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleEntries, ScheduleRobot
from muster.problems.schedule.fields import Site
from muster.problems.schedule.lanes.requirements import require_fit
from muster.problems.schedule.mistyped_places import find_mistyped
from muster.problems.schedule.travel import Point
from muster.progress import notice


class PlaceValidator:
    def __init__(self, scenario: ScheduleEntries) -> None:
        self.scenario, self.atlas = scenario, Atlas(scenario)

    def lacks_a_way(self) -> bool:
        """Returns whether a matrix has no way along some leg that a robot might need."""
        blocked = [profile for profile, matrix in self.atlas.matrices.items() if np.isinf(matrix.entries).any()]
        return any(
            np.isinf(self.atlas.matrices[each].part(*legs)).any() for each in blocked for legs in self._legs(each)
        )

    def require_complete(self, notices: bool = True, is_under_way: bool = False) -> None:
        """Raises `Invalid` unless every place is known, and every leg that a plan might have. Fetches ways on roads."""
        scenario = self.scenario
        for robot in scenario.robots:
            if robot.profile is not None and robot.profile not in scenario.profiles:
                raise Invalid(
                    f"robot {robot.name!r} has an {unknown('profile', robot.profile, scenario.profiles)}", "robots"
                )
        if scenario.layout:
            require_fit(scenario, self.atlas, is_under_way)
        else:
            self._require_positions()
        for robot in scenario.robots:
            if (
                robot.profile not in (*self.atlas.matrices, *self.atlas.servers)
                and "speed" not in robot.model_fields_set
            ):
                raise Invalid(
                    f"robot {robot.name!r} has no `speed`; it is required, unless it travels by a matrix", "robots"
                )
        for profile in self.atlas.matrices:
            if any(robot.profile == profile for robot in scenario.robots):
                self._require_legs(profile, notices)
            elif notices:
                notice(
                    f"{scenario.name}: no robot travels by {f'the profile {profile!r}' if profile else '`distances`'}"
                )
        for profile in self.atlas.servers:
            self._fetch_roads(profile)

    def _fetch_roads(self, profile: str | None) -> None:
        from muster.problems.schedule.roads.ways import road_map  # few scenarios need HTTP or SQLite

        scenario, atlas = self.scenario, self.atlas
        robots = [robot for robot in scenario.robots if robot.profile == profile]
        places = {f"task {task.name!r}": atlas.site(task) for task in scenario.tasks}
        places |= {f"the end of task {task.name!r}": atlas.exit(task) for task in scenario.tasks if task.end}
        places |= {repr(site.name): atlas.site(site) for site in (*scenario.stations.values(), *scenario.parking)}
        for robot in robots:
            start, end = atlas.trip(robot)
            places |= {f"robot {robot.name!r}": start, f"the end of robot {robot.name!r}": end or start}
        try:
            if robots:
                road_map(atlas.servers[profile]).fetch(
                    {what: each.point for what, each in places.items() if each.point}
                )
        except InputError as error:
            raise Invalid(str(error), *(("profiles", profile) if profile else ("roads",))) from None

    def _require_positions(self) -> None:
        scenario = self.scenario
        known = dict.fromkeys(
            [*scenario.places, *(label for each in self.atlas.matrices.values() for label in (*each, *each.goals))]
        )
        # The robots that have no matrix travel by coordinates.
        no_matrix = [robot.name for robot in scenario.robots if robot.profile not in self.atlas.matrices]
        # Robots have been expanded by their counts, so an error names a robot and gives no index into the file.
        entries: list[tuple[str, ScheduleRobot | Site, tuple[str | int, ...], bool]] = [
            *(
                (f"robot {each.name!r}", each, ("robots",), each.profile not in self.atlas.matrices)
                for each in scenario.robots
            ),
            *((f"task {each.name!r}", each, ("tasks", n), bool(no_matrix)) for n, each in enumerate(scenario.tasks)),
            *(
                (f"charger {each.name!r}", each, ("chargers", n), bool(no_matrix))
                for n, each in enumerate(scenario.chargers)
            ),
            *((f"depot {each.name!r}", each, ("depots", n), bool(no_matrix)) for n, each in enumerate(scenario.depots)),
            *(
                (f"parking {each.name!r}", each, ("parking", n), bool(no_matrix))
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
                if (point := self.atlas.place(position, "").point) is not None:
                    self._require_degrees(what, point, location)
                    points.append((point, what, location))
                elif needs_point and self.atlas.matrices:
                    message = (
                        f"robot {no_matrix[0]!r} has no `profile`, so it travels by coordinates, but {what} has none"
                    )
                    raise Invalid(message, *location)
                elif needs_point:
                    raise Invalid(f"{what} has no position; give it one, or give `distances`", *location)
        if (
            scenario.coordinates == "latlon"
            and no_matrix
            and (mistyped := find_mistyped([point for point, _, _ in points]))
        ):
            _, what, location = points[mistyped[0]]
            raise Invalid(f"{what} {mistyped[1]}", *location)

    def _require_degrees(self, what: str, point: Sequence[float], location: tuple[str | int, ...]) -> None:
        for axis, degrees, most in zip(("latitude", "longitude"), point, (90, 180)):
            if self.scenario.coordinates == "latlon" and abs(degrees) > most:
                accepted = f"accepted: -{most} to {most}. A position is [latitude, longitude], in that order"
                raise Invalid(f"{what} has {axis} {degrees:g}; {accepted}", *location)

    def _require_legs(self, profile: str | None, notices: bool) -> None:
        scenario, matrix = self.scenario, self.atlas.matrices[profile]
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
        """Yields the blocks of origins and goals that a profile's matrix has to cover.

        A profile need not cover a task that needs none of its robots' skills.
        """
        robots = [robot for robot in self.scenario.robots if robot.profile == profile]
        skills = {skill for robot in robots for skill in robot.skills}
        tasks = [
            task for task in self.scenario.tasks if profile is None or not task.needs or skills & task.needs.keys()
        ]
        trips = dict.fromkeys((start.label, end and end.label) for start, end in map(self.atlas.trip, robots))
        sites, exits = (
            [*dict.fromkeys(side(task).label for task in tasks)] for side in (self.atlas.site, self.atlas.exit)
        )
        stations = [
            self.atlas.site(each).label for each in self.scenario.depots if any(robot.capacity for robot in robots)
        ]
        stations += [self.atlas.site(each).label for each in self.scenario.chargers if any(map(each.serves, robots))]
        stations += [self.atlas.site(each).label for each in self.scenario.parking]
        sites, exits = ([*dict.fromkeys([*labels, *stations])] for labels in (sites, exits))
        yield [*dict.fromkeys(start for start, _ in trips)], sites
        yield exits, [*dict.fromkeys([*sites, *(end for _, end in trips if end)])]
        carries = dict.fromkeys(
            (self.atlas.site(task).label, self.atlas.exit(task).label) for task in tasks if task.end
        )
        yield from (([origin], [goal]) for origin, goal in (*trips, *carries) if goal and goal != origin)
