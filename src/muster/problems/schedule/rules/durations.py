"""A task may have `durations` by robot or kind. A team takes as long as its slowest member."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Annotated, Any, Self

from pydantic import TypeAdapter, model_validator

from muster.files.schema import Name, NonNegative, unstated
from muster.problems.measured import Measured
from muster.problems.schedule.fields import Robot, Unit, require_robots
from muster.problems.schedule.rules import eligibility
from muster.problems.schedule.rules.rule import Rule

_DURATIONS = TypeAdapter(dict[Any, NonNegative])


class TaskFields(eligibility.TaskFields):
    durations: Annotated[dict[Name, NonNegative], Unit.DURATION] = unstated(
        {},
        description="Durations by the name or kind of a robot, which replace `duration` for those robots. A team "
        "takes as long as its slowest member. If the task has no `duration`, only the robots that are listed can do "
        "it.",
    )
    listed_only: bool = unstated(
        False, description="Whether only the robots in `durations` can do the task. Leaving out `duration` sets this."
    )

    @model_validator(mode="before")
    @classmethod
    def _without_a_duration(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("duration") is not None or not data.get("durations"):
            return data
        try:
            shortest = min(_DURATIONS.validate_python(data["durations"]).values())
        except ValueError:
            shortest = 0.0  # the validation of `durations` reports the error
        return data | {"duration": shortest, "listed_only": True}

    @property
    def shortest(self) -> float:
        return min([self.duration, *self.durations.values()])

    @property
    def longest(self) -> float:
        return max([self.duration, *self.durations.values()])

    @property
    def admission(self) -> tuple[object, ...]:
        return *super().admission, tuple(self.durations) if self.listed_only else ()

    def admits(self, robot: Robot) -> bool:
        return super().admits(robot) and (not self.listed_only or robot.is_among(self.durations))

    def duration_for(self, robot: Robot) -> float:
        """Returns how long this robot takes. An entry for its own name wins over one for its kind."""
        listed = [name for name in self.durations if robot.is_called(name)]
        own = [name for name in listed if name.casefold() == robot.name.casefold()]
        return self.durations[(own or listed)[0]] if listed else self.duration

    def done_by(self, team: Iterable[Robot]) -> Self:
        if not self.durations:
            return self
        return self.lasting(max(map(self.duration_for, team), default=self.duration))

    def lasting(self, duration: float) -> Self:
        """Returns a copy that has this duration, whoever does it."""
        return self.model_copy(update={"duration": duration, "durations": dict.fromkeys(self.durations, duration)})


class Durations(Rule):
    task_fields = TaskFields

    def require_staffed(self, scenario: Measured) -> None:
        for number, task in enumerate(scenario.tasks):
            require_robots(task.durations, scenario.robots, "tasks", number, "durations")

    def check_team(self, task: TaskFields, team: Sequence[Robot], planned: Collection[str]) -> Iterator[str]:
        for robot in team if task.listed_only else ():
            if not robot.is_among(task.durations):
                yield f"task {task.name!r} has `durations` only for {', '.join(task.durations)}, not for {robot.name!r}"
