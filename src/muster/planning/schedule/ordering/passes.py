"""Passes over a solution's order, which give every task's earliest start and longest path to the end."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, records, routine
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import BACKWARD, Instance, end_stop, has_links, links_of
from muster.planning.schedule.ordering.solution import Solution
from muster.planning.schedule.problem import Problem, twins
from muster.planning.schedule.roads import distance

# A cursor says where a pass has got to on a robot's route.
CURSOR = records(
    place="u4",  # the last place behind it
    ahead="u4",  # the next place ahead of it
    free_at="f8",  # when the robot can leave `place`
    tail="f8",  # the longest path from the start at `ahead` to the end of the plan
    busy="f8",  # the robot's time of travel and work so far
    price="f8",  # the price of a unit of the robot's time
    offer="u4",  # the index of the offer for the gap that the cursor is in
    robot="u4",  # the robot that travels the rest of this route, which `swap_twins` changes
    works="?",  # whether the route has a task
)
ONWARD = records(place="u4", tail="f8")


class Sweep(Struct):
    """The workspace of the passes."""

    instance: Instance
    cursors: Array  # [R]
    onward: Array  # [T, largest team] where each member goes next
    routes: Array  # [largest team] the routes through the task in hand, for `swap_twins`
    next_twin: Array  # [R] the next robot in a ring of those that differ only in how they start

    @staticmethod
    def of(problem: Problem, solution: Solution) -> "Sweep":
        instance = problem.instance
        cursors = np.zeros(len(instance.robots), CURSOR)
        cursors["price"] = 1
        rings = twins(instance, problem.skills)
        members = rings.argsort(kind="stable")
        is_last = np.r_[np.diff(rings[members]) != 0, True]
        next_twin = np.zeros(len(rings), np.uint32)
        next_twin[members] = np.roll(members, -1)
        next_twin[members[is_last]] = members[np.roll(is_last, 1)]
        onward = np.zeros(solution.teams.shape, ONWARD)
        return Sweep(instance, cursors, onward, np.zeros(solution.teams.shape[1], np.int64), next_twin)


@inner
def travel_time(instance: Instance, robot: int, origin: int, goal: int) -> float:
    return distance(instance.roads, instance.robots[robot].profile, origin, goal) * instance.robots[robot].pace


@routine
def backward(solution: Solution, sweep: Sweep) -> float:
    """Fills the tails, puts each cursor at its robot's start, and returns the makespan."""
    instance, cursors, tails = sweep.instance, sweep.cursors, solution.tails
    for robot, cursor in enumerate(cursors):
        cursor.ahead = instance.stops[np.uint64(end_stop(instance, robot))].place
        cursor.tail = 0.0
        cursor.works = False
    for task in range(len(tails)):
        tails[task] = 0.0
    makespan = 0.0
    for position in range(len(solution.order) - 1, -1, -1):
        task = solution.order[position]
        stop, tail = instance.stops[task], tails[task]
        for member in range(solution.sizes[task]):
            robot = solution.teams[task, member]
            cursor, onward = cursors[robot], sweep.onward[task, member]
            onward.place = cursor.ahead
            onward.tail = cursor.tail
            tail = fmax(tail, travel_time(instance, robot, stop.place, cursor.ahead) + cursor.tail)
        tail = tails[task] = tail + stop.duration
        for member in range(solution.sizes[task]):
            cursor = cursors[solution.teams[task, member]]
            cursor.ahead = stop.place
            cursor.tail = tail
            cursor.works = True
        if has_links(instance):
            for index in links_of(instance, task, BACKWARD):
                link = instance.links.entries[index]
                if link.orders:
                    tails[link.other] = fmax(tails[link.other], tail)
        makespan = fmax(makespan, stop.opens + tail)
    for robot, cursor in enumerate(cursors):
        start = instance.stops[np.uint64(instance.task_count + robot)]
        cursor.place = start.place
        cursor.free_at = start.opens
        cursor.busy = 0.0
        cursor.robot = robot
        first_leg = travel_time(instance, robot, start.place, cursor.ahead)
        if cursor.works or first_leg > 0:
            makespan = fmax(makespan, start.opens + first_leg + cursor.tail)
    return makespan


@inner
def ready_at(instance: Instance, solution: Solution, task: int) -> float:
    """Returns the time by which a task is released and its predecessors have finished."""
    ready = instance.stops[task].opens
    if has_links(instance):
        for index in links_of(instance, task, BACKWARD):
            link = instance.links.entries[index]
            if link.orders:
                ready = fmax(ready, solution.starts[link.other] + instance.stops[link.other].duration)
    return ready


@inner
def pass_task(solution: Solution, sweep: Sweep, task: int) -> None:
    """Makes one step of a forward pass: times a task, and moves its team's cursors past it."""
    instance = sweep.instance
    duration, place = instance.stops[task].duration, instance.stops[task].place
    start = ready_at(instance, solution, task)
    for member in range(solution.sizes[task]):
        robot = solution.teams[task, member]
        cursor = sweep.cursors[robot]
        travel = travel_time(instance, robot, cursor.place, place)
        cursor.busy += travel + duration
        start = fmax(start, cursor.free_at + travel)
    solution.starts[task] = start
    for member in range(solution.sizes[task]):
        cursor, onward = sweep.cursors[solution.teams[task, member]], sweep.onward[task, member]
        cursor.place = place
        cursor.free_at = start + duration
        cursor.ahead = onward.place
        cursor.tail = onward.tail


@inner
def reorder(solution: Solution, by_tail: float, keys: Array) -> None:
    """Sorts the tasks by a time between their earliest start (`by_tail` is 0) and their latest (1).

    No route changes. Each order rules out some insertions, so the search keeps varying it.
    """
    for position in range(len(solution.order)):
        task = solution.order[position]
        key = (1 - by_tail) * solution.starts[task] - by_tail * solution.tails[task]
        insert_sorted(solution.order, keys, position, task, key)


@routine
def swap_twins(solution: Solution, sweep: Sweep, comfortable: float, strain: float) -> None:
    """Lets interchangeable robots swap the rest of their routes wherever that costs less.

    A leg costs its travel, plus `strain` times the square of how far the longest path through it
    passes the `comfortable` time. Swaps change no tail ahead of them, so one pass tries them all.
    """
    instance, cursors = sweep.instance, sweep.cursors
    backward(solution, sweep)
    for task in solution.order:
        pass_task(solution, sweep, task)
        for member in range(solution.sizes[task]):
            # A cursor stays with the rest of a route, and `robot` says who will travel it.
            route = sweep.routes[member] = solution.teams[task, member]
            solution.teams[task, member] = cursors[route].robot
        for member in range(solution.sizes[task]):
            route = sweep.routes[member]
            mine, twin = cursors[route], sweep.next_twin[route]
            while twin != route:
                other = cursors[twin]
                twin = sweep.next_twin[twin]
                gain = 0.0
                for behind, ahead, sign in ((mine, mine, 1), (other, other, 1), (mine, other, -1), (other, mine, -1)):
                    travel = travel_time(instance, route, behind.place, ahead.ahead)
                    excess = fmax(behind.free_at + travel + ahead.tail - comfortable, 0.0)
                    gain += sign * (travel + strain * excess * excess)
                if gain > 1e-9 * instance.units.time:
                    mine.place, other.place = other.place, mine.place
                    mine.free_at, other.free_at = other.free_at, mine.free_at
                    mine.robot, other.robot = other.robot, mine.robot
