"""A problem for CP-SAT, with a circuit for each robot.

The solver works in whole numbers. Everything is rounded so that it allows more, never less: its bound is then true.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE
from muster.planning.clock import Clock
from muster.planning.draft import Draft, Found, typical_cost
from muster.planning.problem import Problem
from muster.planning.tour import Tour

SKILL_SCALE = 10**12


class OutOfTime(Exception):
    """Building a large model takes seconds, which count toward the budget."""


class Model:
    """It minimises the required tasks left out if it is `counting`, and otherwise the cost of leaving out no more."""

    def __init__(
        self, cp_model: Any, problem: Problem, known: Found, counting: bool, is_over: Callable[[], bool]
    ) -> None:
        self.problem, self.cp, self.counting, self._is_over = problem, cp_model.CpModel(), counting, is_over
        tasks, cp = problem.tasks, self.cp
        # What alone costs more than the known plan is left out of the model, which keeps its numbers small.
        slack = 1e-12 * abs(known.score.cost) + 1e-6 * typical_cost(problem)
        self.most_cost = math.inf if counting else self._from_origin(problem, known) + slack
        self.clock = clock = Clock(problem, self.most_cost)

        self.makespan = cp.new_int_var(max(clock.at(problem.settled.makespan), 0), clock.horizon, "")
        self.done = [cp.new_bool_var("") for _ in tasks]
        self.starts = [cp.new_int_var(0, clock.horizon, "") for _ in tasks]
        self.ranks = [cp.new_int_var(0, len(tasks), "") for _ in tasks]
        self.durations = [clock.ticks(duration) for duration in tasks["duration"]]
        self.tours = [Tour(self, robot, route) for robot, route in enumerate(known.draft.routes)]
        for task in range(len(tasks)):
            self._add_task(task)
        self._add_lags()

        missing = sum(~done for done, prize in zip(self.done, tasks["prize"]) if prize == np.inf)
        if counting:
            cp.minimize(missing)
        else:
            cp.add(missing <= known.score.missing)
            scale = typical_cost(problem)
            cp.minimize(sum(float(weight / scale) * amount for weight, amount in self._costs() if weight))

    def bound(self, solver: Any) -> float:
        if self.counting:
            return solver.best_objective_bound
        fixed = self.problem.settled.cost + self.problem.objective.makespan * self.clock.zero
        return solver.best_objective_bound * typical_cost(self.problem) + fixed

    def draft(self, solver: Any) -> Draft:
        return Draft([tour.route(solver) for tour in self.tours])

    def rule_out(self, solver: Any) -> None:
        choices = (each for tour in self.tours for each in tour.choices())
        self.cp.add_bool_or(~each if solver.boolean_value(each) else each for each in choices)

    def require_time(self) -> None:
        if self._is_over():
            raise OutOfTime

    def rank(self, earlier: int, later: int, condition: Any) -> None:
        """Times alone would let instant tasks wait for each other in a circle."""
        self.cp.add(self.ranks[later] > self.ranks[earlier]).only_enforce_if(condition)

    @staticmethod
    def _from_origin(problem: Problem, known: Found) -> float:
        """Its cost here. That is more than the true one if nobody moves, and the day ends before the origin."""
        early = 0 if any(known.draft.routes) else max(-problem.settled.makespan, 0)
        return known.score.cost + problem.objective.makespan * early

    def _add_task(self, task: int) -> None:
        problem, cp, job, done = self.problem, self.cp, self.problem.tasks[task], self.done[task]
        cp.add(self.starts[task] >= self.clock.at(job["release"])).only_enforce_if(done)
        cp.add(self.starts[task] <= self.clock.at(job["deadline"] - job["duration"])).only_enforce_if(done)
        able = self._able(task)
        for serves in able.values():
            cp.add_implication(serves, done)
        for skill in np.flatnonzero(problem.needs[task]):
            shares = problem.levels[problem.robots["species"], skill] / (problem.needs[task, skill] - TOLERANCE)
            supplied = sum(math.ceil(min(shares[robot], 1) * SKILL_SCALE) * serves for robot, serves in able.items())
            cp.add(supplied >= SKILL_SCALE * done)

    def _able(self, task: int) -> dict[int, Any]:
        """For each robot that could serve a task, whether it does."""
        return {robot: tour.serves[task] for robot, tour in enumerate(self.tours) if task in tour.serves}

    def _add_lags(self) -> None:
        cp, clock, starts = self.cp, self.clock, self.starts
        for earlier, later, least, most in self.problem.lags.tolist():
            done, duration = self.done[later], self.problem.tasks["duration"][earlier]
            gap = clock.ticks(max(duration + least, 0))
            cp.add_implication(done, self.done[earlier])
            cp.add(starts[later] >= starts[earlier] + gap).only_enforce_if(done)
            cp.add(starts[later] <= starts[earlier] + clock.ticks(duration + most) + 1).only_enforce_if(done)
            if not gap:
                self.rank(earlier, later, done)

    def _costs(self) -> Iterator[tuple[float, Any]]:
        """Weights, and what they multiply."""
        problem, weights = self.problem, self.problem.objective
        yield weights.makespan * self.clock.tick, self.makespan
        for done, prize in zip(self.done, problem.tasks["prize"].tolist()):
            if self.most_cost < prize < math.inf:
                self.cp.add(done == 1)
            elif prize < math.inf:
                yield prize, ~done
        for tour in self.tours:
            yield tour.robot["fee"], ~tour.is_idle
            yield from ((weights.travel * length, used) for length, used in tour.lengths)
        if weights.lateness or weights.max_lateness:
            yield from self._lateness()
        if weights.changes:
            yield from (
                (weights.changes, self._change(task)) for task in range(len(self.done)) if problem.former.at(task)
            )

    def _lateness(self) -> Iterator[tuple[float, Any]]:
        problem, cp, clock = self.problem, self.cp, self.clock
        so_far = problem.settled.max_lateness
        beyond = cp.new_int_var(0, clock.horizon, "")  # by how much the worst lateness exceeds that
        yield problem.objective.max_lateness * so_far, 1
        yield problem.objective.max_lateness * clock.tick, beyond
        for task in np.flatnonzero(problem.tasks["due"] < np.inf):
            late, due = cp.new_int_var(0, clock.horizon, ""), problem.tasks["due"][task]
            cp.add(late >= self.starts[task] - clock.at(due) - 1).only_enforce_if(self.done[task])
            cp.add(beyond >= late - clock.ticks(so_far) - 1)
            yield problem.objective.lateness * clock.tick, late

    def _change(self, task: int) -> Any:
        is_changed, former, able = self.cp.new_bool_var(""), self.problem.former.at(task), self._able(task)
        for robot, serves in able.items():
            self.cp.add_implication(~serves if robot in former else serves, is_changed)
        if not able.keys() >= set(former):
            self.cp.add(is_changed == 1)
        return is_changed
