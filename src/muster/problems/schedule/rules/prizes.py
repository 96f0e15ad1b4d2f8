"""A task with a `prize` may be left out, at that cost."""

from collections.abc import Mapping

from muster.files.schema import NonNegative, unstated
from muster.problems.schedule.fields import Task
from muster.problems.schedule.rules.rule import Outcome, Rule


class TaskFields(Task):
    prize: NonNegative | None = unstated(
        None, description="What it costs to leave the task out. A task without a prize is required."
    )

    @property
    def is_required(self) -> bool:
        return self.prize is None


def unprofitable_reason(task: TaskFields, loss: float) -> str:
    """Returns the reason for leaving out a task that fits, but would raise the cost by `loss`."""
    return f"it would cost {(task.prize or 0) + loss:.4g}, which its `prize` of {task.prize:.10g} does not outweigh"


class Prizes(Rule):
    task_fields = TaskFields

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return sum(task.prize or 0 for task in outcome.scenario.tasks if task.name not in outcome.starts)
