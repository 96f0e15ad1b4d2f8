"""Days with loads and several trips for each van, beside PyVRP, with a core each.

python benchmarks/trips.py [SECONDS]
python benchmarks/trips.py tune [SECONDS]     # PyVRP's settings, on other days
"""

import itertools
import multiprocessing
import sys

import numpy as np
import pyvrp
from days import checked_cost
from peer import SCALE, Settings, whole
from pyvrp.stop import MaxRuntime

import muster

DAYS = [*itertools.product((100, 400), (0, 1))]  # customers and seeds. Odd seeds have windows.
TUNING_DAYS = [(100, 101), (400, 100)]
TRIED = [
    Settings(),
    Settings(history_length=100, max_perturbations=10, num_neighbours=25),
    Settings(history_length=30, max_perturbations=10),
    Settings(max_penalty=1000, history_length=100, max_perturbations=20, num_neighbours=25),
]
SETTINGS = TRIED[1]  # the best on the tuning days
SHIFT, LOADING, CAPACITY = 600, 15, 100


def day_of_trips(customers, seed):
    random = np.random.default_rng([seed, customers])

    def customer(number):
        release = int(random.integers(40, SHIFT - 200))
        window = {"release": release, "latest_start": release + 120} if seed % 2 else {}
        goods = {"duration": 8, "delivery": int(random.integers(5, 30))}
        return {"name": f"c{number}", "position": random.uniform(-40, 40, 2).tolist()} | goods | window

    van = {"name": "van", "count": customers // 14, "position": [0, 0], "speed": 1}
    day = {"world": "schedule", "name": f"trips-{customers}-{seed}", "objective": {"travel": 1}}
    day["robots"] = [van | {"capacity": CAPACITY, "available_until": SHIFT}]
    day["depots"] = [{"name": "store", "position": [0, 0], "duration": LOADING}]
    return muster.load_scenario(day | {"tasks": [*map(customer, range(customers))]})


def by_pyvrp(day, seconds, settings):
    """Its first depot is where the vans start, loaded. They reload at its second."""
    points = np.array([[0, 0], *(task.position for task in day.tasks)])
    lengths = np.ceil(SCALE * np.linalg.norm(points[:, None] - points, axis=2)).astype(int)
    clients = [
        pyvrp.Client(
            number,
            delivery=[whole(task.delivery)],
            service_duration=whole(task.duration),
            tw_early=whole(task.release),
            tw_late=whole(task.latest_start),
        )
        for number, task in enumerate(day.tasks, 1)
    ]
    vans = pyvrp.VehicleType(len(day.robots), [whole(CAPACITY)], tw_late=whole(SHIFT), reload_depots=[1])
    depots = [pyvrp.Depot(0), pyvrp.Depot(0, service_duration=whole(LOADING))]
    data = pyvrp.ProblemData([pyvrp.Location(*each) for each in points], clients, depots, [vans], [lengths], [lengths])
    best = pyvrp.solve(data, MaxRuntime(seconds), collect_stats=False, params=settings.as_parameters()).best
    routes = (
        [day.tasks[each.idx].name if each.is_client() else {"depot": "store"} for each in [*route.schedule()][1:-1]]
        for route in best.routes()
    )
    return muster.SchedulePlan(routes={robot.name: route for robot, route in zip(day.robots, routes)})


def cost(customers, seed, seconds, settings):
    """Without `settings`, that of the search. A plan that breaks a rule, or leaves a task out, is infinitely dear."""
    day = day_of_trips(customers, seed)
    plan = by_pyvrp(day, seconds, settings) if settings else muster.plan(day, seconds=seconds, threads=1)
    return checked_cost(day, plan) if muster.check(day, plan).valid and not plan.unassigned else np.inf


def tune(pool, seconds):
    for settings in TRIED:
        print(np.round(pool.starmap(cost, [(*day, seconds, settings) for day in TUNING_DAYS]), 1), settings, flush=True)


def compare(pool, seconds):
    for day in DAYS:
        ours, theirs = pool.starmap(cost, [(*day, seconds, None), (*day, seconds, SETTINGS)])
        print(f"{day}, {seconds:g} s: {ours:.1f}, PyVRP {theirs:.1f}, {ours / theirs - 1:+.2%}", flush=True)


if __name__ == "__main__":
    numbers = [each for each in sys.argv[1:] if each != "tune"]
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        (tune if "tune" in sys.argv else compare)(pool, float(numbers[0]) if numbers else 10)
