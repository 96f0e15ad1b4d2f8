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

if TYPE_CHECKING:  # one plan of a schedule needs neither
    from muster.methods.players import TurnByTurn
    from muster.worlds.benchmark import Benchmark


class Planner(Method):
    """A method that works on a whole scenario, within a budget."""

    options: PlannerOptions
    is_anytime = True
    has_foresight = False  # it knows what the world hides from rules and policies
    default_seconds: ClassVar[float] = 1.0
    features: ClassVar[frozenset[str]]  # of scenarios, that it supports
    options_type: ClassVar[type[PlannerOptions]]
    # The rules and policies that it gets as its `players`, and whether each is supervised.
    starts_from: ClassVar[tuple[tuple[str, bool], ...]] = ()

    def __init__(self, options: PlannerOptions, players: Sequence[TurnByTurn] = ()) -> None:
        self.options, self.players = options, players
        self.budget = Budget(
            options.seconds or self.default_seconds, options.iterations, options.threads, options.chains
        )

    @abstractmethod
    def work(self, scenario: Any, budget: Budget, seed: int) -> Plan: ...

    def prepare(self, scenario: Any) -> None:
        """Refuses what it cannot plan, and compiles its kernels, so that no budget pays for that."""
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
            plan = self._watched(scenario, _seed(benchmark.source, number), lambda: False, shown=benchmark.count == 1)
            yield Solved(plan.metrics, plan if number < plans else None)

    def plan(self, scenario: Scenario, seed: int, halted: Callable[[], bool]) -> Plan:
        return self._watched(scenario, _seed(Source([scenario], seed, "test"), 0), halted, shown=True)

    def _watched(self, scenario: Scenario, seed: int, halted: Callable[[], bool], shown: bool) -> Plan:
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
