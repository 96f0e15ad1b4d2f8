"""Travel with breaks on the way."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from muster.arithmetic import leeway
from muster.problems.schedule.entries import Break
from muster.problems.schedule.plan import Rest

ORDERS: tuple[Callable[[Break], tuple[float, float]], ...] = (
    lambda pause: (pause.latest_start, pause.release),
    lambda pause: (pause.latest_start + pause.duration, pause.release),
    lambda pause: (pause.release, pause.latest_start),
)


class Trip(NamedTuple):
    """Each break begins as soon as it may, and the robot travels on while it waits for that."""

    travel: float
    breaks: Sequence[Break]
    begins: list[float]  # of each break
    arrive: float
    ready: float  # it has arrived, and taken them all

    @staticmethod
    def of(leaves: float, travel: float, breaks: Sequence[Break]) -> "Trip":
        time, left, begins, arrive = leaves, travel, [], math.inf
        for pause in breaks:
            begins.append(max(time, pause.release))
            if time + left <= begins[-1]:
                arrive = min(arrive, time + left)
            time, left = begins[-1] + pause.duration, max(left - (begins[-1] - time), 0)
        return Trip(travel, breaks, begins, min(arrive, time + left), time + left)

    def rests(self) -> list[Rest]:
        return [Rest(name=each.name, start=at, finish=at + each.duration) for each, at in zip(self.breaks, self.begins)]

    def late_breaks(self) -> list[tuple[Break, float]]:
        return [(each, at) for each, at in zip(self.breaks, self.begins) if is_late(at, each.latest_start)]

    def waited(self, start: float) -> float:
        """On site, and not on a break."""
        return (
            start - self.arrive - sum(each.duration for each, at in zip(self.breaks, self.begins) if at >= self.arrive)
        )

    def latest_departure(self, start: float) -> float:
        time, left = start, self.travel
        for pause, begins in zip(reversed(self.breaks), reversed(self.begins)):
            if time - left >= begins + pause.duration:
                break
            time, left = begins, left - (time - begins - pause.duration)
        return time - left


def is_late(value: float, limit: float | None) -> bool:
    return limit is not None and value > limit + leeway(limit)


def in_order(breaks: Sequence[Break], free: float) -> list[Break]:
    """The order in which planners take them: the first of a few in which all can be taken."""
    orders = [sorted(breaks, key=key) for key in ORDERS]
    return next((order for order in orders if not Trip.of(free, 0, order).late_breaks()), orders[0])


def could_swap(ordered: Sequence[Break]) -> bool:
    """Whether a plan might take them in another order."""
    pairs = ((first, later) for place, first in enumerate(ordered) for later in ordered[place + 1 :])
    return any(not is_late(later.release + later.duration, first.latest_start) for first, later in pairs)


def way_home(leaves: float, travel: float, ordered: Sequence[Break]) -> Trip:
    """With the breaks that are owed: all that it would not be home in time to be spared."""
    for taken in range(len(ordered)):
        trip = Trip.of(leaves, travel, ordered[:taken])
        if not any(is_late(trip.ready, pause.latest_start) for pause in ordered[taken:]):
            return trip
    return Trip.of(leaves, travel, ordered)
