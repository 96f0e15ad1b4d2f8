"""A task that `delivers` what another has picked up follows it, with the same team. Both are done, or neither."""

from collections.abc import Iterator

from muster.files.schema import Invalid, Name, unstated
from muster.problems.measured import Measured
from muster.problems.schedule.rules import lags, ties
from muster.problems.schedule.rules.rule import At, Outcome, Rule


class TaskFields(lags.TaskFields):
    delivers: Name | None = unstated(
        None,
        description="The task whose `pickup` this one unloads. It follows that task with the same team. Both are done "
        "or neither, so leaving them out costs both prizes.",
    )

    @property
    def lags(self) -> list[lags.Lag]:
        return super().lags + ([lags.Lag(task=self.delivers)] if self.delivers else [])

    @property
    def predecessors(self) -> list[str]:
        return super().predecessors + ([self.delivers] if self.delivers else [])


class Pairs(Rule):
    task_fields = TaskFields

    def require_consistent(self, scenario: Measured) -> None:
        ties.require_other_tasks(scenario, "delivers")
        pickups = {task.name for task in scenario.tasks if task.pickup is not None}
        deliverers: dict[str, str] = {}
        for number, task in enumerate(scenario.tasks):
            if task.delivers and task.delivers not in pickups:
                problem = f"task {task.delivers!r} has no `pickup`, so {task.name!r} has nothing to deliver"
                raise Invalid(problem, "tasks", number, "delivers")
            if task.delivers and deliverers.setdefault(task.delivers, task.name) != task.name:
                problem = f"{deliverers[task.delivers]!r} delivers {task.delivers!r} too; give each load its own pickup"
                raise Invalid(problem, "tasks", number, "delivers")

    def check_whole(self, outcome: Outcome, at: At) -> Iterator[str]:
        for task in outcome.scenario.tasks:
            if task.delivers not in outcome.starts:
                continue
            carriers = outcome.carriers.get(task.delivers, outcome.teams[task.delivers])
            is_given_up = task.delivers in outcome.begun and task.name in outcome.plan.unassigned
            if task.name not in outcome.starts and not is_given_up:
                yield f"task {task.delivers!r} is done, but {task.name!r}, which delivers its goods, is not"
            elif task.name in outcome.starts and (
                fault := ties.other_team(outcome, task.name, task.delivers, carriers)
            ):
                yield f"task {task.name!r} `delivers` what {task.delivers!r} picks up, but {fault}"
