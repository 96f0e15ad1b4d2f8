"""Where a robot has got to by its orders, and which calls and breaks it has made on the way.

Nobody has reported any of this. It becomes `inferred` events, which are worked out anew whenever a report changes.
"""

import math
from typing import NamedTuple

from muster.arithmetic import leeway
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.events import inferred
from muster.problems.schedule.day.lanes_ahead import nodes_ahead
from muster.problems.schedule.day.orders import Order, left_to_do
from muster.problems.schedule.day.plugs import free_span
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.breaks import Break
from muster.problems.schedule.rules.loads import Amounts, total
from muster.problems.schedule.travel import Place
from muster.problems.schedule.visits import CALLS, Call, Entry, Reload, Rest, Visit

MAX_SPEED_UP = 1.25  # the factor on its speed that a guess may ask of a robot in order to fit the next report
NO_ORDER = Order(time=0, robot="nobody", route=(), played=True)


class Sighting(NamedTuple):
    """A report that puts a robot somewhere. What is inferred before it has to leave the time to get there."""

    place: Place
    time: float
    call: tuple[str, str] | None = None  # the call at a station that it reports, if any


class Heading(NamedTuple):
    """Where a robot is going."""

    goal: Place
    leaves: float  # the earliest time at which it sets off


class Mover:
    """Moves one robot by its orders. It stops short of a `sighting`, since the report itself moves it there."""

    def __init__(self, day: DayState, name: str, sighting: Sighting | None = None) -> None:
        self.day, self.name, self.sighting = day, name, sighting
        self.track = day.tracks[name]

    @property
    def robot(self) -> ScheduleRobot:
        assert self.track.robot
        return self.track.robot

    @property
    def order(self) -> Order:
        return self.track.orders[0] if self.track.orders else NO_ORDER

    @property
    def _is_on_live_lanes(self) -> bool:
        """Whether it is dispatched on a layout. Traffic may hold it up anywhere, so only reports move it."""
        return self.day.atlas.layout is not None and self.order.is_live

    def advance(self, now: float) -> None:
        """Lets the robot follow its orders, one after another, until `now`."""
        track = self.track
        while track.robot and len(track.orders) > 1 and track.orders[1].time < now:
            self.follow_first_order()
        if track.robot:
            self._follow(now, is_last=True)

    def follow_first_order(self) -> None:
        self._follow(self.track.orders[1].time, is_last=False)
        self.track.orders = self.track.orders[1:]

    def _follow(self, now: float, is_last: bool) -> None:
        track = self.track
        while True:
            robot = self.robot
            horizon = min([now, *(each.available_from for each in track.later_shifts[:1])])
            # A plan has no say after the shift. A dispatcher goes on giving orders.
            is_over = robot.is_retired_at(horizon) and not self.order.is_live
            until = robot.latest_end or 0.0 if is_over else horizon
            self._make_calls(until)
            self._take_breaks(until)
            if not (is_last and self.sighting and horizon == now):
                self._go_on(self.heading(), until, must_stop=is_over and self.order.played)
                if is_over and not self.order.played:
                    self._go_on(self._heading_home(), horizon, must_stop=False)
            self.day.change_shifts(track, horizon)
            if track.robot is robot:
                return

    def _entries(self) -> list[Entry]:
        """Returns what the robot has yet to do by its order."""
        order = self.order
        if not order.is_live:
            return [*left_to_do(self.day, self.track, order.route or (), order.time)]
        stop = order.stop_for(self.track)
        if stop is None or (stop.key not in self.day.stations and not stop.break_):
            return []
        sort, name = stop.key
        return [(Rest if stop.break_ else CALLS[sort])(name=name, start=stop.start, finish=stop.finish)]

    def _next_stop(self) -> Entry | None:
        """Returns the robot's next task or call, unless that is in a later shift."""
        stop = next((each for each in self._entries() if not isinstance(each, Rest)), None)
        is_later = stop and any((stop.start or 0) >= shift.available_from for shift in self.track.later_shifts[:1])
        return None if is_later else stop

    def heading(self) -> Heading | None:
        day, track, order = self.day, self.track, self.order
        if order.is_live:
            told = order.stop_for(track)
            return Heading(day.atlas.place(told.position, ""), told.leave) if told and not told.break_ else None
        stop = self._next_stop()
        if isinstance(stop, Visit | Call):
            site = day.open[stop.task] if isinstance(stop, Visit) else day.stations[stop.key]
            # Duty counts from the latest departure, so a robot for which that matters does not leave sooner.
            saves_duty = track.left_at is None and bool(self.robot.max_duty is not None or day.scenario.objective.duty)
            return Heading(day.atlas.site(site), (stop.leave or 0.0) if track.is_waiting or saves_duty else 0.0)
        end = day.atlas.trip(self.robot)[1]
        return Heading(end, 0.0) if end and order is not NO_ORDER else None

    def _heading_home(self) -> Heading | None:
        """Returns the way home from wherever the robot has waited for work that nobody reported."""
        end = self.day.atlas.trip(self.robot)[1]
        if end is None:
            return None
        return Heading(end, (self.robot.available_until or 0.0) - self._time_between(self.track.place, end))

    def _time_between(self, origin: Place, goal: Place | None) -> float:
        return self.day.atlas.timed_length(self.robot, origin, goal) / self.track.speed

    def _leaves(self, floor: float = 0.0) -> float:
        track = self.track
        return max(floor, track.since, track.free_since, self.robot.available_from, self.order.time)

    def arrival_at(self, site: Place) -> float:
        """Returns when the robot would reach a site if it went straight there, as soon as its order lets it."""
        heading = self.heading()
        return self._arrival(self._leaves(heading.leaves if heading else 0.0), site)

    def _arrival(self, leaves: float, goal: Place) -> float:
        return self.track.arrival(leaves, self._time_between(self.track.place, goal))

    def _go_on(self, heading: Heading | None, now: float, must_stop: bool) -> None:
        """Moves the robot toward its goal, as far as it gets by `now`."""
        track, atlas = self.track, self.day.atlas
        if track.work or track.call or track.back_at > now or self._is_on_live_lanes:
            return
        if atlas.layout:
            self._drive_on(heading, now)
        if heading is None or atlas.layout:
            return
        leaves, length = self._leaves(heading.leaves), atlas.distance(self.robot, track.place, heading.goal)
        if leaves >= now or not 0 < length < math.inf:
            return
        self.load_up(leaves)
        arrives, is_straight = self._arrival(leaves, heading.goal), atlas.ways_of(self.robot).is_straight
        rested = sum(max(min(ends, now) - begins, 0) for begins, ends in self.track.rests_after(leaves))
        moved = track.speed * (now - leaves - rested)
        # Only a straight line has known places in between, so otherwise a robot first finishes the leg that it is on.
        if arrives <= now or (not is_straight and not must_stop and moved > 0):
            self._put(heading.goal, arrives)
        elif not is_straight and must_stop:
            moved *= length / (atlas.timed_length(self.robot, track.place, heading.goal) or length)
            self._infer(
                now, "at", position=atlas.position_of(self.robot, track.place), travelled=track.travelled + moved
            )
        elif moved > 0 and is_straight and track.place.point and heading.goal.point:
            self._put(Place("", atlas.between(track.place.point, heading.goal.point, moved / length)), now)

    def _drive_on(self, heading: Heading | None, now: float) -> None:
        """Moves the robot from node to node, never sooner than its path has it. It finishes the lane it is on."""
        atlas, stop = self.day.atlas, self._next_stop()
        goal, start = heading and heading.goal.label, (stop.start or 0.0) if stop else math.inf
        for node, floor in nodes_ahead(atlas, self.robot, self.order.path, self.track, goal, start):
            if (leaves := self._leaves(floor)) >= now:
                return
            self.load_up(leaves)
            self._put(place := atlas.place(node, ""), self._arrival(leaves, place))
            if self.track.place != place:
                return

    def _put(self, place: Place, time: float) -> None:
        """Infers that the robot was at a place, unless it could not reach its sighting from there in time."""
        sighting = self.sighting
        if not sighting or time + self._time_between(place, sighting.place) / MAX_SPEED_UP <= sighting.time:
            self._infer(time, "at", position=self.day.atlas.position_of(self.robot, place))

    def _infer(self, time: float, event: str, **fields: object) -> None:
        apply(self.day, inferred(time, event, robot=self.name, **fields))

    def load_up(self, time: float) -> None:
        """Infers the stock that the robot loads for its deliveries, as it sets off from its start or a depot."""
        if self.day.has_deliveries and self.robot.capacity and self.track.cargo.stock is None:
            told = self.order.next
            self._infer(time, "at", stock=(told and told.stock) or self._planned_stock())

    def _planned_stock(self) -> Amounts:
        """Returns what the robot is to deliver until its next depot, or the end of its shift."""
        day, shares = self.day, []
        for entry in self._entries():
            if isinstance(entry, Reload) or any(
                (entry.start or 0) >= e.available_from for e in self.track.later_shifts
            ):
                break
            if isinstance(entry, Visit) and day.open[entry.task].delivery:
                team = day.robots_of(ordered_team(day, entry.task) or [self.name])
                shares.append(self.robot.share_of(day.open[entry.task].delivery, team))
        return total(shares)

    def _make_calls(self, now: float) -> None:
        """Infers the calls before the robot's next task, as far as it has had the time and a plug for them."""
        track = self.track
        for _ in range(2 + len(self.order.route or ()) if self.day.stations else 0):
            if track.work or track.back_at > now:
                return
            if track.call and not self._end_call(track.call, now):
                return
            planned = self._next_stop()
            if not (isinstance(planned, Call) and self._begin_call(planned, now)):
                return

    def _latest_departure(self, site: Place) -> float:
        """Returns the latest time at which the robot can leave a site and still be where it is sighted."""
        if self.sighting is None or self.day.is_near(self.track, site, self.sighting.place):
            return math.inf
        return self.sighting.time - self._time_between(site, self.sighting.place)

    def _begin_call(self, planned: Call, now: float) -> bool:
        """Infers the start of a planned call if it can have begun before `now`, and returns whether it has."""
        if self.sighting and self.sighting.call == planned.key:
            return False
        station = self.day.stations[planned.key]
        site, told = self.day.atlas.site(station), self.order.next
        if self._is_on_live_lanes and not self.day.is_near(self.track, self.track.place, site):
            return False
        leaves = self._leaves(told.leave if told else 0.0)
        ready = max(self._arrival(leaves, site), planned.start or 0)
        start, lost_at = free_span(self.day, station, self.name, ready)
        latest = min(lost_at, self._latest_departure(site))
        if start >= now or start > latest + leeway(start):
            return False
        until = None if planned.finish is None else planned.finish + start - (planned.start or start)
        if told and isinstance(station, Charger) and station.rate:  # it was told when to leave
            until = planned.finish
            if until is not None and until <= start:
                return False
        self.load_up(leaves)
        until = until and max(min(until, latest), start)
        self._infer(start, "started", **{planned.sort: planned.name}, until=until)
        return True

    def _end_call(self, call: Interval, now: float) -> bool:
        """Infers the end of a call if it is over by `now`, and returns whether it is."""
        if self.sighting and self.sighting.call == call.cause.subject:
            return False
        station = self.day.station_of(call)
        latest, ends = self._latest_departure(self.day.atlas.site(station)), self._planned_end(call)
        if latest < math.inf:
            ends = min(latest, call.until if ends == math.inf else ends)
        if call.cause.inferred:
            ends = min(ends, free_span(self.day, station, self.name, call.start)[1])
        if ends > now:
            return False
        sort, name = call.cause.subject or ("", "")
        self._infer(max(ends, call.start), "finished", **{sort: name})
        return True

    def _planned_end(self, call: Interval) -> float:
        """Returns when a call should end.

        A dispatched robot unplugs at the `leave` of its next stop, and any other call that was reported lasts until its
        end is reported.
        """
        station, told = self.day.station_of(call), self.order.next
        if not (self.order.is_live and isinstance(station, Charger) and station.rate):
            return call.until if call.cause.inferred else math.inf
        if told is None or (self.order.time < call.start and not call.cause.inferred):
            return max(call.until, self.order.time)
        if told.key == call.cause.subject:
            return max(told.finish or call.until, self.order.time)
        return max(told.leave, self.order.time)

    def _take_breaks(self, now: float) -> None:
        """Infers the breaks that were planned before `now`, if the robot had the time for them.

        One whose window has closed is assumed to have been taken, unless the robot's readings would have shown that.
        """
        track = self.track
        untaken = track.untaken_breaks
        planned = {rest.name: rest.start for rest in reversed(self._entries() if untaken else []) if type(rest) is Rest}
        is_watched = self.order.is_live and track.calibration.sighted_at is not None
        for pause in untaken:
            is_overdue = pause.latest_start < now and not is_watched
            earliest = pause.release if is_overdue else planned.get(pause.name)
            for floor in () if earliest is None else (max(planned.get(pause.name) or 0, earliest), earliest):
                start = _idle_from(track, max(floor, self.robot.available_from), pause)
                is_in_time = start <= max(pause.latest_start, planned.get(pause.name) or 0)
                if start < now and is_in_time and not self._overlaps_reported_work(start + pause.duration):
                    self._infer(start, "started", break_=pause.name)
                    break

    def _overlaps_reported_work(self, time: float) -> bool:
        return self.sighting is not None and time > self.sighting.time + leeway(time)


def _idle_from(track: Track, time: float, pause: Break) -> float:
    """Returns the first time, from `time` on, at which a break fits between the robot's known activities."""
    others = [(each.start, each.until) for each in (*track.breaks.values(), *track.recent_calls, *track.outages[-1:])]
    others += [(work.start, work.until if work.ended_by else math.inf) for work in track.recent_tasks]
    if track.tasks_begun > len(track.recent_tasks):
        time = max(time, track.recent_tasks[0].start)
    for begins, ends in sorted(others):
        if begins < time + pause.duration and time < ends:
            time = ends
    return time


def ordered_team(day: DayState, task: str) -> tuple[str, ...]:
    """Returns the robots whose last orders have this task."""
    team: list[str] = []
    for name, order in ((name, track.orders[-1]) for name, track in day.tracks.items() if track.orders):
        if order.next and order.next.task == task:
            team += order.next.team or [name]
        elif any(isinstance(entry, Visit) and entry.task == task for entry in order.route or ()):
            team.append(name)
    return tuple(dict.fromkeys(team))
