"""Plans, from and to their files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from muster.files.documents import Document, read_document
from muster.files.errors import InputError, brief, unknown
from muster.files.quantities import is_bare
from muster.files.schema import validate
from muster.files.sheets import WORKBOOKS, Row, read_sheet, sheet_text
from muster.files.writing import json_text
from muster.problems.kinds import ProblemKind
from muster.problems.measured import units_of
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario
from muster.problems.units import BARE, Units

MAX_PLAN_ROWS = 5_000_000
PLAN_SHEET = "Plan"  # in a workbook
TIMES = ("arrive", "start", "finish", "leave")
EXACT = "exact"  # the column that has the numbers behind rounded clock times, which replanning needs
TEXT_COLUMNS = ("robot", "task", "target", "note", EXACT)

PlanLike = str | Path | Plan


def load_plan(plan: PlanLike, kind: ProblemKind, scenario: Scenario) -> Plan:
    if isinstance(plan, Plan):
        document = Document(plan.model_dump(), "plan")
    elif Path(plan).suffix.lower() in (".csv", *WORKBOOKS):
        document = _from_sheet(Path(plan), kind.plan_type, units_of(scenario))
    else:
        document = read_document(Path(plan))
    if (world := document.data.get("world")) not in (None, kind.name):
        raise InputError(f"{document.origin}: a plan for the {brief(world)} world cannot fit a {kind.name} scenario")
    loaded, date = validate(kind.plan_type, document), getattr(scenario, "date", None)
    if loaded.date and date and loaded.date != date:
        raise InputError(
            f"{document.origin}: its times count from {loaded.date}, but the scenario's from {date}; "
            f"if it is a plan of this scenario, state `date: {loaded.date}` there"
        )
    return loaded


def _from_sheet(path: Path, plan_type: type[Plan], units: Units) -> Document:
    rows = read_sheet(path, plan_type.sheet_keys, TEXT_COLUMNS, MAX_PLAN_ROWS, usual=PLAN_SHEET)
    columns = (*plan_type.sheet_columns, *plan_type.sheet_extras, EXACT)
    for row in rows:
        if extra := row.cells.keys() - columns:
            raise InputError(f"{row.place}: {unknown('column', min(extra), columns)}")
        _read_times(row, units)
    places: dict[Any, str] = {("decisions", index): row.place for index, row in enumerate(rows)}
    return Document(plan_type.from_sheet(rows), str(path), places)


def _read_times(row: Row, units: Units) -> None:
    """A time that has been edited no longer matches its exact value, and then counts as it is written."""
    for column, exact in zip(TIMES, [*row.cells.pop(EXACT, "").split("|"), *[""] * len(TIMES)]):
        if column in row.cells and not is_bare(row.cells[column]):
            try:
                time = units.read_time(row.cells[column])
            except ValueError as error:
                raise InputError(f"{row.place}: {column}: {error}") from None
            is_unedited = is_bare(exact) and units.on_the_clock(float(exact)) == units.on_the_clock(time) is not None
            row.cells[column] = float(exact) if is_unedited else time


def plan_sheet(plan: Plan, units: Units) -> tuple[Sequence[str], Sequence[Sequence[object]]]:
    """The header and the rows."""
    header = plan.sheet_header()
    if not (units.has_clock and set(TIMES) & set(header)):
        return header, plan.sheet_rows()
    rows = []
    for values in plan.sheet_rows():
        cells: dict[str, Any] = dict(zip(header, values))
        times = {column: cells[column] for column in TIMES if cells.get(column) is not None}
        exact = "|".join(str(times.get(column, "")) for column in TIMES) if times else None
        rows.append([*(cells | {column: units.at(time, dated=True) for column, time in times.items()}).values(), exact])
    return (*header, EXACT), rows


def plan_text(plan: Plan, suffix: str = ".json", units: Units = BARE) -> str:
    if suffix.lower() == ".csv":
        return sheet_text(*plan_sheet(plan, units))
    fields = plan.model_dump(mode="json")
    return json_text({key: fields[key] for key in (*Plan.model_fields, *plan.metrics) if key in fields} | fields)
