"""The entry point `search`, which chooses a method, minimises the cost, and then the travel at that cost."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from muster.kernels.streams import mix
from muster.planning.budget import Budget, Watch
from muster.planning.chains import Scale, Stage, run_chains, stage_until
from muster.planning.schedule.bound import lower_bound
from muster.planning.schedule.draft import Draft, Found
from muster.planning.schedule.makespan_tuning import makespan_tuning
from muster.planning.schedule.ordering import relaxation
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.rules import makespan
from muster.planning.schedule.search.chain import Steering
from muster.planning.schedule.search.construction import first_routes
from muster.planning.schedule.search.cooling import Cooling
from muster.planning.schedule.search.finishing import topped_up, with_the_best_calls, without_guests
from muster.planning.schedule.search.loading import legal_order, routes_of, score_of, scored
from muster.planning.schedule.search.tuning import TINY_TASK_COUNT
from muster.planning.schedule.settings import tuning_for
from muster.planning.schedule.shop import tabu
from muster.planning.schedule.shop.graph import Shop
from muster.planning.schedule.tours import ruin_recreate, touring
from muster.planning.score import Score

# Shares of the budget: for finding out whether the rules bind, for what only routes can find, and for the travel.
TRIAL_SHARE, ROUTES_SHARE, TRAVEL_SHARE = 0.15, 0.2, 0.1
# If a robot costs more than `EXPENSIVE_ROBOT` typical costs, a stage of its own reduces the fleet. That stage gets at
# most `REDUCTION_SHARE` of the budget.
EXPENSIVE_ROBOT, REDUCTION_SHARE = 30, 0.55
# The most iterations of one run for the cost, and of the stage for the travel, per squared number of tasks.
LONGEST_RUN, ENOUGH_FOR_TRAVEL = 20, 50
LONGEST_TOURING = 20  # the same limit for one run of the search by tours
# To leave time for finding reasons, the search ends this many seconds sooner for each task that its first plan leaves
# out, up to this share of its time.
SECONDS_FOR_A_REASON, MOST_FOR_REASONS = 5e-4, 0.2
REHEATS = (1.0, 0.2, 0.4)  # the factors on the first temperature that successive runs cycle through
RELAXED_HEAT = 0.2  # a further factor for runs that start from a plan of the relaxed problem
# A search with fewer seconds or iterations per task has no time to repair a first plan that is too generous.
BRIEF_SECONDS, BRIEF_ITERATIONS = 2e-4, 10
# A search with fewer seconds or iterations per task would not get back to a given plan after heating it fully.
WARM_SECONDS, WARM_ITERATIONS = 2e-3, 100


@dataclass(frozen=True)
class Result:
    draft: Draft
    score: Score
    losses: dict[int, float]  # the rise in cost that each left-out task would cause, for those that fit
    untried: Collection[int] = ()  # the tasks that are left out because time ran out
    lower_bound: float | None = None  # a lower bound on the cost, where one is known
    proved_optimal: bool | None = None  # whether the plan is proved optimal; only `exact` sets this


def search(problem: Problem, budget: Budget, seed: int, start: Draft | None = None) -> Result:
    """Searches for the best plan within the budget. The result is never worse than a legal `start`."""
    return Search(problem, Watch(budget), seed).run(start)


class Search:
    """The stages of one search."""

    def __init__(self, problem: Problem, watch: Watch, seed: int) -> None:
        self.problem, self.watch, self.seconds = (
            problem,
            watch.allow_for(problem.instance.task_count),
            watch.budget.seconds,
        )
        of_makespan = makespan_tuning(problem.instance.task_count)
        self.steering = Steering(tuning_for(problem, of_makespan), of_makespan)
        self.keys = mix(np.array([seed], np.uint64), np.arange(watch.budget.chain_count))[:, None]
        self.of_tours, self.of_shops = ruin_recreate.Settings(), tabu.Settings()
        self.relaxes = relaxation.suits(problem)

    @cached_property
    def cooling(self) -> Cooling:
        return Cooling(self.problem, self.keys, self.watch, self.steering.tuning.by_window)

    def run(self, start: Draft | None) -> Result:
        self.seconds = max(self.seconds, self.watch.seconds + self.watch.budget.least_seconds)
        problem = self.problem = self.problem.with_seats_for(start) if start else self.problem
        known = start and scored(problem, start)
        bound = problem.makespan.weight * lower_bound(problem) if self.relaxes else None
        if tabu.suits(problem):
            found = self.as_a_shop(start)
        elif bound is not None:
            found = self.from_the_relaxation(start, bound)
        else:
            found = self.by_tours(start) if touring.suits(problem) else self.cheapest([start])
        if known and known.score.beats(found.score, problem.same_cost):
            found = known
        result = self.finished(self.least_travel(found))
        return replace(result, lower_bound=bound) if problem.is_plain and not result.score.missing else result

    def finished(self, found: Found) -> Result:
        """Drops needless members, improves the calls, and inserts the left-out tasks that still fit and pay."""
        if not self.problem.instance.is_metric or self.problem.ties.has_leaders:
            found = without_guests(self.problem, found)
        found = found if self.watch.is_out_of_time() else with_the_best_calls(self.problem, found)
        found, losses, untried = topped_up(self.problem, found, self.watch)
        return Result(found.draft, found.score, losses, untried)

    def by_tours(self, start: Draft | None) -> Found:
        """Runs the search of `tours/`, and falls back on the general one if its plan is not legal."""
        problem, tours = self.problem, touring.Touring(self.problem, self.keys, self.watch, self.of_tours)
        first = best = first_routes(problem, start, self.steering.heated(0), self.watch).draft()
        longest = LONGEST_TOURING * (problem.instance.task_count + 10) ** 2
        if self._puts_the_fleet_first() and not (stage := self._until(REDUCTION_SHARE)).is_empty:
            best = tours.fewest_robots(best, replace(stage, iterations=min(stage.iterations, longest)))
        for reheat in itertools.cycle(REHEATS):
            if (stage := self._until(1)).is_empty:
                break
            best = tours.anneal(
                best, replace(stage, iterations=min(stage.iterations, longest)), reheat, self._puts_the_fleet_first()
            )
        return scored(problem, best) or self.cheapest([first])

    def as_a_shop(self, start: Draft | None) -> Found:
        """Runs the tabu search of `shop/`, and falls back on the general search if that gives no legal plan."""
        problem, weight = self.problem, self.problem.makespan.weight
        first = first_routes(problem, start, self.steering.heated(0), self.watch)
        if first.is_planned.all() and not (stage := self._until(1)).is_empty:
            shop = Shop.of(problem)
            chains = [tabu.Chain(shop, first.draft(), weight, key, self.of_shops) for key in self.keys]
            stage = replace(stage, low_enough=weight * lower_bound(problem) + problem.same_cost)
            scale = Scale(problem.instance.task_count // 10, problem.same_cost, problem.cost_of(0))
            if found := scored(problem, run_chains(scale, chains, stage, self.watch).draft()):
                return found
        return self.cheapest([first.draft()])

    def from_the_relaxation(self, start: Draft | None, bound: float) -> Found:
        """Lowers the makespan without regard to the other rules, for as long as they do not seem to bind."""
        problem = self.problem
        plain = problem.but(skills=problem.skills.without_sure_carriers())
        relaxed = relaxation.Relaxation(plain, bound, self.steering.of_makespan, self.keys, self.watch)
        best = relaxed.first(self._completed(start), self.watch.is_in_a_hurry)
        found = self._if_rules_do_not_bind(best)
        if not found:
            best = relaxed.anneal(best.draft, self._until(TRIAL_SHARE))
            found = self._if_rules_do_not_bind(best)
        if not found:
            return self.cheapest([best.draft, start])
        is_complete = relaxation.contains_an_optimum(problem, found.score.cost)
        is_tiny = problem.instance.task_count <= TINY_TASK_COUNT
        share = 1 - TRAVEL_SHARE if is_complete else TRIAL_SHARE if is_tiny else 1 - TRAVEL_SHARE - ROUTES_SHARE
        best = relaxed.anneal(best.draft, self._until(share))
        last = self._if_rules_do_not_bind(best)
        if last and is_complete:
            return last
        heat = 1.0 if is_tiny else RELAXED_HEAT
        return self.cheapest([best.draft, found.draft], heat, 1 - (TRAVEL_SHARE if last else TRAVEL_SHARE / 4))

    def _completed(self, start: Draft | None) -> Draft | None:
        """Returns the plan to start from with all tasks inserted, or None if they do not all fit."""

        def is_whole(draft: Draft) -> bool:
            return all(draft.teams(self.problem.instance.task_count)) and bool(legal_order(self.problem, draft))

        if start and not is_whole(start):
            start = first_routes(self.problem, start, self.steering.heated(0), self.watch).draft()
        return start if start and is_whole(start) else None

    def _if_rules_do_not_bind(self, relaxed: Found) -> Found | None:
        """Scores a relaxed plan under all the rules. Returns None unless they cost it next to nothing."""
        found = scored(self.problem, relaxed.draft)
        return found if found and relaxation.is_as_good(found.score, relaxed.score) else None

    def cheapest(self, starts: Sequence[Draft | None], heat: float = 1.0, share: float | None = None) -> Found:
        """Runs the general search from the best of the `starts`.

        Beyond some length, several runs find more than one long run. Each of them reheats the best plan so far.
        """
        problem = self.problem
        share = share or (1 if problem.travel.weight else 1 - TRAVEL_SHARE)
        longest = LONGEST_RUN * (problem.instance.task_count + 10) ** 2
        is_brief = self._until(share).is_shorter_than(BRIEF_SECONDS, BRIEF_ITERATIONS, problem.instance.task_count)
        steering = self.steering.heated(0 if is_brief or any(starts) else 1)
        firsts = [first_routes(problem, start, steering, self.watch) for start in starts]
        if any(starts) and self._until(share).is_shorter_than(
            WARM_SECONDS, WARM_ITERATIONS, problem.instance.task_count
        ):
            heat = min(heat, RELAXED_HEAT)
        best = min(firsts, key=lambda routes: score_of(problem, routes))
        self.seconds -= min(SECONDS_FOR_A_REASON * np.sum(~best.is_planned), MOST_FOR_REASONS * self.seconds)
        if self._puts_the_fleet_first() and not (stage := self._until(REDUCTION_SHARE * share)).is_empty:
            stage = replace(stage, iterations=min(stage.iterations, longest))
            best = self.cooling.fewest_robots(problem, best, self.steering, stage)
        for reheat in itertools.cycle(REHEATS):
            if (stage := self._until(share)).is_empty:
                break
            stage = replace(stage, iterations=min(stage.iterations, longest))
            best = self.cooling.run(problem, best, self.steering.heated(heat * reheat), stage)
        return Found(best.draft(), score_of(problem, best))

    def _puts_the_fleet_first(self) -> bool:
        problem = self.problem
        return problem.fleet.weight > EXPENSIVE_ROBOT * problem.typical_cost and bool(problem.prizes.is_required.any())

    def least_travel(self, found: Found) -> Found:
        """Lowers the travel without raising the cost."""
        problem = self.problem.with_seats_for(found.draft)
        first = None if self._until(1).is_empty else routes_of(problem, found.draft)
        if first and problem.makespan.weight:
            problem = problem.but(instance=makespan.ending_by(problem.makespan, first))
            first = routes_of(problem, found.draft)
        if not first:
            return found
        stage = self._until(1)
        enough = min(stage.iterations, ENOUGH_FOR_TRAVEL * (problem.instance.task_count + 5) ** 2)
        best = self.cooling.run(problem, first, self.steering.holding_cost(), replace(stage, iterations=enough))
        return Found(best.draft(), score_of(problem, best))

    def _until(self, share: float) -> Stage:
        return stage_until(self.watch, share, self.seconds)
