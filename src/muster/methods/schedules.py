"""The planners of the schedule world, as methods: from a scenario to a `Problem`, and from a result to a plan."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from muster.files.errors import InputError
from muster.kernels.clock import working_time
from muster.methods.options import SchedulingOptions
from muster.methods.planners import Planner
from muster.planning.budget import Budget, Watch
from muster.planning.schedule.cpsat.exact import MAX_ARCS, PROOF_GAP, cp_model, exact
from muster.planning.schedule.cpsat.rules import MODELLED
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.followers import left_out_with_their_leaders
from muster.planning.schedule.problem import PLANNED, Problem, problem_for
from muster.planning.schedule.problem_building import build_problem
from muster.planning.schedule.reasons import Diagnosis, reasons_without_robots
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.stages import Result, search
from muster.planning.schedule.translation import Entries, entries_of, old_draft, planned_starts, timed_routes, timetable
from muster.planning.schedule.warm_ups import compile_for
from muster.problems.plan import Statistics
from muster.problems.schedule.checker import check
from muster.problems.schedule.day.replanning import history_for_replan
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.roads.upkeep import cache_polylines, renew_roads
from muster.problems.schedule.rules.future import has_a_future
from muster.problems.schedule.scenario import ScheduleScenario, features_of, is_a_working_day

LEAST_SECONDS = 0.05  # the least time to search, since a first plan alone may be worse than a rule's
SECONDS_FOR_REASONS = 0.5  # the extra time for explaining left-out tasks once the budget has run out


def _require_able_robots(past: History) -> None:
    """Refuses a robot that breaks a rule even with no task.

    A robot with no direct way to its end is let through, since it may still get there by way of tasks.
    """
    for name, state in ((name, state) for name, states in past.shifts.items() for state in states):
        if state.to_end < math.inf and (obstacle := state.obstacle_but_charge(past.units)):
            raise InputError(f"{past.scenario.name}: robot {name!r} {obstacle}, even with no task")


def _require_same_cost(problem: Problem, result: Result, cost: float) -> None:
    """Raises if the planner's cost of its plan differs from the checker's `cost`."""
    own = problem.cost_of(result.score.cost)
    if problem.duty.counts and cost < own:  # A postponed start may be back at its promised time, which costs less.
        return
    if not math.isclose(own, cost, rel_tol=1e-12, abs_tol=PROOF_GAP * problem.typical_cost):
        raise RuntimeError(f"the planner puts its plan at {own}, the checker at {cost}")


def _retry_left_out(problem: Problem, result: Result) -> Result:
    """Tries to insert the left-out tasks into a result once more, and returns the better of the two results."""
    topped_up = search(problem, Budget(0, iterations=0, chains=1), 0, result.draft)
    return topped_up if topped_up.score.beats(result.score, problem.same_cost) else result


class SchedulePlanner(Planner):
    """The method `search` of the schedule world."""

    label = "search"
    features = features_of(PLANNED)
    options_type = SchedulingOptions
    options: SchedulingOptions
    proves = False
    planner: Callable[[Problem, Budget, int, Draft | None], Result] = staticmethod(search)

    def prepare(self, scenario: Any) -> None:
        super().prepare(scenario)
        self.has_foresight |= has_a_future(scenario)
        renew_roads(scenario)
        if self.options.start is None and self.options.events is None:
            _require_able_robots(History(scenario))
        compile_for(scenario)

    def work(self, scenario: ScheduleScenario, budget: Budget, seed: int) -> SchedulePlan:
        options, budget = self.options, replace(budget, began=working_time(), least_seconds=LEAST_SECONDS)
        old = options.start if isinstance(options.start, SchedulePlan) else None
        past = history_for_replan(scenario, old, options.events, options.now, options.events_are)
        if old and past.plan.now is None:
            _require_able_robots(past)
        if scenario.layout:
            from muster.planning.traffic.planning_loop import (
                plan_with_paths,
            )  # It loads SciPy, which few scenarios need.

            return plan_with_paths(past, old, budget, seed, lambda past, part: self._allocate(past, part, seed))
        plan = self._allocate(past, budget, seed)
        cache_polylines(past, plan)
        return plan

    def _allocate(self, past: History, budget: Budget, seed: int) -> SchedulePlan:
        """Plans in the hope that a robot which can reach its end only by way of tasks gets some.

        If such a robot gets none, it plans again without that hope.
        """
        plan = self._plan(*build_problem(past, hopeful=True), budget, seed) or self._plan(
            *build_problem(past, False), budget, seed
        )
        assert plan
        return plan

    def _plan(self, roster: Roster, problem: Problem | None, budget: Budget, seed: int) -> SchedulePlan | None:
        """Runs the planner, and writes its result as a plan. Returns None if that would leave a robot stranded."""
        if problem is None:
            reasons = reasons_without_robots(roster)
            plan = self._written(roster, {}, reasons, roster.past.plan.former)
            return plan if reasons else plan.model_copy(update=Statistics(self.proves or None, plan.cost, 0.0).stated())

        is_out_of_time = partial(Watch(budget).allow_for(len(roster.tasks)).is_out_of_time, SECONDS_FOR_REASONS)
        diagnosis = Diagnosis(roster, problem)
        if problem.is_fresh and problem.instance.is_metric:
            diagnosis.require_pins_hold(range(len(roster.tasks)))
        is_warm = self.options.start or any(roster.past.ahead.values())
        result = self.planner(problem, budget, seed, old_draft(roster) if is_warm else None)
        if (followers := left_out_with_their_leaders(roster, result.draft)) and not is_out_of_time():
            roster = roster.not_heeding(followers)
            problem = problem_for(roster)
            result = _retry_left_out(problem, result)
        draft = result.draft
        if roster.leaves_one_stranded(draft):
            return None
        if problem.is_fresh:
            diagnosis.require_pins_hold([task for task, team in enumerate(draft.teams(len(roster.tasks))) if not team])
        former = roster.past.plan.former
        if former.teams:
            weights = {name: getattr(problem.changes, name) for name in ("weight", "move_weight", "move_scale")}
            former = former.model_copy(update=weights)
        routes = None if problem.routes_fix_the_times else timed_routes(problem, draft)
        entries = entries_of(roster, draft, planned_starts(problem, routes) if routes else {}, routes)
        reasons = Diagnosis(roster, problem, is_out_of_time=is_out_of_time).reasons(result)
        plan = self._written(roster, entries, reasons, former)
        _require_same_cost(problem, result, plan.cost)
        if plan.moves and problem.changes.move_weight:
            plan = self._with_starts_held(roster, problem, draft, plan)
        return plan.model_copy(update=self._statistics(problem, result, plan.cost).stated())

    def _with_starts_held(self, roster: Roster, problem: Problem, draft: Draft, plan: SchedulePlan) -> SchedulePlan:
        """Holds tasks back to their promised starts, if that is valid and costs less than starting them early."""
        routes = timed_routes(problem, draft)
        if not (floors := problem.changes.floors(routes)):
            return plan
        starts = {} if problem.routes_fix_the_times else planned_starts(problem, routes)
        starts |= {task: max(floor, starts.get(task, floor)) for task, floor in floors.items()}
        held = self._written(roster, entries_of(roster, draft, starts, routes), plan.unassigned, plan.former)
        return held if held.cost < plan.cost and check(roster.past.day.scenario, held).valid else plan

    def _written(self, roster: Roster, entries: Entries, reasons: dict[str, str], former: Former) -> SchedulePlan:
        scenario, old = roster.scenario, roster.past.plan
        for state in roster.shifts:
            if state.to_end == math.inf and not entries.get(state):
                raise InputError(f"{scenario.name}: robot {state.robot.name!r} has no way to its end, even by tasks")
        former = former.model_copy(update={"is_binding": False}) if former.teams else Former()
        times = timetable(roster, entries, former)
        return SchedulePlan(
            world="schedule",
            scenario=scenario.name,
            method=self.label,
            **times.metrics(),
            **times.fields(),
            now=old.now,
            unassigned=reasons,
            events=old.events,
            orders=old.orders,
            withdrawn=old.withdrawn,
            former=former,
            working_day=old.now is not None or is_a_working_day(scenario),
        )

    def _statistics(self, problem: Problem, result: Result, cost: float) -> Statistics:
        """Returns the bound and the gap, after checking the planner's lower bound against the checker's `cost`."""
        if result.lower_bound is None:
            return Statistics(result.proved_optimal)
        bound = problem.cost_of(result.lower_bound)
        if bound > cost * (1 + 1e-12) + PROOF_GAP * problem.typical_cost:
            raise RuntimeError(f"{self.label} has the bound {bound} for a plan that costs {cost}")
        return Statistics(result.proved_optimal, min(bound, cost), max(1 - bound / cost, 0.0) if cost else 0.0)


class ExactPlanner(SchedulePlanner):
    """The method `exact`, which solves a schedule with CP-SAT."""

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
