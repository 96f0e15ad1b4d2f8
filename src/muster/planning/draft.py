"""A plan by numbers, as planners hand it on, and how good it is."""

import math
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from muster.planning.problem import Problem

NEXT_BREAK = -1
# Costs that are closer than this share of a typical task differ only by rounding.
SAME_COST = 1e-9
HIGHEST_PRIZE = 40.0  # in typical costs; one that is higher only says that the task is all but required


@dataclass(frozen=True)
class Draft:
    """Each robot's tasks in order. `NEXT_BREAK` stands where it takes one before a task."""

    routes: list[list[int]]

    def teams(self, tasks: int) -> list[list[int]]:
        teams: list[list[int]] = [[] for _ in range(tasks)]
        for robot, route in enumerate(self.routes):
            for task in route:
                if task != NEXT_BREAK:
                    teams[task].append(robot)
        return teams

    def order(self, problem: Problem) -> list[int]:
        """All tasks, each after those that it waits for. Raises `graphlib.CycleError` for a deadlock."""
        waits_for: dict[int, list[int]] = {task: [] for task in range(len(problem.tasks))}
        for earlier, later in problem.lags[["earlier", "later"]].tolist():
            waits_for[later].append(earlier)
        for route in self.routes:
            for earlier, later in pairwise(task for task in route if task != NEXT_BREAK):
                waits_for[later].append(earlier)
        return list(TopologicalSorter(waits_for).static_order())


class Score(NamedTuple):
    """What is best, in order of importance. Less is better. The cost counts a makespan from the problem's origin."""

    missing: int  # required tasks that are left out
    cost: float
    travel: float

    def beats(self, other: "Score", problem: Problem) -> bool:
        return self.beats_by(other, SAME_COST * typical_cost(problem))

    def beats_by(self, other: "Score", same_cost: float) -> bool:
        """Costs that are closer than `same_cost` tie."""
        if self.missing != other.missing:
            return self.missing < other.missing
        if not math.isclose(self.cost, other.cost, rel_tol=1e-14, abs_tol=same_cost):
            return self.cost < other.cost
        return self.travel < other.travel


class Found(NamedTuple):
    draft: Draft
    score: Score


def typical_cost(problem: Problem) -> float:
    """About what moving one task costs or saves."""
    weights, units = problem.objective, problem.units
    timed = weights.makespan * units.time + (weights.lateness + weights.max_lateness) * units.step * units.pace
    prizes = problem.tasks["prize"][problem.tasks["prize"] < math.inf]
    return float(weights.travel * units.step + timed or weights.robots or weights.changes or prizes.max(initial=0) or 1)


def typical_prize(problem: Problem) -> float:
    prizes = problem.tasks["prize"][problem.tasks["prize"] < math.inf]
    return min(float(np.median(prizes)), HIGHEST_PRIZE * typical_cost(problem)) if len(prizes) else 0.0
