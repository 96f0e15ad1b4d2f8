"""Fills in what a log leaves unsaid, from the plan that the robots follow: teams, breaks and positions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from muster.problems.schedule.atlas import Place
from muster.problems.schedule.day import Day
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.events import Event
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules.breaks import Break
from muster.problems.schedule.tracks import Track
from muster.problems.schedule.visits import Entry, Rest, Visit


@dataclass(frozen=True)
class Orders:
    """What the robots have been told."""

    routes: Mapping[str, Sequence[Entry]]
    homeward: Mapping[str, float]  # the robots that go home at the end of their routes, and from when on
    since: float = 0.0
    keep_to_leave: bool = False  # or else each sets off as soon as it is free, as a plan's `arrive` has it
    teams: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of all planned tasks

    @staticmethod
    def of(plan: SchedulePlan) -> "Orders":
        return Orders(plan.routes, dict.fromkeys(plan.routes, 0.0), plan.now or 0.0, teams=plan.teams())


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
        return event

    def take(self, event: Event) -> None:
        """It must have its team."""
        track = self.day.tracks.get(event.robot or "")
        if track and event.event == "out":  # it stops where it is
            self.catch_up(event.time, [str(event.robot)])
        was_at = track and track.place
        self.day.apply(event)
        if track and event.event == "at" and was_at and event.position is not None and not event.inferred:
            has_moved = (was_at.point or was_at.label) != (track.place.point or track.place.label)
            (self.waiting.discard if has_moved else self.waiting.add)(str(event.robot))
        elif event.event in ("started", "finished"):
            self.waiting -= set(event.team)

    def catch_up(self, now: float, robots: Iterable[str] | None = None) -> None:
        """Lets the robots go on by their orders until now."""
        for name in self.day.tracks if robots is None else robots:
            track = self.day.tracks[name]
            if track.robot:
                until = now if track.robot.available_until is None else min(now, track.robot.available_until)
                self._take_breaks(track, track.robot, until)
                if not track.work and track.back_at <= until:
                    self._go_on(track, track.robot, until, must_stop=track.robot.is_retired_at(now))

    def _take_breaks(self, track: Track, robot: ScheduleRobot, now: float) -> None:
        """Those that were planned by now, or whose windows have closed, if it had the time for them."""
        route = self.orders.routes.get(robot.name, ()) if robot.breaks else ()
        planned = {rest.name: rest.start for rest in route if isinstance(rest, Rest)}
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
        day = self.day
        for visit in self.orders.routes.get(robot.name, ()):
            if isinstance(visit, Visit) and visit.task in day.open:
                keeps_to_leave = self.orders.keep_to_leave or robot.name in self.waiting
                return day.atlas.site(day.open[visit.task]), (visit.leave or 0.0) if keeps_to_leave else 0.0
        if robot.name in self.orders.homeward:
            return day.atlas.trip(robot)[1], self.orders.homeward[robot.name]
        return None, 0.0


def _idle_from(track: Track, time: float, pause: Break) -> float:
    """The first time from then on at which nothing else that it is known to have done is in the way of a break."""
    others = [(each.start, each.until) for each in track.breaks.values()]
    for work in reversed(track.tasks):
        if work.ended_by and work.until <= time:
            break
        others.append((work.start, work.until if work.ended_by else math.inf))
    for begins, ends in sorted(others):
        if begins < time + pause.duration and time < ends:
            time = ends
    return time
