"""A schedule problem as the planners read it: numbered, in arrays that nothing changes.

Times are counted from `origin`, so that a plan does not depend on where the clock starts.
"""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import records
from muster.planning.roads import Roads

# Time runs one of two ways. Seen backward, the latest finish of a stop is its earliest start, with the sign changed.
FORWARD, BACKWARD = 0, 1

# A stop is a task, or the start or end of a robot's route.
STOP = records(
    duration="f8",
    release="f8",
    deadline="f8",  # of its finish
    due="f8",
    prize="f8",  # infinite if it is required
    worth="f8",  # with the prizes of the tasks that have to follow it
    need_bits="i8",
    place="u4",
    exit="u4",  # the place at which it finishes
    first_seat="u4",  # every member that its team could have has a number, which is called a seat
    seats="u4",
    first_lag="u4",  # it follows `lags[first_lag:last_lag]`
    last_lag="u4",
)
ROBOT = records(
    pace="f8",  # time for each unit of distance
    available="f8",
    range="f8",
    fee="f8",  # for being used at all
    skill_bits="i8",
    start="u4",
    end="u4",
    profile="u4",
    species="u4",  # equal for equal skills
    next_twin="u4",  # in a ring of robots that differ only in how they start
    first_break="u4",
    last_break="u4",
    is_out="?",  # it has worked before the plan begins, and is not at its end
)
# `later` starts at least and at most so long after `earlier` has finished.
LAG = records(earlier="u4", later="u4", least="f8", most="f8")
# One limit of a lag, from one side: `other` starts at least `gap` after this one's finish.
LINK = records(gap="f8", other="u4", orders="?")
# A robot is spared a break, and those after it, if it is at its end by `home_by`.
BREAK = records(duration="f8", release="f8", latest_start="f8", home_by="f8")


class Objective(NamedTuple):
    """The weights of the cost. Before it counts how many required tasks are left out, and after it the travel."""

    makespan: float = 0.0
    travel: float = 0.0
    lateness: float = 0.0
    max_lateness: float = 0.0
    robots: float = 0.0
    changes: float = 0.0


class Settled(NamedTuple):
    """What had happened before the plan begins, and counts toward its cost."""

    cost: float = 0.0
    makespan: float = 0.0
    max_lateness: float = 0.0


class Lists(NamedTuple):
    """A list for each stop, one after the other."""

    entries: Array
    bounds: Array  # those of stop j are `entries[bounds[j] : bounds[j + 1]]`

    @staticmethod
    def of(entries: Array, owners: Array, stops: int) -> "Lists":
        order = np.argsort(owners, kind="stable")
        return Lists(entries[order], np.searchsorted(owners[order], np.arange(stops + 1)).astype(np.uint32))

    def at(self, stop: int) -> list[int]:
        return self.entries[self.bounds[stop] : self.bounds[stop + 1]].tolist()


class Units(NamedTuple):
    """Sizes that are typical of a problem. The search's settings are in these, so that units make no difference."""

    time: float  # of a task and the trip to it
    step: float  # the distance from a task to a near one
    pace: float


class Problem(NamedTuple):
    """Every robot has one more skill, being there, which a task needs for the size of its team."""

    stops: Array  # the T tasks, then the R starts, then the R ends
    tasks: Array  # the first T stops
    robots: Array
    levels: Array  # [species, skills]
    needs: Array  # [T, skills]
    suffices: Array  # [T, species] whether one such robot meets the needs
    lags: Array
    links: tuple[Lists, Lists]  # FORWARD and BACKWARD
    breaks: Array
    pinned: Lists  # robots
    former: Lists  # the teams that `changes` is counted from
    order: Array  # of the tasks, with each after those that it follows
    roads: Roads
    no_way: float  # the distance that stands for a leg with no way
    is_metric: bool  # no detour is shorter than the direct way
    is_plain: bool  # only the makespan counts, all tasks are required, and nothing but a `limit` has a latest time
    is_narrowed: bool  # the rules allow plans that no planner tries, so nothing can be proved
    objective: Objective
    settled: Settled
    units: Units
    origin: float

    def predecessors(self, task: int) -> list[int]:
        return self.lags["earlier"][self.tasks[task]["first_lag"] : self.tasks[task]["last_lag"]].tolist()

    def cost_of(self, cost_from_origin: float) -> float:
        """As the checker has it."""
        return float(cost_from_origin + self.objective.makespan * self.origin)
