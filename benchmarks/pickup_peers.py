"""Li and Lim's instances, solved by PyVRP and by VROOM on one core.

Both work in whole numbers. Travel times are rounded up, so that their plans pass the checker.
"""

from datetime import timedelta

import numpy as np
import pyvrp
import vroom
from peer import Settings
from pyvrp.stop import MaxRuntime

import muster

SCALE = 1000
FEE = 1000 * SCALE  # for a robot. With the true 100,000, PyVRP's penalties no longer lead it back to legal plans.


def whole(value):
    return round(value * SCALE)


def pairs_of(day):
    """Each task with its number among the places, of which the robots' home is 0."""
    numbered = {task.name: (number, task) for number, task in enumerate(day.tasks, 1)}
    return [(numbered[task.delivers], numbered[task.name]) for task in day.tasks if task.delivers]


def times_of(day):
    points = np.array([day.robots[0].position, *(task.position for task in day.tasks)])
    return np.ceil(SCALE * np.linalg.norm(points[:, None] - points, axis=2)).astype(np.int64)


def as_plan(day, routes):
    named = {robot.name: route for robot, route in zip(day.robots, routes)}
    done = {task for route in routes for task in route}
    return muster.SchedulePlan(routes=named, unassigned={task.name: "" for task in day.tasks if task.name not in done})


def by_pyvrp(day, seconds):
    van, pairs, times = day.robots[0], pairs_of(day), times_of(day)

    def step(task):
        return whole(task.release), whole(task.latest_start), whole(task.duration)

    data = pyvrp.ProblemData(
        locations=[pyvrp.Location(*each.position) for each in (van, *day.tasks)],
        clients=[],
        depots=[pyvrp.Depot(0)],
        vehicle_types=[
            pyvrp.VehicleType(
                len(day.robots), [whole(van.capacity)], fixed_cost=FEE, tw_late=whole(van.available_until)
            )
        ],
        distance_matrices=[times],
        duration_matrices=[times],
        shipments=[pyvrp.Shipment(a, b, *step(get), *step(put), [whole(get.pickup)]) for (a, get), (b, put) in pairs],
    )
    best = pyvrp.solve(data, MaxRuntime(seconds), display=False, params=Settings().as_parameters()).best
    stops = ((each for each in route.schedule() if each.is_shipment()) for route in best.routes() if best.is_feasible())
    return as_plan(day, [[pairs[each.idx][each.is_delivery()][1].name for each in route] for route in stops])


def by_vroom(day, seconds):
    """At its highest level of exploration. It may stop sooner."""
    van, problem = day.robots[0], vroom.Input()
    problem.set_durations_matrix("car", times_of(day).astype(np.uint32))
    shift, costs = vroom.TimeWindow(0, whole(van.available_until)), vroom.VehicleCosts(fixed=FEE)
    for number in range(len(day.robots)):
        problem.add_vehicle(vroom.Vehicle(number, 0, 0, capacity=[whole(van.capacity)], time_window=shift, costs=costs))

    def step(number, task):
        window = vroom.TimeWindow(whole(task.release), whole(task.latest_start))
        return vroom.ShipmentStep(number, number, default_service=whole(task.duration), time_windows=[window])

    for pickup, delivery in pairs_of(day):
        problem.add_shipment(step(*pickup), step(*delivery), vroom.Amount([whole(pickup[1].pickup)]))
    steps = problem.solve(exploration_level=5, nb_threads=1, timeout=timedelta(seconds=seconds)).routes
    routes = steps[steps["location_index"] > 0].groupby("vehicle_id")["location_index"]
    return as_plan(day, [[day.tasks[place - 1].name for place in route] for _, route in routes])


PEERS = {"PyVRP": by_pyvrp, "VROOM": by_vroom}
