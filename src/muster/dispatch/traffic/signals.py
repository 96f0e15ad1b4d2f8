"""Releases nodes between two lines, so that a real robot never waits for a search.

The signals keep the paths of the dispatcher's last line. Whoever hears the robots tells them which nodes have been
passed, and asks them to release more. Meanwhile the dispatcher makes new paths from a `SignalsSnapshot`. The signals
adopt those, unless they have since released a node that the new paths do not allow.
"""

import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from muster.dispatch.traffic.courses import Course
from muster.dispatch.traffic.releasing import AHEAD, release_to
from muster.planning.traffic.paths import Paths
from muster.problems.schedule.day.orders import Stop

Nodes = tuple[str, ...]


class SignalsSnapshot(NamedTuple):
    """The state of the signals at one moment, from which the dispatcher makes new paths."""

    courses: Mapping[str, Mapping[str, Any]]  # each robot's course, as `Course.as_data` gives it
    passed: Counter[str]  # how many nodes each robot has passed in all
    placements: int  # how often a robot has turned up away from its path


class Guidance(NamedTuple):
    """What one robot is to do now."""

    nodes: Nodes  # the nodes from the last that it has passed to its stop
    released: int  # the number of released nodes after the first
    stop: Stop | None

    @property
    def holds(self) -> Nodes:
        return self.nodes[: self.released + 1]


class Signals:
    """Keeps the last paths, and releases their nodes in turn. Hold the `lock` while you call any of its methods."""

    def __init__(self, remembered: Mapping[str, Mapping[str, Any]]) -> None:
        """`remembered` has the `courses` of the last reading before a restart."""
        self.lock = threading.RLock()
        self.on_adoption: Callable[[], None] = lambda: None
        self.paths: Paths | None = None
        self._remembered = remembered
        self._courses: dict[str, tuple[int, Course]] = {}
        self._ways: dict[str, Nodes] = {}  # the nodes of each robot, up to its stop
        self._stops: Mapping[str, Stop | None] = {}
        self._passed = Counter[str]()
        self._placed: dict[str, Nodes] = {}  # the robots that have turned up away from their paths
        self._placements = 0

    def knows(self, name: str) -> bool:
        return name in self._courses

    def guidance(self, name: str) -> Guidance:
        if holds := self._placed.get(name):
            return Guidance(holds, len(holds) - 1, None)
        return Guidance(self._ways[name], self._courses[name][1].released, self._stops[name])

    def pass_nodes(self, name: str, count: int) -> None:
        """Notes that the robot has moved on by `count` of the nodes that it holds."""
        assert self.paths
        if name in self._placed:
            self.place(name, self._placed[name][count:])
        else:
            _leave_behind(self.paths, *self._courses[name], count)
            self._passed[name] += count
            self._ways[name] = self._ways[name][count:]

    def place(self, name: str, holds: Nodes) -> None:
        """Notes that a robot has turned up away from its path. Nothing more is released until there are new paths."""
        self._placed[name] = holds
        self._placements += 1

    def release(self, may_go: Callable[[Course], bool]) -> None:
        if self.paths and not self._placed:
            for name, (robot, course) in self._courses.items():
                if course.released < min(AHEAD, len(self._ways[name]) - 1) and may_go(course):
                    release_to(self.paths, robot, course)

    def read(self) -> SignalsSnapshot:
        courses = self._remembered
        if self.paths:
            courses = {name: course.as_data(self.paths, robot) for name, (robot, course) in self._courses.items()}
        placed: dict[str, Any] = {
            name: {"holds": holds, "onward": [], "turns": [], "errand": None, "meets at": None}
            for name, holds in self._placed.items()
        }
        return SignalsSnapshot({**courses, **placed}, self._passed.copy(), self._placements)

    def adopt(
        self, paths: Paths, courses: Sequence[Course], stops: Mapping[str, Stop | None], since: SignalsSnapshot
    ) -> bool:
        """Takes over paths that were made from the reading `since`. Returns False if they are out of date."""
        if since.placements != self._placements or not self._catch_up(paths, courses, since):
            return False
        self.paths, self._stops, self._placed = paths, stops, {}
        self._courses = {course.name: (robot, course) for robot, course in enumerate(courses)}
        self._ways = {
            name: paths.names_on(robot)[: max(course.last_step(paths, robot), course.released) + 1]
            for name, (robot, course) in self._courses.items()
        }
        self.on_adoption()
        return True

    def _catch_up(self, paths: Paths, courses: Sequence[Course], since: SignalsSnapshot) -> bool:
        """Does to the new paths what has happened to the old ones. Returns whether that keeps their order of visits."""
        newly_released = []
        for robot, course in enumerate(courses):
            if not self.knows(course.name):
                continue
            passed = self._passed[course.name] - since.passed[course.name]
            if passed > course.released:
                return False
            if passed:
                _leave_behind(paths, robot, course, passed)
            holds = self.guidance(course.name).holds
            steps = range(course.released + 1, len(holds))
            if steps and (steps[-1] > course.last_step(paths, robot) or paths.names_on(robot)[: len(holds)] != holds):
                return False
            newly_released += [(robot, step) for step in steps]
            course.released += len(steps)
        return not any(paths.before(robot, step) for robot, step in newly_released)


def _leave_behind(paths: Paths, robot: int, course: Course, count: int) -> None:
    steps = paths.steps[robot][count:].copy()
    steps["lane"][0] = -1
    paths.take(robot, 0, steps)
    course.released -= count
    if course.meets_at is not None:
        course.meets_at -= count
