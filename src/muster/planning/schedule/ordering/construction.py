"""Builds the first plan of the search by order."""

from collections.abc import Callable

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry
from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.ordering.dispatching import Dispatching, dispatch_all
from muster.planning.schedule.ordering.insertion import Weights, Workspace, insert
from muster.planning.schedule.ordering.solution import Solution
from muster.planning.schedule.problem import Problem

TASKS_BETWEEN_TIME_CHECKS = 32
LEAST_SLACK_PRICE = 0.5


def first_solution(
    problem: Problem, deadline: float, tuning: MakespanTuning, in_a_hurry: Callable[[], bool]
) -> Solution:
    """Inserts each task where it costs least, large ones first.

    That takes long for many tasks, so in a hurry it dispatches them all instead.
    """
    instance, skills = problem.instance, problem.skills
    solution = Solution.empty(instance, instance.order)
    space = Workspace.of(problem, solution, int(tuning.anchors), np.zeros(1, np.uint64))
    tasks = instance.order.copy()
    if not len(instance.links.entries):
        sizes = (skills.needs / skills.levels.max(0)).sum(1) * (instance.tasks["duration"] + instance.units.time)
        tasks = np.argsort(-sizes, kind="stable").astype(np.uint32)
    weights = Weights(deadline, tuning.overrun, max(tuning.slack, LEAST_SLACK_PRICE), 0.0)
    for done in range(0, len(tasks), TASKS_BETWEEN_TIME_CHECKS):
        if in_a_hurry():
            solution.sizes[:] = 0
            dispatch_all(Dispatching.of(solution, space))
            break
        _insert_all(solution, tasks[done : done + TASKS_BETWEEN_TIME_CHECKS], weights, space)
    return solution


@entry
def _insert_all(solution: Solution, tasks: Array, weights: Weights, space: Workspace) -> None:
    for task in tasks:
        insert(solution, task, weights, np.inf, space)
