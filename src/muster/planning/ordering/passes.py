"""Passes over a solution's order, which give every task's earliest start and longest path to the end."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, most, records, routine
from muster.planning.ordering.solution import Solution
from muster.planning.problem import Problem
from muster.planning.roads import distance

# Where a pass has got to on a robot's route: the last place behind it, and the next ahead.
CURSOR = records(
    place="u4", ahead="u4", free_at="f8", tail="f8", busy="f8", price="f8", offer="u4", robot="u4", works="?"
)
ONWARD = records(place="u4", tail="f8")


class Sweep(NamedTuple):
    """Working space of the passes."""

    cursors: Array  # [R]
    onward: Array  # [T, largest team] where each member goes next
    routes: Array  # [largest team]

    @staticmethod
    def of(problem: Problem, solution: Solution) -> "Sweep":
        cursors = np.zeros(len(problem.robots), CURSOR)
        cursors["price"] = 1
        return Sweep(cursors, np.zeros(solution.teams.shape, ONWARD), np.zeros(solution.teams.shape[1], np.int64))


@inner
def travel_time(problem: Problem, robot: int, origin: int, goal: int) -> float:
    return distance(problem.roads, problem.robots[robot].profile, origin, goal) * problem.robots[robot].pace


@inner
def backward(problem: Problem, solution: Solution, sweep: Sweep) -> float:
    """Fills the tails, puts each cursor at its robot's start, and returns the makespan."""
    cursors, tails, makespan = sweep.cursors, solution.tails, 0.0
    for index in range(len(cursors)):
        cursors[index].ahead, cursors[index].tail, cursors[index].works = problem.robots[index].end, 0.0, False
    tails[:] = 0.0
    for position in range(len(solution.order) - 1, -1, -1):
        task = solution.order[position]
        job, tail = problem.tasks[task], tails[task]
        for member in range(solution.sizes[task]):
            robot = solution.teams[task, member]
            cursor, onward = cursors[robot], sweep.onward[task, member]
            onward.place, onward.tail = cursor.ahead, cursor.tail
            tail = most(tail, travel_time(problem, robot, job.place, cursor.ahead) + cursor.tail)
        tail = tails[task] = tail + job.duration
        for member in range(solution.sizes[task]):
            cursor = cursors[solution.teams[task, member]]
            cursor.ahead, cursor.tail, cursor.works = job.place, tail, True
        for lag in problem.lags[job.first_lag : job.last_lag]:
            tails[lag.earlier] = most(tails[lag.earlier], tail)
        makespan = most(makespan, job.release + tail)
    for index in range(len(cursors)):
        cursor, unit = cursors[index], problem.robots[index]
        cursor.place, cursor.free_at, cursor.busy, cursor.robot = unit.start, unit.available, 0.0, index
        first_leg = travel_time(problem, index, unit.start, cursor.ahead)
        if cursor.works or first_leg > 0:
            makespan = most(makespan, unit.available + first_leg + cursor.tail)
    return makespan


@inner
def ready_at(problem: Problem, solution: Solution, task: int) -> float:
    """When a task is released and its predecessors have finished."""
    job = problem.tasks[task]
    ready = job.release
    for lag in problem.lags[job.first_lag : job.last_lag]:
        ready = most(ready, solution.starts[lag.earlier] + problem.tasks[lag.earlier].duration)
    return ready


@inner
def visit(problem: Problem, solution: Solution, sweep: Sweep, task: int) -> None:
    """One step of a forward pass: times a task, and moves its team's cursors past it."""
    start, duration, place = ready_at(problem, solution, task), problem.tasks[task].duration, problem.tasks[task].place
    for member in range(solution.sizes[task]):
        robot = solution.teams[task, member]
        cursor = sweep.cursors[robot]
        travel = travel_time(problem, robot, cursor.place, place)
        cursor.busy += travel + duration
        start = most(start, cursor.free_at + travel)
    solution.starts[task] = start
    for member in range(solution.sizes[task]):
        cursor, onward = sweep.cursors[solution.teams[task, member]], sweep.onward[task, member]
        cursor.place, cursor.free_at, cursor.ahead, cursor.tail = place, start + duration, onward.place, onward.tail


@inner
def reorder(solution: Solution, lateness: float, keys: Array) -> None:
    """Sorts tasks by a time between their earliest (0) and latest (1) start. No route changes.

    Each order rules out some insertions, so the search keeps varying it.
    """
    for position in range(len(solution.order)):
        task = solution.order[position]
        key = (1 - lateness) * solution.starts[task] - lateness * solution.tails[task]
        while position and keys[position - 1] > key:
            keys[position], solution.order[position] = keys[position - 1], solution.order[position - 1]
            position -= 1
        keys[position], solution.order[position] = key, task


@routine
def swap_twins(problem: Problem, solution: Solution, sweep: Sweep, comfortable: float, strain: float) -> None:
    """Lets interchangeable robots swap the rest of their routes wherever that costs less.

    A leg costs its travel, plus `strain` times the square of how far the longest path through it
    passes the `comfortable` time. Swaps change no tail ahead of them, so one pass tries them all.
    """
    cursors = sweep.cursors
    backward(problem, solution, sweep)
    for task in solution.order:
        visit(problem, solution, sweep, task)
        for member in range(solution.sizes[task]):
            # A cursor stays with the rest of a route, and `robot` says who will travel it.
            route = sweep.routes[member] = solution.teams[task, member]
            solution.teams[task, member] = cursors[route].robot
        for route in sweep.routes[: solution.sizes[task]]:
            mine, twin = cursors[route], problem.robots[route].next_twin
            while twin != route:
                other = cursors[twin]
                twin = problem.robots[twin].next_twin
                gain = 0.0
                for behind, ahead, sign in ((mine, mine, 1), (other, other, 1), (mine, other, -1), (other, mine, -1)):
                    travel = travel_time(problem, route, behind.place, ahead.ahead)
                    gain += sign * (
                        travel + strain * most(behind.free_at + travel + ahead.tail - comfortable, 0.0) ** 2
                    )
                if gain > 1e-9 * problem.units.time:
                    mine.place, other.place = other.place, mine.place
                    mine.free_at, other.free_at = other.free_at, mine.free_at
                    mine.robot, other.robot = other.robot, mine.robot
