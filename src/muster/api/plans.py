"""`plan`, `check` and `show`: the commands that work on one scenario."""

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
        scenario: The scenario, as a YAML or JSON file.
        method: The method that plans, as a built-in name, a run folder or a checkpoint file. Each world has a default.
        seconds: The planner's time. The default is 1 for `search` and 60 for `exact`, and no limit for `lookahead`.
            The search of a schedule gets at least 0.05.
        iterations: The planner's budget in iterations, instead of seconds. It makes the plan repeatable.
        chains: The number of searches that run in parallel. The default is one for each thread, or 4 with a budget in
            iterations.
        start: A plan for `search` or `exact` to improve on. If the scenario has been edited since, the plan is
            repaired.
        events: A log of what has really happened, as a sheet or as JSON lines. Without it, the day is taken to have
            followed `start`.
        columns: The headers that the log uses for its columns, as in "time=When, event=What".
        events_are: Whether the log holds `all` of the day's events, or only the `new` ones. With `all`, the events of
            `start` that the log lacks are withdrawn.
        now: The time from which to plan the rest of the day, such as 11:00. The default is the last event's time.
        slack: The share by which a delivery's makespan may be longer, if that saves travel.
        stop: A function that gets the planner's `Progress` many times a second. It returns True to end the search
            before the budget is spent.
        seed: The seed of the search and of any sampling.
        decode: How a policy chooses: `greedy` takes the likeliest target, and `sample` draws one. The default is what
            its checkpoint was saved with.
        samples: The number of plans that a policy samples, of which the best is kept. This is for the schedule world
            only.
        threads: The number of threads. The default is one for each core.
        allow_code: Whether a checkpoint of your own network may run the Python file that it names. You can instead name
            that file again, as `policy`.
        output: A .json or .csv file for the plan, or an .xlsx or .geojson file with itineraries.
        force: Whether to replace the output file if it exists.
        settings: Config fields for a rule or a policy, such as `reconfiguration="every_step"`.
    """
    from muster.dispatch.method import DISPATCHING
    from muster.files.claims import claim_file
    from muster.files.schema import checked
    from muster.methods.options import AllOptions
    from muster.methods.selection import method_for
    from muster.methods.single_plan import Seeded, plan_and_save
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
        scenario: The scenario, as a YAML or JSON file.
        plan: The plan, as a JSON or CSV file, or as a workbook that Muster wrote.
        against: An earlier plan of the schedule. The changes since then are listed too, with the difference in cost.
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
        scenario: The scenario, as a YAML or JSON file.
        plan: The plan, as a JSON or CSV file, or as a workbook that Muster wrote.
        output: The file to write: .html or .gif for a replay, .png for a picture, and .xlsx, .csv or .geojson for
            itineraries.
        force: Whether to replace the output file if it exists.
    """
    from muster.files.claims import claim_file
    from muster.problems.reading.loading import files_of
    from muster.report.outputs import ITINERARIES, PICTURES, render, require_writable

    path, (problem, kind, given) = Path(output), _read(scenario, plan)
    file = claim_file(path, force, (*PICTURES, *ITINERARIES, ".csv"), files_of(problem, plan))
    require_writable(path, kind, problem, (*ITINERARIES, ".csv"))
    return file.write(render(kind, problem, given, path.suffix))


def _read(scenario: ScenarioLike, plan: PlanLike | None, under_way: bool = False) -> tuple[Scenario, ProblemKind, Any]:
    """Loads a scenario, its kind of problem, and a plan if one is given.

    On a day that is under way, the remaining robots need not be able to do every task. A day is under way if
    `under_way` is set, or if the plan has a `now`.
    """
    from muster.problems.kinds import KINDS
    from muster.problems.reading.loading import load_scenario, read_scenario
    from muster.problems.reading.plan_files import load_plan

    problem = read_scenario(scenario, under_way=under_way or plan is not None)
    kind = KINDS[problem.world]
    given = None if plan is None else load_plan(plan, kind, problem)
    if problem._is_short_handed and not under_way and getattr(given, "now", None) is None:
        problem = load_scenario(scenario)
    return problem, kind, given
