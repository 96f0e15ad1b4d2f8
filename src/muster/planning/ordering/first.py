"""The first plan."""

from collections.abc import Callable

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, most
from muster.planning.ordering.insertion import Market, Prices, insert
from muster.planning.ordering.passes import backward, ready_at, travel_time, visit
from muster.planning.ordering.solution import Solution
from muster.planning.ordering.tuning import Tuning
from muster.planning.problem import Problem
from muster.planning.teams import add_member, drop_spares, start_team

TASKS_BETWEEN_LOOKS = 32
LEAST_SLACK_PRICE = 0.5


def first_solution(problem: Problem, deadline: float, tuning: Tuning, in_a_hurry: Callable[[], bool]) -> Solution:
    """Inserts each task where it costs least, large ones first. That takes quadratic time, so in a hurry it appends."""
    solution, tasks = Solution.empty(problem, problem.order), problem.order.copy()
    market = Market.of(problem, solution, int(tuning.anchors), np.zeros(1, np.uint64))
    if not len(problem.lags):
        sizes = (problem.needs / problem.levels.max(0)).sum(1) * (problem.tasks["duration"] + problem.units.time)
        tasks = np.argsort(-sizes, kind="stable").astype(np.uint32)
    prices, done = Prices(deadline, tuning.overrun, max(tuning.slack, LEAST_SLACK_PRICE), 0.0), 0
    while done < len(tasks) and not in_a_hurry():
        _insert_all(problem, solution, tasks[done : done + TASKS_BETWEEN_LOOKS], prices, market)
        done += TASKS_BETWEEN_LOOKS
    placed, rest = solution.order[solution.sizes[solution.order] > 0], tasks[solution.sizes[tasks] == 0]
    solution.order[:] = np.r_[placed, rest]
    _append_rest(problem, solution, market, np.zeros(len(problem.robots)))
    return solution


@entry
def _insert_all(problem: Problem, solution: Solution, tasks: Array, prices: Prices, market: Market) -> None:
    for task in tasks:
        insert(problem, solution, task, prices, np.inf, market)


@entry
def _append_rest(problem: Problem, solution: Solution, market: Market, arrivals: Array) -> None:
    """Gives each task without a team, which come last in the order, the useful robots that could be there first."""
    cursors, team = market.sweep.cursors, market.team
    backward(problem, solution, market.sweep)
    for task in solution.order:
        if not solution.sizes[task]:
            job, ready, size = problem.tasks[task], ready_at(problem, solution, task), 0
            for robot, cursor in enumerate(cursors):
                if problem.robots[robot].skill_bits & job.need_bits:
                    # Travel counts twice, since it also keeps the robot from other work.
                    travel = travel_time(problem, robot, cursor.place, job.place)
                    arrivals[robot] = most(cursor.free_at + travel, ready) + travel
            start_team(problem, task, team)
            wanted = job.need_bits
            while wanted and size < job.seats:
                chosen, soonest = 0, np.inf
                for robot, unit in enumerate(problem.robots):
                    if unit.skill_bits & wanted and arrivals[robot] < soonest:
                        chosen, soonest = robot, arrivals[robot]
                wanted, arrivals[chosen] = (
                    add_member(problem, team, size, chosen, problem.robots[chosen].species),
                    np.inf,
                )
                size += 1
            solution.sizes[task] = drop_spares(problem, team, size)
            for seat in range(solution.sizes[task]):
                solution.teams[task, seat] = team.members[seat]
        visit(problem, solution, market.sweep, task)
