"""Tasks with several time windows. A start that falls between two windows moves on to the next."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, fmin, inner, records, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, Lists
from muster.planning.schedule.roster import Roster

WINDOW = records(opens="f8", closes="f8")  # an interval in which a task may start


class Appointments(Struct):
    windows: Lists  # the windows of each stop in order; empty unless the stop has several

    @staticmethod
    def of(roster: Roster, instance: Instance) -> "Appointments":
        several = [(number, task) for number, task in enumerate(roster.tasks) if len(task.windows) > 1]
        rows = [(since - roster.origin, roster.latest(to)) for _, task in several for since, to in task.windows]
        owners: Array = np.array([number for number, task in several for _ in task.windows], int)
        return Appointments(Lists.of(np.array(rows, WINDOW), owners, len(instance.stops)))


@inner
def exist(rule: Appointments) -> bool:
    return len(rule.windows.entries) > 0


@routine
def next_start(rule: Appointments, stop: int, time: float) -> float:
    """Returns the first allowed start at or after `time`, or `time` itself if it is past the last window."""
    for index in range(rule.windows.bounds[stop], rule.windows.bounds[stop + 1]):
        if time <= rule.windows.entries[index].closes:
            return fmax(time, rule.windows.entries[index].opens)
    return time


@routine
def last_start(rule: Appointments, stop: int, time: float) -> float:
    """Returns the last allowed start at or before `time`, or `time` itself if it is before the first window."""
    latest = time
    for index in range(rule.windows.bounds[stop], rule.windows.bounds[stop + 1]):
        if rule.windows.entries[index].opens <= time + 1e-12 * abs(time):
            latest = fmin(time, rule.windows.entries[index].closes)
    return latest


@routine
def window_closes(rule: Appointments, stop: int, start: float) -> float:
    """Returns the end of the first window that has not closed by `start`, or infinity if there is none."""
    for index in range(rule.windows.bounds[stop], rule.windows.bounds[stop + 1]):
        if start <= rule.windows.entries[index].closes:
            return rule.windows.entries[index].closes
    return np.inf
