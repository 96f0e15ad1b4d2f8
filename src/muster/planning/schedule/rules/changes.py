"""A task costs if it loses the team that it had in the plan to start from."""

from muster.kernels.compiled import fmax, inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Lists, is_listed, size_of
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, visits_at

# By default a changed team costs so many short trips and typical tasks on the makespan or, if that is more, prizes.
CHANGE_IN_TRIPS, CHANGE_IN_TASKS, CHANGE_IN_PRIZES = 4.0, 0.25, 1.5


class Changes(Struct):
    weight: float
    former: Lists  # the team of each task
    settled: float  # a team that has lost a member changes in every plan

    @staticmethod
    def of(roster: Roster, default_weight: float) -> "Changes":
        weight = roster.scenario.objective.changes
        if weight is None:
            weight = 0.0 if roster.past.plan.now is None else default_weight
        teams = roster.past.plan.former.teams
        former = roster.robot_lists(teams.get(task.name, ()) for task in roster.tasks)
        return Changes(weight, former, weight * sum(roster.numbers_of(team) is None for team in teams.values()))


def default_weight(trip: float, task: float, prize: float, typical_cost: float) -> float:
    """It keeps most teams as they were. Takes the typical cost of each of those things."""
    weight = max(CHANGE_IN_TRIPS * trip + CHANGE_IN_TASKS * task, CHANGE_IN_PRIZES * prize)
    # Where neither time nor a prize is at stake, it only has to break ties.
    return float(f"{weight or typical_cost / 100:.2g}")


@inner
def at_stake(rule: Changes, task: int) -> float:
    return rule.weight if rule.weight > 0 and size_of(rule.former, task) > 0 else 0.0


@inner
def cost_of_member(rule: Changes, robot: int, task: int) -> float:
    """A team pays it once, however many of its members are new."""
    return 0.0 if at_stake(rule, task) == 0 or is_listed(rule.former, task, robot) else rule.weight


@inner
def cost_of_task(rule: Changes, routes: Routes, task: int) -> float:
    if at_stake(rule, task) == 0:
        return 0.0
    cost = 0.0 if routes.stops[task].size == size_of(rule.former, task) else rule.weight
    for visit in visits_at(routes, task):
        cost = fmax(cost, cost_of_member(rule, routes.visits[visit].robot, task))
    return cost
