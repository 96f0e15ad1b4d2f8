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
    leaves="f8",  # as if the breaks before were all taken first
    rested="f8",  # when the last of them ends at the soonest
    home_by="f8",  # as if those after it were all taken last
    finish_by="f8",  # for those to start in time
)


class Openings(NamedTuple):
    """Spans in which the task could start. A robot may have several, or none."""

    robots: Array
    opens: Array
    closes: Array

    def able_at(self, time: float, fleet_size: int) -> Array:
        return np.bincount(self.robots[(self.opens <= time) & (time <= self.closes)], minlength=fleet_size) > 0


def arrangements(problem: Problem, with_breaks: bool) -> Array:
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


def openings(ways: Array, job: np.void, there: Array, back: Array, able: Array) -> Openings:
    """`there` and `back` are each robot's travel times. Only those that are `able` get any."""
    robots = ways["robot"]
    opens = np.maximum(np.maximum(ways["leaves"] + there[robots], ways["rested"]), job["opens"])
    closes = np.minimum(np.minimum(ways["home_by"] - back[robots], ways["finish_by"]), job["closes"]) - job["duration"]
    kept = able[robots] & (opens <= closes)
    return Openings(robots[kept], opens[kept], closes[kept])
