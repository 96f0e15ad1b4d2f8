"""Finds when a station has a plug or a dock free. A call there is held to the time at which it was booked."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, fmax, fmin, inner, routine
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.routes import EARLIEST, Routes, is_planned, leaving, start_time, visits_at
from muster.planning.schedule.stations.table import GRACE, Stations


class Bookings(Struct):
    """For each pool, the times at which somebody comes or goes, in order."""

    stations: Stations
    times: Array  # [pools, events]
    changes: Array  # [pools, events] the change in the number of units that are taken
    counts: Array  # [pools] the number of events

    @staticmethod
    def of(stations: Stations, instance: Instance) -> "Bookings":
        holders = len(instance.robots) * instance.most_calls + len(stations.taken) + len(stations.users)
        shape = len(stations.rooms), 2 * holders + 2
        return Bookings(stations, np.empty(shape), np.empty(shape, np.int64), np.zeros(shape[0], np.int64))


@routine
def gather(bookings: Bookings, routes: Routes, without: int, since: float) -> None:
    """Collects the bookings of all robots but the one `without`. Calls that are over by `since` are skipped."""
    stations = bookings.stations
    for pool in range(len(bookings.counts)):
        bookings.counts[pool] = 0
    for taken in stations.taken:
        _book(bookings, taken.pool, taken.count, -np.inf, taken.until)
    for robot in range(len(routes.robots) if len(stations.rooms) else 0):
        for row in range(routes.robots[robot].call_rows if robot != without else 0):
            call = routes.calls[robot, row]
            if call.station >= 0 and call.booked + call.duration > since:
                for pool in _pools_of(stations.table[call.station]):
                    _book(bookings, pool, stations.needs[call.station, pool], call.booked, call.booked + call.duration)
    for task in stations.users:
        if is_planned(routes, task) and not _is_done_by(routes, task, without):
            for pool, need in enumerate(stations.task_needs[task]):
                _book(bookings, pool, need, start_time(routes, task), leaving(routes, EARLIEST, task))


@inner
def _pools_of(station: Record) -> range:
    return range(station.pools[0], station.pools[1])


@inner
def _is_done_by(routes: Routes, task: int, robot: int) -> bool:
    is_found = False
    for visit in visits_at(routes, task):
        is_found |= routes.visits[visit].robot == robot
    return is_found


@routine
def _book(bookings: Bookings, pool: int, need: int, begins: float, ends: float) -> None:
    count = bookings.counts[pool]
    if need == 0:
        return
    insert_sorted(bookings.changes[pool], bookings.times[pool], count, need, begins)
    insert_sorted(bookings.changes[pool], bookings.times[pool], count + 1, -need, ends)
    bookings.counts[pool] = count + 2


@routine
def next_free(bookings: Bookings, number: int, time: float) -> tuple[float, float]:
    """Returns the first span from `time` on in which station `number` could take a call, or else infinities."""
    stations = bookings.stations
    station = stations.table[number]
    begins = fmax(time, station.opens)
    while begins < np.inf and begins + station.duration <= station.closes:
        soonest, ends = begins, station.closes
        for pool in _pools_of(station):
            if stations.needs[number, pool]:
                since, until = _next_room(bookings, pool, stations.rooms[pool] - stations.needs[number, pool], begins)
                soonest = fmax(soonest, since)
                ends = fmin(ends, until)
        if soonest == begins and ends - begins >= station.duration:
            return begins, ends
        if soonest == begins and ends <= begins:
            break
        begins = soonest if soonest > begins else ends
    return np.inf, np.inf


@inner
def _next_room(bookings: Bookings, pool: int, most: int, time: float) -> tuple[float, float]:
    """Returns the first span from `time` on in which the others hold at most `most` units of a pool."""
    held = 0
    for index in range(bookings.counts[pool]):
        at = bookings.times[pool, index]
        was_free = held <= most
        held += bookings.changes[pool, index]
        if was_free and held > most and at > time:
            return time, at
        if not was_free:
            time = fmax(time, at)
    return time, np.inf


@routine
def has_lost_a_booking(stations: Stations, routes: Routes, robot: int) -> bool:
    """Says whether a task has moved into the time of one of a robot's calls, and overbooks that station."""
    for row in range(routes.robots[robot].call_rows):
        call = routes.calls[robot, row]
        for task in stations.users:
            if call.station >= 0 and is_planned(routes, task):
                time = fmax(call.booked, start_time(routes, task)) + 5 * GRACE
                overlaps = time < fmin(call.booked + call.duration, leaving(routes, EARLIEST, task))
                if overlaps and _is_crowded(stations, routes, call.station, time):
                    return True
    return False


@routine
def _is_crowded(stations: Stations, routes: Routes, number: int, time: float) -> bool:
    """Says whether some pool of a station is overbooked at that time."""
    for pool in _pools_of(stations.table[number]):
        held = 0
        for taken in stations.taken:
            held += taken.count if taken.pool == pool and time < taken.until else 0
        for task in stations.users:
            if is_planned(routes, task) and start_time(routes, task) <= time < leaving(routes, EARLIEST, task):
                held += stations.task_needs[task, pool]
        for robot in range(len(routes.robots)):
            for row in range(routes.robots[robot].call_rows):
                call = routes.calls[robot, row]
                if call.station >= 0 and call.booked <= time < call.booked + call.duration:
                    held += stations.needs[call.station, pool]
        if stations.needs[number, pool] and held > stations.rooms[pool]:
            return True
    return False
