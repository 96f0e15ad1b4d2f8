"""`generate`, `plan` and `check`: scenarios and plans, one file at a time."""

import math
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from muster.evaluation.benchmark import Benchmark
from muster.evaluation.evaluate import Protocol
from muster.evaluation.lookup import Lookup, MethodLike
from muster.evaluation.methods import Effort
from muster.files.claims import claim_file, claim_folder
from muster.files.errors import InputError
from muster.files.ledger import OutputFolder
from muster.files.schema import checked
from muster.files.writing import json_text, write_atomic
from muster.interruption import deferred_interrupts
from muster.progress import notice
from muster.runs.config import given_settings, resolve
from muster.worlds.loading import PLAN_SUFFIXES, ScenarioLike, files_of, load_plan, load_scenario, plan_text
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
    if output is not None:
        folder = OutputFolder(Path(output))
        folder.claim((f"{scenario.name}.json" for scenario in scenarios), inputs=())
        for scenario in scenarios:
            folder.write(f"{scenario.name}.json", json_text(scenario.model_dump(mode="json", exclude_none=True)))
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
    effort = checked(Effort, threads=threads, seconds=seconds, iterations=iterations, chains=chains, samples=samples)
    problem = load_scenario(scenario)
    world = world_type(problem.world)
    benchmark = Benchmark(world, Source([problem], checked(Protocol, eval_seed=seed).eval_seed, "test"), 1)
    given = given_settings(None, {"world": world.name, **settings})
    lookup = Lookup(resolve(given), effort, given.data, start=None if start is None else load_plan(start, problem))
    [planner] = lookup.methods([method or world.default_method])
    if output is not None:
        claim_file(Path(output), force, PLAN_SUFFIXES, [*files_of(problem, start), *planner.files])
    planner.require_fit(benchmark)
    with deferred_interrupts() as interrupts:
        with nullcontext() if hasattr(planner, "stop") else interrupts.at_once():
            planner.stop = lambda progress: interrupts.signal is not None  # type: ignore[attr-defined]
            [solved] = planner.solve(benchmark, plans=1)
        made = _checked(planner.label, problem, solved.plan)
        if output is not None:
            write_atomic(Path(output), plan_text(made, Path(output).suffix))
        if interrupts.is_ctrl_c():
            notice("Stopped early, with the best plan so far.")
        else:
            interrupts.pass_on(f"Stopped early. The best plan so far is in {output}" if output else "")
    return made


def _checked(method: str, problem: Scenario, made: Plan | None) -> Plan:
    world = world_type(problem.world)
    if made is None:
        raise InputError(f"the {world.name} world has no plan files")
    verdict = world.check(problem, made)
    if not verdict.valid or misreported(made, verdict):
        raise RuntimeError(f"{method} made a plan that fails its check: {verdict}")
    return made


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
        and not math.isclose(stated, value, rel_tol=1e-9 if value > 1e8 else 1e-6, abs_tol=1e-6)
    ]
