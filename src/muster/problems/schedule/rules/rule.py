"""What a rule can say about a scenario and a plan, and the facts that it gets to see."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.files.schema import Schema
from muster.problems.measured import Measured

At = Callable[[float | None], str]  # writes a time as the scenario does
Hurdle = tuple[str, Array]  # what a robot has to be capable of, and which robots are


class Begun(NamedTuple):
    """A task that has started before the plan does."""

    start: float
    duration: float


class Journey(NamedTuple):
    """One robot's day under a plan."""

    home: float  # when it is at its end
    travelled: float
    is_used: bool
    is_retired: bool  # its shift was over before the plan begins
    breaks_taken: Sequence[tuple[Any, float]]  # with their starts
    breaks_left: Sequence[Any]  # when the plan begins


class Outcome(NamedTuple):
    """A whole plan, with its times."""

    scenario: Any
    starts: Mapping[str, float]  # of the tasks that are done
    teams: Mapping[str, Sequence[str]]
    journeys: Collection[Journey]
    former: Any  # the plan's


@dataclass
class Fleet:
    """The robots that can take work, as they are when the plan begins."""

    states: Sequence[Any]
    _columns: dict[object, Array] = field(default_factory=dict)

    def column(self, figure: Callable[[Any], float]) -> Array:
        """A figure of each robot's state. It is worked out once for each function."""
        if figure not in self._columns:
            self._columns[figure] = np.array([figure(state) for state in self.states], float)
        return self._columns[figure]

    def levels(self, skill: str) -> Array:
        if skill not in self._columns:
            self._columns[skill] = np.array([state.robot.skills.get(skill, 0) for state in self.states], float)
        return self._columns[skill]


class RoundTrips(NamedTuple):
    """Each robot's day, if it did one task and nothing else. A leg with no way is infinite."""

    fleet: Fleet
    length: Array
    start: Array
    home: Array
    closes: float  # the task's latest start
    limit: float | None
    at: At


class Rule:
    """A rule overrides what it has a say in. Each check yields the ways in which a plan breaks the rule."""

    robot_fields: ClassVar[type[Schema] | None] = None
    task_fields: ClassVar[type[Schema] | None] = None
    other_features: ClassVar[tuple[str, ...]] = ()

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @property
    def features(self) -> frozenset[str]:
        """What a method has to honour for this rule, as in `Scenario._features`."""
        tables = {"robots": self.robot_fields, "tasks": self.task_fields}
        own = (f"{table}.{name}" for table, fields in tables.items() if fields for name in fields.__annotations__)
        return frozenset([*own, *self.other_features])

    def require_consistent(self, scenario: Measured) -> None:
        """Raises `Invalid` if the entries contradict each other."""

    def require_staffed(self, scenario: Measured) -> None:
        """Raises `Invalid` if the fleet could never do a task that it has to."""

    def window(self, task: Any, begun: Mapping[str, Begun]) -> tuple[float, float]:
        """When it lets a task start."""
        return 0.0, np.inf

    def check_team(self, task: Any, team: Sequence[Any], planned: Collection[str]) -> Iterable[str]:
        return ()

    def check_leg(self, robot: Any, way: str, length: float) -> Iterable[str]:
        return ()

    def check_start(self, task: Any, start: float, begun: Mapping[str, Begun], at: At) -> Iterable[str]:
        return ()

    def check_journey(self, robot: Any, journey: Journey, at: At) -> Iterable[str]:
        return ()

    def check_way_home(self, robot: Any, journey: Journey, at: At) -> Iterable[str]:
        """Of a robot that gets no more tasks. The words follow its name."""
        return ()

    def measure(self, outcome: Outcome) -> dict[str, float]:
        """Its metrics."""
        return {}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return 0.0

    def hurdles(self, task: Any, trips: RoundTrips) -> Iterable[Hurdle]:
        """Why it might keep a task out, even on an empty day."""
        return ()
