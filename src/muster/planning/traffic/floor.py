"""Sends robots to their goals, each on to a safe place after it. Those that stand in the way are moved."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from muster.planning.traffic.clearing import Clearing
from muster.planning.traffic.intervals import ANYWHERE
from muster.planning.traffic.paths import Cut, Found, Goal, Paths

PARKINGS_TRIED = 2
LEAD = 1.15  # how long before it is wanted a robot leaves its parking, as a multiple of its travel time
HELD_UP = 1.5  # the multiple of its travel time beyond which a robot has a blocker move, rather than go round it
Hours = Sequence[tuple[float, float]]
Plans = Sequence[Sequence[Goal]]  # alternative lists of goals that get one thing done, with the preferred one first


class Sent(NamedTuple):
    """The outcome of sending a robot through some goals."""

    goals: Sequence[Goal]
    meetings: Sequence[Cut]  # the step and the start time at which each goal is met
    cut: Cut  # the point of its path from which the robot set off


class Floor:
    """The paths of a fleet while they are built up goal by goal.

    What comes after a robot's entry in `cuts` only takes it out of the way, and is replaced when it gets its next goal.
    """

    def __init__(
        self,
        paths: Paths,
        parking: Collection[int],
        hours: Sequence[Hours],
        homes: Sequence[Sequence[int]],
        leaves_late: bool = True,
    ) -> None:
        """`hours` holds the intervals in which each robot may drive, and `homes` the nodes that it may end on.

        With `leaves_late`, a robot with time to spare first goes on to its parking. A live day times that by itself.
        """
        self.leaves_late = leaves_late
        self.paths, self.hours, self.homes = paths, list(hours), homes
        self.parking, self.clearing = np.array(sorted(parking), int), Clearing(paths, set(parking))
        self.cuts = [Cut(0, spans[0][0] if spans else 0.0) for spans in hours]
        self.pinned = {robot for robot, spans in enumerate(hours) if not spans}  # the robots that do not give way
        self._owners = np.full(len(paths.network.names), -1)
        for robot, nodes in enumerate(homes):
            self._owners[list(nodes)] = robot

    def saved(self) -> Callable[[], None]:
        """Returns a function that restores the present paths and cuts."""
        steps, cuts = list(self.paths.steps), list(self.cuts)

        def restore() -> None:
            self.paths.restore(steps)
            self.cuts[:] = cuts

        return restore

    def send(self, robot: int, plans: Plans, hours: tuple[float, float], is_home: bool = False) -> Sent | None:
        """Sends a robot by the plan that meets its last goal soonest, and moves others aside if that helps."""
        restore, target = self.saved(), plans[0][-1].target
        sent = self.send_if_free(robot, plans, hours, is_home)
        if target == ANYWHERE or (sent and not self._is_held_up(robot, sent)):
            return sent
        keep, nodes = self.saved(), self.paths.network.members[target]
        restore()
        is_cleared = self.clear({robot: nodes}, price=0.0 if sent else math.inf)
        again = self.send_if_free(robot, plans, hours, is_home) if is_cleared else None
        if again and (not sent or again.meetings[-1].time < sent.meetings[-1].time):
            return again
        keep()
        return sent

    def _is_held_up(self, robot: int, sent: Sent) -> bool:
        """Whether a robot is much delayed, with a robot in its way that would otherwise stand there for ever."""
        goal, arrive = sent.goals[-1], sent.meetings[-1].time - sent.goals[-1].lead
        way = self.paths.time_to(robot, self.paths.node_at(robot, sent.cut.step), goal.target)
        if arrive <= max(goal.earliest, sent.cut.time + HELD_UP * way + sum(each.duration for each in sent.goals[:-1])):
            return False
        never = Cut(sent.cut.step, 1e15)
        return bool(set(self.paths.in_the_way(robot, never, goal.target)) - self.pinned)

    def send_if_free(self, robot: int, plans: Plans, hours: tuple[float, float], is_home: bool = False) -> Sent | None:
        """Works like `send`, but moves no other robot."""
        best: tuple[Sent, Found] | None = None
        for goals in plans:
            for cut in self._departures(robot, goals, hours[0]):
                if found := self._find(robot, cut, goals, hours[1], is_home):
                    sent = Sent(goals, found.meetings[: len(goals)], cut)
                    if best is None or sent.meetings[-1].time < best[0].meetings[-1].time:
                        best = sent, found
                    if sent.meetings[-1].time <= goals[-1].earliest:
                        return self._take(robot, *best)
        return self._take(robot, *best) if best else None

    def _take(self, robot: int, sent: Sent, found: Found) -> Sent:
        self.paths.take(robot, sent.cut.step, found.steps)
        self.cuts[robot] = Cut(sent.meetings[-1].step, sent.meetings[-1].time + sent.goals[-1].duration)
        return sent

    def _departures(self, robot: int, goals: Sequence[Goal], begins: float) -> Iterator[Cut]:
        """Yields the points to set off from. A robot with time to spare waits on its parking, and not in a lane."""
        paths, first = self.paths, goals[0]
        cut = paths.later(robot, self.cuts[robot], begins)
        way = 0.0 if first.target == ANYWHERE else paths.time_to(robot, paths.node_at(robot), first.target)
        leaves = first.earliest - first.lead - LEAD * way
        if self.leaves_late and leaves > max(paths.end_of(robot).time, cut.time):
            yield paths.later(robot, cut, leaves)
        yield cut

    def _find(self, robot: int, cut: Cut, goals: Sequence[Goal], until: float, is_home: bool) -> Found | None:
        if goals[-1].is_last:
            return self.paths.find(robot, cut, goals, until)
        near = next((goal.target for goal in reversed(goals) if goal.target != ANYWHERE), None)
        near = self.paths.node_at(robot, cut.step) if near is None else near
        for target in chain([near] if is_home else self.parkings_for(robot, near), [ANYWHERE]):
            if found := self.paths.find(robot, cut, [*goals, Goal(target, is_last=True)], until):
                return found
        return None

    def parkings_for(self, robot: int, target: int) -> list[int]:
        """Returns the free parking nodes nearest to a target from which a robot can come back.

        The homes of other robots come last.
        """
        ways = self.paths.ways[robot]
        ways.fill([target])
        is_taken = np.zeros(len(self._owners), bool)
        is_taken[self.paths.last_nodes] = True
        is_taken[self.paths.node_at(robot)] = False
        part = ways.parts[ways.node_for(self.paths.network.target_names[target])]
        free = self.parking[~is_taken[self.parking] & (ways.parts[self.parking] == part)]
        is_anothers = (self._owners[free] >= 0) & (self._owners[free] != robot)
        return free[np.lexsort((ways.to_go[target, free], is_anothers))[:PARKINGS_TRIED]].tolist()

    def park(self, robot: int, near: int) -> None:
        """Sends a robot to a parking node near this node, if it can get to one."""
        for target in self.parkings_for(robot, near):
            if self.move(robot, target):
                return

    def move(self, robot: int, target: int) -> bool:
        """Sends a robot to a target to stay, in the first of its `hours` that allows it. Returns whether it could."""
        for begins, ends in self.hours[robot]:
            cut = self.paths.later(robot, self.cuts[robot], begins)
            if cut.time <= ends and self.paths.extend(robot, cut, [Goal(target, is_last=True)], ends):
                return True
        return False

    def clear(self, wanted: dict[int, Collection[int]], price: float = math.inf) -> bool:
        """Moves robots until the `wanted` ones can go to their nodes in turn.

        Returns False if no robot had to move, or if that cannot be done.
        """
        restore, stuck = self.saved(), set[int]()
        while moves := self.clearing.moves_for(wanted, (self.pinned | stuck) - wanted.keys(), price):
            failed = next((move.robot for move in moves if not self.move(*move)), None)
            if failed is None:
                return True
            restore()
            if failed in wanted:
                break
            stuck.add(failed)
        return False

    def gather(self, plans: dict[int, Plans], hours: dict[int, tuple[float, float]]) -> dict[int, Sent] | None:
        """Sends a team to a station, where all stay until they get their next goals."""
        restore = self.saved()
        if sent := self._gather(plans, hours, {}):
            return sent
        for nodes in self._seatings([*plans], next(iter(plans.values()))[0][-1].target):
            restore()
            self.clear({robot: [node] for robot, node in nodes.items()})
            if sent := self._gather(plans, hours, nodes):
                return sent
        restore()
        return None

    def _gather(
        self, plans: dict[int, Plans], hours: dict[int, tuple[float, float]], nodes: dict[int, int]
    ) -> dict[int, Sent] | None:
        team = {}
        for robot in nodes or plans:
            staying = [
                [*goals[:-1], goals[-1]._replace(target=nodes.get(robot, goals[-1].target), is_last=True)]
                for goals in plans[robot]
            ]
            if not (sent := self.send_if_free(robot, staying, hours[robot], is_home=False)):
                return None
            team[robot] = sent
        return team

    def _seatings(self, team: list[int], target: int) -> Iterator[dict[int, int]]:
        """Yields ways to give each member a node of a station.

        In the first, the first to come goes furthest in, so that it keeps nobody out.
        """
        paths, members = self.paths, self.paths.network.members[target]
        nearest_first = sorted(team, key=lambda robot: paths.time_to(robot, paths.node_at(robot), target))
        for order in (nearest_first, nearest_first[::-1]):
            for sign in (-1, 1):
                nodes: dict[int, int] = {}
                for robot in order:
                    times = {node: paths.time_to(robot, paths.node_at(robot), node) for node in members}
                    free = [node for node in members if node not in nodes.values() and times[node] < math.inf]
                    nodes |= {robot: min(free, key=lambda node: sign * times[node])} if free else {}
                if len(nodes) == len(team):
                    yield nodes

    def obstacle(self, robot: int, target: int) -> tuple[int, int] | None:
        """Returns the first robot that stands between this one and a target, with its node, or None."""
        way = self.clearing.way_for(robot, self.paths.network.members[target])
        return (way.blockers[0], self.paths.node_at(way.blockers[0])) if way and way.blockers else None

    def impasse(self, robot: int, target: int) -> str | None:
        """Returns an explanation if no moves of the others would let a robot get to a target, or else None."""
        found, network = self.obstacle(robot, target), self.paths.network
        if not found or self.clearing.moves_for({robot: network.members[target]}, self.pinned) is not None:
            return None
        own, other = (self.paths.robots[each].name for each in (robot, found[0]))
        where = f"at {network.names[found[1]]!r}, on its way to {network.target_names[target]!r}"
        if not self.hours[found[0]]:
            return f"{own!r} cannot get past {other!r}, which is out or off shift {where}"
        return f"{own!r} can never get past {other!r} {where}; add a siding there"
