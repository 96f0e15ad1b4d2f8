"""The tasks and robots that are nearest to each task. Each list is made when it is first needed."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, routine
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.roads import distance

LISTED_TASKS, LISTED_ROBOTS = 64, 2


class Neighbours(Struct):
    tasks: Array  # [T, LISTED_TASKS + 1] the task itself, and then the others, nearest first
    counts: Array  # [T] the length of each list of tasks, or 0 until it is made
    robots: Array  # [T, LISTED_ROBOTS + 1] the robots that may serve each task, nearest start first
    keys: Array  # working space for sorting
    by_window: float  # the weight of the time between two windows, relative to the travel time

    @staticmethod
    def of(instance: Instance, by_window: float) -> "Neighbours":
        count = instance.task_count
        tasks = np.zeros((count, LISTED_TASKS + 1), np.uint32)
        robots = np.zeros((count, LISTED_ROBOTS + 1), np.uint32)
        return Neighbours(tasks, np.zeros(count, np.int64), robots, np.zeros(LISTED_TASKS + 1), by_window)


@inner
def count_neighbours(neighbours: Neighbours, problem: Problem, task: int) -> int:
    """Returns the length of a task's list of neighbours, and makes its lists if that has not been done."""
    if neighbours.counts[task] == 0:
        _list_tasks(neighbours, problem, task, _list_robots(neighbours, problem, task))
    return neighbours.counts[task]


@routine
def _list_robots(neighbours: Neighbours, problem: Problem, task: int) -> int:
    """Lists a task's nearest robots, and returns the skills of all that may serve it, as bits.

    Each task starts from another robot, so that ties are broken differently.
    """
    instance = problem.instance
    count = bits = 0
    for step in range(len(instance.robots)):
        robot = (task + step) % len(instance.robots)
        if hooks.may_serve(problem, robot, task, False):
            bits |= hooks.skills_of(problem, robot)
            start = instance.stops[instance.task_count + robot].place
            away = distance(instance.roads, instance.robots[robot].profile, start, instance.stops[task].place)
            insert_sorted(neighbours.robots[task], neighbours.keys, count, robot, away)
            count = min(count + 1, LISTED_ROBOTS)
    return bits


@routine
def _list_tasks(neighbours: Neighbours, problem: Problem, task: int, bits: int) -> None:
    """Lists the nearest tasks that need a skill in `bits`, by the nearest robot's travel and by their windows."""
    instance = problem.instance
    own, profile = instance.stops[task], instance.robots[neighbours.robots[task, 0]].profile
    own_end = hooks.wanted_by(problem, task) + own.duration
    listed, keys = neighbours.tasks[task], neighbours.keys
    insert_sorted(listed, keys, 0, task, -1.0)
    count = 1
    for number in range(instance.task_count):
        if number == task or not hooks.needs_of(problem, number) & bits:
            continue
        other = instance.stops[number]
        other_end = hooks.wanted_by(problem, number) + other.duration
        apart = fmax(fmax(other.opens - own_end, own.opens - other_end), 0.0)
        key = distance(instance.roads, profile, own.exit, other.place) * instance.units.pace
        key += neighbours.by_window * apart
        if count < LISTED_TASKS or key < keys[LISTED_TASKS - 1]:
            insert_sorted(listed, keys, count, number, key)
            count = min(count + 1, LISTED_TASKS)
    neighbours.counts[task] = count
