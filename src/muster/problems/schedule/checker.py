"""The rules of the schedule world in plain Python. It shares no code with the kernel or the planners."""

import graphlib
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from muster.arithmetic import EARTH_RADIUS, TOLERANCE, leeway, meets
from muster.files.errors import unknown
from muster.problems.plan import Verdict
from muster.problems.schedule.scenario import SchedulePlan, ScheduleRobot, ScheduleScenario, ScheduleTask, Visit

Routes = Mapping[str, Sequence[str]]
Place = tuple[str, tuple[float, float] | None]  # its label in `distances`, and its position


@dataclass(frozen=True)
class Timetable:
    visits: dict[str, list[Visit]]
    home_at: dict[str, float]
    metrics: dict[str, float]


def check(scenario: ScheduleScenario, plan: SchedulePlan) -> Verdict:
    routes = plan.task_names()
    rules = (
        _wrong_names(scenario, routes),
        _left_out(scenario, plan),
        _weak_teams(scenario, plan),
        _deadlock(scenario, routes),
    )
    for rule in rules:
        if problems := tuple(rule):
            return Verdict(problems, {})
    played = timetable(scenario, routes)
    return Verdict((), played.metrics, tuple(itertools.islice(_wrong_times(plan, played), 3)))


def _wrong_names(scenario: ScheduleScenario, routes: Routes) -> Iterator[str]:
    robots = dict.fromkeys(robot.name for robot in scenario.robots)
    tasks = dict.fromkeys(task.name for task in scenario.tasks)
    for robot, route in routes.items():
        if robot not in robots:
            yield unknown("robot", robot, robots)
        for task, visits in Counter(route).items():
            if task not in tasks:
                yield f"the route of {robot!r} has an {unknown('task', task, tasks)}"
            elif visits > 1:
                yield f"the route of {robot!r} has task {task!r} {visits} times"


def _teams(scenario: ScheduleScenario, routes: Routes) -> dict[str, list[ScheduleRobot]]:
    teams: dict[str, list[ScheduleRobot]] = {task.name: [] for task in scenario.tasks}
    for robot in scenario.robots:
        for task in routes.get(robot.name, ()):
            teams[task].append(robot)
    return teams


def _left_out(scenario: ScheduleScenario, plan: SchedulePlan) -> Iterator[str]:
    teams = _teams(scenario, plan.task_names())
    for name in plan.unassigned:
        if name not in teams:
            yield f"`unassigned` has an {unknown('task', name, teams)}"
        elif teams[name]:
            yield f"task {name!r} is unassigned, but in the route of {teams[name][0].name!r}"
    for task in scenario.tasks:
        for name in task.after:
            if teams[task.name] and name in plan.unassigned:
                yield f"task {task.name!r} comes after {name!r}, which is left out"


def _weak_teams(scenario: ScheduleScenario, plan: SchedulePlan) -> Iterator[str]:
    teams = _teams(scenario, plan.task_names())
    for task in (task for task in scenario.tasks if task.name not in plan.unassigned):
        team = teams[task.name]
        if not team and not task.needs:
            yield f"task {task.name!r} is in no route; it needs one robot of any kind"
        for skill, need in task.needs.items():
            level = sum(robot.skills.get(skill, 0) for robot in team)
            if not meets(level, need):
                members = ", ".join(robot.name for robot in team) or "nobody"
                lack = f"task {task.name!r} lacks {need - level:g} of {skill!r}"
                yield f"{lack}: it needs {need:g}, and its team ({members}) has {level:g}"


def _reasons_to_wait(scenario: ScheduleScenario, routes: Routes) -> dict[str, dict[str, str]]:
    """For each task, those that must finish first, and why."""
    reasons = {task.name: dict.fromkeys(task.after, "`after` puts") for task in scenario.tasks}
    for robot, route in sorted(routes.items()):
        for earlier, later in itertools.pairwise(route):
            reasons[later][earlier] = f"the route of {robot!r} has"
    return reasons


def _deadlock(scenario: ScheduleScenario, routes: Routes) -> Iterator[str]:
    reasons = _reasons_to_wait(scenario, routes)
    try:
        graphlib.TopologicalSorter(reasons).prepare()
    except graphlib.CycleError as error:
        links = [f"{reasons[b][a]} {a!r} before {b!r}" for a, b in itertools.pairwise(error.args[1])]
        yield "deadlock: " + "; ".join(links)


def _wrong_times(plan: SchedulePlan, played: Timetable) -> Iterator[str]:
    """A time may be rounded, by a thousandth of the time that the work takes."""
    first = min((visit.start or 0 for route in played.visits.values() for visit in route), default=0)
    allowed = 1e-3 * (played.metrics["makespan"] - first) + TOLERANCE
    for robot, route in plan.routes.items():
        for stated, actual in zip(route, played.visits[robot]):
            if stated.start is not None and abs(stated.start - (actual.start or 0)) > allowed:
                yield f"the plan has {robot!r} start {stated.task!r} at {stated.start:.10g}; it is {actual.start:.10g}"


def _distance(scenario: ScheduleScenario, origin: Place, goal: Place) -> float:
    (origin_label, a), (goal_label, b) = origin, goal
    if scenario.distances is not None:
        return scenario.distances.between(origin_label, goal_label)
    assert a is not None and b is not None
    if scenario.coordinates == "xy":
        return math.dist(a, b)
    lat_a, lon_a, lat_b, lon_b = map(math.radians, (*a, *b))
    haversine = (
        math.sin((lat_b - lat_a) / 2) ** 2 + math.cos(lat_a) * math.cos(lat_b) * math.sin((lon_b - lon_a) / 2) ** 2
    )
    return 2 * EARTH_RADIUS * math.asin(min(1, math.sqrt(haversine)))


def timetable(scenario: ScheduleScenario, routes: Routes) -> Timetable:
    """The times and metrics of routes that break no rule."""
    tasks, teams = {task.name: task for task in scenario.tasks}, _teams(scenario, routes)
    place: dict[str, Place] = {robot.name: (scenario.labels(robot)[0], robot.position) for robot in scenario.robots}
    clock = {robot.name: robot.available_from for robot in scenario.robots}
    visits: dict[str, list[Visit]] = {robot.name: [] for robot in scenario.robots}
    starts: dict[str, float] = {}
    travelled = waited = 0.0

    def go(robot: ScheduleRobot, goal: Place) -> float:
        nonlocal travelled
        length = _distance(scenario, place[robot.name], goal)
        travelled += length
        clock[robot.name] += length / robot.speed
        place[robot.name] = goal
        return length

    def finish(task: ScheduleTask) -> float:
        return starts[task.name] + task.duration

    for name in graphlib.TopologicalSorter(_reasons_to_wait(scenario, routes)).static_order():
        task, team = tasks[name], teams[name]
        if not team:
            continue
        for robot in team:
            go(robot, (name, task.position))
        arrivals = [clock[robot.name] for robot in team]
        starts[name] = max(task.release, *arrivals, *(finish(tasks[earlier]) for earlier in task.after))
        for robot, arrival in zip(team, arrivals):
            visits[robot.name].append(Visit(task=name, arrive=arrival, start=starts[name], finish=finish(task)))
            waited += starts[name] - arrival
            clock[robot.name] = finish(task)
    makespan = 0.0
    for robot in scenario.robots:
        if go(robot, (scenario.labels(robot)[1], robot.end or robot.position)) or visits[robot.name]:
            makespan = max(makespan, clock[robot.name])

    limit = scenario.limit + leeway(scenario.limit) if scenario.limit else math.inf
    finished = [task.name in starts and finish(task) <= limit for task in scenario.tasks]
    supply_ratios = [
        sum(sum(robot.skills.values()) for robot in teams[task.name]) / sum(task.needs.values())
        for task in scenario.tasks
        if task.needs and task.name in starts
    ]
    metrics = {
        "makespan": makespan,
        "success": int(all(finished)),
        "success_rate": fmean(finished),
        "time_cost": fmean(starts.values() or [0]),
        "waiting_time": waited / len(scenario.robots),
        "travel_dist": travelled,
        "efficiency": fmean(supply_ratios or [1]),
    }
    return Timetable(visits, clock, metrics)
