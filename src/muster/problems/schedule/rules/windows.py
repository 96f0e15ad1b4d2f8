"""A task starts from its `release` to its `latest_start`, and finishes by its `deadline`."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, model_validator

from muster.arithmetic import is_late, leeway
from muster.files.schema import Invalid, NonNegative, unstated
from muster.problems.scenario import ValidationContext, overnight_advice
from muster.problems.schedule.fields import Task, Unit
from muster.problems.schedule.rules.rule import At, Begun, Hurdle, RoundTrips, Rule


class TaskFields(Task):
    release: Annotated[NonNegative, Unit.OPENING] = Field(
        default=0, description="The earliest time at which the task may start."
    )
    latest_start: Annotated[NonNegative | None, Unit.CLOSING] = unstated(
        None, description="The latest time at which the task may start."
    )
    deadline: Annotated[NonNegative | None, Unit.CLOSING] = unstated(
        None, description="The time by which the task has to finish."
    )

    @model_validator(mode="after")
    def _check_window(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        if self.latest_start is not None and self.latest_start < self.release:
            problem = f"found {at(self.latest_start)}, which is before its `release` at {at(self.release)}"
            raise Invalid(problem + overnight_advice(info), "latest_start")
        if self.deadline is not None and is_late(self.release + self.shortest, self.deadline):
            problem = f"found {at(self.deadline)}, but it takes {self.shortest:.10g}"
            problem += f" from its `release` at {at(self.release)}"
            hint = overnight_advice(info) if self.deadline < self.release else ""
            raise Invalid(problem + hint, "deadline")
        return self

    @property
    def opens(self) -> float:
        """The earliest start that the task's own fields allow."""
        return self.release

    @property
    def closes(self) -> float:
        """The latest start that the task's own fields allow."""
        by_start = math.inf if self.latest_start is None else self.latest_start
        by_finish = math.inf if self.deadline is None else self.deadline - self.shortest
        return min(by_start, by_finish)

    def next_start(self, time: float) -> float:
        """Returns the first start from `time` on that is not between two windows. `appointments` overrides this."""
        return time


class Windows(Rule):
    """A required task that finishes after the scenario's `limit` counts as left out."""

    task_fields = TaskFields
    other_features = ("limit",)

    def window(self, task: TaskFields, begun: Mapping[str, Begun]) -> tuple[float, float]:
        return task.opens, task.closes

    def check_start(self, task: TaskFields, start: float, begun: Mapping[str, Begun], at: At) -> Iterator[str]:
        if is_late(start, task.latest_start):
            yield f"task {task.name!r} starts at {at(start)}, after its `latest_start` of {at(task.latest_start)}"
        if is_late(finish := start + task.duration, task.deadline):
            yield f"task {task.name!r} finishes at {at(finish)}, after its `deadline` of {at(task.deadline)}"

    def hurdles(self, task: Any, trips: RoundTrips) -> Iterator[Hurdle]:
        limit = trips.limit if task.is_required else None
        if limit is not None and limit < trips.closes + task.longest:
            is_in_time = trips.start + trips.duration <= limit + leeway(limit) / 2
            yield f"finish it before the `limit` of {trips.at(limit)}", is_in_time
        elif trips.closes < math.inf:
            is_in_time = trips.start <= trips.closes + leeway(trips.closes) / 2
            yield f"be there by {trips.at(trips.closes)}, when it has to start", is_in_time
        if task.deadline is not None and task.shortest < task.longest:
            is_in_time = trips.start + trips.duration <= task.deadline + leeway(task.deadline) / 2
            yield f"finish it by its `deadline` of {trips.at(task.deadline)}", is_in_time
