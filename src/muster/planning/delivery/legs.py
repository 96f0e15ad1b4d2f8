"""One robot's way to a meeting, by a depot if it is to load. Times are whole steps."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import Record, distance, fmax, fmin, inner, records, routine, signed, unsigned
from muster.planning.delivery.problem import Problem

NEARLY_WHOLE = 1e-6
WALK_CACHE_SIZE = 1021  # the size of the cache of `_walk`

ROBOT = records(time="f8", load="f8", place="u8")
SITE = records(left="f8", busy_until="f8")
TOTALS = records(makespan="f8", squares="f8", travel="f8", toil="f8", left="f8", unfinished="f8", late="f8")
# A robot has this target from one step until another.
ACT = records(robot="i8", target="i8", begins="f8", ends="f8")
WALK = records(leg="i8", steps="f8")


class DeliveryState(NamedTuple):
    """The state of the robots, tasks and depots after some meetings."""

    memory: Array  # the buffer behind `robots`, `sites` and `totals`, so that they are copied in one go
    robots: Array
    sites: Array
    totals: Array  # [1] the sums; `squares` is that of the robots' squared times, and `toil` of their travel steps
    walks: Array  # the cache of `_walk`
    acts: Array  # the recorded actions; empty unless they are to be recorded
    act_count: Array  # [1]

    @staticmethod
    def initial(problem: Problem, acts: int = 0) -> "DeliveryState":
        robots, sites = len(problem.robots), len(problem.sites) - len(problem.robots)
        whole = np.zeros(1, [("robots", ROBOT, (robots,)), ("sites", SITE, (sites,)), ("totals", TOTALS, (1,))])
        walks, record = np.full(WALK_CACHE_SIZE, -1, WALK), (np.zeros(acts, ACT), np.zeros(1, np.int64))
        day = DeliveryState(
            whole.view(np.uint64), whole["robots"][0], whole["sites"][0], whole["totals"][0], walks, *record
        )
        day.robots["load"], day.robots["place"] = problem.robots["capacity"], np.arange(robots) + sites
        day.sites["left"] = problem.sites["amount"][:sites]
        day.totals[["left", "unfinished"]] = problem.tasks["amount"].sum(), len(problem.tasks)
        return day


@inner
def copy_day(target: DeliveryState, source: DeliveryState) -> None:
    for index in range(len(source.memory)):
        target.memory[index] = source.memory[index]


@inner
def note(day: DeliveryState, robot: int, target: int, begins: float, ends: float) -> None:
    if len(day.acts) and begins < ends:
        act = day.acts[day.act_count[0]]
        act.robot, act.target, act.begins, act.ends = robot, target, begins, ends
        day.act_count[0] += 1


@inner
def steps_for(amount: float, rate: float) -> float:
    return np.ceil((amount - TOLERANCE / 2) / rate)


@inner
def steps_to(problem: Problem, day: DeliveryState, robot: int, goal: int, length: float) -> float:
    exactly = length * problem.robots[robot].pace
    steps = np.ceil(exactly - NEARLY_WHOLE)
    return (
        steps
        if steps - exactly > NEARLY_WHOLE or length == 0
        else _walk(
            problem.sites,
            day.walks,
            Walk(day.robots[robot].place, goal, robot, problem.robots[robot].speed),
            problem.limit,
        )
    )


class Walk(NamedTuple):
    origin: int
    goal: int
    robot: int
    speed: float


@routine
def _walk(sites: Array, walks: Array, leg: Walk, limit: float) -> float:
    """Counts the steps of a leg by walking it.

    Where its length is a whole number of steps, rounding decides whether it takes one more.
    """
    number, speed = (signed(leg.robot) * len(sites) + signed(leg.origin)) * len(sites) + signed(leg.goal), leg.speed
    known, to = walks[number % len(walks)], sites[leg.goal]
    if known.leg != number:
        x, y, known.leg, known.steps = sites[leg.origin].x, sites[leg.origin].y, number, 0.0
        while (x != to.x or y != to.y) and known.steps <= limit:
            dx, dy = to.x - x, to.y - y
            length = np.sqrt(dx * dx + dy * dy)
            x, y = (to.x, to.y) if length <= speed else (x + dx / length * speed, y + dy / length * speed)
            known.steps += 1
    return known.steps


@inner
def after(problem: Problem, unit: Record, time: float, steps: float) -> float:
    """Returns when a robot that begins at `time` has had this many steps outside its outages."""
    for number in range(unit.first_outage, unit.last_outage):
        outage = problem.outages[number]
        if time < outage.ends and outage.begins < time + steps:
            time, steps = outage.ends, steps - fmax(outage.begins - time, 0.0)
    return time + steps


@inner
def be_busy_until(day: DeliveryState, robot: int, time: float) -> None:
    day.totals[0].squares += time * time - day.robots[robot].time ** 2
    day.robots[robot].time = time


@inner
def move(problem: Problem, day: DeliveryState, robot: int, goal: int, length: float) -> None:
    day.robots[robot].place = goal
    day.totals[0].travel += length
    day.totals[0].toil += length * problem.robots[robot].pace


@inner
def fetch(problem: Problem, day: DeliveryState, robot: int, task: int, wanted: float) -> float:
    """Sends a robot to a depot, where it loads for whole steps until it has `wanted` more. Returns what it got."""
    unit, state = problem.robots[robot], day.robots[robot]
    depot = _best_depot(problem, day, robot, task, wanted)
    if depot == task:
        return 0.0
    length, store = distance(problem.sites[state.place], problem.sites[depot]), day.sites[depot]
    begins = arrives = after(problem, unit, state.time, steps_to(problem, day, robot, depot, length))
    steps = steps_for(wanted, unit.rate)
    amount = fmin(steps * unit.rate, unit.capacity - state.load)
    if amount > store.left:  # it takes the last of the stock, so it has to come last
        amount, steps, begins = store.left, steps_for(store.left, unit.rate), fmax(arrives, store.busy_until)
    ends = after(problem, unit, begins, steps)
    note(day, robot, depot, state.time, arrives)
    note(day, robot, depot, begins, ends)
    move(problem, day, robot, depot, length)
    be_busy_until(day, robot, ends)
    state.load, store.left, store.busy_until = state.load + amount, store.left - amount, fmax(store.busy_until, ends)
    return amount


@inner
def _best_depot(problem: Problem, day: DeliveryState, robot: int, task: int, wanted: float) -> int:
    """Returns the depot by which a robot gets to the task soonest, or the task itself if all depots are empty."""
    state, pace, goal = day.robots[robot], problem.robots[robot].pace, problem.sites[task]
    best, soonest = unsigned(task), np.inf
    for depot in problem.depots[task]:
        stock, there = day.sites[depot].left, distance(problem.sites[state.place], problem.sites[depot])
        time = fmax(state.time + there * pace, goal.release) + distance(problem.sites[depot], goal) * pace
        if stock < wanted:
            time += 2 * problem.trip * (1 - stock / wanted) if stock > TOLERANCE else np.inf
        if time < soonest:
            best, soonest = depot, time
    return best
