"""What the Python around the search asks of the rules. Its kernels ask `hooks` and `pricing`."""

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.routes import Routes
from muster.planning.schedule.rules import fleet


def price_of_travel(problem: Problem) -> float:
    return problem.travel.weight


def has_a_slope(problem: Problem) -> bool:
    """Whether nearly every change to a plan changes its cost."""
    return bool(problem.travel.weight or problem.makespan.weight)


def is_optional(problem: Problem) -> Array:
    return ~problem.prizes.is_required


def typical_prize(problem: Problem) -> float:
    return problem.prizes.typical(problem.typical_cost)


def fewest_robots(problem: Problem, routes: Routes) -> int:
    """That could do the tasks of these routes."""
    return fleet.fewest_conceivable(problem.instance, routes.is_planned)


def spare_members(problem: Problem, task: int, team: list[int]) -> list[int]:
    return problem.skills.spare_members(task, team)


def has_stations(problem: Problem) -> bool:
    return len(problem.stations.table) > 0


def with_teams(problem: Problem, teams: list[list[int]]) -> Problem:
    """In which a task that has one of these can get no other robots."""
    return problem.but(pins=problem.pins.or_else(problem.crews(teams)))


def is_one_whole(problem: Problem) -> bool:
    """Whether its parts cannot be planned side by side. A makespan belongs to all, as do plugs and resources."""
    shares_a_cost = problem.makespan.weight or problem.workload.weight
    return bool(shares_a_cost or problem.ties.has_leaders or not problem.routes_fix_the_times)


def bound_together(problem: Problem) -> list[tuple[int, int]]:
    """Pairs of tasks, of which the second cannot be done without the first."""
    return problem.instance.precedence() + problem.pairs.listed()


def by_urgency(problem: Problem) -> Array:
    """The most valuable tasks first; of those, the pinned ones; and each sort in the order of its windows."""
    instance, tasks = problem.instance, problem.instance.tasks
    has_slack = tasks["opens"] + tasks["duration"] < tasks["closes"] - instance.units.time
    is_free = has_slack & (problem.pins.teams.sizes == 0)
    wanted_by = np.minimum(tasks["closes"], problem.lateness.dues[: len(tasks)])
    if len(problem.pairs.pickups):
        wanted_by = np.minimum(wanted_by, problem.wanted_by)
    return np.lexsort((instance.order.argsort(), tasks["opens"], wanted_by, is_free, -problem.prizes.worths))
