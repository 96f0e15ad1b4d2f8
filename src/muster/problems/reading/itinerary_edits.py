"""Refuses a workbook whose itineraries have been edited, since only its plan is read back."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from muster.files.errors import InputError
from muster.files.sheets import column_name
from muster.files.workbooks import Workbook
from muster.problems.plan import Plan
from muster.problems.reading.times import TimeReader
from muster.problems.schedule.plan import SchedulePlan

PLAN_SHEET, ALL_ITINERARIES = "Plan", "Itineraries"
ROUTE_ACTIVITIES = ("job", "break", "charge", "depot")
SEAL = "Muster "  # the prefix of the workbook properties that are named by a sheet's digest


class Line(NamedTuple):
    """The cells of an itinerary's row whose editing would change the plan."""

    robot: str
    activity: str
    name: str
    start: str
    finish: str


def seal(rows: Iterable[list[str]], reader: TimeReader) -> str | None:
    """Returns a digest that shows later whether an itinerary has been edited, or None for any other sheet."""
    return None if (lines := _lines(rows, reader)) is None else _seal(lines)


def require_unedited(book: Workbook, plan: Plan, reader: TimeReader) -> None:
    """Raises `InputError` if an itinerary has been edited, unless the plan has the same edit."""
    read = {title: _lines((cells for _, cells in book.lines(title, "keep")), reader) for title in book.names}
    sheets = {title: lines for title, lines in read.items() if lines is not None}
    is_sealed = any(name.startswith(SEAL) for name in book.properties)
    for title, lines in sheets.items():
        is_as_written = _seal(lines) in book.properties if is_sealed else _agrees_with_the_rest(title, sheets)
        if not is_as_written and not _agrees_with(plan, title, lines, reader):
            raise InputError(
                f"{book.path}: the sheet {title!r} has been edited, but only the sheet {PLAN_SHEET!r} counts. "
                f"Make the change there, and then undo it in {title!r} or delete that sheet"
            )


def _lines(rows: Iterable[list[str]], reader: TimeReader) -> list[Line] | None:
    """Returns an itinerary's lines, or None for another sheet. They are sorted, since people sort sheets."""
    filled = (cells for cells in rows if any(cells))
    header = [column_name(cell) for cell in next(filled, [])]
    if not set(Line._fields) <= set(header):
        return None
    return sorted(_line(dict(zip(header, cells)), reader) for cells in filled)


def _line(cells: dict[str, str], reader: TimeReader) -> Line:
    def shown(text: str) -> str:
        try:
            return text and reader.units.at(reader.read(text))
        except ValueError:
            return text

    robot, activity, name, start, finish = (str(cells.get(column, "")) for column in Line._fields)
    return Line(robot, activity, name, shown(start), shown(finish))


def _seal(lines: list[Line]) -> str:
    return SEAL + hashlib.sha256(repr([*map(tuple, lines)]).encode()).hexdigest()[:16]


def _agrees_with_the_rest(title: str, sheets: dict[str, list[Line]]) -> bool:
    """Compares the robots' own sheets with the sheet of all itineraries.

    Some programs drop a workbook's properties, but each line is written twice, so an edit to one copy still shows.
    """
    overview = sheets.get(ALL_ITINERARIES)
    own = [line for other, lines in sheets.items() if other != ALL_ITINERARIES for line in lines]
    if overview is None or not own:
        return True
    robots = {line.robot for line in (own if title == ALL_ITINERARIES else sheets[title])}
    return sorted(line for line in own if line.robot in robots) == [line for line in overview if line.robot in robots]


def _agrees_with(plan: Plan, title: str, lines: list[Line], reader: TimeReader) -> bool:
    if not isinstance(plan, SchedulePlan):
        return False
    robots = plan.routes.keys() if title == ALL_ITINERARIES else {line.robot for line in lines}
    at = reader.units.at
    planned = sorted(
        (
            robot,
            entry.key[1],
            "" if entry.start is None else at(entry.start),
            "" if entry.finish is None else at(entry.finish),
        )
        for robot in robots
        for entry in plan.routes.get(robot, ())
    )
    shown = sorted(
        (line.robot, line.name, line.start, line.finish) for line in lines if line.activity in ROUTE_ACTIVITIES
    )
    return len(shown) == len(planned) and all(
        stated in ("", text) for entry, line in zip(planned, shown) for stated, text in zip(entry, line)
    )
