"""Reads a scenario's tables and matrices, where they are given as sheets, DataFrames or records."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from muster.files.cells import composed, is_frame, is_missing
from muster.files.documents import Document
from muster.files.errors import InputError, brief
from muster.files.matrix import read_matrix
from muster.files.schema import validate
from muster.files.sheets import Row, SheetFile, SoughtTable, column_name, open_table, table_of
from muster.problems.reading.drop_offs import read_signed_amounts
from muster.problems.reading.sheet_columns import AXES, SheetSource, Vocabulary
from muster.problems.reading.sheet_entries import entry_of, fill_in, rows_by_field
from muster.problems.reading.task_sheet import TaskSheet
from muster.problems.scenario import MAX_TASKS, Scenario
from muster.progress import notice

TABLES = ("robots", "tasks", "depots", "chargers", "parking", "places")
PLACE_FIELDS = ("name", "position", "note")


def inline_sheets(document: Document, folder: Path, scenario_type: type[Scenario]) -> None:
    """Replaces each sheet in a scenario's data by the entries or the matrix that it stands for."""
    data, fields, sheets = document.data, scenario_type.model_fields, {}
    for table in (table for table in TABLES if table in fields):
        names = PLACE_FIELDS if table == "places" else get_args(fields[table].annotation)[0].model_fields
        # Only robots on a layout are sent actions. In any other sheet, such a column is the user's own.
        names = [name for name in names if name != "action" or data.get("layout")]
        if source := _source(document, table, names):
            sheets[table] = _read(document, table, Vocabulary(names, source), folder)
    axes = _agreed_axes(document, sheets) if "coordinates" in fields else AXES["xy"]
    for table, rows in sheets.items():
        data[table] = [entry_of(row, axes) for row in rows]
        document.places = {at: place for at, place in document.places.items() if at[:1] != (table,) or len(at) == 1}
        document.places |= {(table, index): row.place for index, row in enumerate(rows)}
    if "tasks" in sheets:
        read_signed_amounts(data["tasks"], sheets["tasks"])
    if "places" in sheets:
        data["places"] = _by_name(data["places"], sheets["places"])

    def matrix(given: Any, *location: str) -> Any:
        source = {"file": given} if isinstance(given, str | Path) else given
        if not (isinstance(source, dict) and isinstance(source.get("file"), str | Path)):
            return given
        how = validate(SheetFile, Document(source, f"{document.place(location)}: {'.'.join(location)}"))
        document.places[location] = str(path := folder / how.file)
        document.files.append(path)
        return read_matrix(path, how, _speller(data), usual=location[-1])

    if "profiles" in fields and isinstance(profiles := data.get("profiles"), dict):
        data["profiles"] = {name: matrix(given, "profiles", name) for name, given in profiles.items()}
    if "distances" in fields and "distances" in data:
        data["distances"] = matrix(data["distances"], "distances")


def _source(document: Document, table: str, fields: Collection[str]) -> SheetSource | None:
    given = document.data.get(table)
    if table == "parking" and isinstance(given, str) and not Path(given).suffix:
        return None  # it is the name of a place
    if isinstance(given, str | Path) or is_frame(given):
        return SheetSource(file=given)
    if isinstance(given, list | tuple):
        return SheetSource(rows=given) if not document.files and _are_records(given, Vocabulary(fields)) else None
    # `places` is a mapping in any case, but of names to coordinates.
    if not isinstance(given, dict) or (table in ("places", "parking") and not _names_a_source(given)):
        return None
    places = {at[1:]: place for at, place in document.places.items() if at[:1] == (table,)}
    return validate(SheetSource, Document(given, f"{document.place((table,))}: {table}", places))


def _names_a_source(given: dict[str, Any]) -> bool:
    sources = given.get("file"), given.get("rows")
    return isinstance(sources[0], str | Path) or any(map(is_frame, sources)) or isinstance(given.get("columns"), dict)


def _are_records(entries: Collection[Any], vocabulary: Vocabulary) -> bool:
    """Whether something in them is written as only a sheet's row would be. Otherwise they are entries as in YAML."""
    if not all(isinstance(entry, Mapping) for entry in entries):
        return False
    names = {str(entry.get("name")) for entry in entries}

    def is_a_cell(key: Any, value: Any) -> bool:
        if key not in vocabulary.fields:
            return bool(vocabulary.field_for(column_name(str(key))))
        if isinstance(value, str):
            is_a_list = key in ("after", "robots", "allowed", "barred") and "|" in value and value not in names
            return is_a_list or key in ("skills", "needs") or not value
        return value is not None and is_missing(value)

    return any(is_a_cell(*pair) for entry in entries for pair in entry.items())


def _read(document: Document, table: str, vocabulary: Vocabulary, folder: Path) -> list[Row]:
    source, place = vocabulary.source, f"{document.place((table,))}: {table}"
    advice = "" if source.columns else "; to map other headers, write {file: ..., columns: {name: Your header}}"
    sought = SoughtTable(vocabulary.header_of, f"header with a {vocabulary.name_title!r} column{advice}", MAX_TASKS)
    given, *more = [each for each in (source.file, source.rows) if each is not None] or [None]
    if isinstance(given, str | Path) and not more:
        opened = open_table(folder / given, sought, source, usual=table)
        document.files.append(folder / given)
        document.places[table,] = str(folder / given)
    elif not more and (is_frame(given) or (isinstance(given, list) and all(isinstance(row, Mapping) for row in given))):
        if source.sheet or source.encoding or source.hidden_rows:
            raise InputError(f"{place}: `sheet`, `encoding` and `hidden_rows` are for a `file`; leave them out")
        opened = table_of(given, table, sought)
    else:
        raise InputError(f"{place}: expected a list of entries, or either a `file` or `rows`, with their `columns`")
    columns, lines = vocabulary.columns(opened, f"{place}.columns"), list(opened.rows)
    rows = rows_by_field(replace(opened, rows=iter(lines)), columns)
    if table == "tasks":
        document.task_sheet = TaskSheet.of(opened.header, lines, columns, rows)
    fill_in(rows, vocabulary.defaults(f"{place}.defaults"))
    return rows


def _by_name(entries: list[dict[str, Any]], rows: list[Row]) -> dict[str, Any]:
    places: dict[str, Any] = {}
    for entry, row in zip(entries, rows):
        if not entry.keys() >= {"name", "position"} or entry["name"] in places:
            raise InputError(f"{row.place}: found {brief(entry)}; a place has a name of its own and two coordinates")
        places[entry["name"]] = entry["position"]
    for row in [row for row in rows if "note" in row.cells][:1]:
        notice(f"{row.place}: the notes of places are not shown anywhere; those of tasks are")
    return places


def _agreed_axes(document: Document, sheets: dict[str, list[Row]]) -> tuple[str, str]:
    """Returns the two columns of a position. Sheets with `lat` and `lon` set `coordinates`, if it is not stated."""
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


def _speller(scenario: dict[str, Any]) -> Callable[[str], str]:
    """Returns a function that gives a matrix's label the letter case of the name that it stands for.

    If two names differ only in case, labels stay as they are.
    """
    tables = [table for name in TABLES if isinstance(table := scenario.get(name), list)]
    entries = [entry for table in tables for entry in table if isinstance(entry, dict)]
    names = {composed(str(entry[key])) for entry in entries for key in ("name", "kind") if entry.get(key)}
    named = {
        composed(entry[key]) for entry in entries for key in ("position", "end") if isinstance(entry.get(key), str)
    }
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
