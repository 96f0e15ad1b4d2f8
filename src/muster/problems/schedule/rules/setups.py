"""Each member of a team sets up after it has arrived, and before the start. Tasks in a row at one place share that."""

from typing import Annotated

from muster.files.schema import NonNegative, unstated
from muster.problems.schedule.fields import Task, Unit
from muster.problems.schedule.rules.rule import Rule


class TaskFields(Task):
    setup: Annotated[NonNegative, Unit.DURATION] = unstated(
        0,
        description="The time that each member of the team needs after it arrives and before the task starts. It is "
        "not needed if the robot has just done a task at the same place. A robot may set up while it waits for a "
        "window, and doing so uses no battery and holds no resource.",
    )


class Setups(Rule):
    task_fields = TaskFields

    def added_time(self, task: TaskFields, head_start: float) -> float:
        return max(task.setup - head_start, 0.0)
