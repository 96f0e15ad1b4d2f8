"""What people have been told of each task, and what has changed since."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from muster.problems.schedule.differences import changes_from
from muster.problems.schedule.plan import Change, Former, SchedulePlan

MOST_DROPPED = 200


class Promises(NamedTuple):
    """The team and the start that the answers have last given for each task."""

    teams: Mapping[str, Sequence[str]]
    starts: Mapping[str, float]
    dropped: Mapping[str, Sequence[str]] = {}  # the last teams of dropped tasks, which may do them after all

    def team_of(self, task: str) -> Sequence[str]:
        return self.teams.get(task) or self.dropped.get(task, ())

    @staticmethod
    def of(plan: SchedulePlan) -> "Promises":
        return Promises(plan.teams(), plan.starts())

    def after(
        self, plan: SchedulePlan, has_begun: Callable[[str], bool], tolerance: float
    ) -> tuple["Promises", list[Change]]:
        """Returns the promises after a new plan, and what has changed.

        A start is compared with the one that was last told, so that it cannot creep away in small steps.
        """
        teams, starts = plan.teams(), plan.starts()
        told = {task: tuple(team) for task, team in self.teams.items() if not has_begun(task)}
        changes = changes_from(
            Former.model_construct(teams=told, starts=dict(self.starts), tolerance=tolerance), teams, starts
        )
        changed = {change.task for change in changes}
        starts = {task: start if task in changed else self.starts.get(task, start) for task, start in starts.items()}
        dropped = [(task, team) for task, team in {**self.dropped, **self.teams}.items() if task not in teams]
        return Promises(teams, starts, dict(dropped[-MOST_DROPPED:])), changes
