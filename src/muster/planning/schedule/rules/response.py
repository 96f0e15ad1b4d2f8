"""Each unit of time from a task's release to its finish has a price."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import EARLIEST, Routes, is_planned, leaving


class Response(Struct):
    weight: float
    prices: Array  # each stop's price per unit of time
    releases: Array
    settled: float

    @staticmethod
    def of(roster: Roster, instance: Instance) -> "Response":
        weight, past = roster.scenario.objective.response, roster.past
        prices, releases = np.zeros((2, len(instance.stops)))
        if weight:
            prices[: len(roster.tasks)] = [weight * task.weight for task in roster.tasks]
            releases[: len(roster.tasks)] = [task.release - roster.origin for task in roster.tasks]
        begun = ((past.tasks[name], start) for name, start in past.starts.items())
        settled = weight * sum(task.weight * (start + task.duration - task.release) for task, start in begun)
        return Response(weight, prices, releases, settled)


@inner
def counts(rule: Response) -> bool:
    return rule.weight > 0


@inner
def cost_of_starting(rule: Response, stop: int, time: float) -> float:
    return rule.prices[stop] * (time - rule.releases[stop])


@inner
def cost_of_task(rule: Response, routes: Routes, task: int) -> float:
    if not (counts(rule) and is_planned(routes, task)):
        return 0.0
    return cost_of_starting(rule, task, leaving(routes, EARLIEST, task))
