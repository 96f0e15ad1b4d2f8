"""A scenario's `robots`, `tasks`, `depots` and `distances`, where they are given as CSV files."""

import re
from pathlib import Path
from typing import Any

from muster.files.documents import Document
from muster.files.errors import InputError, brief, suggestion
from muster.files.sheets import Row, read_matrix, read_sheet
from muster.worlds.scenario import MAX_TASKS

TEXT_COLUMNS = ("name", "kind", "fleet", "after", "outages")
PER_SKILL = {"skill": "skills", "skills": "skills", "need": "needs", "needs": "needs"}
AXES = {"xy": ("x", "y"), "latlon": ("lat", "lon")}


def inline_sheets(document: Document, folder: Path) -> None:
    """Replaces each path by the entries that its rows stand for."""
    for table in ("robots", "tasks", "depots"):
        given = document.data.get(table)
        if not isinstance(given, str):
            continue
        rows = read_sheet(folder / given, ["name"], TEXT_COLUMNS, MAX_TASKS)
        if any("lat" in row.cells for row in rows) and document.data.get("world") == "schedule":
            document.data.setdefault("coordinates", "latlon")
        axes = AXES["latlon" if document.data.get("coordinates") == "latlon" else "xy"]
        document.data[table] = [_entry(row, axes) for row in rows]
        document.places[table,] = str(folder / given)
        document.places |= {(table, index): row.place for index, row in enumerate(rows)}
    if isinstance(matrix := document.data.get("distances"), str):
        document.data["distances"] = _spelled_as_named(read_matrix(folder / matrix), document.data)
        document.places["distances",] = str(folder / matrix)


def _spelled_as_named(matrix: dict[str, dict[str, str]], scenario: dict[str, Any]) -> dict[str, dict[str, str]]:
    """Labels may differ in letter case from the names that they stand for, unless two names differ only so."""
    tables = [table for name in ("robots", "tasks") if isinstance(table := scenario.get(name), list)]
    names = [str(entry.get("name")) for table in tables for entry in table if isinstance(entry, dict)]
    spellings = {name.casefold(): name for name in names}
    if len(spellings) < len(names):
        return matrix

    def spelled(label: str) -> str:
        entry = re.sub(r"(-\d+)?(:end)?$", "", label.casefold(), count=1)
        return spellings.get(label.casefold()) or spellings.get(entry, entry) + label.casefold()[len(entry) :]

    labels = {label: spelled(label) for label in {*matrix, *(goal for row in matrix.values() for goal in row)}}
    return {labels[origin]: {labels[goal]: cell for goal, cell in row.items()} for origin, row in matrix.items()}


def _entry(row: Row, axes: tuple[str, str]) -> dict[str, Any]:
    cells = dict(row.cells)
    entry: dict[str, Any] = {}
    for field, prefix in (("position", ""), ("end", "end_")):
        names = [prefix + axis for axis in axes]
        point = [cells.pop(name, None) for name in names]
        if all(point):
            entry[field] = point
        elif any(point) or (field == "position" and cells.keys() & {"x", "y", "lat", "lon"}):
            raise InputError(f"{row.place}: a place needs a value in both {names[0]!r} and {names[1]!r}")
    for name, cell in cells.items():
        prefix, colon, skill = name.partition(":")
        if colon and prefix not in PER_SKILL:
            raise InputError(f"{row.place}: unknown column {name!r}; {suggestion(prefix, ['skill:', 'need:'])}")
        if name in PER_SKILL:
            raise InputError(f"{row.place}: give each skill a column of its own, such as {name.rstrip('s')}:lift")
        if colon:
            entry.setdefault(PER_SKILL[prefix], {})[skill] = cell
        elif name == "after":
            entry[name] = _items(cell)
        elif name == "outages":
            entry[name] = [_span(item, row) for item in _items(cell)]
        else:
            entry[name] = cell
    return entry


def _items(cell: str) -> list[str]:
    return [item.strip() for item in cell.split("|") if item.strip()]


def _span(item: str, row: Row) -> list[str]:
    match = re.fullmatch(r"(\d+)\s*[-\N{EN DASH}]\s*(\d+)", item)
    if not match:
        raise InputError(f"{row.place}: outages: found {brief(item)}; expected spans such as 120-200|300-350")
    return list(match.groups())
