"""One robot as it really is. It knows only the stop that it was last told."""

import math
from dataclasses import dataclass, field
from typing import Any

from muster.problems.schedule.atlas import Atlas, Place
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.loads import Amounts

Stop = dict[str, Any]
SORTS = ("task", "charge", "depot", "break", "park", "home")
SAME_TIME = 1e-9


@dataclass
class Activity:
    sort: str  # task, charge, depot or break
    name: str
    began: float
    until: float
    use: float = 0.0  # of its battery, for each unit of time
    charger: Charger | None = None


@dataclass
class Robot:
    shifts: list[ScheduleRobot]  # the present one, and those after it
    atlas: Atlas
    drain: float
    pace: float
    place: Place
    charge: float
    stop: Stop | None = None
    activity: Activity | None = None
    leg: tuple[Place, float] | None = None  # on a matrix: the goal that it has to reach first, and the way left
    is_out: bool = False
    goods: dict[str, Amounts] = field(default_factory=dict)  # by pickup
    stock: dict[str, float] | None = None  # None until it has loaded
    to_load: Amounts = field(default_factory=dict)
    breaks: set[str] = field(default_factory=set)
    travelled: float = 0.0
    moved_until: float = 0.0
    called_until: float = 0.0
    is_set_up: bool = False  # the last thing that it did was a task at its place
    overtime: float = 0.0  # in its earlier shifts
    lowest: float = math.inf  # the least that it has had above its reserve, while it used any

    @property
    def stated(self) -> ScheduleRobot:
        return self.shifts[0]

    @property
    def name(self) -> str:
        return self.stated.name

    @property
    def speed(self) -> float:
        return self.stated.speed / self.pace

    @property
    def is_flat(self) -> bool:
        return self.charge < -1e-6

    @property
    def is_free(self) -> bool:
        return not (self.activity or self.is_out or self.is_flat)

    @property
    def errand(self) -> tuple[str, Any] | None:
        """The sort and the name of its stop."""
        return next(((sort, self.stop[sort]) for sort in SORTS if sort in self.stop), None) if self.stop else None

    @property
    def goal(self) -> Place | None:
        if self.stop is None or "break" in self.stop:
            return None
        position = self.stop["position"]
        return self.atlas.place(position if isinstance(position, str) else tuple(position), "")

    @property
    def leaves(self) -> float:
        return max(self.stop["leave"], self.stated.available_from) if self.stop else math.inf

    @property
    def position(self) -> Any:
        """None between two labels of a matrix."""
        if self.stated.profile in self.atlas.matrices:
            return None if self.leg else self.place.label
        return list(self.place.point or ())

    def way_left(self) -> float:
        goal = self.goal
        if self.leg or goal is None:
            return self.leg[1] if self.leg else 0.0
        is_there = self.stated.profile in self.atlas.matrices and goal.label == self.place.label
        return 0.0 if is_there else self.atlas.distance(self.stated, self.place, goal)

    def is_at_its_stop(self, now: float) -> bool:
        return self.is_free and not self.leg and self.leaves <= now + SAME_TIME and self.way_left() < SAME_TIME

    def ready_at(self, task: ScheduleTask) -> float:
        """When it has set up, once it is there."""
        arrived = max(self.moved_until, self.called_until, self.stated.available_from)
        return 0.0 if self.is_set_up or not task.setup else arrived + task.setup

    def is_moving(self, now: float) -> bool:
        has_set_off = bool(self.leg) or self.leaves <= now + SAME_TIME
        return self.is_free and has_set_off and (bool(self.leg) or SAME_TIME <= self.way_left() < math.inf)

    def next_moment(self, now: float) -> float:
        """At which it sets off, arrives, or is done with what it does."""
        if self.activity:
            return self.ends_at()
        if self.is_moving(now):
            return now + self.way_left() / self.speed
        return self.leaves if self.is_free and self.leaves > now + SAME_TIME else math.inf

    def ends_at(self) -> float:
        """It unplugs at the `leave` of its next stop, unless that is the same charger."""
        activity = self.activity
        assert activity
        if not (activity.charger and activity.charger.rate and self.stop):
            return activity.until
        is_the_same = self.errand == ("charge", activity.name)
        return max(self.stop.get("finish", activity.until) if is_the_same else self.stop["leave"], activity.began)

    def pass_time(self, now: float, until: float) -> None:
        activity = self.activity
        if activity and activity.charger and activity.charger.rate:
            charging = max(until - max(now, activity.began + activity.charger.duration), 0)
            self.charge = min(self.charge + activity.charger.rate * charging, self.stated.full_charge)
        elif activity:
            self._use(activity.use * (until - now))
        elif self.is_moving(now) and until > now:
            self._move((until - now) * self.speed)
            self.moved_until = until

    def _move(self, length: float) -> None:
        self.load()
        left, goal = self.way_left(), self.leg[0] if self.leg else self.goal
        assert goal
        has_arrived = length >= left * (1 - 1e-9) - SAME_TIME
        length = left if has_arrived else length
        self.travelled += length
        self.is_set_up = False
        self._use(self.stated.drain.distance * length * self.drain)
        if has_arrived:
            self.place, self.leg = goal, None
        elif self.stated.profile in self.atlas.matrices:
            self.leg = goal, left - length
        elif self.place.point and goal.point:
            self.place = Place("", self.atlas.between(self.place.point, goal.point, length / left))

    def _use(self, charge: float) -> None:
        if charge > 0:
            self.charge -= charge
            self.lowest = min(self.lowest, self.charge - self.stated.reserve)

    def load(self) -> None:
        """What it was last told to, for its deliveries."""
        if self.stock is None:
            self.stock, self.to_load = dict(self.to_load), {}

    def begin_next_shift(self) -> None:
        start, end = self.atlas.trip(self.stated)
        way_home = 0.0 if self.leg else self.atlas.distance(self.stated, self.place, end)
        self.travelled += way_home if way_home < math.inf else 0.0
        self.overtime += self.stated.overtime_at(
            self.moved_until + (way_home if way_home < math.inf else 0) / self.speed
        )
        self.shifts, self.is_set_up = self.shifts[1:], False
        self.place, self.leg, self.charge, self.breaks = start, None, self.stated.full_charge, set()
