"""One change to a plan: strings of neighbouring tasks go out, and back in (Christiaens and Vanden Berghe, 2020)."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, inner, randint, routine, uniform
from muster.kernels.sets import IndexSet, add, clear, insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule.roads import distance
from muster.planning.schedule.tours.inserting import Insertion, put, try_route
from muster.planning.schedule.tours.model import NONE, Model, Tours, copy_tour, measure


class Settings(Struct):
    """The settings of the search by tours. benchmarks/tune_search.py tunes them."""

    first_temperature: float = 4.0  # the temperature at the start, in mean legs
    last_temperature: float = 0.1
    mean_removed: float = 14.0  # the mean number of tasks in the removed strings, without their partners
    longest_string: float = 20.0
    split_chance: float = 0.5  # the chance that a string keeps some tasks in its middle
    longer_chance: float = 0.5  # the chance, again and again, that a split string keeps one more
    blink: float = 0.03  # the chance that a place is overlooked
    left_out_seed_chance: float = 0.3  # the chance that a ruin is around a request that is left out
    first_price: float = 8.0  # the first price of leaving a task out, in mean legs
    price_rise: float = 0.02  # the rise of that price in each iteration in which the task is left out, in mean legs
    price_decay: float = 0.0003  # the share by which prices fall back in each iteration in which no task is left out


class Totals(Struct):
    cost: float = 0.0  # the travel and the robots' fees, in units of distance
    missing: int = 0  # the number of tasks that are left out
    penalty: float = 0.0  # the sum of the prices of the requests that are left out


class Change(Struct):
    """The plan that an iteration changes, with its working space."""

    model: Model
    settings: Settings
    plan: Tours
    before: Tours  # the plan as it was before this change
    totals: Totals
    insertion: Insertion
    robots: Array  # [T] the robot of each task, or NONE
    is_closed: Array  # [R] whether a robot may not be hired
    touched: IndexSet  # the robots whose routes this change has altered
    twins: IndexSet  # the groups of twins of which an idle robot has been tried for the request in hand
    waiting: Array  # the requests that are in no route, in its first `waiting_count` entries
    keys: Array
    prices: Array  # [T] the price of leaving each request out
    stream: Array
    waiting_count: int = 0


@inner
def _fee(change: Change, robot: int) -> float:
    return change.model.vehicles[robot].fee if change.plan.tours[robot].size > 2 else 0.0


@inner
def _count_request(change: Change, request: int, sign: int) -> None:
    """Adds a left-out request to the totals if `sign` is 1, and takes it off them if `sign` is -1."""
    change.totals.missing += sign * change.model.stops[request].missing
    change.totals.penalty += sign * change.prices[request]


@routine
def recompute_totals(change: Change) -> None:
    """Works out the times, the totals and the waiting requests anew, from the tasks in the routes of `plan`."""
    change.totals.cost = change.totals.penalty = 0.0
    change.totals.missing = 0
    for task in range(len(change.robots)):
        change.robots[task] = NONE
    for robot in range(len(change.plan.tours)):
        measure(change.model, change.plan, robot)
        copy_tour(change.before, change.plan, robot)
        _note_robots(change, robot)
        change.totals.cost += change.plan.tours[robot].length + _fee(change, robot)
    change.waiting_count = 0
    for task in range(len(change.robots)):
        if change.robots[task] == NONE and change.model.stops[task].request == task:
            _leave_out(change, task)


@inner
def _note_robots(change: Change, robot: int) -> None:
    for position in range(1, change.plan.tours[robot].size - 1):
        change.robots[change.plan.nodes[robot, position].task] = robot


@inner
def _leave_out(change: Change, request: int) -> None:
    partner = change.model.stops[request].partner
    change.robots[request] = NONE
    change.robots[request if partner == NONE else partner] = NONE
    change.waiting[change.waiting_count] = request
    change.waiting_count += 1
    _count_request(change, request, 1)


@routine
def remove(change: Change, robot: int, first: int, last: int, kept_from: int, kept: int) -> bool:
    """Removes the requests at positions `first` to `last` of a route, but for `kept` positions from `kept_from` on.

    Returns False if the rest of the route is then too late.
    """
    nodes, tour = change.plan.nodes[robot], change.plan.tours[robot]
    add(change.touched, robot)
    change.totals.cost -= tour.length + _fee(change, robot)
    for position in range(first, last + 1):
        if change.robots[nodes[position].task] != NONE and not kept_from <= position < kept_from + kept:
            _leave_out(change, change.model.stops[nodes[position].task].request)
    size = 1
    for position in range(1, tour.size):
        node = nodes[position]
        nodes[size].task = node.task
        nodes[size].place = node.place
        size += node.task == NONE or change.robots[node.task] != NONE
    tour.size = size
    is_in_time = measure(change.model, change.plan, robot)
    change.totals.cost += tour.length + _fee(change, robot)
    return is_in_time


@routine
def ruin(change: Change) -> bool:
    """Removes a string from each of a few routes near a random task. Returns False if a route is then too late."""
    settings, stream, tasks = change.settings, change.stream, len(change.robots)
    used = 0
    for tour in change.plan.tours:
        used += tour.size > 2
    longest = min(settings.longest_string, tasks / max(used, 1))
    strings = int(between(stream, 1.0, max(4 * settings.mean_removed / (1 + longest), 2.0)))
    seed = randint(stream, 0, tasks - 1)
    if change.totals.missing and uniform(stream) < settings.left_out_seed_chance:
        seed = change.waiting[randint(stream, 0, change.waiting_count - 1)]
        seed = max(seed, change.model.stops[seed].partner) if uniform(stream) < 0.5 else seed
    is_in_time = True
    for task in change.model.neighbours[seed]:
        robot = change.robots[task]
        if robot != NONE and not change.touched.has[robot]:
            is_in_time &= _remove_string(change, robot, task, longest)
            if change.touched.size >= strings:
                break
    return is_in_time


@inner
def _remove_string(change: Change, robot: int, task: int, longest: float) -> bool:
    stream, tasks = change.stream, change.plan.tours[robot].size - 2
    position = 1
    while change.plan.nodes[robot, position].task != task:
        position += 1
    length, kept = min(int(between(stream, 1.0, longest + 1)), tasks), 0
    if 1 < length < tasks and uniform(stream) < change.settings.split_chance:
        kept = 1
        while length + kept < tasks and uniform(stream) < change.settings.longer_chance:
            kept += 1
    span = length + kept
    first = randint(stream, max(position - span + 1, 1), min(position, tasks - span + 1))
    return remove(change, robot, first, first + span - 1, first + randint(stream, 1, max(length - 1, 1)), kept)


@routine
def _sort_waiting(change: Change) -> None:
    """Sorts the waiting requests by a criterion that is drawn at random. The last one is inserted first."""
    model, criterion = change.model, randint(change.stream, 0, 15)
    for index in range(change.waiting_count):
        stop = model.stops[change.waiting[index]]
        last = model.stops[change.waiting[index] if stop.partner == NONE else stop.partner]
        away = distance(model.roads, model.vehicles[0].profile, model.ends[0, 0], stop.place)
        key = uniform(change.stream)
        if criterion >= 14:
            key = -stop.opens
        elif criterion >= 12:
            key = last.latest
        elif criterion >= 10:
            key = stop.opens - stop.latest + last.opens - last.latest
        elif criterion >= 7:
            key = away if criterion > 7 else -away
        elif criterion >= 5:
            key += abs(stop.change)
        insert_sorted(change.waiting, change.keys, index, change.waiting[index], key)


@routine
def recreate(change: Change, most: float) -> bool:
    """Inserts the waiting requests that fit. Returns False once the cost and the penalty together exceed `most`."""
    _sort_waiting(change)
    totals, count = change.totals, change.waiting_count
    for index in range(count):
        _count_request(change, change.waiting[index], -1)
    left_out = count
    for index in range(count - 1, -1, -1):
        request = change.waiting[index]
        if not _insert(change, request):
            left_out -= 1
            change.waiting[left_out] = request
            _count_request(change, request, 1)
        if totals.cost + totals.penalty > most:
            return False
    change.waiting_count = count - left_out
    for index in range(change.waiting_count):
        change.waiting[index] = change.waiting[left_out + index]
    return True


@inner
def _insert(change: Change, request: int) -> bool:
    model, plan, best = change.model, change.plan, change.insertion
    stop = model.stops[request]
    best.cost = np.inf
    best.robot = NONE
    clear(change.twins)
    for robot in range(len(plan.tours)):
        vehicle, is_idle = model.vehicles[robot], plan.tours[robot].size == 2
        if is_idle and (change.is_closed[robot] or change.twins.has[vehicle.twin]):
            continue
        if is_idle:
            add(change.twins, vehicle.twin)
        if model.may_serve[request, robot]:
            try_route(best, robot, request, vehicle.fee if is_idle else 0.0)
    if best.robot == NONE:
        return False
    put(best, request)
    add(change.touched, best.robot)
    measure(model, plan, best.robot)
    change.totals.cost += best.cost
    change.robots[request] = best.robot
    change.robots[request if stop.partner == NONE else stop.partner] = best.robot
    return True


@inner
def keep(change: Change) -> None:
    for index in range(change.touched.size):
        copy_tour(change.before, change.plan, change.touched.members[index])
    clear(change.touched)


@inner
def take_back(change: Change) -> None:
    """Restores the routes as they were before the change. The caller restores the totals and the waiting requests."""
    for index in range(change.touched.size):
        robot = change.touched.members[index]
        for position in range(1, change.plan.tours[robot].size - 1):
            change.robots[change.plan.nodes[robot, position].task] = NONE
    for index in range(change.touched.size):
        copy_tour(change.plan, change.before, change.touched.members[index])
        _note_robots(change, change.touched.members[index])
    clear(change.touched)
