"""A pinned team is the only one that its task may have. A pinned start is part of the task's window."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, Lists, is_listed, is_unit, owner_of, size_of
from muster.planning.schedule.roster import Roster


class Pins(Struct):
    teams: Lists  # the pinned team of each task, as the numbers of its robots' first shifts

    @staticmethod
    def of(roster: Roster) -> "Pins":
        return Pins(roster.robot_lists(task.robots for task in roster.tasks))

    def with_default_teams(self, crews: Sequence[set[int]]) -> "Pins":
        """Returns pins that also restrict each task without a pin to its robots in `crews`."""
        return Pins(Lists.of_numbers([self.teams.at(task) or sorted(crew) for task, crew in enumerate(crews)]))

    def allows(self, crews: Sequence[set[int]]) -> bool:
        pinned = np.flatnonzero(self.teams.sizes).tolist()
        return all(crews[task] in (set(), set(self.teams.at(task))) for task in pinned)

    def twin_keys(self, robots: int) -> list[int]:
        """Returns a key for each robot. A robot that is pinned to some task has no twin."""
        return np.where(np.isin(np.arange(robots), self.teams.entries), np.arange(robots), -1).tolist()


def narrow(roster: Roster, tasks: Array) -> None:
    """Gives a task an empty window if one of its pinned robots can take no more work."""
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
