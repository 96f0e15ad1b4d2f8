"""A task should start by its `due` time. The time by which it starts later is its lateness."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from muster.files.schema import NonNegative, Schema, unstated
from muster.problems.schedule.fields import Task, Unit
from muster.problems.schedule.rules.rule import Outcome, Rule


class Weights(Schema):
    lateness: NonNegative = Field(
        default=0,
        description="The cost of each unit of time by which a task starts after its `due`, summed over tasks.",
    )
    max_lateness: NonNegative = Field(
        default=0, description="The cost of each unit of the largest lateness of any task."
    )


class TaskFields(Task):
    due: Annotated[NonNegative | None, Unit.CLOSING] = unstated(
        None, description="The time by which the task should start. A later start is allowed, and counts as lateness."
    )
    weight: NonNegative = unstated(
        1, description="Multiplies the task's part of `lateness` and `response` in the cost, but not in the metrics."
    )

    def lateness(self, start: float) -> float:
        return 0.0 if self.due is None else max(start - self.due, 0.0)


class Lateness(Rule):
    task_fields = TaskFields

    def measure(self, outcome: Outcome) -> dict[str, float]:
        lateness = [task.lateness(outcome.starts[name]) for name, task in outcome.tasks.items()]
        return {"lateness": sum(lateness, 0.0), "max_lateness": max(lateness, default=0.0)}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        weights = outcome.scenario.objective
        weighted = sum(task.weight * task.lateness(outcome.starts[name]) for name, task in outcome.tasks.items())
        return weights.lateness * weighted + weights.max_lateness * metrics["max_lateness"]
