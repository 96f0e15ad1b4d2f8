"""A scenario's tables and matrices, where they are given as CSV files."""

import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from muster.files.documents import Document
from muster.files.errors import InputError, brief, suggestion
from muster.files.matrix import read_matrix
from muster.files.sheets import Row, read_sheet
from muster.problems.scenario import MAX_TASKS
from muster.progress import notice

TABLES = ("robots", "tasks", "depots", "places")
TEXT_COLUMNS = ("name", "kind", "fleet", "after", "outages", "position", "end", "profile", "robots", "breaks")
PER_SKILL = {"skill": "skills", "skills": "skills", "need": "needs", "needs": "needs"}
AXES = {"xy": ("x", "y"), "latlon": ("lat", "lon")}
TOTAL = re.compile(
    r"(grand |sub[ -]?)?(totals?|sum|summe|gesamt|insgesamt|totaal|totale|somme|suma)( .*|:)?", re.IGNORECASE
)


def inline_sheets(document: Document, folder: Path, fields: Collection[str]) -> None:
    """Replaces each path by the entries that its rows stand for. `fields` are the keys that the scenario may have."""
    paths = {
        key: folder / given
        for key, given in document.data.items()
        if key in fields and key in (*TABLES, "distances") and isinstance(given, str)
    }
    document.files += paths.values()
    sheets = {key: read_sheet(paths[key], ["name"], TEXT_COLUMNS, MAX_TASKS) for key in TABLES if key in paths}
    axes = _agreed_axes(document, sheets) if "coordinates" in fields else AXES["xy"]
    for table, sheet in sheets.items():
        rows = _without_totals(sheet)
        document.data[table] = [_entry(row, axes) for row in rows]
        document.places[table,] = str(paths[table])
        document.places |= {(table, index): row.place for index, row in enumerate(rows)}
    if "places" in sheets:
        document.data["places"] = _by_name(document.data["places"], paths["places"])
    if "profiles" in fields and isinstance(profiles := document.data.get("profiles"), dict):
        document.data["profiles"] = dict(profiles)
        for name, path in ((name, folder / given) for name, given in profiles.items() if isinstance(given, str)):
            document.data["profiles"][name] = read_matrix(path, _speller(document.data))
            document.places["profiles", name] = str(path)
            document.files.append(path)
    if "distances" in paths:
        document.data["distances"] = read_matrix(paths["distances"], _speller(document.data))
        document.places["distances",] = str(paths["distances"])


def _by_name(entries: list[dict[str, Any]], path: Path) -> dict[str, Any]:
    places: dict[str, Any] = {}
    for entry in entries:
        if entry.keys() != {"name", "position"} or entry["name"] in places:
            raise InputError(
                f"{path}: found {brief(entry)}; a place has a name of its own, two coordinates, and no more"
            )
        places[entry["name"]] = entry["position"]
    return places


def _agreed_axes(document: Document, sheets: dict[str, list[Row]]) -> tuple[str, str]:
    """The columns that places are in. Sheets with `lat` and `lon` settle `coordinates`, if it is not stated."""
    users = {
        coordinates: row.place
        for rows in sheets.values()
        for row in reversed(rows)
        for coordinates, axes in AXES.items()
        if row.cells.keys() & set(axes)
    }
    if len(users) > 1:
        raise InputError(
            f"{users['xy']} has `x` and `y`, but {users['latlon']} has `lat` and `lon`; use one pair throughout. "
            "On a map, x is the longitude and y the latitude"
        )
    if "latlon" in users and document.data.get("coordinates") is None:
        document.data["coordinates"] = "latlon"
        for table in {"robots", "tasks"} - sheets.keys():
            notice(f"{document.origin}: the sheet has degrees, so the {table} are at [latitude, longitude] too")
    return AXES["latlon" if document.data.get("coordinates") == "latlon" else "xy"]


def _without_totals(rows: list[Row]) -> list[Row]:
    """Leaves out a row that is called a total and is one. If it is only one of the two, it stays, with a notice."""
    kept: list[Row] = []
    section = 0  # where the rows begin that a subtotal would add up
    for row in rows:
        name = row.cells.get("name", "")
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
        with suppress(ValueError):
            total = sum(float(each.cells.get(column, column == "count")) for each in above)
            count += total > 0 and math.isclose(float(cell), total, rel_tol=1e-3)
    return count


def _speller(scenario: dict[str, Any]) -> Callable[[str], str]:
    """Labels may differ in letter case from the names that they stand for, unless two names differ only so."""
    tables = [table for name in ("robots", "tasks") if isinstance(table := scenario.get(name), list)]
    entries = [entry for table in tables for entry in table if isinstance(entry, dict)]
    names = {str(entry[key]) for entry in entries for key in ("name", "kind") if entry.get(key)}
    named = {entry[key] for entry in entries for key in ("position", "end") if isinstance(entry.get(key), str)}
    taken = {place.casefold() for place in named}  # a task may well be called as its place, in another case
    names = named | {name for name in names if name.casefold() not in taken}
    spellings = {name.casefold(): name for name in names}

    def spelled(label: str) -> str:
        folded = label.casefold()
        for stem in (folded, folded.removesuffix(":end"), re.sub(r"(-\d+)?(:end)?$", "", folded, count=1)):
            if stem in spellings:
                return spellings[stem] + folded[len(stem) :]
        return label

    return spelled if len(spellings) == len(names) else str


def _entry(row: Row, axes: tuple[str, str]) -> dict[str, Any]:
    cells = dict(row.cells)
    entry: dict[str, Any] = {}
    for field, prefix in (("position", ""), ("end", "end_")):
        names = [prefix + axis for axis in axes]
        point = [cells.pop(name, None) for name in names]
        if any(point) and field in cells:
            raise InputError(f"{row.place}: found both a `{field}` and its {names[0]!r}; give one or the other")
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
        if colon and skill in entry.get(PER_SKILL[prefix], ()):
            raise InputError(f"{row.place}: two columns give a level of {skill!r}")
        if colon:
            entry.setdefault(PER_SKILL[prefix], {})[skill] = cell
        elif name == "after":
            entry[name] = [_with_settings(item, "task") for item in _items(cell)]
        elif name == "breaks":
            entry[name] = [_break(item, row) for item in _items(cell)]
        elif name == "robots":
            entry[name] = _items(cell)
        elif name == "outages":
            entry[name] = [_span(item, row) for item in _items(cell)]
        else:
            entry[name] = cell
    return entry


def _items(cell: str) -> list[str]:
    return [item.strip() for item in cell.split("|") if item.strip()]


def _with_settings(item: str, key: str) -> str | dict[str, str]:
    """Reads `primer min=60 max=90` as {key: primer, min: 60, max: 90}. A name alone stays as it is."""
    name, *settings = re.split(r"(?:^|\s+)([A-Za-z_]+)\s*=\s*", item)
    if not settings or (key == "task" and not name):
        return item
    values = {setting.lower(): value.strip() for setting, value in zip(settings[::2], settings[1::2])}
    return ({key: name} if name else {}) | values


def _break(item: str, row: Row) -> dict[str, str]:
    if isinstance(pause := _with_settings(item, "name"), str):
        example = "lunch duration=30 release=690 latest_start=810"
        raise InputError(f"{row.place}: breaks: found {brief(item)}; expected breaks such as {example}")
    return pause


def _span(item: str, row: Row) -> list[str]:
    match = re.fullmatch(r"(\d+)\s*[-\N{EN DASH}]\s*(\d+)", item)
    if not match:
        raise InputError(f"{row.place}: outages: found {brief(item)}; expected spans such as 120-200|300-350")
    return list(match.groups())
