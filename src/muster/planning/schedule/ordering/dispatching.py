"""A quick first plan. The robot that is free soonest takes the nearby task for which a team loses the least time."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, fmax, inner, routine
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import BACKWARD, FORWARD, links_of
from muster.planning.schedule.ordering.insertion import Workspace
from muster.planning.schedule.ordering.passes import backward, pass_task, ready_at, travel_time
from muster.planning.schedule.ordering.solution import Solution
from muster.planning.schedule.rules.skills import is_useful
from muster.planning.schedule.team import add_member, drop_spares, is_wanted, per_cover, start_team, weigh_species

# About so many pairs of a robot and a task are evaluated in all. That bounds how many tasks are weighed at each step.
MOST_EVALUATIONS = 6_000_000
MOST_WEIGHED = 24
LONG_TASK_BONUS = 0.3  # the extra time that a team may lose for each unit of a task's duration


class Dispatching(Struct):
    solution: Solution
    space: Workspace
    open: Array  # the tasks that have no team yet, but whose predecessors all have one
    ready: Array  # [T] when each task is released and its predecessors have finished
    waits: Array  # [T] the number of each task's predecessors that have no team yet
    near: Array  # the positions in `open` of the tasks that are weighed
    keys: Array
    arrivals: Array  # [R]
    travels: Array  # [R]
    has_no_task: Array  # [R] whether a robot is of no use to any open task
    open_count: int = 0

    @staticmethod
    def of(solution: Solution, space: Workspace) -> "Dispatching":
        tasks, robots = len(solution.order), len(space.instance.robots)
        weighed = int(np.clip(MOST_EVALUATIONS // (tasks * robots), 2, MOST_WEIGHED))
        by_task = np.zeros(tasks, np.int64), np.zeros(tasks), np.zeros(tasks, np.int64)
        near = np.zeros(weighed + 1, np.int64), np.zeros(weighed + 1)
        return Dispatching(solution, space, *by_task, *near, np.zeros(robots), np.zeros(robots), np.zeros(robots, bool))


@entry
def dispatch_all(work: Dispatching) -> None:
    """Gives every task a team and a place in the order. The solution must have no teams yet."""
    solution, instance, team = work.solution, work.space.instance, work.space.team
    backward(solution, work.space.sweep)
    for task in range(instance.task_count):
        for index in links_of(instance, task, BACKWARD):
            work.waits[task] += instance.links.entries[index].orders
        _open_if_ready(work, task)
    for position in range(instance.task_count):
        task = solution.order[position] = _take_next(work)
        _gather_team(work, task)
        solution.sizes[task] = team.size
        for seat in range(team.size):
            solution.teams[task, seat] = team.members[seat]
        pass_task(solution, work.space.sweep, task)
        for index in links_of(instance, task, FORWARD):
            link = instance.links.entries[index]
            if link.orders:
                work.waits[link.other] -= 1
                _open_if_ready(work, link.other)


@routine
def _open_if_ready(work: Dispatching, task: int) -> None:
    if work.waits[task] == 0:
        work.ready[task] = ready_at(work.space.instance, work.solution, task)
        work.open[work.open_count] = task
        work.open_count += 1
        for robot in range(len(work.has_no_task)):
            work.has_no_task[robot] = False


@inner
def _take_next(work: Dispatching) -> int:
    """Takes the best task for the robot that is free soonest off the open list, and returns it."""
    count = 0
    while count == 0:
        robot = _soonest_robot(work)
        if robot < 0:
            break
        count = _list_near(work, robot)
        work.has_no_task[robot] = count == 0
    chosen, least = 0, np.inf
    for rank in range(count):
        index = work.near[rank]
        loss = _gather_team(work, work.open[index])
        if loss < least:
            chosen, least = index, loss
    task = work.open[chosen]
    work.open_count -= 1
    work.open[chosen] = work.open[work.open_count]
    return task


@inner
def _soonest_robot(work: Dispatching) -> int:
    chosen, soonest = -1, np.inf
    for robot, cursor in enumerate(work.space.sweep.cursors):
        if cursor.free_at < soonest and not work.has_no_task[robot]:
            chosen, soonest = robot, cursor.free_at
    return chosen


@inner
def _list_near(work: Dispatching, robot: int) -> int:
    """Lists in `near` the open tasks that a robot could start soonest, and returns their number."""
    instance, cursor, most = work.space.instance, work.space.sweep.cursors[robot], len(work.near) - 1
    count = 0
    for index in range(work.open_count):
        task = work.open[index]
        if is_useful(work.space.skills, robot, task):
            stop = instance.stops[task]
            start = fmax(cursor.free_at + travel_time(instance, robot, cursor.place, stop.place), work.ready[task])
            key = start - LONG_TASK_BONUS * stop.duration
            if count < most or key < work.keys[most - 1]:
                insert_sorted(work.near, work.keys, count, index, key)
                count = min(count + 1, most)
    return count


@routine
def _gather_team(work: Dispatching, task: int) -> float:
    """Builds a team of the robots that cover most for the time that it takes them.

    Returns the mean time that a member loses, less the bonus for a long task.
    """
    instance, team, cursors = work.space.instance, work.space.team, work.space.sweep.cursors
    stop, now = instance.stops[task], np.inf
    for robot, cursor in enumerate(cursors):
        work.arrivals[robot] = np.inf
        if is_useful(work.space.skills, robot, task):
            work.travels[robot] = travel_time(instance, robot, cursor.place, stop.place)
            work.arrivals[robot] = fmax(cursor.free_at + work.travels[robot], work.ready[task])
            now = min(now, cursor.free_at)
    start_team(team, task)
    start = 0.0
    while team.wanted and team.size < stop.seats:
        weigh_species(team)
        chosen, least = 0, np.inf
        for robot, arrival in enumerate(work.arrivals):
            if arrival < np.inf and is_wanted(team, robot):
                time = (fmax(arrival, start) - now + work.travels[robot] + stop.duration) * per_cover(team, robot)
                if time < least:
                    chosen, least = robot, time
        add_member(team, chosen, chosen)
        start = fmax(start, work.arrivals[chosen])
        work.arrivals[chosen] = np.inf
    drop_spares(team)
    lost = 0.0
    for seat in range(team.size):
        lost += start - cursors[team.members[seat]].free_at
    return lost / team.size - LONG_TASK_BONUS * stop.duration
