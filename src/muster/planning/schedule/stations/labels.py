"""A label is one way for a robot to have come so far along its route, with the calls that it has made.

How long its last charge lasts is left open (Desaulniers, Errico, Irnich and Schneider, 2016). It grows when the battery
would run out, and at no cost where the robot would otherwise wait.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, fmax, fmin, inner, records, routine

MOST_LABELS = 12
LABEL = records(
    cost="f8",
    time="f8",
    charge="f8",  # the charge above the least that the robot may have
    dip="f8",  # how far that least charge is below the reserve, until the robot has charged
    taken="f8",  # the charge taken at the last charger so far
    more="f8",  # the further charge that it could take there, without missing a window
    pace="f8",  # the time for each unit of further charge
    grace="f8",  # the further charging time that costs nothing
    price="f8",  # the cost of each unit of charging time beyond the grace
    trip="i4",  # the first position since its last depot
    call="i4",  # the index of its last call, or -1
    sorts="i4",  # the sorts of station that it has called at on this leg, as bits
)


@inner
def take_more(label: Record, amount: float) -> None:
    """Makes the label's last charge longer, by `amount` of charge."""
    delay = amount * label.pace
    label.charge += amount
    label.taken += amount
    label.more -= amount
    label.time += delay
    label.cost += label.price * fmax(delay - label.grace, 0.0)
    label.grace = fmax(label.grace - delay, 0.0)


@inner
def spend(label: Record, amount: float) -> bool:
    """Uses up charge, and makes the last charge longer if needed. Returns False if that cannot give enough."""
    label.charge -= amount
    if label.charge < -label.more - 1e-10:
        return False
    if label.charge < 0:
        take_more(label, fmin(-label.charge, label.more))
    return True


@inner
def wait_until(label: Record, time: float) -> None:
    """Waits until `time`, and turns as much of the wait as is free into a longer last charge."""
    if label.more > 0 and time > label.time:
        take_more(label, fmin(label.more, fmin(time - label.time, label.grace) / label.pace))
    label.time = fmax(label.time, time)


@inner
def be_no_later_than(label: Record, time: float) -> None:
    """Limits the further charge, so that taking it cannot delay the label beyond `time`."""
    if label.more > 0:
        label.more = fmin(label.more, fmax(time - label.time, 0.0) / label.pace)


@inner
def pay_beyond(label: Record, time: float, cost: float) -> None:
    """Notes a stop at which delays cost from `time` on.

    `cost` is what taking all the further charge would cost there.
    """
    most = label.more * label.pace
    grace = fmax(time - label.time, 0.0)
    if grace < most and cost > 0:
        label.grace = fmin(label.grace, grace)
        label.price += cost / (most - label.grace)


@inner
def _dominates(one: Record, other: Record, enough: float, defers_charging: bool) -> bool:
    if one.cost > other.cost or one.time > other.time or one.trip < other.trip:
        return False
    by_then = one.charge
    if defers_charging and one.more > 0:
        by_then += fmin(one.more, (other.time - one.time) / one.pace)
    return by_then >= fmin(other.charge, enough) and one.charge + one.more >= fmin(other.charge + other.more, enough)


@routine
def keep(labels: Array, count: int, new: Record, enough: float, defers_charging: bool, most: int) -> int:
    """Adds a label unless another dominates it. Returns the new number of labels, or -1 if nothing has changed.

    No charge beyond `enough` is of use. Unless `defers_charging`, a charge that is yet to be taken counts for less.
    """
    for index in range(count):
        if _dominates(labels[index], new, enough, defers_charging):
            return -1
    kept = 0
    for index in range(count):
        if not _dominates(new, labels[index], enough, defers_charging):
            labels[kept] = labels[index]
            kept += 1
    labels[kept] = new
    if kept < most:
        return kept + 1
    labels[_least_promising(labels, kept + 1)] = labels[kept]
    return kept


@inner
def _least_promising(labels: Array, count: int) -> int:
    """Returns the dearest label, sparing those with the most range, the latest depot call and the earliest time."""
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
