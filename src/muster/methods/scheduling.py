"""The planners of the schedule world, as methods: from a scenario to a `Problem`, and from a result to a plan."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from muster.files.errors import InputError
from muster.methods.options import SchedulingOptions
from muster.methods.planners import Planner
from muster.planning.budget import Budget
from muster.planning.compiling import FEATURES, compile_problem, compile_roster
from muster.planning.draft import Draft, typical_cost
from muster.planning.exact import MAX_ARCS, PROOF_GAP, cp_model, exact
from muster.planning.problem import Problem
from muster.planning.reasons import NOBODY_LEFT, Diagnosis
from muster.planning.roster import Roster
from muster.planning.search import Result, search
from muster.problems.plan import Statistics
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.replanning import carried_over
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario


@cache
def compile_kernels() -> None:
    """Loads or compiles them on a tiny scenario."""
    place = {"name": "a", "position": (0, 0)}
    tiny = ScheduleScenario.model_validate({"robots": [place | {"speed": 1}], "tasks": [place | {"duration": 1}]})
    search(compile_problem(tiny), Budget(0, iterations=10), 0)


def _require_able_robots(past: Past) -> None:
    """One with no direct way to its end may yet have a way by tasks."""
    for name, outset in past.outsets.items():
        if outset.to_end < math.inf and (obstacle := outset.obstacle(past.units)):
            raise InputError(f"{past.scenario.name}: robot {name!r} {obstacle}, even with no task")


class Search(Planner):
    label = "search"
    features = FEATURES
    options_type = SchedulingOptions
    options: SchedulingOptions
    proves = False
    planner: Callable[[Problem, Budget, int, Draft | None], Result] = staticmethod(search)

    def prepare(self, scenario: Any) -> None:
        super().prepare(scenario)
        if self.options.start is None:
            _require_able_robots(Past(scenario))
        compile_kernels()

    def work(self, scenario: ScheduleScenario, budget: Budget, seed: int) -> SchedulePlan:
        old = self.options.start
        past = Past(scenario, carried_over(scenario, old, self.options.now) if isinstance(old, SchedulePlan) else None)
        roster, is_fresh = Roster(past), past.plan.now is None
        if old and is_fresh:
            _require_able_robots(past)
        if not (roster.tasks and roster.outsets):
            reasons = {task.name: NOBODY_LEFT for task in roster.tasks}
            plan = self._written(roster, Draft([[] for _ in roster.outsets]), reasons)
            return plan if reasons else plan.model_copy(update=Statistics(self.proves or None, plan.cost, 0.0).stated())

        problem = compile_roster(roster)
        diagnosis = Diagnosis(roster, problem)
        if is_fresh and problem.is_metric:
            diagnosis.require_pins_hold(range(len(roster.tasks)))
        result = self.planner(problem, budget, seed, roster.old_draft() if old else None)
        left_out = [task for task, team in enumerate(result.draft.teams(len(roster.tasks))) if not team]
        if is_fresh:
            diagnosis.require_pins_hold(left_out)
        plan = self._written(
            roster, result.draft, diagnosis.reasons(left_out, result.losses), problem.objective.changes
        )
        return plan.model_copy(update=self._statistics(problem, result, plan.cost).stated())

    def _written(self, roster: Roster, draft: Draft, reasons: dict[str, str], change_weight: float = 0) -> SchedulePlan:
        for outset, route in zip(roster.outsets, draft.routes):
            if outset.to_end == math.inf and not route:
                raise InputError(
                    f"{roster.scenario.name}: robot {outset.robot.name!r} has no way to its end, even by tasks"
                )
        scenario, old = roster.scenario, roster.past.plan
        former = Former(teams=old.former.teams, weight=change_weight if old.former.teams else 0)
        times = roster.timetable(draft, former)
        return SchedulePlan(
            world="schedule",
            scenario=scenario.name,
            method=self.label,
            **times.metrics(),
            **times.fields(),
            now=old.now,
            unassigned=reasons,
            underway=old.underway,
            former=former,
            working_day=old.now is not None or not scenario._features().keys() <= BASIC_FEATURES,
        )

    def _statistics(self, problem: Problem, result: Result, cost: float) -> Statistics:
        """Holds the planner's own cost and bound against the checker's `cost`."""
        own, slack = problem.cost_of(result.score.cost), PROOF_GAP * typical_cost(problem)
        if not math.isclose(own, cost, rel_tol=1e-12, abs_tol=slack):
            raise RuntimeError(f"{self.label} puts its plan at {own}, the checker at {cost}")
        if result.lower_bound is None:
            return Statistics(result.proved_optimal)
        bound = problem.cost_of(result.lower_bound)
        if bound > cost * (1 + 1e-12) + slack:
            raise RuntimeError(f"{self.label} has the bound {bound} for a plan that costs {cost}")
        return Statistics(result.proved_optimal, min(bound, cost), max(1 - bound / cost, 0.0) if cost else 0.0)


class Exact(Search):
    label = "exact"
    default_seconds = 60.0
    proves = True
    planner = staticmethod(exact)

    def prepare(self, scenario: Any) -> None:
        cp_model()
        if (arcs := len(scenario.robots) * len(scenario.tasks) ** 2) > MAX_ARCS:
            raise InputError(
                f"{scenario.name}: robots times tasks squared is {arcs:,}, "
                f"and `exact` takes at most {MAX_ARCS:,}; use `search`"
            )
        super().prepare(scenario)
