"""Applies a report to a day: first what must have happened since its robots' last reports, then the report itself."""

import math
from dataclasses import replace

from muster.files.schema import Invalid
from muster.problems.schedule.day import calibrating
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.effects.pauses import break_duration, station_in
from muster.problems.schedule.day.effects.readings import charge_in, place_in, require_pickups
from muster.problems.schedule.day.effects.work import free_tracks, is_a_whole_team, takes_newcomers
from muster.problems.schedule.day.events import Event, inferred
from muster.problems.schedule.day.movement import Mover, Sighting, ordered_team
from muster.problems.schedule.day.orders import Order, left_to_do
from muster.problems.schedule.day.state import DayState, Premature
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.fields import require_robots
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.loads import Loads
from muster.problems.schedule.travel import Place

MIN_SHARE = 0.5  # the share of a task and the way onward after which it may have ended without a report
STRAY_SHARE = 0.2  # the detour that a reading may imply, as a share of the inferred way
MAX_PENDING_ORDERS = 16


class Reports:
    """Applies reports and orders to a day's state.

    A live fleet loses messages, so with `is_live` a robot's next start ends its last task. Otherwise that is refused.
    """

    def __init__(self, day: DayState, is_live: bool) -> None:
        self.day, self.is_live = day, is_live

    def take(self, event: Event) -> bool:
        """Applies an event, and returns whether it was news. Raises `InputError` if it cannot be true."""
        if event.subject:
            return self._take_break(event) if event.break_ else self._take_call(event)
        if event.event in ("started", "finished"):
            return self._take_work(event)
        if event.event == "at" and not event.inferred:
            return self._take_reading(event)
        if event.event in ("cancelled", "edited"):
            event = self._before_a_task_changes(event)
        if event.event in ("added", "edited") and event.task:
            self._require_its_robots(event)
        elif event.event == "out":
            self._before_an_outage(event)
        is_news = apply(self.day, event)
        if is_news and (event.event == "out" or (event.event == "added" and event.task)):
            self.day.trends = self.day.trends._replace(surprises=self.day.trends.surprises + 1)
        return is_news

    def give(self, order: Order) -> None:
        """Gives a robot an order.

        What it has made of a dispatcher's orders is left open until its next report, which may know better.
        """
        track = self.day.tracks.get(order.robot)
        if not (track and track.robot):
            return
        track.orders = (*track.orders, order) if not track.work else (order,)
        mover = Mover(self.day, order.robot)
        while len(track.orders) > 1 and (len(track.orders) > MAX_PENDING_ORDERS or not mover.order.is_live):
            mover.follow_first_order()

    def catch_up(self, now: float) -> None:
        """Lets all robots go on by their orders, and drain as their readings have shown them to."""
        for name, track in self.day.tracks.items():
            Mover(self.day, name).advance(now)
            if track.robot and (excess := (track.calibration.drain.mean - 1) * track.spent_since_reading):
                charge = min(max(self.day.charge_at(track, now) - excess, 0), track.robot.full_charge)
                apply(self.day, inferred(now, "at", robot=name, charge=charge))

    def _before_a_task_changes(self, event: Event) -> Event:
        """Advances the robots that a plan has sent toward a task which is edited or cancelled.

        For a cancelled delivery, the returned event names the goods that stay on board.
        """
        task = self.day.task_of(event)
        for name, track in self.day.tracks.items():
            if track.orders and not track.orders[0].is_live and not track.work:
                mover = Mover(self.day, name)
                heading = mover.heading()
                sites = [self.day.atlas.site(self.day.tasks[each]) for each in (task.name, task.delivers) if each]
                if heading and heading.goal in sites:
                    mover.advance(event.time)
        if event.event == "cancelled" and task.delivers in self.day.work:
            return event.model_copy(update={"goods": (task.delivers,)})
        return event

    def _require_its_robots(self, event: Event) -> None:
        """Refuses a task that names unknown robots, or whose goods no robot has room for. They may yet be added."""
        day, fields = self.day, event.changes or vars(event.task)
        if len(day.tracks) > len(day.scenario.robots):  # some have left the scenario
            return
        try:
            for field in ("allowed", "barred", "durations"):
                names = fields.get(field) or ()
                require_robots([names] if isinstance(names, str) else names, day.scenario.robots)
            if isinstance(event.task, ScheduleTask) and event.task.goods:
                Loads().require_staffed(day.scenario.with_tasks([event.task]))
        except Invalid as error:
            day.refuse(event, str(error), Premature)

    def _before_an_outage(self, event: Event) -> None:
        if event.robot:
            self.day.track_of(event, event.robot_name)
            Mover(self.day, str(event.robot)).advance(event.time)
        for name in self.day.tracks if event.charger else ():
            Mover(self.day, name).advance(event.time)

    def _take_work(self, event: Event) -> bool:
        day = self.day
        task, work = day.task_of(event), day.work.get(str(event.task))
        if work is None:
            event = self._with_its_team(event, task)
            self._bring_to_work(event, task, event.crew)
        elif not work.ended_by and takes_newcomers(day, work, event.time) and set(event.team) - set(work.team):
            self._bring_to_work(event, task, tuple(name for name in event.team if name not in work.team))
        is_news = apply(day, event)
        if is_news and event.event == "finished" and not event.inferred:
            calibrating.note_work(day, day.work[task.name])
        for name in day.work[task.name].team if is_news else ():
            day.tracks[name].seen_unplugged_at, day.tracks[name].is_waiting = event.time, False
        return is_news

    def _with_its_team(self, event: Event, task: ScheduleTask) -> Event:
        """Fills in `planned` with the team that was told to do the task.

        That happens if the event names nobody, or if one member of a live fleet reports for its team.
        """
        day = self.day
        if event.team and not (self.is_live and not is_a_whole_team(day, task, event.team)):
            return event.model_copy(update={"planned": ()}) if event.planned else event
        told = ordered_team(day, task.name) or tuple(event.planned)
        if not told and task.delivers in day.work:
            told = day.carriers_of(str(task.delivers))
        if event.team:
            others = (name for name in told if set(event.team) <= set(told) and name in day.tracks)
            told = tuple(
                name for name in others if not day.tracks[name].work and day.tracks[name].back_at <= event.time
            )
        elif not (self.is_live or event.inferred):
            self._require_in_service(event, told)
        return event.model_copy(update={"planned": told})

    def _require_in_service(self, event: Event, told: tuple[str, ...]) -> None:
        """Refuses a report that names nobody if a planned member is out. It is too weak to end an outage."""
        for name, track in self.day.tracks.items():
            if name in told and event.time < track.back_at < math.inf:
                why = f"{name!r} was to do it, and is out. Correct the task, or name its `robots`"
                raise self.day.contradiction(event, track.outages[-1].cause, why)

    def _bring_to_work(self, event: Event, task: ScheduleTask, team: tuple[str, ...]) -> None:
        """Infers what a team has done on its way to a reported task, with the pickup that a delivery implies."""
        day, site = self.day, self.day.atlas.site(task)
        self._free(event, team, site, task.delivers)
        start = event.time - (task.done_by(day.robots_of(team)).duration if event.event == "finished" else 0)
        if task.delivers and not (task.delivers in day.work and day.work[task.delivers].ended_by):
            self._imply_pickup(day.tasks[task.delivers], team, Sighting(site, start), event.time)
        for name in (name for name in team if day.tracks[name].robot):
            mover = Mover(day, name, Sighting(site, start))
            mover.advance(start)
            mover.load_up(max(start, 0))

    def _free(self, event: Event, team: tuple[str, ...], site: Place | None, pickup: str | None = None) -> None:
        """Ends the tasks that a team must have finished without a report. It refuses before it changes anything."""
        day = self.day
        tracks = {name: day.track_of(event, name) for name in team}
        busy = {
            name: track
            for name, track in tracks.items()
            if track.work and self._may_be_done(track, event, site, pickup)
        }
        if len(busy) < len(team) or not team:
            free_tracks(day, event, tuple(name for name in team if name not in busy))
        for track in busy.values():
            if track.work:
                self._imply_finish(track.work, event.time - self._way_on(track, site))

    def _way_on(self, track: Track, site: Place | None) -> float:
        """Returns the travel time from the robot's present task to the next site."""
        if not (track.work and track.robot and site):
            return 0.0
        return self.day.time(track, self.day.atlas.exit(self.day.task_in(track.work)), site)

    def _may_be_done(self, track: Track, event: Event, site: Place | None, pickup: str | None) -> bool:
        work = track.work
        assert work
        if work.cause.task == pickup:
            return True
        least = MIN_SHARE * (work.until - work.start + self._way_on(track, site))
        return self.is_live and event.time - work.start >= least and event.time > work.start

    def _imply_finish(self, work: Interval, latest: float) -> None:
        apply(self.day, inferred(max(min(work.until, latest), work.start), "finished", task=work.cause.task))

    def _imply_pickup(self, pickup: ScheduleTask, team: tuple[str, ...], sighting: Sighting, now: float) -> None:
        """Infers that a pickup was done, since its goods are delivered or seen on board."""
        day = self.day
        if pickup.name in day.work:
            self._imply_finish(day.work[pickup.name], now)
            return
        tracks, exit = [day.tracks[name] for name in team], day.atlas.exit(pickup)
        way = max(day.time(track, exit, sighting.place) for track in tracks)
        finish = min(max(sighting.time - way, *(track.free_since for track in tracks), 0), now)
        self.take(inferred(finish, "finished", task=pickup.name, robots=team))

    def _take_break(self, event: Event) -> bool:
        track = self.day.track_of(event, event.team[0])
        self.day.change_shifts(track, event.time if event.event == "started" else 0)
        duration = break_duration(self.day, event)
        if track.work and self._may_be_done(track, event, None, None):
            self._imply_finish(track.work, event.time - (duration if event.event == "finished" else 0))
        return apply(self.day, event)

    def _take_call(self, event: Event) -> bool:
        day, name = self.day, event.team[0]
        track, station = day.track_of(event, name), station_in(day, event)
        if event.inferred or not track.robot:
            return apply(day, event)
        site = day.atlas.site(station)
        if self._is_a_resent_finish(event, track):
            return False
        self._free(event, event.team, site)
        is_there = track.call is not None and track.call.cause.subject == event.subject
        mover = Mover(day, name, Sighting(site, event.time, event.subject))
        if is_there or (event.event == "finished" and self._has_not_left(track, event)):
            track.orders = track.orders[-1:]
        else:
            mover.advance(event.time)
            mover.load_up(event.time)
            if event.event == "finished" and self.is_live:
                self._imply_plugging_in(event, mover, site)
        if event.event == "started" and event.until is None and (stay := self._planned_stay(track, event)) is not None:
            event = event.model_copy(update={"until": event.time + stay})
        track.is_waiting = False
        return apply(day, event)

    def _is_a_resent_finish(self, event: Event, track: Track) -> bool:
        """Whether the event repeats the end of the robot's last call, since no order has sent it back there."""
        last = track.calls[-1] if track.calls else None
        if not (self.is_live and event.event == "finished" and last and last.cause.subject == event.subject):
            return False
        stops = (order.stop_for(track) for order in track.orders)
        is_reported = last.ended_by is not None and last.ended_by.event == "finished" and not last.ended_by.inferred
        return is_reported and bool(track.orders) and not any(stop and stop.key == event.subject for stop in stops)

    def _has_not_left(self, track: Track, event: Event) -> bool:
        """Whether the robot may still be at this station, since its call there was only inferred to have ended."""
        last = track.calls[-1] if track.calls else None
        if not (last and last.cause.subject == event.subject and last.ended_by and last.ended_by.inferred):
            return False
        return track.seen_unplugged_at < last.until

    def _imply_plugging_in(self, event: Event, mover: Mover, site: Place) -> None:
        """Infers the start of a call whose end is reported, no sooner than the robot could have been there."""
        sort, name = event.subject or ("", "")
        if not mover.track.call and (start := mover.arrival_at(site)) < math.inf:
            told = mover.order.next
            start = max(start, told.start if told and told.key == event.subject else 0)
            apply(self.day, inferred(min(start, event.time), "started", robot=mover.name, **{sort: name}))

    def _planned_stay(self, track: Track, event: Event) -> float | None:
        for order in reversed(track.orders):
            entries = left_to_do(self.day, track, order.route or (), order.time)
            for each in [order.next] if order.next else entries:
                if each.key == event.subject and each.start is not None and each.finish is not None:
                    return max(each.finish - each.start, 0)
        return None

    def _take_reading(self, event: Event) -> bool:
        day, name = self.day, str(event.robot)
        track = day.track_of(event, name)
        place, level = place_in(day, event, track), charge_in(day, event, track)
        require_pickups(day, event)
        if not track.robot:
            return apply(day, event)
        if place and self.is_live:
            self._end_work_that_it_has_left(track, place, event.time)
        if event.goods:
            self._imply_pickups(event, track, place)
        if place:
            self._advance_to_reading(place, event.time, name)
        elif level is not None and not (track.call and not track.call.cause.inferred):
            Mover(day, name).advance(event.time)
        track = day.tracks[name]
        if level is not None and track.call and calibrating.has_stopped_charging(day, track, level, event.time):
            apply(day, inferred(event.time, "finished", robot=name, charge=track.call.cause.charge))
        apply(day, event)
        if level is not None:
            calibrating.note_charge(day, track, level, event.time)
            self._finish_its_leg(event, track, level)
        return True

    def _end_work_that_it_has_left(self, track: Track, place: Place, time: float) -> None:
        """Infers that a robot has finished its task if it is seen on another node, or elsewhere in its next shift."""
        if not (work := track.work):
            return
        day, task = self.day, self.day.task_in(work)
        is_later = track.later_shifts and time >= max(track.later_shifts[0].available_from, work.until)
        is_there = any(day.is_near(track, place, each) for each in (day.atlas.site(task), day.atlas.exit(task)))
        if (is_later or (day.atlas.layout and time > work.start)) and not is_there:
            self._imply_finish(work, time)

    def _imply_pickups(self, event: Event, track: Track, place: Place | None) -> None:
        for pickup in (each for each in event.goods or () if each in self.day.open):
            if not track.work and not track.is_out_for_good:
                task = self.day.open[pickup]
                team = self._with_its_team(inferred(event.time, "finished", task=pickup, robot=event.robot), task).crew
                self._imply_pickup(task, team, Sighting(place or self.day.atlas.exit(task), event.time), event.time)

    def _finish_its_leg(self, event: Event, track: Track, level: float) -> None:
        """Takes the drain of the rest of a leg off a reading on the way.

        On a matrix, the robot has already been put at the end of its leg.
        """
        if track.robot and track.since > event.time and not (track.work or track.call):
            rest = track.robot.drain.distance * track.speed * (track.since - event.time)
            apply(self.day, inferred(event.time, "at", robot=event.robot, charge=max(level - rest, 0)))

    def _advance_to_reading(self, place: Place, time: float, name: str) -> None:
        """Advances a robot by its orders up to a reading of its position, and undoes that if the two disagree."""
        day, track = self.day, self.day.tracks[name]
        mover, count = Mover(day, name, Sighting(place, time)), len(day.events)
        may_be_wrong = not track.work and not track.call and (len(track.orders) > 1 or bool(day.stations))
        before = track.copy({id(each): replace(each) for each in track.changeable()}) if may_be_wrong else None
        mover.advance(time)
        if before and len(day.events) > count and not self._confirms(mover, place, track.travelled - before.travelled):
            vars(track).update(vars(before), orders=track.orders, tasks=track.tasks)
            del day.events[count:]
        calibrating.note_position(day, track, mover.heading(), place, time)
        track.is_waiting = (track.place.point or track.place.label) == (place.point or place.label)
        if not day.is_near(track, track.place, place):
            mover.load_up(time)
        last = track.calls and day.station_of(track.calls[-1])
        if not (isinstance(last, Charger) and day.is_near(track, day.atlas.site(last), place)):
            track.seen_unplugged_at = time

    def _confirms(self, mover: Mover, place: Place, length: float) -> bool:
        """Whether a reading lies on the way that the robot should be on, after an inferred way of that length."""
        day, track, heading = self.day, mover.track, mover.heading()
        if track.call or heading is None:
            return day.is_near(track, track.place, place) or (length == 0 and not track.call)
        there, on = day.distance(track, track.place, place), day.distance(track, place, heading.goal)
        detour = there + on - day.distance(track, track.place, heading.goal)
        return length == 0 or detour <= STRAY_SHARE * (length + there) + day.nearby
