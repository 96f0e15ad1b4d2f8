"""Ruin and recreate under simulated annealing, compiled."""

from typing import NamedTuple

import numpy as np

from muster.planning.insertion import Market, Prices, insert
from muster.planning.passes import Sweep, backward, copy_into, reorder, swap_twins, visit
from muster.planning.problem import Problem, Solution
from muster.planning.tuning import Tuning
from muster.worlds.compiled import between, kernel, uniform, whole
from muster.worlds.contract import Array


class Chain(NamedTuple):
    """One annealing run, with all the space that it needs."""

    current: Solution
    trial: Solution
    best: Solution
    best_makespan: Array  # [1]
    stream: Array
    sweep: Sweep
    market: Market
    removed: Array  # [T]
    keys: Array  # [T]
    loads: Array  # [species, 2]

    @staticmethod
    def of(problem: Problem, solution: Solution, tuning: Tuning, key: Array) -> "Chain":
        count = len(solution.order)
        return Chain(
            solution.copy(),
            solution.copy(),
            solution.copy(),
            np.full(1, np.inf),
            key.copy(),
            Sweep.of(problem, solution),
            Market.of(problem, solution, int(tuning.anchors)),
            np.zeros(count + 1, np.uint32),
            np.zeros(count + 1),
            np.zeros((len(problem.levels), 2)),
        )


@kernel
def _assess(problem: Problem, solution: Solution, sweep: Sweep, tuning: Tuning) -> tuple[float, float]:
    """The makespan, and the energy: it adds means that give the search a slope where the makespan is flat."""
    makespan, paths = backward(problem, solution, sweep), 0.0
    for task in solution.order:
        visit(problem, solution, sweep, task)
        paths += solution.starts[task] + solution.tails[task]
    finishes = busy = price = 0.0
    for index, cursor in enumerate(sweep.cursors):
        way_home = problem.distances[cursor.place, cursor.ahead] * problem.robots[index].pace
        cursor.busy += way_home
        finishes += cursor.price * (cursor.free_at + way_home)
        busy += cursor.price * cursor.busy
        price += cursor.price
    means = (tuning.finish_weight * finishes + tuning.busy_weight * busy) / price
    return makespan, makespan + means + tuning.path_weight * paths / len(solution.order)


@kernel
def _set_prices(problem: Problem, chain: Chain, tuning: Tuning) -> None:
    """The time of a busy species is dear, and that of an idle one cheap."""
    cursors, loads, busiest = chain.sweep.cursors, chain.loads, 0.0
    loads[:] = 0.0
    for index, robot in enumerate(problem.robots):
        loads[robot.species, 0] += cursors[index].busy + problem.unit
        loads[robot.species, 1] += 1
    for load in loads:
        busiest = max(busiest, load[0] / load[1])
    for index, robot in enumerate(problem.robots):
        price = (loads[robot.species, 0] / loads[robot.species, 1] / busiest) ** tuning.scarcity
        cursors[index].price += 0.2 * (price - cursors[index].price)


@kernel
def _share_a_robot(solution: Solution, a: int, b: int) -> bool:
    shared = False
    for one in range(solution.sizes[a]):
        for other in range(solution.sizes[b]):
            shared |= solution.teams[a, one] == solution.teams[b, other]
    return shared


@kernel
def _ruin(problem: Problem, chain: Chain, makespan: float, tuning: Tuning) -> int:
    """Empties the teams of a few related tasks, and lists them in the order in which to put them back."""
    solution, stream, removed, keys, tasks = (chain.trial, chain.stream, chain.removed, chain.keys, len(problem.tasks))
    seed = whole(stream, 0, tasks - 1)
    for _ in range(4 * tasks * (uniform(stream) < tuning.from_critical)):
        if solution.starts[seed] + solution.tails[seed] > makespan - 1e-6 * problem.unit:
            break
        seed = whole(stream, 0, tasks - 1)
    # What "related" means changes each time: near in space, near in time, or with a robot in common.
    by_space = uniform(stream) * problem.robots[solution.teams[seed, 0]].pace
    by_time, by_team, by_chance = (
        uniform(stream) ** 2,
        3 * problem.unit * uniform(stream) ** 2,
        2 * problem.unit * uniform(stream) ** 2,
    )
    most, count = whole(stream, 1, min(int(tuning.most_removed), tasks)), 0
    for task in range(tasks):
        key = by_space * problem.distances[seed, task] + by_time * abs(solution.starts[task] - solution.starts[seed])
        key += by_chance * uniform(stream) * (task != seed)
        if count == most and key >= keys[most - 1]:
            continue
        _rank(removed, keys, count, task, key + by_team * (not _share_a_robot(solution, seed, task)))
        count = min(count + 1, most)
    by_size, by_start = max(between(stream, -2.0, 2.0), 0.0), between(stream, -1.0, 1.0) ** 3
    for place in range(count):
        task = removed[place]
        size = solution.sizes[task] * (problem.tasks[task].duration / problem.unit + 1) / 4
        _rank(
            removed,
            keys,
            place,
            task,
            uniform(stream) - by_size * size + by_start * solution.starts[task] / problem.unit,
        )
        solution.sizes[task] = 0
    return count


@kernel
def _rank(tasks: Array, keys: Array, count: int, task: int, key: float) -> None:
    """Adds a task to the first `count`, which are sorted by key."""
    while count and keys[count - 1] > key:
        tasks[count], keys[count] = tasks[count - 1], keys[count - 1]
        count -= 1
    tasks[count], keys[count] = task, key


@kernel
def _recreate(problem: Problem, chain: Chain, tasks: Array, prices: Prices, give_up: float) -> bool:
    for task in tasks:
        if not insert(problem, chain.trial, task, prices, give_up, chain.sweep, chain.market, chain.stream):
            return False
    return True


def construct(problem: Problem, chain: Chain, tasks: Array, deadline: float, tuning: Tuning) -> None:
    """Builds the first plan by inserting the tasks in this order."""
    prices = Prices(deadline, tuning.overrun, max(tuning.slack, 0.5), 0.0, int(tuning.anchors))
    _recreate(problem, chain, tasks.astype(np.uint32), prices, np.inf)
    for target, source in zip(chain.current, chain.trial):
        target[:] = source


@kernel
def anneal(problem: Problem, chain: Chain, iterations: int, cooled: float, tuning: Tuning) -> None:
    """Runs some iterations at the temperature that is due when the share `cooled` of the budget is gone."""
    current, trial, stream, unit = chain.current, chain.trial, chain.stream, problem.unit
    temperature = unit * tuning.first_temperature * (tuning.last_temperature / tuning.first_temperature) ** cooled
    _assess(problem, current, chain.sweep, tuning)
    _set_prices(problem, chain, tuning)
    makespan, energy = _assess(problem, current, chain.sweep, tuning)
    if makespan < chain.best_makespan[0]:
        chain.best_makespan[0] = makespan
        copy_into(chain.best, current)
    for _ in range(iterations):
        allowed = -temperature * np.log(1 - uniform(stream))
        reorder(current, uniform(stream), chain.keys)
        copy_into(trial, current)
        count = _ruin(problem, chain, makespan, tuning)
        prices = Prices(
            makespan - tuning.ambition * unit * between(stream, 0.0, 2.0),
            tuning.overrun * 4 ** between(stream, -1.0, 1.0),
            tuning.slack * between(stream, 0.0, 2.0),
            tuning.noise * unit * between(stream, 0.0, 2.0),
            int(tuning.anchors),
        )
        if not _recreate(problem, chain, chain.removed[:count], prices, makespan + allowed + tuning.tolerance * unit):
            continue
        if uniform(stream) < tuning.swap_chance:
            comfortable = makespan - tuning.comfort * unit * between(stream, 0.0, 2.0)
            swap_twins(problem, trial, chain.sweep, comfortable, tuning.strain / unit)
        trial_makespan, trial_energy = _assess(problem, trial, chain.sweep, tuning)
        if trial_makespan < chain.best_makespan[0]:
            chain.best_makespan[0] = trial_makespan
            copy_into(chain.best, trial)
        if trial_energy < energy + allowed:
            makespan, energy = trial_makespan, trial_energy
            copy_into(current, trial)
