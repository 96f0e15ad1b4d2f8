"""A robot's routes, in all its shifts, are no longer than what is left of its range."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import shifts_of
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes
from muster.problems.schedule.rules.ranges import range_left


class Ranges(Struct):
    left: Array  # [R] the distance that the real robot may still travel

    @staticmethod
    def of(roster: Roster) -> "Ranges":
        left = np.array([range_left(state) for state in roster.states], float)
        for state in (state for state in roster.sent_home if state.robot.name in roster.robot_numbers):
            left[roster.robot_numbers[state.robot.name]] -= state.to_end
        return Ranges(left[roster.owners])


@inner
def admits(rule: Ranges, routes: Routes, robot: int, detour: float) -> bool:
    if rule.left[robot] == np.inf:
        return True
    for shift in shifts_of(routes.instance, robot):
        detour += routes.robots[shift].length
    return detour <= rule.left[robot]
