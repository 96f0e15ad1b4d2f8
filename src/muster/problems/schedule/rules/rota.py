"""A robot may have several `shifts`. Each begins at its `position` with a full battery, and ends at its `end`."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, ValidationInfo, model_validator

from muster.files.schema import Invalid, Many, NonNegative, Schema, unstated
from muster.problems.scenario import ValidationContext, overnight_advice, require_unique
from muster.problems.schedule.fields import Unit
from muster.problems.schedule.rules import breaks
from muster.problems.schedule.rules.breaks import MAX_BREAKS, Break
from muster.problems.schedule.rules.rule import Rule

MAX_SHIFTS = 100


class Shift(Schema):
    """One of a robot's shifts, which begins at its `position` with a full battery and ends at its `end`."""

    available_from: Annotated[NonNegative, Unit.OPENING] = Field(default=0, description="When the shift begins.")
    available_until: Annotated[NonNegative, Unit.CLOSING] = Field(description="When the robot has to be at its end.")
    breaks: Many[Break] = unstated(
        (), max_length=MAX_BREAKS, description="The breaks that the robot takes in this shift."
    )

    @model_validator(mode="after")
    def _check_times(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        if self.available_until < self.available_from:
            problem = f"found {at(self.available_until)}, which is before its start at {at(self.available_from)}"
            raise Invalid(problem + overnight_advice(info), "available_until")
        require_unique([(("breaks", index), pause.name) for index, pause in enumerate(self.breaks)])
        for index, pause in enumerate(self.breaks):
            if not self.has(pause):
                raise Invalid(f"this break starts by {at(pause.latest_start)}, outside its shift", "breaks", index)
        return self

    def has(self, pause: Break) -> bool:
        return self.available_from <= pause.latest_start and pause.release <= self.available_until


class RobotFields(breaks.RobotFields):
    shifts: Many[Shift] = unstated(
        (),
        max_length=MAX_SHIFTS,
        description="Several shifts, which may not overlap. A shift with `days` is repeated with its breaks, for a "
        "count of days or on weekdays such as `mon-fri` of the week that begins on the scenario's `date`. The short "
        "form is `22:00-06:00 +1d days=5`.",
    )

    @model_validator(mode="after")
    def _check_shifts(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        for earlier, later in pairwise(sorted(self.shifts, key=lambda shift: shift.available_from)):
            if later.available_from < earlier.available_until:
                spans = (f"{at(each.available_from)} to {at(each.available_until)}" for each in (earlier, later))
                raise Invalid(f"the shifts from {' and from '.join(spans)} overlap", "shifts")
        for index, pause in enumerate(self.breaks if self.shifts else ()):
            if not any(shift.has(pause) for shift in self.shifts):
                raise Invalid(
                    f"this break starts by {at(pause.latest_start)}, in none of its `shifts`", "breaks", index
                )
        if not self.in_each_shift:
            raise Invalid("none of these lies within its `available_from` and `available_until`", "shifts")
        return self

    @property
    def in_each_shift(self) -> list[Self]:
        """A copy of the robot for each shift, in order, cut to its own `available_from` and `available_until`."""
        if not self.shifts:
            return [self]
        robots, own_breaks = [], list(self.breaks)
        for shift in sorted(self.shifts, key=lambda shift: shift.available_from):
            begins = max(shift.available_from, self.available_from)
            ends = min(time for time in (shift.available_until, self.available_until) if time is not None)
            taken = [
                pause for pause in (*shift.breaks, *own_breaks) if shift.has(pause) and pause.latest_start >= begins
            ]
            own_breaks = [pause for pause in own_breaks if pause not in taken]
            fields = {"available_from": begins, "available_until": ends, "breaks": tuple(taken), "shifts": ()}
            if begins <= ends:
                robots.append(self.model_copy(update=fields))
        return robots


class Rota(Rule):
    """Only declares the fields. The rules `shifts` and `breaks` check each journey."""

    robot_fields = RobotFields
