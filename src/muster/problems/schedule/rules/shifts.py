"""A robot sets off no sooner than its `available_from`, and is at its end by its `available_until`."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, model_validator

from muster.arithmetic import is_late, leeway
from muster.files.schema import Invalid, NonNegative, unstated
from muster.problems.scenario import ValidationContext, overnight_advice
from muster.problems.schedule.fields import Robot, Task, Unit
from muster.problems.schedule.rules.rule import At, Hurdle, Journey, RoundTrips, Rule


class RobotFields(Robot):
    available_from: Annotated[NonNegative, Unit.OPENING] = Field(
        default=0, description="The earliest time at which the robot may set off."
    )
    available_until: Annotated[NonNegative | None, Unit.CLOSING] = unstated(
        None, description="The time by which the robot has to be at its end."
    )

    @model_validator(mode="after")
    def _check_shift(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        if self.available_until is not None and self.available_until < self.available_from:
            problem = f"found {at(self.available_until)}, which is before its `available_from`"
            raise Invalid(f"{problem} at {at(self.available_from)}{overnight_advice(info)}", "available_until")
        return self

    @property
    def latest_end(self) -> float | None:
        """The time by which the robot has to be at its end."""
        return self.available_until

    @property
    def end_in_words(self) -> str:
        return "its `available_until`"

    def is_retired_at(self, now: float | None) -> bool:
        return now is not None and self.latest_end is not None and self.latest_end <= now


def shift_end(state: Any) -> float:
    """Returns `latest_end` plus half the checker's leeway, so that no rounding makes a planner disagree with it."""
    until = state.robot.latest_end
    return math.inf if until is None else until + leeway(until) / 2


class Shifts(Rule):
    robot_fields = RobotFields

    def check_journey(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        name, until = robot.name, robot.latest_end
        if journey.state.is_retired:
            yield f"{name!r} has work after `now`, but " + (
                "it is out" if until is None else f"it is out, or its shift ended at {at(until)}"
            )
        elif is_late(journey.home, until):
            yield f"{name!r} is at its end at {at(journey.home)}, after {robot.end_in_words} of {at(until)}"

    def check_way_home(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        if is_late(journey.home, robot.latest_end):
            yield f"cannot be at its end by {robot.end_in_words} of {at(robot.latest_end)}"

    def hurdles(self, task: Task, trips: RoundTrips) -> Iterator[Hurdle]:
        end = max((state.robot.end_in_words for state in trips.fleet.states), key=len)
        yield f"do it and be at its end by {end}", trips.home <= trips.fleet.column(shift_end)
