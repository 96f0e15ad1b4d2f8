"""Finds one robot's quickest path through some goals, over the safe intervals of Phillips and Likhachev (2011).

A *label* is the earliest time at which the robot can be on a node, in one interval in which nobody else holds that. The
search goes on from the furthest goal that it has reached, and turns back to an earlier one only at a dead end.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import entry, fmax, inner, records, routine, scramble, signed, uniform
from muster.kernels.structs import Struct
from muster.planning.traffic.bookings import OVERLAP_TOLERANCE, STEP, Bookings, free_from, free_until, mark_holders

MOST_LABELS = 1 << 19
ANYWHERE = -1
TIE_BREAK = 1e-6  # a relative change in time that breaks ties, but is too small to prefer a slower way

ARC = records(time="f8", length="f8", goal="i4", lane="i4")  # the time is at a speed of 1
# The robot has to be at the `target` for the time `lead`, then start within the window, and stay for the `duration`.
GOAL = records(
    earliest="f8",
    latest="f8",
    lead="f8",
    duration="f8",
    target="i8",
    is_last="?",  # whether the robot has to be able to stay there for ever
    start="f8",  # an output: the time at which the goal starts
    step="i8",  # an output: the step of the path at which the goal is met
)
LABEL = records(
    time="f8",  # the time from which the robot could go on
    until="f8",  # the end of the safe interval
    key="f8",  # the priority in the queue
    entered="f8",  # when the robot set off toward the node or, if it has just met a goal, the goal's start
    moved="f8",  # the time in motion
    node="i4",
    stage="i4",  # the number of goals met so far
    parent="i4",
    arc="i4",  # the arc by which the robot has come, or -1
    is_beaten="?",
)


class Lanes(Struct):
    """The graph of the lanes that some robots may use."""

    arcs: Array
    arcs_from: Array  # [nodes + 1] the offsets into `arcs`
    to_go: Array  # [targets, nodes] the least time from a node to a target, at a speed of 1


class Search(Struct):
    bookings: Bookings
    labels: Array
    queue: Array  # a heap of labels
    slots: Array  # a hash table of labels, which holds their numbers plus `stamp`
    steps: Array  # the path that was found
    stream: Array
    robot: int = 0
    pace: float = 1.0
    drives_until: float = np.inf
    count: int = 0  # the number of labels
    queued: int = 0
    stamp: int = 1

    @staticmethod
    def of(bookings: Bookings, stream: Array) -> "Search":
        labels, queue = np.empty(MOST_LABELS, LABEL), np.empty(MOST_LABELS, np.int32)
        return Search(bookings, labels, queue, np.zeros(2 * MOST_LABELS, np.int64), np.empty(MOST_LABELS, STEP), stream)


@entry
def find_path(search: Search, lanes: Lanes, goals: Array, node: int, time: float) -> int:
    """Searches from a node that the robot holds at `time`.

    Returns the number of steps, including the one at that node, or 0 if there is no path.
    """
    search.stamp += search.count
    search.count = search.queued = 0
    until = free_until(search.bookings, search.robot, node, time)
    _offer(search, lanes, goals, node, 0, time, until, time, -1, -1)
    while search.queued and search.count < MOST_LABELS - 1:
        number = _pop(search)
        label = search.labels[number]
        if label.stage == len(goals):
            return _write_steps(search, lanes, goals, number)
        if label.arc >= 0 and label.until < np.inf:  # the node's next safe interval is expanded only at this point
            _drive(search, lanes, goals, label.parent, label.arc, label.until)
        if not label.is_beaten:
            _try_the_goal(search, lanes, goals, number)
            for arc in range(lanes.arcs_from[label.node], lanes.arcs_from[label.node + 1]):
                _drive(search, lanes, goals, number, arc, label.time)
    return 0


@inner
def _to_go(search: Search, lanes: Lanes, target: int, node: int) -> float:
    return 0.0 if target == ANYWHERE else lanes.to_go[target, node] * search.pace


@inner
def _try_the_goal(search: Search, lanes: Lanes, goals: Array, number: int) -> None:
    label = search.labels[number]
    goal = goals[label.stage]
    start = fmax(label.time + goal.lead, goal.earliest)
    ends = np.inf if goal.is_last else start + goal.duration
    if (
        _to_go(search, lanes, goal.target, label.node) == 0
        and start <= goal.latest
        and ends <= label.until + OVERLAP_TOLERANCE
    ):
        _offer(search, lanes, goals, label.node, label.stage + 1, start + goal.duration, label.until, start, number, -1)


@routine
def _drive(search: Search, lanes: Lanes, goals: Array, parent: int, number: int, sets_off: float) -> None:
    """Follows an arc into the first safe interval from `sets_off` on that no label has reached sooner."""
    bookings, robot, label, arc = search.bookings, search.robot, search.labels[parent], lanes.arcs[number]
    takes, goal = arc.time * search.pace, goals[label.stage]
    to_go = _to_go(search, lanes, goal.target, arc.goal)
    leaves_by = label.until + OVERLAP_TOLERANCE - (bookings.headway if bookings.following else takes)
    while sets_off < np.inf and to_go < np.inf:
        node_is_free = free_from(bookings, robot, arc.goal, sets_off, takes)
        sets_off = free_from(bookings, robot, arc.lane, node_is_free, takes)
        arrives = sets_off + takes
        if sets_off > leaves_by or arrives > search.drives_until or arrives + to_go > goal.latest + OVERLAP_TOLERANCE:
            return
        if sets_off == node_is_free and sets_off < np.inf:
            until = free_until(bookings, robot, arc.goal, sets_off)
            if _offer(search, lanes, goals, arc.goal, label.stage, arrives, until, sets_off, parent, number):
                return
            sets_off = until


@routine
def _offer(
    search: Search,
    lanes: Lanes,
    goals: Array,
    node: int,
    stage: int,
    time: float,
    until: float,
    entered: float,
    parent: int,
    arc: int,
) -> bool:
    """Adds a label and returns True, unless another label reaches the same interval at least as soon."""
    slot = _slot_of(search, node, stage, until)
    if search.slots[slot] >= search.stamp:
        rival = search.labels[search.slots[slot] - search.stamp]
        if rival.time <= time + OVERLAP_TOLERANCE:
            return False
        rival.is_beaten = True
    if search.count == MOST_LABELS:
        return True
    label = search.labels[search.count]
    label.time, label.until, label.entered = time, until, entered
    label.node, label.stage, label.parent, label.arc = node, stage, parent, arc
    label.is_beaten = False
    label.moved = search.labels[parent].moved + time - entered if arc >= 0 else 0.0
    label.key = time
    if stage < len(goals):
        to_go = _to_go(search, lanes, goals[stage].target, node)
        chance = uniform(search.stream) * (time - entered) if arc >= 0 else 0.0
        label.key = fmax(time + to_go, goals[stage].earliest) + TIE_BREAK * (2 * to_go + label.moved + chance / 2)
    search.slots[slot] = search.stamp + search.count
    _push(search, search.count)
    search.count += 1
    return True


@entry
def mark_those_in_the_way(search: Search, lanes: Lanes, node: int, target: int, time: float, marks: Array) -> None:
    """Sets `marks` for the robots that hold some node of a quickest way just when this robot would want it."""
    while 0 < lanes.to_go[target, node] < np.inf:
        chosen, lowest = 0, np.inf
        for number in range(lanes.arcs_from[node], lanes.arcs_from[node + 1]):
            arc = lanes.arcs[number]
            key = lanes.to_go[target, arc.goal] + arc.time * (1 + TIE_BREAK * uniform(search.stream))
            if key < lowest:
                chosen, lowest = number, key
        takes = lanes.arcs[chosen].time * search.pace
        node = signed(lanes.arcs[chosen].goal)
        mark_holders(search.bookings, search.robot, node, time - takes / 2, time + 2 * takes, marks)
        time += takes


@inner
def _slot_of(search: Search, node: int, stage: int, until: float) -> int:
    """Returns the slot of the hash table that has this interval's label, or else a free slot."""
    ticks = np.uint64(until * 1024) if until < 1e15 else np.uint64(0)
    bits = scramble(np.uint64(node) + (np.uint64(stage) << np.uint64(20)) + (ticks << np.uint64(32)))
    slot = signed(bits & np.uint64(len(search.slots) - 1))
    while search.slots[slot] >= search.stamp:
        label = search.labels[search.slots[slot] - search.stamp]
        if label.node == node and label.stage == stage and label.until == until:
            break
        slot = (slot + 1) & (len(search.slots) - 1)
    return slot


@inner
def _comes_first(search: Search, one: int, other: int) -> bool:
    a, b = search.labels[one], search.labels[other]
    return a.stage > b.stage or (a.stage == b.stage and a.key < b.key)


@inner
def _push(search: Search, number: int) -> None:
    queue, at = search.queue, search.queued
    search.queued += 1
    while at and _comes_first(search, number, queue[(at - 1) >> 1]):
        queue[at] = queue[(at - 1) >> 1]
        at = (at - 1) >> 1
    queue[at] = number


@inner
def _pop(search: Search) -> int:
    search.queued -= 1
    queue, first, last = search.queue, search.queue[0], search.queue[search.queued]
    at, child = 0, 1
    while child < search.queued:
        child += child + 1 < search.queued and _comes_first(search, queue[child + 1], queue[child])
        if not _comes_first(search, queue[child], last):
            break
        queue[at] = queue[child]
        at, child = child, 2 * child + 1
    queue[at] = last
    return signed(first)


@inner
def _write_steps(search: Search, lanes: Lanes, goals: Array, last: int) -> int:
    count, number = 1, last
    while number >= 0:
        count += search.labels[number].arc >= 0
        number = search.labels[number].parent
    at, leave, number = count - 1, np.inf, last
    while number >= 0:
        label, step = search.labels[number], search.steps[at]
        step.node, step.leave = label.node, leave
        if label.arc >= 0:
            step.entered, step.arrive = label.entered, label.time
            step.lane, step.length = lanes.arcs[label.arc].lane, lanes.arcs[label.arc].length
            at, leave = at - 1, label.entered
        elif label.parent >= 0:
            goals[label.stage - 1].start = label.entered
            goals[label.stage - 1].step = at
        number = label.parent
    return count
