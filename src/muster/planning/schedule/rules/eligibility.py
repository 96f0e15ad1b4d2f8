"""Who may be in a task's team. A unit of a resource may join only the tasks that use it."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.roster import Roster


class Eligibility(Struct):
    table: Array  # [sorts of task, R] whether a robot is admitted; empty if anyone may do anything
    sorts: Array  # [T] each task's row in `table`

    @staticmethod
    def of(roster: Roster) -> "Eligibility":
        numbers: dict[object, int] = {}
        rows, sorts = list[list[bool]](), []
        for task in roster.tasks if roster.units or any(any(each.admission) for each in roster.tasks) else ():
            sorts.append(numbers.setdefault((task.admission, tuple(task.uses)), len(numbers)))
            if len(rows) < len(numbers):
                robots = [task.admits(state.robot) for state in roster.shifts]
                rows.append(robots + [resource in task.uses for resource, _ in roster.units])
        return Eligibility(np.array(rows, bool).reshape(-1, len(roster.states)), np.array(sorts, np.uint32))

    def shared_by(self, groups: Sequence[Sequence[int]], is_real: Array) -> "Eligibility":
        """Returns a copy in which the tasks of each group admit only the robots that all of them admit."""
        if not (len(self.table) and groups):
            return self
        sorts, rows, numbers = self.sorts.tolist(), list(self.table), dict[object, int]()
        for group in groups:
            shared = frozenset(sorts[task] for task in group)
            for task in group:
                key = sorts[task], shared
                if numbers.setdefault(key, len(rows)) == len(rows):
                    rows.append(self.table[sorts[task]] & (self.table[list(shared)].all(0) | ~is_real))
                sorts[task] = numbers[key]
        return Eligibility(np.array(rows), np.array(sorts, np.uint32))

    def allows(self, teams: Sequence[list[int]]) -> bool:
        return all(self.table[sort, team].all() for sort, team in zip(self.sorts, teams))

    def allows_one(self, robot: int, task: int) -> bool:
        return not len(self.sorts) or bool(self.table[self.sorts[task], robot])

    def twin_keys(self) -> list[bytes]:
        return [column.tobytes() for column in self.table.T]


@inner
def admits(rule: Eligibility, robot: int, task: int) -> bool:
    return len(rule.sorts) == 0 or rule.table[rule.sorts[task], robot]


@inner
def is_choosy(rule: Eligibility, task: int) -> bool:
    """Whether fewer than a quarter of the robots may serve a task."""
    admitted = 0
    for robot in range(rule.table.shape[1] if len(rule.sorts) else 0):
        admitted += rule.table[rule.sorts[task], robot]
    return len(rule.sorts) > 0 and 4 * admitted < rule.table.shape[1]
