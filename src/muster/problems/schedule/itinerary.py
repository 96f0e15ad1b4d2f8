"""Turns a plan into itineraries. A robot sets off at the same times as in the replay and in a replan."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from muster.arithmetic import is_late, leeway
from muster.problems.itinerary import Amendment, Item, Itinerary, Job, Programme, describe_place, describe_robot
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.day.event_wording import in_words as news_in_words, is_a_surprise
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval
from muster.problems.schedule.differences import describe, in_words
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Station
from muster.problems.schedule.gauges import Gauges
from muster.problems.schedule.hidden_future import with_its_outages
from muster.problems.schedule.history import History
from muster.problems.schedule.jobs import job_of, lateness_of, note_queues
from muster.problems.schedule.legs import Leg
from muster.problems.schedule.plan import Change, SchedulePlan
from muster.problems.schedule.queues import pools_of
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.states import StartState
from muster.problems.schedule.timetable import Passage, Timetable
from muster.problems.schedule.travel import Place, Way
from muster.problems.schedule.visits import Call, Charge, Entry, Rest, Visit
from muster.problems.timeline import describe_needs
from muster.problems.units import Units


class Approach(NamedTuple):
    """How one member of a team comes to a job."""

    arrive: float
    rest: Rest | None  # the last break before the work


def programme(scenario: ScheduleScenario, plan: SchedulePlan) -> Programme:
    """Returns each robot's itinerary, all jobs, the changes since the former plan, and the unexpected events."""
    times = Timetable(with_its_outages(History(scenario, plan)))
    routes, approaches = times.routes(), dict[str, dict[str, Approach]]()
    for robot, route in routes.items():
        for before, visit in pairwise([None, *route]):
            if isinstance(visit, Visit):
                rest = before if isinstance(before, Rest) else None
                approaches.setdefault(visit.task, {})[robot] = Approach(visit.arrive or 0, rest)
    past = times.past
    jobs = {task.name: _job(task, times, approaches.get(task.name, {})) for task in past.scenario.tasks}
    changes = [_amendment(change, past) for change in times.changed()]
    for change in (change for change in changes if change.job in jobs):
        jobs[change.job].status = "new" if change.change == "new" else f"was {change.was}"
        jobs[change.job].was = change.was if change.change == "dropped" else ""
    estimated = {task.name: task for task in scenario.tasks if task.takes is not None}
    for name in past.starts:
        job, work = jobs[name], past.day.work[name]
        job.status, job.is_history = "done" if work.is_done else "under way", True
        job.estimate = estimated.get(name, past.day.tasks[name]).done_by(past.day.robots_of(work.team)).duration
    note_queues(jobs, pools_of(past.scenario, times.tasks, routes))
    gauges = Gauges(times)
    itineraries = [_itinerary(robot, route, times, jobs, gauges) for robot, route in routes.items()]
    for itinerary in itineraries:
        itinerary.lost = [*_losses(itinerary.robot, changes, jobs)]
    news = [(event.time, news_in_words(event, past.units)) for event in past.day.events if is_a_surprise(event)]
    return Programme(itineraries, [*jobs.values()], changes, news)


def _amendment(change: Change, past: History) -> Amendment:
    robots = dict.fromkeys(robot for each in (change.was, change.is_) if each for robot in each.robots)
    was, now = describe(change.was, past.units), describe(change.is_, past.units)
    if change.task not in past.tasks:
        return Amendment(change.task, "cancelled", was, now, f"cancelled; was {was}", tuple(robots))
    return Amendment(change.task, change.change, was, now, in_words(change, past.units), tuple(robots))


def _losses(robot: str, changes: list[Amendment], jobs: dict[str, Job]) -> Iterator[str]:
    for change in (change for change in changes if robot in change.robots):
        if change.job not in jobs or robot not in jobs[change.job].team:
            yield f"{change.job}: {change.words}"


def _job(task: ScheduleTask, times: Timetable, team: dict[str, Approach]) -> Job:
    job = job_of(task, times.past.atlas, times.past.units)
    job.team = tuple(team)
    if not team:
        job.reason = times.past.plan.unassigned.get(task.name) or "it is in no route"
        return job
    start = job.start = times.starts[task.name]
    job.finish = times.finish(task)
    job.late = lateness_of(times.tasks[task.name], start)
    # Only an arrival or a break that ends just as the work starts has delayed it.
    if is_late(start, max(min(approach.arrive for approach in team.values()), job.opens)):
        job.last_to_arrive = next((robot for robot, each in team.items() if not is_late(start, each.arrive)), None)
        rests = ((robot, each.rest) for robot, each in team.items() if each.rest)
        job.last_break = next(((robot, rest.name) for robot, rest in rests if not is_late(start, rest.finish)), None)
    return job


def _itinerary(name: str, route: list[Entry], times: Timetable, jobs: dict[str, Job], gauges: Gauges) -> Itinerary:
    past, state = times.past, times.past.states.get(name)
    if state is None:
        items = [_visit(each, name, times, jobs) if isinstance(each, Visit) else _pause(each) for each in route]
        return Itinerary(name, "no longer in the scenario", None, _with_its_past(items, name, past))
    robot = next(robot for robot in past.day.scenario.robots if robot.name == name)
    writer = _ItineraryWriter(past.atlas, robot)
    origin = writer.place.point

    def write(entry: Entry) -> Item | None:
        if isinstance(entry, Rest):
            writer.rests.append(_pause(entry))
            return None
        if isinstance(entry, Visit):
            return writer.work(_visit(entry, name, times, jobs), times.tasks[entry.task])
        return writer.call(_pause(entry), past.day.stations[entry.key])

    abandoned = [work for work in past.day.tracks[name].tasks if work.ended_by and not work.is_done]
    for entry in route[: len(past.history[name])]:
        while abandoned and abandoned[0].start <= (entry.start or 0):
            writer.abandon(abandoned.pop(0), past.day)
        writer.change_shifts(entry.start or 0)
        write(entry)
    for work in abandoned:
        writer.abandon(work, past.day)
    writer.change_shifts(state.robot.available_from)
    writer.catch_up(state)
    for shift in past.shifts[name]:
        writer.place, (writer.free, entries) = shift.place, times.as_driven(shift)
        writer.legs = [passage.leg for passage in reversed(times.passages[shift])]
        stops = [item for entry in entries if (item := write(entry))]
        if (last := times.passages[shift][-1]).leg.length and shift.end:
            stops.append(writer.go_home(shift.end, last.trip.arrive))
        elif last.leg.length:
            stops.append(Item("travel", distance=last.leg.length, note="gets out of the way"))
            writer.items.append(stops[-1])
        for item, passage in zip(stops, times.passages[shift]):
            item.note = "; ".join(filter(None, [*_remarks(passage, past.units), item.note]))
        if stops and (overtime := shift.robot.overtime_at(times.home_at(shift))):
            stops[-1].note = "; ".join(filter(None, [f"{past.units.lasting(overtime)} of overtime", stops[-1].note]))
        for item, reading in zip(stops, gauges.after_each_step(shift)):
            item.battery, item.cargo = reading.battery, reading.cargo
        writer.items += writer.rests
        writer.rests = []
    about = describe_robot(robot.kind, name, describe_needs(robot.skills), robot.note)
    return Itinerary(name, about, origin, _with_its_past(writer.items, name, past))


def _remarks(passage: Passage, units: Units) -> Iterator[str]:
    """Yields notes on what the robot does between its arrival and its start."""
    leg = passage.leg
    if leg.added:
        yield f"set up for {units.lasting(leg.added)} first"
    if leg.station and is_late(passage.start, passage.trip.ready):
        yield "wait for its turn" if is_late(passage.start, leg.station.opens) else "wait until it opens"


def _visit(visit: Visit, robot: str, times: Timetable, jobs: dict[str, Job]) -> Item:
    job, task, atlas = jobs[visit.task], times.past.tasks[visit.task], times.past.atlas
    return Item(
        "job",
        job.name,
        job.place,
        tuple(dict.fromkeys(place.point for place in (atlas.site(task), atlas.exit(task)) if place.point)),
        arrive=visit.arrive,
        start=job.start,
        finish=job.finish,
        leave_by=visit.leave,
        teammates=tuple(member for member in job.team if member != robot),
        late=job.late or None,
        note=job.note,
        status=job.status,
        is_history=job.is_history,
    )


def _with_its_past(items: list[Item], robot: str, past: History) -> list[Item]:
    """Marks the items that are history, and inserts the robot's outages."""
    now, track = past.plan.now, past.day.tracks.get(robot)
    if now is None or track is None:
        return items
    begun = {(entry.key[1], entry.start) for entry in past.history[robot]}
    for item in (item for item in items if item.activity not in ("job", "abandoned")):
        is_a_pause = item.activity in ("break", "charge", "depot")
        has_begun = (item.name, item.start) in begun if is_a_pause else _last_time(item) <= now
        if has_begun:
            item.status, item.is_history = "done" if _last_time(item) <= now else "under way", True
    for outage in track.outages:
        later = (index for index, item in enumerate(items) if _last_time(item) > outage.start)
        finish = outage.until if outage.until < math.inf else None
        items.insert(next(later, len(items)), Item("out", start=outage.start, finish=finish, is_history=True))
    return items


def _last_time(item: Item) -> float:
    return max((time for time in (item.leave, item.arrive, item.start, item.finish) if time is not None), default=0)


def _pause(entry: Rest | Call) -> Item:
    item = Item("break", entry.name, start=entry.start, finish=entry.finish)
    if isinstance(entry, Call):
        item.activity = "charge" if isinstance(entry, Charge) else "depot"
        item.arrive, item.leave_by = entry.arrive, entry.leave
    return item


class _ItineraryWriter:
    """Writes one robot's lines in the order of time. A break on the way cuts a leg into lines before and after it."""

    def __init__(self, atlas: Atlas, robot: ScheduleRobot) -> None:
        self.atlas, self.robot = atlas, robot
        self.place, self.free = atlas.trip(robot)[0], robot.in_each_shift[0].available_from
        self.later_shifts = robot.in_each_shift[1:]
        self.items: list[Item] = []
        self.rests: list[Item] = []  # the breaks before the next stop
        self.legs: list[Leg] = []  # the planned legs that are left, with the next one last; history has none

    def work(self, job: Item, task: ScheduleTask) -> Item:
        site, exit = self.atlas.site(task), self.atlas.exit(task)
        carried = self.legs[-1].carried if self.legs else self._distance(site, exit)
        self.go(job, site)
        if carried:
            job.distance = (job.distance or 0) + carried
        self.place, self.free = exit, job.finish or 0
        return job

    def call(self, stop: Item, station: Station) -> Item:
        site = self.atlas.site(station)
        stop.place, stop.note = describe_place(station.position), station.note
        stop.points = (site.point,) if site.point else ()
        self.go(stop, site)
        self.place, self.free = site, stop.finish or 0
        return stop

    def go_home(self, end: Place, arrive: float) -> Item:
        place = describe_place(self.robot.end or self.robot.position)
        self.go(home := Item("home", "", place, (end.point,) if end.point else (), arrive=arrive), end)
        return home

    def change_shifts(self, time: float) -> None:
        """Moves through the past shifts that begin by `time`. The robot is taken to have gone home after each."""
        start, end = self.atlas.trip(self.robot)
        while self.later_shifts and self.later_shifts[0].available_from <= time:
            if end and self._distance(self.place, end):
                self.go_home(end, self.free + self.atlas.time(self.robot, self.place, end))
            self.place, self.free = start, self.later_shifts.pop(0).available_from

    def abandon(self, work: Interval, day: DayState) -> None:
        task = day.tasks[str(work.cause.task)]
        site, arrive = self.atlas.site(task), work.arrivals[self.robot.name]
        item = Item("abandoned", task.name, describe_place(task.position), (site.point,) if site.point else ())
        self.go(replace(item, arrive=arrive, start=work.start, finish=work.until, is_history=True), site)
        self.place, self.free = site, work.until

    def catch_up(self, state: StartState) -> None:
        """Moves the robot to where a replan found it, and makes the listed distances add up to its travel so far."""
        unlisted = state.travelled - sum(item.distance or 0 for item in self.items)
        if unlisted > leeway(state.travelled):
            place, points = state.place.label or describe_place(state.place.point), filter(None, [state.place.point])
            way = Item("travel", "", place, tuple(points), arrive=state.since, note="where the replan finds it")
            if state.end and not state.to_end:
                way.activity, way.note = "home", ""
            self._go(way, Way(unlisted, unlisted / self.robot.speed), "before the replan")
        # The listed distances are too long if a job has been moved further away since it was done.
        for item in reversed(self.items):
            if unlisted < -leeway(state.travelled) and item.distance:
                item.distance, unlisted = max(item.distance + unlisted, 0), unlisted + item.distance
        self.place, self.free = state.place, state.free

    def go(self, stop: Item, goal: Place) -> None:
        leg = self.legs.pop() if self.legs else None
        way = Way(leg.length, leg.travel) if leg else self.atlas.way(self.robot, self.place, goal)
        self._go(stop, way if way.length < math.inf else Way(), f"to {stop.name}" if stop.name else "home")
        if leg and leg.drive and leg.drive.sets_off is not None and stop.leave is not None:
            stop.leave = max(stop.leave, leg.drive.sets_off)
        if leg and self.atlas.servers:
            ways = self.atlas.ways_of(self.robot)
            stop.course = tuple(point for ends in leg.stretches(self.atlas) for point in ways.course(*ends))

    def _go(self, stop: Item, way: Way, heading: str) -> None:
        length, speed = way.length, way.length / (way.time or 1)
        arrive = self.free if stop.arrive is None else stop.arrive
        rests, self.rests, has_set_off = self.rests, [], False
        for rest in rests:
            begins = rest.start or 0
            if begins >= arrive and stop.start is None:
                rest.place = "at home" if stop.activity == "home" else ""
                self.rests.append(rest)
                continue
            if length and is_late(begins, self.free):
                length -= self._part_of_the_way(stop, length, speed, arrive, begins)
                has_set_off = True
            if begins >= arrive:
                rest.place = f"at {stop.name}, before the work"
            else:
                rest.place = f"on the way {heading}" if has_set_off else "before leaving"
            self.items.append(rest)
            self.free = max(self.free, rest.finish or 0)
        if self.free <= arrive + leeway(arrive) or not rests:
            stop.leave, stop.distance = min(self.free, arrive), length
        else:
            stop.arrive, stop.leave_by, stop.distance = None, None, length or None
        self.items.append(stop)

    def _part_of_the_way(self, stop: Item, length: float, speed: float, arrive: float, until: float) -> float:
        """Adds a line for the travel before a break that begins at `until`, and returns its length."""
        gets_there = until >= arrive
        part = length if gets_there else min((until - self.free) * speed, length)
        line = Item("travel", stop.name, leave=self.free, distance=part, leave_by=stop.leave_by)
        if gets_there:
            line.place, line.arrive = stop.place, arrive
        else:
            line.finish = until
        self.items.append(line)
        stop.leave_by = None
        return part

    def _distance(self, origin: Place, goal: Place) -> float:
        length = self.atlas.distance(self.robot, origin, goal)
        return length if length < math.inf else 0.0
