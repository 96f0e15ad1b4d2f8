"""The schedule scenario, with the validation that its parts fit together."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, Self

from pydantic import SerializerFunctionWrapHandler, ValidationInfo, model_serializer, model_validator

from muster.files.schema import Invalid
from muster.problems.scenario import Scenario, ValidationContext, feature_set, require_unique
from muster.problems.schedule.entries import LEAST_MAKESPAN, Objective, ScheduleEntries, ScheduleTask
from muster.problems.schedule.place_validation import PlaceValidator
from muster.problems.schedule.rules import RULES, lags, ways
from muster.problems.schedule.rules.roads import servers_of
from muster.progress import notice

MAX_SHIFTS_IN_ALL = 4_000
MAKESPAN_AND_LATENESS = Objective(makespan=1, lateness=1)  # the default, if a task has a `due`
# The fields that methods which build routes turn by turn support. A scenario that uses more is a "working day".
BASIC_FEATURES = feature_set(
    scenario="world name coordinates distances places limit robots tasks",
    robots="name kind position end speed skills available_from",
    tasks="name position needs duration after release",
)
# The fields that belong to no rule.
CORE_FEATURES = feature_set(
    scenario="world name coordinates distances places objective robots tasks",
    robots="name kind position end speed returns",
    tasks="name position duration empty",
)


def features_of(rules: Collection[str]) -> frozenset[str]:
    """Returns the fields that a method supports if it keeps the rules of these names."""
    return CORE_FEATURES.union(*(rule.features for rule in RULES if rule.name in rules))


def is_a_working_day(scenario: Scenario) -> bool:
    return not scenario._features().keys() <= BASIC_FEATURES


class ScheduleScenario(ScheduleEntries):
    """A scenario in which robots, alone or in teams, travel to tasks and do them."""

    @model_validator(mode="after")
    def _check_whole(self, info: ValidationInfo) -> Self:
        require_unique([(("tasks", index), task.name) for index, task in enumerate(self.tasks)])
        require_unique([(("parking", index), site.name) for index, site in enumerate(self.parking)])
        self._weigh_lateness()
        if (shifts := sum(len(robot.shifts) for robot in self.robots)) > MAX_SHIFTS_IN_ALL:
            raise Invalid(f"the robots have {shifts:,} shifts in all; the limit is {MAX_SHIFTS_IN_ALL:,}", "robots")
        for rule in RULES:
            rule.require_consistent(self)
        PlaceValidator(self).require_complete(is_under_way=ValidationContext.of(info).is_under_way)
        try:
            for rule in RULES:
                rule.require_staffed(self)
        except Invalid:
            # Robots may have left a day that is under way, and their tasks are then done or unassigned.
            if not ValidationContext.of(info).is_under_way:
                raise
            self._is_short_handed = True
        held = {skill for robot in self.robots for skill in robot.skills}
        for skill in sorted(set(self.skills) - held):
            notice(f"{self.name}: some tasks need {skill!r}, which no robot has")
        return self

    def _weigh_lateness(self) -> None:
        if not self._has_dues:
            return
        if "objective" not in self.model_fields_set:
            vars(self)["objective"] = MAKESPAN_AND_LATENESS
        elif not (self.objective.lateness or self.objective.max_lateness):
            notice(f"{self.name}: `due` has no effect on the plan, since the `objective` gives `lateness` no weight")

    @property
    def _has_dues(self) -> bool:
        return any(task.due is not None for task in self.tasks)

    @model_serializer(mode="wrap")
    def _with_its_objective(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """With a `due`, the makespan alone is not the default, so a saved copy has to state it."""
        fields = serialize(self)
        return {"objective": dict(self.objective)} | fields if self._has_dues else fields

    @property
    def skills(self) -> tuple[str, ...]:
        """Every skill that a robot has or a task needs, sorted."""
        return tuple(sorted({*super().skills, *(skill for task in self.tasks for skill in task.needs)}))

    @property
    def first_available(self) -> float:
        """The makespan of a plan in which nobody works or moves."""
        return min(robot.in_each_shift[0].available_from for robot in self.robots)

    @property
    def has_own_cost(self) -> bool:
        """Whether the cost is more than the makespan."""
        return self.objective != LEAST_MAKESPAN or not all(task.is_required for task in self.tasks)

    @cached_property
    def task_order(self) -> list[int]:
        """The tasks' indices, each after those that it has to follow."""
        return lags.task_order(self.tasks)

    def precedences(self) -> list[tuple[int, int]]:
        """Returns (earlier, later) by the tasks' indices, in an order in which one pass follows every chain."""
        index = {task.name: number for number, task in enumerate(self.tasks)}
        return [(index[name], later) for later in self.task_order for name in sorted({*self.tasks[later].predecessors})]

    def with_tasks(self, tasks: Sequence[ScheduleTask]) -> Self:
        """Returns a copy with other tasks, without validating the whole again."""
        other = self.model_copy(update={"tasks": tuple(tasks)})
        vars(other).pop("task_order", None)
        if "objective" not in self.model_fields_set and other._has_dues:
            vars(other)["objective"] = MAKESPAN_AND_LATENESS
        return other

    def _features(self) -> dict[str, str]:
        used = super()._features() | lags.features_in_use(self.tasks)
        used |= {
            f"objective.{name}": "the scenario" for name in ("duty", "max_workload") if getattr(self.objective, name)
        }
        if PlaceValidator(self).lacks_a_way():
            used[ways.NO_WAY] = "a leg with no way"
        if servers_of(self):
            used["roads"] = "the scenario"
        return used if self.tasks else used | {"tasks.empty": "the scenario"}
