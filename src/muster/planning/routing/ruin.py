"""Takes strings of tasks out of neighbouring routes (Christiaens and Vanden Berghe, 2020), and lists what to put in."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, inner, least, most, routine, signed, uniform, unsigned, whole
from muster.planning.problem import BACKWARD, FORWARD, Problem
from muster.planning.ranking import rank
from muster.planning.roads import distance
from muster.planning.routing.routes import Routes, start_of
from muster.planning.routing.timing import Timer, finish, mark_stale, take_out
from muster.planning.routing.tuning import Tuning

NEIGHBOURS = 64
TIED_CHANCE = 0.9  # that a task goes out along with one that it has a longest lag to


class Wreck(NamedTuple):
    """Working space."""

    stream: Array
    neighbours: Array  # [T, NEIGHBOURS + 1] nearest first, found when they are first needed
    has_neighbours: Array
    waiting: Array  # a stack of the tasks to insert
    keys: Array
    is_waiting: Array
    size: Array  # [1] of the stack

    @staticmethod
    def of(problem: Problem, stream: Array) -> "Wreck":
        tasks = len(problem.tasks)
        neighbours = np.zeros((tasks, NEIGHBOURS + 1), np.uint32), np.zeros(tasks, bool)
        stack = np.zeros(tasks + 1, np.uint32), np.zeros(tasks + NEIGHBOURS + 1), np.zeros(tasks, bool)
        return Wreck(stream, *neighbours, *stack, np.zeros(1, np.int64))

    def line_up(self, tasks: Array) -> None:
        """They are inserted in this order."""
        self.waiting[: len(tasks)], self.is_waiting[tasks], self.size[0] = tasks[::-1], True, len(tasks)


@inner
def push(wreck: Wreck, task: int) -> None:
    if not wreck.is_waiting[task]:
        wreck.waiting[wreck.size[0]], wreck.is_waiting[task] = task, True
        wreck.size[0] += 1


@inner
def pop(wreck: Wreck) -> int:
    wreck.size[0] -= 1
    wreck.is_waiting[wreck.waiting[wreck.size[0]]] = False
    return signed(wreck.waiting[wreck.size[0]])


@routine
def ruin(problem: Problem, routes: Routes, timer: Timer, wreck: Wreck, tuning: Tuning) -> None:
    """Tasks that were left out get another chance: those nearby, and a few from anywhere."""
    stream, tasks = wreck.stream, len(problem.tasks)
    seed, to_remove = whole(stream, 0, tasks - 1), whole(stream, 1, int(2 * tuning.mean_removed))
    if not wreck.has_neighbours[seed]:
        _find_neighbours(problem, wreck, seed, tuning)
    for task in wreck.neighbours[seed, : min(NEIGHBOURS, tasks)]:
        if to_remove <= 0:
            break
        if not routes.sizes[task]:
            _retry(problem, routes, wreck, task)
            continue
        visit = unsigned(problem.stops[task].first_seat + whole(stream, 0, routes.sizes[task] - 1))
        robot, length = routes.visits[visit].robot, whole(stream, 1, min(int(tuning.longest_string), to_remove))
        to_remove -= _remove_string(problem, routes, timer, wreck, visit, length)
        if (
            problem.robots[robot].first_break < problem.robots[robot].last_break
            and uniform(stream) < tuning.break_chance
        ):
            _move_a_break(problem, routes, timer, robot, stream)
    retried = 0
    for _ in range(int(tuning.looks)):
        task = whole(stream, 0, tasks - 1)
        if not routes.sizes[task] and not wreck.is_waiting[task] and retried < tuning.most_retried:
            _retry(problem, routes, wreck, task)
            retried += 1
    _shuffle(problem, wreck, seed)


@inner
def _find_neighbours(problem: Problem, wreck: Wreck, seed: int, tuning: Tuning) -> None:
    """Near in space, and with windows that are not far apart."""
    own, count = problem.tasks[seed], 0
    for task, other in enumerate(problem.tasks):
        apart = most(other.release - least(own.deadline, own.due), own.release - least(other.deadline, other.due))
        key = distance(problem.roads, 0, own.exit, other.place) * problem.units.pace + tuning.by_window * most(
            apart, 0.0
        )
        if count < NEIGHBOURS or key < wreck.keys[NEIGHBOURS - 1] or task == seed:
            rank(wreck.neighbours[seed], wreck.keys, count, task, -1.0 if task == seed else key)
            count = min(count + 1, NEIGHBOURS)
    wreck.has_neighbours[seed] = True


@inner
def _retry(problem: Problem, routes: Routes, wreck: Wreck, task: int) -> None:
    """A task can only be inserted after those that it follows, so it is they that wait, if they are missing."""
    first, missing = signed(task), signed(task)
    while missing >= 0:
        first, missing = missing, missing_predecessor(problem, routes, missing)
    push(wreck, first)


@inner
def missing_predecessor(problem: Problem, routes: Routes, task: int) -> int:
    """-1 if there is none."""
    for lag in problem.lags[problem.stops[task].first_lag : problem.stops[task].last_lag]:
        if not routes.sizes[lag.earlier]:
            return signed(lag.earlier)
    return signed(-1)


@inner
def _remove_string(problem: Problem, routes: Routes, timer: Timer, wreck: Wreck, visit: int, length: int) -> int:
    """Removes up to `length` tasks in a row, around a visit, and any that they are tied to. Returns how many."""
    tasks, first, count = len(problem.tasks), wreck.size[0], 0
    for _ in range(whole(wreck.stream, 0, length - 1)):
        if routes.visits[routes.beside[BACKWARD, visit]].stop < tasks:
            visit = routes.beside[BACKWARD, visit]
    for _ in range(length):
        if routes.visits[visit].stop < tasks:
            push(wreck, routes.visits[visit].stop)
            visit = routes.beside[FORWARD, visit]
    while first + count < wreck.size[0]:
        task, count = wreck.waiting[first + count], count + 1
        take_out(problem, routes, timer, task)
        for side in range(2):
            links = problem.links[side]
            for link in links.entries[links.bounds[task] : links.bounds[task + 1]]:
                if not link.orders and routes.sizes[link.other] and uniform(wreck.stream) < TIED_CHANCE:
                    push(wreck, link.other)
    return count


@inner
def _move_a_break(problem: Problem, routes: Routes, timer: Timer, robot: int, stream: Array) -> None:
    """To the other side of a task that it is next to, if its window seems to allow that."""
    unit, visit = problem.robots[robot], routes.beside[FORWARD, start_of(problem, robot)]
    number, earlier = whole(stream, unit.first_break, unit.last_break - 1), uniform(stream) < 0.5
    while routes.visits[visit].next_break <= number:
        visit = routes.beside[FORWARD, visit]
    visit = routes.beside[BACKWARD, visit] if earlier else visit
    passed, pause = routes.visits[visit], problem.breaks[number]
    if passed.stop >= len(problem.tasks) or passed.next_break != (number if earlier else number + 1):
        return
    if earlier and pause.release + pause.duration + finish(problem, routes, BACKWARD, passed.stop) > 0:
        return
    if not earlier and finish(problem, routes, FORWARD, passed.stop) - pause.duration > pause.latest_start:
        return
    passed.next_break = number + 1 if earlier else number
    for side in range(2):
        mark_stale(timer, side, passed.stop)
        mark_stale(timer, side, routes.visits[routes.beside[side, visit]].stop)


@inner
def _shuffle(problem: Problem, wreck: Wreck, seed: int) -> None:
    """Sorts the stack by a mix of chance and of traits that is drawn anew each time. The top is inserted first."""
    stream, units = wreck.stream, problem.units
    by_size, by_worth = most(between(stream, -2.0, 2.0), 0.0), most(between(stream, -2.0, 3.0), 0.0)
    by_distance, by_release = between(stream, -1.0, 1.0) ** 3, between(stream, -1.0, 1.0) ** 3
    by_tightness = most(between(stream, -2.0, 2.0), 0.0)
    richest = 1e-300
    for task in wreck.waiting[: wreck.size[0]]:
        richest = most(richest, problem.stops[task].worth if problem.stops[task].worth < np.inf else 0.0)
    for place in range(wreck.size[0]):
        task = wreck.waiting[place]
        job = problem.stops[task]
        away = distance(problem.roads, 0, problem.stops[seed].place, job.place) / units.step
        window = most(least(job.deadline - job.duration, job.due) - job.release, 0.0) / units.time
        key = uniform(stream) + by_size * job.seats * (job.duration / units.time + 1) / 4
        key += by_worth * least(job.worth / richest, 2.0) + by_tightness * 4 / (4 + window)
        rank(wreck.waiting, wreck.keys, place, task, key + by_distance * away + by_release * job.release / units.time)
