"""A robot travels no further than its `range`, in all its shifts together."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

from muster.arithmetic import is_late, leeway
from muster.files.schema import NonNegative, unstated
from muster.problems.schedule.fields import Robot, Task, Unit
from muster.problems.schedule.rules.rule import At, Hurdle, Journey, RoundTrips, Rule


class RobotFields(Robot):
    range: Annotated[NonNegative | None, Unit.REACH] = unstated(
        None,
        description="The most that the robot can travel over all its shifts, as a distance or as a time at its speed. "
        "For a robot that recharges, use `battery`.",
    )


def range_left(state: Any) -> float:
    """Returns the range left plus half the checker's leeway, so that no rounding makes a planner disagree with it."""
    whole = state.robot.range
    return math.inf if whole is None else whole - state.travelled - state.travelled_before + leeway(whole) / 2


class Range(Rule):
    robot_fields = RobotFields

    def check_journey(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        if is_late(journey.odometer, robot.range):
            yield f"{robot.name!r} travels {journey.odometer:.10g}, beyond its `range` of {robot.range:.10g}"

    def check_way_home(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        if is_late(journey.odometer, robot.range):
            yield f"cannot reach its end within its `range` of {robot.range:.10g}"

    def hurdles(self, task: Task, trips: RoundTrips) -> Iterator[Hurdle]:
        yield "reach it within its range", trips.length <= trips.fleet.column(range_left)
