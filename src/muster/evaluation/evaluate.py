"""Plays any methods on the same scenarios."""

import platform
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from pydantic import Field

from muster.evaluation.contest import round_robin
from muster.evaluation.ratings import rate
from muster.evaluation.results import (
    Evaluation,
    MethodResult,
    compare,
)
from muster.files.documents import Document
from muster.files.errors import InputError, unknown
from muster.files.schema import Schema, Seed, validate
from muster.methods.method import Method
from muster.methods.options import AllOptions, all_cores
from muster.problems.scenario import MAX_STEPS, Scenario
from muster.progress import progress_bar
from muster.runs.config import Config
from muster.worlds.benchmark import MAX_SCENARIOS, Benchmark
from muster.worlds.registry import problem_of, world_type
from muster.worlds.source import Family, Source
from muster.worlds.splits import TEST_SEED, Split

DEFAULT_EPISODES = 128


class Protocol(Schema):
    """The settings that say which scenarios an evaluation plays, and for how long."""

    eval_seed: Seed = Field(default=TEST_SEED, description="The seed of the drawn scenarios and of any sampling.")
    eval_episodes: int | None = Field(
        default=None,
        ge=1,
        le=MAX_SCENARIOS,
        description="The number of scenarios to play. The default is 128, or all that are given as `scenarios`.",
    )
    episode_limit: int | None = Field(
        default=None, ge=1, le=MAX_STEPS, description="A time limit that replaces each scenario's own."
    )
    split: Split = Field(
        default="test",
        description="The random stream that scenarios are drawn from. Tune on `validation`, and report on `test`.",
    )


@dataclass(frozen=True)
class Testbed:
    """The scenarios of an evaluation, with the settings that chose them."""

    benchmark: Benchmark
    protocol: Protocol
    family: Family | None  # the family that the scenarios were drawn from, or None for files

    @staticmethod
    def of(config: Config, loaded: list[Scenario] | None, protocol: Protocol) -> "Testbed":
        return Testbed(_benchmark(config, loaded, protocol), protocol, None if loaded else config.family_settings())

    def evaluate(
        self, methods: Sequence[Method], options: AllOptions, all_plans: bool = False, metric: str | None = None
    ) -> Evaluation:
        """Plays and compares the methods, in a round robin where two fleets compete.

        The plans of the first scenario are always kept, and with `all_plans` so are the others.
        """
        benchmark, world, plans = self.benchmark, self.benchmark.world, self.benchmark.count if all_plans else 1
        if metric:
            require_metric(benchmark, metric)
        for method in methods:
            method.require_fit(benchmark)
        for method in methods:
            method.warm_up(benchmark)
        if benchmark.source.contested:
            results, comparisons, scores = round_robin(methods, benchmark, plans)
            metric, ratings = "score", rate([result.method for result in results], scores)
        else:
            results, metric, ratings = (
                [measure(method, benchmark, plans) for method in methods],
                metric or benchmark.metric,
                [],
            )
            if metric not in results[0].episodes:
                raise InputError(unknown("metric", metric, results[0].episodes))
            comparisons = compare(
                {each.method: each.episodes for each in results}, metric, world.more_is_better(metric)
            )
        example = benchmark.scenarios[0] if results[0].plans else None
        about = world.name, metric, benchmark.names, example, self._describe(options)
        maximise = world.more_is_better(metric) or benchmark.source.contested
        validated_by = "score" if ratings else benchmark.metric
        return Evaluation(*about, results, comparisons, ratings, maximise, benchmark.size(), validated_by)

    def _describe(self, options: AllOptions) -> dict[str, Any]:
        return self.protocol.model_dump() | {
            "eval_episodes": self.benchmark.count,
            "paired_base_seed": self.protocol.eval_seed,
            "scenarios_sha256": self.benchmark.digest(),
            "world_settings": self.family.model_dump(mode="json") if self.family else {"family": None},
            "versions": {"python": platform.python_version()}
            | {package: version(package) for package in ("muster-mrta", "numpy", "numba", "torch")},
            "hardware": {"machine": platform.machine(), "system": platform.system(), "cores": all_cores()}
            | {"threads": options.threads, "device": options.device},
        }


def require_metric(benchmark: Benchmark, metric: str) -> None:
    """Refuses an unknown metric before any time is spent. The metrics of a user's world are known only after play."""
    if benchmark.source.contested:
        raise InputError("games between two fleets are compared by their score; leave `metric` out")
    kind = problem_of(benchmark.world)
    if benchmark.world.__module__.startswith("muster.") and metric not in (
        known := (*kind.metrics, *kind.counts, *kind.costs)
    ):
        raise InputError(unknown("metric", metric, known))


def measure(method: Method, benchmark: Benchmark, plans: int = 0, shown: bool = True) -> MethodResult:
    """Plays one method on every scenario and times it. The plans of the first `plans` scenarios are kept."""
    started, solved = time.perf_counter(), []
    with progress_bar(method.label, shown=shown and benchmark.count > 1) as report:
        for each in method.solve(benchmark, plans):
            solved.append(each)
            report(len(solved) / benchmark.count, f"{len(solved)}/{benchmark.count} scenarios")
    episodes = problem_of(benchmark.world).tabulate([each.metrics for each in solved])
    return MethodResult.of(method, time.perf_counter() - started, episodes, solved)


def _benchmark(config: Config, loaded: list[Scenario] | None, protocol: Protocol) -> Benchmark:
    world, seed, split = world_type(config.world), protocol.eval_seed, protocol.split
    if loaded is None:
        count = protocol.eval_episodes or DEFAULT_EPISODES
        benchmark = Benchmark.drawn(world, config.family_settings(), seed, split, count)
    else:
        count = protocol.eval_episodes or len(loaded)
        if count > len(loaded):
            raise InputError(f"eval_episodes is {count}, but there are only {len(loaded)} scenarios")
        benchmark = Benchmark(world, Source(loaded[:count], seed, split), count)
    if protocol.episode_limit is None:
        return benchmark
    limited = [
        validate(type(each), Document(each.model_dump() | {"limit": protocol.episode_limit}, each.name))
        for each in benchmark.scenarios
    ]
    return Benchmark(world, Source(limited, seed, split), count)
