"""What is known of each robot and of each piece of work, as the log goes on."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from muster.problems.schedule.atlas import Place
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.events import Event
from muster.problems.schedule.fields import Station
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.loads import Cargo


@dataclass
class Spell:
    """A time on a task, on a break, at a station or out of service."""

    cause: Event
    start: float
    until: float  # when it is expected to end, or has
    ended_by: Event | None = None
    team: tuple[str, ...] = ()
    arrivals: dict[str, float] = field(default_factory=dict)

    @property
    def is_done(self) -> bool:
        return self.ended_by is not None and self.ended_by.event == "finished"

    def end(self, event: Event) -> None:
        self.until = event.time
        self.ended_by = event

    def finish_by(self, now: float) -> float:
        """Work that outlasts its expected finish is still going on."""
        return self.until if self.ended_by else max(self.until, now)

    def stay_by(self, now: float) -> float:
        """So is a call that was reported. One that was taken from a plan lasts as that had it."""
        return self.until if self.cause.inferred else self.finish_by(now)


@dataclass
class Track:
    robot: ScheduleRobot | None  # as it is in its present shift; None for one that the scenario no longer has
    place: Place
    since: float = 0.0  # when it got there, or finished its task there
    is_placed_by_a_guess: bool = False
    travelled: float = 0.0
    used: bool = False
    tasks: list[Spell] = field(default_factory=list)  # with those that were abandoned
    breaks: dict[str, Spell] = field(default_factory=dict)  # of its present shift
    earlier_breaks: list[Spell] = field(default_factory=list)
    calls: list[Spell] = field(default_factory=list)
    outages: list[Spell] = field(default_factory=list)
    later_shifts: list[ScheduleRobot] = field(default_factory=list)
    left_at: float | None = None  # when its present duty began
    duty_before: float = 0.0
    worked: float = 0.0  # the time on tasks, less that which `travelled` accounts for
    charge: float = math.inf
    gauged_at: float = 0.0  # the charge takes in what a task or a charger has done by then
    cargo: Cargo = field(default_factory=Cargo)

    @staticmethod
    def of(robot: ScheduleRobot, place: Place) -> "Track":
        first, *later = robot.in_each_shift
        return Track(first, place, later_shifts=later, charge=robot.first_charge)

    @property
    def call(self) -> Spell | None:
        """That is going on."""
        return self.calls[-1] if self.calls and not self.calls[-1].ended_by else None

    @property
    def pauses(self) -> list[Spell]:
        """All its breaks and calls."""
        return [*self.earlier_breaks, *self.breaks.values(), *self.calls]

    def travel(self, length: float) -> None:
        self.travelled += length
        if self.robot:
            self.charge = max(self.charge - self.robot.drain.distance * length, 0.0)

    def do_work(self, work: Spell, until: float, carried: float) -> None:
        self.travelled += carried
        if self.robot:
            self.worked += until - work.start - carried / self.robot.speed
            ungauged = max(until - max(work.start, self.gauged_at), 0)
            self.charge = max(self.charge - self.robot.drain.of_task(ungauged, carried), 0.0)

    def stay_at(self, station: Station, call: Spell, until: float, awaited: Collection[str]) -> None:
        if not isinstance(station, Charger):
            self.cargo = self.cargo.unloaded(awaited)
        elif self.robot:
            gauged = max(self.gauged_at - call.start - station.duration, 0) if station.rate else 0
            self.charge = station.charged(self.charge, until - call.start - gauged, self.robot.full_charge)
        self.since = max(self.since, until)

    def begin_next_shift(self, way_home: float, start: Place, awaited: Collection[str]) -> None:
        """It is taken to have gone home."""
        assert self.robot
        self.since += way_home / self.robot.speed
        if self.left_at is not None:
            self.duty_before += self.since - self.left_at
        self.travelled += way_home
        self.robot = self.later_shifts.pop(0)
        self.place, self.left_at = start, None
        self.charge, self.cargo = self.robot.full_charge, self.cargo.unloaded(awaited)
        self.earlier_breaks += self.breaks.values()
        self.breaks = {}

    @property
    def work(self) -> Spell | None:
        """That is going on."""
        return self.tasks[-1] if self.tasks and not self.tasks[-1].ended_by else None

    @property
    def back_at(self) -> float:
        """From its last outage. Infinite if nobody knows when."""
        return self.outages[-1].until if self.outages else 0.0

    @property
    def is_out_for_good(self) -> bool:
        return self.back_at == math.inf

    @property
    def free_since(self) -> float:
        """Of tasks, calls and outages."""
        return max([self.back_at, *(spell.until for spell in (*self.tasks[-1:], *self.calls[-1:]))])
