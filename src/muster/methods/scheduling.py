"""The planners of the schedule world, as methods: from a scenario to a `Problem`, and from a result to a plan."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from muster.files.errors import InputError
from muster.methods.planners import Planner
from muster.planning.budget import Budget
from muster.planning.compiling import FEATURES, compile_problem
from muster.planning.draft import Draft, typical_cost
from muster.planning.exact import MAX_ARCS, PROOF_GAP, cp_model, exact
from muster.planning.problem import Problem
from muster.planning.search import Result, search
from muster.problems.plan import Statistics
from muster.problems.schedule.checker import check, timetable
from muster.problems.schedule.scenario import SchedulePlan, ScheduleScenario


@cache
def compile_kernels() -> None:
    """Loads or compiles them on a tiny scenario."""
    place = {"name": "a", "position": (0, 0)}
    tiny = ScheduleScenario.model_validate({"robots": [place | {"speed": 1}], "tasks": [place | {"duration": 1}]})
    search(compile_problem(tiny), Budget(0, iterations=10), 0)


class Search(Planner):
    label = "search"
    features = FEATURES
    planner: Callable[[Problem, Budget, int, Draft | None], Result] = staticmethod(search)

    def prepare(self, scenario: Any) -> None:
        super().prepare(scenario)
        if isinstance(start := self.options.start, SchedulePlan) and (problems := check(scenario, start).problems):
            raise InputError(f"the plan to start from is not valid: {problems[0]}")
        compile_kernels()

    def work(self, scenario: ScheduleScenario, budget: Budget, seed: int) -> SchedulePlan:
        robots, tasks = ([entry.name for entry in table] for table in (scenario.robots, scenario.tasks))
        given, numbers = (
            self.options.start and self.options.start.task_names(),
            {name: n for n, name in enumerate(tasks)},
        )
        problem = compile_problem(scenario)
        start = None if given is None else Draft([[numbers[name] for name in given.get(robot, ())] for robot in robots])
        result = self.planner(problem, budget, seed, start)
        played = timetable(
            scenario, {robot: [tasks[n] for n in route] for robot, route in zip(robots, result.draft.routes)}
        )
        statistics = self._statistics(problem, result, played.metrics["makespan"])
        left_out = [name for name, team in zip(tasks, result.draft.teams(len(tasks))) if not team]
        about = {"world": "schedule", "scenario": scenario.name, "method": self.label, **played.metrics}
        reasons = dict.fromkeys(left_out, "it does not fit before the `limit`")
        return SchedulePlan(**about, **statistics.stated(), routes=played.visits, unassigned=reasons)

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
    planner = staticmethod(exact)

    def prepare(self, scenario: Any) -> None:
        cp_model()
        if (arcs := len(scenario.robots) * len(scenario.tasks) ** 2) > MAX_ARCS:
            raise InputError(
                f"{scenario.name}: robots times tasks squared is {arcs:,}, "
                f"and `exact` takes at most {MAX_ARCS:,}; use `search`"
            )
        super().prepare(scenario)
