"""A leg takes as much longer as the task that it leads to needs for setting up."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, records
from muster.kernels.structs import Struct
from muster.planning.schedule.roster import Roster

# Equal numbers stand for one place. A robot that leaves a stop for a task at its `exit` has the `head_start`.
SETUP = records(duration="f8", head_start="f8", site="i8", exit="i8")


class Setups(Struct):
    table: Array  # of each stop; empty if no task has any
    has_short_cuts: bool  # a task may spare the next at its place more than it takes itself

    @staticmethod
    def of(roster: Roster) -> "Setups":
        if not any(task.setup for task in roster.tasks):
            return Setups(np.zeros(0, SETUP), False)
        atlas, spots = roster.past.atlas, dict[object, int]()

        def number(spot: object) -> int:
            return spots.setdefault(spot, len(spots))

        rows = [(e.setup, math.inf, number(atlas.site(e).spot), number(atlas.exit(e).spot)) for e in roster.tasks]
        rows += [(0.0, state.head_start, -1, number(state.place.spot)) for state in roster.states]
        table = np.array(rows + [(0.0, 0.0, -1, -1)] * len(roster.states), SETUP)
        longest, tasks = np.zeros(len(spots)), table[: len(roster.tasks)]
        np.maximum.at(longest, tasks["site"], tasks["duration"])
        is_quick = tasks["duration"] + [task.shortest for task in roster.tasks] < longest[tasks["exit"]]
        return Setups(table, bool(is_quick.any()))


@inner
def added_time(rule: Setups, origin: int, goal: int) -> float:
    if len(rule.table) == 0:
        return 0.0
    is_there = origin >= 0 and rule.table[origin].exit == rule.table[goal].site
    return fmax(rule.table[goal].duration - (rule.table[origin].head_start if is_there else 0.0), 0.0)
