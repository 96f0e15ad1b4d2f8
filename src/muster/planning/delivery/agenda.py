"""A list of meetings, as the rows of one array."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, signed, unsigned
from muster.planning.delivery.problem import Problem

# A meeting's columns. From `FIRST_SEAT` on, each member has two: its number and its fill. The first `KEYS` members
# cover the needs and stay to the end. The others only bring goods.
TASK, SIZE, KEYS, FIRST_SEAT = range(4)
# A fill says what a member loads on its way. Values up to `FULL` are thousandths of its capacity. `ENOUGH` loads what
# the task lacks, and `IF_EMPTY` loads fully if the robot is empty.
NOTHING, FULL, ENOUGH, IF_EMPTY = 0, 1000, 1001, 1002


class Agenda(NamedTuple):
    meetings: Array  # [room, columns]
    length: Array  # [1] the number of meetings

    @staticmethod
    def blank(problem: Problem, room: int) -> "Agenda":
        return Agenda(np.zeros((room, FIRST_SEAT + 2 * problem.seats), np.uint32), np.zeros(1, np.int64))

    def copy(self, room: int) -> "Agenda":
        meetings, count = np.zeros((room, self.meetings.shape[1]), np.uint32), self.length[0]
        meetings[:count] = self.meetings[:count]
        return Agenda(meetings, self.length.copy())


@inner
def member(meeting: Array, seat: int) -> int:
    return meeting[unsigned(FIRST_SEAT + 2 * seat)]


@inner
def fill_of(meeting: Array, seat: int) -> int:
    return meeting[unsigned(FIRST_SEAT + 2 * seat + 1)]


@inner
def put_member(meeting: Array, seat: int, robot: int, fill: int) -> None:
    meeting[unsigned(FIRST_SEAT + 2 * seat)], meeting[unsigned(FIRST_SEAT + 2 * seat + 1)] = robot, fill


@inner
def swap_seats(meeting: Array, first: int, second: int) -> None:
    robot, fill = member(meeting, first), fill_of(meeting, first)
    put_member(meeting, first, member(meeting, second), fill_of(meeting, second))
    put_member(meeting, second, robot, fill)


@inner
def seat_of(meeting: Array, robot: int) -> int:
    """Returns a robot's seat in a meeting, or -1 if it is not a member."""
    for seat in range(meeting[SIZE]):
        if member(meeting, seat) == robot:
            return signed(seat)
    return signed(-1)


@inner
def copy_from(target: Agenda, source: Agenda, first: int) -> None:
    """Copies the meetings from `first` on, and the length of the list."""
    for place in range(first, source.length[0]):
        to, of = target.meetings[unsigned(place)], source.meetings[unsigned(place)]
        for column in range(unsigned(FIRST_SEAT + 2 * of[SIZE])):
            to[column] = of[column]
    target.length[0] = source.length[0]


@inner
def shift(agenda: Agenda, origin: int, goal: int) -> None:
    """Moves a meeting to another place in the list."""
    meetings, step = agenda.meetings, 1 if goal > origin else -1
    for column in range(meetings.shape[1]):
        moved = meetings[origin, column]
        for place in range(origin, goal, step):
            meetings[unsigned(place), column] = meetings[unsigned(place + step), column]
        meetings[goal, column] = moved


@inner
def cancel(agenda: Agenda, place: int) -> None:
    agenda.length[0] -= 1
    shift(agenda, place, agenda.length[0])
