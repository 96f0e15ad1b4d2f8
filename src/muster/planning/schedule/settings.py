"""Which settings of the search by routes suit a problem."""

import numpy as np

from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.tuning import TINY_TASK_COUNT, Tuning

APPOINTMENT = 0.25  # the share of the day below which a task's window counts as an appointment
SHORT_ROUTE = 15  # the most tasks in a route for which every insertion can be priced with its calls in good time


def tuning_for(problem: Problem, of_makespan: MakespanTuning) -> Tuning:
    is_about_the_makespan = problem.makespan.weight * problem.instance.units.time >= problem.typical_cost / 2
    if is_about_the_makespan and problem.instance.task_count > TINY_TASK_COUNT:
        tuning = _for_a_makespan(of_makespan)
        # In a job shop nobody travels, and tasks wait for each other.
        places = problem.instance.tasks["place"]
        is_a_shop = not problem.instance.roads.between(0, places[0], places).any()
        return tuning.but(critical_chance=0.8, related_chance=0.4, most_removed=8.0) if is_a_shop else tuning
    usual = Tuning()
    discount = usual.discount * np.mean(~problem.prizes.is_required)
    # Only tight appointments call for many routes.
    route_bonus = 0.0 if problem.fleet.weight else usual.route_bonus * _share_of_appointments(problem)
    tuning = usual.but(discount=discount, route_bonus=route_bonus, pricing_chance=_pricing_chance(problem))
    if not (problem.lateness.weight or problem.lateness.worst_weight or problem.response.weight):
        return tuning
    if problem.has_commitments:  # every call delays the rest of its route, so pricing calls is slow
        return tuning.but(pricing_chance=0.0, recall_chance=0.1, room_chance=0.1, related_chance=0.5)
    # Where delays cost, the best gap may be far away, so more neighbours are tried.
    return tuning.but(neighbours=2.5 * usual.neighbours, by_window=2.5 * usual.by_window)


def _pricing_chance(problem: Problem) -> float:
    instance = problem.instance
    length = instance.task_count / len(instance.robots)
    if problem.fleet.weight:
        shift = np.median(instance.ends["closes"] - instance.starts["opens"])
        length = min(shift / instance.units.time, instance.task_count)
    return float(min(SHORT_ROUTE / length, 1.0) ** 2)


def _share_of_appointments(problem: Problem) -> float:
    tasks = problem.instance.tasks
    day = tasks["closes"].max(where=tasks["closes"] < np.inf, initial=0) - tasks["opens"].min()
    return float(np.mean(tasks["closes"] - tasks["opens"] - tasks["duration"] < APPOINTMENT * day))


def _for_a_makespan(of_makespan: MakespanTuning) -> Tuning:
    return Tuning(
        first_temperature=of_makespan.first_temperature,
        last_temperature=of_makespan.last_temperature,
        discount=0.0,
        route_bonus=0.0,
        tolerance=of_makespan.tolerance,
        most_removed=of_makespan.most_removed,
        related_chance=0.9,
        critical_chance=of_makespan.from_critical,
        room_chance=0.1,
        few_tasks=np.inf,
        swap_chance=0.08,
        swap_allowance=0.12,
        polish_chance=0.6,
    )
