"""Retimes paths on a live day, keeping only the order in which robots visit each spot (Hoenig et al., 2019)."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, fmax, records
from muster.planning.traffic.bookings import Bookings, change_holds, cleared_at, mark_holders

# The timing of a step: the robot `takes` a time on the lane to it, waits until `earliest`, and then for the `stay`.
TIMING = records(takes="f8", earliest="f8", stay="f8", robot="i8")


@entry
def retime(bookings: Bookings, steps: Array, timings: Array, order: Array, lasts: Array) -> None:
    """Books the steps in that order, each as soon as those before it have made room.

    `lasts` has each robot's last step that is booked. A robot that would have to wait for ever goes no further.
    """
    for number in order:
        robot, step, before = timings[number].robot, steps[number], steps[number - 1]
        ready = fmax(before.arrive, timings[number - 1].earliest) + timings[number - 1].stay
        leaves = fmax(ready, fmax(cleared_at(bookings, robot, step.node), cleared_at(bookings, robot, step.lane)))
        if lasts[robot] == number - 1 and leaves < np.inf:
            change_holds(bookings, robot, steps[number - 1 : number], False)
            before.leave = step.entered = leaves
            step.arrive = leaves + timings[number].takes
            step.leave = np.inf
            change_holds(bookings, robot, steps[number - 1 : number + 1], True)
            lasts[robot] = number


@entry
def mark_those_before(bookings: Bookings, robot: int, steps: Array, number: int, marks: Array) -> None:
    """Sets `marks` for the robots that have to be out of the way before this one may take the step `number`."""
    for spot in (steps[number].node, steps[number].lane):
        mark_holders(bookings, robot, spot, 0.0, steps[number].entered, marks)
