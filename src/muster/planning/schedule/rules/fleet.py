"""A robot costs a fee for being used at all, in whichever of its shifts."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import Instance, owner_of, shifts_of
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, has_no_work, is_unused


class Fleet(Struct):
    weight: float
    fees: Array  # [R] the fixed cost, which is 0 for a robot that has worked already
    settled: float

    @staticmethod
    def of(roster: Roster) -> "Fleet":
        weight, present = roster.scenario.objective.robots, roster.past.states
        fees = [0 if present[state.robot.name].used else weight for state in roster.shifts] + [0] * len(roster.units)
        return Fleet(weight, np.array(fees, float), weight * sum(state.used for state in present.values()))


def fewest_routes(instance: Instance, is_planned: Array) -> int:
    """Returns the number of routes that the planned tasks would need if there were no travel."""
    longest = (instance.ends["closes"] - instance.starts["opens"]).max()
    return max(int(np.ceil(instance.tasks["duration"][is_planned].sum() / max(longest, 1e-300))), 1)


@inner
def cost_of_route(rule: Fleet, routes: Routes, robot: int) -> float:
    """Returns a robot's fee if any of its shifts is used. The fee is charged to the first shift alone."""
    is_used = False
    for shift in shifts_of(routes.instance, robot):
        is_used |= not is_unused(routes, shift)
    return rule.fees[robot] if is_used and owner_of(routes.instance, robot) == robot else 0.0


@inner
def cost_of_joining(rule: Fleet, routes: Routes, robot: int) -> float:
    if rule.weight == 0 or not has_no_work(routes, robot):
        return 0.0
    is_new = True
    for shift in shifts_of(routes.instance, robot):
        is_new &= has_no_work(routes, shift)
    return rule.fees[robot] if is_new else 0.0
