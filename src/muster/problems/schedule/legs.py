"""Cuts what is left of a robot's route into its shifts, and each shift into legs."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.fields import Station
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.driving import Drive, Driver
from muster.problems.schedule.rules import added_time
from muster.problems.schedule.rules.batteries import Charger, levels
from muster.problems.schedule.rules.breaks import Break, Trip
from muster.problems.schedule.rules.rule import Step
from muster.problems.schedule.states import StartState
from muster.problems.schedule.travel import Place, Way
from muster.problems.schedule.visits import Charge, Entry, Reload, Rest, Visit


class Leg(NamedTuple):
    """The way to a task, to a station, or home."""

    origin: Place
    goal: Place | None
    length: float
    travel: float  # the time in motion
    breaks: list[Break]
    task: ScheduleTask | None = None
    carried: float = 0.0  # the distance that is travelled during the task
    call: Charge | Reload | None = None
    station: Station | None = None
    stay: float = 0.0  # the time that is spent at the station
    added: float = 0.0  # the time that rules add to the leg, such as a setup
    drive: Drive | None = None  # on a layout, the part of the path that leads to the goal
    carry: Drive | None = None  # on a layout, the part of the path that is driven during the task

    def stretches(self, atlas: Atlas) -> list[tuple[Place, Place]]:
        """Returns the origin and the goal of the leg, and those of the carry during its task if there is one."""
        places = [self.origin, self.goal, atlas.exit(self.task) if self.task and self.task.end else None]
        return [*pairwise(filter(None, places))]

    def trip(self, leaves: float) -> Trip:
        if self.drive:
            return self.drive.trip(leaves, self.added, self.breaks)
        trip = Trip.of(leaves, self.travel, self.breaks)
        if self.added:  # the added time is spent after the arrival
            return Trip.of(leaves, self.travel + self.added, self.breaks)._replace(arrive=trip.arrive)
        return trip


class Stint(NamedTuple):
    """One shift's part of a route."""

    state: StartState
    legs: list[Leg]

    @property
    def is_idle(self) -> bool:
        return len(self.legs) == 1


def stints_of(past: History, name: str, tasks: Mapping[str, ScheduleTask]) -> list[Stint]:
    """Returns the robot's legs in each of its shifts. Raises `PathMissesStop` for a path that misses a stop.

    The `tasks` have the durations that their teams give them.
    """
    states, path = past.shifts[name], past.plan.paths.get(name)
    driver = Driver(past.atlas, states[0].robot, path) if path else None
    changeovers = [*(state.robot.available_from for state in states[1:]), math.inf]
    return [
        Stint(state, _LegBuilder(past, state, tasks, driver).legs(entries, until))
        for state, entries, until in zip(states, by_shift(past, name, tasks), changeovers)
    ]


def by_shift(past: History, name: str, tasks: Mapping[str, ScheduleTask]) -> list[list[Entry]]:
    """Splits the entries that lie ahead of a robot among its shifts.

    An entry is in the shift of its stated start. One without a start goes to the first shift in which it fits.
    """
    states, atlas = past.shifts[name], past.atlas
    if len(states) == 1:
        return [past.ahead[name]]
    parts: list[list[Entry]] = [[] for _ in states]
    shift, place, time = 0, states[0].place, states[0].free
    for entry in past.ahead[name]:
        task = tasks.get(entry.task) if isinstance(entry, Visit) else None
        site = task or past.day.stations.get(entry.key)
        while True:
            state, robot = states[shift], states[shift].robot
            goal, exit = (atlas.site(site), atlas.exit(task) if task else atlas.site(site)) if site else (place, place)
            added = added_time(task, math.inf if parts[shift] and goal.spot == place.spot else 0.0) if task else 0.0
            start = max(time + atlas.time(robot, place, goal) + added, entry.start or 0)
            pause = next((each for each in state.breaks if (Rest.sort, each.name) == entry.key), None)
            start = task.next_start(max(start, task.opens)) if task else max(start, pause.release if pause else 0)
            finish = start + getattr(site or pause, "duration", 0)
            if shift + 1 == len(states):
                break
            if entry.start is not None:
                fits = is_late(states[shift + 1].robot.available_from, entry.start)
            elif isinstance(entry, Rest):
                fits = pause is not None and all(each.key != entry.key for each in parts[shift])
            else:
                fits = not is_late(finish + atlas.time(robot, exit, state.end), robot.latest_end)
            if fits and not state.is_retired:
                break
            shift += 1
            place, time = states[shift].place, states[shift].free
        parts[shift].append(entry)
        place, time = exit, finish
    return parts


class _LegBuilder:
    """Makes the legs of one shift, along the quickest ways or, with a `driver`, along its path."""

    def __init__(
        self, past: History, state: StartState, tasks: Mapping[str, ScheduleTask], driver: Driver | None
    ) -> None:
        self.past, self.state, self.tasks, self.driver = past, state, tasks, driver
        self.place, self.charge, self.head_start = state.place, state.charge, state.head_start
        if driver:
            driver.free = max(driver.free, state.free)

    def legs(self, entries: Sequence[Entry], until: float) -> list[Leg]:
        robot, legs, taking = self.state.robot, [], list[Break]()
        breaks = {pause.name: pause for pause in (*robot.breaks, *self.state.breaks)}
        for entry in entries:
            if isinstance(entry, Rest):
                pause = breaks[entry.name]
                is_put_off = entry.start is not None and entry.start > pause.release
                taking.append(pause.model_copy(update={"release": entry.start}) if is_put_off else pause)
                continue
            leg = self._to_a_task(entry, taking) if isinstance(entry, Visit) else self._to_a_call(entry, taking)
            if robot.battery:
                step = Step(leg.length, 0, leg.stay, leg.task, (), leg.carried, leg.station)
                self.charge = levels(robot, self.charge, step)[1]
            legs.append(leg)
            taking, self.head_start = [], math.inf if leg.task else 0.0
        return [*legs, self._home(taking, until, is_idle=not legs)]

    def _to_a_task(self, visit: Visit, breaks: list[Break]) -> Leg:
        task, atlas = self.tasks[visit.task], self.past.atlas
        origin, site, self.place = self.place, atlas.site(task), atlas.exit(task)
        added = added_time(task, self.head_start if site.spot == origin.spot else 0.0)
        if not self.driver:
            way, carried = atlas.way(self.state.robot, origin, site), atlas.distance(self.state.robot, site, self.place)
            return Leg(origin, site, *way, breaks, task, carried, added=added)
        is_a_carry = site != self.place
        drive = self._drive(site, visit, task.opens, added, 0.0 if is_a_carry else task.duration)
        carry = None
        if is_a_carry:
            finish = self.driver.free + task.duration
            carry = self.driver.to(self.place, f"when {task.name!r} is over", None, finish, 0.0, 0.0)
        carried = carry.length if carry else 0.0
        return Leg(
            origin, site, drive.length, drive.travel, breaks, task, carried, added=added, drive=drive, carry=carry
        )

    def _to_a_call(self, call: Charge | Reload, breaks: list[Break]) -> Leg:
        robot, station = self.state.robot, self.past.day.stations[call.key]
        origin, self.place = self.place, self.past.atlas.site(station)
        drive = self._drive(self.place, call, station.opens, 0.0, station.duration) if self.driver else None
        length, travel = drive[:2] if drive else self.past.atlas.way(robot, origin, self.place)
        stay = _stay(call, station, self.charge - robot.drain.distance * length, robot.full_charge)
        return Leg(origin, self.place, length, travel, breaks, call=call, station=station, stay=stay, drive=drive)

    def _drive(self, site: Place, entry: Entry, opens: float, added: float, stay: float) -> Drive:
        assert self.driver
        since = "" if entry.start is None else f", from {self.past.units.exactly_at(entry.start)} on"
        return self.driver.to(site, f"for all of {entry.key[1]!r}{since}", entry.start, opens, added, stay)

    def _home(self, breaks: list[Break], until: float, is_idle: bool) -> Leg:
        """Returns the last leg. In a replan, an idle robot that is cut off from its end stays where it is."""
        end, may_stay = self.state.end, is_idle and self.past.plan.now is not None
        if self.driver:
            drive = self.driver.home(end, until, may_stay)
            return Leg(self.place, end, drive.length, drive.travel, breaks, drive=drive)
        way = self.past.atlas.way(self.state.robot, self.place, end)
        return Leg(self.place, end, *(Way() if may_stay and way.length == math.inf else way), breaks)


def _stay(call: Charge | Reload, station: Station, charge: float, full: float) -> float:
    """Returns how long a call lasts. A charge that has to start later than is stated keeps its length."""
    if not isinstance(station, Charger):
        return station.duration
    if call.finish is None:
        return station.time_to_fill(max(charge, 0), full)
    return max(station.duration, 0 if call.start is None else call.finish - call.start)
