"""One robot's part of the model: a circuit through the tasks that it serves."""

from itertools import pairwise
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.cpsat.variables import Variables
from muster.planning.schedule.draft import NEXT_PHASE

HOME = -1  # the robot's start before its tasks, and its end after them


class Tour:
    def __init__(self, variables: Variables, number: int, known: list[int]) -> None:
        """Builds the circuit of robot `number`. `known` is its route in the best plan so far, which becomes a hint."""
        instance, cp, clock = variables.problem.instance, variables.cp, variables.clock
        self.variables, self.number = variables, number
        self.robot, self.start, self.end = instance.robots[number], instance.starts[number], instance.ends[number]
        self.known = [task for task in known if task != NEXT_PHASE]
        self.owner, self.is_real = int(self.robot["owner"]), bool(instance.is_real[number])
        self.tasks = sorted({*filter(self._may_serve, range(instance.task_count)), *self.known})
        # A loop on a task means that the robot leaves it out, and one on HOME that it gets no task.
        self.arcs = {(stop, stop): cp.new_bool_var("") for stop in (HOME, *self.tasks)}
        self.serves = {task: ~self.arcs[task, task] for task in self.tasks}
        self.is_idle = self.arcs[HOME, HOME]
        self.home = cp.new_int_var(-2 * clock.horizon, 2 * clock.horizon, "")  # when the robot reaches its end
        # `pauses` has the duration of each break, and `passed[stop]` whether each break is taken before that stop.
        self.pauses = [clock.ticks(pause) for pause in variables.problem.breaks.of_robot(number)["duration"]]
        self.passed = {stop: [cp.new_bool_var("") for _ in self.pauses] for stop in (HOME, *self.tasks)}
        self.lengths = [(self._carry(task), serves) for task, serves in self.serves.items() if self._carry(task)]
        self.travels: list[tuple[float, Any]] = []  # the time on each arc
        self._add_circuit()

    def distances(self, origins: Array | int, goals: Array | int) -> Array:
        return self.robot["odometer"] * self.variables.problem.instance.roads.between(
            self.robot["profile"], origins, goals
        )

    @property
    def may_stay(self) -> bool:
        """Whether the robot neither works nor moves, if it gets no task."""
        return not (self.distances(self.start["place"], self.end["place"]) or self.robot["is_out"])

    def route(self, solver: Any) -> list[int]:
        following = dict(pair for pair, arc in self.arcs.items() if solver.boolean_value(arc))
        route, task, phase = [], following[HOME], 0
        while task != HOME:
            passed = sum(map(solver.boolean_value, self.passed[task]))
            route += [NEXT_PHASE] * (passed - phase) + [task]
            task, phase = following[task], passed
        return route

    def choices(self) -> list[Any]:
        """Returns the variables that make up the route."""
        return [*self.arcs.values(), *(each for task in self.tasks for each in self.passed[task])]

    def _may_serve(self, task: int) -> bool:
        problem, number = self.variables.problem, self.number
        has_a_skill = problem.skills.need_bits[task] & problem.skills.skill_bits[number]
        # Where a detour can be a short cut, even a robot that is of no use at a task may want to pass through it.
        is_useful = has_a_skill or not problem.instance.is_metric or self.owner in problem.changes.former.at(task)
        is_allowed = not self.is_real or self.owner in (problem.pins.teams.at(task) or [self.owner])
        is_allowed &= problem.eligibility.allows_one(number, task)
        return bool(is_useful and is_allowed and self._carry(task) < problem.instance.roads.no_way)

    def _carry(self, task: int) -> float:
        stop = self.variables.problem.instance.tasks[task]
        return 0.0 if stop["place"] == stop["exit"] else float(self.distances(stop["place"], stop["exit"]))

    def _possible_legs(self) -> tuple[list[list[float]], list[list[bool]]]:
        """Returns two matrices over HOME and the tasks: each leg's length, and whether a useful plan could have it."""
        variables, problem = self.variables, self.variables.problem
        stops = problem.instance.tasks[self.tasks]
        origins = np.r_[self.start["place"], stops["exit"]]
        goals = np.r_[self.end["place"], stops["place"]]
        lengths = self.distances(*np.ix_(origins, goals))
        arrivals = (
            np.r_[self.start["opens"], stops["opens"] + stops["duration"]][:, None] + lengths * self.robot["pace"]
        )
        is_possible = arrivals <= np.r_[self.end["closes"], stops["closes"] - stops["duration"]] + variables.clock.tick
        is_possible &= lengths < problem.instance.roads.no_way
        is_possible &= lengths * problem.travel.weight <= variables.most_cost
        return lengths.tolist(), is_possible.tolist()

    def _add_circuit(self) -> None:
        variables, cp, clock = self.variables, self.variables.cp, self.variables.clock
        stops, taken = [HOME, *self.tasks], set(pairwise([HOME, *self.known, HOME]))
        lengths, is_possible = self._possible_legs()
        busy = []
        for a, row, allowed in zip(stops, lengths, is_possible):
            variables.check_deadline()
            for b, length, is_allowed in zip(stops, row, allowed):
                if a == b != HOME:
                    cp.add_hint(self.arcs[a, a], a not in self.known)
                elif is_allowed:
                    arc = self.is_idle if a == b else self.arcs.setdefault((a, b), cp.new_bool_var(""))
                    travel = length * self.robot["pace"]
                    cp.add_hint(arc, (a, b) in taken)
                    self._add_leg(a, b, travel)
                    self.lengths.append((length, arc))
                    self.travels.append((travel, arc))
                    busy.append((clock.ticks(travel) + (0 if b == HOME else self._least_work(b))) * arc)
        if not is_possible[0][0]:
            cp.add(self.is_idle == 0)
        for task, serves in self.serves.items():
            cp.add_implication(self.is_idle, self.arcs[task, task])
            cp.add_implication(serves, variables.done[task])
        cp.add_circuit([(a + 1, b + 1, arc) for (a, b), arc in self.arcs.items()])
        cp.add(self.home >= clock.at(self.start["opens"]) + sum(busy))

    def _least_work(self, task: int) -> int:
        rule = self.variables.problem.durations
        return (
            self.variables.clock.ticks(rule.table[task, rule.sorts[self.number]])
            if len(rule.sorts)
            else self.variables.shortest[task]
        )

    def _add_leg(self, a: int, b: int, travel: float) -> None:
        variables, cp, clock, arc = self.variables, self.variables.cp, self.variables.clock, self.arcs[a, b]
        resting = 0
        for number, pause in enumerate(self.pauses):
            before = 0 if a == HOME else self.passed[a][number]
            after = self.passed[b][number]
            cp.add(before <= after).only_enforce_if(arc)
            resting += pause * (after - before)
        reached = self.home if b == HOME else variables.starts[b]
        if a == HOME:
            cp.add(reached >= clock.at(self.start["opens"] + travel) + resting).only_enforce_if(arc)
            return
        gap = variables.durations[a] + clock.ticks(travel)
        cp.add(reached >= variables.starts[a] + gap + resting).only_enforce_if(arc)
        if b != HOME and variables.shortest[a] + clock.ticks(travel) <= 0:
            variables.rank(a, b, arc)
