"""What every robot and task of a schedule has, whatever its rules, and the units that a field can be in."""

import math
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, TypeAdapter

from muster.files.errors import unknown
from muster.files.schema import Invalid, Name, NonNegative, Positive
from muster.problems.scenario import Counted, Named, Point

_POINT = TypeAdapter(Point)
NAME = TypeAdapter(Name)


class Unit(Enum):
    """A field that is annotated with one of these may be written as people do, as in `8:15` or `2 h`."""

    OPENING = auto()  # a time from which something may happen
    CLOSING = auto()  # a time by which it should
    DURATION = auto()
    REACH = auto()  # a distance, or the time that it takes to travel


def _as_position(given: Any) -> Any:
    if isinstance(given, str | int):
        return NAME.validate_python(str(given).strip())
    return _POINT.validate_python(given)


Position = Annotated[Point | str, BeforeValidator(_as_position)]  # coordinates, or the name of a place


class Robot(Counted):
    position: Position | None = None
    end: Position | None = None
    speed: Annotated[Positive, Field(ge=1e-12)] = 1.0  # required, unless it travels by a matrix

    def is_called(self, name: str) -> bool:
        """By its own name or its kind, in any letter case."""
        return name.casefold() in (self.name.casefold(), (self.kind or self.name).casefold())

    def is_among(self, names: Iterable[str]) -> bool:
        return any(map(self.is_called, names))


def require_robots(names: Iterable[str], robots: Sequence[Robot], *location: str | int) -> None:
    """Each is the name of a robot, or of a kind."""
    for name in names:
        if not any(robot.is_called(name) for robot in robots):
            known = dict.fromkeys(each for robot in robots for each in (robot.kind or robot.name, robot.name))
            raise Invalid(unknown("robot or kind", name, known), *location)


class Site(Named):
    position: Position | None = None


class Station(Site):
    """A place at which a robot may call as often as it needs to."""

    duration: Annotated[NonNegative, Unit.DURATION] = 0

    @property
    def opens(self) -> float:
        return 0.0

    @property
    def closes(self) -> float:
        """When a call has to be over."""
        return math.inf

    @property
    def holds(self) -> Mapping[str, float]:
        """The resources that a call takes."""
        return {}


class Task(Site):
    duration: Annotated[NonNegative, Unit.DURATION]

    @property
    def shortest(self) -> float:
        """The least that it can take, whoever does it."""
        return self.duration

    @property
    def longest(self) -> float:
        return self.duration

    def done_by(self, team: Iterable[Robot]) -> Self:
        """With the duration that it has then."""
        return self
