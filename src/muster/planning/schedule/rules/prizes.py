"""Leaving a task out costs its prize. One without a prize counts as missing."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import (
    Instance,
)
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import (
    Routes,
    is_planned,
)

HIGHEST_PRIZE = 40.0  # in typical costs; one that is higher only says that the task is all but required


class Prizes(Struct):
    prizes: Array  # [T] infinite if it is required
    worths: Array  # [T] with the prizes of the tasks that have to follow it

    @staticmethod
    def of(roster: Roster, instance: Instance) -> "Prizes":
        prizes = np.array([math.inf if task.prize is None else task.prize for task in roster.tasks], float)
        return Prizes(prizes, _worths(prizes, instance))

    @property
    def is_required(self) -> Array:
        return self.prizes == math.inf

    @property
    def finite(self) -> Array:
        return self.prizes[~self.is_required]

    def typical(self, typical_cost: float) -> float:
        return min(float(np.median(self.finite)), HIGHEST_PRIZE * typical_cost) if len(self.finite) else 0.0


def _worths(prizes: Array, instance: Instance) -> Array:
    """A task that follows by two paths counts twice, so these are only upper limits."""
    worths = prizes.tolist()
    total = float(prizes.sum(where=prizes < math.inf))
    positions = instance.order.argsort().tolist()
    for earlier, later in sorted(instance.precedence(), key=lambda pair: -positions[pair[1]]):
        worth = worths[earlier] + worths[later]
        worths[earlier] = worth if worth == math.inf else min(worth, total)
    return np.array(worths)


@inner
def is_required(rule: Prizes, task: int) -> bool:
    return rule.prizes[task] == np.inf


@inner
def cost_of_task(rule: Prizes, routes: Routes, task: int) -> float:
    return 0.0 if is_planned(routes, task) or is_required(rule, task) else rule.prizes[task]
