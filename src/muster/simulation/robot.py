"""One robot as it really is. It knows only the stop that it was last told."""

import math
from dataclasses import dataclass, field
from typing import Any

from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.loads import Amounts
from muster.problems.schedule.travel import Place, Way, Ways

Stop = dict[str, Any]
SORTS = ("task", "charge", "depot", "break", "park", "home")
SAME_TIME = 1e-9


@dataclass
class Activity:
    sort: str  # task, charge, depot or break
    name: str
    began: float
    until: float
    use: float = 0.0  # the charge that it uses in each unit of time
    charger: Charger | None = None


@dataclass
class Robot:
    shifts: list[ScheduleRobot]  # its present shift, and those after it
    atlas: Atlas
    drain: float
    pace: float
    place: Place
    charge: float
    stop: Stop | None = None
    activity: Activity | None = None
    # Where ways are not straight, a robot cannot turn round. This is the place it has to reach first, and the way left.
    leg: tuple[Place, Way] | None = None
    is_out: bool = False
    goods: dict[str, Amounts] = field(default_factory=dict)  # the goods on board, by their pickup
    stock: dict[str, float] | None = None  # None until it has loaded
    to_load: Amounts = field(default_factory=dict)
    breaks: set[str] = field(default_factory=set)
    travelled: float = 0.0
    moved_until: float = 0.0
    called_until: float = 0.0
    is_set_up: bool = False  # whether the last thing that it did was a task at its present place
    overtime: float = 0.0  # the overtime of its earlier shifts
    lowest: float = math.inf  # the least that it has had above its reserve, while it used any

    @property
    def stated(self) -> ScheduleRobot:
        """The robot as the scenario states it, in its present shift."""
        return self.shifts[0]

    @property
    def name(self) -> str:
        return self.stated.name

    @property
    def ways(self) -> Ways:
        return self.atlas.ways_of(self.stated)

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
        """The position that it would report, or None in the middle of a `leg`."""
        if self.leg:
            return None
        return self.place.label if self.ways.goes_by_labels else list(self.place.point or ())

    def way_left(self) -> Way:
        """Returns the way that is left to its goal, with the time at its stated speed."""
        goal = self.goal
        if self.leg or goal is None:
            return self.leg[1] if self.leg else Way()
        is_there = self.ways.goes_by_labels and goal.label == self.place.label
        return Way() if is_there else self.atlas.way(self.stated, self.place, goal)

    def is_at_its_stop(self, now: float) -> bool:
        return self.is_free and not self.leg and self.leaves <= now + SAME_TIME and self.way_left().length < SAME_TIME

    def ready_at(self, task: ScheduleTask) -> float:
        """Returns the time at which the robot, which is at the task's place, has set up for it."""
        arrived = max(self.moved_until, self.called_until, self.stated.available_from)
        return 0.0 if self.is_set_up or not task.setup else arrived + task.setup

    def is_moving(self, now: float) -> bool:
        has_set_off = bool(self.leg) or self.leaves <= now + SAME_TIME
        return self.is_free and has_set_off and (bool(self.leg) or SAME_TIME <= self.way_left().length < math.inf)

    def next_moment(self, now: float) -> float:
        """Returns the next time at which the robot sets off, arrives, or ends its activity."""
        if self.activity:
            return self.ends_at()
        if self.is_moving(now):
            return now + self.way_left().time * self.pace
        return self.leaves if self.is_free and self.leaves > now + SAME_TIME else math.inf

    def ends_at(self) -> float:
        """Returns when its activity ends.

        A charge ends at the `leave` of its next stop, unless that is the same charger.
        """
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
            self._move((until - now) / self.pace)
            self.moved_until = until

    def _move(self, time: float) -> None:
        """Moves the robot as far as it would get in this time at its stated speed."""
        self.load()
        left, goal = self.way_left(), self.leg[0] if self.leg else self.goal
        assert goal
        has_arrived = time >= left.time * (1 - 1e-9) - SAME_TIME
        length = left.length if has_arrived else left.length * time / left.time
        self.travelled += length
        self.is_set_up = False
        self._use(self.stated.drain.distance * length * self.drain)
        if has_arrived:
            self.place, self.leg = goal, None
        elif not self.ways.is_straight:
            self.leg = goal, Way(left.length - length, left.time - time)
        elif self.place.point and goal.point:
            self.place = Place("", self.atlas.between(self.place.point, goal.point, length / left.length))

    def take_its_path(self) -> None:
        """Takes over the `path` of its stop. Only a robot on a layout has one."""

    def drive(self, now: float) -> list[dict[str, str]]:
        """On a layout, sets off if it may, and returns the readings that it has to report of its nodes."""
        return []

    def _use(self, charge: float) -> None:
        if charge > 0:
            self.charge -= charge
            self.lowest = min(self.lowest, self.charge - self.stated.reserve)

    def load(self) -> None:
        """Loads the stock that it was last told to take for its deliveries, unless it has loaded already."""
        if self.stock is None:
            self.stock, self.to_load = dict(self.to_load), {}

    def begin_next_shift(self) -> None:
        start, end = self.atlas.trip(self.stated)
        way_home = self.atlas.way(self.stated, self.place, end)
        way_home = Way() if self.leg or way_home.length == math.inf else way_home
        self.travelled += way_home.length
        self.overtime += self.stated.overtime_at(self.moved_until + way_home.time * self.pace)
        self.shifts, self.is_set_up = self.shifts[1:], False
        self.place, self.leg, self.charge, self.breaks = start, None, self.stated.full_charge, set()
