"""Gives the routes that a change has touched the calls that they need.

There are two modes while tasks are inserted. In one, the calls stay where they are and are checked only afterwards. In
the other, they are taken away, and each insertion is priced with the best ones. That is much slower, and pays where
routes are short and tight.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.apart import apart, link
from muster.kernels.compiled import inner, routine, uniform
from muster.kernels.sets import add
from muster.kernels.structs import Struct
from muster.planning.schedule import hooks
from muster.planning.schedule.routes import drop_calls, following, visits_at
from muster.planning.schedule.search.timing import Propagation, mark_beside, refresh
from muster.planning.schedule.search.tuning import TINY_TASK_COUNT, Tuning
from muster.planning.schedule.stations import calls
from muster.planning.schedule.stations.bookings import has_lost_a_booking
from muster.planning.schedule.stations.label_search import CallChoice, choose_calls
from muster.planning.schedule.stations.labels import MOST_LABELS

THOROUGH_CHANCE = 0.02  # the chance that an iteration tries all stations on every leg
# Outside the iterations, all stations are tried if their number squared, times that of the tasks, is below this.
THOROUGH_WORK = 100_000
REBOOKINGS = 3  # the rounds of rebooking, since new calls move tasks, which may take the docks of others


class Supplies(Struct):
    timing: Propagation
    choice: CallChoice
    stream: Array
    costs: Array  # [R, 2] the cost of the calls without and with the task in hand; the first is NaN until needed
    are_needed: bool  # whether there are stations
    are_priced: bool  # whether each insertion is priced with the best calls
    recall_chance: float = 1.0  # the chance that a route's calls are chosen anew, though they are feasible

    @staticmethod
    def of(timing: Propagation, stream: Array) -> "Supplies":
        are_needed = len(timing.problem.stations.table) > 0
        costs = np.zeros((len(timing.routes.robots), 2))
        choice = CallChoice.of(timing)
        choice.is_thorough = len(timing.problem.stations.table) ** 2 * timing.routes.instance.task_count < THOROUGH_WORK
        return Supplies(timing, choice, stream, costs, are_needed, are_needed)

    def link(self) -> None:
        link(cost_of_task, self, 0)
        if self.are_needed:
            link(choose_calls, self.choice, 0)
            link(supply_touched, self)


@inner
def draw_strategy(supplies: Supplies, tuning: Tuning, scale: float) -> None:
    """Draws how calls are chosen in one iteration. `scale` is a typical change in the energy."""
    if not supplies.are_needed:
        return
    choice = supplies.choice
    supplies.are_priced = uniform(supplies.stream) < tuning.pricing_chance
    supplies.recall_chance = tuning.recall_chance
    is_small = supplies.timing.routes.instance.task_count <= 2 * TINY_TASK_COUNT
    choice.is_thorough = is_small or uniform(supplies.stream) < THOROUGH_CHANCE
    choice.most_labels = MOST_LABELS if choice.is_thorough else int(tuning.labels)
    choice.widest = np.inf if choice.is_thorough else tuning.widest * scale


@routine
def strip_route(supplies: Supplies, robot: int) -> None:
    """Removes all calls from a route."""
    routes = supplies.timing.routes
    for row in range(routes.robots[robot].call_rows):
        call = routes.calls[robot, row]
        if call.station >= 0:
            drop_calls(routes, call.visit)
            _mark_leg(supplies.timing, call.visit)
    routes.robots[robot].call_rows = 0


@inner
def _mark_leg(timing: Propagation, visit: int) -> None:
    mark_beside(timing, visit)
    mark_beside(timing, following(timing.routes, visit))


@routine
def strip_touched(supplies: Supplies) -> None:
    """Removes the calls of the touched routes, if insertions are priced with their calls."""
    robots = supplies.timing.routes.touched.robots
    for index in range(robots.size if supplies.are_priced else 0):
        strip_route(supplies, robots.members[index])


@routine
def forget_prices(supplies: Supplies) -> None:
    for robot in range(len(supplies.costs) if supplies.are_priced else 0):
        supplies.costs[robot, 0] = np.nan


@routine
def price_calls(supplies: Supplies, robot: int) -> None:
    """Works out the cost of a route's best calls before a task is tried in it, unless that is known."""
    if supplies.are_priced and np.isnan(supplies.costs[robot, 0]):
        cost = choose_calls(supplies.choice, robot)
        supplies.costs[robot, 0] = cost if cost < np.inf else 0.0


@apart
def cost_of_task(supplies: Supplies, task: int) -> float:
    """Returns how much more the calls cost with a task just inserted, or infinity if a member cannot be supplied."""
    problem, routes = supplies.timing.problem, supplies.timing.routes
    rise = 0.0
    for visit in visits_at(routes, task):
        robot = routes.visits[visit].robot
        if rise == np.inf or not hooks.can_be_supplied(problem, routes, robot):
            return np.inf
        if supplies.are_priced:
            supplies.costs[robot, 1] = choose_calls(supplies.choice, robot)
            rise += supplies.costs[robot, 1] - supplies.costs[robot, 0]
    return rise


@inner
def note_insertion(supplies: Supplies, task: int) -> None:
    routes = supplies.timing.routes
    for visit in visits_at(routes, task):
        robot = routes.visits[visit].robot
        supplies.costs[robot, 0] = supplies.costs[robot, 1]


@apart
def supply_touched(supplies: Supplies) -> bool:
    """Chooses calls for the touched routes, and returns False if that leaves no legal plan.

    Calls that are still feasible are chosen anew only now and then.
    """
    problem, routes = supplies.timing.problem, supplies.timing.routes
    for index in range(routes.touched.robots.size):
        robot = routes.touched.robots.members[index]
        is_feasible = hooks.is_supplied(problem, routes, robot)
        if is_feasible and (routes.robots[robot].calls == 0 or uniform(supplies.stream) >= supplies.recall_chance):
            continue
        if not _supply(supplies, robot, is_feasible):
            return False
    for turn in range(REBOOKINGS * len(routes.robots) if len(problem.stations.users) else 0):
        robot = turn % len(routes.robots)
        if has_lost_a_booking(problem.stations, routes, robot):
            add(routes.touched.robots, robot)
            if not _supply(supplies, robot, False):
                return False
    return True


@routine
def _supply(supplies: Supplies, robot: int, is_feasible: bool) -> bool:
    if choose_calls(supplies.choice, robot) == np.inf:
        return is_feasible
    return _write_calls(supplies, robot) and refresh(supplies.timing)


@inner
def _write_calls(supplies: Supplies, robot: int) -> bool:
    """Replaces a route's calls with those that have just been chosen. Returns False if there is no room for them."""
    routes, choice, stations = supplies.timing.routes, supplies.choice, supplies.timing.problem.stations
    count, number = 0, choice.last_call
    while number >= 0:
        count += 1
        number = choice.made[number].before
    if count > routes.instance.most_calls:
        return False
    strip_route(supplies, robot)
    number, taken = choice.last_call, choice.last_taken
    for row in range(count - 1, -1, -1):
        made, call = choice.made[number], routes.calls[robot, row]
        station = stations.table[made.station]
        call.station = made.station
        call.visit = choice.stops[made.position].visit
        call.duration = station.duration + station.pace * taken
        call.booked = made.start
        taken = made.taken_before if station.is_charger else taken
        number = made.before
        _mark_leg(supplies.timing, call.visit)
    routes.robots[robot].call_rows = count
    calls.attach(stations, routes, robot)
    return True
