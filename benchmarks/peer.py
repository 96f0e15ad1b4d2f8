"""A day without teams or breaks, solved by PyVRP."""

from typing import NamedTuple

import numpy as np
import pyvrp
from pyvrp.search import NeighbourhoodParams, PerturbationParams
from pyvrp.stop import MaxRuntime

from muster.problems.schedule.plan import SchedulePlan

SCALE = 1000  # PyVRP works in whole numbers. Travel times are rounded up, so that its plans pass the checker.
BARRED = 10_000 * SCALE  # the distance to and from a job that a robot has no skill for
FOREVER = np.iinfo(np.int64).max


class Settings(NamedTuple):
    """By default, PyVRP's own."""

    max_penalty: float = 100_000
    solutions_between_updates: int = 500
    history_length: int = 300
    max_perturbations: int = 25
    num_neighbours: int = 50
    weight_wait_time: float = 0.2

    def as_parameters(self):
        penalty = pyvrp.PenaltyParams(self.solutions_between_updates, max_penalty=self.max_penalty)
        return pyvrp.SolveParams(
            ils=pyvrp.IteratedLocalSearchParams(history_length=self.history_length),
            penalty=penalty,
            neighbourhood=NeighbourhoodParams(self.weight_wait_time, self.num_neighbours),
            perturbation=PerturbationParams(1, self.max_perturbations),
        )


def whole(value):
    return FOREVER if value is None else round(value * SCALE)


def problem_data(day):
    """Also gives the robots of each vehicle type."""
    homes, fleets = list(dict.fromkeys(robot.position for robot in day.robots)), {}
    kinds = list(dict.fromkeys((robot.speed, tuple(robot.skills)) for robot in day.robots))
    for robot in day.robots:
        profile, home = kinds.index((robot.speed, tuple(robot.skills))), homes.index(robot.position)
        fleets.setdefault((profile, home, robot.available_from, robot.available_until, robot.range), []).append(
            robot.name
        )
    vehicles = [
        pyvrp.VehicleType(
            len(names),
            start_depot=home,
            end_depot=home,
            tw_early=whole(begins),
            tw_late=whole(ends),
            max_distance=whole(reach),
            profile=profile,
        )
        for (profile, home, begins, ends, reach), names in fleets.items()
    ]
    clients = [
        pyvrp.Client(
            len(homes) + number,
            service_duration=whole(task.duration),
            tw_early=whole(task.release),
            tw_late=whole(task.latest_start),
            prize=whole(task.prize or 0),
            required=task.prize is None,
        )
        for number, task in enumerate(day.tasks)
    ]
    points = np.array([*homes, *(task.position for task in day.tasks)])
    lengths, distances, durations = SCALE * np.linalg.norm(points[:, None] - points, axis=2), [], []
    for speed, skills in kinds:
        barred = np.array([False] * len(homes) + [not task.needs.keys() <= set(skills) for task in day.tasks])
        no_way = (barred | barred[:, None]) & ~np.eye(len(points), dtype=bool)
        distances.append(np.where(no_way, BARRED, np.ceil(lengths)).astype(int))
        durations.append(np.ceil(lengths / speed).astype(int))
    locations, depots = [pyvrp.Location(x, y) for x, y in points], [pyvrp.Depot(n) for n in range(len(homes))]
    return pyvrp.ProblemData(locations, clients, depots, vehicles, distances, durations), list(fleets.values())


def solve_with_pyvrp(day, seconds, seed, settings):
    data, fleets = problem_data(day)
    best = pyvrp.solve(data, MaxRuntime(seconds), seed, collect_stats=False, params=settings.as_parameters()).best
    if not best.is_feasible():  # low penalties find cheaper plans, but at times no legal one; it then gets a second try
        strict = settings._replace(max_penalty=pyvrp.PenaltyParams().max_penalty)
        best = pyvrp.solve(data, MaxRuntime(seconds), seed, collect_stats=False, params=strict.as_parameters()).best
    routes = {
        fleets[route.vehicle_type()].pop(): [day.tasks[stop.idx].name for stop in route.schedule() if stop.is_client()]
        for route in best.routes()
    }
    return SchedulePlan(scenario=day.name, routes=routes)
