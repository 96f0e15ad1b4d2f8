"""Each member of a team sets up after it has arrived, and before the start. Tasks in a row at one place share that."""

from typing import Annotated

from muster.files.schema import NonNegative, unstated
from muster.problems.schedule.fields import Task, Unit
from muster.problems.schedule.rules.rule import Rule


class TaskFields(Task):
    setup: Annotated[NonNegative, Unit.DURATION] = unstated(0)


class Setups(Rule):
    task_fields = TaskFields

    def added_time(self, task: TaskFields, head_start: float) -> float:
        return max(task.setup - head_start, 0.0)
