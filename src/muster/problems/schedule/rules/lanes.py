"""On a `layout`, robots drive along lanes and keep the rule of the road. The folder `lanes` has its checks."""

from typing import Annotated, Any

from muster.files.schema import Invalid, NonNegative, unstated
from muster.problems.schedule.fields import Robot, Unit
from muster.problems.schedule.rules.rule import Rule


class RobotFields(Robot):
    radius: Annotated[NonNegative, Unit.REACH] = unstated(
        0,
        description="On a layout, the radius that covers the robot and its load. No two robots hold places that are "
        "closer than the sum of their radii.",
    )


class Lanes(Rule):
    robot_fields = RobotFields
    other_features = ("layout", "following")

    def require_consistent(self, scenario: Any) -> None:
        if scenario.layout is None and scenario.following:
            raise Invalid("this is a rule for robots on a `layout`, and the scenario has none", "following")
        for robot in (robot for robot in scenario.robots if robot.radius and scenario.layout is None):
            raise Invalid(f"robot {robot.name!r} has a `radius`, which counts only on a `layout`", "robots")
