"""What is known of each robot and of each piece of work, as the log goes on."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

from muster.problems.schedule.day.estimates import Calibration
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.orders import Order
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.fields import Station
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.breaks import Break
from muster.problems.schedule.rules.loads import Cargo
from muster.problems.schedule.travel import Place, Way

RECENT = 8  # how many of a robot's last tasks and calls affect what is inferred


@dataclass
class Interval:
    """A time on a task, on a break, at a station or out of service."""

    cause: Event  # the event that began it
    start: float
    until: float  # when it ended, or is expected to end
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
        """Returns the end of the work as it looks at `now`. Work that outlasts its expected end is still going on."""
        return self.until if self.ended_by else max(self.until, now)

    def stay_by(self, now: float) -> float:
        """Returns the end of a call as it looks at `now`. Only a reported call can outlast its expected end."""
        return self.until if self.cause.inferred else self.finish_by(now)


@dataclass
class Track:
    """The state and the history of one robot."""

    robot: ScheduleRobot | None  # the robot in its present shift; None if the scenario no longer has it
    place: Place
    since: float = 0.0  # when it got to `place`, or finished its task there
    arrived_at: float = 0.0  # like `since`, but not moved by a reading at the same place
    is_placed_by_a_guess: bool = False
    travelled: float = 0.0
    used: bool = False
    tasks: list[Interval] = field(default_factory=list)  # its work, with the tasks that it abandoned
    breaks: dict[str, Interval] = field(default_factory=dict)  # the breaks taken in its present shift
    earlier_breaks: list[Interval] = field(default_factory=list)
    calls: list[Interval] = field(default_factory=list)
    outages: list[Interval] = field(default_factory=list)
    later_shifts: tuple[ScheduleRobot, ...] = ()
    tasks_begun: int = 0
    calls_begun: int = 0
    left_at: float | None = None  # when its present duty began
    duty_before: float = 0.0
    overtime_before: float = 0.0
    worked: float = 0.0  # the time on tasks, less that which `travelled` accounts for
    slowed: float = 0.0  # the travel time beyond what its distances take at its speed
    charge: float = math.inf
    gauged_at: float = 0.0  # the time up to which `charge` includes the effect of a task or a charger
    spent: float = 0.0  # all the charge that it has used, by the scenario's figures
    spent_since_reading: float = 0.0  # the charge used since its last reading, or since it was full
    cargo: Cargo = field(default_factory=Cargo)
    orders: tuple[Order, ...] = ()  # the order that it was following at its last report, and those since
    sighted_on: Place | None = None  # the place of its last reading
    toward: str | None = None  # the node that it has set off toward from `sighted_on`
    is_waiting: bool = False  # whether its last reading showed that it had not set off
    seen_unplugged_at: float = 0.0  # the last time at which a report showed it to be at no charger
    calibration: Calibration = field(default_factory=Calibration)

    @staticmethod
    def of(robot: ScheduleRobot, place: Place) -> "Track":
        first, *later = robot.in_each_shift
        return Track(first, place, later_shifts=tuple(later), charge=robot.first_charge)

    @property
    def work(self) -> Interval | None:
        """The task that the robot is on, or None."""
        return self.tasks[-1] if self.tasks and not self.tasks[-1].ended_by else None

    @property
    def call(self) -> Interval | None:
        """The call at a charger or a depot that the robot is making, or None."""
        return self.calls[-1] if self.calls and not self.calls[-1].ended_by else None

    @property
    def recent_tasks(self) -> list[Interval]:
        return self.tasks[-RECENT:]

    @property
    def recent_calls(self) -> list[Interval]:
        return self.calls[-RECENT:]

    @property
    def pauses(self) -> list[Interval]:
        """All the robot's breaks and calls."""
        return [*self.earlier_breaks, *self.breaks.values(), *self.calls]

    @property
    def untaken_breaks(self) -> list[Break]:
        """The breaks of its present shift that the robot has not begun."""
        return [pause for pause in self.robot.breaks if pause.name not in self.breaks] if self.robot else []

    def rests_after(self, time: float) -> list[tuple[float, float]]:
        """Returns what is left of the robot's recorded breaks from this time on, as (begins, ends) in order."""
        return sorted((max(each.start, time), each.until) for each in self.breaks.values() if each.until > time)

    def arrival(self, leaves: float, travel: float) -> float:
        """Returns when a trip ends, if the robot stops on the way for its recorded breaks."""
        arrives = leaves + travel
        for begins, ends in self.rests_after(leaves):
            arrives += ends - begins if begins < arrives else 0
        return arrives

    @property
    def back_at(self) -> float:
        """When the robot is back from its last outage, or infinity if nobody knows."""
        return self.outages[-1].until if self.outages else 0.0

    @property
    def is_out_for_good(self) -> bool:
        return self.back_at == math.inf

    @property
    def free_since(self) -> float:
        """When the robot's last task, call or outage ends."""
        return max(self.back_at, self.tasks[-1].until if self.tasks else 0, self.calls[-1].until if self.calls else 0)

    def busy_until(self, now: float) -> float:
        """Returns when the robot's last task or call ends, as it looks at `now`."""
        ends = [work.finish_by(now) for work in self.tasks[-1:]] + [call.stay_by(now) for call in self.calls[-1:]]
        return max(ends, default=0.0)

    @property
    def is_placed_by_a_reading(self) -> bool:
        return self.sighted_on == self.place and not self.is_placed_by_a_guess

    @property
    def speed(self) -> float:
        """The robot's speed, as its readings show it."""
        assert self.robot
        return self.robot.speed / self.calibration.pace

    def travel(self, way: Way) -> None:
        self.travelled += way.length
        if self.robot and way.length:
            self.slowed += way.time - way.length / self.robot.speed
            use = self.robot.drain.distance * way.length
            self.spent += use
            self._drain(use)

    def do_work(self, work: Interval, until: float, carried: float) -> None:
        self.travelled += carried
        if self.robot:
            self.worked += until - work.start - carried / self.robot.speed
            self.spent += self.robot.drain.of_task(until - work.start, carried)
            self._drain(self.robot.drain.of_task(max(until - max(work.start, self.gauged_at), 0), carried))

    def _drain(self, use: float) -> None:
        self.charge = max(self.charge - use, 0.0)
        self.spent_since_reading += use

    def charged_by(self, charger: Charger, call: Interval, until: float) -> float:
        assert self.robot
        gauged = max(self.gauged_at - call.start - charger.duration, 0) if charger.rate else 0
        return charger.charged(self.charge, until - call.start - gauged, self.robot.full_charge)

    def stay_at(self, station: Station, call: Interval, until: float, awaited: Collection[str]) -> None:
        if not isinstance(station, Charger):
            self.cargo = self.cargo.unloaded(awaited)
        elif self.robot:
            self.charge = self.charged_by(station, call, until)
            self.spent_since_reading = 0.0 if self.charge == self.robot.full_charge else self.spent_since_reading
        self.since = max(self.since, until)

    def begin_next_shift(self, way_home: Way, start: Place, awaited: Collection[str]) -> None:
        """Ends the present shift, assuming that the robot has gone home, and begins the next one at `start`."""
        assert self.robot
        sets_off = max(self.arrived_at, self.busy_until(0.0))
        self.overtime_before += self.robot.overtime_at(sets_off + way_home.time)
        self.since += way_home.time
        self.slowed += way_home.time - way_home.length / self.robot.speed
        if self.left_at is not None:
            self.duty_before += self.since - self.left_at
        self.travelled += way_home.length
        self.robot, self.later_shifts = self.later_shifts[0], self.later_shifts[1:]
        self.place, self.left_at = start, None
        self.charge, self.spent_since_reading = self.robot.full_charge, 0.0
        self.cargo = self.cargo.unloaded(awaited)
        self.earlier_breaks = [*self.earlier_breaks, *self.breaks.values()]
        self.breaks = {}

    def changeable(self) -> list[Interval]:
        """Returns the intervals that a later event may still alter."""
        return [*self.tasks[-1:], *self.calls[-1:], *self.outages[-1:], *self.breaks.values()]

    def copy(self, twins: dict[int, Interval]) -> "Track":
        """Returns a copy. `twins` has copies of the `changeable` intervals, by the ids of their originals."""
        other = Track(**vars(self))
        other.tasks = [twins.get(id(each), each) for each in self.tasks]
        other.calls = [twins.get(id(each), each) for each in self.calls]
        other.outages = [twins.get(id(each), each) for each in self.outages]
        other.breaks = {name: twins[id(each)] for name, each in self.breaks.items()}
        return other

    def forget(self) -> list[Interval]:
        """Removes the intervals that cannot affect later events, and returns them."""
        forgotten = [*self.tasks[:-RECENT], *self.calls[:-RECENT], *self.outages[:-1], *self.earlier_breaks[:-1]]
        self.tasks, self.calls = self.recent_tasks, self.recent_calls
        self.outages, self.earlier_breaks = self.outages[-1:], self.earlier_breaks[-1:]
        return forgotten
