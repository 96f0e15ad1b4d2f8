"""The cost of starts after their due times: the weighted sum of all lateness, and the worst lateness."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import (
    Instance,
)
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import (
    Routes,
    is_planned,
    start_time,
)


class Lateness(Struct):
    weight: float
    worst_weight: float
    dues: Array  # the due time of each stop
    prices: Array  # each stop's price per unit of lateness: the objective's weight times the task's
    settled: float  # the cost of the summed lateness of the tasks that have begun
    settled_worst: float  # the worst lateness among the tasks that have begun

    @staticmethod
    def of(roster: Roster, instance: Instance) -> "Lateness":
        weights, past = roster.scenario.objective, roster.past
        dues = np.full(len(instance.stops), math.inf)
        dues[: len(roster.tasks)] = [math.inf if task.due is None else task.due for task in roster.tasks]
        so_far = [past.tasks[name].lateness(start) for name, start in past.starts.items()]
        settled = weights.lateness * sum(past.tasks[name].weight * late for name, late in zip(past.starts, so_far))
        prices = np.zeros(len(dues))
        prices[: len(roster.tasks)] = [weights.lateness * task.weight for task in roster.tasks]
        return Lateness(
            weights.lateness, weights.max_lateness, dues - roster.origin, prices, settled, max(so_far, default=0)
        )


class Prices(Struct):
    free: float = 0.0  # the lateness up to which an insertion pays nothing for the worst lateness


@inner
def counts(rule: Lateness) -> bool:
    return rule.weight + rule.worst_weight > 0


@inner
def cost_of_task(rule: Lateness, routes: Routes, task: int) -> float:
    if rule.weight == 0 or not is_planned(routes, task):
        return 0.0
    return rule.prices[task] * fmax(start_time(routes, task) - rule.dues[task], 0.0)


@routine
def worst(rule: Lateness, routes: Routes) -> float:
    """Returns the worst lateness of the plan, or 0 if that has no weight."""
    if rule.worst_weight == 0:
        return 0.0
    highest = rule.settled_worst
    for task in range(routes.instance.task_count):
        if is_planned(routes, task):
            highest = fmax(highest, start_time(routes, task) - rule.dues[task])
    return highest


@inner
def draw_prices(rule: Lateness, prices: Prices, routes: Routes, ambition: float) -> None:
    """Insertions aim a little below the present worst lateness, or it would never fall."""
    prices.free = worst(rule, routes) * (1 - ambition / 2)


@inner
def cost_of_starting(rule: Lateness, prices: Prices, stop: int, time: float) -> float:
    late = time - rule.dues[stop]
    return rule.prices[stop] * fmax(late, 0.0) + rule.worst_weight * fmax(late - prices.free, 0.0)
