"""A robot may be at its end up to `max_overtime` after its `available_until`. Each unit of that time has a price."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Self

from muster.files.schema import Invalid, NonNegative, Schema, unstated
from muster.problems.schedule.fields import Unit
from muster.problems.schedule.rules import rota
from muster.problems.schedule.rules.rule import Outcome, Rule
from muster.progress import notice_once


class Weights(Schema):
    overtime: NonNegative = unstated(
        0,
        description="The cost of each unit of time by which robots with a `max_overtime` reach their ends after their "
        "`available_until`, summed over shifts. Without this weight, overtime is free.",
    )


class RobotFields(rota.RobotFields):
    max_overtime: Annotated[NonNegative, Unit.DURATION] = unstated(
        0,
        description="How long after its `available_until` the robot may reach its end, in each shift. Overtime ends "
        "when its next shift begins.",
    )

    @property
    def latest_end(self) -> float | None:
        return None if self.available_until is None else self.available_until + self.max_overtime

    @property
    def end_in_words(self) -> str:
        return "its `max_overtime` limit" if self.max_overtime else super().end_in_words

    @property
    def in_each_shift(self) -> list[Self]:
        """The robot in each of its shifts, with its overtime cut short where the next shift begins."""
        shifts = super().in_each_shift
        for number, (shift, later) in enumerate(pairwise(shifts) if self.max_overtime else ()):
            rest = later.available_from - (shift.available_until or 0)
            shifts[number] = shift.model_copy(update={"max_overtime": min(self.max_overtime, rest)})
        return shifts

    def overtime_at(self, time: float) -> float:
        """Returns the overtime of a robot that reaches its end at this time."""
        if self.available_until is None or not self.max_overtime:
            return 0.0
        return max(time - self.available_until, 0.0)


class Overtime(Rule):
    """Prices overtime. The rule `shifts` checks that a robot is back by its `latest_end`."""

    robot_fields = RobotFields

    def require_consistent(self, scenario: Any) -> None:
        for robot in scenario.robots:
            if robot.max_overtime and robot.available_until is None and not robot.shifts:
                problem = "overtime begins at the end of a shift, so give it an `available_until` or `shifts`"
                raise Invalid(f"{robot.name!r} has a `max_overtime`, but {problem}", "robots")
        is_allowed = any(robot.max_overtime for robot in scenario.robots)
        if is_allowed and not scenario.objective.overtime:
            notice_once(f"{scenario.name}: overtime is free, since the `objective` gives `overtime` no weight")
        if scenario.objective.overtime and not is_allowed:
            notice_once(f"{scenario.name}: nobody works overtime, since no robot has a `max_overtime`")

    def measure(self, outcome: Outcome) -> dict[str, float]:
        overtime = 0.0
        for journey in outcome.journeys:
            state, (first, *others) = journey.state, journey.steps
            ends = journey.home if others or first.length else state.here_since
            overtime += state.overtime_before + state.robot.overtime_at(ends)
        return {"overtime": overtime}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.overtime * metrics["overtime"]
