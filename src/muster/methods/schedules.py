"""The planners of the schedule world, as methods: from a scenario to a `Problem`, and from a result to a plan."""

import math
from collections.abc import Callable
from typing import Any

from muster.files.errors import InputError
from muster.methods.options import SchedulingOptions
from muster.methods.planners import Planner
from muster.planning.budget import Budget
from muster.planning.schedule.cpsat.exact import MAX_ARCS, PROOF_GAP, cp_model, exact
from muster.planning.schedule.cpsat.rules import MODELLED
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.problem import PLANNED, Problem, problem_for
from muster.planning.schedule.reasons import NOBODY_LEFT, Diagnosis
from muster.planning.schedule.rehearsals import compile_for
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.search.stages import Result, search
from muster.problems.plan import Statistics
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.replanning import carried_over
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario, features_of


def _require_able_robots(past: Past) -> None:
    """One with no direct way to its end may yet have a way by tasks."""
    for name, state in past.states.items():
        if state.to_end < math.inf and (obstacle := state.obstacle(past.units)):
            raise InputError(f"{past.scenario.name}: robot {name!r} {obstacle}, even with no task")


class SchedulePlanner(Planner):
    label = "search"
    features = features_of(PLANNED)
    options_type = SchedulingOptions
    options: SchedulingOptions
    proves = False
    planner: Callable[[Problem, Budget, int, Draft | None], Result] = staticmethod(search)

    def prepare(self, scenario: Any) -> None:
        super().prepare(scenario)
        if self.options.start is None:
            _require_able_robots(Past(scenario))
        compile_for(scenario)

    def work(self, scenario: ScheduleScenario, budget: Budget, seed: int) -> SchedulePlan:
        old = self.options.start
        past = Past(scenario, carried_over(scenario, old, self.options.now) if isinstance(old, SchedulePlan) else None)
        roster, is_fresh = Roster(past), past.plan.now is None
        if old and is_fresh:
            _require_able_robots(past)
        if not (roster.tasks and roster.states):
            reasons = {task.name: NOBODY_LEFT for task in roster.tasks}
            plan = self._written(roster, Draft.idle(len(roster.states)), reasons)
            return plan if reasons else plan.model_copy(update=Statistics(self.proves or None, plan.cost, 0.0).stated())

        problem = problem_for(roster)
        diagnosis = Diagnosis(roster, problem)
        if is_fresh and problem.instance.is_metric:
            diagnosis.require_pins_hold(range(len(roster.tasks)))
        result = self.planner(problem, budget, seed, roster.old_draft() if old else None)
        left_out = [task for task, team in enumerate(result.draft.teams(len(roster.tasks))) if not team]
        if is_fresh:
            diagnosis.require_pins_hold(left_out)
        plan = self._written(roster, result.draft, diagnosis.reasons(left_out, result.losses), problem.changes.weight)
        return plan.model_copy(update=self._statistics(problem, result, plan.cost).stated())

    def _written(self, roster: Roster, draft: Draft, reasons: dict[str, str], change_weight: float = 0) -> SchedulePlan:
        for state, route in zip(roster.states, draft.routes):
            if state.to_end == math.inf and not route:
                raise InputError(
                    f"{roster.scenario.name}: robot {state.robot.name!r} has no way to its end, even by tasks"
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
        own, slack = problem.cost_of(result.score.cost), PROOF_GAP * problem.typical_cost
        if not math.isclose(own, cost, rel_tol=1e-12, abs_tol=slack):
            raise RuntimeError(f"{self.label} puts its plan at {own}, the checker at {cost}")
        if result.lower_bound is None:
            return Statistics(result.proved_optimal)
        bound = problem.cost_of(result.lower_bound)
        if bound > cost * (1 + 1e-12) + slack:
            raise RuntimeError(f"{self.label} has the bound {bound} for a plan that costs {cost}")
        return Statistics(result.proved_optimal, min(bound, cost), max(1 - bound / cost, 0.0) if cost else 0.0)


class ExactPlanner(SchedulePlanner):
    label = "exact"
    default_seconds = 60.0
    features = features_of(MODELLED)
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


PLANNERS = {planner.label: planner for planner in (SchedulePlanner, ExactPlanner)}
