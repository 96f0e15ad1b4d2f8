"""`exact`: a CP-SAT model with a circuit for each robot, started from a known plan."""

import itertools
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from muster.files.errors import InputError, optional_import
from muster.planning.problem import Problem, Routes
from muster.worlds.scenario import TOLERANCE
from muster.worlds.schedule.checker import timetable
from muster.worlds.schedule.scenario import ScheduleScenario

MAX_ARCS = 300_000
# Times are rounded down to this share of the known makespan, which keeps the solver's bound valid.
RESOLUTION = 1e-8
SKILL_SCALE = 10**12
# With fewer workers CP-SAT leaves out the strategies that prove bounds.
FEWEST_WORKERS = 8
HOME = -1


@dataclass(frozen=True)
class Proof:
    routes: Routes
    lower_bound: float
    optimal: bool


def require_solvable(scenario: ScheduleScenario) -> None:
    optional_import("ortools.sat.python.cp_model", "exact")
    if (arcs := len(scenario.robots) * len(scenario.tasks) ** 2) > MAX_ARCS:
        raise InputError(
            f"{scenario.name}: robots times tasks squared is {arcs:,}, "
            f"and `exact` takes at most {MAX_ARCS:,}; use `search`"
        )


def solve(
    scenario: ScheduleScenario, known: Routes, seconds: float, threads: int, seed: int, should_stop: Callable[[], bool]
) -> Proof:
    """Looks for a plan better than `known`, or a proof that there is none."""
    cp_model = optional_import("ortools.sat.python.cp_model", "exact")
    model = _Model(cp_model, scenario, known)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds, solver.parameters.random_seed = max(seconds, 0), seed % 2**31
    solver.parameters.num_workers, solver.parameters.catch_sigint_signal = max(threads, FEWEST_WORKERS), False
    statuses = []
    worker = threading.Thread(target=lambda: statuses.append(solver.solve(model.model)))
    worker.start()
    while worker.is_alive():
        worker.join(0.05)
        if should_stop():
            solver.stop_search()
    if statuses[0] not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Proof(known, 0, False)
    best = min(known, model.routes(solver), key=lambda routes: timetable(scenario, routes).metrics["makespan"])
    return Proof(best, solver.best_objective_bound * model.tick, statuses[0] == cp_model.OPTIMAL)


class _Model:
    def __init__(self, cp_model: Any, scenario: ScheduleScenario, known: Routes) -> None:
        self.scenario, self.problem, self.model = scenario, Problem.of(scenario), cp_model.CpModel()
        problem, model = self.problem, self.model
        self.tick = (timetable(scenario, known).metrics["makespan"] or 1) * RESOLUTION
        self.horizon = round(1 / RESOLUTION) + 1
        self.makespan = model.new_int_var(0, self.horizon, "")
        self.starts = [model.new_int_var(self.ticks(task.release), self.horizon, "") for task in scenario.tasks]
        self.durations = [self.ticks(task.duration) for task in scenario.tasks]
        self.ranks = [model.new_int_var(0, len(scenario.tasks), "") for _ in scenario.tasks]
        index = {task.name: number for number, task in enumerate(scenario.tasks)}
        self.arcs: list[dict[tuple[int, int], Any]] = []
        serves = [
            self._add_robot(number, [index[name] for name in known[robot.name]])
            for number, robot in enumerate(scenario.robots)
        ]
        skills = problem.levels[problem.robots["species"]]
        for task, needs in enumerate(problem.needs):
            for earlier in problem.predecessors(task):
                self._follows(earlier, task, 0, [])
            model.add_bool_or(served[task] for served in serves if task in served)
            for skill in np.flatnonzero(needs > TOLERANCE):
                shares = np.minimum(skills[:, skill] / (needs[skill] - TOLERANCE), 1) * SKILL_SCALE
                model.add(
                    sum(int(share) * served[task] for share, served in zip(shares, serves) if task in served)
                    >= SKILL_SCALE
                )
        model.minimize(self.makespan)

    def ticks(self, time: float) -> int:
        return math.floor(min(time / self.tick, 2 * self.horizon))

    def _follows(self, earlier: int, later: int, travel: int, conditions: list[Any]) -> None:
        lag = self.durations[earlier] + travel
        self.model.add(self.starts[later] >= self.starts[earlier] + lag).only_enforce_if(conditions)
        if not lag:  # times alone would let instant tasks wait for each other in a circle
            self.model.add(self.ranks[later] > self.ranks[earlier]).only_enforce_if(conditions)

    def _add_robot(self, number: int, known: list[int]) -> dict[int, Any]:
        """Adds a robot's route, and returns whether it serves each task that it could."""
        problem, model, robot = self.problem, self.model, self.problem.robots[number]
        # Under a matrix, passing through a task may be a short cut even for a robot that is no use there.
        useful = (problem.tasks["need_bits"] & robot["skill_bits"] != 0) | (self.scenario.distances is not None)
        tasks = np.flatnonzero(useful).tolist()
        taken, available = set(itertools.pairwise([HOME, *known, HOME])), self.ticks(robot["available"])
        arcs, busy = {}, []
        for a, b in itertools.product([HOME, *tasks], repeat=2):
            arc = arcs[a, b] = model.new_bool_var("")
            model.add_hint(arc, (a, b) in taken or (a == b != HOME and a not in known))
            if a == b != HOME:
                continue  # a loop on a task means that the robot leaves it out
            travel = self.ticks(
                problem.distances[robot["start"] if a == HOME else a, robot["end"] if b == HOME else b] * robot["pace"]
            )
            busy.append((travel + (0 if b == HOME else self.durations[b])) * arc)
            if HOME not in (a, b):
                self._follows(a, b, travel, [arc])
            else:
                leaves = available if a == HOME else self.starts[a] + self.durations[a]
                model.add((self.makespan if b == HOME else self.starts[b]) >= leaves + travel).only_enforce_if(arc)
        for task in tasks:
            model.add_implication(arcs[HOME, HOME], arcs[task, task])
        model.add_circuit([(a + 1, b + 1, arc) for (a, b), arc in arcs.items()])
        model.add(self.makespan >= available + sum(busy))
        self.arcs.append(arcs)
        return {task: ~arcs[task, task] for task in tasks}

    def routes(self, solver: Any) -> Routes:
        routes: dict[str, list[str]] = {}
        for robot, arcs in zip(self.scenario.robots, self.arcs):
            following = dict(pair for pair, arc in arcs.items() if solver.boolean_value(arc))
            routes[robot.name], task = [], following[HOME]
            while task != HOME:
                routes[robot.name].append(self.scenario.tasks[task].name)
                task = following[task]
        return routes
