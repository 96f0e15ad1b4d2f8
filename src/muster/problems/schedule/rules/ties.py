"""A task with `same_team_as` has the team of that other task, which may come before or after it but has to be done."""

from collections.abc import Iterator, Sequence

from muster.files.errors import unknown
from muster.files.schema import Invalid, Name, unstated
from muster.problems.measured import Measured
from muster.problems.schedule.fields import Task
from muster.problems.schedule.rules.rule import At, Outcome, Rule


class TaskFields(Task):
    same_team_as: Name | None = unstated(
        None,
        description="Another task, whose team also does this one, before or after it. If that task is left out, so is "
        "this one.",
    )


def require_other_tasks(scenario: Measured, field: str) -> None:
    """Raises `Invalid` unless this field, on each task that sets it, names another task."""
    names = dict.fromkeys(task.name for task in scenario.tasks)
    for number, task in enumerate(scenario.tasks):
        if (other := getattr(task, field)) == task.name:
            raise Invalid(f"found {other!r}, the task itself; name another", "tasks", number, field)
        if other is not None and other not in names:
            raise Invalid(unknown("task", other, names), "tasks", number, field)


def other_team(outcome: Outcome, name: str, other: str, theirs: Sequence[str]) -> str | None:
    """Returns a message if the team of task `name` is not `theirs`, that of `other`. History is excused."""
    own = outcome.teams[name]
    if set(own) == set(theirs) or (name in outcome.begun and (other in outcome.begun or not theirs)):
        return None
    return f"its team is {', '.join(own)}, and that of {other!r} is {', '.join(theirs) or 'nobody'}"


class Ties(Rule):
    task_fields = TaskFields

    def require_consistent(self, scenario: Measured) -> None:
        require_other_tasks(scenario, "same_team_as")

    def check_whole(self, outcome: Outcome, at: At) -> Iterator[str]:
        for name, task in outcome.tasks.items():
            other = task.same_team_as
            if other and (fault := other_team(outcome, name, other, outcome.teams.get(other, ()))):
                yield f"task {name!r} has `same_team_as`, but {fault}"
