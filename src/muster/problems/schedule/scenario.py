"""A schedule scenario, and what makes its parts fit together."""

import graphlib
import math
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, SerializerFunctionWrapHandler, ValidationInfo, model_serializer, model_validator

from muster.arithmetic import leeway
from muster.files.errors import unknown
from muster.files.matrix import Matrix
from muster.files.schema import Invalid, Many, Name, Positive, unstated
from muster.problems.measured import Measured, units_of
from muster.problems.scenario import (
    Point,
    Reading,
    feature_set,
    require_coverable,
    require_few_skills,
    require_unique,
)
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.breaks import Trip, in_order
from muster.problems.schedule.earliest import Contradiction, Gap, earliest_starts
from muster.problems.schedule.entries import Lag, Objective, ScheduleRobot, ScheduleTask
from muster.progress import notice

MAX_PROFILES = 16
LEAST_MAKESPAN = Objective(makespan=1)
SOON_AND_ON_TIME = Objective(makespan=1, lateness=1)  # the default, if a task has a `due`
# What the simulator knows. A scenario with more is a working day.
BASIC_FEATURES = feature_set(
    scenario="world name coordinates distances places limit robots tasks",
    robots="name kind position end speed skills available_from",
    tasks="name position needs duration after release",
)

if TYPE_CHECKING:
    Distances = Mapping[str, Mapping[str, float | None]]  # from, then to
else:
    Distances = Matrix


class ScheduleScenario(Measured):
    world: Literal["schedule"] = "schedule"
    coordinates: Literal["xy", "latlon"] = "xy"
    distances: Distances | None = Field(default=None, description="From, then to.")
    limit: Positive | None = None
    objective: Objective = unstated(LEAST_MAKESPAN)
    places: dict[Name, Point] = unstated({})
    profiles: dict[Name, Distances] = unstated({}, max_length=MAX_PROFILES)
    robots: Many[ScheduleRobot]
    tasks: Many[ScheduleTask]

    @model_validator(mode="after")
    def _check_whole(self, info: ValidationInfo) -> Self:
        require_unique([(("tasks", index), task.name) for index, task in enumerate(self.tasks)])
        self._weigh_lateness()
        self._check_precedence()
        self._check_lags()
        self._check_breaks()
        Atlas(self).require_complete()
        require_few_skills(self.skills)
        try:
            self._check_teams()
        except Invalid:
            # Robots may have left a day that is under way, and their tasks are then done or unassigned.
            if not Reading.of(info).is_under_way:
                raise
            self._is_short_handed = True
        held = {skill for robot in self.robots for skill in robot.skills}
        for skill in sorted(set(self.skills) - held):
            notice(f"{self.name}: some tasks need {skill!r}, which no robot has")
        return self

    def _weigh_lateness(self) -> None:
        if not self._has_dues:
            return
        if "objective" not in self.model_fields_set:
            vars(self)["objective"] = SOON_AND_ON_TIME
        elif not (self.objective.lateness or self.objective.max_lateness):
            notice(f"{self.name}: `due` has no effect on the plan, since the `objective` gives `lateness` no weight")

    @property
    def _has_dues(self) -> bool:
        return any(task.due is not None for task in self.tasks)

    @model_serializer(mode="wrap")
    def _with_its_objective(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """With a `due`, the makespan alone is not the default, so a saved copy has to state it."""
        fields = serialize(self)
        return {"objective": dict(self.objective)} | fields if self._has_dues else fields

    def _check_precedence(self) -> None:
        index = {task.name: number for number, task in enumerate(self.tasks)}
        for number, task in enumerate(self.tasks):
            for name in task.predecessors:
                if name not in index:
                    raise Invalid(unknown("task", name, index), "tasks", number, "after")
        try:
            graphlib.TopologicalSorter({task.name: task.predecessors for task in self.tasks}).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            message = f"a cycle in `after`: {' before '.join(cycle)}; remove one of these links"
            raise Invalid(message, "tasks", index[cycle[0]], "after") from None

    def _check_lags(self) -> None:
        index, gaps = {task.name: number for number, task in enumerate(self.tasks)}, self.gaps()
        try:
            earliest_starts(dict.fromkeys(index, 0.0), gaps)
        except Contradiction as error:
            message = f"the lags of {error.circle} contradict each other; raise a `max`, or lower a `min` or a duration"
            raise Invalid(message, "tasks", index[error.first], "after") from None
        if any(task.start is not None for task in self.tasks):
            self._check_pinned_starts(index, gaps)

    def _check_pinned_starts(self, index: Mapping[str, int], gaps: list[Gap]) -> None:
        """A pinned task takes those that it follows along, but not those that follow it."""
        bound = {task.name for task in self.tasks if task.start is not None or task.prize is None}
        for number in reversed(self.task_order):
            bound.update(self.tasks[number].predecessors if self.tasks[number].name in bound else ())
        at = units_of(self).exactly_at
        floors = {task.name: task.start or task.release for task in self.tasks}
        starts, causes = earliest_starts(floors, [gap for gap in gaps if gap[0] in bound and gap[1] in bound])
        for task in (task for task in self.tasks if starts[task.name] > task.closes + leeway(task.closes)):
            source = task.name
            while source in causes:
                source = causes[source]
            for pinned in (each for each in (task, self.tasks[index[source]]) if each.start is not None):
                message = f"the pin cannot hold: {task.name!r} has to start by {at(task.closes)}"
                message += f", but its lags from {source!r} put it at {at(starts[task.name])}"
                raise Invalid(message, "tasks", index[pinned.name], "start")

    def _check_breaks(self) -> None:
        at = units_of(self).exactly_at
        for robot in (robot for robot in self.robots if robot.breaks):
            ordered = in_order(robot.breaks, robot.available_from)
            for pause, begins in Trip.of(robot.available_from, 0, ordered).late_breaks():
                message = f"robot {robot.name!r} has to start its break {pause.name!r} by {at(pause.latest_start)}"
                raise Invalid(f"{message}, but its other breaks last until {at(begins)}", "robots")

    def _check_teams(self) -> None:
        """An optional task may be beyond the fleet, but not beyond the robots that it is pinned to."""
        robots = {robot.name: robot for robot in self.robots}
        required = {number: task for number, task in enumerate(self.tasks) if task.prize is None}
        require_coverable(self.robots, required)
        for number, task in required.items():
            if task.team_size > len(robots):
                raise Invalid(
                    f"found {task.team_size}, but there are only {len(robots)} robots", "tasks", number, "team_size"
                )
        for number, task in enumerate(self.tasks):
            for name in (name for name in task.robots if name not in robots):
                raise Invalid(unknown("robot", name, robots), "tasks", number, "robots")
            if task.robots:
                team = [robots[name] for name in task.robots]
                require_coverable(team, {number: task}, f"the team that it is pinned to ({', '.join(task.robots)})")

    def gaps(self) -> list[Gap]:
        """What the lags ask of the starts: first each `min`, in order, and then each `max`."""
        durations = {task.name: task.duration for task in self.tasks}
        tasks = [self.tasks[number] for number in self.task_order]
        spans = [(lag.task, task.name, *lag.between_starts(durations[lag.task])) for task in tasks for lag in task.lags]
        backward = [(later, earlier, -most) for earlier, later, _, most in reversed(spans) if most < math.inf]
        return [(earlier, later, least) for earlier, later, least, _ in spans] + backward

    @property
    def skills(self) -> tuple[str, ...]:
        """Every skill that a robot has or a task needs, sorted."""
        return tuple(sorted({*super().skills, *(skill for task in self.tasks for skill in task.needs)}))

    @property
    def first_available(self) -> float:
        """The makespan of a plan in which nobody works or moves."""
        return min(robot.available_from for robot in self.robots)

    @property
    def has_own_cost(self) -> bool:
        """Whether the cost is more than the makespan."""
        return self.objective != LEAST_MAKESPAN or any(task.prize is not None for task in self.tasks)

    @cached_property
    def task_order(self) -> list[int]:
        """The tasks' indices, each after those that it has to follow."""
        index = {task.name: number for number, task in enumerate(self.tasks)}
        graph = {number: [index[name] for name in task.predecessors] for number, task in enumerate(self.tasks)}
        return list(graphlib.TopologicalSorter(graph).static_order())

    def _features(self) -> dict[str, str]:
        used = super()._features()
        for task in (task for task in reversed(self.tasks) if task.after):
            lags = [entry for entry in task.after if isinstance(entry, Lag)]
            fields = {
                name for lag in lags for name in lag.model_dump(exclude_defaults=True, exclude={"task"}, by_alias=True)
            }
            used |= {f"tasks.after.{name}": repr(task.name) for name in sorted(fields)}
        if Atlas(self).lacks_a_way():
            used["distances.no_way"] = "a leg with no way"
        return used if self.tasks else used | {"tasks.empty": "the scenario"}
