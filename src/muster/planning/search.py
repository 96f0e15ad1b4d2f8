"""`search`: chains of ruin and recreate side by side, for a time or a number of iterations."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from muster.planning.annealing import Chain, anneal, construct
from muster.planning.bound import lower_bound
from muster.planning.problem import Problem, Routes, Solution
from muster.planning.tuning import Tuning, tuning_for
from muster.worlds.contract import Array
from muster.worlds.schedule.scenario import ScheduleScenario

# Iterations between looks at the clock are about this over the number of tasks.
WORK_IN_A_SLICE = 1000
# So often in a run, every chain takes up the best plan so far.
ROUNDS = 1


@dataclass(frozen=True)
class Budget:
    """`iterations` counts for each chain, and makes a run repeatable. Without it, `seconds` holds."""

    seconds: float
    iterations: int | None
    chains: int
    threads: int
    should_stop: Callable[[float], bool] = lambda share_spent: False


@dataclass(frozen=True)
class Found:
    routes: Routes
    lower_bound: float


def search(scenario: ScheduleScenario, budget: Budget, keys: Array, start: Routes | None = None) -> Found:
    """Each chain takes its random stream from `keys`. The result is never worse than `start`."""
    compile_kernels()
    return _search(scenario, budget, keys, start)


@cache
def compile_kernels() -> None:
    """Loads or compiles the kernels on a tiny scenario, so that no budget pays for it."""
    place = {"name": "a", "position": (0, 0)}
    tiny = ScheduleScenario.model_validate({"robots": [place | {"speed": 1}], "tasks": [place | {"duration": 1}]})
    _search(tiny, Budget(0, 1, 1, 1), np.zeros(1, np.uint64), None)


def _search(scenario: ScheduleScenario, budget: Budget, keys: Array, start: Routes | None) -> Found:
    began = time.perf_counter()
    problem, tuning = Problem.of(scenario), tuning_for(len(scenario.tasks))
    bound = lower_bound(problem, scenario.task_order, metric=scenario.distances is None)
    first = (
        _first_solution(scenario, problem, bound, tuning) if start is None else Solution.of(start, scenario, problem)
    )
    chains = [Chain.of(problem, first, tuning, keys[index : index + 1]) for index in range(budget.chains)]
    slice_size = max(1, WORK_IN_A_SLICE // len(scenario.tasks))
    searching_from = time.perf_counter()
    seconds = budget.seconds - (searching_from - began)

    def run(group: list[Chain], since: float, until: float) -> None:
        """Takes turns between some chains, from one share of the budget to another."""
        done = round(since * (budget.iterations or 0))
        while True:
            if budget.iterations is None:
                spent = (time.perf_counter() - searching_from) / seconds if seconds > 0 else 1.0
                steps = slice_size * (spent < until)
            else:
                spent, steps = (
                    done / max(budget.iterations, 1),
                    min(slice_size, round(until * budget.iterations) - done),
                )
            done += steps
            unsolved = [chain for chain in group if chain.best_makespan[0] > bound * (1 + 1e-8)]
            for chain in unsolved:
                anneal(problem, chain, steps, min(spent, 1.0), tuning)
            if not steps or not unsolved or budget.should_stop(spent):
                return

    groups = [chains[worker :: budget.threads] for worker in range(min(budget.threads, len(chains)))]
    with ThreadPoolExecutor(len(groups)) as pool:
        for number in range(ROUNDS):
            list(pool.map(partial(run, since=number / ROUNDS, until=(number + 1) / ROUNDS), groups))
            leader = min(chains, key=lambda chain: chain.best_makespan[0])
            for chain in chains:
                for target, source in zip(chain.current, leader.current):
                    target[:] = source
    return Found(leader.best.routes(scenario), bound)


def _first_solution(scenario: ScheduleScenario, problem: Problem, bound: float, tuning: Tuning) -> Solution:
    order = np.array(scenario.task_order)
    builder = Chain.of(problem, Solution.empty(order.tolist(), problem.largest_team()), tuning, np.zeros(1, np.uint64))
    if not len(problem.earlier):
        order = np.argsort(-problem.needs.sum(1) * (problem.tasks["duration"] + problem.unit), kind="stable")
    construct(problem, builder, order, bound, tuning)
    return builder.current
