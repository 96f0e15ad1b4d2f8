"""A plan as one order of all tasks and a team for each, which cannot deadlock."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import routine
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.instance import Instance


class Solution(Struct):
    """A plan. A task with an empty team is waiting to be put back.

    Such a task keeps its place in the order, so that precedence holds through it.
    """

    order: Array  # [T]
    sizes: Array  # [T] the size of each task's team
    teams: Array  # [T, largest team]
    starts: Array  # [T] each task's earliest start
    tails: Array  # [T] the longest path from each task's start to the end

    @staticmethod
    def empty(instance: Instance, order: Sequence[int] | Array) -> "Solution":
        count = len(order)
        teams = np.zeros((count, instance.tasks["seats"].max()), np.uint16)
        return Solution(np.array(order, np.uint32), np.zeros(count, np.int64), teams, np.zeros(count), np.zeros(count))

    @staticmethod
    def of(instance: Instance, draft: Draft) -> "Solution":
        solution = Solution.empty(instance, draft.order(instance))
        for task, team in enumerate(draft.teams(instance.task_count)):
            solution.sizes[task] = len(team)
            solution.teams[task, : len(team)] = team
        return solution

    def copy(self) -> "Solution":
        return Solution(self.order.copy(), self.sizes.copy(), self.teams.copy(), self.starts.copy(), self.tails.copy())

    def draft(self, instance: Instance) -> Draft:
        draft = Draft.idle(len(instance.robots))
        for task in self.order.tolist():
            for robot in self.teams[task, : self.sizes[task]].tolist():
                draft.routes[robot].append(task)
        return draft


@routine
def copy_into(target: Solution, source: Solution) -> None:
    for task in range(len(source.order)):
        target.order[task] = source.order[task]
        target.sizes[task] = source.sizes[task]
        target.starts[task] = source.starts[task]
        target.tails[task] = source.tails[task]
        for member in range(source.sizes[task]):
            target.teams[task, member] = source.teams[task, member]
