"""`search`: chains of ruin and recreate, first for the least cost and then, at that cost, for the least travel."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from muster.kernels.streams import mix
from muster.planning.bound import lower_bound
from muster.planning.budget import Budget, Watch
from muster.planning.chains import Stage, Yardstick, run_chains, stage_until
from muster.planning.draft import SAME_COST, Draft, Found, Score, typical_cost
from muster.planning.ordering import annealing as ordering
from muster.planning.ordering.first import first_solution
from muster.planning.ordering.solution import Solution
from muster.planning.ordering.tuning import tuning_for
from muster.planning.problem import Problem
from muster.planning.routing import annealing as routing
from muster.planning.routing.costs import add_up
from muster.planning.routing.finishing import scored, topped_up, without_guests
from muster.planning.routing.first import first_routes, is_whole, routes_of
from muster.planning.routing.tuning import Tuning
from muster.planning.surveying import SAMPLED_PLACES
from muster.planning.variants import ending_by, with_seats_for

# Shares of the budget: for finding out whether all tasks fit before the `limit`, for short cuts, and for the travel.
TRIAL_SHARE, SHORT_CUT_SHARE, TRAVEL_SHARE = 0.3, 0.2, 0.1
# In iterations, times the number of tasks squared: one run for the cost, and all that the travel needs.
LONGEST_RUN, ENOUGH_FOR_TRAVEL = 20, 50
REHEATS = (1.0, 0.2, 0.4)  # how hot the runs start, in turn
# A first plan may take this much longer than the budget, before it is finished in a hurry.
GRACE_SECONDS = 2.0


@dataclass(frozen=True)
class Result:
    draft: Draft
    score: Score
    losses: dict[int, float]  # by how much the cost would rise with each task that fits, but is left out
    lower_bound: float | None = None  # on the cost, where one is known
    proved_optimal: bool | None = None  # only `exact` says


def search(problem: Problem, budget: Budget, seed: int, start: Draft | None = None) -> Result:
    """The result is never worse than a legal `start`."""
    return Search(problem, Watch(budget), seed).run(start)


class Search:
    """The stages of one search."""

    def __init__(self, problem: Problem, watch: Watch, seed: int) -> None:
        self.ordering_tuning, self.routing_tuning = tuning_for(max(1, len(problem.tasks))), Tuning()
        self.problem, self.watch, self.seconds = problem, watch, watch.budget.seconds
        self.keys = mix(np.array([seed], np.uint64), np.arange(watch.budget.chain_count))[:, None]

    def run(self, start: Draft | None) -> Result:
        problem = self.problem = with_seats_for(self.problem, start) if start else self.problem
        known = start and scored(problem, start)
        bound = problem.objective.makespan * lower_bound(problem) if problem.is_plain else None
        found = None
        if bound is not None:
            shortest = self.shortest(start, bound)
            found = scored(problem, shortest)
            start = start if known and not found else shortest
        if found is None or self._has_short_cuts:
            found = self.cheapest(start)
        found = self.least_travel(known if known and known.score.beats(found.score, problem) else found)
        result = self.finished(found)
        return result if result.score.missing else replace(result, lower_bound=bound)

    def finished(self, found: Found) -> Result:
        found, losses = topped_up(
            self.problem, found if self.problem.is_metric else without_guests(self.problem, found)
        )
        return Result(*found, losses)

    def shortest(self, start: Draft | None, bound: float) -> Draft:
        """A plan of all tasks with the least makespan. It gives up early if they do not seem to fit the `limit`."""
        problem, tuning = self.problem, self.ordering_tuning
        if start and not is_whole(problem, start):
            start = first_routes(problem, start, self._is_in_a_hurry).draft(problem)
        if start and is_whole(problem, start):
            first = Solution.of(problem, start)
        else:
            first = first_solution(problem, bound / problem.objective.makespan, tuning, self._is_in_a_hurry)
        low_enough = bound * (1 + 1e-15) + SAME_COST * typical_cost(problem)

        def anneal(first: Solution, share: float) -> Draft:
            chains = [ordering.Chain.of(problem, first, tuning, key) for key in self.keys]
            return self._run(chains, replace(self._until(share), low_enough=low_enough)).draft

        if np.isfinite(problem.tasks["deadline"]).any():
            trial = anneal(first, TRIAL_SHARE)
            if not scored(problem, trial):
                return trial
            first = Solution.of(problem, trial)
        return anneal(first, 1 - TRAVEL_SHARE - (SHORT_CUT_SHARE if self._has_short_cuts else 0))

    def cheapest(self, start: Draft | None) -> Found:
        """Beyond some length, several runs find more than one long one. Each heats up the best plan so far."""
        problem, tuning = self.problem, self.routing_tuning
        first, steering = first_routes(problem, start, self._is_in_a_hurry), routing.Steering.for_cost(problem, tuning)
        share, longest = (
            1 if problem.objective.travel else 1 - TRAVEL_SHARE,
            LONGEST_RUN * (len(problem.tasks) + 10) ** 2,
        )
        heats, keys = itertools.cycle(REHEATS), self.keys
        while True:
            heated = tuning._replace(first_temperature=next(heats) * tuning.first_temperature)
            chains, stage = (
                [routing.Chain.of(problem, first, heated, steering, key) for key in keys],
                self._until(share),
            )
            found = self._run(chains, replace(stage, iterations=min(stage.iterations, longest)))
            if self._until(share).is_empty or not (best := routes_of(problem, found.draft)):
                return found
            first, keys = best, mix(keys.ravel(), 0)[:, None]

    def least_travel(self, found: Found) -> Found:
        """Lowers the travel without raising the cost."""
        problem, stage = with_seats_for(self.problem, found.draft), self._until(1)
        first = routes_of(problem, found.draft) if not stage.is_empty else None
        if first and problem.objective.makespan:
            problem = ending_by(problem, add_up(problem, first).makespan)
            first = routes_of(problem, found.draft)
        if not first:
            return found
        chains = [
            routing.Chain.of(problem, first, self.routing_tuning, routing.Steering.for_travel(problem), key)
            for key in self.keys
        ]
        enough = min(stage.iterations, ENOUGH_FOR_TRAVEL * (len(problem.tasks) + 5) ** 2)
        return self._run(chains, replace(self._until(1), iterations=enough))

    def _until(self, share: float) -> Stage:
        return stage_until(self.watch, share, self.seconds)

    def _run(self, chains: Sequence[ordering.Chain | routing.Chain], stage: Stage) -> Found:
        problem = self.problem
        yardstick = Yardstick(len(problem.tasks), SAME_COST * typical_cost(problem), problem.cost_of(0))
        leader = run_chains(yardstick, chains, stage, self.watch)
        return Found(leader.draft(), leader.score())

    @cached_property
    def _has_short_cuts(self) -> bool:
        """Whether, in a sample, some task lies on a faster way between two places. Only routes can make use of it."""
        if self.problem.is_metric:
            return False
        tasks, tables = self.problem.tasks, self.problem.roads.table
        size, pace = tables.shape[1], self.problem.robots["pace"].max()
        places = np.arange(0, size, 1 + size // SAMPLED_PLACES)
        direct = tables[:, places[:, None], places] * (1 - 1e-6)
        return any(
            (tables[:, places, place, None] + duration / pace + tables[:, None, place, places] < direct).any()
            for place, duration in tasks[["place", "duration"]][:: 1 + len(tasks) // SAMPLED_PLACES].tolist()
        )

    def _is_in_a_hurry(self) -> bool:
        is_late = self.watch.budget.iterations is None and self.watch.seconds > self.seconds + GRACE_SECONDS
        return self.watch.should_stop() or is_late
