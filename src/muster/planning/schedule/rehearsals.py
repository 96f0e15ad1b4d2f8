"""Tiny searches, which load or compile the kernels so that no budget pays for that."""

from functools import cache, partial

import numpy as np

from muster.kernels.ahead import side_by_side
from muster.planning.budget import Budget, Watch
from muster.planning.schedule.makespan_tuning import makespan_tuning
from muster.planning.schedule.ordering.relaxation import Relaxation
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.stages import search
from muster.problems.schedule.scenario import ScheduleScenario


def compile_for(scenario: ScheduleScenario) -> None:
    """Only what it may need."""
    side_by_side([rehearse_routes, *([rehearse_ordering] if scenario.objective.makespan else [])])


def _tiny(**objective: float) -> Problem:
    place = {"name": "a", "position": (0, 0)}
    entries = {"robots": [place | {"speed": 1}], "tasks": [place | {"duration": 1}]}
    return Problem.of(ScheduleScenario.model_validate(entries | {"objective": objective}))


@cache
def rehearse_routes() -> None:
    search(_tiny(travel=1), Budget(0, iterations=1, chains=1), 0)


@cache
def rehearse_ordering() -> None:
    relaxation = Relaxation(_tiny(makespan=1), 0.0, makespan_tuning(1), np.zeros((1, 1), np.uint64), Watch(Budget(0)))
    for in_a_hurry in (False, True):
        relaxation.first(None, partial(bool, in_a_hurry))
