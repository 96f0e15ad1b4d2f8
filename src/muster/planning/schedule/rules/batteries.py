"""What a route takes out of a battery, and what its calls at chargers put back."""

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.kernels.compiled import fmin, inner, records, routine
from muster.kernels.structs import Struct
from muster.planning.schedule import calls
from muster.planning.schedule.instance import is_end
from muster.planning.schedule.roads import passable
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, first_visit, following
from muster.planning.schedule.rules.carries import carried

# Charges count from the reserve. Until it is first charged, a robot may `dip` so far below that.
BATTERY = records(full="f8", charge="f8", dip="f8", per_distance="f8", per_carrying="f8", per_work="f8")


class Batteries(Struct):
    table: Array  # [R]
    exist: bool

    @staticmethod
    def of(roster: Roster) -> "Batteries":
        rows = []
        for state in roster.states:
            robot, reserve = state.robot, state.robot.reserve
            rows.append(
                (robot.full_charge - reserve, state.charge - reserve, reserve - state.lowest_charge, *robot.drain)
            )
        return Batteries(np.array(rows, BATTERY), any(state.robot.battery for state in roster.states))

    def likeness(self) -> list[object]:
        return self.table[["full", "per_distance", "per_carrying", "per_work"]].tolist()


@inner
def use_at(rule: Batteries, routes: Routes, robot: int, stop: int) -> float:
    battery = rule.table[robot]
    return battery.per_work * routes.stops[stop].duration + battery.per_carrying * carried(routes.instance, robot, stop)


@inner
def admits_more(rule: Batteries, routes: Routes, robot: int, length: float, carry: float, work: float) -> bool:
    """For a robot that cannot charge: whether its battery has enough for so much more."""
    battery, route = rule.table[robot], routes.robots[robot]
    use = battery.per_distance * (route.length - route.carried + length) + battery.per_work * (route.work + work)
    return use + battery.per_carrying * (route.carried + carry) <= battery.charge + battery.dip + TOLERANCE / 2


@routine
def admits(rule: Batteries, stations: calls.Stations, routes: Routes, robot: int) -> bool:
    battery = rule.table[robot]
    charge, lowest = battery.charge, -battery.dip - TOLERANCE / 2
    visit = first_visit(routes, robot)
    while battery.full < np.inf and not is_end(routes.instance, routes.visits[visit].stop):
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
    return charge >= lowest
