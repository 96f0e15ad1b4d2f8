"""A robot takes its `breaks` between two stops, also on the way. It is not owed one if it is home in time."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, NamedTuple, Self

from pydantic import Field, ValidationInfo, model_validator

from muster.arithmetic import is_late
from muster.files.schema import Invalid, Many, Name, NonNegative, Schema, unstated
from muster.problems.measured import Measured, units_of
from muster.problems.scenario import ValidationContext, overnight_advice, require_unique
from muster.problems.schedule.fields import Unit
from muster.problems.schedule.rules import shifts
from muster.problems.schedule.rules.rule import At, Journey, Rule
from muster.problems.schedule.visits import Rest

MAX_BREAKS = 20


class Break(Schema):
    """A break that a robot has to begin within a window of time."""

    name: Name = Field(
        default="break",
        description="The name of the break, which has to differ from those of the robot's other breaks.",
    )
    duration: Annotated[NonNegative, Unit.DURATION] = Field(description="How long the break lasts.")
    release: Annotated[NonNegative, Unit.OPENING] = Field(
        default=0, description="The earliest time at which the break may start."
    )
    latest_start: Annotated[NonNegative, Unit.CLOSING] = Field(
        description="The latest time at which the break may start."
    )

    @model_validator(mode="after")
    def _check_window(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        if self.latest_start < self.release:
            raise Invalid(
                f"found {at(self.latest_start)}, which is before its `release` at {at(self.release)}", "latest_start"
            )
        return self


class RobotFields(shifts.RobotFields):
    breaks: Many[Break] = unstated(
        (),
        max_length=MAX_BREAKS,
        description="The breaks that the robot takes, each between two stops and if need be on the way. A robot that "
        "has no task, or that is at its end by a break's `latest_start`, is not owed that break.",
    )

    @model_validator(mode="after")
    def _check_breaks(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        require_unique([(("breaks", index), pause.name) for index, pause in enumerate(self.breaks)])
        for index, pause in enumerate(self.breaks):
            if pause.latest_start < self.available_from:
                problem = f"this break has to start by {at(pause.latest_start)}, before its `available_from`"
                raise Invalid(f"{problem} at {at(self.available_from)}{overnight_advice(info)}", "breaks", index)
        return self


ORDERS: tuple[Callable[[Break], tuple[float, float]], ...] = (
    lambda pause: (pause.latest_start, pause.release),
    lambda pause: (pause.latest_start + pause.duration, pause.release),
    lambda pause: (pause.release, pause.latest_start),
)


class Trip(NamedTuple):
    """The times of a leg with breaks. Each break begins as soon as it may, and the robot travels on until then."""

    travel: float
    breaks: Sequence[Break]
    begins: list[float]  # the start of each break
    arrive: float
    ready: float  # when the robot has arrived and has taken all the breaks

    @staticmethod
    def of(leaves: float, travel: float, breaks: Sequence[Break]) -> "Trip":
        time, left, begins, arrive = leaves, travel, [], math.inf
        for pause in breaks:
            begins.append(max(time, pause.release))
            if time + left <= begins[-1]:
                arrive = min(arrive, time + left)
            time, left = begins[-1] + pause.duration, max(left - (begins[-1] - time), 0)
        return Trip(travel, breaks, begins, min(arrive, time + left), time + left)

    def rests(self) -> list[Rest]:
        return [Rest(name=each.name, start=at, finish=at + each.duration) for each, at in zip(self.breaks, self.begins)]

    def late_breaks(self) -> list[tuple[Break, float]]:
        return [(each, at) for each, at in zip(self.breaks, self.begins) if is_late(at, each.latest_start)]

    def waited(self, start: float) -> float:
        """Returns the time that the robot waits on site until `start`, not counting breaks."""
        return (
            start - self.arrive - sum(each.duration for each, at in zip(self.breaks, self.begins) if at >= self.arrive)
        )

    def latest_departure(self, start: float) -> float:
        time, left = start, self.travel
        for pause, begins in zip(reversed(self.breaks), reversed(self.begins)):
            if time - left >= begins + pause.duration:
                break
            time, left = begins, left - (time - begins - pause.duration)
        return time - left


def in_order(breaks: Sequence[Break], free: float) -> list[Break]:
    """Returns the breaks in the order that planners use: the first of `ORDERS` in which none is late."""
    orders = [sorted(breaks, key=key) for key in ORDERS]
    return next((order for order in orders if not Trip.of(free, 0, order).late_breaks()), orders[0])


def could_swap(ordered: Sequence[Break]) -> bool:
    """Returns whether a plan could take these breaks in another order."""
    pairs = ((first, later) for place, first in enumerate(ordered) for later in ordered[place + 1 :])
    return any(not is_late(later.release + later.duration, first.latest_start) for first, later in pairs)


def way_home(leaves: float, travel: float, ordered: Sequence[Break]) -> Trip:
    """Returns the trip home, with the breaks whose `latest_start` would pass before the robot is there."""
    for taken in range(len(ordered)):
        trip = Trip.of(leaves, travel, ordered[:taken])
        if not any(is_late(trip.ready, pause.latest_start) for pause in ordered[taken:]):
            return trip
    return Trip.of(leaves, travel, ordered)


def breaks_to_take(breaks: Sequence[Break], free: float) -> list[Break]:
    """Returns the breaks in the order to take them. One that an overrun has made the robot miss is taken at once."""
    left = []
    for pause in in_order(breaks, free):
        is_missed = is_late(free, pause.latest_start)
        left.append(pause.model_copy(update={"latest_start": free}) if is_missed else pause)
        free = max(free, pause.release) + pause.duration
    return left


class Breaks(Rule):
    robot_fields = RobotFields

    def require_consistent(self, scenario: Measured) -> None:
        at = units_of(scenario).exactly_at
        for robot in (shift for each in scenario.robots for shift in each.in_each_shift if shift.breaks):
            ordered = in_order(robot.breaks, robot.available_from)
            if late := Trip.of(robot.available_from, 0, ordered).late_breaks():
                pause, begins = late[0]
                message = f"robot {robot.name!r} has to start its break {pause.name!r} by {at(pause.latest_start)}"
                raise Invalid(f"{message}, but its other breaks last until {at(begins)}", "robots")

    def check_journey(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        for pause, begins in journey.breaks_taken:
            if is_late(begins, pause.latest_start):
                late = f"after its `latest_start` of {at(pause.latest_start)}"
                yield f"{robot.name!r} starts its break {pause.name!r} at {at(begins)}, {late}"
        for pause in _still_owed(journey):
            owed = f"{robot.name!r} is owed its break {pause.name!r}"
            yield f"{owed}, since it is not at its end by {at(pause.latest_start)}"

    def check_way_home(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        if _still_owed(journey):
            yield "cannot take its breaks in time"


def _still_owed(journey: Journey) -> list[Break]:
    taken = {pause.name for pause, _ in journey.breaks_taken}
    left = (pause for pause in journey.breaks_left if pause.name not in taken)
    return [pause for pause in left if journey.is_used and is_late(journey.home, pause.latest_start)]
