"""`plan`, `check` and `show`: one scenario at a time."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from muster.api.aliases import (
        MethodLike,
        PathLike,
        PlanLike,
        ScenarioLike,
        Stop,
    )
    from muster.problems.kinds import ProblemKind
    from muster.problems.plan import Plan, Verdict
    from muster.problems.scenario import Scenario


def plan(
    scenario: ScenarioLike,
    method: MethodLike | None = None,
    *,
    seconds: float | None = None,
    iterations: int | None = None,
    chains: int | None = None,
    start: PlanLike | None = None,
    now: float | None = None,
    slack: float = 0,
    stop: Stop | None = None,
    seed: int = 0,
    decode: Literal["greedy", "sample"] | None = None,
    samples: int = 1,
    threads: int | None = None,
    allow_code: bool = False,
    output: PathLike | None = None,
    force: bool = False,
    **settings: Any,
) -> Plan:
    """Plan one scenario, and check the plan.

    Args:
        scenario: A YAML or JSON file.
        method: A built-in name, a run folder or a checkpoint. Each world has a default.
        seconds: A planner's time. The default is 1 for search, and 60 for exact. Lookahead has no limit.
        iterations: A planner's budget in iterations, which is repeatable.
        chains: Parallel searches. The default is one for each thread, or 4 with a budget in iterations.
        start: A plan for search or exact to improve on. If the scenario has been edited since, it is repaired.
        now: Plan the rest of the day from this time on. What `start` began before it is history.
        slack: For a delivery, accept a makespan that is longer by this share if it saves travel.
        stop: Gets a planner's `Progress` many times a second, and returns True to end before the budget is spent.
        seed: Seeds any sampling.
        decode: How a policy chooses. The default is what its checkpoint was saved with.
        samples: Keep a policy's best of this many plans (schedule world only).
        threads: The default is every core.
        allow_code: Let a checkpoint of your own network run the file that it names. Or name that again, as `policy`.
        output: A .json or .csv file for the plan.
        force: Replace the output file.
    """
    from muster.files.claims import claim_file
    from muster.files.schema import checked
    from muster.methods.options import AllOptions
    from muster.methods.registry import Registry, default_method, notice_unused
    from muster.methods.single import Seeded, plan_and_save
    from muster.problems.loading import PLAN_SUFFIXES, files_of
    from muster.runs.config import given_settings, stated_in
    from muster.training.presets import with_presets
    from muster.training.worlds import require_world

    problem, kind, old = _read(scenario, start, under_way=now is not None)
    options = checked(
        AllOptions,
        seconds=seconds,
        iterations=iterations,
        chains=chains,
        start=old,
        now=now,
        slack=slack,
        stop=stop,
        decode=decode,
        samples=samples,
        threads=threads,
    )
    world, cadence, stated = problem.world, None, {}
    if settings:
        given = given_settings(None, {"world": world, **settings})
        config = with_presets(given)
        world, cadence, stated = config.world, config.cadence(), stated_in(config, given)
        require_world([problem], world)
    [planner] = Registry(world, options, cadence, stated, allow_code=allow_code).methods(
        [method or default_method(problem)]
    )
    notice_unused([planner], [*options.given(), *(name for name in stated if name != "world")])
    path = None if output is None else Path(output)
    if path:
        claim_file(path, force, PLAN_SUFFIXES, [*files_of(problem, start), *planner.files])
    return plan_and_save(planner, kind, problem, checked(Seeded, seed=seed).seed, path)


def check(scenario: ScenarioLike, plan: PlanLike) -> Verdict:
    """Recompute a plan's metrics, or say which rules it breaks.

    Args:
        scenario: A YAML or JSON file.
        plan: A JSON or CSV file.
    """
    from muster.problems.plan import Verdict, misreported

    problem, kind, given = _read(scenario, plan)
    verdict = kind.check(problem, given)
    return Verdict(verdict.problems, verdict.metrics, (*verdict.warnings, *misreported(given, verdict)))


def show(scenario: ScenarioLike, plan: PlanLike, *, output: PathLike, force: bool = False) -> Path:
    """Draw a valid plan: a map and a Gantt chart.

    Args:
        scenario: A YAML or JSON file.
        plan: A JSON or CSV file.
        output: An .html, .gif or .png file.
        force: Replace the output file.
    """
    from muster.files.claims import claim_file
    from muster.files.writing import write_atomic
    from muster.problems.loading import files_of
    from muster.report.replay import drawn

    path, (problem, kind, given) = Path(output), _read(scenario, plan)
    claim_file(path, force, (".html", ".gif", ".png"), files_of(problem, plan))
    write_atomic(path, drawn(kind, problem, given, path.suffix.lower()))
    return path


def _read(scenario: ScenarioLike, plan: PlanLike | None, under_way: bool = False) -> tuple[Scenario, ProblemKind, Any]:
    """On a day that is under way, the robots that are left need not be able to do every task. The plan may say so."""
    from muster.problems.loading import load_plan, load_scenario, read_scenario

    problem = read_scenario(scenario, under_way=plan is not None)
    kind = _kind_for(problem)
    given = None if plan is None else load_plan(plan, kind)
    if problem._is_short_handed and not under_way and getattr(given, "now", None) is None:
        problem = load_scenario(scenario)
    return problem, kind, given


def _kind_for(scenario: Scenario) -> ProblemKind:
    """Only a user's own world has to be loaded for this."""
    from muster.problems.kinds import KINDS

    if scenario.world in KINDS:
        return KINDS[scenario.world]
    from muster.worlds.registry import world_type
    from muster.worlds.released import problem_of

    return problem_of(world_type(scenario.world))
