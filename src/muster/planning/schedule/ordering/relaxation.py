"""When it pays to lower the makespan as if there were no other rules, and how far to trust the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from muster.arithmetic import Array
from muster.planning.budget import Watch
from muster.planning.chains import Scale, Stage, run_chains
from muster.planning.schedule.draft import Draft, Found
from muster.planning.schedule.makespan_tuning import MakespanTuning
from muster.planning.schedule.ordering.annealing import Chain
from muster.planning.schedule.ordering.construction import first_solution
from muster.planning.schedule.ordering.solution import Solution
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.search.tuning import TINY_TASK_COUNT
from muster.planning.score import Score

SMALL_SHARE = 0.1  # the largest share of other costs beside the makespan, and of tasks with restricted teams
NEGLIGIBLE_SHARE = 0.003  # the share of a relaxed plan's cost, or of a typical step, that counts as nothing


def suits(problem: Problem) -> bool:
    """Says whether the search by order is worth trying on a problem."""
    instance = problem.instance
    if problem.is_plain and problem.skills.is_within_reach:
        return True
    others = problem.travel.weight * instance.units.step + problem.fleet.weight
    others += problem.changes.weight + problem.changes.move_weight
    others += (problem.response.weight + problem.duty.weight + problem.workload.weight) * instance.units.time
    if _is_mostly_about_teams(problem):
        return False
    is_about_the_makespan = others < SMALL_SHARE * problem.makespan.weight * instance.units.time
    is_large = instance.task_count > TINY_TASK_COUNT
    return is_about_the_makespan and is_large and problem.is_fresh and problem.skills.is_within_reach


def _is_mostly_about_teams(problem: Problem) -> bool:
    """Says whether many tasks restrict who does them, or how fast. A plan that ignores this is then a poor start."""
    count = problem.instance.task_count
    is_tied = problem.ties.ring != np.arange(len(problem.ties.ring))
    is_varying = np.ptp(problem.durations.table, axis=1) > 0 if problem.durations.table.size else []
    is_choosy = (~problem.eligibility.table[:, problem.instance.is_real]).sum(1)[problem.eligibility.sorts]
    return any(np.count_nonzero(each) > SMALL_SHARE * count for each in (is_tied, is_varying, is_choosy))


def is_as_good(true: Score, relaxed: Score) -> bool:
    """Says whether a relaxed plan keeps all required tasks and nearly its cost under all the rules."""
    return not true.missing and true.cost <= (1 + NEGLIGIBLE_SHARE) * relaxed.cost


def contains_an_optimum(problem: Problem, cost: float) -> bool:
    """Says whether no plan can gain by a short cut, by an overlap of two tasks, or by leaving one out."""
    instance = problem.instance
    carries = instance.roads.between(0, instance.tasks["place"], instance.tasks["exit"])
    has_carries = (carries > NEGLIGIBLE_SHARE * instance.units.step).any()
    has_overlaps = (problem.lags.table["least"] < 0).any()
    return not (instance.has_short_cuts or has_carries or has_overlaps or (problem.prizes.prizes < cost).any())


@dataclass(frozen=True)
class Relaxation:
    """The search by order on one problem, which ignores all rules but skills, releases and precedence."""

    problem: Problem
    bound: float  # a lower bound on the cost
    tuning: MakespanTuning
    keys: Array  # a random stream for each chain
    watch: Watch

    def first(self, start: Draft | None, in_a_hurry: Callable[[], bool]) -> Found:
        """Returns the first plan, with its relaxed score. A `start` must have all tasks."""
        problem = self.problem
        if start:
            solution = Solution.of(problem.instance, start)
        else:
            solution = first_solution(problem, self.bound / problem.makespan.weight, self.tuning, in_a_hurry)
        return Chain.of(problem, solution, self.tuning, self.keys[0]).found()

    def anneal(self, start: Draft, stage: Stage) -> Found:
        problem = self.problem
        solution = Solution.of(problem.instance, start)
        chains = [Chain.of(problem, solution, self.tuning, key) for key in self.keys]
        scale = Scale(problem.instance.task_count, problem.same_cost, problem.cost_of(0))
        low_enough = self.bound * (1 + 1e-15) + problem.same_cost
        return run_chains(scale, chains, replace(stage, low_enough=low_enough), self.watch).found()
