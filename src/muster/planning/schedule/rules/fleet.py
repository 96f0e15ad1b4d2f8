"""A robot costs a fee for being used at all."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, is_unused


class Fleet(Struct):
    weight: float
    fees: Array  # [R] nothing for a robot that has worked already
    settled: float

    @staticmethod
    def of(roster: Roster) -> "Fleet":
        weight = roster.scenario.objective.robots
        fees = np.array([0 if state.used else weight for state in roster.states], float)
        return Fleet(weight, fees, weight * sum(state.used for state in roster.past.states.values()))


@inner
def cost_of_route(rule: Fleet, routes: Routes, robot: int) -> float:
    return 0.0 if is_unused(routes, robot) else rule.fees[robot]


@inner
def cost_of_joining(rule: Fleet, routes: Routes, robot: int) -> float:
    return rule.fees[robot] if is_unused(routes, robot) else 0.0
