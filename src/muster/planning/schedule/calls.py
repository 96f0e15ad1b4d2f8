"""Calls at chargers and depots. They are no stops of their own, but part of the leg that they lie on."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, records, routine, signed
from muster.kernels.sets import add
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.roads import distance, passable
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import EARLIEST, TAIL, Routes, add_detour, following
from muster.problems.schedule.rules.batteries import Charger

# A depot has the pace of a swap, which is 0.
STATION = records(duration="f8", pace="f8", place="u4", plugs="u4", is_charger="?")
GRACE = 1e-10  # by which a robot may miss its booking, since times are rounded
CALLS_FOR_A_TASK, SPARE_CALLS, MOST_CALLS = 8, 24, 4000  # room in a route, for its share of the tasks


class Stations(Struct):
    table: Array
    is_open_to: Array  # [R, stations]
    taken_until: Array  # the end of each charge that is going on, or of an outage for each of its plugs,
    taken: Array  # and its station
    is_uniform: bool  # all chargers are equally fast, and have plugs for all

    @staticmethod
    def of(roster: Roster, places: Array) -> "Stations":
        table = np.zeros(len(roster.stations), STATION)
        is_open_to = np.zeros((len(roster.states), len(table)), bool)
        for number, station in enumerate(roster.stations):
            if isinstance(station, Charger):
                table[number] = station.duration, 1 / (station.rate or np.inf), 0, station.plugs or 0, True
            table["duration"][number] = station.duration
            is_open_to[:, number] = [roster.is_open_to(station, state) for state in roster.states]
        table["place"] = places
        numbers = {each.name: n for n, each in enumerate(roster.stations) if isinstance(each, Charger)}
        states = roster.past.states.values()
        taken = [(state.since, numbers[state.plugged_in]) for state in states if state.plugged_in in numbers]
        for name, number in numbers.items():
            if (back := roster.past.day.back_in_service("charger", name)) > roster.origin:
                table["plugs"][number] = table["plugs"][number] or len(states)
                taken += [(back, number)] * int(table["plugs"][number])
        return Stations(
            table,
            is_open_to,
            np.array([until - roster.origin for until, _ in taken], float),
            np.array([number for _, number in taken], np.int64),
            is_uniform=len(set(table["pace"][table["is_charger"]])) <= 1 and not table["plugs"].any(),
        )

    def most_calls(self, tasks: int) -> int:
        if not len(self.table):
            return 0
        share = -(-tasks // max(self.is_open_to.any(1).sum(), 1))
        return int(min(CALLS_FOR_A_TASK * share + SPARE_CALLS, MOST_CALLS))

    def allows(self, draft: Draft) -> bool:
        if not all(self.is_open_to[call.robot, call.station] for call in draft.calls):
            return False
        for station in np.flatnonzero(self.table["plugs"]):
            spans = [(each.booked, each.booked + each.duration) for each in draft.calls if each.station == station]
            spans += [(-np.inf, until) for until in self.taken_until[self.taken == station]]
            begins, ends = np.reshape(spans, (-1, 2)).T
            present = (begins <= begins[:, None]) & (begins[:, None] + 5 * GRACE < ends)
            if (present.sum(1)[begins > -np.inf] > self.table["plugs"][station]).any():
                return False
        return True

    def write(self, draft: Draft, routes: Routes) -> None:
        """A draft's calls, as far as their legs are there. `attach` then makes them count."""
        for call in draft.calls:
            state, route = routes.stops[call.after], routes.robots[call.robot]
            seats = range(state["first_seat"], state["first_seat"] + state["size"])
            visit = next((seat for seat in seats if routes.visits["robot"][seat] == call.robot), None)
            if visit is not None and route["call_rows"] < routes.instance.most_calls:
                station = self.table[call.station]
                booked = call.booked if station["plugs"] else -np.inf
                row = 0, 0, call.duration, booked, visit, station["place"], call.station, False
                routes.calls[call.robot, route["call_rows"]] = row
                route["call_rows"] += 1


@inner
def exist(stations: Stations) -> bool:
    return len(stations.table) > 0


@routine
def attach(routes: Routes, robot: int) -> None:
    """Measures a route's rows of calls, and puts them on their legs. Those must have none yet."""
    instance, route = routes.instance, routes.robots[robot]
    profile = instance.robots[robot].profile
    place = 0
    for row in range(route.call_rows):
        call = routes.calls[robot, row]
        visit = routes.visits[call.visit]
        if visit.calls == 0:
            visit.calls = row + 1
            place = signed(instance.stops[visit.stop].exit)
        goal = instance.stops[routes.visits[following(routes, call.visit)].stop].place
        call.length = distance(instance.roads, profile, place, call.place)
        call.onward = distance(instance.roads, profile, call.place, goal)
        call.is_last = row + 1 == route.call_rows or routes.calls[robot, row + 1].visit != call.visit
        add_detour(routes, robot, call.length)
        if call.is_last:
            add_detour(routes, robot, call.onward - passable(instance.roads, visit.length))
        place = signed(call.place)
        add(routes.touched.stops, visit.stop)
    route.calls = route.call_rows


@inner
def rows_of(routes: Routes, number: int) -> range:
    """Of the calls on the leg that a visit begins."""
    visit = routes.visits[number]
    first = last = signed(visit.calls) - 1
    while visit.calls and not routes.calls[visit.robot, last].is_last:
        last += 1
    return range(first, last + 1 if visit.calls else first)


@inner
def last_stretch(routes: Routes, number: int) -> float:
    """The length of a leg after its calls."""
    visit = routes.visits[number]
    length = visit.length
    for row in rows_of(routes, number):
        length = routes.calls[visit.robot, row].onward
    return length


@routine
def cross(routes: Routes, side: int, number: int, time: float) -> float:
    """Carries a time over a leg's calls and the ways to them: forward from its start, or back from the last."""
    robot = routes.visits[number].robot
    pace, rows = routes.instance.robots[robot].pace, rows_of(routes, number)
    for step in range(len(rows)):
        call = routes.calls[robot, rows.start + step if side == EARLIEST else rows.stop - 1 - step]
        if side == EARLIEST:
            time = fmax(time + call.length * pace, call.booked) + call.duration
            continue
        if side != TAIL and call.booked > -np.inf:
            time = fmax(time, -(call.booked + call.duration + GRACE))
        time += call.duration + call.length * pace
    return time
