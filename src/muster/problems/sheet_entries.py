"""The robots, tasks or places that a sheet's rows stand for."""

import math
import re
from contextlib import suppress
from typing import Any

from muster.files.cells import Exact, as_cell
from muster.files.errors import InputError, brief
from muster.files.quantities import is_bare
from muster.files.sheets import Row, Table
from muster.problems import short_forms
from muster.problems.conversion import MEASURED
from muster.problems.sheet_columns import AXES, LISTS, Column
from muster.progress import notice

TEXT_FIELDS = ("name", "kind", "fleet", "position", "end", "profile", *LISTS)
WITH_UNITS = (*MEASURED, "x", "y", "end_x", "end_y")
TOTAL = re.compile(
    r"(grand |sub[ -]?)?(totals?|sum|summe|gesamt|insgesamt|totaal|totale|somme|suma)( .*|:)?", re.IGNORECASE
)


def rows_by_field(table: Table, columns: list[Column]) -> list[Row]:
    """Each of the `LISTS` has a cell for each column that fills it."""
    written = table.named_rows(first_is_wanted=any(each.is_mapped and each.name == table.header[0] for each in columns))
    rows = [Row(row.place, {}) for row in written]
    for column in columns:
        meanings = {as_cell(text).casefold(): value for text, value in (column.values or {}).items()}
        for row, source in zip(rows, written):
            if cell := _meaning(source.cells.get(column.name, ""), meanings, f"{row.place}: {column.title}"):
                _enter(row, column, cell)
    table.make_plain(rows, TEXT_FIELDS)
    rows = _without_totals(rows)
    for column in (each for each in columns if each.unit and each.field in WITH_UNITS):
        for row in (row for row in rows if is_bare(str(row.cells.get(column.field)))):
            row.cells[column.field] = f"{float(row.cells[column.field]):.15g} {column.unit}"
    unasked = [each for each in columns if each.field == "note" and not each.is_mapped]
    if extras := [each.title for each in unasked if any(each.name in row.cells for row in written)]:
        notice(f"{table.place}: kept as notes, without effect on the plan: {', '.join(map(brief, extras))}")
    return rows


def _meaning(cell: Any, meanings: dict[str, Any], place: str) -> Any:
    if not (cell and meanings):
        return cell
    if (text := str(cell).casefold()) not in meanings:
        raise InputError(f"{place}: unknown value {brief(cell)}; the column's `values` has {', '.join(meanings)}")
    meaning = as_cell(meanings[text])
    return Exact(meaning) if isinstance(meaning, str) else meaning


def _enter(row: Row, column: Column, cell: Any) -> None:
    if column.field not in LISTS:
        row.cells[column.field] = cell
        return
    if column.field == "note" and column.is_extra:
        cell = f"{column.title}: {cell}"
    elif column.field == "breaks" and column.name != "breaks":
        # A break without a name is called as its column.
        name = " ".join(column.title.split())
        cell = [f"{name} {item}" if str(item)[0].isdigit() else item for item in short_forms.items(cell)]
    row.cells.setdefault(column.field, []).append(cell)


def _without_totals(rows: list[Row]) -> list[Row]:
    """Leaves out a row that is called a total and is one. If it is only one of the two, it stays, with a notice."""
    kept: list[Row] = []
    section = 0  # where the rows begin that a subtotal would add up
    for row in rows:
        name = str(row.cells.get("name", ""))
        is_called_total = TOTAL.fullmatch(name)
        if is_called_total and (_summed_columns(row, kept) or _summed_columns(row, kept[section:])):
            notice(f"{row.place}: left out {name!r}, which adds up the rows above it")
            section = len(kept)
            continue
        if is_called_total or (row is rows[-1] and len(kept) > 1 and _summed_columns(row, kept) > 1):
            notice(f"{row.place}: {name!r} is read as an entry like the others; delete the row if it is a total")
        kept.append(row)
    return kept


def _summed_columns(row: Row, above: list[Row]) -> int:
    """How many of a row's numbers, other than zeros, are the sums of their columns."""
    count = 0
    for column, cell in row.cells.items():
        with suppress(ValueError, TypeError):
            total = sum(float(each.cells.get(column, column == "count")) for each in above)
            count += total > 0 and math.isclose(float(cell), total, rel_tol=1e-3)
    return count


def entry_of(row: Row, axes: tuple[str, str]) -> dict[str, Any]:
    cells = dict(row.cells)
    entry = _places(cells, axes, row.place)
    for name, cell in cells.items():
        field, colon, skill = name.partition(":")
        try:
            if field in ("skills", "needs"):
                levels = [(skill, cell)] if colon else [pair for part in cell for pair in short_forms.skills(part)]
                _add_skills(entry.setdefault(field, {}), levels)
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
    """Takes the coordinates out of the cells."""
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


def _add_skills(known: dict[str, Any], levels: list[tuple[str, Any]]) -> None:
    for skill, level in levels:
        if (folded := str(skill).casefold()) in known:
            raise ValueError(f"{skill!r} is given twice; give its level once, as in {skill}=2")
        known[folded] = level
