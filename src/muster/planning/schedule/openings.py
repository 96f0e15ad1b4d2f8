"""When each robot could do a task, if it had no other."""

import itertools
from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import records
from muster.planning.schedule.problem import Problem

# One way to place a robot's breaks around a task: so many before it, and so many on the way home.
ARRANGEMENT = records(
    robot="i8",
    leaves="f8",  # the departure time, as if all breaks before the task were taken first
    rested="f8",  # the earliest end of the last break before the task
    home_by="f8",  # the latest arrival at its end, as if all breaks after the task were taken last
    finish_by="f8",  # the latest finish that lets the breaks after the task start in time
)


class Openings(NamedTuple):
    """The intervals in which a task could start. A robot may have several, or none."""

    robots: Array
    opens: Array
    closes: Array

    def able_at(self, time: float, fleet_size: int) -> Array:
        return np.bincount(self.robots[(self.opens <= time) & (time <= self.closes)], minlength=fleet_size) > 0


def arrangements(problem: Problem, with_breaks: bool) -> Array:
    """Returns an `ARRANGEMENT` for each robot and each way to place its breaks around a single task."""
    rows = []
    for number, (start, end) in enumerate(zip(problem.instance.starts, problem.instance.ends)):
        breaks = problem.breaks.of_robot(number)[: None if with_breaks else 0]
        resting = np.r_[0, breaks["duration"].cumsum()]
        rested = np.r_[-np.inf, breaks["release"] + breaks["duration"]]
        spared_by = np.r_[breaks["home_by"], np.inf]
        for before, taken in itertools.combinations_with_replacement(range(len(breaks) + 1), 2):
            home_by = min(end["closes"], spared_by[taken])
            finish_by = (breaks["latest_start"] - resting[:-1] + resting[before])[before:taken].min(initial=np.inf)
            if rested[taken] <= home_by:
                later = resting[taken] - resting[before]
                rows.append((number, start["opens"] + resting[before], rested[before], home_by - later, finish_by))
    return np.array(rows, ARRANGEMENT)


def openings(ways: Array, stop: np.void, there: Array, back: Array, able: Array) -> Openings:
    """Returns when the `able` robots could start a task.

    `ways` holds their arrangements, and `there` and `back` each robot's travel times.
    """
    robots = ways["robot"]
    opens = np.maximum(np.maximum(ways["leaves"] + there[robots], ways["rested"]), stop["opens"])
    closes = (
        np.minimum(np.minimum(ways["home_by"] - back[robots], ways["finish_by"]), stop["closes"]) - stop["duration"]
    )
    kept = able[robots] & (opens <= closes)
    return Openings(robots[kept], opens[kept], closes[kept])
