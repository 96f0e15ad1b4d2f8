"""The paths of all robots. They never conflict, and each ends where its robot can stay for ever."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.planning.traffic.bookings import STEP, Bookings, book
from muster.planning.traffic.intervals import ANYWHERE, ARC, GOAL, Lanes, Search, find_path, mark_those_in_the_way
from muster.planning.traffic.nearness import near_spots
from muster.planning.traffic.order_of_visits import TIMING, mark_those_before, retime
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.lanes.layout import Stay
from muster.problems.schedule.lanes.network import LaneWays, Network


class Goal(NamedTuple):
    """A goal of a path, with the fields of `intervals.GOAL`. The target is a node, a station, or `ANYWHERE`."""

    target: int
    earliest: float = 0.0
    latest: float = math.inf
    lead: float = 0.0
    duration: float = 0.0
    is_last: bool = False


class Cut(NamedTuple):
    """A step of a robot's path, and a time at which it is there. What comes after that can be changed."""

    step: int
    time: float


class Found(NamedTuple):
    """A new continuation of a path, which is not booked yet."""

    steps: Array  # the steps from the cut on
    meetings: list[Cut]  # for each goal, its step in the whole path and its start


class Paths:
    """One booked path for each robot. Robots are identified by their numbers."""

    def __init__(
        self,
        network: Network,
        robots: Sequence[ScheduleRobot],
        ways: Sequence[LaneWays],
        nodes: Sequence[int],
        following: bool,
        seed: int = 0,
        spent: "Paths | None" = None,
    ) -> None:
        """The robots start on these `nodes`. The memory of `spent` paths, which are no longer needed, is reused."""
        self.network, self.robots, self.ways = network, robots, ways
        radii, stream = np.array([robot.radius for robot in robots], float), np.array([seed], np.uint64)
        near = near_spots(network, 2 * float(radii.max()))
        self.bookings: Bookings = Bookings.of(*near, radii, following, spent.bookings.holds if spent else None)
        self._search: Search = (
            spent._search.but(bookings=self.bookings, stream=stream) if spent else Search.of(self.bookings, stream)
        )
        self.steps = [np.array([(0.0, 0.0, math.inf, 0.0, node, -1)], STEP) for node in nodes]
        self.last_nodes = np.array(nodes, int)
        self.lane_time = network.typical_length / robots[0].speed
        self.closed: set[int] = set()  # the lanes that are out until further notice
        for robot in range(len(robots)):
            self._book(robot, 0, True)

    def close(self, closures: Mapping[tuple[str, str], float], now: float) -> None:
        """Books the closed lanes. `closures` maps the two ends of each to the time at which it reopens."""
        for ends, until in closures.items():
            if until > now:
                lane = len(self.network.names) + self.network.road_between(*ends)
                book(self.bookings, len(self.robots), np.array([(0.0, until, 0.0, 0.0, -1, lane)], STEP), True)
                self.closed |= {lane} if until == math.inf else set()

    def _book(self, robot: int, first: int, is_taken: bool) -> None:
        if not book(self.bookings, robot, self.steps[robot][first:], is_taken):
            raise InputError("the paths of the plan are too long to keep; plan a shorter stretch of time")
        self.last_nodes[robot] = self.steps[robot]["node"][-1]

    def node_at(self, robot: int, step: int = -1) -> int:
        return int(self.steps[robot]["node"][step])

    def names_on(self, robot: int) -> tuple[str, ...]:
        """Returns the names of the nodes on a robot's path."""
        return tuple(self.network.names[node] for node in self.steps[robot]["node"].tolist())

    def end_of(self, robot: int) -> Cut:
        return Cut(len(self.steps[robot]) - 1, float(self.steps[robot]["arrive"][-1]))

    def time_to(self, robot: int, node: int, target: int) -> float:
        """Returns a robot's travel time from a node to a target, if there were no other robots."""
        self.ways[robot].fill([target])
        return float(self.ways[robot].to_go[target, node]) / self.robots[robot].speed

    def find(self, robot: int, cut: Cut, goals: Sequence[Goal], drives_until: float = math.inf) -> Found | None:
        """Returns the quickest way through the goals without booking it, or None. The last goal must be `is_last`."""
        table = np.array([(*goal[1:5], goal.target, goal.is_last, 0.0, 0) for goal in goals], GOAL)
        self.ways[robot].fill(goal.target for goal in goals if goal.target != ANYWHERE)
        search, lanes = self._search_for(robot, drives_until), _lanes_of(self.ways[robot])
        if not (count := find_path(search, lanes, table, self.node_at(robot, cut.step), float(cut.time))):
            return None
        steps = search.steps[:count].copy()
        steps[0] = self.steps[robot][cut.step]
        steps["leave"][0] = search.steps["leave"][0]
        return Found(steps, [*map(Cut, (table["step"] + cut.step).tolist(), table["start"].tolist())])

    def take(self, robot: int, step: int, steps: Array) -> None:
        """Replaces a robot's path from `step` on with `steps`. No other robot may hold anything in their way."""
        self._book(robot, step, False)
        self.steps[robot] = np.concatenate([self.steps[robot][:step], steps], dtype=STEP)
        self._book(robot, step, True)

    def extend(self, robot: int, cut: Cut, goals: Sequence[Goal], drives_until: float = math.inf) -> list[Cut] | None:
        """Finds a way through the goals and books it. Returns where and when each goal is met, or None."""
        if found := self.find(robot, cut, goals, drives_until):
            self.take(robot, cut.step, found.steps)
        return found.meetings if found else None

    def lift(self, robot: int, cut: Cut) -> None:
        """Takes a robot off the layout at the cut, so that others can go first. It must then get a path again."""
        stub = self.steps[robot][cut.step : cut.step + 1].copy()
        stub["leave"] = cut.time
        self.take(robot, cut.step, stub)

    def later(self, robot: int, cut: Cut, time: float) -> Cut:
        """Returns the cut at which a robot is at `time` or, if it is on a lane then, at its next node."""
        steps = self.steps[robot]
        step = max(int(steps["leave"].searchsorted(time)), cut.step)
        return cut if time <= cut.time else Cut(step, max(time, float(steps["arrive"][step])))

    def in_the_way(self, robot: int, cut: Cut, target: int) -> list[int]:
        """Returns the robots that this one would meet, if it went straight to a target."""
        marks = np.zeros(len(self.robots) + 1, bool)
        self.ways[robot].fill([target])
        lanes, node = _lanes_of(self.ways[robot]), self.node_at(robot, cut.step)
        mark_those_in_the_way(self._search_for(robot), lanes, node, target, float(cut.time), marks)
        return np.flatnonzero(marks[:-1]).tolist()

    def before(self, robot: int, step: int) -> list[int]:
        """Returns the robots that come before this one at a step. The number `len(robots)` stands for a closed lane."""
        marks = np.zeros(len(self.robots) + 1, bool)
        mark_those_before(self.bookings, robot, self.steps[robot], step, marks)
        return np.flatnonzero(marks).tolist()

    def append(self, onward: Sequence[Array], timings: Sequence[Array]) -> None:
        """Adds the `onward` steps to each path, and times them anew in the order of their `entered`.

        A robot's `timings` have a row for its present last step, and one for each new step.
        """
        steps = np.concatenate(
            [each for path, more in zip(self.steps, onward) for each in (path[-1:], more)], dtype=STEP
        )
        firsts = np.cumsum([0, *(len(more) + 1 for more in onward[:-1])])
        order, lasts = np.delete(np.arange(len(steps)), firsts), firsts.copy()
        order = order[np.argsort(steps["entered"][order], kind="stable")]
        retime(self.bookings, steps, np.concatenate(timings, dtype=TIMING), order, lasts)
        for robot, (first, last) in enumerate(zip(firsts, lasts)):
            self.steps[robot] = np.concatenate([self.steps[robot][:-1], steps[first : last + 1]], dtype=STEP)
        self.last_nodes[:] = steps["node"][lasts]

    def _search_for(self, robot: int, drives_until: float = math.inf) -> Search:
        search = self._search
        search.robot, search.pace, search.drives_until = robot, 1 / self.robots[robot].speed, drives_until
        return search

    def restore(self, saved: Sequence[Array]) -> None:
        """Goes back to an earlier copy of the list `steps`."""
        changed = [robot for robot, steps in enumerate(saved) if steps is not self.steps[robot]]
        for robot in changed:
            self._book(robot, 0, False)
        for robot in changed:
            self.steps[robot] = saved[robot]
            self._book(robot, 0, True)

    def stays(self, robot: int) -> tuple[Stay, ...]:
        names, steps = self.network.names, self.steps[robot][["node", "arrive", "leave"]].tolist()
        stays = [Stay(names[node], arrive, leave) for node, arrive, leave in steps]
        return *stays[:-1], stays[-1]._replace(leave=None)


@lru_cache(64)
def _lanes_of(ways: LaneWays) -> Lanes:
    arcs = np.zeros(len(ways.arcs), ARC)
    arcs["time"], arcs["length"], arcs["goal"] = ways.arcs["timed"], ways.arcs["length"], ways.arcs["goal"]
    arcs["lane"] = len(ways.network.names) + ways.arcs["road"]
    return Lanes(arcs, ways.bounds, ways.to_go)
