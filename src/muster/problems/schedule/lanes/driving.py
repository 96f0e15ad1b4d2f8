"""Cuts a robot's path into the legs of its route, so that times and distances are those that it really drives."""

import bisect
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.lanes.layout import Stay
from muster.problems.schedule.rules.breaks import Break, Trip
from muster.problems.schedule.travel import Place


class PathMissesStop(Exception):
    """A robot's path does not take it to a stop of its route."""


class Span(NamedTuple):
    """The time for which a robot stands on one node."""

    arrive: float
    leave: float


class Drive(NamedTuple):
    """A stretch of a path."""

    length: float
    travel: float  # the time in motion
    spans: Sequence[Span]  # the time on each node, from the first node to the goal

    @property
    def sets_off(self) -> float | None:
        return self.spans[0].leave if len(self.spans) > 1 else None

    def trip(self, free: float, added: float, breaks: Sequence[Break]) -> Trip:
        """Returns the times of the leg.

        A break is taken on the first node at which the robot stands long enough, or else at the goal.
        """
        arrive, time, begins = max(self.spans[-1].arrive, free), free, list[float]()
        for span in self.spans[:-1]:
            for pause in breaks[len(begins) :]:
                start = max(span.arrive, time, pause.release)
                if is_late(start + pause.duration, span.leave):
                    break
                begins.append(start)
                time = start + pause.duration
        at_the_goal = Trip.of(arrive, added, breaks[len(begins) :])
        return Trip(self.travel + added, breaks, begins + at_the_goal.begins, arrive, at_the_goal.ready)


class Driver:
    """A cursor that moves along one robot's path. The path has to follow the lanes."""

    def __init__(self, atlas: Atlas, robot: ScheduleRobot, path: Sequence[Stay]) -> None:
        assert atlas.layout
        self.layout, self.name, self.nodes = atlas.layout, robot.name, [stay.node for stay in path]
        self.spans = [Span(stay.arrive, math.inf if stay.leave is None else stay.leave) for stay in path]
        arcs = atlas.lanes_of(robot).arc_between
        self.odometer = [0.0, *accumulate(arcs[ends][0] for ends in pairwise(self.nodes))]
        self.clock = [0.0, *accumulate(ahead.arrive - span.leave for span, ahead in pairwise(self.spans))]
        self.step, self.free = 0, 0.0

    def to(self, goal: Place, what: str, start: float | None, opens: float, lead: float, stay: float) -> Drive:
        """Advances to the node of `goal` on which the robot stands at `start`, and for `stay` after that.

        Without a `start`, it advances to the first such node on which there is time for the `lead` and the `stay`.
        `what` describes the stop in the error message.
        """
        nodes = self.layout.nodes_at(goal.label)
        for step in (step for step in range(self.step, len(self.nodes)) if self.nodes[step] in nodes):
            span = self.spans[step]
            begins = max(max(span.arrive, self.free) + lead, opens) if start is None else start
            if not is_late(span.arrive, begins) and not is_late(begins + stay, span.leave):
                self.free = begins + stay
                return self._up_to(step, step)
        raise PathMissesStop(f"the path of {self.name!r} does not have it stand at {goal.label!r} {what}")

    def home(self, end: Place | None, until: float, may_stay: bool) -> Drive:
        """Advances to the end of the shift. All that the robot drives before `until` counts as travel.

        The robot is home when it first reaches `end`. If it has none, or may stay and never gets there, it is home at
        once.
        """
        last = max(bisect.bisect_left(self.spans, until, key=lambda span: span.leave), self.step)
        last = min(last, len(self.nodes) - 1)
        nodes = self.layout.nodes_at(end.label) if end else self.nodes[self.step : self.step + 1]
        step = next((step for step in range(self.step, last + 1) if self.nodes[step] in nodes), None)
        if end and step is None and not may_stay:
            raise PathMissesStop(f"the path of {self.name!r} does not take it to its end, {end.label!r}")
        return self._up_to(self.step if step is None else step, last)

    def _up_to(self, goal: int, last: int) -> Drive:
        first, self.step = self.step, last
        length, travel = self.odometer[last] - self.odometer[first], self.clock[last] - self.clock[first]
        return Drive(length, travel, self.spans[first : goal + 1])
