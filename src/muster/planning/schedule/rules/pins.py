"""A pinned team is the only one that its task may have. A pinned start is part of the task's window."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Lists, is_listed, size_of
from muster.planning.schedule.roster import Roster


class Pins(Struct):
    teams: Lists  # of each task

    @staticmethod
    def of(roster: Roster) -> "Pins":
        return Pins(roster.robot_lists(task.robots for task in roster.tasks))

    def or_else(self, teams: Sequence[list[int]]) -> "Pins":
        """A task that has no pin yet chooses among these robots alone."""
        return Pins(Lists.of_numbers([self.teams.at(task) or team for task, team in enumerate(teams)]))

    def allows(self, teams: Sequence[list[int]]) -> bool:
        pinned = np.flatnonzero(self.teams.sizes).tolist()
        return all(teams[task] in ([], sorted(self.teams.at(task))) for task in pinned)

    def likeness(self, robots: int) -> list[int]:
        """A robot that is pinned to something is like no other."""
        return np.where(np.isin(np.arange(robots), self.teams.entries), np.arange(robots), -1).tolist()


def narrow(roster: Roster, tasks: Array) -> None:
    """A task fits nowhere if one of its robots can do no more."""
    for number, task in enumerate(roster.tasks):
        if task.robots and roster.numbers_of(task.robots) is None:
            tasks[["opens", "closes"]][number] = 0.0, -1.0


@inner
def has_team(rule: Pins, task: int) -> bool:
    return len(rule.teams.entries) > 0 and size_of(rule.teams, task) > 0


@inner
def admits(rule: Pins, robot: int, task: int) -> bool:
    return not has_team(rule, task) or is_listed(rule.teams, task, robot)
