"""The fields that every robot and task of a schedule has, and the units that a field can be in."""

import math
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, TypeAdapter

from muster.files.errors import unknown
from muster.files.schema import Invalid, Name, NonNegative, Positive
from muster.problems.scenario import Named, Point, RobotEntry

_POINT = TypeAdapter(Point)
NAME = TypeAdapter(Name)


class Unit(Enum):
    """A field that is annotated with one of these may be written as people do, as in `8:15` or `2 h`."""

    OPENING = auto()  # a time from which something may happen
    CLOSING = auto()  # a time by which something should happen
    DURATION = auto()
    REACH = auto()  # a distance, or the time that it takes to travel


def _as_position(given: Any) -> Any:
    if isinstance(given, str | int):
        return NAME.validate_python(str(given).strip())
    return _POINT.validate_python(given)


Position = Annotated[Point | str, BeforeValidator(_as_position)]  # coordinates, or the name of a place


class Robot(RobotEntry):
    """The fields of a robot that belong to no rule."""

    position: Position | None = Field(
        default=None,
        description="Where the robot starts: coordinates, or the name of a place, a label of the matrix, or a node or "
        "station of the layout. It may be left out if a matrix has a label for the robot.",
    )
    end: Position | None = Field(
        default=None, description="Where the robot has to be after its last task. The default is its `position`."
    )
    speed: Annotated[Positive, Field(ge=1e-12)] = Field(
        default=1.0,
        description="The distance that the robot covers in a unit of time, or a quantity such as `45 km/h`. It is "
        "required unless the robot travels on roads or by a matrix. With a matrix it defaults to 1, so a table of "
        "travel times works as it is.",
    )

    def is_called(self, name: str) -> bool:
        """Returns whether this is the robot's name or its kind, in any letter case."""
        return name.casefold() in (self.name.casefold(), (self.kind or self.name).casefold())

    def is_among(self, names: Iterable[str]) -> bool:
        return any(map(self.is_called, names))


def require_robots(names: Iterable[str], robots: Sequence[Robot], *location: str | int) -> None:
    """Raises `Invalid` unless each name is that of a robot or of a kind."""
    for name in names:
        if not any(robot.is_called(name) for robot in robots):
            known = dict.fromkeys(each for robot in robots for each in (robot.kind or robot.name, robot.name))
            raise Invalid(unknown("robot or kind", name, known), *location)


class Site(Named):
    """A named place."""

    position: Position | None = Field(
        default=None,
        description="Where it is: coordinates, or the name of a place, a label of the matrix, or a node or station of "
        "the layout. It may be left out if a matrix has its `name` as a label.",
    )


class Station(Site):
    """A charger or a depot, which a robot may visit as often as it needs to."""

    duration: Annotated[NonNegative, Unit.DURATION] = Field(
        default=0,
        description="The fixed time that each visit takes. At a charger with a `rate`, the time of charging is added "
        "to it.",
    )

    @property
    def opens(self) -> float:
        return 0.0

    @property
    def closes(self) -> float:
        """The time by which a call has to be over."""
        return math.inf

    @property
    def holds(self) -> Mapping[str, float]:
        """The resources that a call holds, with their counts."""
        return {}


class Task(Site):
    """The fields of a task that belong to no rule."""

    duration: Annotated[NonNegative, Unit.DURATION] = Field(
        description="How long the task takes once its whole team is there. It is required unless the task has "
        "`durations`."
    )

    @property
    def shortest(self) -> float:
        """The least time that the task can take, whoever does it."""
        return self.duration

    @property
    def longest(self) -> float:
        return self.duration

    def done_by(self, team: Iterable[Robot]) -> Self:
        """Returns the task with the duration that it has for this team."""
        return self
