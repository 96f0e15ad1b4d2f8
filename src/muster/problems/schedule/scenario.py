"""Schedule scenarios and plans, as users write them."""

import graphlib
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from muster.files.errors import InputError, unknown
from muster.files.matrix import Matrix
from muster.files.schema import Invalid, Many, Name, NonNegative, OneOrMany, Positive, Schema
from muster.files.sheets import Row
from muster.problems.plan import Plan
from muster.problems.scenario import Counted, Named, Point, Scenario, Skills, require_coverable, require_unique
from muster.progress import notice

UNASSIGNED = "(unassigned)"  # stands for the robot, in a sheet


class ScheduleRobot(Counted):
    position: Point | None = None
    end: Point | None = None
    speed: Annotated[Positive, Field(ge=1e-12)]
    skills: Skills = Field(default_factory=dict)
    available_from: NonNegative = 0


class ScheduleTask(Named):
    position: Point | None = None
    needs: Skills = Field(default_factory=dict)
    duration: NonNegative
    after: Annotated[Many[Name], OneOrMany] = ()
    release: NonNegative = 0


class ScheduleScenario(Scenario):
    world: Literal["schedule"] = "schedule"
    coordinates: Literal["xy", "latlon"] = "xy"
    distances: Matrix | None = Field(default=None, description="From, then to.")
    limit: Positive | None = None
    robots: Many[ScheduleRobot]
    tasks: Many[ScheduleTask]

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if not self.tasks:
            raise Invalid("found no tasks; at least one is needed", "tasks")
        require_unique([(("tasks", index), task.name) for index, task in enumerate(self.tasks)])
        self._check_precedence()
        self._check_positions()
        if self.distances is not None:
            self._check_distances(self.distances)
        require_coverable(self.robots, self.tasks)
        return self

    def _check_precedence(self) -> None:
        index = {task.name: number for number, task in enumerate(self.tasks)}
        for number, task in enumerate(self.tasks):
            for name in task.after:
                if name not in index:
                    raise Invalid(unknown("task", name, index), "tasks", number, "after")
        try:
            graphlib.TopologicalSorter({task.name: task.after for task in self.tasks}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            message = f"a cycle in `after`: {' before '.join(cycle)}; remove one of these links"
            raise Invalid(message, "tasks", index[cycle[0]], "after") from None

    def _check_positions(self) -> None:
        # Robots have been multiplied by their counts, so they are named here, not pointed at.
        places = [(f"robot {robot.name!r}", robot.position, ("robots",)) for robot in self.robots]
        places += [(f"the end of robot {r.name!r}", r.end, ("robots",)) for r in self.robots if r.end]
        tasks = [(f"task {task.name!r}", task.position, ("tasks", n)) for n, task in enumerate(self.tasks)]
        for what, point, location in [*places, *tasks]:
            if point is None and self.distances is None:
                raise Invalid(f"{what} has no position; give it one, or give `distances`", *location)
            for axis, degrees, most in zip(("latitude", "longitude"), point or (), (90, 180)):
                if self.coordinates == "latlon" and abs(degrees) > most:
                    accepted = f"accepted: -{most} to {most}. A position is [latitude, longitude], in that order"
                    raise Invalid(f"{what} has {axis} {degrees:g}; {accepted}", *location)

    def _check_distances(self, distances: Matrix) -> None:
        tasks = [task.name for task in self.tasks]
        if clash := set(tasks) & {robot.name for robot in self.robots}:
            raise Invalid(f"{min(clash)!r} names both a robot and a task, so its label is ambiguous", "distances")
        trips = sorted({self.labels(robot) for robot in self.robots})
        starts, ends = (list(dict.fromkeys(side)) for side in zip(*trips))
        for origin in (origin for origin in (*starts, *tasks) if origin not in distances):
            raise Invalid(f"there is no row for {origin!r}; each robot and task needs one", "distances")
        for origins, goals in [(starts, tasks), (tasks, tasks + ends)]:
            if (missing := np.isnan(distances.part(origins, goals))).any():
                row, column = divmod(int(missing.argmax()), len(goals))
                raise Invalid(f"the distance from {origins[row]!r} to {goals[column]!r} is missing", "distances")
        for start, end in trips:
            if start != end and np.isnan(distances.between(start, end)):
                raise Invalid(f"the distance from {start!r} to {end!r} is missing", "distances")
        for label in sorted(distances.goals.keys() - {*tasks, *starts, *ends}):
            if ":" in label:
                notice(f"{self.name}: `distances` has the label {label!r}, which is no robot's `<name>:end`")

    def labels(self, robot: ScheduleRobot) -> tuple[str, str]:
        """What `distances` calls a robot's start and end: its own name, its entry's before counting, or its kind."""
        if self.distances is None:
            return robot.name, robot.name
        entry = re.sub(r"-\d+$", "", robot.name)
        names = [robot.name, robot.name if entry in self._names else entry, robot.kind or robot.name]
        start = next((name for name in names if name in self.distances), robot.name)
        for name in names[: names.index(start) + 1]:
            if f"{name}:end" in self.distances.goals:
                return start, f"{name}:end"
        return start, start if robot.end in (None, robot.position) else f"{start}:end"

    @cached_property
    def _names(self) -> set[str]:
        return {entry.name for entry in (*self.robots, *self.tasks)}

    @cached_property
    def task_order(self) -> list[int]:
        """The tasks' indices, each after those that it has to follow."""
        index = {task.name: number for number, task in enumerate(self.tasks)}
        graph = {number: [index[name] for name in task.after] for number, task in enumerate(self.tasks)}
        return list(graphlib.TopologicalSorter(graph).static_order())


class Visit(Schema):
    task: Name
    arrive: float | None = None
    start: float | None = None
    finish: float | None = None


def _as_visit(visit: Any) -> Any:
    return {"task": visit} if isinstance(visit, str | int) else visit


class SchedulePlan(Plan):
    sheet_columns = ("robot", *Visit.model_fields)
    sheet_keys = ("robot", "task")

    routes: dict[
        Name, Annotated[tuple[Annotated[Visit, BeforeValidator(_as_visit)], ...], BeforeValidator(lambda r: r or ())]
    ]
    unassigned: dict[Name, str] = Field(default_factory=dict, description="Why each task is left out.")

    def task_names(self) -> dict[str, list[str]]:
        return {robot: [visit.task for visit in route] for robot, route in self.routes.items()}

    def sheet_rows(self) -> list[Sequence[object]]:
        visits = [(robot, *visit.model_dump().values()) for robot, route in self.routes.items() for visit in route]
        return [*visits, *((UNASSIGNED, task) for task in self.unassigned)]

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        routes: dict[str, list[dict[str, str]]] = {}
        unassigned = {}
        for row in rows:
            visit = dict(row.cells)
            if "robot" not in visit:
                raise InputError(f"{row.place}: the robot is missing; name it in every row")
            if visit["robot"].casefold() == UNASSIGNED and "task" in visit:
                unassigned[visit["task"]] = ""
                continue
            route = routes.setdefault(visit.pop("robot"), [])
            if visit:
                route.append(visit)
        return {"routes": routes, "unassigned": unassigned}
