"""What the search's plain Python code asks of the rules. Its kernels ask `hooks` and `pricing` instead."""

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.rules import fleet


def price_of_travel(problem: Problem) -> float:
    return problem.travel.weight


def has_smooth_cost(problem: Problem) -> bool:
    """Whether nearly every change to a plan changes its cost."""
    return bool(problem.travel.weight or problem.makespan.weight)


def is_optional(problem: Problem) -> Array:
    return ~problem.prizes.is_required


def typical_prize(problem: Problem) -> float:
    return problem.prizes.typical(problem.typical_cost)


def fewest_robots(problem: Problem, routes: Routes) -> int:
    """Returns a lower bound on the number of robots that could do the tasks of these routes."""
    return fleet.fewest_routes(problem.instance, routes.is_planned)


def spare_members(problem: Problem, task: int, team: list[int]) -> list[int]:
    return problem.skills.spare_members(task, team)


def has_stations(problem: Problem) -> bool:
    return len(problem.stations.table) > 0


def with_teams(problem: Problem, teams: list[list[int]]) -> Problem:
    """Returns a problem in which each task that has one of these teams can get no other robots."""
    return problem.but(pins=problem.pins.with_default_teams(problem.crews(teams)))


def is_indivisible(problem: Problem) -> bool:
    """Whether the problem cannot be split into regions that are planned in parallel.

    A makespan belongs to all routes, and so do plugs and resources.
    """
    shares_a_cost = problem.makespan.weight or problem.workload.weight
    return bool(shares_a_cost or problem.ties.has_leaders or not problem.routes_fix_the_times)


def dependent_pairs(problem: Problem) -> list[tuple[int, int]]:
    """Returns the pairs of tasks in which the second cannot be done without the first."""
    return problem.instance.precedence() + problem.pairs.listed()


def by_urgency(problem: Problem) -> Array:
    """Orders the tasks by value, then pinned or tightly timed ones first, and then by their windows."""
    instance, tasks = problem.instance, problem.instance.tasks
    has_slack = tasks["opens"] + tasks["duration"] < tasks["closes"] - instance.units.time
    is_free = has_slack & (problem.pins.teams.sizes == 0)
    wanted_by = np.minimum(tasks["closes"], problem.lateness.dues[: len(tasks)])
    if len(problem.pairs.pickups):
        wanted_by = np.minimum(wanted_by, problem.wanted_by)
    return np.lexsort((instance.order.argsort(), tasks["opens"], wanted_by, is_free, -problem.prizes.worths))
