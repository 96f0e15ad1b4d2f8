"""Checks a plan against the rules of the schedule world. It shares no code with the kernels or the planners."""

import graphlib
import itertools
from collections import Counter
from collections.abc import Iterator

from muster.arithmetic import TOLERANCE
from muster.files.errors import InputError, unknown
from muster.problems.plan import Verdict
from muster.problems.schedule.earliest import Contradiction
from muster.problems.schedule.hidden_future import hidden_future_conflicts, with_its_outages
from muster.problems.schedule.history import History
from muster.problems.schedule.history_checks import history_mismatches, soft_violations
from muster.problems.schedule.lanes.checks import collisions, left_too_soon, wrong_paths
from muster.problems.schedule.lanes.driving import PathMissesStop
from muster.problems.schedule.legs import Stint, by_shift, stints_of
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules import rules_overriding
from muster.problems.schedule.rules.rule import Rule
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable, reasons_to_wait
from muster.problems.schedule.visits import Call, Charge, Rest, Visit

MAX_WARNINGS = 3  # of each sort of warning


def check(scenario: ScheduleScenario, plan: SchedulePlan) -> Verdict:
    """Returns the plan's problems, from the first stage of checks that finds any, or else its metrics and warnings."""
    if plan.now is None and (plan.events or plan.underway):
        return Verdict(("the plan says what has happened by `now`, but it has no `now`",), {})
    try:
        past = History(scenario, plan)
    except InputError as error:
        return Verdict((f"its history cannot be: {error}",), {})
    for faults in (_wrong_names, history_mismatches, _left_out, _wrong_teams, _wrong_legs, wrong_paths, collisions):
        if problems := tuple(faults(past)):
            return Verdict(problems, {})
    conflicts = tuple(hidden_future_conflicts(scenario, past))
    if conflicts and plan.played:
        return Verdict(conflicts, {})
    try:
        times = Timetable(with_its_outages(past))
    except graphlib.CycleError as error:
        reasons = reasons_to_wait(past)
        links = [f"{reasons[b][a]} {a!r} before {b!r}" for a, b in itertools.pairwise(error.args[1])]
        return Verdict(("deadlock: " + "; ".join(links),), {})
    except PathMissesStop as error:
        return Verdict((str(error),), {})
    except Contradiction as error:
        return Verdict((f"with these routes, no times keep the `max` of the lags among {error.circle}",), {})
    if problems := (*left_too_soon(times), *_wrong_starts(times), *_wrong_journeys(times)):
        return Verdict(problems, {})
    metrics = times.metrics()
    stated = itertools.islice(_wrong_times(times, metrics["makespan"]), MAX_WARNINGS)
    excused = itertools.islice(_excused_robots(times), MAX_WARNINGS)
    return Verdict((), metrics, (*stated, *soft_violations(past), *conflicts, *excused))


def _wrong_names(past: History) -> Iterator[str]:
    plan, tasks = past.plan, past.tasks
    robots = {robot.name: robot for robot in past.scenario.robots}
    for robot, route in plan.routes.items():
        has_left = route and not past.ahead[robot]
        if robot not in robots and not has_left:
            yield unknown("robot", robot, robots)
        for task, visits in Counter(each.task for each in route if isinstance(each, Visit)).items():
            if task in past.day.tasks and task not in tasks:
                yield f"the route of {robot!r} has task {task!r}, which is cancelled"
            elif task not in tasks:
                yield f"the route of {robot!r} has an {unknown('task', task, tasks)}"
            elif visits > 1:
                yield f"the route of {robot!r} has task {task!r} {visits} times"
        if robot in robots:
            yield from _wrong_pauses(past, robot)


def _wrong_pauses(past: History, robot: str) -> Iterator[str]:
    for call in (entry for entry in past.ahead[robot] if isinstance(entry, Call)):
        if call.key not in past.day.stations:
            known = [name for sort, name in past.day.stations if sort == call.sort]
            what = "charger" if isinstance(call, Charge) else "depot"
            yield f"the route of {robot!r} has an {unknown(what, call.name, known)}"
    for state, entries in zip(past.shifts[robot], by_shift(past, robot, past.tasks)):
        taken = [*past.day.tracks[robot].breaks] if state is past.states[robot] else []
        for name, rests in Counter([*taken, *(each.name for each in entries if isinstance(each, Rest))]).items():
            if name not in (breaks := [pause.name for pause in state.robot.breaks]):
                yield f"the route of {robot!r} has an {unknown('break', name, breaks)}"
            elif rests > 1:
                yield f"the route of {robot!r} has the break {name!r} {rests} times"


def _left_out(past: History) -> Iterator[str]:
    teams = past.plan.teams()
    for name in past.plan.unassigned:
        if name not in past.tasks:
            yield f"`unassigned` has an {unknown('task', name, past.tasks)}"
        elif name in teams:
            yield f"task {name!r} is unassigned, but in the route of {teams[name][0]!r}"


def _wrong_teams(past: History) -> Iterator[str]:
    teams = past.plan.teams()
    for task in past.scenario.tasks:
        is_excused = task.name not in teams and (not task.is_required or task.name in past.plan.unassigned)
        if task.name in past.starts or is_excused:
            continue
        team = [past.states[name].robot for name in teams.get(task.name, ())]
        for rule in rules_overriding(Rule.check_team):
            yield from rule.check_team(task, team, teams)


def _wrong_legs(past: History) -> Iterator[str]:
    for name in past.states if past.atlas.matrices or past.atlas.servers else ():
        for stint in stints_of(past, name, past.tasks):
            for (way, length), rule in itertools.product(_ways_of(stint), rules_overriding(Rule.check_leg)):
                yield from rule.check_leg(stint.state.robot, way, length)


def _ways_of(stint: Stint) -> Iterator[tuple[str, float]]:
    """Yields a description and the length of each leg and each carry."""
    for leg in stint.legs:
        if leg.goal:
            yield f"from {leg.origin.label!r} to {leg.goal.label!r}", leg.length
        if leg.task and leg.task.end:
            yield f"from the start of task {leg.task.name!r} to its end", leg.carried


def _wrong_starts(times: Timetable) -> Iterator[str]:
    past = times.past
    for name, task in times.outcome.tasks.items():
        for rule in rules_overriding(Rule.check_start) if name not in past.starts else ():
            yield from rule.check_start(task, times.starts[name], past.begun, past.units.exactly_at)


def _wrong_journeys(times: Timetable) -> Iterator[str]:
    past = times.past
    for journey in times.outcome.journeys:
        state, is_idle = journey.state, len(journey.steps) == 1
        if is_idle and past.plan.now is not None and (not state.to_end or state.obstacle(past.units)):
            continue  # no plan could do better
        for rule in rules_overriding(Rule.check_journey):
            yield from rule.check_journey(state.robot, journey, past.units.exactly_at)
    for rule in rules_overriding(Rule.check_whole):
        yield from rule.check_whole(times.outcome, past.units.exactly_at)


def _wrong_times(times: Timetable, makespan: float) -> Iterator[str]:
    """Yields the stated starts that differ from the computed ones.

    A stated time may be off by a thousandth of the plan's span, and by the rounding of a clock time.
    """
    units, at = times.past.units, times.past.units.exactly_at
    allowed = 1e-3 * (makespan - min(times.starts.values(), default=0)) + TOLERANCE
    allowed += float(units.grain / units.seconds) / 2 if units.has_clock else 0
    for robot, route in times.past.ahead.items():
        for visit in (each for each in route if isinstance(each, Visit)):
            if visit.start is not None and abs(visit.start - (actual := times.starts[visit.task])) > allowed:
                yield f"the plan has {robot!r} start {visit.task!r} at {at(visit.start)}; it is {at(actual)}"
    for state, passages in times.passages.items():
        for call, actual in ((each.leg.call, each.start) for each in passages):
            if call and call.start is not None and actual - call.start > allowed:
                yield f"the plan has {state.robot.name!r} at {call.name!r} from {at(call.start)}; it is {at(actual)}"


def _excused_robots(times: Timetable) -> Iterator[str]:
    """Yields a warning for each idle robot of a replan that breaks a rule even by going straight home."""
    past = times.past
    for name, state in past.states.items() if past.plan.now is not None else ():
        if not state.is_retired and times.stints[name][0].is_idle and (obstacle := state.obstacle(past.units)):
            yield f"{name!r} {obstacle}, even with no more tasks"
