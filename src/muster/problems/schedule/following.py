"""Fills in from the plan what a log leaves unsaid: teams, breaks, calls, loads and positions."""

import math
from collections.abc import Iterable
from typing import Any

from muster.arithmetic import leeway
from muster.problems.schedule.atlas import Place
from muster.problems.schedule.day import Day
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.events import Event
from muster.problems.schedule.orders import Orders
from muster.problems.schedule.rules.breaks import Break
from muster.problems.schedule.tracks import Track
from muster.problems.schedule.visits import Call, Entry, Rest, Visit

MOST_CALLS_IN_A_ROW = 8


def inferred(time: float, event: str, **fields: object) -> Event:
    return Event.model_validate({"time": time, "event": event, "inferred": True, **fields})


class Follower:
    def __init__(self, day: Day, orders: Orders) -> None:
        self.day, self.orders = day, orders
        self.waiting: set[str] = set()  # robots that were seen not to have set off

    def with_its_team(self, event: Event) -> Event:
        is_about_work = event.event in ("started", "finished") and event.task_name not in self.day.work
        if is_about_work and event.task_name and not event.team:
            return event.model_copy(update={"robots": tuple(self.orders.teams.get(event.task_name, ()))})
        if event.event == "started" and event.subject and not event.break_ and event.until is None:
            return self._with_its_length(event)
        return event

    def _with_its_length(self, event: Event) -> Event:
        """A call is expected to last as long as was planned."""
        track = self.day.tracks.get(event.team[0])
        for entry in self.orders.left_to_do(self.day, event.team[0]) if track and track.robot else ():
            if entry.key == event.subject and entry.start is not None and entry.finish is not None:
                return event.model_copy(update={"until": event.time + entry.finish - entry.start})
        return event

    def take(self, event: Event) -> None:
        """It must have its team."""
        track = self.day.tracks.get(event.robot or "")
        is_a_gauge = event.event == "at" and event.position is None and event.charge is not None
        if track and (event.event == "out" or is_a_gauge):  # that is about wherever it has got to
            self.catch_up(event.time, [str(event.robot)])
        elif event.event in ("started", "finished") and event.time >= self.orders.since:
            self._before_work(event)
        was_at = track and track.place
        self.day.apply(event)
        if track and event.event == "at" and was_at and event.position is not None and not event.inferred:
            has_moved = (was_at.point or was_at.label) != (track.place.point or track.place.label)
            (self.waiting.discard if has_moved else self.waiting.add)(str(event.robot))
        elif event.event in ("started", "finished"):
            self.waiting -= set(event.team)

    def _before_work(self, event: Event) -> None:
        """Its robots are taken to have loaded up, and to have made the calls that the plan has on the way."""
        task = self.day.open.get(event.task_name or "")
        for name in event.team if task else ():
            track = self.day.tracks.get(name)
            if task and track and track.robot and not track.work:
                latest = event.time - (task.duration if event.event == "finished" else 0)
                self.day.change_shifts(track, latest)
                self._make_calls(track, track.robot, latest, self.day.atlas.site(task))
                self._load_up(track, track.robot, latest)

    def _load_up(self, track: Track, robot: ScheduleRobot, time: float) -> None:
        if robot.capacity and track.cargo.stock is None and any(task.delivery for task in self.day.tasks.values()):
            stock = self.orders.stock_for(self.day, robot.name)
            self.day.apply(inferred(time, "at", robot=robot.name, stock=stock))

    def _make_calls(self, track: Track, robot: ScheduleRobot, now: float, bound_for: Place | None = None) -> None:
        """Those before its next task, as far as it has had the time for them and, if it is known, for the way on."""
        day = self.day
        while day.stations and not track.work and track.back_at <= now:
            if call := track.call:
                if not call.cause.inferred or call.until > now:
                    return
                self._infer_call(call.until, "finished", robot, call.cause.subject)
            planned = self._next_stop(track, robot)
            if not isinstance(planned, Call):
                return
            site = day.atlas.site(day.stations[planned.key])
            leaves = max(track.since, track.free_since, robot.available_from, self.orders.since)
            start = max(leaves + day.atlas.distance(robot, track.place, site) / robot.speed, planned.start or 0)
            left = now - start - day.atlas.distance(robot, site, bound_for) / robot.speed
            if left <= 0 and not (bound_for and left > -leeway(now)):
                return
            stay = None if planned.finish is None else planned.finish - (planned.start or start)
            if bound_for and stay is not None:
                stay = min(stay, max(left, 0))
            self._load_up(track, robot, leaves)
            self._infer_call(start, "started", robot, planned.key, until=None if stay is None else start + max(stay, 0))

    def _infer_call(self, time: float, event: str, robot: ScheduleRobot, key: Any, **fields: object) -> None:
        self.day.apply(inferred(time, event, robot=robot.name, **{key[0]: key[1]}, **fields))

    def _next_stop(self, track: Track, robot: ScheduleRobot) -> Entry | None:
        """In its present shift."""
        stop = next((each for each in self.orders.left_to_do(self.day, robot.name) if not isinstance(each, Rest)), None)
        is_later = stop and any((stop.start or 0) >= shift.available_from for shift in track.later_shifts[:1])
        return None if is_later else stop

    def catch_up(self, now: float, robots: Iterable[str] | None = None) -> None:
        """Lets the robots go on by their orders until now."""
        for name in self.day.tracks if robots is None else robots:
            track = self.day.tracks[name]
            while robot := track.robot:
                until = now if robot.available_until is None else min(now, robot.available_until)
                self._make_calls(track, robot, until)
                self._take_breaks(track, robot, until)
                if not (track.work or track.call) and track.back_at <= until:
                    self._go_on(track, robot, until, must_stop=robot.is_retired_at(now))
                self.day.change_shifts(track, min([now, *(each.available_from for each in track.later_shifts[:1])]))
                if track.robot is robot:
                    break

    def _take_breaks(self, track: Track, robot: ScheduleRobot, now: float) -> None:
        """Those that were planned by now, or whose windows have closed, if it had the time for them."""
        route = [*self.orders.left_to_do(self.day, robot.name)] if robot.breaks else []
        planned = {rest.name: rest.start for rest in reversed(route) if isinstance(rest, Rest)}
        for pause in (pause for pause in robot.breaks if pause.name not in track.breaks):
            earliest = pause.release if pause.latest_start < now else planned.get(pause.name)
            if earliest is None:
                continue
            for floor in (max(planned.get(pause.name) or 0, earliest), earliest):
                start = _idle_from(track, max(floor, robot.available_from), pause)
                if start < now and start <= max(pause.latest_start, planned.get(pause.name) or 0):
                    self.day.apply(inferred(start, "started", robot=robot.name, break_=pause.name))
                    break

    def _go_on(self, track: Track, robot: ScheduleRobot, now: float, must_stop: bool) -> None:
        atlas, (goal, leaves) = self.day.atlas, self._heading(track, robot)
        leaves = max(leaves, track.since, track.free_since, robot.available_from, self.orders.since)
        length = atlas.distance(robot, track.place, goal)
        if goal is None or leaves >= now or not 0 < length < math.inf:
            return
        self._load_up(track, robot, leaves)
        pauses = sorted((max(each.start, leaves), each.until) for each in track.breaks.values() if each.until > leaves)
        arrives = leaves + length / robot.speed
        for begins, ends in pauses:
            arrives += ends - begins if begins < arrives else 0
        # A matrix knows no places in between, so a robot first finishes the leg that it is on.
        if arrives <= now or (robot.profile in atlas.matrices and not must_stop):
            position = goal.label if robot.profile in atlas.matrices else goal.point
            self.day.apply(inferred(arrives, "at", robot=robot.name, position=position))
            return
        moved = robot.speed * (now - leaves - sum(max(min(ends, now) - begins, 0) for begins, ends in pauses))
        if robot.profile in atlas.matrices:
            self.day.apply(
                inferred(now, "at", robot=robot.name, position=track.place.label, travelled=track.travelled + moved)
            )
        elif moved > 0 and track.place.point and goal.point:
            position = atlas.between(track.place.point, goal.point, moved / length)
            self.day.apply(inferred(now, "at", robot=robot.name, position=position))

    def _heading(self, track: Track, robot: ScheduleRobot) -> tuple[Place | None, float]:
        """Where it is bound, and when it is to leave at the soonest."""
        day, stop = self.day, self._next_stop(track, robot)
        if isinstance(stop, Visit | Call):
            site = day.open[stop.task] if isinstance(stop, Visit) else day.stations[stop.key]
            # Duty counts from the latest departure, so a robot for which that matters does not leave sooner.
            saves_duty = track.left_at is None and bool(robot.max_duty is not None or day.scenario.objective.duty)
            keeps_to_leave = self.orders.keep_to_leave or robot.name in self.waiting or saves_duty
            return day.atlas.site(site), (stop.leave or 0.0) if keeps_to_leave else 0.0
        if robot.name in self.orders.homeward:
            return day.atlas.trip(robot)[1], self.orders.homeward[robot.name]
        return None, 0.0


def _idle_from(track: Track, time: float, pause: Break) -> float:
    """The first time from then on at which nothing else that it is known to have done is in the way of a break."""
    others = [(each.start, each.until) for each in (*track.breaks.values(), *track.calls[-MOST_CALLS_IN_A_ROW:])]
    for work in reversed(track.tasks):
        if work.ended_by and work.until <= time:
            break
        others.append((work.start, work.until if work.ended_by else math.inf))
    for begins, ends in sorted(others):
        if begins < time + pause.duration and time < ends:
            time = ends
    return time
