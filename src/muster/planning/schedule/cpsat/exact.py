"""`exact`: CP-SAT, started from the search's plan, for a better one or a proof that there is none."""

import math
import threading
from dataclasses import replace
from typing import Any

from muster.files.errors import optional_import
from muster.planning.budget import Budget, Watch
from muster.planning.schedule.cpsat.model import Model
from muster.planning.schedule.cpsat.variables import OutOfTime
from muster.planning.schedule.draft import Draft, Found
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.loading import scored
from muster.planning.schedule.stages import Result, Search

MAX_ARCS = 300_000
# With fewer workers CP-SAT leaves out the strategies that prove bounds.
FEWEST_WORKERS = 8
# The search runs first, for the least of three times: a share of the budget, a number of seconds, and a time for each
# pair of tasks. After the solver, it lowers the travel for a quarter as long.
SEARCH_SHARE, LONGEST_SEARCH, SECONDS_FOR_A_PAIR_OF_TASKS = 0.2, 2.0, 0.002
# A plan is proved optimal if the bound is within this share of a typical task's cost. The model's rounding is far less.
PROOF_GAP = 1e-4
SECONDS_BETWEEN_LOOKS, SECONDS_TO_WIND_DOWN = 0.05, 1.0


def cp_model() -> Any:
    return optional_import("ortools.sat.python.cp_model", "exact")


def exact(problem: Problem, budget: Budget, seed: int, start: Draft | None = None) -> Result:
    """Plans with the search and then with CP-SAT. The budget's `iterations` limit the search, its `seconds` both."""
    watch = Watch(budget)
    search = Search(problem, watch, seed)
    pairs = (problem.instance.task_count + 2) ** 2
    searching = search.seconds = min(SEARCH_SHARE * budget.seconds, LONGEST_SEARCH, SECONDS_FOR_A_PAIR_OF_TASKS * pairs)
    first = search.run(start)
    prover = Prover(problem, Found(first.draft, first.score), watch, seed, budget.seconds - searching / 4)
    bound = prover.run()
    # The solver ignores travel that costs nothing, so the search lowers it afterwards.
    search.seconds = watch.seconds + searching / 4
    watch.iterations = 0
    found = search.least_travel(prover.best) if prover.best.draft is not first.draft else prover.best
    result = search.finished(found)
    bounds = [each for each in (bound, first.lower_bound) if each is not None and not problem.hides_plans]
    proved = bool(bounds and result.score.cost - max(bounds) <= PROOF_GAP * problem.typical_cost)
    return replace(result, lower_bound=max(bounds, default=None), proved_optimal=proved)


class Prover:
    """Runs CP-SAT from a known plan, which it keeps in `best` and replaces with any better one."""

    def __init__(self, problem: Problem, known: Found, watch: Watch, seed: int, seconds: float) -> None:
        self.problem, self.best, self.watch, self.seed, self.seconds = problem, known, watch, seed, seconds

    def run(self) -> float | None:
        """Improves `best`, and returns a lower bound on the cost or None.

        There is a bound only once it is certain that no plan leaves out fewer required tasks.
        """
        # The model counts a makespan from the origin at least, which is too much only for a plan in which nobody moves.
        idle = scored(self.problem, Draft.idle(len(self.problem.instance.robots)))
        self._offer(idle)
        try:
            if self.best.score.missing and self._minimise(counting=True) <= self.best.score.missing - 1:
                return None
            bound = self._minimise(counting=False)
        except OutOfTime:
            return None
        if idle and idle.score.missing == self.best.score.missing:
            bound = min(bound, idle.score.cost)
        return bound if bound > -math.inf else None

    def _offer(self, found: Found | None) -> None:
        if found and found.score.beats(self.best.score, self.problem.same_cost):
            self.best = found

    def _is_over(self) -> bool:
        return self.watch.should_stop() or self.watch.seconds >= self.seconds

    def _minimise(self, counting: bool) -> float:
        """Solves the model, and returns its bound.

        The model is a little lax, which keeps the bound true. A plan that only the model allows is ruled out, and the
        solver runs again.
        """
        model, bound = Model(cp_model(), self.problem, self.best, counting, self._is_over), -math.inf
        while solver := self._solve(model):
            bound = model.bound(solver)
            if found := scored(self.problem, model.draft(solver)):
                self._offer(found)
                self.watch.best_cost = self.problem.cost_of(self.best.score.cost)
                break
            model.rule_out(solver)
        return bound

    def _solve(self, model: Model) -> Any:
        """Runs the solver and returns it, or None if it has no plan when the time runs out."""
        solver, statuses = cp_model().CpSolver(), []
        settings = solver.parameters
        settings.max_time_in_seconds = max(self.seconds - self.watch.seconds, 0)
        settings.random_seed = self.seed % 2**31
        settings.num_workers = max(self.watch.budget.threads, FEWEST_WORKERS)
        settings.catch_sigint_signal = False
        settings.absolute_gap_limit = 0
        worker = threading.Thread(target=lambda: statuses.append(solver.solve(model.cp).name), daemon=True)
        worker.start()
        try:
            while worker.is_alive() and not self._is_over():
                worker.join(SECONDS_BETWEEN_LOOKS)
        finally:
            given_up_at = self.watch.seconds + SECONDS_TO_WIND_DOWN
            while worker.is_alive() and self.watch.seconds < given_up_at:
                solver.stop_search()
                worker.join(SECONDS_BETWEEN_LOOKS)
        if statuses == ["INFEASIBLE"] and self.best.score.missing > self.problem.instance.task_count:
            return None  # a robot has no way to its end, so the known plan is not legal either
        if statuses and statuses[0] in ("INFEASIBLE", "MODEL_INVALID"):
            raise ArithmeticError(f"CP-SAT finds its model {statuses[0]}, though a plan is known; use `search`")
        return solver if statuses and statuses[0] != "UNKNOWN" else None
