"""Splits a large plan into regions that chains can change side by side, and joins their results.

A region is some robots, and the tasks that involve no others. A task between regions keeps its team and its time.
"""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule import traits
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import EARLIEST, Routes
from muster.planning.schedule.search.loading import retime
from muster.planning.schedule.search.trial import Region

SMALLEST_REGION = 300  # the fewest tasks for each region
BETWEEN = -1  # the region number of a task that involves several regions


def count_regions(problem: Problem, chains: int) -> int:
    """Returns how many regions to use. Tasks that take no time allow only one: they could deadlock across regions."""
    instance = problem.instance
    if traits.is_indivisible(problem) or not instance.tasks["duration"].all():
        return 1
    return max(min(chains, instance.task_count // SMALLEST_REGION, len(instance.robots) // 4), 1)


class Split:
    """A plan cut into regions. It can be used only if it `is_sound`: legal, and with a task in every region."""

    def __init__(self, problem: Problem, routes: Routes, count: int, random: np.random.Generator) -> None:
        instance, tasks = problem.instance, problem.instance.task_count
        self.whole, self.routes = problem, routes
        self.stop_of_seat = np.repeat(np.arange(len(instance.stops)), instance.stops["seats"])
        places = np.arange(len(routes.visits)) - instance.stops["first_seat"][self.stop_of_seat]
        is_taken = (places < routes.stops["size"][self.stop_of_seat]) & (self.stop_of_seat < tasks)
        served, robots = self.stop_of_seat[is_taken], routes.visits["robot"][is_taken]

        positions = _positions(instance, random)
        self.of_robots, borders = _cut(positions[served], robots, len(instance.robots), count)
        lowest = borders.searchsorted(positions)
        lowest[served] = self.of_robots[robots]
        highest = lowest.copy()
        np.minimum.at(lowest, served, self.of_robots[robots])
        np.maximum.at(highest, served, self.of_robots[robots])
        self.of_tasks = np.where(lowest == highest, lowest, BETWEEN)
        linked = np.array(traits.dependent_pairs(problem), int).reshape(-1, 2)
        self.of_tasks[linked[self.of_tasks[linked[:, 0]] != self.of_tasks[linked[:, 1]]]] = BETWEEN

        self.problem = problem.but(instance=_with_fixed_times(routes, self.of_tasks == BETWEEN))
        self.first = routes.copy(self.problem.instance)
        self.is_sound = retime(self.problem, self.first, _by_start(routes))
        self.is_sound &= all((self.of_tasks == number).any() for number in range(count))

    def region(self, number: int) -> Region:
        return Region.of(self.of_tasks == number, self.of_robots == number)

    def joined(self, parts: Sequence[Routes]) -> Routes:
        """Returns the plan made of each part's own region, or the plan that was split if they do not fit together."""
        of_stops = np.r_[self.of_tasks, self.of_robots, self.of_robots]
        of_seats = of_stops[self.stop_of_seat]
        of_seats = np.where(of_seats == BETWEEN, self.of_robots[self.routes.visits["robot"]], of_seats)
        joined = self.routes.copy()
        for number, part in enumerate(parts):
            joined.stops[of_stops == number] = part.stops[of_stops == number]
            joined.visits[of_seats == number] = part.visits[of_seats == number]
        return joined if retime(self.whole, joined, _by_start(joined)) else self.routes


def _positions(instance: Instance, random: np.random.Generator) -> Array:
    """Returns the tasks' positions along a line between two random places.

    That takes only distances, no coordinates.
    """
    places = instance.tasks["place"]
    one, other = random.choice(places, 2)
    profile = random.choice(instance.robots["profile"])
    squares = [instance.roads.between(profile, end, places) ** 2 for end in (one, other)]
    return squares[0] - squares[1]


def _cut(positions: Array, robots: Array, fleet_size: int, count: int) -> tuple[Array, Array]:
    """Takes the position and the robot of each visit. Returns each robot's region, and the borders between regions."""
    loads = np.bincount(robots, minlength=fleet_size)
    centres = np.bincount(robots, positions, fleet_size) / loads.clip(1)
    order = centres.argsort()
    regions = np.empty(fleet_size, int)
    regions[order] = count * (loads[order].cumsum() - loads[order]) // max(loads.sum(), 1)
    regions[loads == 0] = np.arange(np.sum(loads == 0)) % count
    return regions, np.quantile(positions if len(positions) else [0], np.arange(1, count) / count)


def _with_fixed_times(routes: Routes, is_fixed: Array) -> Instance:
    """Returns an instance whose windows hold the fixed tasks to their present times."""
    instance = routes.instance.copy()
    tasks, fixed = instance.tasks, np.flatnonzero(is_fixed & routes.is_planned)
    starts = routes.stops["times"][fixed, EARLIEST]
    rounding = 1e-13 * (starts + instance.units.time)
    tasks["opens"][fixed] = starts
    tasks["closes"][fixed] = np.minimum(tasks["closes"][fixed], starts + routes.stops["duration"][fixed] + rounding)
    return instance


def _by_start(routes: Routes) -> Array:
    return routes.stops["times"][: routes.instance.task_count, EARLIEST].argsort()
