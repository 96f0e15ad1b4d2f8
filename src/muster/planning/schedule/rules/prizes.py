"""Leaving a task out costs its prize. A task without a prize is required, and counts as missing."""

import math
from collections.abc import Sequence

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

HIGHEST_PRIZE = 40.0  # the cap on the typical prize, in typical costs; more only means "all but required"


class Prizes(Struct):
    prizes: Array  # [T] each task's prize, or infinity if it is required
    worths: Array  # [T] each task's prize plus those of the tasks that depend on it
    forfeits: Array  # [T] the cost of leaving a task out; delivering goods on board is required despite its prize

    @staticmethod
    def of(roster: Roster, instance: Instance, tied: Sequence[tuple[int, int]]) -> "Prizes":
        """Builds the arrays. In each `tied` pair the second task depends on the first, as it does on a predecessor."""
        forfeits = np.array([task.prize or 0 for task in roster.tasks], float)
        prizes = np.where(
            [task.is_required or task.delivers in roster.past.starts for task in roster.tasks], np.inf, forfeits
        )
        return Prizes(prizes, _worths(prizes, instance, tied), forfeits)

    @property
    def is_required(self) -> Array:
        return self.prizes == math.inf

    @property
    def finite(self) -> Array:
        return self.prizes[~self.is_required]

    def typical(self, typical_cost: float) -> float:
        return min(float(np.median(self.finite)), HIGHEST_PRIZE * typical_cost) if len(self.finite) else 0.0


def _worths(prizes: Array, instance: Instance, tied: Sequence[tuple[int, int]]) -> Array:
    """Adds to each prize those of the tasks that depend on it.

    A task that follows by two paths counts twice, so the results are upper bounds.
    """
    worths = prizes.tolist()
    total = float(prizes.sum(where=prizes < math.inf))
    positions = instance.order.argsort().tolist()
    for earlier, later in sorted([*instance.precedence(), *tied], key=lambda pair: -positions[pair[1]]):
        worth = worths[earlier] + worths[later]
        worths[earlier] = worth if worth == math.inf else min(worth, total)
    return np.array(worths)


@inner
def is_required(rule: Prizes, task: int) -> bool:
    return rule.prizes[task] == np.inf


@inner
def cost_of_task(rule: Prizes, routes: Routes, task: int) -> float:
    return 0.0 if is_planned(routes, task) else rule.forfeits[task]
