"""Finds the values in a scenario's data that may be written as clock times or with units."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

from muster.files.cells import TIME_TYPES, as_cell, is_missing
from muster.files.documents import Document, Location
from muster.files.quantities import is_bare, is_length
from muster.files.schema import error_at
from muster.problems.reading import short_forms
from muster.problems.reading.goods import GOODS
from muster.problems.scenario import MAX_TASKS
from muster.problems.schedule.entries import fields_in
from muster.problems.schedule.fields import Unit

# A field's name means the same in each world, and in each sort of entry.
OPENINGS = fields_in(Unit.OPENING)
CLOSINGS = (*fields_in(Unit.CLOSING), "limit", "time", "until")
TIMES = (*OPENINGS, *CLOSINGS)
DURATIONS = (*fields_in(Unit.DURATION), "battery")
REACHES = fields_in(Unit.REACH)
MEASURED = (*TIMES, *DURATIONS, *REACHES, "speed", "communication_range")
# Each setting of a radio is read like the field that it maps to here.
RADIO_FIELDS = dict.fromkeys(("range", "sensing"), "communication_range") | dict.fromkeys(
    ("delay", "blackout_steps"), "duration"
)
WITH_ENTRIES = ("robots", "tasks", "depots", "chargers", "parking", "shifts", "breaks", "after")
BY_NAME = ("durations", "capacity", "pickup", "delivery")  # fields that may have a value per robot or kind
LEVELS = ("capacity", "charge", "reserve")  # the fields of a battery that may be written as times
POINTS = ("position", "end")
SHORT_FORMS = dict.fromkeys(BY_NAME, short_forms.by_name) | {
    "breaks": short_forms.breaks,
    "outages": short_forms.outages,
    "windows": short_forms.windows,
    "shifts": short_forms.shifts,
    "battery": short_forms.battery,
    "uses": short_forms.counts,
}
MAX_NESTING = 6  # the deepest level at which a list can hold such a value


class Hinted(str):
    """A bare number under a header such as `Hours`. The `unit` counts if the scenario has units at all."""

    unit: str

    @classmethod
    def of(cls, number: str, unit: str) -> Self:
        cell = cls(number)
        cell.unit = unit
        return cell


@dataclass(frozen=True)
class Written:
    """A value as text, and the place where its number belongs."""

    text: str
    field: str
    holder: Any
    location: Location

    def put(self, number: float) -> None:
        self.holder[self.location[-1]] = number

    @property
    def value(self) -> Any:
        return self.holder[self.location[-1]]


@contextmanager
def blaming(document: Document, location: Location) -> Iterator[None]:
    """Turns an error in the block into an `InputError` that points to this location."""
    try:
        yield
    except (ValueError, TypeError, OverflowError) as error:
        raise error_at(document, location, str(error)) from None


def entries_of(owner: Any, field: str) -> list[tuple[int, dict[str, Any]]]:
    """Returns the entries under a field with their indices. Malformed ones are left for the validation to name."""
    listed = owner.get(field) if isinstance(owner, dict) else None
    return [
        (index, each) for index, each in enumerate(listed if isinstance(listed, list) else ()) if isinstance(each, dict)
    ]


def written_in(document: Document, on_earth: bool) -> Iterator[Written]:
    """Yields the values to convert, and expands short forms on the way.

    It replaces the lists and entries that it visits by copies, so that the caller's own stay as they are.
    """

    def look(holder: Any, location: Location, field: str) -> Iterator[Written]:
        key, value = location[-1], holder[location[-1]]
        if (
            key == field
            and field in SHORT_FORMS
            and isinstance(value, str | list | tuple)
            and not isinstance(value, Hinted)
        ):
            with blaming(document, location):
                holder[key] = value = SHORT_FORMS[field](value)
        if isinstance(value, dict) and field in (*WITH_ENTRIES, *BY_NAME, "battery") and len(location) <= MAX_NESTING:
            holder[key] = value = dict(value)
            for name in (name for name in value if field != "battery" or _is_a_level(name, value[name])):
                yield from look(value, (*location, name), name if field in WITH_ENTRIES else field)
        elif isinstance(value, list | tuple) and len(value) <= MAX_TASKS and len(location) < MAX_NESTING:
            holder[key] = value = list(value)
            for index in range(len(value)):
                yield from look(value, (*location, index), field)
        elif field in POINTS:
            if isinstance(key, int) and isinstance(value, str) and not on_earth and is_length(value):
                yield Written(as_cell(value), field, holder, location)
        elif text := _text_to_read(value, field):
            yield Written(text, field, holder, location)

    for name in [name for name in document.data if name in (*WITH_ENTRIES, *MEASURED)]:
        yield from look(document.data, (name,), name)
    if isinstance(radio := document.data.get("radio"), dict):
        document.data["radio"] = radio = dict(radio)
        for name in radio.keys() & RADIO_FIELDS:
            yield from look(radio, ("radio", name), RADIO_FIELDS[name])
    if isinstance(places := document.data.get("places"), dict):
        document.data["places"] = places = dict(places)
        for name in places:
            yield from look(places, ("places", name), "position")


def _is_a_level(name: str, value: Any) -> bool:
    """Whether a battery's field is a level that may be written as a time. The battery itself reads a percentage."""
    return name in LEVELS and "%" not in str(value)


def _text_to_read(value: Any, field: str) -> str:
    """Returns a value's text, or "" for a plain number. A time always counts, since it may lack its colon."""
    if isinstance(value, Hinted):
        return value
    if field in TIMES and value is not None and not isinstance(value, bool | dict | list | tuple):
        return str(as_cell(value))
    if field in (*MEASURED, *GOODS) and isinstance(value, (str, *TIME_TYPES)) and not is_missing(value):
        return "" if is_bare(text := as_cell(value)) else text
    return ""
