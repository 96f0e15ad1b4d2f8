"""The planners of the schedule world, as methods."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from muster.evaluation.benchmark import Benchmark
from muster.evaluation.methods import Effort, Method, Solved
from muster.files.errors import InputError
from muster.interruption import deferred_interrupts
from muster.planning import exact
from muster.planning.problem import Routes
from muster.planning.search import Budget, compile_kernels, search
from muster.progress import progress_bar
from muster.worlds.contract import Array
from muster.worlds.scenario import Plan
from muster.worlds.schedule.checker import check, timetable
from muster.worlds.schedule.scenario import SchedulePlan, ScheduleScenario
from muster.worlds.streams import mix
from muster.worlds.world import LUCK_STREAM

# With a budget in iterations, the number of chains must not follow the machine.
REPEATABLE_CHAINS = 4
SEARCH_SHARE_OF_EXACT, LONGEST_SEARCH_OF_EXACT = 0.2, 2.0

ShouldStop = Callable[[float], bool]


class Search(Method):
    label = "search"
    default_seconds = 1.0

    def __init__(self, effort: Effort, start: Plan | None = None) -> None:
        self.effort, self.start = effort, start
        self.seconds = effort.seconds or self.default_seconds
        self.chains = effort.chains or (effort.threads if effort.iterations is None else REPEATABLE_CHAINS)

    def settings(self) -> dict[str, Any]:
        iterations = self.effort.iterations
        return {
            "seconds": self.seconds if iterations is None else None,
            "iterations": iterations,
            "chains": self.chains,
        }

    def require_fit(self, benchmark: Benchmark) -> None:
        if isinstance(self.start, SchedulePlan) and (problems := check(_scenarios(benchmark)[0], self.start).problems):
            raise InputError(f"the plan to start from is not valid: {problems[0]}")
        compile_kernels()

    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        """Ctrl-C cuts a lone scenario short and keeps its best plan. Among several, it stops them all."""
        alone = benchmark.count == 1
        for number, scenario in enumerate(_scenarios(benchmark)):
            keys = mix(benchmark.source.keys(np.array([number]), LUCK_STREAM), np.arange(self.chains))
            with deferred_interrupts() as interrupts, progress_bar(self.label, shown=alone) as report:

                def should_stop(spent: float, interrupts: Any = interrupts, report: Any = report) -> bool:
                    report(spent, "")
                    return interrupts.signal is not None

                routes, notes = self.find(scenario, keys, should_stop)
            if interrupts.signal and not alone:
                raise KeyboardInterrupt
            played = timetable(scenario, routes)
            makespan = played.metrics["makespan"]
            bound = notes["lower_bound"] = min(notes["lower_bound"], makespan)
            notes["gap"] = 1 - bound / makespan if makespan else 0.0
            plan = SchedulePlan(
                world="schedule",
                scenario=scenario.name,
                method=self.label,
                routes=played.visits,
                **played.metrics,
                **notes,
            )
            yield Solved(played.metrics, plan if number < plans else None)

    def find(self, scenario: ScheduleScenario, keys: Array, should_stop: ShouldStop) -> tuple[Routes, dict[str, Any]]:
        return self._search(scenario, keys, self.seconds, should_stop)

    def _search(
        self, scenario: ScheduleScenario, keys: Array, seconds: float, should_stop: ShouldStop
    ) -> tuple[Routes, dict[str, Any]]:
        budget = Budget(seconds, self.effort.iterations, self.chains, self.effort.threads, should_stop)
        found = search(
            scenario, budget, keys, self.start.task_names() if isinstance(self.start, SchedulePlan) else None
        )
        return found.routes, {"lower_bound": found.lower_bound}


class Exact(Search):
    label = "exact"
    default_seconds = 60.0

    def require_fit(self, benchmark: Benchmark) -> None:
        for scenario in _scenarios(benchmark):
            exact.require_solvable(scenario)
        super().require_fit(benchmark)

    def find(self, scenario: ScheduleScenario, keys: Array, should_stop: ShouldStop) -> tuple[Routes, dict[str, Any]]:
        began = time.perf_counter()

        def stops() -> bool:
            return should_stop((time.perf_counter() - began) / self.seconds)

        searching = min(SEARCH_SHARE_OF_EXACT * self.seconds, LONGEST_SEARCH_OF_EXACT, 0.001 * len(scenario.tasks) ** 2)
        routes, notes = self._search(scenario, keys, searching, lambda _: stops())
        left = self.seconds - (time.perf_counter() - began)
        proof = exact.solve(scenario, routes, left, self.effort.threads, int(keys[0]), stops)
        return proof.routes, {
            "lower_bound": max(notes["lower_bound"], proof.lower_bound),
            "proved_optimal": proof.optimal,
        }


def _scenarios(benchmark: Benchmark) -> list[ScheduleScenario]:
    return [scenario for scenario in benchmark.scenarios if isinstance(scenario, ScheduleScenario)]


PLANNERS = {planner.label: planner for planner in (Search, Exact)}
