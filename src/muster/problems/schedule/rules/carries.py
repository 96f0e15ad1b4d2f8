"""A task with an `end` leaves its team there. Its duration covers the way, which counts as each member's travel."""

from muster.files.schema import unstated
from muster.problems.schedule.fields import Position, Task
from muster.problems.schedule.rules.rule import Rule


class TaskFields(Task):
    end: Position | None = unstated(
        None,
        description="Where the team is when the task finishes, as in a carry or a tow. The `duration` covers the way "
        "there, which counts as each member's travel.",
    )


class Carries(Rule):
    """No plan can break this rule. `Atlas.exit` gives the place from which the next leg begins."""

    task_fields = TaskFields
