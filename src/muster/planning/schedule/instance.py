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
    duration="f8",  # the shortest duration that any team gives the stop
    opens="f8",  # the earliest start
    closes="f8",  # the latest finish
    place="u4",
    exit="u4",  # the place at which it finishes
    first_seat="u4",  # the number of its first seat; a seat is a slot for one member of the team
    seats="u4",  # the size of the largest team that it can have
)
ROBOT = records(
    pace="f8",  # the time for each unit of distance
    odometer="f8",  # 1, or 0 for a unit of a resource, which is a robot that never travels
    profile="u4",
    owner="u4",  # the number of the real robot's first shift, since each shift is a robot of its own here
    shifts="u4",  # how many shifts the real robot has; their numbers are consecutive
    last_phase="u4",  # the number of its last phase; breaks cut a day into phases, which count from 0
    is_out="?",  # whether it has worked before the plan begins, and is not at its end
)
# `other` starts at least `gap` after a stop has finished. If the link `orders` them, it also needs that stop done.
# The gap is for the shortest durations. It shrinks by what the first `overlaps` of the `spanned` tasks take longer.
LINK = records(gap="f8", other="u4", spanned=("u4", 2), overlaps="u1", orders="?")


class Lists(Struct):
    """One list for each owner, all stored in one flat array."""

    entries: Array
    bounds: Array  # the offsets: owner j has `entries[bounds[j] : bounds[j + 1]]`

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
    """The typical sizes of a problem. The search's settings are multiples of these, so they suit any units."""

    time: float  # half the time of a typical task and the trip to it
    step: float  # the distance from a task to a near one
    trip: float  # the mean distance between two places
    pace: float  # the typical time for each unit of distance


class Instance(Struct):
    stops: Array  # the T tasks, then the R starts, then the R ends
    task_count: int
    robots: Array
    links: Lists  # two lists for each stop: its FORWARD links, then its BACKWARD links
    order: Array  # the tasks in an order in which each comes after its predecessors
    roads: Roads
    legs: "Legs"
    is_metric: bool  # whether no detour is shorter than the direct way
    has_short_cuts: bool  # whether some detours save enough to be worth looking for
    units: Units
    origin: float
    most_calls: int = 0  # the most visits to chargers and depots that one route can have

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
        """For each robot, whether it is a real one and not a unit of a resource."""
        return self.robots["odometer"] > 0

    def precedence(self) -> list[tuple[int, int]]:
        """Returns the precedence constraints, as pairs of an earlier and a later task."""
        owners = np.repeat(np.arange(len(self.links.sizes)), self.links.sizes)
        kept = self.links.entries["orders"] & (owners % 2 == FORWARD)
        return list(zip((owners[kept] // 2).tolist(), self.links.entries["other"][kept].tolist()))

    def copy(self) -> "Instance":
        """Returns a copy with its own array of stops, which may be changed."""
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
    """Returns a stop's links in one direction, as indices into `instance.links.entries`."""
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
    """Returns the numbers of all shifts of the same real robot."""
    return range(owner_of(instance, robot), owner_of(instance, robot) + instance.robots[robot].shifts)


@inner
def start_stop(instance: Instance, robot: int) -> int:
    return instance.task_count + robot


@inner
def end_stop(instance: Instance, robot: int) -> int:
    return instance.task_count + len(instance.robots) + robot
