"""Chooses a route's calls: on which legs, at which chargers and depots, and for how long.

The tasks and their order are given. Labels are extended along the route, and each stop keeps those that no other
dominates.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.apart import apart
from muster.kernels.compiled import Record, fmax, fmin, inner, records, routine, signed
from muster.kernels.sets import insert_sorted
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks, pricing
from muster.planning.schedule.instance import FORWARD, is_end, links_of
from muster.planning.schedule.legs import leg_time, station_as_origin, travel_time
from muster.planning.schedule.roads import distance, distance_to, has_slow_ways, passable
from muster.planning.schedule.routes import EARLIEST, LATEST, Arc, first_visit, following, gap_of
from muster.planning.schedule.rules import appointments, batteries, loads
from muster.planning.schedule.search.timing import Propagation, bound_by_others
from muster.planning.schedule.stations import bookings, labels
from muster.planning.schedule.stations.labels import LABEL, MOST_LABELS

NEAR_CHARGERS, NEAR_DEPOTS = 4, 2  # the stations of each sort that are tried on a leg, unless all are
BOOKINGS_TRIED = 3  # the most free spans of a station that are tried for one call
MADE_FOR_A_STOP, MOST_MADE = 200, 200_000  # the room in `made` for each stop, and in all
CHARGER, DEPOT = 1, 2  # the bits of a label's `sorts`
# A stop of the route in hand.
STOP = records(
    opens="f8",  # the earliest start that its own limits and the other members' routes allow
    latest="f8",  # its latest start, were there no calls after it
    free_until="f8",  # the time up to which a later start costs nothing
    use="f8",  # the charge that its work uses
    need="f8",  # the charge that the rest of the route uses
    spare="f8",  # the most time that calls may add to the leg after it
    visit="i4",
    trip="i4",  # the first position from which the robot could get here without calling at a depot
)
# A call that some label has made.
MADE = records(
    start="f8",
    taken_before="f8",  # the charge that the label had taken at its previous charger
    before="i4",  # the label's previous call, or -1
    position="i4",  # the position of the stop whose leg the call is on
    station="i4",
)


class CallChoice(Struct):
    """The workspace of `choose_calls`, which also holds its result."""

    timing: Propagation
    bookings: bookings.Bookings
    stops: Array
    sums: Array  # working space for `loads.find_trips`
    here: Array  # the labels at the stop where the leg in hand begins
    on_the_way: Array  # the labels at the leg's stations
    there: Array  # the labels at the leg's end
    spare: Array  # room for the one label that is being extended
    made: Array  # the calls of all labels, in its first `calls_made` entries
    near: Array  # the stations that are tried on the leg
    keys: Array
    reached: Array  # [stations] a bit for each value of `sorts` with which a label has got to the station
    robot: int = 0
    count: int = 0  # the number of stops
    arrived: int = 0  # the number of labels in `there`
    calls_made: int = 0
    is_thorough: bool = True  # whether every station is tried on every leg
    most_labels: int = MOST_LABELS
    widest: float = np.inf  # by how much a label may cost more than the cheapest at its stop
    cheapest: float = 0.0  # the lowest cost of a label in `there`
    last_call: int = -1  # the best label's last call in `made`, or -1
    last_taken: float = 0.0  # the charge that the best label takes at its last charger

    @staticmethod
    def of(timing: Propagation) -> "CallChoice":
        stations, instance = timing.problem.stations, timing.routes.instance
        count = len(stations.table)
        longest = instance.task_count + 2 if count else 0
        return CallChoice(
            timing=timing,
            bookings=bookings.Bookings.of(stations, instance),
            stops=np.zeros(longest, STOP),
            sums=np.zeros((longest, 2)),
            here=np.zeros(MOST_LABELS + 1, LABEL),
            on_the_way=np.zeros(4 * BOOKINGS_TRIED * count + 1, LABEL),
            there=np.zeros(MOST_LABELS + 1, LABEL),
            spare=np.zeros(1, LABEL),
            made=np.empty(min(MADE_FOR_A_STOP * longest * max(count // 8, 1), MOST_MADE), MADE),
            near=np.zeros(count + 2, np.int64),
            keys=np.zeros(count + 2),
            reached=np.zeros(count, np.int64),
        )


@apart
def choose_calls(space: CallChoice, robot: int) -> float:
    """Returns what a route's best calls add to the cost, or infinity if none are feasible. It changes no route."""
    problem = space.timing.problem
    space.robot = robot
    space.calls_made = 0
    space.last_call = -1
    _list_stops(space)
    battery = problem.batteries.table[robot]
    needs_a_depot = space.stops[space.count - 2].trip > 0
    if space.stops[0].need <= battery.charge + battery.dip + 1e-10 and not needs_a_depot:
        return 0.0
    without_calls = _extend_labels(space, np.inf, False)
    bookings.gather(space.bookings, space.timing.routes, robot, space.stops[0].opens)
    return (
        _extend_labels(space, battery.charge + battery.dip, True) - without_calls if without_calls < np.inf else np.inf
    )


@inner
def _list_stops(space: CallChoice) -> None:
    """Fills in `space.stops` for the robot's route."""
    timing, robot = space.timing, space.robot
    problem, routes = timing.problem, timing.routes
    visit = first_visit(routes, robot)
    space.count = 0
    while True:
        number, stop = routes.visits[visit].stop, space.stops[space.count]
        stop.visit = visit
        stop.opens = bound_by_others(timing, EARLIEST, visit)
        stop.latest = -bound_by_others(timing, LATEST, visit) - routes.stops[number].duration
        stop.free_until = pricing.free_until(timing.prices, number) if pricing.delays_cost(timing.prices) else np.inf
        stop.use = batteries.use_at(problem.batteries, routes, robot, number)
        stop.need = 0.0
        stop.spare = np.inf
        _limit_spare_time(space, number)
        stop.trip = 0
        space.count += 1
        if is_end(routes.instance, number):
            break
        visit = following(routes, visit)
    last_stop = routes.visits[space.stops[space.count - 2].visit].stop
    space.stops[space.count - 1].use += batteries.use_for_the_way_back(problem.batteries, robot, last_stop)
    per_distance = problem.batteries.table[robot].per_distance
    for position in range(space.count - 2, -1, -1):
        stop, later = space.stops[position], space.stops[position + 1]
        leg = routes.visits[stop.visit]
        stop.latest = fmin(stop.latest, later.latest - leg.travel - routes.stops[leg.stop].duration)
        stop.need = later.need + later.use + per_distance * passable(routes.instance.roads, leg.length)
    loads.find_trips(problem.loads, routes, robot, space.stops, space.count, space.sums)
    for position in range(1, space.count):
        space.stops[position].trip = max(space.stops[position].trip, space.stops[position - 1].trip)


@inner
def _limit_spare_time(space: CallChoice, number: int) -> None:
    """Limits the `spare` time of the legs that lie within a longest lag from an earlier stop to the stop `number`."""
    routes = space.timing.routes
    for index in links_of(routes.instance, number, FORWARD):
        link = routes.instance.links.entries[index]
        spare = -gap_of(routes, link) - routes.stops[number].duration
        for position in range(-1 if link.orders else space.count - 1, 0, -1):
            visit = routes.visits[space.stops[position].visit]
            spare -= routes.stops[visit.stop].duration + visit.travel
            if visit.stop == link.other:
                for leg in range(position, space.count):
                    space.stops[leg].spare = fmin(space.stops[leg].spare, spare)
                break


@routine
def _extend_labels(space: CallChoice, charge: float, makes_calls: bool) -> float:
    """Extends labels along the route, and returns the cost of the best at its end. Without calls, loads are ignored."""
    timing, first = space.timing, space.here[0]
    first.cost = first.taken = first.more = first.pace = first.price = 0.0
    first.time = space.stops[0].opens
    first.charge = charge
    first.dip = timing.problem.batteries.table[space.robot].dip
    first.grace = np.inf
    first.trip = 0 if makes_calls else space.count
    first.call = -1
    count = 1
    for position in range(space.count - 1):
        space.arrived = 0
        space.cheapest = np.inf
        stations = _list_stations(space, position) if makes_calls else 0
        for index in range(count):
            label = space.here[index]
            label.sorts = 0
            length = timing.routes.visits[space.stops[position].visit].length
            _arrive(space, position, label, passable(timing.routes.instance.roads, length), np.inf)
        for index in range(count if stations else 0):
            _go_by_stations(space, position, space.here[index], stations)
        count = space.arrived
        if count == 0:
            return np.inf
        for index in range(count):
            space.here[index] = space.there[index]
    lowest = np.inf
    for index in range(count):
        label = space.here[index]
        cost = label.cost + pricing.price_of_ending(timing.prices) * label.time
        if cost < lowest:
            lowest = cost
            space.last_call = label.call
            space.last_taken = fmax(label.taken - fmax(label.charge, 0.0), 0.0)
    return lowest


@inner
def _list_stations(space: CallChoice, position: int) -> int:
    """Lists a leg's stations with the shortest detours, of the sorts that may be needed. Returns their number."""
    problem, routes = space.timing.problem, space.timing.routes
    instance, stations = routes.instance, problem.stations
    robot, leg = instance.robots[space.robot], routes.visits[space.stops[position].visit]
    origin = instance.stops[leg.stop].exit
    goal = instance.stops[routes.visits[space.stops[position + 1].visit].stop].place
    room = space.stops[position + 1].latest - space.stops[position].opens - routes.stops[leg.stop].duration
    needs_a_depot = space.stops[space.count - 1].trip > 0
    listed = 0
    for is_charger in (False, True):
        most = len(stations.table) if space.is_thorough else NEAR_CHARGERS if is_charger else NEAR_DEPOTS
        count = 0
        for number, station in enumerate(stations.table):
            if (
                station.is_charger == is_charger
                and stations.is_open_to[space.robot, number]
                and (is_charger or needs_a_depot)
            ):
                way = distance(instance.roads, robot.profile, origin, station.place)
                way += distance_to(instance.roads, robot.profile, goal, station.place)
                may_fit = way * robot.pace <= room or has_slow_ways(instance.roads)
                if may_fit and (count < most or way < space.keys[listed + most - 1]):
                    insert_sorted(space.near[listed:], space.keys[listed:], count, number, way)
                    count = min(count + 1, most)
        listed += count
    return listed


@inner
def _go_by_stations(space: CallChoice, position: int, origin: Record, listed: int) -> None:
    """Extends a label along a leg by way of the listed stations.

    It may call at several in a row, where the later one is otherwise out of reach, or of the other sort.
    """
    problem, routes = space.timing.problem, space.timing.routes
    instance, table = routes.instance, problem.stations.table
    profile = instance.robots[space.robot].profile
    goal = instance.stops[routes.visits[space.stops[position + 1].visit].stop].place
    wants_a_depot = origin.trip < space.stops[space.count - 1].trip
    if origin.charge >= space.stops[position].need and not wants_a_depot:
        return
    for index in range(listed):
        space.reached[space.near[index]] = 0
    arrives_by = origin.time + routes.visits[space.stops[position].visit].travel + space.stops[position].spare
    made, is_of_use = space.calls_made, False
    space.on_the_way[0] = origin
    done, count = 0, 1
    while done < count:
        label = space.on_the_way[done]
        place = instance.stops[routes.visits[space.stops[position].visit].stop].exit
        if done:
            place = table[space.made[label.call].station].place
            is_of_use |= _arrive(space, position, label, distance(instance.roads, profile, place, goal), arrives_by)
        done += 1
        for index in range(listed):
            station = space.near[index]
            sort = CHARGER if table[station].is_charger else DEPOT
            is_new = not space.reached[station] >> (label.sorts | sort) & 1
            if is_new and (sort == CHARGER or (wants_a_depot and not label.sorts & DEPOT)):
                count = _call_at(space, position, label, place, station, count)
    if not is_of_use:
        space.calls_made = made


@routine
def _call_at(space: CallChoice, position: int, origin: Record, place: int, number: int, count: int) -> int:
    """Takes a label from `place` to station `number`, and adds the labels that leave it to `on_the_way`.

    `count` is the number of labels there so far, and the new number is returned.
    """
    timing, label = space.timing, space.spare[0]
    problem, instance = timing.problem, timing.routes.instance
    station, battery = problem.stations.table[number], problem.batteries.table[space.robot]
    length = distance(instance.roads, instance.robots[space.robot].profile, place, station.place)
    space.spare[0] = origin
    if length >= instance.roads.no_way or not labels.spend(label, battery.per_distance * length):
        return count
    label.time += travel_time(instance, space.robot, place, station.place, length)
    # Of two ways that are as good otherwise, the one with fewer calls and less travel is taken.
    label.cost += timing.prices.travel * length + 1e-7 * problem.typical_cost * (1 + length / instance.units.step)
    label.sorts |= CHARGER if station.is_charger else DEPOT
    space.reached[number] |= 1 << label.sorts
    time = label.time
    for _ in range(BOOKINGS_TRIED):
        begins, ends = bookings.next_free(space.bookings, number, time)
        if begins == np.inf or begins > space.stops[position + 1].latest or space.calls_made == len(space.made):
            break
        count = _make_call(space, position, number, begins, ends, count)
        if station.pace == 0 or ends - begins >= station.duration + station.pace * battery.full:
            break
        time = ends
    return count


@inner
def _make_call(space: CallChoice, position: int, number: int, begins: float, ends: float, count: int) -> int:
    """Adds the labels for a call of the `spare` label, at a station that is free from `begins` to `ends`.

    Returns the new number of labels in `on_the_way`.
    """
    problem = space.timing.problem
    station, battery = problem.stations.table[number], problem.batteries.table[space.robot]
    space.on_the_way[count] = space.spare[0]
    label, call = space.on_the_way[count], space.made[space.calls_made]
    labels.wait_until(label, begins)
    call.start = begins
    call.taken_before = label.taken
    call.before = label.call
    call.position = position
    call.station = number
    label.call = space.calls_made
    space.calls_made += 1
    label.time += station.duration
    if not station.is_charger:
        labels.be_no_later_than(label, label.time if station.is_booked else ends)
        label.trip = position + 1
        return count + 1
    label.charge = label.charge - label.dip if station.pace else battery.full
    label.dip = label.taken = label.price = 0.0
    label.grace = np.inf
    label.pace = station.pace
    label.more = battery.full - label.charge
    labels.be_no_later_than(label, ends)
    if _defers_charging(space) or label.more == 0:
        return count + 1
    space.on_the_way[count + 1] = label
    filled = space.on_the_way[count + 1]
    labels.take_more(filled, fmin(filled.more, fmax(space.stops[position].need - filled.charge, 0.0)))
    return count + 2


@inner
def _defers_charging(space: CallChoice) -> bool:
    """Says whether it is never better to charge sooner than is needed. Otherwise a full charge is tried as well."""
    return space.timing.problem.stations.is_uniform and not pricing.delays_cost(space.timing.prices)


@routine
def _arrive(space: CallChoice, position: int, origin: Record, length: float, arrives_by: float) -> bool:
    """Takes a label the rest of the way to the next stop, and through its work. Says whether it is kept."""
    timing, stop, label = space.timing, space.stops[position + 1], space.spare[0]
    problem, routes, prices = timing.problem, timing.routes, timing.prices
    before, after = routes.visits[space.stops[position].visit], routes.visits[stop.visit]
    space.spare[0] = origin
    if label.trip < stop.trip or length >= routes.instance.roads.no_way:
        return False
    if not labels.spend(label, problem.batteries.table[space.robot].per_distance * length + stop.use):
        return False
    last = signed(before.stop)
    if label.sorts:
        last = station_as_origin(problem.stations.table[space.made[label.call].station].place)
    travel = leg_time(routes.instance, space.robot, last, after.stop, length)
    if label.time + travel > arrives_by:
        return False
    labels.be_no_later_than(label, arrives_by - travel)
    arc = Arc(space.robot, travel, signed(before.phase), signed(after.phase), position + 2 == space.count)
    if arc.first_phase != arc.last_phase:
        leaves_by = -hooks.cross(problem, LATEST, arc, -stop.latest)
        if label.time > leaves_by:
            return False
        labels.be_no_later_than(label, leaves_by)
    label.time = hooks.cross(problem, EARLIEST, arc, label.time)
    start = hooks.allowed_time(problem, routes, EARLIEST, after.stop, fmax(label.time, stop.opens))
    if start > stop.latest:
        return False
    labels.wait_until(label, start)
    labels.be_no_later_than(label, stop.latest)
    if appointments.exist(problem.appointments):
        labels.be_no_later_than(label, appointments.window_closes(problem.appointments, after.stop, start))
    label.cost += prices.travel * length
    if pricing.delays_cost(prices):
        cost = pricing.cost_of_starting(prices, after.stop, start)
        label.cost += cost
        if start + label.more * label.pace > stop.free_until:
            latest = pricing.cost_of_starting(prices, after.stop, start + label.more * label.pace)
            labels.pay_beyond(label, stop.free_until, latest - cost)
    if label.cost > space.cheapest + space.widest:
        return False
    space.cheapest = fmin(space.cheapest, label.cost)
    label.time += routes.stops[after.stop].duration
    last_trip = space.stops[space.count - 1].trip
    label.trip = min(label.trip, last_trip) if label.trip < space.count else label.trip
    enough = stop.need if label.trip >= last_trip else np.inf
    count = labels.keep(space.there, space.arrived, label, enough, _defers_charging(space), space.most_labels)
    space.arrived = count if count >= 0 else space.arrived
    return count >= 0
