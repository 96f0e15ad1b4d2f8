"""A shift's `duty` runs from the latest departure that keeps its first start, to being at the end."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from muster.arithmetic import is_late, leeway
from muster.files.schema import NonNegative, Schema, unstated
from muster.problems.schedule.fields import Robot, Task, Unit
from muster.problems.schedule.rules.rule import At, Hurdle, Journey, Outcome, RoundTrips, Rule


class Weights(Schema):
    duty: NonNegative = unstated(
        0,
        description="The cost of each unit of time on duty, summed over robots and shifts. Duty runs from the latest "
        "departure that keeps a robot's first start until it is at its end.",
    )


class RobotFields(Robot):
    max_duty: Annotated[NonNegative | None, Unit.DURATION] = unstated(
        None,
        description="The most time that the robot may be on duty in one shift. Duty runs from the latest departure "
        "that keeps its first start until it is at its end.",
    )


def duty_of(journey: Journey) -> float:
    return 0.0 if journey.leaves is None else journey.home - journey.leaves


def is_duty_tracked(scenario: Any, state: Any) -> bool:
    """Returns whether this robot's time on duty has a cost or a limit."""
    return bool(scenario.objective.duty) or state.robot.max_duty is not None


def duty_limit(state: Any) -> float:
    """Returns `max_duty` plus half the checker's leeway, so that no rounding makes a planner disagree with it."""
    most = state.robot.max_duty
    return math.inf if most is None else most + leeway(most) / 2


class Duty(Rule):
    robot_fields = RobotFields
    other_features = ("objective.duty",)

    def check_journey(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        if journey.leaves is not None and is_late(journey.home, journey.leaves + duty_limit(journey.state)):
            span = f"from {at(journey.leaves)} to {at(journey.home)}"
            yield f"{robot.name!r} is on duty {span}, longer than its `max_duty` of {robot.max_duty:.10g}"

    def check_way_home(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        if duty_of(journey) > duty_limit(journey.state):
            span = f"from {at(journey.leaves)} to {at(journey.home)}"
            yield f"cannot be at its end within its `max_duty` of {robot.max_duty:.10g}, and is on duty {span}"

    def measure(self, outcome: Outcome) -> dict[str, float]:
        return {"duty": sum(journey.state.duty_before + duty_of(journey) for journey in outcome.journeys)}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return outcome.scenario.objective.duty * metrics["duty"]

    def hurdles(self, task: Task, trips: RoundTrips) -> Iterator[Hurdle]:
        yield "do it within its `max_duty`", trips.travel + trips.duration <= trips.fleet.column(duty_limit)
