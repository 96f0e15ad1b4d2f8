"""`generate`, `plan` and `check`: scenarios and plans, one file at a time."""

import math
from pathlib import Path
from typing import Any

from muster.evaluation.benchmark import Benchmark
from muster.evaluation.evaluate import Protocol
from muster.evaluation.lookup import Lookup, MethodLike
from muster.evaluation.methods import Effort
from muster.files.errors import InputError
from muster.files.schema import checked
from muster.files.writing import claim_file, claim_folder, write_json
from muster.runs.config import given_settings, resolve
from muster.worlds.loading import PLAN_SUFFIXES, ScenarioLike, load_plan, load_scenario, save_plan
from muster.worlds.registry import world_type
from muster.worlds.scenario import Plan, Scenario, Verdict
from muster.worlds.streams import TEST_SEED, Split
from muster.worlds.world import Source


def generate(
    world: str,
    *,
    count: int,
    family: str | None = None,
    seed: int = TEST_SEED,
    split: Split = "test",
    output: str | Path | None = None,
    force: bool = False,
    **settings: Any,
) -> list[Scenario]:
    """Draws scenarios of a family: by default, those that `evaluate` would play."""
    if output is not None:
        claim_folder(Path(output), force)
    protocol = checked(Protocol, eval_seed=seed, split=split)
    config = resolve(given_settings(None, {"world": world, "family": family, **settings}))
    scenarios = Benchmark.drawn(
        world_type(config.world), config.family_settings(), protocol.eval_seed, split, count
    ).scenarios
    for scenario in scenarios if output is not None else ():
        write_json(Path(output or "") / f"{scenario.name}.json", scenario.model_dump(mode="json", exclude_none=True))
    return scenarios


def plan(
    scenario: ScenarioLike,
    method: MethodLike | None = None,
    *,
    seconds: float | None = None,
    iterations: int | None = None,
    chains: int | None = None,
    start: str | Path | Plan | None = None,
    seed: int = 0,
    samples: int = 1,
    threads: int | None = None,
    output: str | Path | None = None,
    force: bool = False,
    **settings: Any,
) -> Plan:
    """Plans one scenario, with its world's default method unless one is given. The checker has passed the result."""
    if output is not None:
        claim_file(Path(output), force, PLAN_SUFFIXES)
    effort = checked(Effort, threads=threads, seconds=seconds, iterations=iterations, chains=chains, samples=samples)
    problem = load_scenario(scenario)
    world = world_type(problem.world)
    benchmark = Benchmark(world, Source([problem], checked(Protocol, eval_seed=seed).eval_seed, "test"), 1)
    given = given_settings(None, {"world": world.name, **settings})
    lookup = Lookup(resolve(given), effort, given.data, start=None if start is None else load_plan(start, problem))
    [planner] = lookup.methods([method or world.default_method])
    planner.require_fit(benchmark)
    [solved] = planner.solve(benchmark, plans=1)
    if solved.plan is None:
        raise InputError(f"the {world.name} world has no plan files")
    verdict = world.check(problem, solved.plan)
    if not verdict.valid or misreported(solved.plan, verdict):
        raise RuntimeError(f"{planner.label} made a plan that fails its check: {verdict}")
    if output is not None:
        save_plan(solved.plan, Path(output))
    return solved.plan


def check(scenario: ScenarioLike, plan: str | Path | Plan) -> Verdict:
    """Recomputes a plan's metrics from the scenario alone, or says which rules it breaks."""
    problem = load_scenario(scenario)
    given = load_plan(plan, problem)
    verdict = world_type(problem.world).check(problem, given)
    return Verdict(verdict.problems, verdict.metrics, (*verdict.warnings, *misreported(given, verdict)))


def misreported(plan: Plan, verdict: Verdict) -> list[str]:
    """The metrics that a plan states wrongly. They break no rule, since a user may have edited the plan."""
    return [
        f"the plan states {name} {stated}, but it is {value:.10g}"
        for name, value in verdict.metrics.items()
        if isinstance(stated := plan.metrics.get(name), int | float)
        and not math.isclose(stated, value, rel_tol=1e-6, abs_tol=1e-6)
    ]
