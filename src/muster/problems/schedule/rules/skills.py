"""A team's skills add up to its task's needs, and it has at least `team_size` members."""

from collections.abc import Collection, Iterator, Sequence

from pydantic import Field

from muster.arithmetic import meets
from muster.files.schema import Invalid, unstated
from muster.problems.measured import Measured
from muster.problems.scenario import MAX_ROBOTS, Skills, require_coverable, require_few_skills
from muster.problems.schedule.fields import Robot, Site
from muster.problems.schedule.rules.rule import Rule


class RobotFields(Robot):
    skills: Skills = Field(
        default_factory=dict,
        description="The robot's level of each skill, as in `{lift: 2}`. Levels may be fractions, and add up across a "
        "team.",
    )


class TaskFields(Site):
    needs: Skills = Field(
        default_factory=dict,
        description="The level of each skill that the team has to have in all, as in `{lift: 2}`. A task without "
        "needs takes any one robot.",
    )
    team_size: int = unstated(
        1, ge=1, le=MAX_ROBOTS, description="The fewest robots in the team, whatever their skills."
    )


class SkillsAndNeeds(Rule):
    robot_fields = RobotFields
    task_fields = TaskFields

    def require_consistent(self, scenario: Measured) -> None:
        require_few_skills(scenario.skills)

    def require_staffed(self, scenario: Measured) -> None:
        """Checks only the required tasks, since an optional one may be beyond the fleet."""
        required = {number: task for number, task in enumerate(scenario.tasks) if task.is_required}
        require_coverable(scenario.robots, required)
        for number, task in required.items():
            if task.team_size > len(scenario.robots):
                problem = f"found {task.team_size}, but there are only {len(scenario.robots)} robots"
                raise Invalid(problem, "tasks", number, "team_size")

    def check_team(self, task: TaskFields, team: Sequence[RobotFields], planned: Collection[str]) -> Iterator[str]:
        members = ", ".join(robot.name for robot in team) or "nobody"
        if not team and not task.needs:
            yield f"task {task.name!r} is in no route; it needs one robot of any kind"
        for skill, need in task.needs.items():
            level = sum(robot.skills.get(skill, 0) for robot in team)
            if not meets(level, need) or not team:
                lack = f"task {task.name!r} lacks {need - level:g} of {skill!r}"
                yield f"{lack}: it needs {need:g}, and its team ({members}) has {level:g}"
        if 0 < len(team) < task.team_size:
            yield f"task {task.name!r} has a `team_size` of {task.team_size}, but its team is {members}"
