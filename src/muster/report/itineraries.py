"""Itineraries and jobs as tables, whose cells each writer shows in its own way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from muster.problems.itinerary import Amendment, Item, Itinerary, Job
from muster.problems.units import Units, rounded

ALWAYS = ("robot", "activity", "name", "leave", "arrive", "start", "finish", "place", "teammates")


class Time(NamedTuple):
    """A cell that holds a time, which each writer formats in its own way."""

    value: float
    early: bool = False  # whether to round it down, as for a deadline


@dataclass(frozen=True)
class Sheet:
    """A table, in which each cell is text, a `Time`, a rounded number, or None."""

    header: list[str]
    rows: list[list[Any]]
    history: frozenset[int] = frozenset()  # the indices of the rows that are over or under way

    @staticmethod
    def of(records: Sequence[dict[str, Any]], always: Sequence[str]) -> "Sheet":
        """Makes a sheet of records. A column that is empty is left out, unless it is among `always`."""
        names = records[0] if records else always
        header = [name for name in names if name in always or any(each[name] not in (None, "") for each in records)]
        return Sheet(header, [[record[name] for name in header] for record in records])

    def without(self, *names: str) -> "Sheet":
        kept = [index for index, name in enumerate(self.header) if name not in names]
        rows = [[row[index] for index in kept] for row in self.rows]
        return Sheet([self.header[index] for index in kept], rows, self.history)

    def with_remarks(self, label: str, remarks: Sequence[str]) -> "Sheet":
        """Returns an itinerary with a row at its end for each remark, whose activity is `label`."""
        cells = ({"activity": label, "name": remark} for remark in remarks)
        return replace(self, rows=[*self.rows, *([each.get(name) for name in self.header] for each in cells)])

    def as_text(self, units: Units) -> list[list[Any]]:
        """Returns the rows with their times formatted. Numbers stay numbers."""
        return [[shown(cell, units) for cell in row] for row in self.rows]


def shown(cell: Any, units: Units) -> Any:
    """Formats a `Time` as a clock time or a rounded number, and returns any other cell as it is."""
    if not isinstance(cell, Time):
        return cell
    return units.at(cell.value, early=cell.early) if units.has_clock else _number(cell.value, cell.early)


def _number(value: float | None, early: bool = False) -> float | None:
    if value is None:
        return None
    number = float(rounded(value, early=early))
    return int(number) if number.is_integer() else number


def time_cell(value: float | None) -> Time | None:
    return None if value is None else Time(value)


def _leave_by(item: Item, units: Units) -> Time | None:
    """Returns the latest time to leave, or None if it would be shown the same as `leave`.

    It is rounded down, so that whoever sets off at the time shown is not late.
    """
    if item.leave_by is None or item.leave is None:
        return None
    as_leave = (units.at(item.leave), units.at(item.leave, early=True))
    return None if units.at(item.leave_by, early=True) in as_leave else Time(item.leave_by, early=True)


def line(robot: str, item: Item, units: Units) -> dict[str, Any]:
    """Returns the cells of one row of an itinerary, by column."""
    unit, factor = units.shown_distance
    return {
        "robot": robot,
        "activity": item.activity,
        "name": item.name,
        **{name: time_cell(getattr(item, name)) for name in ("leave", "arrive", "start", "finish")},
        "leave by": _leave_by(item, units),
        "late": item.late and units.lasting(item.late),
        "place": item.place,
        "teammates": ", ".join(item.teammates),
        f"distance ({unit})" if unit else "distance": _number(item.distance and item.distance * factor),
        "loaded": _number(item.loaded),
        "unloaded": _number(item.unloaded),
        "on board": item.cargo or _number(item.on_board),
        "battery (%)": None if item.battery is None else round(100 * item.battery),
        "status": item.status,
        "note": item.note,
    }


def itinerary_sheet(itineraries: Iterable[Itinerary], units: Units) -> Sheet:
    items = [(each.robot, item) for each in itineraries for item in each.items]
    days = [units.day_at(item.begins) for _, item in items]
    days = days if {*days} - {units.day_at(0)} else [""] * len(days)
    lines = [{"robot": robot, "day": day} | line(robot, item, units) for day, (robot, item) in zip(days, items)]
    sheet = Sheet.of(lines, ALWAYS)
    return replace(sheet, history=frozenset(row for row, (_, item) in enumerate(items) if item.is_history))


def left_out_line(job: Job) -> dict[str, Any]:
    return {
        "task": job.name,
        "reason": job.reason,
        "needs": job.needs,
        "earliest start": time_cell(job.opens or None),
        "latest start": None if job.closes is None else Time(job.closes, early=True),
        "place": job.place,
        "note": job.note,
    }


def left_out_sheet(jobs: Iterable[Job]) -> Sheet:
    return Sheet.of([*map(left_out_line, jobs)], ("task", "reason"))


def changes_sheet(changes: Iterable[Amendment]) -> Sheet:
    rows = [[each.job, each.change, each.was, each.now, ", ".join(each.robots)] for each in changes]
    return Sheet(["task", "change", "was", "is", "whom to tell"], rows)


def time_caption(units: Units) -> str:
    """Returns a sentence that names the unit of bare times, or an empty string if there is none to name."""
    if units.has_clock or not (units.time or units.has_steps):
        return ""
    return f"Times are in {units.time or 'steps'}." if not str(units.time)[0].isdigit() else f"1 is {units.time}."
