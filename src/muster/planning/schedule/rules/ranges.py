"""A route is no longer than what is left of its robot's range."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes
from muster.problems.schedule.rules.ranges import range_left


class Ranges(Struct):
    left: Array  # [R]

    @staticmethod
    def of(roster: Roster) -> "Ranges":
        return Ranges(np.array([range_left(state) for state in roster.states], float))


@inner
def admits(rule: Ranges, routes: Routes, robot: int, detour: float) -> bool:
    return routes.robots[robot].length + detour <= rule.left[robot]
