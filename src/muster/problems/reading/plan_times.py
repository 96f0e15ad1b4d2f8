"""The times in a plan's sheet: rounded for people, with the exact numbers beside them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from muster.files.errors import InputError
from muster.files.quantities import is_bare
from muster.files.sheets import Row
from muster.migration import uses_one_utc_offset
from muster.problems.reading.times import TimeReader
from muster.problems.units import MINUTE, Units
from muster.progress import notice

TIMES = ("arrive", "start", "finish", "leave")
EXACT = "exact"  # the column that has the numbers behind rounded clock times, which replanning needs
# This matches a date that a spreadsheet has rewritten on saving, in the order of its own country.
LOCAL_DATE = re.compile(r"(\d{1,4})[./-] ?(\d{1,2})[./-] ?(\d{1,4})\.?,?\s+(.+)")


def with_clock_times(cells: dict[str, Any], units: Units) -> list[object]:
    """Returns a row's cells with clock times, followed by the cell of the column `EXACT`."""
    times = {column: cells[column] for column in TIMES if cells.get(column) is not None}
    exact = "|".join(str(times.get(column, "")) for column in TIMES) if times else None
    shown = {column: _shown(time, column, units) for column, time in times.items()}
    return [*(cells | shown).values(), exact]


def _shown(time: float, column: str, units: Units) -> str:
    early = column == "leave"  # whoever sets off at the time shown must not be late
    return units.at(time, dated=True, early=early) + units.offset_at(time, early)


def read_times(rows: Sequence[Row], reader: TimeReader) -> None:
    """Converts the rows' times to numbers. One that no longer matches its exact value counts as it is written."""
    texts = (row.cells[column] for row in rows for column in TIMES if column in row.cells)
    writers = [reader]
    if reader.units.zone and uses_one_utc_offset(texts):
        writers.append(TimeReader(replace(reader.units, zone=None)))
    for row in rows:
        edited = _read_row(row, reader, writers)
        is_a_charge = row.cells.get("task", "").casefold().startswith("(charge) ")
        if edited and not {"start", "finish" if is_a_charge else "start"} & set(edited):
            notice(f"{row.place}: `{edited[0]}` was edited, but follows from `start`; edit that to move the work")


def _read_row(row: Row, reader: TimeReader, writers: Sequence[TimeReader]) -> list[str]:
    """Converts the times of one row, and returns the columns that have been edited."""
    exact = {column: float(text) for column, text in zip(TIMES, row.cells.pop(EXACT, "").split("|")) if is_bare(text)}
    edited = []
    for column in (column for column in TIMES if column in row.cells):
        try:
            text = _with_a_plain_date(row.cells[column], exact.get(column, 0), reader.units)
            if column in exact and any(_is_rounded(text, exact[column], column, each) for each in writers):
                row.cells[column] = exact[column]
            else:
                row.cells[column] = reader.read(text)
                edited += [column] if column in exact else []
        except ValueError as error:
            raise InputError(f"{row.place}: {column}: {error}") from None
    return edited


def _with_a_plain_date(text: str, near: float, units: Units) -> str:
    """Rewrites a local date as year-month-day. The cell's exact time, `near`, tells the day from the month."""
    if not (match := LOCAL_DATE.fullmatch(text)) or not units.midnight:
        return text
    written, day = (
        tuple(map(int, match.groups()[:3])),
        (units.midnight + (units.on_the_clock(near) or timedelta())).date(),
    )
    fitting = (each for each in (day, day + timedelta(1), day - timedelta(1)) if written in _spellings(each))
    return next((f"{each} {match[4]}" for each in fitting), text)


def _spellings(day: date) -> list[tuple[int, int, int]]:
    orders = [(day.year, day.month, day.day)]
    for year in (day.year, day.year % 100):
        orders += [(day.day, day.month, year), (day.month, day.day, year)]
    return orders


def _is_rounded(text: str, exact: float, column: str, writer: TimeReader) -> bool:
    """Whether a cell's text is what Muster would have shown for the exact time."""
    units = writer.units
    if is_bare(text):
        return False
    shown = [units.on_the_clock(exact)]
    if column == "leave":
        shown.append(units.on_the_clock(exact, early=True))
    if units.grain < MINUTE and not re.search(r"\d:\d\d:\d\d", text):  # a spreadsheet has dropped the seconds
        shown.append(units.on_the_clock(exact + 0.5 / units.seconds, MINUTE, early=True))
    try:
        return units.on_the_clock(writer.read(text)) in filter(lambda each: each is not None, shown)
    except ValueError:
        return text == units.at(exact, dated=True)
