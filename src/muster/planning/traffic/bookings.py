"""The reservation table: who holds each node and lane, and when. Both are *spots*, numbered with the nodes first."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, fmax, fmin, inner, records, routine
from muster.kernels.structs import Struct

OVERLAP_TOLERANCE = 1e-10  # the overlap in time up to which two holds do not conflict
MOST_HOLDS = 1 << 24  # the size of the array of holds, which takes up memory only as far as it is used
FIRST_ROOM = 4  # the initial capacity of a shelf
# The gap from a spot to itself, the gap to the other spots of its zone, and the radius of a lane closure. That radius
# is so low that a closure conflicts only on its own spot.
ITSELF, IN_ITS_ZONE, OF_A_CLOSURE = -1e30, -1.0, -1e20

HOLD = records(start="f8", end="f8", robot="i8")
SHELF = records(first="i8", count="i8", room="i8")  # the slice of `holds` for one spot, sorted by time
NEAR = records(gap="f8", spot="i8")  # two robots cannot hold both spots if the gap is less than their radii
# One node of a path. The robot sets off toward it at `entered`, along the `lane`.
STEP = records(entered="f8", arrive="f8", leave="f8", length="f8", node="i4", lane="i4")


class Bookings(Struct):
    holds: Array
    shelves: Array  # [spots]
    near: Array  # the neighbours of each spot in turn: itself, the spots of its zone, and those close by
    near_from: Array  # [spots + 1] the offsets into `near`
    radii: Array  # [robots + 1] the robots' radii; the last entry stands for the closing of a lane
    following: bool  # whether a robot frees a node when it leaves, and not only when it reaches the next
    headway: float = 0.0  # how much longer the node then stays held; with any, robots cannot follow in a ring
    used: int = 0  # how many entries of `holds` have been given to shelves

    @staticmethod
    def of(near: Array, near_from: Array, radii: Array, following: bool, holds: Array | None = None) -> "Bookings":
        """Returns an empty table. It may reuse the `holds` array of a table that is no longer needed."""
        holds, shelves = np.empty(MOST_HOLDS, HOLD) if holds is None else holds, np.zeros(len(near_from) - 1, SHELF)
        return Bookings(holds, shelves, near, near_from, np.append(radii, OF_A_CLOSURE), following)


@inner
def _first_beyond(bookings: Bookings, spot: int, time: float) -> int:
    """Returns the index of a spot's first hold that ends after `time`."""
    low = bookings.shelves[spot].first
    high = low + bookings.shelves[spot].count
    while low < high:
        middle = (low + high) >> 1
        if bookings.holds[middle].end > time + OVERLAP_TOLERANCE:
            high = middle
        else:
            low = middle + 1
    return low


@inner
def _is_in_the_way(bookings: Bookings, robot: int, other: int, gap: float) -> bool:
    return other != robot and gap < bookings.radii[robot] + bookings.radii[other]


@inner
def free_from(bookings: Bookings, robot: int, spot: int, time: float, duration: float) -> float:
    """Returns the first time from `time` on at which a robot could hold a spot for `duration`."""
    first, last = bookings.near_from[spot], bookings.near_from[spot + 1]
    index, agreed = first, 0
    while agreed < last - first and time < np.inf:
        near = bookings.near[index]
        shelf = bookings.shelves[near.spot]
        agreed += 1
        for number in range(_first_beyond(bookings, near.spot, time), shelf.first + shelf.count):
            hold = bookings.holds[number]
            if hold.start >= time + duration - OVERLAP_TOLERANCE:
                break
            if _is_in_the_way(bookings, robot, hold.robot, near.gap):
                time = hold.end
                agreed = 1
        index = index + 1 if index + 1 < last else first
    return time


@inner
def free_until(bookings: Bookings, robot: int, spot: int, time: float) -> float:
    """Returns until when a robot could keep a spot that it holds at `time`."""
    until = np.inf
    for index in range(bookings.near_from[spot], bookings.near_from[spot + 1]):
        near = bookings.near[index]
        shelf = bookings.shelves[near.spot]
        for number in range(_first_beyond(bookings, near.spot, time), shelf.first + shelf.count):
            if _is_in_the_way(bookings, robot, bookings.holds[number].robot, near.gap):
                until = fmin(until, bookings.holds[number].start)
                break
    return until


@inner
def cleared_at(bookings: Bookings, robot: int, spot: int) -> float:
    """Returns when the last of the others' holds that keep a robot from a spot ends."""
    time = 0.0
    for index in range(bookings.near_from[spot], bookings.near_from[spot + 1]):
        near = bookings.near[index]
        shelf = bookings.shelves[near.spot]
        for number in range(shelf.first + shelf.count - 1, shelf.first - 1, -1):
            if _is_in_the_way(bookings, robot, bookings.holds[number].robot, near.gap):
                time = fmax(time, bookings.holds[number].end)
                break
    return time


@inner
def mark_holders(bookings: Bookings, robot: int, spot: int, start: float, end: float, marks: Array) -> None:
    """Sets `marks` for the other robots that keep a robot from a spot at some time between `start` and `end`."""
    for index in range(bookings.near_from[spot], bookings.near_from[spot + 1]):
        near = bookings.near[index]
        shelf = bookings.shelves[near.spot]
        for number in range(_first_beyond(bookings, near.spot, start), shelf.first + shelf.count):
            hold = bookings.holds[number]
            if hold.start >= end:
                break
            marks[hold.robot] |= _is_in_the_way(bookings, robot, hold.robot, near.gap)


@inner
def _add(bookings: Bookings, robot: int, spot: int, start: float, end: float) -> bool:
    """Adds a hold, and returns False if memory has run out. A full shelf moves to one of twice the size."""
    shelf, holds = bookings.shelves[spot], bookings.holds
    if shelf.count == shelf.room:
        room = max(2 * shelf.room, FIRST_ROOM)
        if bookings.used + room > len(holds):
            return False
        for offset in range(shelf.count):
            holds[bookings.used + offset] = holds[shelf.first + offset]
        shelf.first = bookings.used
        shelf.room = room
        bookings.used += room
    number = shelf.first + shelf.count
    while number > shelf.first and (holds[number - 1].start, holds[number - 1].end) > (start, end):
        holds[number] = holds[number - 1]
        number -= 1
    holds[number].start = start
    holds[number].end = end
    holds[number].robot = robot
    shelf.count += 1
    return True


@inner
def _remove(bookings: Bookings, robot: int, spot: int, start: float) -> None:
    shelf, holds = bookings.shelves[spot], bookings.holds
    number = shelf.first + shelf.count - 1
    while number >= shelf.first and (holds[number].start != start or holds[number].robot != robot):
        number -= 1
    if number >= shelf.first:
        shelf.count -= 1
        for later in range(number, shelf.first + shelf.count):
            holds[later] = holds[later + 1]


@entry
def book(bookings: Bookings, robot: int, steps: Array, is_taken: bool) -> bool:
    """Takes or releases the holds of the last steps of a path. Returns False if there is no memory left for them."""
    return change_holds(bookings, robot, steps, is_taken)


@routine
def change_holds(bookings: Bookings, robot: int, steps: Array, is_taken: bool) -> bool:
    has_room = True
    for index in range(len(steps)):
        step = steps[index]
        is_last = index + 1 == len(steps)
        ends = step.leave + bookings.headway if bookings.following or is_last else steps[index + 1].arrive
        for spot, end in ((step.node, ends), (step.lane, step.arrive)):
            if spot >= 0 and is_taken:
                has_room &= _add(bookings, robot, spot, step.entered, end)
            elif spot >= 0:
                _remove(bookings, robot, spot, step.entered)
    return has_room
