"""A label is one way for a robot to have come so far along its route, with the calls that it has made.

How long its last charge lasts is left open (Desaulniers, Errico, Irnich and Schneider, 2016). It grows when the battery
would run out, and for nothing where the robot would otherwise wait.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, fmax, fmin, inner, records, routine

MOST_LABELS = 12
LABEL = records(
    cost="f8",
    time="f8",
    charge="f8",  # above the least that it may have
    dip="f8",  # by which that least is below its reserve, until it has charged
    taken="f8",  # at the last charger, so far
    more="f8",  # that it could take there, without missing a window
    pace="f8",  # the time for each unit of that
    grace="f8",  # for so long that costs nothing,
    price="f8",  # and then this, for each unit of time
    trip="i4",  # the first position since its last depot
    call="i4",  # its last, or -1
    sorts="i4",  # bits, for the sorts of station that it has called at on this leg
)


@inner
def take_more(label: Record, amount: float) -> None:
    delay = amount * label.pace
    label.charge += amount
    label.taken += amount
    label.more -= amount
    label.time += delay
    label.cost += label.price * fmax(delay - label.grace, 0.0)
    label.grace = fmax(label.grace - delay, 0.0)


@inner
def spend(label: Record, amount: float) -> bool:
    """False if it cannot have had so much."""
    label.charge -= amount
    if label.charge < -label.more - 1e-10:
        return False
    if label.charge < 0:
        take_more(label, fmin(-label.charge, label.more))
    return True


@inner
def wait_until(label: Record, time: float) -> None:
    if label.more > 0 and time > label.time:
        take_more(label, fmin(label.more, fmin(time - label.time, label.grace) / label.pace))
    label.time = fmax(label.time, time)


@inner
def be_no_later_than(label: Record, time: float) -> None:
    if label.more > 0:
        label.more = fmin(label.more, fmax(time - label.time, 0.0) / label.pace)


@inner
def pay_beyond(label: Record, time: float, cost: float) -> None:
    """It has come to a stop at which delays cost from that time on: so much, if it took all that it could."""
    most = label.more * label.pace
    grace = fmax(time - label.time, 0.0)
    if grace < most and cost > 0:
        label.grace = fmin(label.grace, grace)
        label.price += cost / (most - label.grace)


@inner
def _beats(one: Record, other: Record, enough: float, trusts_more: bool) -> bool:
    if one.cost > other.cost or one.time > other.time or one.trip < other.trip:
        return False
    by_then = one.charge
    if trusts_more and one.more > 0:
        by_then += fmin(one.more, (other.time - one.time) / one.pace)
    return by_then >= fmin(other.charge, enough) and one.charge + one.more >= fmin(other.charge + other.more, enough)


@routine
def keep(labels: Array, count: int, new: Record, enough: float, trusts_more: bool, most: int) -> int:
    """Adds a label unless another beats it. Gives their number, or -1 if nothing has changed.

    No charge beyond `enough` is of use. Unless it `trusts_more`, a charge that is yet to be taken counts for less.
    """
    for index in range(count):
        if _beats(labels[index], new, enough, trusts_more):
            return -1
    kept = 0
    for index in range(count):
        if not _beats(new, labels[index], enough, trusts_more):
            labels[kept] = labels[index]
            kept += 1
    labels[kept] = new
    if kept < most:
        return kept + 1
    labels[_least_promising(labels, kept + 1)] = labels[kept]
    return kept


@inner
def _least_promising(labels: Array, count: int) -> int:
    """The dearest, but for those that go furthest and the earliest."""
    furthest = freshest = earliest = 0
    for index in range(count):
        label = labels[index]
        furthest = index if label.charge + label.more > labels[furthest].charge + labels[furthest].more else furthest
        freshest = index if label.trip > labels[freshest].trip else freshest
        earliest = index if label.time < labels[earliest].time else earliest
    worst, highest = 0, -np.inf
    for index in range(count):
        if labels[index].cost > highest and index != furthest and index != freshest and index != earliest:
            worst = index
            highest = labels[index].cost
    return worst
