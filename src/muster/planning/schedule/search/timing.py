"""Time propagation: keeps the times of the stops up to date as routes change.

A stop has a time on each of three sides: EARLIEST, LATEST and TAIL (see `routes.py`). Each is the longest path to the
stop along legs and links, so one piece of code serves all three.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, inner, records, routine, signed
from muster.kernels.sets import add
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.instance import BACKWARD, FORWARD, has_links, links_of
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import (
    EARLIEST,
    LATEST,
    TAIL,
    Routes,
    following,
    gap_of,
    is_planned,
    leaving,
    remove_visits,
    start_time,
    visits_at,
)

# A time that rises by less than this share of itself has only been rounded.
ROUNDING = 4e-15
# Times that keep rising go round a circle. That is certain long before each stop's time has risen MOST_RISES times, or
# the stop that set them off has come round MOST_LAPS times.
MOST_RISES, MOST_LAPS = 32, 3

# An entry of the journal holds the time and the cause that a stop had on one side before it was delayed.
ENTRY = records(time="f8", stop="u4", cause="u4", side="u4")


class Propagation(Struct):
    """Some routes, with the working space that timing them needs."""

    problem: Problem
    routes: Routes
    prices: pricing.Prices
    queue: Array  # a ring of the stops that have yet to pass their time on
    is_queued: Array
    journal: Array  # the times that were replaced, for `undo`
    stale: Array  # [sides, stops] lists of the stops whose times may have become too tight
    is_stale: Array  # [sides, stops]
    stale_counts: Array  # [sides]
    first: int = 0  # the position of the queue's first stop
    last: int = 0  # the position after its last stop
    entries: int = 0  # the number of entries in the journal

    @staticmethod
    def of(routes: Routes, prices: pricing.Prices) -> "Propagation":
        stops, sides = len(routes.stops), TAIL + 1
        return Propagation(
            problem=prices.problem,
            routes=routes,
            prices=prices,
            queue=np.zeros(1 << stops.bit_length(), np.uint32),
            is_queued=np.zeros(stops, bool),
            journal=np.empty(MOST_RISES * stops, ENTRY),
            stale=np.zeros((sides, stops), np.uint32),
            is_stale=np.zeros((sides, stops), bool),
            stale_counts=np.zeros(sides, np.int64),
        )


@inner
def direction_of(side: int) -> int:
    return FORWARD if side == EARLIEST else BACKWARD


@inner
def _reached_from(timing: Propagation, side: int, origin: Record, goal: Record) -> float:
    """Returns the time that the visit `origin` allows its neighbour `goal`, on one side."""
    leaves = leaving(timing.routes, side, origin.stop)
    first = origin if side == EARLIEST else goal
    if (origin.phase == goal.phase) & (first.calls == 0):
        return leaves + first.travel
    number = (goal if side == EARLIEST else origin).beside[BACKWARD]
    return hooks.cross_leg(timing.problem, timing.routes, side, number, leaves)


@inner
def bound_by_links(problem: Problem, routes: Routes, side: int, stop: int) -> tuple[float, int]:
    """Returns the time that a stop's own limit and its links allow, and the stop that causes it."""
    instance = routes.instance
    time, cause = hooks.own_limit(problem, routes, side, stop), stop
    if has_links(instance):
        for index in links_of(instance, stop, 1 - direction_of(side)):
            link = instance.links.entries[index]
            if is_planned(routes, link.other) and leaving(routes, side, link.other) + gap_of(routes, link) > time:
                time = leaving(routes, side, link.other) + gap_of(routes, link)
                cause = signed(link.other)
    return time, cause


@inner
def _bound_by_neighbours(timing: Propagation, side: int, stop: int, ignored: int) -> tuple[float, int]:
    routes = timing.routes
    time, cause = bound_by_links(timing.problem, routes, side, stop)
    for number in visits_at(routes, stop):
        visit = routes.visits[number]
        before = routes.visits[visit.beside[1 - direction_of(side)]]
        if before.stop != stop and number != ignored:
            ready = _reached_from(timing, side, before, visit)
            if ready > time:
                time = ready
                cause = signed(before.stop)
    return hooks.allowed_time(timing.problem, routes, side, stop, time), cause


@routine
def recompute_time(timing: Propagation, side: int, stop: int) -> None:
    """Works a stop's time out from those of its neighbours."""
    time, cause = _bound_by_neighbours(timing, side, stop, -1)
    timing.routes.stops[stop].times[side] = time
    timing.routes.stops[stop].causes[side] = cause


@routine
def bound_by_others(timing: Propagation, side: int, visit: int) -> float:
    """Returns the time that a visit's stop would have without the route of that visit's robot."""
    return _bound_by_neighbours(timing, side, timing.routes.visits[visit].stop, visit)[0]


@inner
def enqueue(timing: Propagation, stop: int) -> None:
    if not timing.is_queued[stop]:
        timing.is_queued[stop] = True
        timing.queue[np.uint64(timing.last & (len(timing.queue) - 1))] = stop
        timing.last += 1


@inner
def _queued(timing: Propagation, position: int) -> int:
    return signed(timing.queue[np.uint64(position & (len(timing.queue) - 1))])


@inner
def _dequeue(timing: Propagation) -> int:
    stop = _queued(timing, timing.first)
    timing.first += 1
    timing.is_queued[stop] = False
    return stop


@inner
def _empty_queue(timing: Propagation) -> None:
    while timing.first < timing.last:
        _dequeue(timing)


@routine
def propagate(timing: Propagation, side: int, ceiling: float) -> float:
    """Delays all that the queued stops hold up, and returns what that costs.

    It gives up, with an infinite cost, at the `ceiling`, at a stop that has no room left, or when the times go round.
    """
    routes, instance = timing.routes, timing.routes.instance
    direction = direction_of(side)
    # When one stop sets it all off, any circle leads through that one.
    origin = _queued(timing, timing.first) if timing.last == timing.first + 1 else -1
    laps = 0
    cost = 0.0
    while timing.first < timing.last:
        stop = _dequeue(timing)
        if stop == origin:
            laps += 1
        has_room = leaving(routes, EARLIEST, stop) + routes.stops[stop].times[LATEST] <= 0
        if laps > MOST_LAPS or cost > ceiling or cost == np.inf or not has_room:
            _empty_queue(timing)
            return np.inf
        for number in visits_at(routes, stop):
            visit = routes.visits[number]
            after = routes.visits[visit.beside[direction]]
            if after.stop != stop:
                cost += _delay(timing, side, after.stop, _reached_from(timing, side, visit, after), stop)
        if has_links(instance):
            for index in links_of(instance, stop, direction):
                link = instance.links.entries[index]
                if is_planned(routes, link.other):
                    cost += _delay(timing, side, link.other, leaving(routes, side, stop) + gap_of(routes, link), stop)
    return cost


@inner
def _delay(timing: Propagation, side: int, stop: int, time: float, cause: int) -> float:
    """Raises a stop's time to `time` if that is later, notes it in the journal, and returns what the delay costs."""
    state = timing.routes.stops[stop]
    before = state.times[side]
    if not time - before > ROUNDING * (abs(time) + timing.routes.instance.units.time):
        return 0.0
    if timing.entries == len(timing.journal):
        return np.inf
    entry = timing.journal[np.uint64(timing.entries)]
    entry.side = side
    entry.stop = stop
    entry.time = before
    entry.cause = state.causes[side]
    timing.entries += 1
    time = hooks.allowed_time(timing.problem, timing.routes, side, stop, time)
    state.times[side] = time
    state.causes[side] = cause
    add(timing.routes.touched.stops, stop)
    enqueue(timing, stop)
    if side != EARLIEST or not pricing.delays_cost(timing.prices):
        return 0.0
    return pricing.cost_of_starting(timing.prices, stop, time) - pricing.cost_of_starting(timing.prices, stop, before)


@inner
def undo(timing: Propagation) -> None:
    """Takes back the delays since the journal was last emptied."""
    for index in range(timing.entries - 1, -1, -1):
        entry = timing.journal[index]
        timing.routes.stops[entry.stop].times[entry.side] = entry.time
        timing.routes.stops[entry.stop].causes[entry.side] = entry.cause
    timing.entries = 0


@routine
def waits_for_itself(timing: Propagation, task: int) -> bool:
    """Says whether a task is in a deadlock. Stops that take no time can form one without any time rising."""
    routes, instance = timing.routes, timing.routes.instance
    now = start_time(routes, task)
    rounding = ROUNDING * (abs(now) + instance.units.time)
    if routes.stops[task].duration > 2 * rounding and not has_links(instance):
        return False
    enqueue(timing, task)
    found = False
    position = timing.first
    while position < timing.last:
        stop = _queued(timing, position)
        position += 1
        for visit in visits_at(routes, stop):
            other = routes.visits[following(routes, visit)].stop
            if other != stop and start_time(routes, other) <= now + rounding:
                found |= other == task
                enqueue(timing, other)
        for index in links_of(instance, stop, FORWARD):
            link = instance.links.entries[index]
            if link.orders and is_planned(routes, link.other) and start_time(routes, link.other) <= now + rounding:
                found |= link.other == task
                enqueue(timing, link.other)
    _empty_queue(timing)
    return found


@inner
def mark_stale(timing: Propagation, side: int, stop: int) -> None:
    if not timing.is_stale[side, stop]:
        timing.is_stale[side, stop] = True
        timing.stale[side, timing.stale_counts[side]] = stop
        timing.stale_counts[side] += 1


@routine
def mark_beside(timing: Propagation, visit: int) -> None:
    """Marks as stale the stops whose times come straight from this visit."""
    visits = timing.routes.visits
    for side in range(hooks.sides(timing.problem)):
        mark_stale(timing, side, visits[visits[visit].beside[direction_of(side)]].stop)


@routine
def forget_stale(timing: Propagation) -> None:
    for side in range(TAIL + 1):
        for index in range(timing.stale_counts[side]):
            timing.is_stale[side, timing.stale[side, index]] = False
        timing.stale_counts[side] = 0


@routine
def take_out(timing: Propagation, task: int) -> None:
    """Removes a task from its routes. `refresh` then mends the times."""
    instance = timing.routes.instance
    for visit in visits_at(timing.routes, task):
        mark_beside(timing, visit)
    for side in range(hooks.sides(timing.problem) if has_links(instance) else 0):
        for index in links_of(instance, task, direction_of(side)):
            mark_stale(timing, side, instance.links.entries[index].other)
    remove_visits(timing.routes, task)
    mate = hooks.next_mate(timing.problem, task)
    while mate != task:  # touching the mates lets `drop_stranded` look at them
        add(timing.routes.touched.stops, mate)
        mate = hooks.next_mate(timing.problem, mate)


@routine
def refresh(timing: Propagation) -> bool:
    """Works out anew the stale times and all that they held in place, and says whether the plan is still possible."""
    sides = hooks.sides(timing.problem)
    for side in range(sides):
        _reset_stale(timing, side)
    is_possible = True
    for side in range(sides):
        for index in range(timing.stale_counts[side]):
            stop = timing.stale[side, index]
            if is_planned(timing.routes, stop):
                recompute_time(timing, side, stop)
                enqueue(timing, stop)
        timing.entries = 0
        is_possible &= propagate(timing, side, np.inf) < np.inf
    forget_stale(timing)
    return is_possible


@inner
def _reset_stale(timing: Propagation, side: int) -> None:
    """Puts the stale stops back to their own limits, and makes stale those that they are the cause of."""
    routes, instance = timing.routes, timing.routes.instance
    direction = direction_of(side)
    position = 0
    while position < timing.stale_counts[side]:
        stop = timing.stale[side, position]
        position += 1
        routes.stops[stop].times[side] = hooks.own_limit(timing.problem, routes, side, stop)
        add(routes.touched.stops, stop)
        for visit in visits_at(routes, stop):
            other = routes.visits[routes.visits[visit].beside[direction]].stop
            if routes.stops[other].causes[side] == stop:
                mark_stale(timing, side, other)
        if has_links(instance):
            for index in links_of(instance, stop, direction):
                linked = instance.links.entries[index].other
                if routes.stops[linked].causes[side] == stop:
                    mark_stale(timing, side, linked)
