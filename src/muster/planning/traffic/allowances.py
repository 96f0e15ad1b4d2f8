"""Adjusts the day that the search is shown, so that its plan leaves room for traffic."""

import copy
import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from muster.planning.schedule.reasons import LEFT_OUT
from muster.problems.scenario import MAX_SKILLS
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.requirements import smallest_team
from muster.problems.schedule.rules.batteries import Charger, Drain, MeasuredBattery
from muster.problems.schedule.rules.loads import kinds_of
from muster.problems.schedule.states import StartState
from muster.problems.schedule.travel import Way

MOST_SHARED = 24  # the most places that are modelled as scarce resources
# A place counts as scarce if it is taken for this share of the day. Robots use a scarce place in a fixed order, which
# costs more than it saves where they would seldom meet.
CROWDED = 0.25
TRIPS_SAMPLED = 20


Blocked = dict[tuple[str, str], str]  # the reason why a robot cannot get to a position, by (robot, position)


class TaskChange(NamedTuple):
    """A change to a task that traffic left no room for, which makes the search plan it differently."""

    fields: Mapping[str, object]
    words: str  # the reason why the task was missed


class TrafficAdjustments(NamedTuple):
    """The adjustments to the day that the search is shown: blocked ways, margins, and changed tasks."""

    blocked: Blocked
    of_time: float  # the margin on the time of each way, as a share
    of_travel: float  # the margin on the battery and the range that each way uses, as a share
    detours: Mapping[str, TaskChange] = {}

    def of(self, past: History) -> History:
        """Returns the day with these adjustments."""
        if self.detours:
            changes = {name: detour.fields for name, detour in self.detours.items()}
            past = _with_tasks(past, [task.model_copy(update=changes.get(task.name)) for task in past.scenario.tasks])
        return _with_margins(_without_blocked_ways(past, self.blocked), self.of_time, self.of_travel)

    def true_reasons(self, past: History, reasons: Mapping[str, str]) -> dict[str, str]:
        """Rewrites the search's reasons for leaving tasks out, which blame the adjustments and not the traffic."""
        by_position = {position: words for (_, position), words in self.blocked.items()}
        margin = f" (with {self.of_time:.0%} more time on each way, for traffic)" if self.of_time else ""

        def true_reason(name: str, reason: str) -> str:
            task = past.tasks[name]
            words = by_position.get(str(task.position)) or by_position.get(str(task.end))
            words = self.detours[name].words if name in self.detours else words
            return words or reason + margin * (not reason.endswith(LEFT_OUT))

        return {name: true_reason(name, reason) for name, reason in reasons.items()}


def with_scarce_places(past: History) -> History:
    """Makes resources of the nodes of the busiest places, and gives a charger without `plugs` one for each node."""
    scenario, layout = past.scenario, past.scenario.layout
    assert layout
    work, visits = dict[str, float](), Counter[str]()
    for task in (task for task in scenario.tasks if task.longest and not task.end and task.name not in past.starts):
        work[str(task.position)] = work.get(str(task.position), 0) + task.longest / len(
            layout.nodes_at(str(task.position))
        )
        visits[str(task.position)] += 1
    trip = _typical_trip(past)
    typical = sum(task.longest + trip for task in scenario.tasks) / len(scenario.robots)
    busy = [place for place in work if visits[place] > 1 and work[place] > CROWDED * typical]
    room = MAX_SKILLS - len(scenario.skills) - len(kinds_of(scenario)) - len(scenario.resources) - 1
    busy = sorted(busy, key=work.__getitem__, reverse=True)[: max(min(room, MOST_SHARED), 0)]

    def with_its_place(task: ScheduleTask) -> ScheduleTask:
        if task.position not in busy or task.end:
            return task
        taken = min(smallest_team(task, scenario.robots), len(layout.nodes_at(str(task.position))))
        return task.model_copy(update={"uses": task.uses | {f"room at {task.position}": taken}})

    other = _with_tasks(past, [*map(with_its_place, scenario.tasks)])
    rooms = {f"room at {place}": len(layout.nodes_at(place)) for place in busy}
    other.scenario = other.scenario.model_copy(update={"resources": scenario.resources | rooms})
    other.day = copy.copy(past.day)
    other.day.stations = {
        key: each.model_copy(update={"plugs": each.plugs or len(layout.nodes_at(str(each.position)))})
        if isinstance(each, Charger)
        else each
        for key, each in past.day.stations.items()
    }
    return other


def _typical_trip(past: History) -> float:
    sites = [past.atlas.site(task) for task in past.scenario.tasks[: TRIPS_SAMPLED + 1]]
    times = [past.atlas.time(past.scenario.robots[0], *ends) for ends in pairwise(sites)]
    return fmean([time for time in times if time < math.inf] or [0.0])


def _without_blocked_ways(past: History, blocked: Collection[tuple[str, str]]) -> History:
    """Bars each robot from the tasks at the positions that it cannot get to.

    If such a task is pinned to that robot, all robots are barred. A charger at such a position counts as out.
    """

    def barring(task: ScheduleTask) -> ScheduleTask:
        robots = [robot for robot, position in blocked if position in (task.position, task.end)]
        if task.robots:
            robots = [*past.states] if set(task.robots).intersection(robots) else []
        is_barred = robots and task.name not in past.starts
        return task.model_copy(update={"robots": (), "barred": (*task.barred, *robots)}) if is_barred else task

    if not blocked:
        return past
    other, positions = _with_tasks(past, [*map(barring, past.scenario.tasks)]), {position for _, position in blocked}
    cut_off = {("charger", each.name): math.inf for each in past.scenario.chargers if each.position in positions}
    other.day = copy.copy(past.day)
    other.day.closures = past.day.closures | cut_off

    def with_what_is_left(state: StartState) -> StartState:
        return state if other.day.chargers_for(state.robot) else replace(state, keeps_a_way_back=False)

    return other.with_shifts({name: [*map(with_what_is_left, states)] for name, states in past.shifts.items()})


def _with_tasks(past: History, tasks: list[ScheduleTask]) -> History:
    other = copy.copy(past)
    other.scenario, other.tasks = past.scenario.with_tasks(tasks), {task.name: task for task in tasks}
    return other


def _with_margins(past: History, of_time: float, of_travel: float) -> History:
    """Makes each way take longer by the share `of_time`, and use more battery and range by the share `of_travel`.

    A robot gets no margins if it could not even go home with them.
    """

    def slowed(state: StartState) -> StartState:
        robot = state.robot
        fields: dict[str, object] = {"speed": robot.speed / (1 + of_time)}
        if robot.battery:
            distance, carrying, work = robot.drain
            drain = Drain(distance * (1 + of_travel), carrying * (1 + of_travel), work)
            battery: dict[str, Any] = vars(robot.battery) | {"measured": drain}
            fields["battery"] = MeasuredBattery.model_construct(**battery)
        if robot.range is not None:
            fields["range"] = robot.range / (1 + of_travel)
        way = Way(state.way_home.length, state.way_home.time * (1 + of_time))
        other = replace(state, robot=robot.model_copy(update=fields), way_home=way)
        way_back = past.day.way_to_a_charger(robot, state.end or state.place) if state.keeps_a_way_back else 0.0
        with_it = replace(other, charge=other.charge - other.robot.drain.distance * way_back) if way_back else other
        return state if state.to_end < math.inf and with_it.obstacle(past.units) else other

    return past.with_shifts({name: [*map(slowed, states)] for name, states in past.shifts.items()})
