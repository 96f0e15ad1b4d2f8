"""A task takes as long as the slowest member of its team."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, is_task
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, visits_at


class Durations(Struct):
    """Each task's duration for each sort of robot. The arrays are empty if no duration depends on the team."""

    table: Array  # [T, sorts of robot]
    sorts: Array  # [R] each robot's column in `table`
    longest: Array  # [T]
    latest_starts: Array  # [T] the latest starts, needed because a task's `closes` assumes its longest duration

    @staticmethod
    def of(roster: Roster) -> "Durations":
        varying = [task for task in roster.tasks if task.shortest < task.longest]
        if not varying:
            return Durations(np.zeros((0, 0)), np.zeros(0, np.uint32), np.zeros(0), np.zeros(0))
        names = {name.casefold() for task in varying for name in task.durations}
        keys = [
            tuple(each if each.casefold() in names else "" for each in (state.robot.name, state.robot.kind or ""))
            for state in roster.shifts
        ]
        robots = dict(zip(keys, (state.robot for state in roster.shifts)))
        table = np.array([[*map(task.duration_for, robots.values()), task.shortest] for task in roster.tasks], float)
        sorts = np.array([*map(list(robots).index, keys), *[len(robots)] * len(roster.units)], np.uint32)
        latest_starts = np.array([roster.latest(roster.past.window(task)[1]) for task in roster.tasks])
        return Durations(table, sorts, table.max(1), latest_starts)

    def twin_keys(self, robots: int) -> list[int]:
        return self.sorts.tolist() or [0] * robots


@inner
def vary(rule: Durations) -> bool:
    return len(rule.sorts) > 0


@inner
def for_member(rule: Durations, instance: Instance, robot: int, task: int) -> float:
    return rule.table[task, rule.sorts[robot]] if vary(rule) else instance.stops[task].duration


@inner
def latest_finish(rule: Durations, routes: Routes, stop: int) -> float:
    closes = routes.instance.stops[stop].closes
    if vary(rule) and is_task(routes.instance, stop):
        return min(closes, rule.latest_starts[stop] + routes.stops[stop].duration)
    return closes


@inner
def admits_start(rule: Durations, task: int, time: float) -> bool:
    return not vary(rule) or time <= rule.latest_starts[task]


@inner
def set_to_longest(rule: Durations, routes: Routes, task: int) -> None:
    """Gives a task without a team its longest duration, which rules out no start that some team would allow."""
    if vary(rule):
        routes.stops[task].duration = rule.longest[task]


@routine
def set_from_teams(rule: Durations, routes: Routes) -> None:
    """Gives every task the duration of the slowest member of its team."""
    for task in range(len(rule.table)):
        duration = routes.instance.stops[task].duration
        for visit in visits_at(routes, task):
            duration = fmax(duration, rule.table[task, rule.sorts[routes.visits[visit].robot]])
        routes.stops[task].duration = duration
