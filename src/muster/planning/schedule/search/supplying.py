"""Gives the routes that a change has touched the calls that they need.

While tasks are inserted, either the calls stay where they are, and nobody asks whether they will do. Or they are taken
away, and each insertion is priced with the best ones. That is much slower, and pays where routes are short and tight.
"""

import numpy as np

from muster.kernels.compiled import inner, routine, uniform
from muster.planning.schedule import calls, hooks
from muster.planning.schedule.routes import drop_calls, following, visits_at
from muster.planning.schedule.search.calling import choose_calls
from muster.planning.schedule.search.timing import mark_beside, refresh
from muster.planning.schedule.search.trial import Trial


@routine
def strip_route(trial: Trial, robot: int) -> None:
    routes = trial.routes
    for row in range(routes.robots[robot].call_rows):
        call = routes.calls[robot, row]
        if call.station >= 0:
            drop_calls(routes, call.visit)
            _mark_leg(trial, call.visit)
    routes.robots[robot].call_rows = 0


@inner
def _mark_leg(trial: Trial, visit: int) -> None:
    mark_beside(trial.timing, visit)
    mark_beside(trial.timing, following(trial.routes, visit))


@routine
def strip_touched(trial: Trial) -> None:
    robots = trial.routes.touched.robots
    for index in range(robots.size):
        strip_route(trial, robots.members[index])


@routine
def forget_prices(trial: Trial) -> None:
    for robot in range(len(trial.costs_of_calls)):
        trial.costs_of_calls[robot, 0] = np.nan


@routine
def price_calls(trial: Trial, robot: int) -> None:
    """Of a route as it is, before a task is tried in it."""
    if np.isnan(trial.costs_of_calls[robot, 0]):
        cost = choose_calls(trial.calling, robot)
        trial.costs_of_calls[robot, 0] = cost if cost < np.inf else 0.0


@routine
def rise_in_calls(trial: Trial, task: int) -> float:
    """By how much they cost more, now that a task has been inserted."""
    rise = 0.0
    for visit in visits_at(trial.routes, task):
        robot = trial.routes.visits[visit].robot
        trial.costs_of_calls[robot, 1] = choose_calls(trial.calling, robot) if rise < np.inf else np.inf
        rise += trial.costs_of_calls[robot, 1] - trial.costs_of_calls[robot, 0]
    return rise


@inner
def note_rise(trial: Trial, task: int) -> None:
    for visit in visits_at(trial.routes, task):
        robot = trial.routes.visits[visit].robot
        trial.costs_of_calls[robot, 0] = trial.costs_of_calls[robot, 1]


@routine
def supply_touched(trial: Trial) -> bool:
    """Calls that will do are chosen anew only now and then. False if no legal times are left."""
    routes, robots = trial.routes, trial.routes.touched.robots
    for index in range(robots.size):
        robot = robots.members[index]
        will_do = hooks.is_supplied(trial.problem, routes, robot)
        if will_do and (routes.robots[robot].calls == 0 or uniform(trial.stream) >= trial.manner.recall_chance):
            continue
        if choose_calls(trial.calling, robot) < np.inf:
            if not (_write_calls(trial, robot) and refresh(trial.timing)):
                return False
        elif not will_do:
            return False
    return True


@inner
def _write_calls(trial: Trial, robot: int) -> bool:
    """Those that have just been chosen, if there is room for them."""
    routes, space, table = trial.routes, trial.calling, trial.problem.stations.table
    count, number = 0, space.last_call
    while number >= 0:
        count += 1
        number = space.made[number].before
    if count > routes.instance.most_calls:
        return False
    strip_route(trial, robot)
    number, taken = space.last_call, space.last_taken
    for row in range(count - 1, -1, -1):
        made, call = space.made[number], routes.calls[robot, row]
        station = table[made.station]
        call.station = made.station
        call.place = station.place
        call.visit = space.stops[made.position].visit
        call.booked = made.start if station.plugs else -np.inf
        call.duration = station.duration + station.pace * taken
        taken = made.taken_before if station.is_charger else taken
        number = made.before
        _mark_leg(trial, call.visit)
    routes.robots[robot].call_rows = count
    calls.attach(routes, robot)
    return True
