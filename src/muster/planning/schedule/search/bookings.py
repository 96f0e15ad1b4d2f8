"""When a charger with few plugs has one free. A call there is held to the time at which it was booked."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, routine
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule.calls import Stations
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.routes import Routes


class Bookings(Struct):
    """For each station, the times at which a robot comes or goes, in order."""

    times: Array  # [stations, events]
    changes: Array  # [stations, events] 1 or -1
    counts: Array  # [stations]

    @staticmethod
    def of(stations: Stations, instance: Instance) -> "Bookings":
        count = len(stations.table)
        most = 2 * (len(instance.robots) * instance.most_calls + len(stations.taken)) + 2
        shape = count, most if stations.table["plugs"].any() else 0
        return Bookings(np.empty(shape), np.empty(shape, np.int64), np.zeros(count, np.int64))


@routine
def gather(bookings: Bookings, stations: Stations, routes: Routes, without: int) -> None:
    """Those of all robots but one."""
    for station in range(len(bookings.counts)):
        bookings.counts[station] = 0
    if bookings.times.shape[1] == 0:
        return
    for index, station in enumerate(stations.taken):
        _book(bookings, station, -np.inf, stations.taken_until[index])
    for robot in range(len(routes.robots)):
        for row in range(routes.robots[robot].call_rows if robot != without else 0):
            call = routes.calls[robot, row]
            if call.station >= 0 and call.booked > -np.inf:
                _book(bookings, call.station, call.booked, call.booked + call.duration)


@routine
def _book(bookings: Bookings, station: int, begins: float, ends: float) -> None:
    count = bookings.counts[station]
    insert_sorted(bookings.changes[station], bookings.times[station], count, 1, begins)
    insert_sorted(bookings.changes[station], bookings.times[station], count + 1, -1, ends)
    bookings.counts[station] = count + 2


@inner
def next_free(bookings: Bookings, station: int, plugs: int, time: float) -> tuple[float, float]:
    """The first span from that time on in which a plug is free."""
    present = 0
    for index in range(bookings.counts[station] if plugs else 0):
        at = bookings.times[station, index]
        was_free = present < plugs
        present += bookings.changes[station, index]
        if was_free and present >= plugs and at > time:
            return time, at
        if not was_free:
            time = fmax(time, at)
    return time, np.inf
