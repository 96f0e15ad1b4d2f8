"""What a plan takes as given: its history before `now`, and where that leaves each robot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from muster.problems.measured import units_of
from muster.problems.schedule.atlas import Atlas, Place
from muster.problems.schedule.breaks import Trip, in_order, is_late, way_home
from muster.problems.schedule.entries import Break, ScheduleRobot, ScheduleTask
from muster.problems.schedule.plan import Entry, Rest, SchedulePlan, Visit
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.units import Units


@dataclass(frozen=True)
class Outset:
    """A robot at the start of what is left to plan."""

    robot: ScheduleRobot
    place: Place
    since: float  # when it got there, or finished its task there
    free: float
    travelled: float
    used: bool
    breaks: Sequence[Break]  # that it has yet to take, in order
    end: Place | None  # None if it stays wherever it stops
    to_end: float  # the distance
    is_retired: bool = False  # its shift is over

    def idle_trip(self) -> Trip:
        """Its way home, if it gets no more tasks."""
        owes_breaks = self.used and 0 < self.to_end < math.inf
        trip = way_home(self.free, self.to_end / self.robot.speed, self.breaks if owes_breaks else ())
        return Trip.of(self.free, trip.travel, ()) if trip.late_breaks() else trip

    def obstacle(self, units: Units) -> str | None:
        """Why it would break a rule even with no more tasks."""
        robot, trip = self.robot, self.idle_trip()
        if self.to_end == math.inf:
            return "has no way to its end"
        if is_late(self.travelled + self.to_end, robot.range):
            return f"cannot reach its end within its `range` of {robot.range:.10g}"
        if is_late(trip.ready, robot.available_until):
            return f"cannot be at its end by its `available_until` of {units.exactly_at(robot.available_until)}"
        if self.used and self.to_end and way_home(self.free, trip.travel, self.breaks).late_breaks():
            return "cannot take its breaks in time"
        return None


class Past:
    """Without a `now` there is no history, and each robot is at its start."""

    def __init__(self, scenario: ScheduleScenario, plan: SchedulePlan | None = None) -> None:
        self.scenario, self.atlas, self.units = scenario, Atlas(scenario), units_of(scenario)
        self.plan = plan or SchedulePlan(routes={})
        self.tasks = {task.name: task for task in scenario.tasks}
        routes = {robot.name: () for robot in scenario.robots} | self.plan.routes
        self.history = {robot: [each for each in route if self.is_history(each)] for robot, route in routes.items()}
        self.ahead = {robot: [each for each in route if not self.is_history(each)] for robot, route in routes.items()}
        visits = (each for route in self.history.values() for each in route if isinstance(each, Visit))
        self.starts = {visit.task: visit.start or 0.0 for visit in visits}
        self.outsets = {robot.name: self._outset(robot) for robot in scenario.robots}

    @property
    def change_weight(self) -> float:
        stated = self.scenario.objective.changes
        return self.plan.former.weight if stated is None else stated

    def is_history(self, entry: Entry) -> bool:
        return self.plan.now is not None and entry.start is not None and entry.start < self.plan.now

    def window(self, task: ScheduleTask) -> tuple[float, float]:
        """When it may start, by its own limits and its lags from tasks that are history."""
        opens, closes = max(task.release, task.start or 0), task.closes
        for lag in (lag for lag in task.lags if lag.task in self.starts):
            least, most = lag.between_starts(self.tasks[lag.task].duration)
            opens, closes = max(opens, self.starts[lag.task] + least), min(closes, self.starts[lag.task] + most)
        return opens, closes

    def _outset(self, robot: ScheduleRobot) -> Outset:
        atlas, now, history = self.atlas, self.plan.now, self.history[robot.name]
        (place, end), since, travelled, used = atlas.trip(robot), robot.available_from, 0.0, False
        for task in (self.tasks[each.task] for each in history if isinstance(each, Visit)):
            travelled += atlas.distance(robot, place, atlas.site(task)) + atlas.distance(
                robot, atlas.site(task), atlas.exit(task)
            )
            place, since, used = atlas.exit(task), max(since, self.starts[task.name] + task.duration), True
        if underway := self.plan.underway.get(robot.name):
            place, travelled = atlas.place(underway.position, ""), underway.travelled
            since, used = max(since, underway.since), used or underway.used
        taken = {each.name: each.start or 0.0 for each in history if isinstance(each, Rest)}
        free = max(since, now or 0, *(taken[each.name] + each.duration for each in robot.breaks if each.name in taken))
        is_retired = now is not None and robot.available_until is not None and robot.available_until <= now
        end = None if is_retired else end
        to_end = atlas.distance(robot, place, end)
        # It was not owed a break whose window closed while it stood at its end.
        left = [
            each
            for each in robot.breaks
            if each.name not in taken and (to_end or not since <= each.latest_start < free)
        ]
        breaks = _caught_up(in_order(left, free), free)
        return Outset(robot, place, since, free, travelled, used, breaks, end, to_end, is_retired)


def _caught_up(breaks: Sequence[Break], free: float) -> list[Break]:
    """A break that an overrun has made it miss is taken at once."""
    caught_up = []
    for pause in breaks:
        is_missed = is_late(free, pause.latest_start)
        caught_up.append(pause.model_copy(update={"latest_start": free}) if is_missed else pause)
        free = max(free, pause.release) + pause.duration
    return caught_up
