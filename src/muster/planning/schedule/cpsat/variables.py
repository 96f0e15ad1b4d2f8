"""The variables of the tasks, which the tours and the rules share."""

from collections.abc import Callable
from typing import Any

from muster.planning.schedule.cpsat.clock import Clock
from muster.planning.schedule.problem import Problem


class OutOfTime(Exception):
    """The budget has run out while the model was being built, which takes seconds for a large one."""


class Variables:
    def __init__(self, cp: Any, problem: Problem, most_cost: float, is_over: Callable[[], bool]) -> None:
        """Makes the variables. What alone costs more than `most_cost` is left out, which keeps the numbers small."""
        self.cp, self.problem, self.most_cost, self._is_over = cp, problem, most_cost, is_over
        self.clock = Clock(problem, most_cost)
        tasks = problem.instance.tasks
        self.done = [cp.new_bool_var("") for _ in tasks]
        self.starts = [self.new_time() for _ in tasks]
        self.ranks = [cp.new_int_var(0, len(tasks), "") for _ in tasks]
        self.shortest = [self.clock.ticks(duration) for duration in tasks["duration"]]
        longest = [*map(self.clock.ticks, problem.durations.longest)] or self.shortest
        self.durations = [a if a == b else cp.new_int_var(a, b, "") for a, b in zip(self.shortest, longest)]

    def new_time(self, earliest: int = 0) -> Any:
        return self.cp.new_int_var(earliest, self.clock.horizon, "")

    def rank(self, earlier: int, later: int, condition: Any) -> None:
        """Orders two tasks if the condition holds.

        Times alone would let instant tasks wait for each other in a circle.
        """
        self.cp.add(self.ranks[later] > self.ranks[earlier]).only_enforce_if(condition)

    def check_deadline(self) -> None:
        if self._is_over():
            raise OutOfTime
