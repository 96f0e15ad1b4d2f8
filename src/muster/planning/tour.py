"""One robot's part of the CP-SAT model: a circuit through the tasks that it serves, and its breaks."""

import math
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from muster.planning.draft import NEXT_BREAK

if TYPE_CHECKING:
    from muster.planning.model import Model

HOME = -1  # the robot's start before its tasks, and its end after them
RANGE_SCALE = 10**12


class Tour:
    def __init__(self, model: "Model", number: int, known: list[int]) -> None:
        problem, cp, clock = model.problem, model.cp, model.clock
        self.model, self.robot, self.known = (
            model,
            problem.robots[number],
            [task for task in known if task != NEXT_BREAK],
        )
        self.distances = partial(problem.roads.between, self.robot["profile"])
        self.breaks = problem.breaks[self.robot["first_break"] : self.robot["last_break"]]
        self.shift_ends = problem.stops["deadline"][number - len(problem.robots)]
        self.tasks = sorted(
            {*(task for task in range(len(problem.tasks)) if self._may_serve(number, task)), *self.known}
        )
        # A loop on a task means that the robot leaves it out, and one on HOME that it gets no task.
        self.arcs = {(stop, stop): cp.new_bool_var("") for stop in (HOME, *self.tasks)}
        self.serves = {task: ~self.arcs[task, task] for task in self.tasks}
        self.is_idle = self.arcs[HOME, HOME]
        self.home = cp.new_int_var(-2 * clock.horizon, 2 * clock.horizon, "")
        # For each stop and break, whether the break comes before it.
        self.passed = {stop: [cp.new_bool_var("") for _ in self.breaks] for stop in (HOME, *self.tasks)}
        self.lengths = [(self._carry(task), serves) for task, serves in self.serves.items() if self._carry(task)]
        self._add_legs()
        self._add_breaks()
        self._add_limits()

    def route(self, solver: Any) -> list[int]:
        following = dict(pair for pair, arc in self.arcs.items() if solver.boolean_value(arc))
        route, task, taken = [], following[HOME], 0
        while task != HOME:
            passed = sum(map(solver.boolean_value, self.passed[task]))
            route += [NEXT_BREAK] * (passed - taken) + [task]
            task, taken = following[task], passed
        return route

    def choices(self) -> list[Any]:
        """The variables that make its route."""
        return [*self.arcs.values(), *(each for task in self.tasks for each in self.passed[task])]

    def _may_serve(self, number: int, task: int) -> bool:
        problem = self.model.problem
        # Where a detour can be a short cut, even a robot that is of no use at a task may want to pass through it.
        is_useful = problem.tasks[task]["need_bits"] & self.robot["skill_bits"] or not problem.is_metric
        is_allowed = number in (problem.pinned.at(task) or [number]) and self._carry(task) < problem.no_way
        return bool((is_useful or number in problem.former.at(task)) and is_allowed)

    def _carry(self, task: int) -> float:
        job = self.model.problem.tasks[task]
        return 0.0 if job["place"] == job["exit"] else float(self.distances(job["place"], job["exit"]))

    def _add_legs(self) -> None:
        model, cp, robot, jobs = self.model, self.model.cp, self.robot, self.model.problem.tasks[self.tasks]
        stops, taken = [HOME, *self.tasks], set(pairwise([HOME, *self.known, HOME]))
        lengths = self.distances(*np.ix_(np.r_[robot["start"], jobs["exit"]], np.r_[robot["end"], jobs["place"]]))
        arrivals = np.r_[robot["available"], jobs["release"] + jobs["duration"]][:, None] + lengths * robot["pace"]
        in_time = arrivals <= np.r_[self.shift_ends, jobs["deadline"] - jobs["duration"]] + model.clock.tick
        possible = (
            in_time & (lengths < model.problem.no_way) & (lengths * model.problem.objective.travel <= model.most_cost)
        )
        busy = []
        for a, row, allowed in zip(stops, lengths.tolist(), possible.tolist()):
            model.require_time()
            for b, length, is_allowed in zip(stops, row, allowed):
                if a == b != HOME:
                    cp.add_hint(self.arcs[a, a], a not in self.known)
                elif is_allowed:
                    arc = self.is_idle if a == b else self.arcs.setdefault((a, b), cp.new_bool_var(""))
                    cp.add_hint(arc, (a, b) in taken)
                    self._add_leg(a, b, length * robot["pace"])
                    self.lengths.append((length, arc))
                    busy.append(
                        (model.clock.ticks(length * robot["pace"]) + (0 if b == HOME else model.durations[b])) * arc
                    )
        if not possible[0, 0]:
            cp.add(self.is_idle == 0)
        for task in self.tasks:
            cp.add_implication(self.is_idle, self.arcs[task, task])
        cp.add_circuit([(a + 1, b + 1, arc) for (a, b), arc in self.arcs.items()])
        cp.add(self.home >= model.clock.at(robot["available"]) + sum(busy))
        # An unused robot that stays where it is sets no makespan.
        counts = [] if lengths[0, 0] or robot["is_out"] else [~self.is_idle]
        cp.add(model.makespan >= self.home).only_enforce_if(counts)

    def _add_leg(self, a: int, b: int, travel: float) -> None:
        model, cp, clock, arc = self.model, self.model.cp, self.model.clock, self.arcs[a, b]
        resting = 0
        for number, pause in enumerate(self.breaks):
            before, after = 0 if a == HOME else self.passed[a][number], self.passed[b][number]
            cp.add(before <= after).only_enforce_if(arc)
            resting += clock.ticks(pause["duration"]) * (after - before)
        reached = self.home if b == HOME else model.starts[b]
        if a == HOME:
            cp.add(reached >= clock.at(self.robot["available"] + travel) + resting).only_enforce_if(arc)
            return
        gap = model.durations[a] + clock.ticks(travel)
        cp.add(reached >= model.starts[a] + gap + resting).only_enforce_if(arc)
        if b != HOME and gap <= 0:
            model.rank(a, b, arc)

    def _add_breaks(self) -> None:
        model, cp, clock, last_one_ends = self.model, self.model.cp, self.model.clock, None
        for number, pause in enumerate(self.breaks):
            begins = cp.new_int_var(clock.at(pause["release"]), clock.at(pause["latest_start"]), "")
            ends, is_taken = begins + clock.ticks(pause["duration"]), self.passed[HOME][number]
            cp.add(self.home >= ends).only_enforce_if(is_taken)
            owing = [~is_taken] if self.robot["is_out"] else [~is_taken, ~self.is_idle]
            cp.add(self.home <= clock.at(pause["latest_start"])).only_enforce_if(owing)
            if last_one_ends is not None:
                cp.add(begins >= last_one_ends).only_enforce_if(is_taken)
                for passed in self.passed.values():
                    cp.add_implication(passed[number], passed[number - 1])
            for task, serves in self.serves.items():
                is_passed = self.passed[task][number]
                cp.add_implication(is_passed, serves)
                cp.add(model.starts[task] >= ends).only_enforce_if(is_passed)
                cp.add(model.starts[task] + model.durations[task] <= begins).only_enforce_if(
                    [serves, ~is_passed, is_taken]
                )
            last_one_ends = ends

    def _add_limits(self) -> None:
        cp, most = self.model.cp, self.robot["range"]
        cp.add(self.home <= self.model.clock.at(self.shift_ends))
        if most < math.inf:
            cp.add(
                sum(math.floor(min(length / most, 2) * RANGE_SCALE) * used for length, used in self.lengths)
                <= RANGE_SCALE
            )
