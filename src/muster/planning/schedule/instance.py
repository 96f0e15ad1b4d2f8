"""Stops, robots and roads by number: all that the search knows without asking a rule.

Times are counted from `origin`, so that a plan does not depend on where the clock starts.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, records, signed
from muster.kernels.structs import Struct
from muster.planning.schedule.roads import Roads

if TYPE_CHECKING:
    from muster.planning.schedule.legs import Legs

FORWARD, BACKWARD = 0, 1

# A stop is a task, or the start or end of a robot's route.
STOP = records(
    duration="f8",  # the shortest that any team gives it
    opens="f8",  # its earliest start
    closes="f8",  # its latest finish
    place="u4",
    exit="u4",  # the place at which it finishes
    first_seat="u4",  # every member that its team could have has a number, which is called a seat
    seats="u4",
)
ROBOT = records(
    pace="f8",  # time for each unit of distance
    odometer="f8",  # 1; or 0 for a unit of a resource, which is a robot that never travels
    profile="u4",
    owner="u4",  # each shift is a robot of its own here. This is the number of the first,
    shifts="u4",  # and so many follow each other
    last_phase="u4",  # rules may cut its day into phases, which count from 0
    is_out="?",  # it has worked before the plan begins, and is not at its end
)
# `other` starts at least `gap` after a stop has finished. If the link `orders` them, it also needs that stop done.
# The gap is for the shortest durations. It shrinks by what the first `overlaps` of the `spanned` tasks take longer.
LINK = records(gap="f8", other="u4", spanned=("u4", 2), overlaps="u1", orders="?")


class Lists(Struct):
    """A list for each of some owners, one after the other."""

    entries: Array
    bounds: Array  # those of owner j are `entries[bounds[j] : bounds[j + 1]]`

    @staticmethod
    def of(entries: Array, owners: Array, count: int) -> "Lists":
        order = np.argsort(owners, kind="stable")
        bounds = np.searchsorted(owners[order], np.arange(count + 1))
        return Lists(entries[order], bounds.astype(np.uint32))

    @staticmethod
    def of_numbers(lists: Sequence[Sequence[int]]) -> "Lists":
        entries = np.array([number for numbers in lists for number in numbers], np.uint32)
        return Lists(entries, np.cumsum([0, *map(len, lists)], dtype=np.uint32))

    def at(self, owner: int) -> list[int]:
        return self.entries[self.bounds[owner] : self.bounds[owner + 1]].tolist()

    @property
    def sizes(self) -> Array:
        return np.diff(self.bounds)


class Units(Struct):
    """Sizes that are typical of a problem. The search's settings are in these, so that units make no difference."""

    time: float  # of a task and the trip to it
    step: float  # the distance from a task to a near one
    trip: float  # that between any two places
    pace: float


class Instance(Struct):
    stops: Array  # the T tasks, then the R starts, then the R ends
    task_count: int
    robots: Array
    links: Lists  # of each stop, FORWARD and then BACKWARD
    order: Array  # of the tasks, with each after those that it follows
    roads: Roads
    legs: "Legs"
    is_metric: bool  # no detour is shorter than the direct way
    has_short_cuts: bool  # some are, by enough to look for them
    units: Units
    origin: float
    most_calls: int = 0  # at chargers and depots, in one route

    @property
    def tasks(self) -> Array:
        return self.stops[: self.task_count]

    @property
    def starts(self) -> Array:
        return self.stops[self.task_count : -len(self.robots)]

    @property
    def ends(self) -> Array:
        return self.stops[-len(self.robots) :]

    @property
    def is_real(self) -> Array:
        """For each robot: it is no unit of a resource."""
        return self.robots["odometer"] > 0

    def precedence(self) -> list[tuple[int, int]]:
        """Pairs of an earlier and a later task."""
        owners = np.repeat(np.arange(len(self.links.sizes)), self.links.sizes)
        kept = self.links.entries["orders"] & (owners % 2 == FORWARD)
        return list(zip((owners[kept] // 2).tolist(), self.links.entries["other"][kept].tolist()))

    def copy(self) -> "Instance":
        """With stops of its own, which may be changed."""
        return self.but(stops=self.stops.copy())

    def number_seats(self) -> None:
        self.stops["first_seat"] = self.stops["seats"].cumsum() - self.stops["seats"]


@inner
def size_of(lists: Lists, owner: int) -> int:
    return signed(lists.bounds[owner + 1]) - signed(lists.bounds[owner])


@inner
def is_listed(lists: Lists, owner: int, number: int) -> bool:
    found = False
    for index in range(lists.bounds[owner], lists.bounds[owner + 1]):
        found |= lists.entries[index] == number
    return found


@inner
def links_of(instance: Instance, stop: int, direction: int) -> range:
    """Indices into `instance.links.entries`."""
    owner = 2 * stop + direction
    return range(instance.links.bounds[owner], instance.links.bounds[owner + 1])


@inner
def has_links(instance: Instance) -> bool:
    return len(instance.links.entries) > 0


@inner
def is_task(instance: Instance, stop: int) -> bool:
    return stop < instance.task_count


@inner
def is_end(instance: Instance, stop: int) -> bool:
    return stop >= instance.task_count + len(instance.robots)


@inner
def is_unit(instance: Instance, robot: int) -> bool:
    return instance.robots[robot].odometer == 0


@inner
def owner_of(instance: Instance, robot: int) -> int:
    return signed(instance.robots[robot].owner)


@inner
def shifts_of(instance: Instance, robot: int) -> range:
    """All that are the same real robot."""
    return range(owner_of(instance, robot), owner_of(instance, robot) + instance.robots[robot].shifts)


@inner
def start_stop(instance: Instance, robot: int) -> int:
    return instance.task_count + robot


@inner
def end_stop(instance: Instance, robot: int) -> int:
    return instance.task_count + len(instance.robots) + robot
