"""The rules of the schedule world in plain Python. It shares no code with the kernel or the planners."""

import graphlib
import itertools
import math
from collections import Counter
from collections.abc import Iterator

from muster.arithmetic import TOLERANCE, meets
from muster.files.errors import unknown
from muster.problems.plan import Verdict
from muster.problems.schedule.breaks import is_late
from muster.problems.schedule.earliest import Contradiction
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import Rest, SchedulePlan, Visit
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable, legs_ahead, reasons_to_wait

MOST_WARNINGS = 3  # of each sort


def check(scenario: ScheduleScenario, plan: SchedulePlan) -> Verdict:
    if problems := tuple(_wrong_names(scenario, plan)):
        return Verdict(problems, {})
    past = Past(scenario, plan)
    for rule in (_muddled_history, _left_out, _wrong_teams, _no_ways):
        if problems := tuple(rule(past)):
            return Verdict(problems, {})
    try:
        times = Timetable(past)
    except graphlib.CycleError as error:
        reasons = reasons_to_wait(past)
        links = [f"{reasons[b][a]} {a!r} before {b!r}" for a, b in itertools.pairwise(error.args[1])]
        return Verdict(("deadlock: " + "; ".join(links),), {})
    except Contradiction as error:
        return Verdict((f"with these routes, no times keep the `max` of the lags among {error.circle}",), {})
    if problems := (*_late_tasks(times), *_overworked_robots(times)):
        return Verdict(problems, {})
    metrics = times.metrics()
    doubts = _wrong_times(times, metrics["makespan"]), _odd_history(past), _excused_robots(past)
    return Verdict((), metrics, tuple(each for sort in doubts for each in itertools.islice(sort, MOST_WARNINGS)))


def _wrong_names(scenario: ScheduleScenario, plan: SchedulePlan) -> Iterator[str]:
    robots = {robot.name: robot for robot in scenario.robots}
    tasks = dict.fromkeys(task.name for task in scenario.tasks)
    for robot, route in plan.routes.items():
        has_left = (
            plan.now is not None and route and all(each.start is not None and each.start < plan.now for each in route)
        )
        if robot not in robots and not has_left:
            yield unknown("robot", robot, robots)
        for task, visits in Counter(each.task for each in route if isinstance(each, Visit)).items():
            if task not in tasks:
                yield f"the route of {robot!r} has an {unknown('task', task, tasks)}"
            elif visits > 1:
                yield f"the route of {robot!r} has task {task!r} {visits} times"
        for name, rests in Counter(each.name for each in route if isinstance(each, Rest) and robot in robots).items():
            if name not in (breaks := [pause.name for pause in robots[robot].breaks]):
                yield f"the route of {robot!r} has an {unknown('break', name, breaks)}"
            elif rests > 1:
                yield f"the route of {robot!r} has the break {name!r} {rests} times"
    if plan.underway and plan.now is None:
        yield "`underway` says where robots are at `now`, but the plan has no `now`"


def _muddled_history(past: Past) -> Iterator[str]:
    at = past.units.exactly_at
    for robot, route in past.plan.routes.items():
        if list(route[: len(past.history[robot])]) != past.history[robot]:
            yield f"the route of {robot!r} has something that starts before `now` after something that does not"
        for visit in (each for each in route if isinstance(each, Visit) and each.task in past.starts):
            if visit.start != past.starts[visit.task]:
                started = f"{visit.task!r} started at {at(past.starts[visit.task])}, before `now`"
                yield f"{started}, but not in the route of {robot!r}"


def _left_out(past: Past) -> Iterator[str]:
    teams = past.plan.teams()
    for name in past.plan.unassigned:
        if name not in past.tasks:
            yield f"`unassigned` has an {unknown('task', name, past.tasks)}"
        elif name in teams:
            yield f"task {name!r} is unassigned, but in the route of {teams[name][0]!r}"
    for task in (task for task in past.scenario.tasks if task.name in teams and task.name not in past.starts):
        for name in task.predecessors:
            if name not in teams:
                yield f"task {task.name!r} comes after {name!r}, which is left out"


def _wrong_teams(past: Past) -> Iterator[str]:
    teams = past.plan.teams()
    for task in past.scenario.tasks:
        team = teams.get(task.name, [])
        if task.name in past.starts or (not team and (task.prize is not None or task.name in past.plan.unassigned)):
            continue
        members = ", ".join(team) or "nobody"
        if not team and not task.needs:
            yield f"task {task.name!r} is in no route; it needs one robot of any kind"
        for skill, need in task.needs.items():
            level = sum(past.outsets[robot].robot.skills.get(skill, 0) for robot in team)
            if not meets(level, need) or not team:
                lack = f"task {task.name!r} lacks {need - level:g} of {skill!r}"
                yield f"{lack}: it needs {need:g}, and its team ({members}) has {level:g}"
        if 0 < len(team) < task.team_size:
            yield f"task {task.name!r} has a `team_size` of {task.team_size}, but its team is {members}"
        if team and task.robots and set(team) != set(task.robots):
            yield f"task {task.name!r} is pinned to {', '.join(task.robots)}, but its team is {members}"


def _no_ways(past: Past) -> Iterator[str]:
    atlas = past.atlas
    for robot, outset in past.outsets.items():
        if outset.travelled == math.inf:
            yield f"{robot!r} has no way along its route before `now`"
        for leg in legs_ahead(past, outset):
            if leg.goal and leg.length == math.inf:
                yield f"{robot!r} has no way from {leg.origin.label!r} to {leg.goal.label!r}"
            if (
                leg.task
                and leg.task.end
                and atlas.distance(outset.robot, atlas.site(leg.task), atlas.exit(leg.task)) == math.inf
            ):
                yield f"{robot!r} has no way from the start of task {leg.task.name!r} to its end"


def _late_tasks(times: Timetable) -> Iterator[str]:
    past, at = times.past, times.past.units.exactly_at
    for task in (task for task in past.scenario.tasks if task.name in times.starts and task.name not in past.starts):
        start, finish = times.starts[task.name], times.finish(task)
        if is_late(start, task.start):
            yield f"task {task.name!r} starts at {at(start)}, but its `start` is pinned to {at(task.start)}"
        if is_late(start, task.latest_start):
            yield f"task {task.name!r} starts at {at(start)}, after its `latest_start` of {at(task.latest_start)}"
        if is_late(finish, task.deadline):
            yield f"task {task.name!r} finishes at {at(finish)}, after its `deadline` of {at(task.deadline)}"
        for lag in (lag for lag in task.lags if lag.task in past.starts):
            if is_late(start, latest := past.starts[lag.task] + lag.between_starts(past.tasks[lag.task].duration)[1]):
                yield f"task {task.name!r} starts at {at(start)}, but its lag after {lag.task!r} ends at {at(latest)}"


def _overworked_robots(times: Timetable) -> Iterator[str]:
    past, at = times.past, times.past.units.exactly_at
    for name, outset in past.outsets.items():
        robot, home, is_idle = outset.robot, times.home_at(name), len(times.legs[name]) == 1
        if is_idle and past.plan.now is not None and (not outset.to_end or outset.obstacle(past.units)):
            continue  # no plan could do better
        if outset.is_retired:
            yield f"{name!r} has work after `now`, but its `available_until` is {at(robot.available_until)}"
        elif is_late(home, robot.available_until):
            yield f"{name!r} is at its end at {at(home)}, after its `available_until` of {at(robot.available_until)}"
        if is_late(times.travelled(name), robot.range):
            yield f"{name!r} travels {times.travelled(name):.10g}, beyond its `range` of {robot.range:.10g}"
        for pause, begins in (late for trip in times.trips[name] for late in trip.late_breaks()):
            late = f"after its `latest_start` of {at(pause.latest_start)}"
            yield f"{name!r} starts its break {pause.name!r} at {at(begins)}, {late}"
        taken = {pause.name for trip in times.trips[name] for pause in trip.breaks}
        for pause in outset.breaks if times.is_used(name) else ():
            if pause.name not in taken and is_late(home, pause.latest_start):
                owed = f"{name!r} is owed its break {pause.name!r}"
                yield f"{owed}, since it is not at its end by {at(pause.latest_start)}"


def _wrong_times(times: Timetable, makespan: float) -> Iterator[str]:
    """A time may be rounded, by a thousandth of the time that the work takes, and as a clock shows it."""
    units, at = times.past.units, times.past.units.exactly_at
    allowed = 1e-3 * (makespan - min(times.starts.values(), default=0)) + TOLERANCE
    allowed += float(units.grain / units.seconds) / 2 if units.has_clock else 0
    for robot, route in times.past.ahead.items():
        for visit in (each for each in route if isinstance(each, Visit)):
            if visit.start is not None and abs(visit.start - (actual := times.starts[visit.task])) > allowed:
                yield f"the plan has {robot!r} start {visit.task!r} at {at(visit.start)}; it is {at(actual)}"


def _odd_history(past: Past) -> Iterator[str]:
    """History is taken on trust, since the scenario may have been edited after it."""
    for robot, route in past.history.items():
        for earlier, later in itertools.pairwise(each.task for each in route if isinstance(each, Visit)):
            if is_late(past.starts[earlier] + past.tasks[earlier].duration, past.starts[later]):
                yield f"before `now`, {robot!r} started {later!r} while {earlier!r} was not finished"


def _excused_robots(past: Past) -> Iterator[str]:
    for name, outset in past.outsets.items() if past.plan.now is not None else ():
        if not outset.is_retired and (obstacle := outset.obstacle(past.units)):
            yield f"{name!r} {obstacle}, even with no more tasks"
