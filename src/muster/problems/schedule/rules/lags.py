"""A task comes `after` others, perhaps with a least and a most time in between."""

import graphlib
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from muster.arithmetic import is_late
from muster.files.errors import unknown
from muster.files.schema import Invalid, Many, Name, NonNegative, Schema
from muster.problems.measured import Measured
from muster.problems.schedule.earliest import Contradiction, Gap, earliest_starts
from muster.problems.schedule.fields import NAME, Task, Unit
from muster.problems.schedule.rules.rule import At, Begun, Rule


class Lag(Schema):
    """The least and the most time from an earlier task to the start of the task that comes after it."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    task: Name = Field(description="The name of the earlier task.")
    min: Annotated[NonNegative, Unit.DURATION] = Field(
        default=0, description="The least time until the later task starts."
    )
    max: Annotated[NonNegative | None, Unit.DURATION] = Field(
        default=None, description="The most time until the later task starts. Keeping it may delay the earlier task."
    )
    from_: Annotated[
        Literal["finish", "start"],
        Field(
            alias="from", description="Whether the time counts from the `finish` or the `start` of the earlier task."
        ),
    ] = "finish"

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise Invalid(
                f"found {self.max:.10g}, which is less than the `min` of {self.min:.10g} after {self.task!r}", "max"
            )
        return self

    def between_starts(self, duration: float) -> tuple[float, float]:
        """Returns the least and the most time from start to start, given the duration of the earlier task."""
        offset = duration if self.from_ == "finish" else 0
        return offset + self.min, math.inf if self.max is None else offset + self.max


def _as_lag(given: Any) -> Any:
    """Reads an entry of `after`. A lag that says no more than a name is kept as that name."""
    if not isinstance(given, dict | Lag):
        return NAME.validate_python(str(given).strip() if isinstance(given, str | int | float) else given)
    lag = Lag.model_validate(given)
    return lag.task if lag == Lag(task=lag.task) else lag


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | dict | Lag) else given


class TaskFields(Task):
    after: Annotated[Many[Annotated[str | Lag, BeforeValidator(_as_lag)]], BeforeValidator(_as_list)] = Field(
        default=(),
        description="The tasks that have to finish before this one starts. Each is a name, or a lag such as `{task: "
        "survey, max: 2 h}`. If one of them is left out, so is this task.",
    )

    @property
    def lags(self) -> list[Lag]:
        return [Lag(task=entry) if isinstance(entry, str) else entry for entry in self.after]

    @property
    def predecessors(self) -> list[str]:
        return [entry if isinstance(entry, str) else entry.task for entry in self.after]


def task_order(tasks: Sequence[TaskFields]) -> list[int]:
    """Returns the tasks' indices in topological order. Predecessors that are not among them do not count."""
    index = {task.name: number for number, task in enumerate(tasks)}
    graph = {number: [index[name] for name in task.predecessors if name in index] for number, task in enumerate(tasks)}
    return list(graphlib.TopologicalSorter(graph).static_order())


def gaps(tasks: Sequence[TaskFields]) -> list[Gap]:
    """Returns the lags among these tasks as gaps between starts: each `min` in order, then each `max` in reverse."""
    by_name = {task.name: task for task in tasks}
    forward, backward = [], []
    for task in (tasks[number] for number in task_order(tasks)):
        for lag in (lag for lag in task.lags if lag.task in by_name):
            least = lag.between_starts(by_name[lag.task].shortest)[0]
            most = lag.between_starts(by_name[lag.task].longest)[1]
            forward.append((lag.task, task.name, least))
            if most < math.inf:
                backward.append((task.name, lag.task, -most))
    return forward + backward[::-1]


def features_in_use(tasks: Sequence[TaskFields]) -> dict[str, str]:
    """Returns the fields of lags that are in use, in the form of `Scenario._features`."""
    used: dict[str, str] = {}
    for task in tasks:
        for lag in (entry for entry in task.after if isinstance(entry, Lag)):
            for name in lag.model_dump(exclude_defaults=True, exclude={"task"}, by_alias=True):
                used.setdefault(f"tasks.after.{name}", repr(task.name))
    return used


class Lags(Rule):
    task_fields = TaskFields
    other_features = ("tasks.after.min", "tasks.after.max", "tasks.after.from")

    def require_consistent(self, scenario: Measured) -> None:
        if not any(task.predecessors for task in scenario.tasks):
            return
        index = {task.name: number for number, task in enumerate(scenario.tasks)}
        for number, task in enumerate(scenario.tasks):
            if unknown_names := [name for name in task.predecessors if name not in index]:
                raise Invalid(unknown("task", unknown_names[0], index), "tasks", number, "after")
        try:
            earliest_starts(dict.fromkeys(index, 0.0), gaps(scenario.tasks))
        except graphlib.CycleError as error:
            cycle = [scenario.tasks[number].name for number in error.args[1]]
            message = f"a cycle in `after`: {' before '.join(cycle)}; remove one of these links"
            raise Invalid(message, "tasks", index[cycle[0]], "after") from None
        except Contradiction as error:
            message = f"the lags of {error.circle} contradict each other; raise a `max`, or lower a `min` or a duration"
            raise Invalid(message, "tasks", index[error.first], "after") from None

    def window(self, task: TaskFields, begun: Mapping[str, Begun]) -> tuple[float, float]:
        opens, closes = 0.0, math.inf
        for _, earliest, latest in _spans_after(task, begun):
            opens = max(opens, earliest)
            closes = min(closes, latest)
        return opens, closes

    def check_team(self, task: TaskFields, team: Sequence[Any], planned: Collection[str]) -> Iterator[str]:
        for name in task.predecessors:
            if team and name not in planned:
                yield f"task {task.name!r} comes after {name!r}, which is left out"

    def check_start(self, task: TaskFields, start: float, begun: Mapping[str, Begun], at: At) -> Iterator[str]:
        """Checks the lags after tasks that have begun. The timetable itself keeps those between the others."""
        for name, _, latest in _spans_after(task, begun):
            if is_late(start, latest):
                yield f"task {task.name!r} starts at {at(start)}, but its lag after {name!r} ends at {at(latest)}"


def _spans_after(task: TaskFields, begun: Mapping[str, Begun]) -> Iterator[tuple[str, float, float]]:
    """Yields, for each predecessor that has begun, its name and the earliest and latest start that it allows."""
    for lag in task.lags:
        if earlier := begun.get(lag.task):
            least, most = lag.between_starts(earlier.duration)
            yield lag.task, earlier.start + least, earlier.start + most
