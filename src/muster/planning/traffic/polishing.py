"""Improves paths by large neighbourhood search (Li et al., 2021).

Each change replans a robot that is held up first, and then some of the robots that were in its way.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from muster.arithmetic import is_late
from muster.planning.traffic.intervals import ANYWHERE
from muster.planning.traffic.paths import Cut, Goal
from muster.planning.traffic.routing import Routing
from muster.planning.traffic.stops import Meeting
from muster.problems.schedule.rules.duty import is_duty_tracked
from muster.problems.schedule.visits import Visit

MOST_OTHERS = 4  # the most robots that give way in one change
PATIENCE = 150  # the failed changes in a row, per robot, after which the search stops
TIE_BREAK_WEIGHT = 1e-3  # the relative weight of the time and travel that the objective does not price


class Tally(NamedTuple):
    """The cost and the delays of one robot's path."""

    cost: float
    home: float  # the time at which the robot is done, or 0 if it does not count for the makespan
    delays: Sequence[float]  # the time lost on the way to each of its meetings


class Polishing:
    def __init__(self, routing: Routing, seed: int) -> None:
        self.floor, self.paths, self.meetings = routing.floor, routing.floor.paths, routing.meetings
        self.scenario, self.tasks, self.random = routing.past.scenario, routing.past.tasks, np.random.default_rng(seed)
        self.weights = weights = self.scenario.objective
        self.moment = self.paths.lane_time
        self.of_time = weights.makespan + weights.lateness + weights.response + weights.duty + weights.overtime
        self.of_time = self.of_time or weights.travel * self.paths.robots[0].speed or 1.0
        self.tallies = [self._tally(robot) for robot in range(len(self.meetings))]

    def run(self, should_stop: Callable[[int], bool]) -> None:
        """Improves the paths in place.

        Each robot is first replanned by itself, which removes the detours to parking nodes that were only a precaution.
        """
        for robot in sorted(range(len(self.meetings)), key=lambda robot: -self.tallies[robot].home):
            self._change([robot], -math.inf)
        changes, in_vain = 0, 0
        while in_vain < PATIENCE * len(self.meetings) and not should_stop(changes) and (chosen := self._choose()):
            in_vain = 0 if self._change(*chosen) else in_vain + 1
            changes += 1

    def _choose(self) -> tuple[list[int], float] | None:
        """Draws a robot that is held up and some that are in its way, with the time from which to replan them."""
        homes, delays = np.array([(each.home, sum(each.delays)) for each in self.tallies]).T
        pressing = np.exp((homes - homes.max()) / (2 * self.moment)) if self.weights.makespan else delays
        chances = (pressing + 0.02 * pressing.max()) * (delays > 1e-6 * self.moment)
        if not chances.any():
            return None
        robot = self._draw_index(chances)
        number = self._draw_index(np.array(self.tallies[robot].delays))
        cut, target = self._cut_before(robot, number), self.meetings[robot][number].goal.target
        others = [other for other in self.paths.in_the_way(robot, cut, target) if other not in self.floor.pinned]
        self.random.shuffle(others)
        return [robot, *others[: self.random.integers(MOST_OTHERS) + 1]], cut.time

    def _draw_index(self, chances: np.ndarray) -> int:
        return int(chances.cumsum().searchsorted(self.random.random() * chances.sum(), "right"))

    def _cut_before(self, robot: int, number: int) -> Cut:
        if number == 0:
            return Cut(0, self.floor.hours[robot][0][0])
        before = self.meetings[robot][number - 1]
        return Cut(before.at.step, before.at.time + before.goal.duration)

    def _first_to_change(self, robot: int, time: float) -> int:
        """Returns the index of the meeting that a robot is bound for at `time`. Only its last shift can be changed."""
        meetings = self.meetings[robot]
        for number, each in enumerate(meetings):
            if each.at.time + each.goal.duration > time and each.state is meetings[-1].state:
                return number
        return len(meetings)

    def _change(self, robots: list[int], time: float) -> bool:
        """Replans the robots from `time` on, and keeps the result unless it is worse. Returns whether it is better."""
        paths, robots = self.paths, [robot for robot in robots if self.floor.hours[robot]]
        steps, meetings, tallies, energy = list(paths.steps), list(self.meetings), list(self.tallies), self._energy()
        firsts = {robot: self._first_to_change(robot, time) for robot in robots}
        cuts = {robot: self._departure(robot, firsts[robot]) for robot in robots}
        for robot in robots[1:]:
            paths.lift(robot, cuts[robot])
        if all(self._drive_anew(robot, firsts[robot], cuts[robot], steps[robot]) for robot in robots):
            for robot in robots:
                self.tallies[robot] = self._tally(robot)
            if self._energy() <= energy + 1e-9 * abs(energy):
                return self._energy() < energy - 1e-9 * abs(energy)
        paths.restore(steps)
        self.meetings[:], self.tallies = meetings, tallies
        return False

    def _departure(self, robot: int, first: int) -> Cut:
        """Returns the cut from which a robot is replanned. A duty must not begin sooner than it did."""
        cut, meetings = self._cut_before(robot, first), self.meetings[robot]
        if first == len(meetings):
            return cut
        state = meetings[first].state
        cut = self.paths.later(robot, cut, state.free)
        if is_duty_tracked(self.scenario, state) and (first == 0 or meetings[first - 1].state is not state):
            leaves = float(self.paths.steps[robot]["leave"][cut.step])
            sets_up = meetings[first].at.time - meetings[first].goal.lead
            return Cut(cut.step, max(cut.time, min(leaves, sets_up)))
        return cut

    def _drive_anew(self, robot: int, first: int, cut: Cut, old_steps: np.ndarray) -> bool:
        old, stated = self.meetings[robot], self.paths.robots[robot]
        goals = [each.goal for each in old[first:]]
        if goals and stated.max_duty is not None:
            goals[-1] = goals[-1]._replace(latest=min(goals[-1].latest, old[-1].at.time))
        hours = self.floor.hours[robot]
        begins, ends = next((span for span in hours if cut.time <= span[1]), hours[-1])
        cut = Cut(cut.step, max(cut.time, begins))
        if not (met := self.paths.extend(robot, cut, [*goals, Goal(int(old_steps["node"][-1]), is_last=True)], ends)):
            return False
        self.meetings[robot] = new = [*old[:first], *(replace(each, at=at) for each, at in zip(old[first:], met))]
        if stated.battery is None and stated.range is None:
            return True
        before, after = _lengths(old_steps, old), _lengths(self.paths.steps[robot], new)
        return not any(map(is_late, after, before))

    def _tally(self, robot: int) -> Tally:
        weights, meetings, steps = self.weights, self.meetings[robot], self.paths.steps[robot]
        nodes, speed, to_go = steps["node"], self.paths.robots[robot].speed, self.paths.ways[robot].to_go
        cost = (weights.travel + TIE_BREAK_WEIGHT * self.of_time / speed) * float(steps["length"].sum())
        delays, cut = [], self._cut_before(robot, 0) if meetings else Cut(0, 0.0)
        for each in meetings:
            goal, start = each.goal, each.at.time
            way = math.inf if goal.target == ANYWHERE else to_go[goal.target, nodes[cut.step]] / speed
            soonest = max(max(cut.time, each.state.free) + way + goal.lead, goal.earliest)
            delays.append(max(start - soonest, 0.0) if each.state is meetings[-1].state else 0.0)
            cut = Cut(each.at.step, start + goal.duration)
            if isinstance(each.entry, Visit) and (weights.response or weights.lateness or weights.max_lateness):
                task = self.tasks[each.entry.task]
                cost += task.weight * (weights.response * start + weights.lateness * task.lateness(start))
                cost += weights.max_lateness * task.lateness(start)
        home = cut.time if any(each.entry for each in meetings) else 0.0
        cost += (weights.duty + 10 * TIE_BREAK_WEIGHT * self.of_time) * home
        return Tally(
            cost + weights.overtime * (meetings[-1].state.robot.overtime_at(home) if home else 0), home, delays
        )

    def _energy(self) -> float:
        """Returns the value to minimise.

        The makespan is smoothed, so that it counts when one of several last robots finishes sooner.
        """
        last = max(each.home for each in self.tallies)
        crowd = sum(math.exp((each.home - last) / self.moment) for each in self.tallies)
        return sum(each.cost for each in self.tallies) + self.weights.makespan * (last + self.moment * math.log(crowd))


def _lengths(steps: np.ndarray, meetings: list[Meeting]) -> list[float]:
    """Returns the length of the way to each meeting, and from the last one to the end of the path."""
    return np.diff(steps["length"].cumsum()[[0, *(each.at.step for each in meetings), -1]]).tolist()
