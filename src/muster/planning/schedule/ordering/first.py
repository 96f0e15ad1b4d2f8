"""The first plan."""

from collections.abc import Callable

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, fmax, inner
from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.ordering.insertion import Weights, Workspace, insert
from muster.planning.schedule.ordering.passes import backward, pass_task, ready_at, travel_time
from muster.planning.schedule.ordering.solution import Solution
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.rules.skills import is_useful
from muster.planning.schedule.team import add_member, drop_spares, is_wanted, start_team

TASKS_BETWEEN_LOOKS = 32
LEAST_SLACK_PRICE = 0.5


def first_solution(
    problem: Problem, deadline: float, tuning: MakespanTuning, in_a_hurry: Callable[[], bool]
) -> Solution:
    """Inserts each task where it costs least, large ones first. That takes quadratic time, so in a hurry it appends."""
    instance, skills = problem.instance, problem.skills
    solution = Solution.empty(instance, instance.order)
    space = Workspace.of(problem, solution, int(tuning.anchors), np.zeros(1, np.uint64))
    tasks = instance.order.copy()
    if not len(instance.links.entries):
        sizes = (skills.needs / skills.levels.max(0)).sum(1) * (instance.tasks["duration"] + instance.units.time)
        tasks = np.argsort(-sizes, kind="stable").astype(np.uint32)
    weights = Weights(deadline, tuning.overrun, max(tuning.slack, LEAST_SLACK_PRICE), 0.0)
    for done in range(0, len(tasks), TASKS_BETWEEN_LOOKS):
        if in_a_hurry():
            break
        _insert_all(solution, tasks[done : done + TASKS_BETWEEN_LOOKS], weights, space)
    placed = solution.order[solution.sizes[solution.order] > 0]
    solution.order[:] = np.r_[placed, tasks[solution.sizes[tasks] == 0]]
    if len(placed) < len(tasks):
        _append_rest(solution, space, np.zeros(len(instance.robots)))
    return solution


@entry
def _insert_all(solution: Solution, tasks: Array, weights: Weights, space: Workspace) -> None:
    for task in tasks:
        insert(solution, task, weights, np.inf, space)


@entry
def _append_rest(solution: Solution, space: Workspace, arrivals: Array) -> None:
    """Gives each task without a team, which come last in the order, the useful robots that could be there first."""
    backward(solution, space.sweep)
    for task in solution.order:
        if not solution.sizes[task]:
            _gather_team(solution, task, space, arrivals)
        pass_task(solution, space.sweep, task)


@inner
def _gather_team(solution: Solution, task: int, space: Workspace, arrivals: Array) -> None:
    instance, team = space.instance, space.team
    job, ready = instance.stops[task], ready_at(instance, solution, task)
    for robot, cursor in enumerate(space.sweep.cursors):
        if is_useful(space.skills, robot, task):
            # Travel counts twice, since it also keeps the robot from other work.
            travel = travel_time(instance, robot, cursor.place, job.place)
            arrivals[robot] = fmax(cursor.free_at + travel, ready) + travel
    start_team(team, task)
    while team.wanted and team.size < job.seats:
        chosen = 0
        soonest = np.inf
        for robot, arrival in enumerate(arrivals):
            if is_wanted(team, robot) and arrival < soonest:
                chosen = robot
                soonest = arrival
        add_member(team, chosen, chosen)
        arrivals[chosen] = np.inf
    drop_spares(team)
    solution.sizes[task] = team.size
    for seat in range(team.size):
        solution.teams[task, seat] = team.members[seat]
