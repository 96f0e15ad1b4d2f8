"""Turns the clock times and quantities in a scenario's data into numbers of its own units."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from muster.arithmetic import TOLERANCE
from muster.files.documents import Document, Location
from muster.files.quantities import clock_time_in, is_bare, is_length, names_its_day
from muster.files.schema import validate
from muster.problems.measured import Measured, Measures
from muster.problems.reading import short_forms
from muster.problems.reading.calendar import ClockTime, implied_calendar
from muster.problems.reading.goods import GOODS, GoodsReader
from muster.problems.reading.nights import HALF_A_DAY
from muster.problems.reading.times import TimeReader, working_hours
from muster.problems.reading.weeks import repeat_shifts
from muster.problems.reading.written_values import (
    CLOSINGS,
    DURATIONS,
    REACHES,
    TIMES,
    Hinted,
    Written,
    blaming,
    entries_of,
    written_in,
)
from muster.problems.units import DEFAULT_TIME_UNIT, Units
from muster.progress import notice


def convert_to_numbers(document: Document, scenario_type: type[Measured]) -> TimeReader:
    """Converts a scenario's data in place, and returns the reader of its times.

    It also writes the units that it assumed into the data, so that a saved copy means the same.
    """
    data, on_earth = document.data, document.data.get("coordinates") == "latlon"
    found = list(written_in(document, on_earth))
    clock_times = _clock_times(document, found)
    takes_bare_times = not clock_times or data.get("time_unit") is not None
    measures = _measures(document, found, clock_times)
    units = measures._as_units(on_earth and data.get("distances") is None, scenario_type._has_steps)
    found = [_with_its_hint(each, units) for each in found]

    reader, times = TimeReader(units, takes_bare_times), [each for each in found if each.field in TIMES]
    _convert_times(document, times, reader)
    _convert_quantities(document, [each for each in found if each.field not in TIMES], units)
    _close_spans(document)
    repeat_shifts(document, units)
    if scenario_type._has_steps and clock_times and data.get("limit") is None:
        data["limit"] = max(float(each.value) for each in times) + scenario_type.model_fields["limit"].default
    return reader


def convert_entries(document: Document, reader: TimeReader, on_earth: bool) -> None:
    """Converts robots and tasks that come after their scenario has been read. Numbers are already in its units."""
    found = [each for each in written_in(document, on_earth) if not isinstance(each.value, int | float)]
    for each in (each for each in found if each.field in TIMES):
        with blaming(document, each.location):
            each.put(_time(each, reader))
    _convert_quantities(document, [each for each in found if each.field not in TIMES], reader.units)
    _close_spans(document)


def _clock_times(document: Document, found: Sequence[Written]) -> list[ClockTime]:
    times = []
    for each in (each for each in found if each.field in TIMES and not is_bare(each.text)):
        with blaming(document, each.location):
            if (given := clock_time_in(each.text)) is not None:
                times.append(ClockTime(given, each.text, each.location))
    return times


def _measures(document: Document, found: Sequence[Written], clock_times: Sequence[ClockTime]) -> Measures:
    """Returns the units that are stated or that the written values imply, and writes them into the data."""

    def validated(fields: dict[str, Any]) -> Measures:
        return validate(Measures, Document(fields, document.origin, document.places))

    stated = {name: document.data[name] for name in Measures.model_fields if document.data.get(name) is not None}
    implied = implied_calendar(document, clock_times, validated(stated))
    if clock_times or "date" in stated:
        implied["clock"] = True
    if implied or any(map(_involves_time, found)):
        implied["time_unit"] = DEFAULT_TIME_UNIT
    document.data |= implied | stated
    return validated(implied | stated)


def _involves_time(written: Written) -> bool:
    if written.field in GOODS:
        return "/" in written.text or " per " in written.text
    return not (is_bare(written.text) or is_length(written.text))


def _with_its_hint(written: Written, units: Units) -> Written:
    """Applies the unit that a header such as `Hours` hints at, if the scenario has a unit of time.

    Where nothing has a unit, the numbers only have to agree with each other.
    """
    if isinstance(written.text, Hinted) and units.time:
        return replace(written, text=f"{written.text} {written.text.unit}")
    return written


def _convert_times(document: Document, times: Sequence[Written], reader: TimeReader) -> None:
    """Converts all times. Shifts are read first, since the fleet's hours decide which day a time is on."""
    shifts: dict[object, dict[str, float]] = {}
    of_robots = (each for each in times if each.location[0] == "robots")
    for each in (each for each in of_robots if each.field in ("available_from", "available_until")):
        with blaming(document, each.location):
            shifts.setdefault(each.location[:-1], {})[each.field] = _time(each, reader)
    spans = [(shift.get("available_from", 0), shift.get("available_until")) for shift in shifts.values()]
    # A shift that ends before it begins gets a message of its own, which one about another time must not hide.
    if all(ends is None or begins <= ends for begins, ends in spans):
        reader.hours = working_hours(spans, reader.units)
    for each in times:
        with blaming(document, each.location):
            number = _time(each, reader)
        if not is_bare(each.text):
            each.put(number)
    for each in (each for each in times if each.field == "due"):
        with blaming(document, each.location):
            _require_due_on_its_day(each, reader.units)
    if reader.moved:
        examples = ", ".join([*dict.fromkeys(reader.moved)][:3])
        notice(f"{document.origin}: the fleet works through midnight, so times such as {examples} are on the next day")


def _time(written: Written, reader: TimeReader) -> float:
    number, units = reader.read(written.text, written.field in CLOSINGS), reader.units
    if not units.has_steps or is_bare(written.text):
        return number
    if not math.isclose(number, round(number), abs_tol=TOLERANCE):
        advice = "round it, or shorten `time_unit`"
        raise ValueError(f"{written.text!r} is not on a whole step of {units.lasting(1)}; {advice}")
    return round(number)


def _require_due_on_its_day(due: Written, units: Units) -> None:
    """Refuses a `due` without a day that is half a day before the `release`, since it may mean the next day."""
    if not isinstance(clock_time_in(due.text), timedelta) or names_its_day(due.text):
        return
    release = float(due.holder.get("release") or 0)
    if (release - due.value) * units.seconds >= HALF_A_DAY:
        raise ValueError(
            f"{due.text!r} is ambiguous: long before its `release` at {units.at(release)}, or in the night after? "
            f"Write {due.text} +1d for the next day, or {due.text} +0d for the first"
        )


def _convert_quantities(document: Document, quantities: Sequence[Written], units: Units) -> None:
    readers: dict[object, GoodsReader] = defaultdict(lambda: GoodsReader(units))  # each kind has a unit of its own
    # Ranges come last: one may be written as a time, and converting that needs the speed as a number.
    for each in sorted(quantities, key=lambda each: each.field in REACHES):
        goods = readers[_kind_of_goods(each)]
        with blaming(document, each.location):
            each.put(goods.read(each.text, each.field) if each.field in GOODS else _quantity(each, units))


def _kind_of_goods(written: Written) -> str:
    if written.location[0] == "chargers":
        return "(charge)"
    return "" if written.location[-1] == written.field else str(written.location[-1]).casefold()


def _quantity(written: Written, units: Units) -> float:
    text, field = written.text, written.field
    if is_bare(text):
        return float(text)
    if field == "speed":
        return units.read_speed(text)
    if field in DURATIONS:
        return units.read_duration(text)
    if field in REACHES and not is_length(text):
        speed = written.holder.get("speed", 1)
        return units.read_duration(text) * (float(speed) if is_bare(str(speed)) else 1)
    return units.read_length(text)


def _close_spans(document: Document) -> None:
    robots = document.data.get("robots")
    for number, robot in enumerate(robots if isinstance(robots, list) else ()):
        _close_breaks(document, robot, ("robots", number))


def _close_breaks(document: Document, owner: Any, location: Location) -> None:
    """Replaces the end of each break's span by a `latest_start`. The owner is a robot or a shift."""
    for index, pause in entries_of(owner, "breaks"):
        if pause.get("deadline") is not None and "latest_start" not in pause:
            with blaming(document, (*location, "breaks", index)):
                short_forms.close_span(pause)
    for index, shift in entries_of(owner, "shifts") if len(location) == 2 else ():
        _close_breaks(document, shift, (*location, "shifts", index))
