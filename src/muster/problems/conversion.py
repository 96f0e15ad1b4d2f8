"""Turns the clock times and quantities in a scenario's data into numbers of its own units."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from muster.arithmetic import TOLERANCE
from muster.files.cells import as_cell
from muster.files.documents import Document, Location
from muster.files.quantities import clock_time_in, is_bare, is_length, is_only_a_date
from muster.files.schema import blamed, validate
from muster.problems import short_forms
from muster.problems.measured import Measured, Measures
from muster.problems.scenario import MAX_TASKS
from muster.problems.units import DEFAULT_TIME_UNIT, Units

# A field's name means the same in each world, and in each sort of entry.
OPENINGS = ("release", "available_from", "start", "outages")
CLOSINGS = ("latest_start", "deadline", "due", "available_until", "limit")
DURATIONS = ("duration", "min", "max")
WITH_ENTRIES = ("robots", "tasks", "depots", "breaks", "after")
POINTS = ("position", "end")
SPANS = {"breaks": short_forms.breaks, "outages": short_forms.outages}
MEASURED = (*OPENINGS, *CLOSINGS, *DURATIONS, "speed", "range", "communication_range")


@dataclass(frozen=True)
class _Written:
    """A value that is more than a number, and the place where its number belongs."""

    text: str
    field: str
    holder: Any
    location: Location


def convert_to_numbers(document: Document, scenario_type: type[Measured]) -> Units:
    """Also states in the data the units that this took for granted, so that a saved copy means the same."""
    data, on_earth = document.data, document.data.get("coordinates") == "latlon"
    found = list(_written_in(document, on_earth))
    times: list[tuple[_Written, datetime | timedelta]] = []
    for each in (each for each in found if each.field in (*OPENINGS, *CLOSINGS)):
        with _blaming(document, each.location):
            times += [] if (given := clock_time_in(each.text)) is None else [(each, given)]
    stated = {name: data[name] for name in Measures.model_fields if data.get(name) is not None}
    implied: dict[str, Any] = {"clock": True} if times or "date" in stated else {}
    if "date" not in stated and any(isinstance(given, datetime) for _, given in times):
        implied["date"] = _first_midnight(document, times)
    if any(not is_length(each.text) for each in found) or implied:
        implied["time_unit"] = DEFAULT_TIME_UNIT
    data |= implied | stated
    measures = validate(Measures, Document(implied | stated, document.origin, document.places))
    units = measures._as_units(on_earth and data.get("distances") is None, scenario_type._has_steps)
    # A `range` may be a time, which takes the speed as a number.
    for each in sorted(found, key=lambda each: each.field == "range"):
        with _blaming(document, each.location):
            each.holder[each.location[-1]] = _number(each, units)
    _close_spans(document)
    if scenario_type._has_steps and times and data.get("limit") is None:
        latest = max(each.holder[each.location[-1]] for each, _ in times)
        data["limit"] = latest + scenario_type.model_fields["limit"].default
    return units


@contextmanager
def _blaming(document: Document, location: Location) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, OverflowError) as error:
        raise blamed(document, location, str(error)) from None


def _number(written: _Written, units: Units) -> float:
    text, field = written.text, written.field
    if field == "speed":
        return units.read_speed(text)
    if field in DURATIONS:
        return units.read_duration(text)
    if field == "range" and not is_length(text):
        speed = written.holder.get("speed", 1)
        return units.read_duration(text) * (float(speed) if is_bare(str(speed)) else 1)
    if field not in (*OPENINGS, *CLOSINGS):
        return units.read_length(text)
    if field in CLOSINGS and is_only_a_date(text):
        raise ValueError(f"{text!r} is ambiguous: the start of that day, or its end? Add a time, such as 17:00")
    number = units.read_time(text)
    if units.has_steps and not math.isclose(number, round(number), abs_tol=TOLERANCE):
        raise ValueError(f"{text!r} is not on a whole step of {units.lasting(1)}; round it, or shorten `time_unit`")
    return round(number) if units.has_steps else number


def _first_midnight(document: Document, times: list[tuple[_Written, datetime | timedelta]]) -> datetime:
    dated = [(each, given) for each, given in times if isinstance(given, datetime)]
    for each, given in dated:
        if (given.tzinfo is None) != (dated[0][1].tzinfo is None):
            problem = f"of {each.text!r} and {dated[0][0].text!r}, only one has a time zone, which is ambiguous"
            raise blamed(document, each.location, f"{problem}; give both one, or neither")
    first, last = (pick(given for _, given in dated) for pick in (min, max))
    for each in (each for each, given in times if isinstance(given, timedelta) and first.date() != last.date()):
        problem = f"{each.text!r} is ambiguous, since other times run from {first.date()} to {last.date()}"
        raise blamed(document, each.location, f"{problem}; give it a date, or state the first day as `date`")
    return first.replace(hour=0, minute=0, second=0, microsecond=0)


def _written_in(document: Document, on_earth: bool) -> Iterator[_Written]:
    """Puts copies in the place of the lists and entries that it looks at, so that the caller's own stay as they are."""

    def look(holder: Any, location: Location, field: str) -> Iterator[_Written]:
        key, value = location[-1], holder[location[-1]]
        if key == field and field in SPANS and isinstance(value, str | list | tuple):
            with _blaming(document, location):
                value = SPANS[field](value)
        if isinstance(value, dict) and field in WITH_ENTRIES:
            holder[key] = value = dict(value)
            for name in value:
                yield from look(value, (*location, name), name)
        elif isinstance(value, list | tuple) and len(value) <= MAX_TASKS and len(location) < 6:
            holder[key] = value = list(value)
            for index in range(len(value)):
                yield from look(value, (*location, index), field)
        elif isinstance(value, str | date | time | timedelta) and not is_bare(text := as_cell(value)):
            is_a_coordinate = field in POINTS and isinstance(key, int) and not on_earth
            if field in MEASURED or (is_a_coordinate and is_length(text)):
                yield _Written(text, field, holder, location)

    for name in [name for name in document.data if name in (*WITH_ENTRIES, *MEASURED)]:
        yield from look(document.data, (name,), name)
    if isinstance(places := document.data.get("places"), dict):
        document.data["places"] = places = dict(places)
        for name in places:
            yield from look(places, ("places", name), "position")


def _close_spans(document: Document) -> None:
    robots = document.data.get("robots")
    for number, robot in enumerate(robots if isinstance(robots, list) else ()):
        for index, pause in enumerate(robot.get("breaks") or () if isinstance(robot, dict) else ()):
            if isinstance(pause, dict) and pause.get("deadline") is not None and "latest_start" not in pause:
                with _blaming(document, ("robots", number, "breaks", index)):
                    short_forms.close_span(pause)
