"""What people have been told of each task, and what has changed since."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from muster.problems.schedule.differences import changes_from
from muster.problems.schedule.plan import Change, Former, SchedulePlan


class Promises(NamedTuple):
    teams: Mapping[str, Sequence[str]]
    starts: Mapping[str, float]

    @staticmethod
    def of(plan: SchedulePlan) -> "Promises":
        return Promises(plan.teams(), plan.starts())

    def after(
        self, plan: SchedulePlan, has_begun: Callable[[str], bool], tolerance: float
    ) -> tuple["Promises", list[Change]]:
        """A start is compared with the one that was last told, so that it cannot creep away in small steps."""
        teams, starts = Promises.of(plan)
        told = {task: tuple(team) for task, team in self.teams.items() if not has_begun(task)}
        changes = changes_from(
            Former.model_construct(teams=told, starts=dict(self.starts), tolerance=tolerance), teams, starts
        )
        changed = {change.task for change in changes}
        starts = {task: start if task in changed else self.starts.get(task, start) for task, start in starts.items()}
        return Promises(teams, starts), changes
