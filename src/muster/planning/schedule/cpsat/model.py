"""A whole problem for CP-SAT."""

import math
from collections.abc import Callable
from typing import Any

from muster.planning.schedule.cpsat.rules import CONSTRAINTS, COSTS
from muster.planning.schedule.cpsat.tour import Tour
from muster.planning.schedule.cpsat.variables import Variables
from muster.planning.schedule.draft import Draft, Found
from muster.planning.schedule.problem import Problem


class Model:
    """The CP-SAT model of a problem.

    If `counting`, it minimises the number of required tasks that are left out. Otherwise it minimises the cost, among
    the plans that leave out no more of them than the known one.
    """

    def __init__(
        self, cp_model: Any, problem: Problem, known: Found, counting: bool, is_over: Callable[[], bool]
    ) -> None:
        self.problem, self.cp, self.counting = problem, cp_model.CpModel(), counting
        variables = Variables(self.cp, problem, math.inf if counting else _most_cost(problem, known), is_over)
        self.clock = variables.clock
        self.tours = [Tour(variables, robot, route) for robot, route in enumerate(known.draft.routes)]
        for constrain in CONSTRAINTS.values():
            constrain(variables, self.tours)

        missing = sum(~done for done, is_required in zip(variables.done, problem.prizes.is_required) if is_required)
        if counting:
            self.cp.minimize(missing)
        else:
            self.cp.add(missing <= known.score.missing)
            terms = [term for costs in COSTS.values() for term in costs(variables, self.tours)]
            self.cp.minimize(sum(float(weight / problem.typical_cost) * amount for weight, amount in terms if weight))

    def bound(self, solver: Any) -> float:
        if self.counting:
            return solver.best_objective_bound
        fixed = self.problem.settled_cost + self.problem.makespan.weight * self.clock.zero
        return solver.best_objective_bound * self.problem.typical_cost + fixed

    def draft(self, solver: Any) -> Draft:
        return Draft([tour.route(solver) for tour in self.tours])

    def rule_out(self, solver: Any) -> None:
        """Forbids the routes of the solver's present solution."""
        choices = (each for tour in self.tours for each in tour.choices())
        self.cp.add_bool_or(~each if solver.boolean_value(each) else each for each in choices)


def _most_cost(problem: Problem, known: Found) -> float:
    """Returns the known plan's cost in the model, with some slack for rounding.

    That is above the true cost if nobody moves, and the day ends before the origin.
    """
    early = 0 if any(known.draft.routes) else max(-problem.makespan.settled, 0)
    slack = 1e-12 * abs(known.score.cost) + 1e-6 * problem.typical_cost
    return known.score.cost + problem.makespan.weight * early + slack
