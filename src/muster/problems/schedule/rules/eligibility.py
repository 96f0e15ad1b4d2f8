"""A task may say which robots, or kinds of them, are `allowed` in its team and which are `barred`."""

from collections.abc import Collection, Iterator, Sequence
from typing import Annotated

import numpy as np

from muster.files.schema import Invalid, Many, Name, OneOrMany, unstated
from muster.problems.measured import Measured
from muster.problems.scenario import require_coverable
from muster.problems.schedule.fields import Robot, Task, require_robots
from muster.problems.schedule.rules.rule import Hurdle, RoundTrips, Rule


class TaskFields(Task):
    allowed: Annotated[Many[Name], OneOrMany] = unstated(
        (), description="The robots or kinds that may be in the task's team. By default all may."
    )
    barred: Annotated[Many[Name], OneOrMany] = unstated(
        (), description="The robots or kinds that may not be in the task's team."
    )

    @property
    def admission(self) -> tuple[object, ...]:
        """A key that is equal for tasks that admit the same robots. Its parts are empty if all are admitted."""
        return self.allowed, self.barred

    def admits(self, robot: Robot) -> bool:
        return not robot.is_among(self.barred) and (not self.allowed or robot.is_among(self.allowed))


class Eligibility(Rule):
    task_fields = TaskFields

    def require_staffed(self, scenario: Measured) -> None:
        robots = scenario.robots
        for number, task in enumerate(scenario.tasks):
            if not any(task.admission):
                continue
            require_robots(task.allowed, robots, "tasks", number, "allowed")
            require_robots(task.barred, robots, "tasks", number, "barred")
            admitted = [robot for robot in robots if task.admits(robot)]
            if pinned := [robot.name for robot in robots if robot.name in task.robots and not task.admits(robot)]:
                raise Invalid(f"it is pinned to {pinned[0]!r}, which may not do it", "tasks", number, "robots")
            if task.is_required and len(admitted) < task.team_size:
                problem = f"only {len(admitted)} robots may do task {task.name!r}, which takes {task.team_size}"
                raise Invalid(problem, "tasks", number)
            if task.is_required:
                require_coverable(admitted, {number: task}, "the part of the fleet that may do it")

    def check_team(self, task: TaskFields, team: Sequence[Robot], planned: Collection[str]) -> Iterator[str]:
        for robot in team:
            if robot.is_among(task.barred):
                yield f"{robot.name!r} is `barred` from task {task.name!r}"
            elif task.allowed and not robot.is_among(task.allowed):
                yield f"{robot.name!r} is not `allowed` to do task {task.name!r}"

    def hurdles(self, task: TaskFields, trips: RoundTrips) -> Iterator[Hurdle]:
        if any(task.admission):
            is_admitted = np.array([task.admits(state.robot) for state in trips.fleet.states])
            yield "do it, by its `allowed`, `barred` or `durations`", is_admitted
