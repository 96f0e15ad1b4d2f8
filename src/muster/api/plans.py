"""`plan`, `check` and `show`: one scenario at a time."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from muster.api.aliases import (
        EventsLike,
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
    events: EventsLike | None = None,
    columns: str | None = None,
    events_are: Literal["all", "new"] | None = None,
    now: str | float | None = None,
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
        events: A log of what has really happened, as a sheet or as JSON lines. Without it, `start` is taken to have.
        columns: The log's own headers, as in "time=When, event=What".
        events_are: All of the day's, so that those of `start` which they lack are withdrawn; or only the new ones.
        now: Plan the rest of the day from this time on, such as 11:00. The default is the last event's time.
        slack: For a delivery, accept a makespan that is longer by this share if it saves travel.
        stop: Gets a planner's `Progress` many times a second, and returns True to end before the budget is spent.
        seed: Seeds any sampling.
        decode: How a policy chooses. The default is what its checkpoint was saved with.
        samples: Keep a policy's best of this many plans (schedule world only).
        threads: The default is every core.
        allow_code: Let a checkpoint of your own network run the file that it names. Or name that again, as `policy`.
        output: A .json or .csv file for the plan, or an .xlsx or .geojson file with itineraries.
        force: Replace the output file.
    """
    from muster.dispatch.method import DISPATCHING
    from muster.files.claims import claim_file
    from muster.files.schema import checked
    from muster.methods.choice import method_for
    from muster.methods.options import AllOptions
    from muster.methods.single import Seeded, plan_and_save
    from muster.problems.reading.loading import files_of
    from muster.problems.reading.log_times import now_in
    from muster.problems.reading.logs import last_time, read_log, with_columns
    from muster.report.outputs import ITINERARIES, PLANS, plan_file, require_writable

    problem, kind, old = _read(scenario, start, under_way=now is not None or events is not None)
    reached = getattr(old, "now", None) or 0.0
    source = with_columns(events, columns)
    log = None if source is None else read_log(problem, source, reached)
    options = checked(
        AllOptions,
        seconds=seconds,
        iterations=iterations,
        chains=chains,
        start=old,
        events=log,
        events_are=events_are,
        now=now_in(problem, now, max(reached, last_time(log or ()))),
        slack=slack,
        stop=stop,
        decode=decode,
        samples=samples,
        threads=threads,
    )
    planner = method_for(problem, method, options, settings, allow_code, DISPATCHING)
    file = None
    if output is not None:
        file = claim_file(
            Path(output), force, (*PLANS, *ITINERARIES), [*files_of(problem, start, events), *planner.files]
        )
        require_writable(file.path, kind, problem, ITINERARIES)
    content = partial(plan_file, kind, problem)
    return plan_and_save(planner, kind, problem, checked(Seeded, seed=seed).seed, file, content)


def check(scenario: ScenarioLike, plan: PlanLike, *, against: PlanLike | None = None) -> Verdict:
    """Recompute a plan's metrics, or say which rules it breaks.

    Args:
        scenario: A YAML or JSON file.
        plan: A JSON or CSV file, or a workbook that Muster wrote.
        against: An earlier schedule. Also list what has changed since, and the difference in cost.
    """
    from dataclasses import replace

    from muster.problems.measured import units_of
    from muster.problems.plan import misreported
    from muster.problems.reading.plan_files import load_plan
    from muster.problems.schedule.comparing import compared

    problem, kind, given = _read(scenario, plan)
    verdict = kind.check(problem, given)
    warnings = (*verdict.warnings, *misreported(given, verdict))
    verdict = replace(verdict, warnings=warnings, _units=units_of(problem))
    return verdict if against is None else compared(problem, given, verdict, load_plan(against, kind, problem))


def show(scenario: ScenarioLike, plan: PlanLike, *, output: PathLike, force: bool = False) -> Path:
    """Write a valid plan for people: a replay, a picture, or an itinerary for each robot.

    Args:
        scenario: A YAML or JSON file.
        plan: A JSON or CSV file, or a workbook that Muster wrote.
        output: An .html, .png or .gif file, or for itineraries .xlsx, .csv or .geojson.
        force: Replace the output file.
    """
    from muster.files.claims import claim_file
    from muster.problems.reading.loading import files_of
    from muster.report.outputs import ITINERARIES, PICTURES, drawn, require_writable

    path, (problem, kind, given) = Path(output), _read(scenario, plan)
    file = claim_file(path, force, (*PICTURES, *ITINERARIES, ".csv"), files_of(problem, plan))
    require_writable(path, kind, problem, (*ITINERARIES, ".csv"))
    return file.write(drawn(kind, problem, given, path.suffix))


def _read(scenario: ScenarioLike, plan: PlanLike | None, under_way: bool = False) -> tuple[Scenario, ProblemKind, Any]:
    """On a day that is under way, the robots that are left need not be able to do every task. The plan may say so."""
    from muster.problems.kinds import KINDS
    from muster.problems.reading.loading import load_scenario, read_scenario
    from muster.problems.reading.plan_files import load_plan

    problem = read_scenario(scenario, under_way=under_way or plan is not None)
    kind = KINDS[problem.world]
    given = None if plan is None else load_plan(plan, kind, problem)
    if problem._is_short_handed and not under_way and getattr(given, "now", None) is None:
        problem = load_scenario(scenario)
    return problem, kind, given
