"""A robot on a layout. It enters only the nodes that have been released to it, and reports each."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from muster.problems.schedule.lanes.layout import Stay
from muster.problems.schedule.travel import Way
from muster.simulation.robot import SAME_TIME, Robot


@dataclass
class LaneRobot(Robot):
    delay: Callable[[], float] = float  # draws the delay on one lane, as a share of its time
    path: list[str] = field(default_factory=list)
    released: int = 0
    stays: list[Stay] = field(default_factory=list)  # where it has really been
    has_arrived: bool = False  # whether it has reached a node, and has yet to report that
    asks_at: float = math.inf  # the time at which it is to set off, and so reports in order to get its path
    asked_at: float = -1.0
    driving: float = 0.0
    held_up: float = 0.0  # the time for which it had a way to go, and could not

    def __post_init__(self) -> None:
        self.stays.append(Stay(self.place.label, 0.0))

    def take_its_path(self) -> None:
        """Takes over the path of its stop, without the nodes that it has passed unknown to the dispatcher."""
        self.path, self.released = (
            list(self.stop["path"]) if self.stop else [],
            self.stop["released"] if self.stop else 0,
        )
        own = (self.leg[0] if self.leg else self.place).label
        passed = self.path.index(own) + 1 if own in self.path[: self.released] else 0
        self.path, self.released = self.path[passed:], self.released - passed
        self.asks_at = math.inf if self.released else self.leaves

    def _may_set_off(self, now: float) -> bool:
        return self.is_free and not self.leg and self.released > 0 and self.leaves <= now + SAME_TIME

    def drive(self, now: float) -> list[dict[str, str]]:
        is_asking = self.asks_at <= now + SAME_TIME and self.asks_at > self.asked_at and not self.leg
        reading = {"position": self.place.label} if self.has_arrived or is_asking else {}
        self.has_arrived, self.asked_at = False, now + SAME_TIME
        if self._may_set_off(now):
            goal, self.released = self.path.pop(0), self.released - 1
            length, timed = self.atlas.lanes_of(self.stated).arc_between[self.place.label, goal]
            self.leg = self.atlas.place(goal, ""), Way(length, timed / self.stated.speed * (1 + self.delay()))
            self.stays[-1] = self.stays[-1]._replace(leave=now)
            reading |= {"position": self.place.label, "toward": goal} if self.atlas.scenario.following else {}
        return [reading] if reading else []

    def way_left(self) -> Way:
        return self.leg[1] if self.leg else Way()

    def is_moving(self, now: float) -> bool:
        return self.is_free and bool(self.leg)

    def is_at_its_stop(self, now: float) -> bool:
        layout = self.atlas.layout
        is_there = layout and self.stop and self.place.label in layout.nodes_at(self.stop["position"])
        return bool(is_there) and not self.path and super().is_at_its_stop(now)

    def next_moment(self, now: float) -> float:
        return now if self._may_set_off(now) or self.has_arrived else super().next_moment(now)

    def pass_time(self, now: float, until: float) -> None:
        was_moving = self.is_moving(now)
        self.driving += (until - now) * was_moving
        self.held_up += (until - now) * (self.is_free and not was_moving and bool(self.path) and self.leaves <= now)
        super().pass_time(now, until)
        if was_moving and not self.leg:
            self.stays.append(Stay(self.place.label, until))
            self.has_arrived = True

    def begin_next_shift(self) -> None:
        """Begins the next shift where the robot stands, since on a layout it cannot jump to its start."""
        self.overtime += self.stated.overtime_at(self.moved_until)
        self.shifts, self.is_set_up = self.shifts[1:], False
        self.charge, self.breaks = self.stated.full_charge, set()

    def whole_path(self) -> list[Stay]:
        """Returns all its stays. If it has stopped on a lane, its arrival at that lane's end is infinitely late."""
        return [*self.stays, Stay(self.leg[0].label, math.inf)] if self.leg else self.stays
