"""Keeps the earliest starts and latest finishes true as routes change.

Each is the longest path to its stop along legs and lags. Seen backward, a latest finish is an earliest start, so one
piece of code serves both sides.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, records, routine, signed
from muster.planning.problem import BACKWARD, FORWARD, Problem
from muster.planning.routing.costs import Aim, cost_of_starting
from muster.planning.routing.legs import cross, leg_beside
from muster.planning.routing.routes import Routes, remove_visits

# A time that rises by less than this share of itself has only been rounded.
ROUNDING = 4e-15
# Times that keep rising go round a circle. That is certain long before each has risen this often.
MOST_RISES, MOST_LAPS = 32, 3

ENTRY = records(time="f8", stop="u4", cause="u4", side="u4")
COUNTS = records(first="i8", queued="i8", entries="i8")


class Timer(NamedTuple):
    """Working space."""

    counts: Array  # [1]
    queue: Array  # a ring of the stops that have yet to pass their time on
    is_queued: Array
    journal: Array  # the times that were replaced, for `undo`
    stale: Array  # [2, stops] those whose times may have become too tight
    is_stale: Array  # [2, stops]
    stale_counts: Array  # [2]

    @staticmethod
    def of(problem: Problem) -> "Timer":
        stops = len(problem.stops)
        queue = np.zeros(1 << stops.bit_length(), np.uint32), np.zeros(stops, bool)
        stale = np.zeros((2, stops), np.uint32), np.zeros((2, stops), bool), np.zeros(2, np.int64)
        return Timer(np.zeros(1, COUNTS), *queue, np.zeros(MOST_RISES * stops, ENTRY), *stale)


@inner
def own_limit(problem: Problem, side: int, stop: int) -> float:
    return problem.stops[stop].release if side == FORWARD else -problem.stops[stop].deadline


@inner
def finish(problem: Problem, routes: Routes, side: int, stop: int) -> float:
    return routes.times[side, stop] + problem.stops[stop].duration


@inner
def has_room(problem: Problem, routes: Routes, stop: int) -> bool:
    return finish(problem, routes, FORWARD, stop) + routes.times[BACKWARD, stop] <= 0


@inner
def bound_by_lags(problem: Problem, routes: Routes, side: int, stop: int) -> tuple[float, int]:
    """The time that a stop's own limit and its lags allow, and the cause of it."""
    time, cause, incoming = own_limit(problem, side, stop), signed(stop), problem.links[1 - side]
    for link in incoming.entries[incoming.bounds[stop] : incoming.bounds[stop + 1]]:
        if routes.sizes[link.other] and finish(problem, routes, side, link.other) + link.gap > time:
            time, cause = finish(problem, routes, side, link.other) + link.gap, signed(link.other)
    return time, cause


@inner
def take_time(problem: Problem, routes: Routes, side: int, stop: int) -> None:
    """Works a stop's time out from those of its neighbours."""
    time, cause = bound_by_lags(problem, routes, side, stop)
    first = problem.stops[stop].first_seat
    for visit in range(first, first + routes.sizes[stop]):
        before = routes.beside[1 - side, visit]
        if before != visit:
            other = routes.visits[before].stop
            ready = cross(
                problem, side, leg_beside(problem, routes, side, before), finish(problem, routes, side, other)
            )
            if ready > time:
                time, cause = ready, signed(other)
    routes.times[side, stop], routes.causes[side, stop] = time, cause


@inner
def enqueue(timer: Timer, stop: int) -> None:
    if not timer.is_queued[stop]:
        counts = timer.counts[0]
        timer.queue[(counts.first + counts.queued) & (len(timer.queue) - 1)], timer.is_queued[stop] = stop, True
        counts.queued += 1


@inner
def _dequeue(timer: Timer) -> int:
    counts = timer.counts[0]
    stop = timer.queue[counts.first]
    counts.first, counts.queued, timer.is_queued[stop] = (
        (counts.first + 1) & (len(timer.queue) - 1),
        counts.queued - 1,
        False,
    )
    return stop


@inner
def pass_on(problem: Problem, routes: Routes, timer: Timer, side: int, aim: Aim, ceiling: float) -> float:
    """Delays all that the queued stops hold up, and returns what that costs.

    It gives up, with an infinite cost, at the `ceiling`, at a stop that has no room left, or when the times go round.
    """
    cost, laps, outgoing = 0.0, 0, problem.links[side]
    # When one stop sets it all off, any circle leads through that one.
    origin = signed(timer.queue[timer.counts[0].first]) if timer.counts[0].queued == 1 else -1
    while timer.counts[0].queued:
        stop = _dequeue(timer)
        laps = laps + 1 if stop == origin else laps
        if laps > MOST_LAPS or cost > ceiling or not has_room(problem, routes, stop):
            cost = np.inf
        if cost == np.inf:
            continue
        leaves, first = finish(problem, routes, side, stop), problem.stops[stop].first_seat
        for visit in range(first, first + routes.sizes[stop]):
            after = routes.beside[side, visit]
            if after != visit:
                time = cross(problem, side, leg_beside(problem, routes, side, visit), leaves)
                cost += _delay(problem, routes, timer, aim, Delay(side, routes.visits[after].stop, time, stop))
        for link in outgoing.entries[outgoing.bounds[stop] : outgoing.bounds[stop + 1]]:
            if routes.sizes[link.other]:
                cost += _delay(problem, routes, timer, aim, Delay(side, link.other, leaves + link.gap, stop))
    return cost


class Delay(NamedTuple):
    side: int
    stop: int
    time: float
    cause: int


@inner
def _delay(problem: Problem, routes: Routes, timer: Timer, aim: Aim, delay: Delay) -> float:
    side, stop, time, cause = delay
    before, counts = routes.times[side, stop], timer.counts[0]
    if not time - before > ROUNDING * (abs(time) + problem.units.time):
        return 0.0
    if counts.entries == len(timer.journal):
        return np.inf
    entry = timer.journal[counts.entries]
    entry.side, entry.stop, entry.time, entry.cause = side, stop, before, routes.causes[side, stop]
    counts.entries += 1
    routes.times[side, stop], routes.causes[side, stop] = time, cause
    enqueue(timer, stop)
    if side == BACKWARD:
        return 0.0
    return cost_of_starting(problem, aim, stop, time) - cost_of_starting(problem, aim, stop, before)


@inner
def undo(routes: Routes, timer: Timer) -> None:
    """Takes back the delays since the journal was last emptied."""
    for index in range(timer.counts[0].entries - 1, -1, -1):
        entry = timer.journal[index]
        routes.times[entry.side, entry.stop], routes.causes[entry.side, entry.stop] = entry.time, entry.cause
    timer.counts[0].entries = 0


@inner
def waits_for_itself(problem: Problem, routes: Routes, timer: Timer, task: int) -> bool:
    """Stops that take no time can wait for each other in a circle without any time rising."""
    now, outgoing, counts = routes.times[FORWARD, task], problem.links[FORWARD], timer.counts[0]
    now += ROUNDING * (abs(now) + problem.units.time)
    enqueue(timer, task)
    found, looked_at = False, 0
    while looked_at < counts.queued:
        stop = timer.queue[(counts.first + looked_at) & (len(timer.queue) - 1)]
        looked_at, first = looked_at + 1, problem.stops[stop].first_seat
        for visit in range(first, first + routes.sizes[stop]):
            other = routes.visits[routes.beside[FORWARD, visit]].stop
            if other != stop and routes.times[FORWARD, other] <= now:
                found |= other == task
                enqueue(timer, other)
        for link in outgoing.entries[outgoing.bounds[stop] : outgoing.bounds[stop + 1]]:
            if link.orders and routes.sizes[link.other] and routes.times[FORWARD, link.other] <= now:
                found |= link.other == task
                enqueue(timer, link.other)
    while counts.queued:
        _dequeue(timer)
    return found


@inner
def mark_stale(timer: Timer, side: int, stop: int) -> None:
    if not timer.is_stale[side, stop]:
        timer.stale[side, timer.stale_counts[side]], timer.is_stale[side, stop] = stop, True
        timer.stale_counts[side] += 1


@routine
def take_out(problem: Problem, routes: Routes, timer: Timer, task: int) -> None:
    """Removes a task from its routes. `refresh` then mends the times."""
    first = problem.stops[task].first_seat
    for side in range(2):
        outgoing = problem.links[side]
        for visit in range(first, first + routes.sizes[task]):
            mark_stale(timer, side, routes.visits[routes.beside[side, visit]].stop)
        for link in outgoing.entries[outgoing.bounds[task] : outgoing.bounds[task + 1]]:
            mark_stale(timer, side, link.other)
    remove_visits(problem, routes, task)


@routine
def refresh(problem: Problem, routes: Routes, timer: Timer, aim: Aim) -> bool:
    """Works out anew the stale times and all that they held in place, and says whether the plan is still possible."""
    for side in range(2):
        _loosen(problem, routes, timer, side)
    possible = True
    for side in range(2):
        for stop in timer.stale[side, : timer.stale_counts[side]]:
            timer.is_stale[side, stop] = False
            if routes.sizes[stop]:
                take_time(problem, routes, side, stop)
                enqueue(timer, stop)
        timer.stale_counts[side] = timer.counts[0].entries = 0
        possible &= pass_on(problem, routes, timer, side, aim, np.inf) < np.inf
    return possible


@inner
def _loosen(problem: Problem, routes: Routes, timer: Timer, side: int) -> None:
    """Puts the stale stops back to their own limits, and makes stale those that they are the cause of."""
    outgoing, looked_at = problem.links[side], 0
    while looked_at < timer.stale_counts[side]:
        stop, looked_at = timer.stale[side, looked_at], looked_at + 1
        routes.times[side, stop], first = own_limit(problem, side, stop), problem.stops[stop].first_seat
        for visit in range(first, first + routes.sizes[stop]):
            other = routes.visits[routes.beside[side, visit]].stop
            if routes.causes[side, other] == stop:
                mark_stale(timer, side, other)
        for link in outgoing.entries[outgoing.bounds[stop] : outgoing.bounds[stop + 1]]:
            if routes.causes[side, link.other] == stop:
                mark_stale(timer, side, link.other)
