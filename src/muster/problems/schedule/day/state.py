"""The state of a day at one moment. `effects` says what each event does to it."""

import copy
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, NoReturn

from muster.files.errors import InputError, unknown
from muster.problems.measured import units_of
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.day.estimates import Trends
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Station
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.travel import Place, Way

NEARBY = 0.005  # the share of the scenario's extent within which a robot counts as being at a place


class Premature(InputError):
    """The error for an event that could be true after another one, which has not been heard of yet."""


class Impossible(Premature):
    """The error for two events that cannot both be true."""


class RefusedEvent(NamedTuple):
    """An event that does not count, with the reason."""

    event: Event
    error: InputError


class DayState:
    """All that is known of the tasks, the robots and the equipment at one moment."""

    def __init__(
        self, scenario: ScheduleScenario, gone: Mapping[str, ScheduleTask] = {}, gone_robots: Iterable[str] = ()
    ) -> None:
        """`gone` and `gone_robots` are those of an earlier plan that the scenario may no longer have."""
        self.scenario, self.atlas, self.units = scenario, Atlas(scenario), units_of(scenario)
        self.stations = scenario.stations
        self.nearby = NEARBY * self.atlas.extent()
        self.open = {task.name: task for task in scenario.tasks}  # the tasks neither begun nor cancelled
        self.tasks = {**gone, **self.open}
        self.gone = gone.keys() - self.open.keys()
        self.has_deliveries = any(task.delivery for task in scenario.tasks)
        self.added_at: dict[str, float] = {}  # when each added task came in
        self.retry_at: dict[str, float] = {}  # when each abandoned task may be tried again
        self.broken_off: dict[str, tuple[float, ...]] = {}  # the times at which each task was abandoned
        self.work: dict[str, Interval] = {}  # the work on each task that is under way or done
        self.deliverers = {task.delivers: task.name for task in scenario.tasks if task.delivers}  # pickup: delivery
        self.carriers: dict[str, tuple[str, ...]] = {}  # the new team of each pickup whose goods changed hands
        self.orphans: set[str] = set()  # pickups on board whose deliveries have been cancelled
        self.closures: dict[tuple[str, str], float] = {}  # when each charger, resource or lane that is out is back
        self.lanes_named: dict[str, tuple[str, str]] = {}  # the two nodes of each lane, by its name in `closures`
        self.tracks = {name: Track(None, Place("", None)) for name in gone_robots}
        for robot in scenario.robots:
            self.tracks[robot.name] = Track.of(robot, self.atlas.trip(robot)[0])
        self.trends = Trends()
        self.events: list[Event] = []  # the events that count, in the order in which they were applied
        self.set_aside: list[RefusedEvent] = []

    def copy(self) -> "DayState":
        """Returns a copy that can be changed without affecting this state."""
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | set | list):
                setattr(other, name, value.copy())
        twins = {id(each): replace(each) for track in self.tracks.values() for each in track.changeable()}
        other.tracks = {name: track.copy(twins) for name, track in self.tracks.items()}
        other.work = {name: twins.get(id(work), work) for name, work in self.work.items()}
        return other

    def refuse(self, event: Event, why: str, error: type[InputError] = InputError) -> NoReturn:
        raise error(f"{event.describe(self.units)}: {why}")

    def contradiction(self, event: Event, other: Event | None, why: str) -> Impossible:
        assert other is not None
        return Impossible(
            f"these cannot both be true, since {why}: {other.describe(self.units)}, and {event.describe(self.units)}"
        )

    def task_of(self, event: Event) -> ScheduleTask:
        if event.task_name not in self.tasks:
            self.refuse(event, unknown("task", str(event.task_name), self.tasks), Premature)
        return self.tasks[str(event.task_name)]

    def track_of(self, event: Event, robot: str | None) -> Track:
        if robot not in self.tracks:
            self.refuse(event, unknown("robot", str(robot), self.tracks), Premature)
        return self.tracks[str(robot)]

    def task_in(self, work: Interval) -> ScheduleTask:
        return self.tasks[str(work.cause.task)]

    def station_of(self, call: Interval) -> Station:
        return self.stations[call.cause.subject or ("", "")]

    def robots_of(self, team: Iterable[str]) -> list[ScheduleRobot]:
        """Returns the robots with these names, without those that the scenario no longer has."""
        return [robot for name in team if name in self.tracks and (robot := self.tracks[name].robot)]

    @property
    def awaited(self) -> Collection[str]:
        """The pickups whose goods stay on board at a depot: a task is to deliver them, or was."""
        return self.awaited_at(math.inf)

    def awaited_at(self, time: float) -> Collection[str]:
        """Returns `awaited`, counting only the deliveries that are known at that time."""
        going_on = (self.task_in(track.work) for track in self.tracks.values() if track.work)
        known = (task for task in (*self.open.values(), *going_on) if task.known_at <= time)
        return self.orphans | {task.delivers for task in known if task.delivers}

    def carriers_of(self, pickup: str) -> tuple[str, ...]:
        """Returns the team that has to deliver a begun pickup's goods. It is empty if they were taken off."""
        return self.carriers.get(pickup, self.work[pickup].team)

    def deliverer_of(self, pickup: str) -> str | None:
        """Returns the task that delivers a pickup's goods, or None if there is none or it was cancelled."""
        name = self.deliverers.get(pickup)
        return name if name in self.open or name in self.work else None

    def back_in_service(self, sort: str, name: str) -> float:
        """Returns when a charger or a resource can be used again, or infinity if nobody knows."""
        return self.closures.get((sort, name), 0.0)

    @property
    def closed_lanes(self) -> dict[tuple[str, str], float]:
        """The time at which each closed lane is back, by its two nodes."""
        return {self.lanes_named[name]: until for (sort, name), until in self.closures.items() if sort == "lane"}

    def chargers_for(self, robot: ScheduleRobot) -> list[Charger]:
        """Returns the chargers that serve a robot, and that are not out until further notice."""
        chargers = (each for each in self.scenario.chargers if each.serves(robot))
        return [each for each in chargers if self.back_in_service("charger", each.name) < math.inf]

    def way_to_a_charger(self, robot: ScheduleRobot, place: Place) -> float:
        ways = (self.atlas.distance(robot, place, self.atlas.site(each)) for each in self.chargers_for(robot))
        return min(ways, default=math.inf)

    def distance(self, track: Track, origin: Place, goal: Place) -> float:
        """Returns the length of a way. It is 0 if the scenario lacks that way, since the robot has still come."""
        length = self.atlas.distance(track.robot, origin, goal) if track.robot else 0.0
        return length if length < math.inf else 0.0

    def way(self, track: Track, origin: Place, goal: Place) -> Way:
        """Returns the `distance`, together with the time that it takes at the robot's stated speed."""
        way = self.atlas.way(track.robot, origin, goal) if track.robot else Way()
        return way if way.length < math.inf else Way()

    def time(self, track: Track, origin: Place, goal: Place) -> float:
        """Returns the travel time at the speed that the robot's readings show."""
        return self.way(track, origin, goal).time * track.calibration.pace

    def is_near(self, track: Track, one: Place, other: Place) -> bool:
        assert track.robot
        if not self.atlas.ways_of(track.robot).goes_by_labels:
            return self.atlas.straight.length(one, other) <= self.nearby
        if layout := self.atlas.layout:
            return not set(layout.nodes_at(one.label)).isdisjoint(layout.nodes_at(other.label))
        return one.label == other.label

    def carry(self, track: Track, task: ScheduleTask) -> float:
        """Returns the distance from a task's position to its `end`."""
        return self.distance(track, self.atlas.site(task), self.atlas.exit(task)) if task.end else 0.0

    def charge_at(self, track: Track, time: float) -> float:
        """Returns a robot's charge at a time, with what its present task or call has used or added by then."""
        if track.robot and track.work:
            return max(track.charge - track.robot.drain.work * max(time - max(track.work.start, track.gauged_at), 0), 0)
        if track.robot and track.call and isinstance(charger := self.station_of(track.call), Charger):
            return track.charged_by(charger, track.call, max(time, track.call.start))
        return track.charge

    def finish(self, track: Track, work: Interval, time: float) -> None:
        """Books a finished task on one member's distance, working time, battery and cargo."""
        task = self.task_in(work)
        track.do_work(work, time, self.carry(track, task))
        if track.robot:
            track.cargo = track.cargo.after(task, track.robot, self.robots_of(work.team))

    def end_call(self, track: Track, event: Event, until: float) -> None:
        call = track.calls[-1]
        call.ended_by, call.until = event, until
        station = self.station_of(call)
        track.stay_at(station, call, until, () if isinstance(station, Charger) else self.awaited_at(until))
        track.gauged_at = max(track.gauged_at, until)

    def change_shifts(self, track: Track, time: float) -> None:
        """Moves a robot on to the last shift that has begun by this time, unless it is on a task."""
        while track.robot and track.later_shifts and track.later_shifts[0].available_from <= time and not track.work:
            if track.call:
                self.end_call(track, track.call.cause, track.call.until)
            # On lanes, no robot gets anywhere unseen.
            start, end = (track.place, None) if self.atlas.layout else self.atlas.trip(track.robot)
            awaited = self.awaited_at(track.later_shifts[0].available_from)
            track.begin_next_shift(self.way(track, track.place, end or track.place), start, awaited)

    def scenario_at(self, now: float, names: Collection[str] | None = None) -> ScheduleScenario:
        """Returns the scenario with the tasks that are open or have begun, or with those of these `names`.

        Tasks that have begun get their real durations.
        """
        if names is None:
            names = dict.fromkeys(name for name in self.tasks if name in self.open or name in self.work)
        return self.scenario.with_tasks([self._updated_task(self.tasks[name], now, names) for name in names])

    def _updated_task(self, task: ScheduleTask, now: float, names: Collection[str]) -> ScheduleTask:
        changes: dict[str, object] = {}
        if work := self.work.get(task.name):
            task = task.lasting(work.finish_by(now) - work.start)
        elif (held_until := self.held_until(task)) > task.release:
            changes["release"] = held_until
        for tie in ("same_team_as", "delivers"):
            if getattr(task, tie) and getattr(task, tie) not in names:
                changes[tie] = None
        if not all(name in names for name in task.predecessors):  # one has been cancelled
            changes["after"] = tuple(lag for lag, name in zip(task.after, task.predecessors) if name in names)
        return task.model_copy(update=changes) if changes else task

    def held_until(self, task: ScheduleTask) -> float:
        """Returns until when a task has to wait, since it was abandoned or a resource is out until a known time."""
        closures = (self.back_in_service("resource", name) for name in task.uses)
        return max([self.retry_at.get(task.name, 0.0), *(time for time in closures if time < math.inf)])
