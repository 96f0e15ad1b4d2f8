"""Lags become links between stops, along which delays are propagated."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, records, signed
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import (
    BACKWARD,
    FORWARD,
    LINK,
    Lists,
    links_of,
)
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import (
    Routes,
    is_planned,
)

# `later` starts between `least` and `most` after `earlier` has finished, if that takes its shortest duration.
LAG = records(earlier="u4", later="u4", least="f8", most="f8", from_start="?")


class Lags(Struct):
    table: Array

    @staticmethod
    def of(roster: Roster) -> "Lags":
        """Collects the lags between open tasks. A lag from a task that has begun is part of the later task's window."""
        rows = set()
        for later, task in enumerate(roster.tasks):
            for lag in (lag for lag in task.lags[: len(task.after)] if lag.task in roster.task_numbers):
                overlap = roster.past.tasks[lag.task].shortest if lag.from_ == "start" else 0
                most = math.inf if lag.max is None else lag.max - overlap
                rows.add((roster.task_numbers[lag.task], later, lag.min - overlap, most, lag.from_ == "start"))
        return Lags(np.array(sorted(rows), LAG))

    def links(self, stops: Array, durations_vary: bool) -> Lists:
        """Returns the links of each stop.

        A lag's maximum is a link in the other direction: the earlier task cannot start too long before the later.
        """
        lags = self.table
        bounded = lags[np.isfinite(lags["most"])]
        both_durations = stops["duration"][bounded["earlier"]] + stops["duration"][bounded["later"]]
        origins = np.r_[lags["earlier"], bounded["later"]]
        goals = np.r_[lags["later"], bounded["earlier"]]
        links = np.zeros((2, len(origins)), LINK)
        links["gap"] = np.r_[lags["least"], -bounded["most"] - both_durations]
        links["other"] = goals, origins
        links["orders"] = np.arange(len(origins)) < len(lags)
        if durations_vary:
            links["spanned"] = np.c_[origins, goals]
            links["overlaps"] = np.r_[lags["from_start"], 2 - bounded["from_start"]]
        return Lists.of(links.ravel(), np.r_[2 * origins + FORWARD, 2 * goals + BACKWARD], 2 * len(stops))


def order(roster: Roster) -> Array:
    """Returns the tasks in an order in which each comes after its predecessors."""
    scenario, numbers = roster.scenario, roster.task_numbers
    if not any(task.predecessors for task in roster.tasks):
        return np.arange(len(roster.tasks), dtype=np.uint32)
    names = (scenario.tasks[number].name for number in scenario.task_order)
    return np.array([numbers[name] for name in names if name in numbers], np.uint32)


@inner
def missing_predecessor(routes: Routes, task: int) -> int:
    """Returns a predecessor of a task that is not planned, or -1 if there is none."""
    for index in links_of(routes.instance, task, BACKWARD):
        link = routes.instance.links.entries[index]
        if link.orders and not is_planned(routes, link.other):
            return signed(link.other)
    return -1
