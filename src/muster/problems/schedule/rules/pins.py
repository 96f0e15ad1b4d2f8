"""A task may be pinned to its `robots`, or to its `start`."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import ValidationInfo, model_validator

from muster.arithmetic import is_late
from muster.files.errors import unknown
from muster.files.schema import Invalid, Many, Name, NonNegative, OneOrMany, unstated
from muster.problems.measured import Measured, units_of
from muster.problems.scenario import ValidationContext, overnight_advice, require_coverable
from muster.problems.schedule.earliest import earliest_starts
from muster.problems.schedule.fields import Robot, Unit
from muster.problems.schedule.rules import lags, skills, windows
from muster.problems.schedule.rules.rule import At, Begun, Rule


class TaskFields(windows.TaskFields, skills.TaskFields):
    robots: Annotated[Many[Name], OneOrMany] = unstated(
        (), description="Pins the task's whole team to the robots of these names."
    )
    start: Annotated[NonNegative | None, Unit.OPENING] = unstated(
        None, description="Pins the task's start to this time."
    )

    @model_validator(mode="after")
    def _check_pins(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        if self.start is not None and self.start < self.release:
            problem = f"found {at(self.start)}, which is before its `release` at {at(self.release)}"
            raise Invalid(problem + overnight_advice(info), "start")
        if self.start is not None and is_late(self.start, self.closes):
            raise Invalid(f"found {at(self.start)}, but it has to start by {at(self.closes)}", "start")
        if len(set(self.robots)) < len(self.robots):
            raise Invalid(f"found {', '.join(self.robots)}; name each robot once", "robots")
        if self.robots and len(self.robots) < self.team_size:
            problem = f"it is pinned to {', '.join(self.robots)}, but its `team_size` is {self.team_size}"
            raise Invalid(problem, "robots")
        return self

    @property
    def opens(self) -> float:
        return max(super().opens, self.start or 0)

    @property
    def closes(self) -> float:
        return min(super().closes, math.inf if self.start is None else self.start)

    @property
    def is_pinned(self) -> bool:
        return bool(self.robots) or self.start is not None


class Pins(Rule):
    task_fields = TaskFields

    def require_consistent(self, scenario: Measured) -> None:
        tasks = scenario.tasks
        if all(task.start is None for task in tasks):
            return
        index = {task.name: number for number, task in enumerate(tasks)}
        at = units_of(scenario).exactly_at
        bound = _bound_to_be_done(tasks)
        gaps = [gap for gap in lags.gaps(tasks) if gap[0] in bound and gap[1] in bound]
        starts, causes = earliest_starts({task.name: task.opens for task in tasks}, gaps)
        for task in (task for task in tasks if is_late(starts[task.name], task.closes)):
            source = task.name
            while source in causes:
                source = causes[source]
            pinned = task if task.start is not None else tasks[index[source]]
            if pinned.start is not None:
                message = f"the pin cannot hold: {task.name!r} has to start by {at(task.closes)}"
                message += f", but its lags from {source!r} put it at {at(starts[task.name])}"
                raise Invalid(message, "tasks", index[pinned.name], "start")

    def require_staffed(self, scenario: Measured) -> None:
        robots = {robot.name: robot for robot in scenario.robots}
        for number, task in enumerate(scenario.tasks):
            if unknown_names := [name for name in task.robots if name not in robots]:
                raise Invalid(unknown("robot", unknown_names[0], robots), "tasks", number, "robots")
            if task.robots:
                team = [robots[name] for name in task.robots]
                require_coverable(team, {number: task}, f"the team that it is pinned to ({', '.join(task.robots)})")

    def check_team(self, task: TaskFields, team: Sequence[Robot], planned: Collection[str]) -> Iterator[str]:
        members = [robot.name for robot in team]
        if members and task.robots and set(members) != set(task.robots):
            yield f"task {task.name!r} is pinned to {', '.join(task.robots)}, but its team is {', '.join(members)}"

    def check_start(self, task: TaskFields, start: float, begun: Mapping[str, Begun], at: At) -> Iterator[str]:
        if is_late(start, task.start):
            yield f"task {task.name!r} starts at {at(start)}, but its `start` is pinned to {at(task.start)}"


def _bound_to_be_done(tasks: Sequence[Any]) -> set[str]:
    """Returns the tasks that every plan does: required ones, those with a pinned start, and their predecessors."""
    bound = {task.name for task in tasks if task.start is not None or task.is_required}
    for number in reversed(lags.task_order(tasks)):
        if tasks[number].name in bound:
            bound.update(tasks[number].predecessors)
    return bound
