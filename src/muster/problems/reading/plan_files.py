"""Reads plans from JSON, CSV and workbooks, and writes them as JSON or CSV."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from muster.files.documents import Document, read_document
from muster.files.errors import InputError, brief, unknown
from muster.files.schema import validate
from muster.files.sheets import WORKBOOKS, SheetFile, Table, header_with, open_table, sheet_text, table_in
from muster.files.writing import json_text
from muster.problems.kinds import ProblemKind
from muster.problems.measured import units_of
from muster.problems.plan import Plan
from muster.problems.reading.plan_times import EXACT, TIMES, read_times, with_clock_times
from muster.problems.reading.times import TimeReader, time_in
from muster.problems.scenario import Scenario
from muster.problems.units import BARE, Units

MAX_PLAN_ROWS = 5_000_000
TEXT_COLUMNS = ("robot", "task", "target", "note", "place", EXACT)

PlanLike = str | Path | Plan


def load_plan(plan: PlanLike, kind: ProblemKind, scenario: Scenario) -> Plan:
    if isinstance(plan, Plan):
        return _validated(Document(plan.model_dump(), "plan"), kind, scenario)
    if not isinstance(plan, str | os.PathLike):
        raise InputError(
            f"found {brief(plan)} as a plan; expected a file's name, or a plan such as `muster.plan` gives"
        )
    path, sought = Path(plan), header_with(kind.plan_type.sheet_keys, MAX_PLAN_ROWS)
    if path.suffix.lower() == ".csv":
        return _from_table(path, open_table(path, sought, SheetFile()), kind, scenario)
    if path.suffix.lower() not in WORKBOOKS:
        return _validated(_with_starts_as_numbers(read_document(path), scenario), kind, scenario)
    from muster.files.workbooks import Workbook  # openpyxl takes a while to import
    from muster.problems.reading.itinerary_edits import PLAN_SHEET, require_unedited

    book = Workbook(path)
    table = table_in(book, sought, SheetFile(sheet=PLAN_SHEET if PLAN_SHEET in book.names else None), PLAN_SHEET)
    loaded = _from_table(path, table, kind, scenario)
    require_unedited(book, loaded, TimeReader.of(scenario))
    return loaded


def _validated(document: Document, kind: ProblemKind, scenario: Scenario) -> Plan:
    if (world := document.data.get("world")) not in (None, kind.name):
        raise InputError(f"{document.origin}: a plan for the {brief(world)} world cannot fit a {kind.name} scenario")
    loaded, date = validate(kind.plan_type, document), getattr(scenario, "date", None)
    if loaded.date and date and loaded.date not in (date, (units_of(scenario).midnight or datetime.min).isoformat()):
        raise InputError(
            f"{document.origin}: its times count from {loaded.date}, but the scenario's from {date}; "
            f"if it is a plan of this scenario, state `date: {loaded.date}` there"
        )
    return loaded


def _with_starts_as_numbers(document: Document, scenario: Scenario) -> Document:
    """Converts clock times in a plan's JSON. It keeps numbers, but whoever edits a start may write `9:30`."""
    routes = document.data.get("routes")
    for robot, route in routes.items() if isinstance(routes, dict) else ():
        for index, entry in enumerate(route if isinstance(route, list) else ()):
            for name in ("start", "finish") if isinstance(entry, dict) else ():
                if ":" in str(entry.get(name)):
                    entry[name] = time_in(scenario, entry[name], document.place(("routes", robot, index)))
    return document


def _from_table(path: Path, table: Table, kind: ProblemKind, scenario: Scenario) -> Plan:
    rows, columns = table.named_rows(), (*kind.plan_type.sheet_columns, *kind.plan_type.sheet_extras, EXACT)
    table.make_plain(rows, TEXT_COLUMNS)
    for row in rows:
        if extra := row.cells.keys() - columns:
            raise InputError(f"{row.place}: {unknown('column', min(extra), columns)}")
    read_times(rows, TimeReader.of(scenario))
    places: dict[Any, str] = {("decisions", index): row.place for index, row in enumerate(rows)}
    return _validated(Document(kind.plan_type.from_sheet(rows), str(path), places), kind, scenario)


def plan_sheet(plan: Plan, units: Units) -> tuple[Sequence[str], Sequence[Sequence[object]]]:
    """Returns the header and the rows of a plan's sheet, with clock times if the scenario has them."""
    header = plan.sheet_header()
    if not (units.has_clock and set(TIMES) & set(header)):
        return header, plan.sheet_rows()
    return (*header, EXACT), [with_clock_times(dict(zip(header, values)), units) for values in plan.sheet_rows()]


def plan_text(plan: Plan, suffix: str = ".json", units: Units = BARE) -> str:
    if suffix.lower() == ".csv":
        return sheet_text(*plan_sheet(plan, units))
    fields = plan.model_dump(mode="json")
    return json_text(
        {key: fields[key] for key in (*Plan.model_fields, *(plan.model_extra or ())) if key in fields} | fields
    )
