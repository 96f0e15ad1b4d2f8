"""A pinned team is the only one that its task may have. A pinned start is part of the task's window."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, Lists, is_listed, is_unit, owner_of, size_of
from muster.planning.schedule.roster import Roster


class Pins(Struct):
    teams: Lists  # of each task, by the first shifts of its robots

    @staticmethod
    def of(roster: Roster) -> "Pins":
        return Pins(roster.robot_lists(task.robots for task in roster.tasks))

    def or_else(self, crews: Sequence[set[int]]) -> "Pins":
        """A task that has no pin yet chooses among these robots alone."""
        return Pins(Lists.of_numbers([self.teams.at(task) or sorted(crew) for task, crew in enumerate(crews)]))

    def allows(self, crews: Sequence[set[int]]) -> bool:
        pinned = np.flatnonzero(self.teams.sizes).tolist()
        return all(crews[task] in (set(), set(self.teams.at(task))) for task in pinned)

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
def admits(rule: Pins, instance: Instance, robot: int, task: int) -> bool:
    if not has_team(rule, task):
        return True
    return is_unit(instance, robot) or is_listed(rule.teams, task, owner_of(instance, robot))
