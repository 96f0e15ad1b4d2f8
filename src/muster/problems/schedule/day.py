"""The state of a day: a scenario, and what its log says has happened.

A replan, the checker and the live dispatcher all start from it.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NoReturn

from muster.files.errors import InputError, unknown
from muster.problems.measured import units_of
from muster.problems.schedule.atlas import Atlas, Place
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.events import Event
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.tracks import Spell, Track
from muster.progress import notice_once


class Impossible(InputError):
    """Two events that cannot both be true."""


class Day:
    """It takes events in the order of time. One that it refuses changes nothing."""

    def __init__(
        self, scenario: ScheduleScenario, gone: Mapping[str, ScheduleTask] = {}, gone_robots: Iterable[str] = ()
    ) -> None:
        """An earlier plan may know tasks and robots that are `gone` from the scenario."""
        self.scenario, self.atlas, self.units = scenario, Atlas(scenario), units_of(scenario)
        self.open = {task.name: task for task in scenario.tasks}  # neither begun nor cancelled
        self.tasks = {**gone, **self.open}
        self.gone = gone.keys() - self.open.keys()
        self.work: dict[str, Spell] = {}  # on the tasks that are going on, or done
        self.tracks = {name: Track(None, Place("", None)) for name in gone_robots}
        for robot in scenario.robots:
            self.tracks[robot.name] = Track(robot, self.atlas.trip(robot)[0])
        self.events: list[Event] = []  # those that were news

    def apply(self, event: Event) -> None:
        if event.depot is not None or (event.charge is not None and event.event != "at"):
            self.refuse(event, f"the scenario has no {'depots' if event.depot else 'chargers'}")
        take = self._take_break if event.break_ else getattr(self, f"_take_{event.event}")
        if take(event):
            self.events.append(event)

    def refuse(self, event: Event, why: str) -> NoReturn:
        raise InputError(f"{event.describe(self.units)}: {why}")

    def _contradicts(self, event: Event, other: Event | None, why: str) -> NoReturn:
        assert other is not None
        raise Impossible(
            f"these cannot both be true, since {why}: {other.describe(self.units)}, and {event.describe(self.units)}"
        )

    def _task(self, event: Event) -> ScheduleTask:
        if event.task_name not in self.tasks:
            self.refuse(event, unknown("task", str(event.task_name), self.tasks))
        return self.tasks[str(event.task_name)]

    def track(self, event: Event, robot: str | None) -> Track:
        if robot not in self.tracks:
            self.refuse(event, unknown("robot", str(robot), self.tracks))
        return self.tracks[str(robot)]

    def _take_added(self, event: Event) -> bool:
        task = event.task
        assert isinstance(task, ScheduleTask)
        if task.name in self.tasks:
            if task != self.tasks[task.name]:
                self.refuse(event, "another task has that name; each needs a name of its own")
            return False
        for name in task.predecessors:
            if name not in self.tasks:
                self.refuse(event, f"it comes after an {unknown('task', name, self.tasks)}")
        for name in task.robots:
            self.track(event, name)
        self.tasks[task.name] = self.open[task.name] = task
        return True

    def _take_started(self, event: Event) -> bool:
        task, work = self._task(event), self.work.get(str(event.task))
        if work is None:
            self._begin(event, task, event.time)
            return True
        if work.ended_by and event.time > work.until:
            self._contradicts(event, work.ended_by, "the task was done")
        if event.team and set(event.team) != set(work.team):
            self._contradicts(event, work.cause, "a task keeps its team until it is finished or abandoned")
        if work.ended_by or event.until in (None, work.until):
            return False
        work.until = event.until or 0.0
        return True

    def _begin(self, event: Event, task: ScheduleTask, start: float) -> None:
        tracks = self._free_team(event)
        until = start + task.duration if event.until is None else event.until
        work = self.work[task.name] = Spell(event, start, until, team=event.team)
        self.open.pop(task.name, None)
        for name, track in zip(event.team, tracks):
            site = self.atlas.site(task)
            work.arrivals[name] = min(self._arrival(track, site), start)
            self._move(track, site, start, is_a_guess=False)
            for spell in (*track.outages[-1:], *track.breaks.values()):
                spell.until = max(min(spell.until, start), spell.start)
            track.tasks.append(work)
            track.used = True

    def _free_team(self, event: Event) -> list[Track]:
        if not event.team:
            self.refuse(event, "no plan gives the task a team; name its `robots`")
        tracks = [self.track(event, name) for name in event.team]
        for name, track in zip(event.team, tracks):
            if track.work:
                self._contradicts(event, track.work.cause, f"{name!r} would be on two tasks at once")
            if track.is_out_for_good:
                self._contradicts(event, track.outages[-1].cause, f"{name!r} is not `back`")
        return tracks

    def _take_finished(self, event: Event) -> bool:
        task, work = self._task(event), self.work.get(str(event.task))
        if work is None:
            # It took its duration, unless its team was not free for so long.
            free = (min(track.free_since, event.time) for track in self._free_team(event))
            self._begin(event, task, max(event.time - task.duration, *free))
        elif work.ended_by:
            if event.time != work.until:
                self._contradicts(event, work.ended_by, "a task is finished only once")
            return False
        elif not set(event.team) <= set(work.team):
            self._contradicts(event, work.cause, "a task keeps its team until it is finished or abandoned")
        work = self.work[task.name]
        work.end(event)
        for track in (self.tracks[name] for name in work.team):
            track.travelled += self.carry(track, task)
            if track.since <= event.time:
                track.place = self.atlas.exit(task)
                track.since = event.time
        return True

    def _take_abandoned(self, event: Event) -> bool:
        task, work = self._task(event), self.work.get(str(event.task))
        if work and work.ended_by:
            self._contradicts(event, work.ended_by, "the task was done")
        if work:
            self._abandon(event, task.name)
        return work is not None

    def _abandon(self, event: Event, name: str) -> None:
        work = self.work.pop(name)
        work.end(event)
        for track in (self.tracks[member] for member in work.team):
            track.since = max(track.since, event.time)
        if name not in self.gone:
            self.open[name] = self.tasks[name]

    def _take_cancelled(self, event: Event) -> bool:
        """A task that is done stays done."""
        name = self._task(event).name
        if name in self.work and not self.work[name].ended_by:
            self._abandon(event, name)
        return self.open.pop(name, None) is not None or name in self.gone

    def _take_break(self, event: Event) -> bool:
        track, name = self.track(event, event.team[0]), str(event.break_)
        durations = {pause.name: pause.duration for pause in track.robot.breaks} if track.robot else {name: 0.0}
        if name not in durations:
            self.refuse(event, f"{event.team[0]!r} has an {unknown('break', name, durations)}")
        if track.work and track.work.start < event.time:
            self._contradicts(event, track.work.cause, "work cannot pause for a break")
        spell = track.breaks.get(name)
        if spell is None or spell.cause.inferred > event.inferred:
            start = event.time if event.event == "started" else max(event.time - durations[name], 0)
            start = min(max(start, track.free_since), event.time)
            spell = track.breaks[name] = Spell(event, start, start + durations[name])
        elif spell.ended_by or (event.event == "started" and event.until is None):
            return False
        if event.event == "finished":
            spell.end(event)
        elif event.until is not None:
            spell.until = event.until
        return True

    def _take_at(self, event: Event) -> bool:
        track = self.track(event, event.robot)
        if event.charge is not None:
            notice_once(f"{event.robot!r} has no battery, so its `charge` has no effect")
        if event.position is not None and track.robot:
            place = self._place(event, track)
            if track.work and not event.inferred:  # it counts if the work is abandoned
                track.place = place
                track.since = max(track.since, event.time)
            elif not track.work and (event.time >= track.since or track.is_placed_by_a_guess):
                self._move(track, place, event.time, event.inferred)
        if event.travelled is not None:
            ahead = self.carry(track, self.tasks[str(track.work.cause.task)]) if track.work else 0.0
            track.travelled = max(event.travelled - ahead, 0.0)
        track.used |= event.used
        return True

    def _place(self, event: Event, track: Track) -> Place:
        assert track.robot
        place = self.atlas.place(event.position, "")
        if not self.atlas.knows(track.robot, place):
            if track.robot.profile in self.atlas.matrices:
                self.refuse(event, f"it travels by a matrix, which has no label {event.position!r}")
            self.refuse(event, unknown("place", str(event.position), self.scenario.places))
        if (
            place.point
            and self.scenario.coordinates == "latlon"
            and (abs(place.point[0]) > 90 or abs(place.point[1]) > 180)
        ):
            self.refuse(event, f"found {list(place.point)}; a position is [latitude, longitude], in degrees")
        return place

    def _take_out(self, event: Event) -> bool:
        track = self.track(event, event.robot)
        until = math.inf if event.until is None else event.until
        if track.back_at > event.time:
            is_news = track.back_at != until
            track.outages[-1].until = until
            return is_news
        if track.work:
            self._abandon(event, str(track.work.cause.task))
        track.outages.append(Spell(event, event.time, until))
        return True

    def _take_back(self, event: Event) -> bool:
        """Also if that is later than was expected, unless it has worked since."""
        track = self.track(event, event.robot)
        outage = track.outages[-1] if track.outages else None
        if outage is None or outage.ended_by or (track.tasks and track.tasks[-1].start >= outage.until):
            return False
        outage.end(event)
        return True

    def _move(self, track: Track, place: Place, time: float, is_a_guess: bool) -> None:
        length = self._distance(track, track.place, place)
        track.travelled += length
        track.since = time
        track.place = place
        track.is_placed_by_a_guess = is_a_guess

    def _arrival(self, track: Track, site: Place) -> float:
        """If it set off as soon as it could."""
        if not track.robot:
            return math.inf
        length = self._distance(track, track.place, site)
        leaves = max(track.since, track.robot.available_from, track.back_at if length else 0.0)
        return leaves + length / track.robot.speed

    def _distance(self, track: Track, origin: Place, goal: Place) -> float:
        """A robot that has come by a way that the scenario lacks has still come."""
        length = self.atlas.distance(track.robot, origin, goal) if track.robot else 0.0
        return length if length < math.inf else 0.0

    def carry(self, track: Track, task: ScheduleTask) -> float:
        return self._distance(track, self.atlas.site(task), self.atlas.exit(task)) if task.end else 0.0

    def scenario_at(self, now: float, names: Collection[str] | None = None) -> ScheduleScenario:
        """With the tasks that are wanted or have begun, or those of these `names`. Work lasts as it really does."""
        if names is None:
            names = dict.fromkeys(name for name in self.tasks if name in self.open or name in self.work)
        return self.scenario.with_tasks([self._as_it_is(self.tasks[name], now, names) for name in names])

    def _as_it_is(self, task: ScheduleTask, now: float, names: Collection[str]) -> ScheduleTask:
        changes: dict[str, object] = {}
        if work := self.work.get(task.name):
            changes["duration"] = work.finish_by(now) - work.start
        if not all(name in names for name in task.predecessors):  # one has been cancelled
            changes["after"] = tuple(lag for lag, name in zip(task.after, task.predecessors) if name in names)
        return task.model_copy(update=changes) if changes else task
