"""Ruin and recreate under simulated annealing, for the least makespan."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, entry, inner, most, routine, uniform, whole
from muster.planning.chains import Stretch
from muster.planning.draft import Draft, Score
from muster.planning.ordering.insertion import Market, Prices, insert
from muster.planning.ordering.passes import Sweep, backward, reorder, swap_twins, travel_time, visit
from muster.planning.ordering.solution import Solution, copy_into
from muster.planning.ordering.tuning import Tuning
from muster.planning.problem import Problem
from muster.planning.ranking import rank

# The robots' prices are renewed after this many iterations, divided by the number of tasks.
WORK_BETWEEN_PRICES = 1000
PRICE_INERTIA = 0.8


class Chain(NamedTuple):
    """One annealing run, with all the space that it needs."""

    problem: Problem
    tuning: Tuning
    current: Solution
    trial: Solution
    best: Solution
    best_makespan: Array  # [1]
    market: Market
    removed: Array  # [T]
    keys: Array  # [T]
    loads: Array  # [species, 2]

    @staticmethod
    def of(problem: Problem, solution: Solution, tuning: Tuning, key: Array) -> "Chain":
        count, market = len(solution.order), Market.of(problem, solution, int(tuning.anchors), key.copy())
        lists = np.zeros(count + 1, np.uint32), np.zeros(count + 1), np.zeros((len(problem.levels), 2))
        copies = solution.copy(), solution.copy(), solution.copy()
        chain = Chain(problem, tuning, *copies, np.full(1, np.inf), market, *lists)
        chain.advance(Stretch(0, 0, 0.0, 0.0))
        return chain

    def advance(self, stretch: Stretch) -> None:
        _anneal(self, stretch)

    def score(self) -> Score:
        """Its travel is not counted."""
        return Score(0, self.problem.objective.makespan * float(self.best_makespan[0]), np.inf)

    def draft(self) -> Draft:
        return self.best.draft(self.problem)


@entry
def _anneal(chain: Chain, stretch: Stretch) -> None:
    problem, tuning, current, trial, sweep = chain.problem, chain.tuning, chain.current, chain.trial, chain.market.sweep
    stream, unit, cooling = chain.market.stream, problem.units.time, tuning.last_temperature / tuning.first_temperature
    makespan, energy = _assess(problem, current, sweep, tuning)
    _keep_if_best(chain, current, makespan)
    for step in range(stretch.iterations):
        if (stretch.done + step) % max(1, WORK_BETWEEN_PRICES // len(problem.tasks)) == 0:
            _assess(problem, current, sweep, tuning)
            _set_prices(chain)
            makespan, energy = _assess(problem, current, sweep, tuning)
        temperature = unit * tuning.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        allowed = -temperature * np.log(1 - uniform(stream))
        reorder(current, uniform(stream), chain.keys)
        copy_into(trial, current)
        if not _recreate(chain, _ruin(chain, makespan), makespan, makespan + allowed + tuning.tolerance * unit):
            continue
        if uniform(stream) < tuning.swap_chance:
            comfortable = makespan - tuning.comfort * unit * between(stream, 0.0, 2.0)
            swap_twins(problem, trial, sweep, comfortable, tuning.strain / unit)
        trial_makespan, trial_energy = _assess(problem, trial, sweep, tuning)
        _keep_if_best(chain, trial, trial_makespan)
        if trial_energy < energy + allowed:
            makespan, energy = trial_makespan, trial_energy
            copy_into(current, trial)


@inner
def _keep_if_best(chain: Chain, solution: Solution, makespan: float) -> None:
    if makespan < chain.best_makespan[0]:
        chain.best_makespan[0] = makespan
        copy_into(chain.best, solution)


@routine
def _assess(problem: Problem, solution: Solution, sweep: Sweep, tuning: Tuning) -> tuple[float, float]:
    """The makespan, and the energy: it adds means that give the search a slope where the makespan is flat."""
    makespan, paths = backward(problem, solution, sweep), 0.0
    for task in solution.order:
        visit(problem, solution, sweep, task)
        paths += solution.starts[task] + solution.tails[task]
    finishes = busy = price = 0.0
    for robot, cursor in enumerate(sweep.cursors):
        way_home = travel_time(problem, robot, cursor.place, cursor.ahead)
        cursor.busy += way_home
        finishes += cursor.price * (cursor.free_at + way_home)
        busy += cursor.price * cursor.busy
        price += cursor.price
    means = (tuning.finish_weight * finishes + tuning.busy_weight * busy) / price
    return makespan, makespan + means + tuning.path_weight * paths / len(solution.order)


@inner
def _set_prices(chain: Chain) -> None:
    """The time of a busy species is dear, and that of an idle one cheap."""
    problem, cursors, loads, busiest = chain.problem, chain.market.sweep.cursors, chain.loads, 0.0
    loads[:] = 0.0
    for index, robot in enumerate(problem.robots):
        loads[robot.species, 0] += cursors[index].busy + problem.units.time
        loads[robot.species, 1] += 1
    for load in loads:
        busiest = most(busiest, load[0] / load[1])
    for index, robot in enumerate(problem.robots):
        price = (loads[robot.species, 0] / loads[robot.species, 1] / busiest) ** chain.tuning.scarcity
        cursors[index].price = PRICE_INERTIA * cursors[index].price + (1 - PRICE_INERTIA) * price


@inner
def _ruin(chain: Chain, makespan: float) -> int:
    """Empties the teams of a few related tasks, and lists them in the order in which to put them back."""
    problem, solution, stream, unit = chain.problem, chain.trial, chain.market.stream, chain.problem.units.time
    count = _list_related(chain, _choose_seed(chain, makespan))
    by_size, by_start = most(between(stream, -2.0, 2.0), 0.0), between(stream, -1.0, 1.0) ** 3
    for place in range(count):
        task = chain.removed[place]
        size = solution.sizes[task] * (problem.tasks[task].duration / unit + 1) / 4
        key = uniform(stream) - by_size * size + by_start * solution.starts[task] / unit
        rank(chain.removed, chain.keys, place, task, key)
        solution.sizes[task] = 0
    return count


@inner
def _choose_seed(chain: Chain, makespan: float) -> int:
    """Any task, or one on a longest path: only a change there can shorten the plan."""
    solution, stream, tasks = chain.trial, chain.market.stream, len(chain.problem.tasks)
    seed = whole(stream, 0, tasks - 1)
    if uniform(stream) < chain.tuning.from_critical:
        for _ in range(4 * tasks):
            if solution.starts[seed] + solution.tails[seed] > makespan - 1e-6 * chain.problem.units.time:
                break
            seed = whole(stream, 0, tasks - 1)
    return seed


@inner
def _list_related(chain: Chain, seed: int) -> int:
    """What "related" means changes each time: near in space, near in time, or with a robot in common."""
    problem, solution, stream, unit = chain.problem, chain.trial, chain.market.stream, chain.problem.units.time
    by_space, by_time = uniform(stream), uniform(stream) ** 2
    by_team, by_chance = 3 * unit * uniform(stream) ** 2, 2 * unit * uniform(stream) ** 2
    wanted, count = whole(stream, 1, min(int(chain.tuning.most_removed), len(problem.tasks))), 0
    for task, job in enumerate(problem.tasks):
        key = by_space * travel_time(problem, solution.teams[seed, 0], problem.tasks[seed].place, job.place)
        key += by_time * abs(solution.starts[task] - solution.starts[seed])
        key += 0.0 if task == seed else by_chance * uniform(stream)
        if count < wanted or key < chain.keys[wanted - 1]:
            rank(chain.removed, chain.keys, count, task, key if _share_a_robot(solution, seed, task) else key + by_team)
            count = min(count + 1, wanted)
    return count


@inner
def _share_a_robot(solution: Solution, a: int, b: int) -> bool:
    shared = False
    for one in range(solution.sizes[a]):
        for other in range(solution.sizes[b]):
            shared |= solution.teams[a, one] == solution.teams[b, other]
    return shared


@inner
def _recreate(chain: Chain, count: int, makespan: float, give_up: float) -> bool:
    """Puts the removed tasks back, at prices that are drawn anew each time."""
    tuning, stream, unit = chain.tuning, chain.market.stream, chain.problem.units.time
    prices = Prices(
        makespan - tuning.ambition * unit * between(stream, 0.0, 2.0),
        tuning.overrun * 4 ** between(stream, -1.0, 1.0),
        tuning.slack * between(stream, 0.0, 2.0),
        tuning.noise * unit * between(stream, 0.0, 2.0),
    )
    for task in chain.removed[:count]:
        if not insert(chain.problem, chain.trial, task, prices, give_up, chain.market):
            return False
    return True
