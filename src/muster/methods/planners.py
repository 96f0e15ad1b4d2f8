"""What all planners share as methods: a budget, a progress bar, and a way to be stopped."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from muster.methods.method import Method, Solved
from muster.methods.options import PlannerOptions
from muster.planning.budget import Budget, Progress
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario, require_features
from muster.progress import progress_bar
from muster.worlds.source import LUCK_STREAM, Source

if TYPE_CHECKING:  # Planning one schedule needs neither module at run time.
    from muster.methods.players import TurnByTurn
    from muster.worlds.benchmark import Benchmark


class Planner(Method):
    """A method that works on a whole scenario, within a budget."""

    options: PlannerOptions
    is_anytime = True
    has_foresight = False  # whether it knows the future that the world hides from rules and policies
    default_seconds: ClassVar[float] = 1.0
    features: ClassVar[frozenset[str]]  # the features of scenarios that it supports
    options_type: ClassVar[type[PlannerOptions]]
    # The rules and policies that give it first plans, as (name, is supervised). The registry passes them as `players`.
    starts_from: ClassVar[tuple[tuple[str, bool], ...]] = ()

    def __init__(self, options: PlannerOptions, players: Sequence[TurnByTurn] = ()) -> None:
        self.options, self.players = options, players
        self.budget = Budget(
            options.seconds or self.default_seconds, options.iterations, options.threads, options.chains
        )

    @abstractmethod
    def work(self, scenario: Any, budget: Budget, seed: int) -> Plan:
        """Searches for a plan within the budget."""

    def prepare(self, scenario: Any) -> None:
        """Refuses a scenario that it cannot plan. Subclasses also compile their kernels here, outside the budget."""
        require_features(scenario, self.features, self.label)

    def settings(self) -> dict[str, Any]:
        budget = self.budget
        seconds = budget.seconds if budget.iterations is None else None
        settings = {"seconds": seconds, "iterations": budget.iterations, "chains": budget.chain_count}
        return settings | ({"foresight": True} if self.has_foresight else {})

    def require_fit(self, benchmark: Benchmark) -> None:
        for scenario in benchmark.scenarios:
            self.prepare(scenario)

    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        for number, scenario in enumerate(benchmark.scenarios):
            plan = self._work_with_progress(
                scenario, _seed(benchmark.source, number), lambda: False, shown=benchmark.count == 1
            )
            yield Solved(plan.metrics, plan if number < plans else None)

    def plan(self, scenario: Scenario, seed: int, halted: Callable[[], bool]) -> Plan:
        return self._work_with_progress(scenario, _seed(Source([scenario], seed, "test"), 0), halted, shown=True)

    def _work_with_progress(self, scenario: Scenario, seed: int, halted: Callable[[], bool], shown: bool) -> Plan:
        """Calls `work` with a progress bar, and stops it when it is `halted` or the user's `stop` says so."""
        budget, asked = self.budget, self.options.stop
        with progress_bar(self.label, shown=shown) as report:

            def stop(progress: Progress) -> bool:
                report(
                    progress.iterations / budget.iterations if budget.iterations else progress.seconds / budget.seconds,
                    "",
                )
                return halted() or bool(asked and asked(progress))

            return self.work(scenario, replace(budget, stop=stop), seed)


def _seed(source: Source, number: int) -> int:
    return int(source.keys(np.array([number]), LUCK_STREAM)[0])
