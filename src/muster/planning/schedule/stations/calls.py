"""Calls at chargers and depots. They are no stops of their own, but part of the leg that they lie on."""

from muster.kernels.compiled import fmax, inner, routine, signed
from muster.kernels.sets import add
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.legs import travel_time
from muster.planning.schedule.roads import distance, passable
from muster.planning.schedule.routes import EARLIEST, TAIL, Routes, add_detour, following
from muster.planning.schedule.stations.table import GRACE, Stations


def write(draft: Draft, routes: Routes) -> None:
    """Writes a draft's calls into the routes, as far as their legs exist. `attach` then makes them count."""
    for call in draft.calls:
        state, route = routes.stops[call.after], routes.robots[call.robot]
        seats = range(state["first_seat"], state["first_seat"] + state["size"])
        visit = next((seat for seat in seats if routes.visits["robot"][seat] == call.robot), None)
        if visit is not None and route["call_rows"] < routes.instance.most_calls:
            row = routes.calls[call.robot, route["call_rows"]]
            row["duration"], row["booked"], row["visit"], row["station"] = (
                call.duration,
                call.booked,
                visit,
                call.station,
            )
            route["call_rows"] += 1


@routine
def attach(stations: Stations, routes: Routes, robot: int) -> None:
    """Measures a route's rows of calls, and puts them on their legs. Those legs must have no calls yet."""
    instance, route = routes.instance, routes.robots[robot]
    profile = instance.robots[robot].profile
    place = 0
    for row in range(route.call_rows):
        call = routes.calls[robot, row]
        visit, station = routes.visits[call.visit], stations.table[call.station]
        call.place = station.place
        call.ends_by = call.booked + call.duration + GRACE if station.is_booked else station.closes
        call.booked = call.booked if station.is_booked else station.opens
        if visit.calls == 0:
            visit.calls = row + 1
            place = signed(instance.stops[visit.stop].exit)
        goal = instance.stops[routes.visits[following(routes, call.visit)].stop].place
        call.length = distance(instance.roads, profile, place, call.place)
        call.travel = travel_time(instance, robot, place, call.place, call.length)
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
    """Returns the rows of the calls on the leg that the visit `number` begins."""
    visit = routes.visits[number]
    first = last = signed(visit.calls) - 1
    while visit.calls and not routes.calls[visit.robot, last].is_last:
        last += 1
    return range(first, last + 1 if visit.calls else first)


@inner
def last_stretch(routes: Routes, number: int) -> float:
    """Returns the length of a leg from its last call on, or its whole length if it has none."""
    visit = routes.visits[number]
    length = visit.length
    for row in rows_of(routes, number):
        length = routes.calls[visit.robot, row].onward
    return length


@routine
def cross(routes: Routes, side: int, number: int, time: float) -> float:
    """Carries a time over a leg's calls and the ways to them: forward from its start, or back from the last."""
    robot = routes.visits[number].robot
    rows = rows_of(routes, number)
    for step in range(len(rows)):
        call = routes.calls[robot, rows.start + step if side == EARLIEST else rows.stop - 1 - step]
        if side == EARLIEST:
            time = fmax(time + call.travel, call.booked) + call.duration
            continue
        if side != TAIL:
            time = fmax(time, -call.ends_by)
        time += call.duration + call.travel
    return time
