"""What a route takes out of a battery, and what its calls at chargers put back."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import fmin, inner, records, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, is_end
from muster.planning.schedule.roads import distance, passable
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, first_visit, following
from muster.planning.schedule.rules.carries import carried
from muster.planning.schedule.stations import calls
from muster.planning.schedule.stations.table import Stations

# Charges are measured from the reserve. Until a robot is first charged, it may go below the reserve by `dip`.
BATTERY = records(full="f8", charge="f8", dip="f8", per_distance="f8", per_carrying="f8", per_work="f8")


class Batteries(Struct):
    table: Array  # [R]
    exist: bool
    ways_back: Array  # [sorts, stops] the distance to the nearest charger from the end of a route, by its last stop
    sorts: Array  # [R] each robot's row in `ways_back`, whose first row is all 0

    @staticmethod
    def of(roster: Roster, instance: Instance, stations: Stations) -> "Batteries":
        rows = []
        for state in roster.states:
            robot, reserve = state.robot, state.robot.reserve
            rows.append(
                (robot.full_charge - reserve, state.charge - reserve, reserve - state.lowest_charge, *robot.drain)
            )
        exist = any(state.robot.battery for state in roster.states)
        return Batteries(np.array(rows, BATTERY), exist, *_ways_back(roster, instance, stations))

    def twin_keys(self) -> list[object]:
        return [*zip(self.table[["full", "per_distance", "per_carrying", "per_work"]].tolist(), self.sorts.tolist())]


def _ways_back(roster: Roster, instance: Instance, stations: Stations) -> tuple[Array, Array]:
    rows, numbers = [np.zeros(len(instance.stops))], dict[object, int]()
    sorts = np.zeros(len(roster.states), np.int64)
    for robot in (number for number, state in enumerate(roster.states) if state.keeps_a_way_back):
        profile = instance.robots["profile"][robot]
        places = stations.table["place"][stations.is_open_to[robot] & stations.table["is_charger"]]
        end = instance.ends["place"][robot] if roster.states[robot].end else None
        if (key := (profile, places.tobytes(), end)) not in numbers:
            numbers[key] = len(rows)
            origins = instance.stops["exit"] if end is None else np.full(len(instance.stops), end)
            rows.append(instance.roads.between(profile, origins[:, None], places).min(1))
        sorts[robot] = numbers[key]
    return np.array(rows), sorts


@inner
def use_for_the_way_back(rule: Batteries, robot: int, last_stop: int) -> float:
    """Returns the charge that a robot must have left at the end of its route, to reach a charger."""
    return rule.table[robot].per_distance * rule.ways_back[rule.sorts[robot], last_stop]


@inner
def use_at(rule: Batteries, routes: Routes, robot: int, stop: int) -> float:
    battery = rule.table[robot]
    return battery.per_work * routes.stops[stop].duration + battery.per_carrying * carried(routes.instance, robot, stop)


@inner
def admits_more(rule: Batteries, routes: Routes, robot: int, length: float, carry: float, work: float) -> bool:
    """Whether a battery lasts for its route plus this much travel, carrying and work, without any charging."""
    battery, route = rule.table[robot], routes.robots[robot]
    use = battery.per_distance * (route.length - route.carried + length) + battery.per_work * (route.work + work)
    return use + battery.per_carrying * (route.carried + carry) <= battery.charge + battery.dip + TOLERANCE / 2


@routine
def admits(rule: Batteries, stations: Stations, routes: Routes, robot: int) -> bool:
    """Whether a battery lasts for its route, with the calls that the route has."""
    battery = rule.table[robot]
    charge, lowest = battery.charge, -battery.dip - TOLERANCE / 2
    visit, way_back = first_visit(routes, robot), 0.0
    while battery.full < np.inf and not is_end(routes.instance, routes.visits[visit].stop):
        way_back = use_for_the_way_back(rule, robot, routes.visits[visit].stop)
        charge -= use_at(rule, routes, robot, routes.visits[visit].stop)
        for row in calls.rows_of(routes, visit):
            call = routes.calls[robot, row]
            station = stations.table[call.station]
            charge -= battery.per_distance * call.length
            if charge < lowest:
                return False
            if station.is_charger:
                gain = (call.duration - station.duration) / station.pace if station.pace else np.inf
                charge = fmin(charge + gain, battery.full)
                lowest = -TOLERANCE / 2
        charge -= battery.per_distance * passable(routes.instance.roads, calls.last_stretch(routes, visit))
        visit = following(routes, visit)
    return charge - way_back >= lowest


@routine
def detour_to_charge(stations: Stations, instance: Instance, robot: int, origin: int, goal: int) -> float:
    """Returns the shortest detour by a charger between two places, or 0 if the robot can reach no charger."""
    roads, profile = instance.roads, instance.robots[robot].profile
    shortest = np.inf
    for number, station in enumerate(stations.table):
        if station.is_charger and stations.is_open_to[robot, number]:
            way = distance(roads, profile, origin, station.place) + distance(roads, profile, station.place, goal)
            shortest = fmin(shortest, way)
    return shortest - distance(roads, profile, origin, goal) if shortest < roads.no_way else 0.0
