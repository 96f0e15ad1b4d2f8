"""Turns a sheet's rows into the robots, tasks or places that they stand for."""

import re
from collections.abc import Mapping
from typing import Any

from muster.files.cells import Exact, Formatted, Percentage, as_cell
from muster.files.errors import InputError, brief
from muster.files.sheets import Row, Table, column_name
from muster.problems.reading import short_forms
from muster.problems.reading.header_units import hinted, with_unit
from muster.problems.reading.sheet_columns import AXES, LISTS, MAPPINGS, Column
from muster.problems.reading.totals import without_totals
from muster.progress import notice

LOG_FIELDS = ("event", "task", "robot", "break", "depot", "id", "of", "goods", "charger", "resource")
TEXT_FIELDS = (
    "name",
    "kind",
    "fleet",
    "position",
    "end",
    "profile",
    "delivers",
    "same_team_as",
    "uses",
    *LISTS,
    *LOG_FIELDS,
)
LEVELS = ("charge", "battery:charge", "battery:reserve")  # the fields that may be percentages of a battery
# This matches what a spreadsheet shows where a formula has failed.
FAILED_FORMULA = re.compile(r"#(N/A|NV|(DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC|WERT|BEZUG)!|NAME\?)|Err:\d{3}")


def rows_by_field(table: Table, columns: list[Column]) -> list[Row]:
    """Returns the rows with their cells by field. Each of the `LISTS` has one cell for each column that fills it."""
    written = table.named_rows(first_is_wanted=any(each.is_mapped and each.name == table.header[0] for each in columns))
    rows, formats = [Row(row.place, {}) for row in written], {}
    for column in columns:
        meanings = {as_cell(text).casefold(): value for text, value in (column.values or {}).items()}
        for row, source in zip(rows, written):
            cell = _meaning(source.cells.get(column.name, ""), column, meanings, row.place)
            if isinstance(cell, Formatted) and cell.unit and _key(column) not in TEXT_FIELDS:
                formats[row.place, column.name] = cell.unit
                cell = cell.number
            if column.field in LEVELS and (isinstance(cell, Percentage) or (cell and column.unit == "%")):
                cell = Exact(cell.shown) if isinstance(cell, Percentage) else f"{cell}".removesuffix("%") + "%"
            if cell:
                _enter(row, column, cell)
    table.make_plain(rows, TEXT_FIELDS)
    rows = without_totals(rows)
    for column in (column for column in columns if _key(column) not in TEXT_FIELDS):
        for row in (row for row in rows if isinstance(row.cells.get(_key(column)), str)):
            _apply_unit(row, column, formats.get((row.place, column.name), ""))
    for row in rows:
        _join_spans(row, [column for column in columns if column.part])
    unasked = [each for each in columns if each.field == "note" and not each.is_mapped]
    if extras := [each.title for each in unasked if any(each.name in row.cells for row in written)]:
        notice(f"{table.place}: kept as notes, without effect on the plan: {', '.join(map(brief, extras))}")
    return rows


def _key(column: Column) -> str:
    """Returns the key of a column's cell in a row. A part of a span has its own key until the parts are joined."""
    return column.title if column.part else column.field


def _meaning(cell: Any, column: Column, meanings: dict[str, Any], place: str) -> Any:
    if cell and meanings:
        if (text := str(cell).casefold()) not in meanings:
            listed = f"the column's `values` has {', '.join(meanings)}"
            raise InputError(f"{place}: {column.title}: unknown value {brief(cell)}; {listed}")
        meaning = as_cell(meanings[text])
        return Exact(meaning) if isinstance(meaning, str) else meaning
    if isinstance(cell, str) and column.field != "note" and FAILED_FORMULA.fullmatch(cell):
        raise InputError(
            f"{place}: {column.title}: found {cell!r}, the error of a formula; mend that, or clear the cell"
        )
    return cell


def _enter(row: Row, column: Column, cell: Any) -> None:
    if _key(column) not in LISTS:
        row.cells[_key(column)] = cell
        return
    if column.field == "note" and column.is_extra:
        cell = f"{column.title}: {cell}"
    elif column.field == "breaks" and column.name != "breaks":
        # A break without a name is called as its column.
        name = " ".join(column.title.split())
        cell = [f"{name} {item}" if str(item)[0].isdigit() else item for item in short_forms.spans(cell)]
    row.cells.setdefault(column.field, []).append(cell)


def _apply_unit(row: Row, column: Column, shown_unit: str) -> None:
    """Adds the column's unit to a cell. A unit that the cell itself shows takes precedence over the header's."""
    cell, field = row.cells[_key(column)], column.part or column.field.partition(":")[0]
    unit = shown_unit or column.unit
    try:
        if column.values is None:
            row.cells[_key(column)] = with_unit(cell, unit, field) if unit else hinted(cell, column.title, field)
        elif unit and field != "prize":  # `Priority (A-C)` is about the texts, and not about what they stand for
            row.cells[_key(column)] = with_unit(cell, unit, field)
    except ValueError as error:
        raise InputError(f"{row.place}: {column.title}: {error}") from None


def _join_spans(row: Row, parts: list[Column]) -> None:
    for field, name in dict.fromkeys((column.field, column.span) for column in parts):
        own = [column for column in parts if (column.field, column.span) == (field, name)]
        span = {column.part: row.cells.pop(_key(column)) for column in own if _key(column) in row.cells}
        if not span:
            continue
        if len(span) < 2 or "release" not in span:
            lacking = next(column.title for column in own if column.part not in span)
            raise InputError(f"{row.place}: {lacking}: the cell is empty, but the rest of {name!r} is not; fill it in")
        if "deadline" not in span:
            span["latest_start"] = span["release"]
        joined = {"name": name} | span if field == "breaks" else (span["release"], span["deadline"])
        row.cells.setdefault(field, []).append([joined])


def fill_in(rows: list[Row], defaults: Mapping[str, Any]) -> None:
    """Fills in the defaults. A position counts as one value, whether it is a name or two coordinates."""
    for row in rows:
        own = set(map(_whole_field, row.cells))
        for field, value in defaults.items():
            if _whole_field(field) not in own:
                row.cells[field] = [value] if field in LISTS else value if isinstance(value, list) else as_cell(value)


def _whole_field(field: str) -> str:
    if any(field.removeprefix("end_") in pair for pair in AXES.values()):
        return "end" if field.startswith("end_") else "position"
    return field


def entry_of(row: Row, axes: tuple[str, str]) -> dict[str, Any]:
    cells = dict(row.cells)
    entry = _places(cells, axes, row.place)
    for name, cell in cells.items():
        field, colon, skill = name.partition(":")
        try:
            if field in ("skills", "needs"):
                levels = [(skill, cell)] if colon else [pair for part in cell for pair in short_forms.skills(part)]
                _add_skills(entry.setdefault(field, {}), levels)
            elif field in MAPPINGS and (colon or field in entry):
                _add_part(entry, field, skill, cell)
            elif field == "note":
                entry[field] = "; ".join(map(str, cell))
            elif field in LISTS:
                listed = [item for part in cell for item in short_forms.items(part)]
                entry[field] = [*map(short_forms.lag, listed)] if field == "after" else listed
            else:
                entry[field] = cell
        except ValueError as error:
            raise InputError(f"{row.place}: {field}: {error}") from None
    return entry


def _places(cells: dict[str, Any], axes: tuple[str, str], place: str) -> dict[str, Any]:
    """Removes the coordinates from the cells, and returns them as `position` and `end`."""
    points = {}
    for field, prefix in (("position", ""), ("end", "end_")):
        names = [prefix + axis for axis in axes]
        point = [cells.pop(name, None) for name in names]
        if any(point) and field in cells:
            raise InputError(f"{place}: found both a `{field}` and its {names[0]!r}; give one or the other")
        if all(point):
            points[field] = point
        elif any(point) or any(prefix + axis in cells for pair in AXES.values() for axis in pair):
            raise InputError(f"{place}: a place needs a value in both {names[0]!r} and {names[1]!r}")
    return points


def _add_part(entry: dict[str, Any], field: str, part: str, cell: Any) -> None:
    """Merges a column such as `pickup:totes` into its field. A plain `battery` is the battery's capacity."""

    def as_parts(value: Any) -> dict[str, Any]:
        parts = {"battery": short_forms.battery, "uses": short_forms.counts}.get(field, short_forms.by_name)(value)
        if not isinstance(parts, dict):
            raise ValueError(f"found both a plain {brief(value)} and columns such as `{field}:name`; name each part")
        return parts

    name = column_name(part) if field == "battery" else part
    entry[field] = as_parts(entry.get(field, {})) | ({name: cell} if part else as_parts(cell))


def _add_skills(known: dict[str, Any], levels: list[tuple[str, Any]]) -> None:
    for skill, level in levels:
        if (folded := str(skill).casefold()) in known:
            raise ValueError(f"{skill!r} is given twice; give its level once, as in {skill}=2")
        known[folded] = level
