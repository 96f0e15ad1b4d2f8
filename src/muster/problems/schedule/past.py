"""What a plan takes as given: its history before `now`, and where that leaves each robot."""

import copy
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from muster.problems.schedule.atlas import Place
from muster.problems.schedule.day import Day
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.records import day_of
from muster.problems.schedule.rules import RULES, concerned_with
from muster.problems.schedule.rules.breaks import Break, Trip, caught_up, way_home
from muster.problems.schedule.rules.rule import Begun, Journey, Rule
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Entry, Visit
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
    is_retired: bool = False  # its shift is over, or it is out until further notice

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

    def __init__(
        self,
        scenario: ScheduleScenario,
        plan: SchedulePlan | None = None,
        day: Day | None = None,
        tasks: Collection[str] | None = None,
    ) -> None:
        """The `day` is by default the plan's own. Raises `InputError` if that cannot be true."""
        plan = plan or SchedulePlan(routes={})
        self.day = day or day_of(scenario, plan)
        self.atlas, self.units = self.day.atlas, self.day.units
        # With the tasks that have been added, without the cancelled ones, and with true durations.
        self.scenario = scenario if plan.now is None else self.day.scenario_at(plan.now, tasks)
        self.tasks = {task.name: task for task in self.scenario.tasks}
        self.starts = {name: self.day.work[name].start for name in self.tasks if name in self.day.work}
        self.begun = {name: Begun(start, self.tasks[name].duration) for name, start in self.starts.items()}
        self.states = {robot.name: self._state(robot, plan.now) for robot in scenario.robots}
        self._split(plan)

    def with_plan(self, plan: SchedulePlan) -> "Past":
        """It has the same history, and another future."""
        other = copy.copy(self)
        other._split(plan)
        return other

    def _split(self, plan: SchedulePlan) -> None:
        self.plan = plan
        self.history: dict[str, list[Entry]] = {}
        self.ahead: dict[str, list[Entry]] = {}
        for robot, route in (dict.fromkeys(self.states, ()) | plan.routes).items():
            self.history[robot] = [each for each in route if self.is_history(robot, each)]
            self.ahead[robot] = [each for each in route if not self.is_history(robot, each)]

    def is_history(self, robot: str, entry: Entry) -> bool:
        if isinstance(entry, Visit):
            return entry.task in self.day.work
        return robot in self.day.tracks and entry.name in self.day.tracks[robot].breaks

    def window(self, task: ScheduleTask) -> tuple[float, float]:
        """When it may start, given what has begun."""
        opens, closes = zip(*(rule.window(task, self.begun) for rule in concerned_with(Rule.window)))
        return max(opens), min(closes)

    def _state(self, robot: ScheduleRobot, now: float | None) -> StartState:
        atlas, track = self.atlas, self.day.tracks[robot.name]
        place, travelled = track.place, track.travelled
        since = max(track.since, robot.available_from)
        if work := track.work:
            task = self.day.tasks[str(work.cause.task)]
            place = atlas.exit(task)
            travelled += self.day.carry(track, task)
            since = work.finish_by(now or 0)
        is_retired = robot.is_retired_at(now) or track.is_out_for_good
        resting = (each.until for each in track.breaks.values())
        free = max(since, now or 0, robot.available_from, 0 if track.is_out_for_good else track.back_at, *resting)
        end = None if is_retired else atlas.trip(robot)[1]
        to_end = atlas.distance(robot, place, end)
        # It was not owed a break whose window closed while it stood at its end.
        untaken = (each for each in robot.breaks if each.name not in track.breaks)
        owed = [each for each in untaken if to_end or not since <= each.latest_start < free]
        return StartState(
            robot, place, since, free, travelled, track.used, caught_up(owed, free), end, to_end, is_retired
        )
