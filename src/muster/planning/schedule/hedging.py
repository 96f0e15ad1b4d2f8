"""Prices on putting work off, for a plan that will meet overruns, breakdowns and new tasks.

The cheapest plan for what is known starts tasks as late as suits its travel, and then loses them to the first delay.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.routes import Routes, is_planned, start_time


class Caution(NamedTuple):
    """benchmarks/live.py tunes these."""

    haste: float = 0.3  # the price of time until a task that can be lost starts, against that of travelling as long
    risk: float = 0.5  # the share of its prize that a task is taken to lose if it starts at the last moment,
    margin: float = 1.0  # which falls to nothing so many typical tasks before that
    steadiness: float = 0.25  # the price of a changed team, in typical costs


class Hedge(Struct):
    """Its arrays have an entry for each stop, or are empty."""

    hastes: Array  # prices for each unit of time from `opens` on
    opens: Array
    risks: Array  # and from `risky_from` on
    risky_from: Array

    @staticmethod
    def none() -> "Hedge":
        return Hedge(*np.zeros((4, 0)))

    @staticmethod
    def of(instance: Instance, stakes: Array, price_of_time: float, caution: Caution) -> "Hedge":
        """`stakes` are what losing each task would cost."""
        hedge = Hedge(*np.zeros((4, len(instance.stops))))
        tasks, count = instance.tasks, instance.task_count
        latest = tasks["closes"] - tasks["duration"]
        can_be_lost = latest < np.inf
        margin = caution.margin * instance.units.time
        hedge.hastes[:count] = can_be_lost * caution.haste * price_of_time
        hedge.opens[:count] = tasks["opens"]
        hedge.risks[:count] = can_be_lost * caution.risk * stakes / margin
        hedge.risky_from[:count] = np.maximum(latest - margin, tasks["opens"])
        return hedge


@inner
def counts(hedge: Hedge) -> bool:
    return len(hedge.hastes) > 0


@inner
def cost_of_starting(hedge: Hedge, stop: int, time: float) -> float:
    haste = hedge.hastes[stop] * fmax(time - hedge.opens[stop], 0.0)
    return haste + hedge.risks[stop] * fmax(time - hedge.risky_from[stop], 0.0)


@inner
def cost_of_task(hedge: Hedge, routes: Routes, task: int) -> float:
    return (
        cost_of_starting(hedge, task, start_time(routes, task)) if counts(hedge) and is_planned(routes, task) else 0.0
    )
