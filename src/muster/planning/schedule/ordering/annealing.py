"""Ruin and recreate under simulated annealing, for the least makespan."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import between, entry, fmax, inner, randint, routine, uniform
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.chains import Stretch
from muster.planning.schedule.draft import Found
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.ordering.insertion import Weights, Workspace, insert
from muster.planning.schedule.ordering.passes import backward, pass_task, reorder, swap_twins, travel_time
from muster.planning.schedule.ordering.solution import Solution, copy_into
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.rules.makespan import PRICE_INERTIA
from muster.planning.score import Score

# The robots' prices are renewed after this many iterations, divided by the number of tasks.
WORK_BETWEEN_PRICES = 1000


class Chain(Struct):
    """One annealing run, with all the space that it needs."""

    instance: Instance
    tuning: MakespanTuning
    current: Solution
    trial: Solution
    best: Solution
    space: Workspace
    removed: Array  # [T] the removed tasks, in the order in which they go back
    keys: Array  # [T] working space for sorting
    loads: Array  # [species, 2] the busy time and the number of the robots of each species
    weight: float  # the weight of the makespan in the cost
    best_makespan: float = math.inf

    @staticmethod
    def of(problem: Problem, solution: Solution, tuning: MakespanTuning, key: Array) -> "Chain":
        chain = Chain(
            instance=problem.instance,
            tuning=tuning,
            current=solution.copy(),
            trial=solution.copy(),
            best=solution.copy(),
            space=Workspace.of(problem, solution, int(tuning.anchors), key.copy()),
            removed=np.zeros(len(solution.order) + 1, np.uint32),
            keys=np.zeros(len(solution.order) + 1),
            loads=np.zeros((len(problem.skills.levels), 2)),
            weight=problem.makespan.weight,
        )
        chain.advance(Stretch(0, 0, 0.0, 0.0))
        return chain

    def advance(self, stretch: Stretch) -> None:
        _anneal(self, stretch)

    def score(self) -> Score:
        """Returns the score of the best plan. Its travel is not counted."""
        return Score(0, self.weight * self.best_makespan, math.inf)

    def found(self) -> Found:
        return Found(self.best.draft(self.instance), self.score())


@entry
def _anneal(chain: Chain, stretch: Stretch) -> None:
    tuning, current, trial = chain.tuning, chain.current, chain.trial
    stream, unit = chain.space.stream, chain.instance.units.time
    cooling = tuning.last_temperature / tuning.first_temperature
    makespan, energy = _evaluate(chain, current)
    _keep_if_best(chain, current, makespan)
    for step in range(stretch.iterations):
        if (stretch.done + step) % max(1, WORK_BETWEEN_PRICES // len(current.order)) == 0:
            _evaluate(chain, current)
            _set_prices(chain)
            makespan, energy = _evaluate(chain, current)
        temperature = unit * tuning.first_temperature * cooling ** (stretch.cooled + step * stretch.cooling)
        allowed = -temperature * np.log(1 - uniform(stream))
        reorder(current, uniform(stream), chain.keys)
        copy_into(trial, current)
        if not _recreate(chain, _ruin(chain, makespan), makespan, makespan + allowed + tuning.tolerance * unit):
            continue
        if uniform(stream) < tuning.swap_chance:
            comfortable = makespan - tuning.comfort * unit * between(stream, 0.0, 2.0)
            swap_twins(trial, chain.space.sweep, comfortable, tuning.strain / unit)
        trial_makespan, trial_energy = _evaluate(chain, trial)
        _keep_if_best(chain, trial, trial_makespan)
        if trial_energy < energy + allowed:
            makespan = trial_makespan
            energy = trial_energy
            copy_into(current, trial)


@inner
def _keep_if_best(chain: Chain, solution: Solution, makespan: float) -> None:
    if makespan < chain.best_makespan:
        chain.best_makespan = makespan
        copy_into(chain.best, solution)


@routine
def _evaluate(chain: Chain, solution: Solution) -> tuple[float, float]:
    """Returns the makespan and the energy, which adds means that give the search a slope where the makespan is flat."""
    sweep, tuning = chain.space.sweep, chain.tuning
    makespan = backward(solution, sweep)
    paths = 0.0
    for task in solution.order:
        pass_task(solution, sweep, task)
        paths += solution.starts[task] + solution.tails[task]
    finishes = busy = price = 0.0
    for robot, cursor in enumerate(sweep.cursors):
        way_home = travel_time(chain.instance, robot, cursor.place, cursor.ahead)
        cursor.busy += way_home
        finishes += cursor.price * (cursor.free_at + way_home)
        busy += cursor.price * cursor.busy
        price += cursor.price
    means = (tuning.finish_weight * finishes + tuning.busy_weight * busy) / price
    return makespan, makespan + means + tuning.path_weight * paths / len(solution.order)


@inner
def _set_prices(chain: Chain) -> None:
    """Renews the price of each robot's time: that of a busy species is high, and that of an idle one low."""
    cursors, loads, species = chain.space.sweep.cursors, chain.loads, chain.space.skills.species
    for kind in range(len(loads)):
        loads[kind, 0] = loads[kind, 1] = 0.0
    for robot, kind in enumerate(species):
        loads[kind, 0] += cursors[robot].busy + chain.instance.units.time
        loads[kind, 1] += 1
    busiest = 0.0
    for kind in range(len(loads)):
        busiest = fmax(busiest, loads[kind, 0] / loads[kind, 1])
    for robot, kind in enumerate(species):
        price = (loads[kind, 0] / loads[kind, 1] / busiest) ** chain.tuning.scarcity
        cursors[robot].price = PRICE_INERTIA * cursors[robot].price + (1 - PRICE_INERTIA) * price


@inner
def _ruin(chain: Chain, makespan: float) -> int:
    """Empties the teams of a few related tasks, and lists them in the order in which to put them back."""
    solution, stream, unit = chain.trial, chain.space.stream, chain.instance.units.time
    count = _list_related(chain, _choose_seed(chain, makespan))
    by_size = fmax(between(stream, -2.0, 2.0), 0.0)
    by_start = between(stream, -1.0, 1.0) ** 3
    for place in range(count):
        task = chain.removed[place]
        size = solution.sizes[task] * (chain.instance.stops[task].duration / unit + 1) / 4
        key = uniform(stream) - by_size * size + by_start * solution.starts[task] / unit
        insert_sorted(chain.removed, chain.keys, place, task, key)
        solution.sizes[task] = 0
    return count


@inner
def _choose_seed(chain: Chain, makespan: float) -> int:
    """Draws any task, or one on a longest path: only a change there can shorten the plan."""
    solution, stream, tasks = chain.trial, chain.space.stream, chain.instance.task_count
    seed = randint(stream, 0, tasks - 1)
    if uniform(stream) < chain.tuning.from_critical:
        for _ in range(4 * tasks):
            if solution.starts[seed] + solution.tails[seed] > makespan - 1e-6 * chain.instance.units.time:
                break
            seed = randint(stream, 0, tasks - 1)
    return seed


@inner
def _list_related(chain: Chain, seed: int) -> int:
    """Lists the tasks most related to the `seed`, and returns their number.

    Relatedness is a random mix of distance, time and shared robots.
    """
    instance, solution, stream = chain.instance, chain.trial, chain.space.stream
    by_space = uniform(stream)
    by_time = uniform(stream) ** 2
    by_team = 3 * instance.units.time * uniform(stream) ** 2
    by_chance = 2 * instance.units.time * uniform(stream) ** 2
    wanted = randint(stream, 1, min(int(chain.tuning.most_removed), instance.task_count))
    robot, place = solution.teams[seed, 0], instance.stops[seed].place
    count = 0
    for task in range(instance.task_count):
        key = by_space * travel_time(instance, robot, place, instance.stops[task].place)
        key += by_time * abs(solution.starts[task] - solution.starts[seed])
        key += 0.0 if task == seed else by_chance * uniform(stream)
        if count < wanted or key < chain.keys[wanted - 1]:
            key += 0.0 if _share_a_robot(solution, seed, task) else by_team
            insert_sorted(chain.removed, chain.keys, count, task, key)
            count = min(count + 1, wanted)
    return count


@inner
def _share_a_robot(solution: Solution, task: int, other: int) -> bool:
    is_shared = False
    for one in range(solution.sizes[task]):
        for another in range(solution.sizes[other]):
            is_shared |= solution.teams[task, one] == solution.teams[other, another]
    return is_shared


@inner
def _recreate(chain: Chain, count: int, makespan: float, give_up: float) -> bool:
    """Puts the removed tasks back, by weights that are drawn anew each time."""
    tuning, stream, unit = chain.tuning, chain.space.stream, chain.instance.units.time
    weights = Weights(
        makespan - tuning.ambition * unit * between(stream, 0.0, 2.0),
        tuning.overrun * 4 ** between(stream, -1.0, 1.0),
        tuning.slack * between(stream, 0.0, 2.0),
        tuning.noise * unit * between(stream, 0.0, 2.0),
    )
    done = 0
    while done < count and insert(chain.trial, chain.removed[done], weights, give_up, chain.space):
        done += 1
    return done == count
