"""The setup time of a task is added to the leg that leads to it."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner, records
from muster.kernels.structs import Struct
from muster.planning.schedule.roster import Roster

# `site` and `exit` number the places. If a robot's next task is at the `exit` of its stop, that task's setup is shorter
# by the stop's `head_start`.
SETUP = records(duration="f8", head_start="f8", site="i8", exit="i8")


class Setups(Struct):
    table: Array  # a row for each stop; empty if no task has a setup
    has_short_cuts: bool  # whether a task can save the next one at its place more time than it takes itself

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
