"""The cost of a robot reaching its end after its `available_until`. The limit on overtime is part of its shift."""

import math

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import fmax, inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import end_stop
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, start_time
from muster.problems.schedule.states import StartState


class Overtime(Struct):
    weight: float  # the price of overtime, or 0 if no robot may work any
    begins: Array  # for each stop, when overtime begins; finite only at the end of a robot that may work some
    if_it_stays: Array  # [R] a robot's overtime if it gets nothing more to do, and need not move
    settled: float

    @staticmethod
    def of(roster: Roster) -> "Overtime":
        weight, robots = roster.scenario.objective.overtime, [state.robot for state in roster.states]
        ends = [(robot.available_until or 0) - roster.origin if robot.max_overtime else math.inf for robot in robots]
        begins = np.r_[np.full(len(roster.tasks) + len(robots), math.inf), ends]
        if_it_stays = np.array([state.robot.overtime_at(state.here_since) for state in roster.states], float)
        settled = sum(state.overtime_before for state in roster.past.states.values())
        settled += sum(map(_without_more_work, roster.sidelined))
        return Overtime(weight if np.isfinite(begins).any() else 0.0, begins, if_it_stays, weight * settled)


def _without_more_work(state: StartState) -> float:
    return state.robot.overtime_at(state.idle_trip().ready if 0 < state.to_end < math.inf else state.here_since)


@inner
def counts(rule: Overtime) -> bool:
    return rule.weight > 0


@inner
def cost_of_starting(rule: Overtime, stop: int, time: float) -> float:
    return rule.weight * fmax(time - rule.begins[stop], 0.0)


@inner
def cost_of_ending(rule: Overtime, routes: Routes, robot: int) -> float:
    route, end = routes.robots[robot], end_stop(routes.instance, robot)
    if route.tasks == 0 and route.calls == 0 and route.length == 0:
        return rule.weight * rule.if_it_stays[robot]
    return cost_of_starting(rule, end, start_time(routes, end))
