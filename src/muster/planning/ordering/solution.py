"""A plan as one order of all tasks and a team for each, which cannot deadlock."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.planning.draft import Draft
from muster.planning.problem import Problem


class Solution(NamedTuple):
    """A task with an empty team is waiting to be put back. It keeps its place, so that precedence holds through it."""

    order: Array  # [T]
    sizes: Array  # [T]
    teams: Array  # [T, largest team]
    starts: Array  # [T] the earliest
    tails: Array  # [T] the longest path from each task's start to the end

    @staticmethod
    def empty(problem: Problem, order: Sequence[int] | Array) -> "Solution":
        count = len(order)
        teams = np.zeros((count, problem.tasks["seats"].max()), np.uint16)
        return Solution(np.array(order, np.uint32), np.zeros(count, np.int64), teams, np.zeros(count), np.zeros(count))

    @staticmethod
    def of(problem: Problem, draft: Draft) -> "Solution":
        solution = Solution.empty(problem, draft.order(problem))
        for task, team in enumerate(draft.teams(len(problem.tasks))):
            solution.sizes[task], solution.teams[task, : len(team)] = len(team), team
        return solution

    def copy(self) -> "Solution":
        return Solution(*(array.copy() for array in self))

    def draft(self, problem: Problem) -> Draft:
        routes: list[list[int]] = [[] for _ in problem.robots]
        for task in self.order.tolist():
            for robot in self.teams[task, : self.sizes[task]].tolist():
                routes[robot].append(task)
        return Draft(routes)


@inner
def copy_into(target: Solution, source: Solution) -> None:
    for task in range(len(source.order)):
        target.order[task], target.sizes[task] = source.order[task], source.sizes[task]
        target.starts[task], target.tails[task] = source.starts[task], source.tails[task]
        for member in range(source.sizes[task]):
            target.teams[task, member] = source.teams[task, member]
