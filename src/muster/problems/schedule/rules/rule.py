"""The base class of the rules, and the facts about a scenario and a plan that a rule is shown."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from muster.arithmetic import Array, is_late
from muster.files.schema import Schema
from muster.problems.measured import Measured

At = Callable[[float | None], str]  # a function that formats a time as the scenario writes it
Hurdle = tuple[str, Array]  # what a robot has to be able to do, in words, and a mask of the robots that can


class Begun(NamedTuple):
    """A task that has started before the plan does."""

    start: float
    duration: float


class Step(NamedTuple):
    """A leg of a robot's route, and what the robot does at its end: a task, a call at a station, or nothing more."""

    length: float
    start: float
    finish: float
    task: Any = None  # the task, with the duration that its team gives it
    team: Sequence[Any] = ()
    carried: float = 0.0  # the distance that is travelled during the task
    station: Any = None
    travel: float = 0.0  # the time in motion on the leg


class Journey(NamedTuple):
    """One robot's shift under a plan."""

    state: Any  # the robot's `StartState` for this shift
    steps: Sequence[Step]
    leaves: float | None  # the latest departure that keeps its first start, if it has any
    home: float  # when it is at its end
    travelled: float
    odometer: float  # the distance travelled in this shift and the earlier ones
    is_used: bool
    breaks_taken: Sequence[tuple[Any, float]]  # each break with its start
    breaks_left: Sequence[Any]  # the breaks that it has yet to take when the plan begins


class Outcome(NamedTuple):
    """A whole plan, with its times."""

    scenario: Any
    tasks: Mapping[str, Any]  # the tasks that are done, with the durations that their teams give them
    starts: Mapping[str, float]
    teams: Mapping[str, Sequence[str]]
    journeys: Sequence[Journey]  # ordered by robot, and then by shift
    plan: Any
    begun: Collection[str]  # the tasks that are history
    carriers: Mapping[str, Sequence[str]]  # the robots that have the goods of each pickup that has changed hands
    closures: Mapping[tuple[str, str], float]  # when each charger or resource that is out is back


class Hold(NamedTuple):
    """One use of a resource or a plug."""

    start: float
    finish: float
    amount: int
    holder: str  # who uses it, in words for a message
    is_history: bool


def crowds(holds: Iterable[Hold], room: int) -> Iterator[list[Hold]]:
    """Yields each group of holds that together exceed `room`, with the one that began last at its end.

    A group whose last hold is history is skipped, since no plan can change it.
    """
    present: list[Hold] = []
    for hold in sorted(hold for hold in holds if is_late(hold.finish, hold.start)):
        present = [*(other for other in present if is_late(other.finish, hold.start)), hold]
        if sum(each.amount for each in present) > room and not hold.is_history:
            yield present


@dataclass
class Fleet:
    """The robots that can take work, as they are when the plan begins."""

    states: Sequence[Any]
    _columns: dict[object, Array] = field(default_factory=dict)

    def column(self, figure: Callable[[Any], float]) -> Array:
        """Returns `figure` of each robot's state as an array, which is cached for each function."""
        if figure not in self._columns:
            self._columns[figure] = np.array([figure(state) for state in self.states], float)
        return self._columns[figure]

    def levels(self, skill: str) -> Array:
        if skill not in self._columns:
            self._columns[skill] = np.array([state.robot.skills.get(skill, 0) for state in self.states], float)
        return self._columns[skill]


class RoundTrips(NamedTuple):
    """Each robot's day if it did one task and nothing else, as arrays over robots. A leg with no way is infinite."""

    fleet: Fleet
    there: Array
    carried: Array
    back: Array
    travel: Array  # the travel time there and back
    duration: Array
    start: Array
    home: Array
    from_charger: Array  # the distance to the task from the nearest charger that the robot may use
    to_charger: Array
    closes: float  # the task's latest start
    limit: float | None
    at: At

    @property
    def length(self) -> Array:
        return self.there + self.carried + self.back


class Rule:
    """A constraint or a cost, which overrides the methods that concern it.

    Each `check_` method yields a message for each way in which a plan breaks the rule.
    """

    robot_fields: ClassVar[type[Schema] | None] = None
    task_fields: ClassVar[type[Schema] | None] = None
    other_features: ClassVar[tuple[str, ...]] = ()

    @property
    def name(self) -> str:
        """The name of the rule's module."""
        return type(self).__module__.rpartition(".")[2]

    @property
    def features(self) -> frozenset[str]:
        """The fields that a method has to honour for this rule, in the form of `Scenario._features`."""
        tables = {"robots": self.robot_fields, "tasks": self.task_fields}
        own = (f"{table}.{name}" for table, fields in tables.items() if fields for name in fields.__annotations__)
        return frozenset([*own, *self.other_features])

    def require_consistent(self, scenario: Measured) -> None:
        """Raises `Invalid` if the entries contradict each other."""

    def require_staffed(self, scenario: Measured) -> None:
        """Raises `Invalid` if the fleet could never do a task that it has to."""

    def window(self, task: Any, begun: Mapping[str, Begun]) -> tuple[float, float]:
        """Returns the earliest and the latest start that this rule allows the task."""
        return 0.0, np.inf

    def added_time(self, task: Any, head_start: float) -> float:
        """Returns the time that this rule adds to the leg that leads to a task.

        `head_start` is how long the robot has already been at that place. It is infinite if the robot has just worked
        there.
        """
        return 0.0

    def check_team(self, task: Any, team: Sequence[Any], planned: Collection[str]) -> Iterable[str]:
        return ()

    def check_leg(self, robot: Any, way: str, length: float) -> Iterable[str]:
        return ()

    def check_start(self, task: Any, start: float, begun: Mapping[str, Begun], at: At) -> Iterable[str]:
        return ()

    def check_journey(self, robot: Any, journey: Journey, at: At) -> Iterable[str]:
        return ()

    def check_way_home(self, robot: Any, journey: Journey, at: At) -> Iterable[str]:
        """Checks a robot that gets no more tasks. Each message continues a sentence that begins with its name."""
        return ()

    def check_whole(self, outcome: Outcome, at: At) -> Iterable[str]:
        """Checks what involves several routes."""
        return ()

    def measure(self, outcome: Outcome) -> dict[str, float]:
        """Returns this rule's metrics, by name."""
        return {}

    def cost(self, outcome: Outcome, metrics: Mapping[str, float]) -> float:
        return 0.0

    def hurdles(self, task: Any, trips: RoundTrips) -> Iterable[Hurdle]:
        """Yields what a robot has to be able to do for the task even on an empty day, to explain why it is left out."""
        return ()
