"""The state of a day: a scenario, and what its log says has happened.

A replan, the checker and the live dispatcher all start from it.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NoReturn

from muster.files.errors import InputError, unknown
from muster.problems.measured import units_of
from muster.problems.schedule.atlas import Atlas, Place
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.events import Event
from muster.problems.schedule.fields import Station
from muster.problems.schedule.rules.batteries import Charger, level_in
from muster.problems.schedule.rules.loads import by_kind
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
        self.added_at: dict[str, float] = {}  # of the tasks that have come in
        self.work: dict[str, Spell] = {}  # on the tasks that are going on, or done
        self.tracks = {name: Track(None, Place("", None)) for name in gone_robots}
        for robot in scenario.robots:
            self.tracks[robot.name] = Track.of(robot, self.atlas.trip(robot)[0])
        self.events: list[Event] = []  # those that were news
        self.stations = scenario.stations

    def apply(self, event: Event) -> None:
        for name in (name for name in event.team if name in self.tracks):
            if event.event != "finished":
                self.change_shifts(self.tracks[name], event.time)
        take = getattr(self, f"_take_{event.event}")
        if event.subject:
            take = self._take_break if event.break_ else self._take_call
        if take(event):
            self.events.append(event)

    def change_shifts(self, track: Track, time: float) -> None:
        """Up to the one that has last begun by then."""
        while track.robot and track.later_shifts and track.later_shifts[0].available_from <= time and not track.work:
            if track.call:
                self._end_call(track, track.call.cause, track.call.until)
            start, end = self.atlas.trip(track.robot)
            track.begin_next_shift(self._distance(track, track.place, end or track.place), start, self.awaited)

    @property
    def awaited(self) -> Collection[str]:
        """The tasks whose pickups are yet to be delivered."""
        going_on = (self.tasks[str(track.work.cause.task)] for track in self.tracks.values() if track.work)
        return {task.delivers for task in (*self.open.values(), *going_on) if task.delivers}

    def robots_of(self, team: Iterable[str]) -> list[ScheduleRobot]:
        """Those that the scenario has."""
        return [robot for name in team if name in self.tracks and (robot := self.tracks[name].robot)]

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
        if task.name in self.tasks and task.name not in self.gone:
            if task != self.tasks[task.name]:
                self.refuse(event, "another task has that name; each needs a name of its own")
            return False
        for name in (*task.predecessors, *filter(None, [task.same_team_as])):
            if name not in self.tasks:
                self.refuse(event, f"it depends on an {unknown('task', name, self.tasks)}")
        if task.delivers and (self.tasks[task.delivers].pickup is None or task.delivers in self.awaited):
            self.refuse(event, f"task {task.delivers!r} has no `pickup` that is left for it to deliver")
        for name in task.robots:
            self.track(event, name)
        self.tasks[task.name] = self.open[task.name] = task
        self.added_at[task.name] = event.time
        self.gone.discard(task.name)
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
        until = start + task.done_by(self.robots_of(event.team)).duration if event.until is None else event.until
        work = self.work[task.name] = Spell(event, start, until, team=event.team)
        self.open.pop(task.name, None)
        for name, track in zip(event.team, tracks):
            self._come(track, name, self.atlas.site(task), work)
            track.tasks.append(work)

    def _come(self, track: Track, name: str, site: Place, spell: Spell) -> None:
        """To a task or a station. That ends whatever else it was doing."""
        start = spell.start
        self.change_shifts(track, start)
        if track.call:
            self._end_call(track, spell.cause, max(min(track.call.until, start), track.call.start))
        spell.arrivals[name] = min(self._arrival(track, site), start)
        if track.robot and track.left_at is None:
            way = self._distance(track, self.atlas.trip(track.robot)[0], site) / track.robot.speed
            track.left_at = max(start - way, min(track.robot.available_from, start))
        self._move(track, site, start, is_a_guess=False)
        for other in (*track.outages[-1:], *track.breaks.values()):
            other.until = max(min(other.until, start), other.start)
        track.used = True

    def _take_call(self, event: Event) -> bool:
        name, (sort, place) = event.team[0], event.subject or ("", "")
        track, station = self.track(event, name), self.stations.get((sort, place))
        if station is None:
            known = [each for other, each in self.stations if other == sort]
            self.refuse(event, unknown("charger" if sort == "charge" else sort, place, known))
        self._free_team(event)
        last = track.calls[-1] if track.calls and track.calls[-1].cause.subject == event.subject else None
        if last and last.cause.inferred > event.inferred and last.until >= track.free_since:
            last.cause, last.ended_by = event, None  # what is reported takes the place of what was inferred
            last.start = event.time if event.event == "started" else min(last.start, event.time)
        elif last and last.ended_by and event.event == "finished" and event.time == last.until:
            return False
        elif not last or last.ended_by:
            stay = self._whole_stay(track, station)
            start = (
                event.time if event.event == "started" else max(event.time - stay, min(track.free_since, event.time))
            )
            last = Spell(event, start, start + stay)
            self._come(track, name, self.atlas.site(station), last)
            track.calls.append(last)
        if event.event == "finished":
            self._end_call(track, event, event.time)
        else:
            last.until = max(last.until, last.start) if event.until is None else event.until
        return True

    def _whole_stay(self, track: Track, station: Station) -> float:
        if not (track.robot and isinstance(station, Charger)):
            return station.duration
        way = track.robot.drain.distance * self._distance(track, track.place, self.atlas.site(station))
        return station.time_to_fill(max(track.charge - way, 0), track.robot.full_charge)

    def _end_call(self, track: Track, event: Event, until: float) -> None:
        call = track.calls[-1]
        call.ended_by, call.until = event, until
        track.stay_at(self.station_of(call), call, until, self.awaited)
        track.gauged_at = until

    def station_of(self, call: Spell) -> Station:
        return self.stations[call.cause.subject or ("", "")]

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
            self._begin(event, task, max(event.time - task.done_by(self.robots_of(event.team)).duration, *free))
        elif work.ended_by:
            if event.time != work.until:
                self._contradicts(event, work.ended_by, "a task is finished only once")
            return False
        elif not set(event.team) <= set(work.team):
            self._contradicts(event, work.cause, "a task keeps its team until it is finished or abandoned")
        work = self.work[task.name]
        work.end(event)
        for track in (self.tracks[name] for name in work.team):
            self.finish(track, work, event.time)
            if track.since <= event.time:
                track.place = self.atlas.exit(task)
                track.since = event.time
        return True

    def finish(self, track: Track, work: Spell, time: float) -> None:
        """What a task does to one member's gauges."""
        task = self.tasks[str(work.cause.task)]
        track.do_work(work, time, self.carry(track, task))
        if track.robot:
            track.cargo = track.cargo.after(task, track.robot, self.robots_of(work.team))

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
            track.do_work(work, event.time, carried=0.0)
        if name not in self.gone:
            self.open[name] = self.tasks[name]

    def _take_cancelled(self, event: Event) -> bool:
        """A task that is done stays done. One half of a pair takes the other with it, unless that has begun."""
        name, delivers = self._task(event).name, self._task(event).delivers
        if name in self.work and not self.work[name].ended_by:
            self._abandon(event, name)
        if name in self.open:
            for partner in [task.name for task in self.open.values() if task.delivers == name or task.name == delivers]:
                del self.open[partner]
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
        charge = self._charge(event, track)
        if event.position is not None and track.robot:
            place = self._place(event, track)
            if track.call and event.time >= track.call.until and place.point != track.place.point:
                self._end_call(track, event, track.call.until)
            if track.work and not event.inferred:  # it counts if the work is abandoned
                track.place = place
                track.since = max(track.since, event.time)
            elif not (track.work or track.call) and (event.time >= track.since or track.is_placed_by_a_guess):
                self._move(track, place, event.time, event.inferred)
        if event.travelled is not None:
            ahead = self.carry(track, self.tasks[str(track.work.cause.task)]) if track.work else 0.0
            track.travelled = max(event.travelled - ahead, 0.0)
        if charge is not None:
            track.charge, track.gauged_at = charge, event.time
        if event.stock is not None:
            track.cargo = replace(track.cargo, stock=by_kind(event.stock))
        track.used |= event.used
        return True

    def _charge(self, event: Event, track: Track) -> float | None:
        if event.charge is None or track.robot is None:
            return None
        if track.robot.battery is None:
            notice_once(f"{event.robot!r} has no battery, so its `charge` has no effect")
            return None
        full = track.robot.full_charge
        try:
            level = level_in(event.charge, full)
            level = self.units.read_duration(level) if isinstance(level, str) else level
        except ValueError:
            self.refuse(event, f"found the `charge` {event.charge!r}; expected a number, or a share such as 80%")
        if not 0 <= level <= full:
            self.refuse(event, f"found a `charge` of {level:g}; its battery holds 0 to {full:g}")
        return level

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
        if track.call:
            self._end_call(track, event, max(min(track.call.until, event.time), track.call.start))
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
        track.travel(self._distance(track, track.place, place))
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
            task = task.lasting(work.finish_by(now) - work.start)
        for tie in ("same_team_as", "delivers"):
            if getattr(task, tie) and getattr(task, tie) not in names:
                changes[tie] = None
        if not all(name in names for name in task.predecessors):  # one has been cancelled
            changes["after"] = tuple(lag for lag, name in zip(task.after, task.predecessors) if name in names)
        return task.model_copy(update=changes) if changes else task
