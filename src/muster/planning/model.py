"""A problem for CP-SAT, with a circuit for each robot.

The solver works in whole numbers. Everything is rounded so that it allows more, never less: its bound is then true.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE
from muster.planning.draft import Draft, Found, typical_cost
from muster.planning.problem import Problem

# A tick is about this share of a typical task's time, unless the horizon would then have too many.
RESOLUTION, MOST_TICKS = 1e-7, 1e13
SKILL_SCALE = 10**12
HOME = -1


class OutOfTime(Exception):
    """Building a large model takes seconds, which count toward the budget."""


class Model:
    """It minimises the required tasks left out if it is `counting`, and otherwise the cost of leaving out no more."""

    def __init__(
        self, cp_model: Any, problem: Problem, known: Found, counting: bool, is_over: Callable[[], bool]
    ) -> None:
        self.problem, self.cp, self.counting, self.is_over = problem, cp_model.CpModel(), counting, is_over
        tasks, cp = problem.tasks, self.cp
        self.most_cost = math.inf if counting else known.score.cost * (1 + 1e-12) + 1e-6 * typical_cost(problem)
        self.zero = min(tasks["release"].min(initial=np.inf), self._latest_time()) if len(tasks) else 0.0
        span = self._latest_time() - self.zero
        self.tick = 2.0 ** math.floor(math.log2(max(RESOLUTION * problem.units.time, span / MOST_TICKS)))
        self.horizon = math.ceil(span / self.tick) + 1

        self.makespan = cp.new_int_var(-math.ceil(self.zero / self.tick), self.horizon, "")
        self.done = [cp.new_bool_var("") for _ in tasks]
        self.starts = [cp.new_int_var(0, self.horizon, "") for _ in tasks]
        self.ranks = [cp.new_int_var(0, len(tasks), "") for _ in tasks]
        self.durations = [self.ticks(duration) for duration in tasks["duration"]]
        self.arcs: list[dict[tuple[int, int], Any]] = []
        self.serves: list[dict[int, Any]] = []  # of each robot, for the tasks that it could
        for robot, route in enumerate(known.draft.routes):
            self._add_robot(robot, route)
        for task in range(len(tasks)):
            self._add_task(task)
        for earlier, later, least, _ in problem.lags.tolist():
            cp.add_implication(self.done[later], self.done[earlier])
            self._add_order(earlier, later, self.durations[earlier] + self.ticks(least), self.done[later])

        missing = sum(~done for done, prize in zip(self.done, tasks["prize"]) if prize == np.inf)
        if counting:
            cp.minimize(missing)
        else:
            cp.add(missing <= known.score.missing)
            cp.minimize(problem.objective.makespan * self.tick / typical_cost(problem) * self.makespan)

    def bound(self, solver: Any) -> float:
        if self.counting:
            return solver.best_objective_bound
        return solver.best_objective_bound * typical_cost(self.problem) + self.problem.objective.makespan * self.zero

    def draft(self, solver: Any) -> Draft:
        routes = []
        for arcs in self.arcs:
            following = dict(pair for pair, arc in arcs.items() if solver.boolean_value(arc))
            route, task = [], following[HOME]
            while task != HOME:
                route.append(task)
                task = following[task]
            routes.append(route)
        return Draft(routes)

    def rule_out(self, solver: Any) -> None:
        self.cp.add_bool_or(~arc for arcs in self.arcs for arc in arcs.values() if solver.boolean_value(arc))

    def ticks(self, time: float) -> int:
        """Rounded down. Whatever lies beyond the horizon is as good as any other such time."""
        return math.floor(min(time / self.tick, 2 * self.horizon))

    def _latest_time(self) -> float:
        """No plan that matters goes on beyond this."""
        problem, weight = self.problem, self.problem.objective.makespan
        stops, table = problem.stops, problem.roads.table
        longest_leg = table.max(where=table < problem.no_way, initial=0) * problem.robots["pace"].max()
        latest = stops["release"].max() + stops["duration"].sum() + (len(problem.tasks) + 1) * longest_leg
        return max(0.0, min(latest, self.most_cost / weight if weight else math.inf))

    def _add_order(self, earlier: int, later: int, gap: int, condition: Any) -> None:
        self.cp.add(self.starts[later] >= self.starts[earlier] + gap).only_enforce_if(condition)
        if gap <= 0:  # times alone would let instant tasks wait for each other in a circle
            self.cp.add(self.ranks[later] > self.ranks[earlier]).only_enforce_if(condition)

    def _add_task(self, task: int) -> None:
        problem, cp, job, done = self.problem, self.cp, self.problem.tasks[task], self.done[task]
        cp.add(self.starts[task] >= self.ticks(job["release"] - self.zero)).only_enforce_if(done)
        cp.add(
            self.starts[task] <= self.ticks(max(job["deadline"] - job["duration"] - self.zero, -self.tick))
        ).only_enforce_if(done)
        able = {robot: serves[task] for robot, serves in enumerate(self.serves) if task in serves}
        for serves in able.values():
            cp.add_implication(serves, done)
        for skill in np.flatnonzero(problem.needs[task]):
            shares = problem.levels[problem.robots["species"], skill] / (problem.needs[task, skill] - TOLERANCE)
            supplied = sum(math.ceil(min(shares[robot], 1) * SKILL_SCALE) * serves for robot, serves in able.items())
            cp.add(supplied >= SKILL_SCALE * done)

    def _add_robot(self, number: int, known: list[int]) -> None:
        problem, cp, robot = self.problem, self.cp, self.problem.robots[number]
        # Where a detour can be a short cut, even a robot that is of no use at a task may want to pass through it.
        useful = (problem.tasks["need_bits"] & robot["skill_bits"] != 0) | (not problem.is_metric)
        tasks, taken = sorted({*np.flatnonzero(useful).tolist(), *known}), set(pairwise([HOME, *known, HOME]))
        distances, available = problem.roads.table[robot["profile"]], robot["available"] - self.zero
        arcs, busy = {}, []
        for a in (HOME, *tasks):
            if self.is_over():
                raise OutOfTime
            for b in (HOME, *tasks):
                arc = arcs[a, b] = cp.new_bool_var("")
                cp.add_hint(arc, (a, b) in taken or (a == b != HOME and a not in known))
                if a == b != HOME:
                    continue  # a loop on a task means that the robot leaves it out
                origin = robot["start"] if a == HOME else problem.tasks[a]["exit"]
                travel = distances[origin, robot["end"] if b == HOME else problem.tasks[b]["place"]] * robot["pace"]
                if a == b and not travel:
                    continue  # an unused robot that stays where it is sets no makespan
                reached = self.makespan if b == HOME else self.starts[b]
                if a == HOME:
                    ticks = self.ticks(available + travel) if b == HOME else self.ticks(max(available + travel, 0))
                    cp.add(reached >= ticks).only_enforce_if(arc)
                elif b == HOME:
                    ticks = self.ticks(travel)
                    cp.add(reached >= self.starts[a] + self.durations[a] + ticks).only_enforce_if(arc)
                else:
                    ticks = self.ticks(travel)
                    self._add_order(a, b, self.durations[a] + ticks, arc)
                if a != b:
                    busy.append((ticks + (0 if b == HOME else self.durations[b])) * arc)
        for task in tasks:
            cp.add_implication(arcs[HOME, HOME], arcs[task, task])
        cp.add_circuit([(a + 1, b + 1, arc) for (a, b), arc in arcs.items()])
        cp.add(self.makespan >= sum(busy)).only_enforce_if(~arcs[HOME, HOME])
        self.arcs.append(arcs)
        self.serves.append({task: ~arcs[task, task] for task in tasks})
