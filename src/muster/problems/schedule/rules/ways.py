"""A robot travels by the matrix of its `profile`, in which some legs may have no way."""

import math
from collections.abc import Iterator

from muster.files.schema import Name, unstated
from muster.problems.schedule.fields import Robot, Task
from muster.problems.schedule.rules.rule import At, Hurdle, Journey, RoundTrips, Rule

NO_WAY = "distances.no_way"


class RobotFields(Robot):
    profile: Name | None = unstated(
        None,
        description="Which of the scenario's `profiles` the robot travels by. Without one, it travels by `distances`, "
        "`roads` or coordinates.",
    )


class Ways(Rule):
    robot_fields = RobotFields
    other_features = ("profiles", NO_WAY)

    def check_leg(self, robot: Robot, way: str, length: float) -> Iterator[str]:
        if length == math.inf:
            yield f"{robot.name!r} has no way {way}"

    def check_way_home(self, robot: Robot, journey: Journey, at: At) -> Iterator[str]:
        if journey.home == math.inf:
            yield "has no way to its end"

    def hurdles(self, task: Task, trips: RoundTrips) -> Iterator[Hurdle]:
        place = f"to {task.position!r}" if isinstance(task.position, str) else "there"
        yield f"find a way {place} and on to its end", trips.length < math.inf
