"""`evaluate`: any methods on the same scenarios."""

import platform
import time
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import permutations
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field

from muster.evaluation.benchmark import MAX_SCENARIOS, Benchmark
from muster.evaluation.contest import round_robin
from muster.evaluation.lookup import Lookup, MethodLike
from muster.evaluation.methods import Effort, Method, all_cores
from muster.evaluation.ratings import rate
from muster.evaluation.results import (
    RENEWED_FOLDERS,
    RESULT_FILES,
    Evaluation,
    MethodResult,
    compare,
    plan_name,
    replay_name,
)
from muster.files.claims import claim_folder
from muster.files.documents import Document
from muster.files.errors import InputError
from muster.files.ledger import OutputFolder
from muster.files.schema import Schema, Seed, checked, validate
from muster.progress import progress_bar
from muster.runs.config import Config, ConfigLike, given_settings, resolve
from muster.worlds.loading import ScenarioLike, files_of, load_scenarios
from muster.worlds.registry import world_type
from muster.worlds.scenario import MAX_STEPS, Scenario
from muster.worlds.streams import TEST_SEED, Split
from muster.worlds.world import Source, World

DEFAULT_EPISODES = 128


class Protocol(Schema):
    eval_seed: Seed = TEST_SEED
    eval_episodes: int | None = Field(None, ge=1, le=MAX_SCENARIOS)
    episode_limit: int | None = Field(None, ge=1, le=MAX_STEPS)
    split: Split = "test"


def evaluate(
    methods: MethodLike | Sequence[MethodLike],
    *,
    world: str | type[World] | None = None,
    family: str | None = None,
    scenarios: ScenarioLike | Iterable[ScenarioLike] | None = None,
    config: ConfigLike = None,
    eval_seed: int = TEST_SEED,
    eval_episodes: int | None = None,
    episode_limit: int | None = None,
    split: Split = "test",
    checkpoints: Sequence[int] = (),
    batch_size: int | None = None,
    seconds: float | None = None,
    iterations: int | None = None,
    chains: int | None = None,
    decode: Literal["greedy", "sample"] | None = None,
    samples: int = 1,
    threads: int | None = None,
    device: str = "cpu",
    allow_reconfiguration_mismatch: bool = False,
    save_plans: bool = False,
    output: str | Path | None = None,
    force: bool = False,
    **settings: Any,
) -> Evaluation:
    """Plays each method on the same scenarios, and compares them pair by pair.

    The scenarios are given, or drawn from the family of `world` or `config` (128 by default). Where two
    fleets compete, the methods play a round robin, and a lone method plays itself.
    `settings` are config fields, such as `env={"robots": 32}` or `reconfiguration="every_step"`.
    """
    names = [methods] if isinstance(methods, MethodLike) else list(methods)
    if not names:
        raise InputError("name at least one method to evaluate")
    if output is not None:
        claim_folder(Path(output), force)
    protocol = checked(
        Protocol, eval_seed=eval_seed, eval_episodes=eval_episodes, episode_limit=episode_limit, split=split
    )
    effort = checked(
        Effort,
        threads=threads,
        batch_size=batch_size,
        device=device,
        decode=decode,
        samples=samples,
        seconds=seconds,
        iterations=iterations,
        chains=chains,
    )
    if scenarios is not None and (family or any(name.split(".")[0] == "env" for name in settings)):
        raise InputError("give either scenarios or a family with its settings, not both")
    given = given_settings(config, {"world": world, "family": family, **settings})
    scenarios = given.data.get("scenarios") if scenarios is None else scenarios
    loaded = None if scenarios is None else load_scenarios(scenarios)
    if loaded and given.data.setdefault("world", loaded[0].world) != loaded[0].world:
        raise InputError(f"the scenarios are of the {loaded[0].world} world, not {given.data['world']}")
    if "world" not in given.data:
        raise InputError("say what to evaluate on: give --world, --scenarios or --config")
    resolved = resolve(given)
    benchmark = _benchmark(resolved, loaded, protocol)
    names *= 2 if benchmark.source.contested and len(names) == 1 and len(checkpoints) < 2 else 1
    players = Lookup(resolved, effort, given.data, checkpoints, allow_reconfiguration_mismatch).methods(names)
    if output is not None:
        inputs = [*given.files, *files_of(*loaded or ()), *(path for method in players for path in method.files)]
        OutputFolder(Path(output)).claim(_outputs(players, benchmark, save_plans), inputs, RENEWED_FOLDERS)
    for method in players:
        method.require_fit(benchmark)

    kind, plans = benchmark.world, benchmark.count if save_plans else 1
    if benchmark.source.contested:
        results, comparisons, scores = round_robin(players, benchmark, plans)
        metric, ratings = "score", rate([result.method for result in results], scores)
    else:
        results, metric, ratings = [measure(method, benchmark, plans) for method in players], kind.metric, []
        comparisons = compare({result.method: result.episodes[metric] for result in results}, metric, kind.maximise)
    description = _describe(protocol, benchmark, None if loaded else resolved, effort)
    example = benchmark.scenarios[0] if results[0].plans else None
    evaluation = Evaluation(kind.name, metric, benchmark.names, example, description, results, comparisons, ratings)
    if output is not None:
        evaluation.save(Path(output), save_plans)
    return evaluation


def _outputs(methods: Sequence[Method], benchmark: Benchmark, plans: bool) -> list[str]:
    labels = [method.label for method in methods]
    makers = [" vs ".join(pair) for pair in permutations(labels, 2)] if benchmark.source.contested else labels
    plan_names = [plan_name(maker, name) for maker in makers for name in benchmark.names] if plans else []
    return [*RESULT_FILES, *map(replay_name, labels), *plan_names]


def measure(method: Method, benchmark: Benchmark, plans: int = 0, shown: bool = True) -> MethodResult:
    started, solved = time.perf_counter(), []
    with progress_bar(method.label, shown=shown and benchmark.count > 1) as report:
        for each in method.solve(benchmark, plans):
            solved.append(each)
            report(len(solved) / benchmark.count, f"{len(solved)}/{benchmark.count} scenarios")
    # A count, such as the pickups of a level, may be missing from scenarios where it has to be 0.
    names = max((each.metrics for each in solved), key=len)
    episodes = {metric: np.array([each.metrics.get(metric, 0) for each in solved]) for metric in names}
    kept, calls = [each.plan for each in solved if each.plan], np.mean([each.calls for each in solved])
    return method.result(time.perf_counter() - started, episodes, kept, calls, {})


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
        validate(world.scenario_type, Document(each.model_dump() | {"limit": protocol.episode_limit}, each.name))
        for each in benchmark.scenarios
    ]
    return Benchmark(world, Source(limited, seed, split), count)


def _describe(protocol: Protocol, benchmark: Benchmark, drawn_by: Config | None, effort: Effort) -> dict[str, Any]:
    return protocol.model_dump() | {
        "eval_episodes": benchmark.count,
        "paired_base_seed": protocol.eval_seed,
        "scenarios_sha256": benchmark.digest(),
        "world_settings": drawn_by.family_settings().model_dump(mode="json") if drawn_by else {"family": None},
        "versions": {"python": platform.python_version()}
        | {package: version(package) for package in ("muster-mrta", "numpy", "numba", "torch")},
        "hardware": {"machine": platform.machine(), "system": platform.system(), "cores": all_cores()}
        | {"threads": effort.threads, "device": effort.device},
    }
