"""A task holds the `resources` that it `uses` from its start to its finish. Travel holds nothing."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from muster.arithmetic import is_late
from muster.files.errors import unknown
from muster.files.schema import Invalid, unstated
from muster.problems.scenario import MAX_ROBOTS, Skills, skill_name
from muster.problems.schedule.fields import Task
from muster.problems.schedule.rules.rule import At, Hold, Outcome, Rule, crowds


def _as_counts(given: Any) -> Any:
    """Names alone stand for one of each."""
    names = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(skill_name, names), 1) if isinstance(names, list | tuple) else given


def _whole(counts: dict[str, float]) -> dict[str, float]:
    for name, count in counts.items():
        if count != int(count) or count > MAX_ROBOTS:
            raise Invalid(f"found {count:g}; expected a whole number, of at most {MAX_ROBOTS:,}", name)
    return counts


Counts = Annotated[Skills, BeforeValidator(_as_counts), AfterValidator(_whole)]


class TaskFields(Task):
    uses: Counts = unstated({})


class Resources(Rule):
    task_fields = TaskFields
    other_features = ("resources",)

    def require_consistent(self, scenario: Any) -> None:
        for number, task in enumerate(scenario.tasks):
            for name, count in task.uses.items():
                if name not in scenario.resources:
                    raise Invalid(unknown("resource", name, scenario.resources), "tasks", number, "uses")
                if count > scenario.resources[name]:
                    problem = f"it uses {count:g} of {name!r}, but `resources` has {scenario.resources[name]:g}"
                    raise Invalid(problem, "tasks", number, "uses")

    def check_whole(self, outcome: Outcome, at: At) -> Iterator[str]:
        for name, room in outcome.scenario.resources.items():
            back = outcome.closures.get(("resource", name), 0.0)
            for task in outcome.tasks.values() if back else ():
                if name in task.uses and task.name not in outcome.begun and is_late(back, outcome.starts[task.name]):
                    yield f"task {task.name!r} uses {name!r} at {at(outcome.starts[task.name])}, while that is out"
            for crowd in crowds(_holds(outcome, name), room):
                tasks = ", ".join(hold.holder for hold in crowd)
                yield f"at {at(crowd[-1].start)}, the tasks {tasks} all use {name!r}, of which there is only {room:g}"


def _holds(outcome: Outcome, resource: str) -> Iterator[Hold]:
    for name, task in outcome.tasks.items():
        if resource in task.uses:
            start = outcome.starts[name]
            yield Hold(start, start + task.duration, task.uses[resource], repr(name), name in outcome.begun)
