"""What a plan takes as given: its history before `now`, and where that leaves each robot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from muster.problems.measured import units_of
from muster.problems.schedule.atlas import Atlas, Place
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.plan import Entry, Rest, SchedulePlan, Visit
from muster.problems.schedule.rules import RULES, concerned_with
from muster.problems.schedule.rules.breaks import Break, Trip, caught_up, way_home
from muster.problems.schedule.rules.rule import Begun, Journey, Rule
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.units import Units


@dataclass(frozen=True)
class StartState:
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
        trip = self.idle_trip()
        journey = Journey(
            home=trip.ready,
            travelled=self.travelled + self.to_end,
            is_used=self.used,
            is_retired=self.is_retired,
            breaks_taken=list(zip(trip.breaks, trip.begins)),
            breaks_left=self.breaks if self.to_end else (),
        )
        problems = (each for rule in RULES for each in rule.check_way_home(self.robot, journey, units.exactly_at))
        return next(problems, None)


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
        self.begun = {name: Begun(start, self.tasks[name].duration) for name, start in self.starts.items()}
        self.states = {robot.name: self._state(robot) for robot in scenario.robots}

    def is_history(self, entry: Entry) -> bool:
        return self.plan.now is not None and entry.start is not None and entry.start < self.plan.now

    def window(self, task: ScheduleTask) -> tuple[float, float]:
        """When it may start, given what has begun."""
        opens, closes = zip(*(rule.window(task, self.begun) for rule in concerned_with(Rule.window)))
        return max(opens), min(closes)

    def _state(self, robot: ScheduleRobot) -> StartState:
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
        is_retired = robot.is_retired_at(now)
        end = None if is_retired else end
        to_end = atlas.distance(robot, place, end)
        # It was not owed a break whose window closed while it stood at its end.
        left = [
            each
            for each in robot.breaks
            if each.name not in taken and (to_end or not since <= each.latest_start < free)
        ]
        breaks = caught_up(left, free)
        return StartState(robot, place, since, free, travelled, used, breaks, end, to_end, is_retired)
