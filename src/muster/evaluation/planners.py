"""The planners of the schedule world, as methods."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from muster.evaluation.benchmark import Benchmark
from muster.evaluation.methods import Effort, Method, Solved
from muster.files.errors import InputError
from muster.planning.budget import Budget, Progress, Stop
from muster.planning.compiling import compile_problem
from muster.planning.draft import Draft, typical_cost
from muster.planning.exact import MAX_ARCS, PROOF_GAP, cp_model, exact
from muster.planning.problem import Problem
from muster.planning.search import Result, search
from muster.progress import progress_bar
from muster.worlds.scenario import Plan
from muster.worlds.schedule.checker import check, timetable
from muster.worlds.schedule.scenario import SchedulePlan, ScheduleScenario
from muster.worlds.world import LUCK_STREAM


@cache
def compile_kernels() -> None:
    """Loads or compiles the kernels on a tiny scenario, so that no budget pays for it."""
    place = {"name": "a", "position": (0, 0)}
    tiny = ScheduleScenario.model_validate({"robots": [place | {"speed": 1}], "tasks": [place | {"duration": 1}]})
    search(compile_problem(tiny), Budget(0, iterations=10), 0)


class Search(Method):
    label = "search"
    default_seconds = 1.0
    planner: Callable[[Problem, Budget, int, Draft | None], Result] = staticmethod(search)

    def __init__(self, effort: Effort, start: Plan | None = None) -> None:
        self.budget = Budget(effort.seconds or self.default_seconds, effort.iterations, effort.threads, effort.chains)
        self.start = start if isinstance(start, SchedulePlan) else None
        self.stop: Stop = lambda progress: False

    def settings(self) -> dict[str, Any]:
        budget = self.budget
        seconds = budget.seconds if budget.iterations is None else None
        return {"seconds": seconds, "iterations": budget.iterations, "chains": budget.chain_count}

    def require_fit(self, benchmark: Benchmark) -> None:
        if self.start and (problems := check(_scenarios(benchmark)[0], self.start).problems):
            raise InputError(f"the plan to start from is not valid: {problems[0]}")
        compile_kernels()

    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        for number, scenario in enumerate(_scenarios(benchmark)):
            seed = int(benchmark.source.keys(np.array([number]), LUCK_STREAM)[0])
            metrics, plan = self._plan(scenario, seed, shown=benchmark.count == 1)
            yield Solved(metrics, plan if number < plans else None)

    def _plan(self, scenario: ScheduleScenario, seed: int, shown: bool) -> tuple[dict[str, float], SchedulePlan]:
        robots, tasks = ([entry.name for entry in table] for table in (scenario.robots, scenario.tasks))
        given, numbers = self.start.task_names() if self.start else None, {name: n for n, name in enumerate(tasks)}
        problem = compile_problem(scenario)
        start = None if given is None else Draft([[numbers[name] for name in given.get(robot, ())] for robot in robots])
        with progress_bar(self.label, shown=shown) as report:

            def stop(progress: Progress) -> bool | None:
                iterations = self.budget.iterations
                report(progress.iterations / iterations if iterations else progress.seconds / self.budget.seconds, "")
                return self.stop(progress)

            result = self.planner(problem, replace(self.budget, stop=stop), seed, start)
        played = timetable(
            scenario, {robot: [tasks[n] for n in route] for robot, route in zip(robots, result.draft.routes)}
        )
        cost, slack = played.metrics["makespan"], PROOF_GAP * typical_cost(problem)
        if not math.isclose(problem.cost_of(result.score.cost), cost, rel_tol=1e-12, abs_tol=slack):
            raise RuntimeError(
                f"{self.label} puts its plan at {problem.cost_of(result.score.cost)}, the checker at {cost}"
            )
        notes: dict[str, Any] = {} if result.proved_optimal is None else {"proved_optimal": result.proved_optimal}
        if result.lower_bound is not None:
            bound = problem.cost_of(result.lower_bound)
            if bound > cost * (1 + 1e-12) + slack:
                raise RuntimeError(f"{self.label} has the bound {bound} for a plan that costs {cost}")
            notes |= {"lower_bound": min(bound, cost), "gap": max(1 - bound / cost, 0.0) if cost else 0.0}
        left_out = [name for name, team in zip(tasks, result.draft.teams(len(tasks))) if not team]
        about = {"world": "schedule", "scenario": scenario.name, "method": self.label, **played.metrics, **notes}
        reasons = dict.fromkeys(left_out, "it does not fit before the `limit`")
        return played.metrics, SchedulePlan(**about, routes=played.visits, unassigned=reasons)


class Exact(Search):
    label = "exact"
    default_seconds = 60.0
    planner = staticmethod(exact)

    def require_fit(self, benchmark: Benchmark) -> None:
        cp_model()
        for scenario in _scenarios(benchmark):
            if (arcs := len(scenario.robots) * len(scenario.tasks) ** 2) > MAX_ARCS:
                raise InputError(
                    f"{scenario.name}: robots times tasks squared is {arcs:,}, "
                    f"and `exact` takes at most {MAX_ARCS:,}; use `search`"
                )
        super().require_fit(benchmark)


def _scenarios(benchmark: Benchmark) -> list[ScheduleScenario]:
    return [scenario for scenario in benchmark.scenarios if isinstance(scenario, ScheduleScenario)]


PLANNERS = {planner.label: planner for planner in (Search, Exact)}
