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
from muster.planning.schedule.rules.lateness import Lateness


class Caution(NamedTuple):
    """The strength of hedging, for a day that is full of surprises. benchmarks/live.py tunes these values."""

    haste: float = 0.3  # the price of delaying a task that can be lost, relative to that of travelling as long
    risk: float = 0.5  # the share of its prize that a task is taken to lose if it starts at the last moment
    margin: float = 1.0  # how long before the last moment that risk begins, in typical task times
    lateness: float = 0.3  # the share of its lateness price that a task pays in the margin before it is due
    steadiness: float = 0.25  # the price of a changed team, in typical costs

    def scaled(self, arrivals: float, overruns: float) -> "Caution":
        """Scales the settings to a day with these shares of new tasks and overruns. With none, there is no hedging."""
        unrest = max(arrivals, overruns)
        return self._replace(
            haste=self.haste * arrivals,
            risk=self.risk * unrest,
            margin=self.margin * unrest,
            steadiness=self.steadiness * unrest,
        )


class Hedge(Struct):
    """The prices of starting late. Each array has an entry for each stop, or is empty if there is no hedging."""

    hastes: Array  # the price of each unit of time from `opens` on
    opens: Array
    risks: Array  # the further price of each unit of time from `risky_from` on
    risky_from: Array

    @staticmethod
    def none() -> "Hedge":
        return Hedge(*np.zeros((4, 0)))

    @staticmethod
    def of(instance: Instance, stakes: Array, lateness: Lateness, price_of_time: float, caution: Caution) -> "Hedge":
        """Builds the prices. `stakes` holds what losing each task would cost."""
        hedge = Hedge(*np.zeros((4, len(instance.stops))))
        tasks, count = instance.tasks, instance.task_count
        latest = tasks["closes"] - tasks["duration"]
        is_due = (lateness.dues[:count] < latest) & (lateness.weight > 0)
        is_pressing = is_due | (latest < np.inf)
        margin = max(caution.margin, 1e-6) * instance.units.time
        # A task that can only be late is better kept waiting, since the next may share its trip.
        hedge.hastes[:count] = (latest < np.inf) * caution.haste * price_of_time
        hedge.opens[:count] = tasks["opens"]
        risks = np.where(is_due, caution.lateness * lateness.prices[:count], caution.risk * stakes / margin)
        hedge.risks[:count] = np.where(is_pressing, risks, 0.0)
        hedge.risky_from[:count] = np.maximum(np.where(is_due, lateness.dues[:count], latest) - margin, tasks["opens"])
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
