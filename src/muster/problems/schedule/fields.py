"""What every robot and task of a schedule has, whatever its rules, and the units that a field can be in."""

from enum import Enum, auto
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter

from muster.files.schema import Name, NonNegative, Positive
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


class Site(Named):
    position: Position | None = None


class Task(Site):
    duration: Annotated[NonNegative, Unit.DURATION]
