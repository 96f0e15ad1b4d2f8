"""The jobs that are left over, as a sheet in the user's own columns that tomorrow's scenario can read."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

from muster.files.quantities import is_bare, seconds_in
from muster.problems.reading.sheet_columns import AXES, Column
from muster.problems.reading.task_sheet import TaskSheet, own_columns
from muster.problems.reading.written_values import DURATIONS, TIMES
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules.lags import Lag
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.units import Units
from muster.report.itineraries import Sheet

# Today's pins and hidden future say nothing of tomorrow.
ONLY_TODAY = ("known_at", "takes", "listed_only")
PINS = {"robots": (), "start": None}  # the fields that pin a task, with their defaults


def tomorrow_sheet(scenario: ScheduleScenario, tasks: Sequence[ScheduleTask], units: Units) -> Sheet:
    """Returns the sheet of these tasks. A cell stays as the user wrote it, unless its value has changed."""
    sheet: TaskSheet = scenario._origin.task_sheet or TaskSheet([Column("name", "name", "name")], {})
    stated, names = {task.name: task for task in scenario.tasks}, {task.name for task in tasks}
    columns, rows = list(sheet.columns), []
    for task in tasks:
        original = stated.get(task.name)
        pins = {pin: getattr(original, pin, none) for pin, none in PINS.items()}
        fields = _fields(_without_links_to_finished(task, names).model_copy(update=pins), scenario, sheet)
        row = dict(sheet.rows.get(task.name, {}))
        old = _fields(original, scenario, sheet) if original and row else {}
        for field in (field for field in {**fields, **old} if fields.get(field) != old.get(field)):
            _write(row, field, fields.get(field), columns, units)
        if not (old and original and original.note == task.note):
            titles = {column.title: column for column in columns if column.field == "note"}
            _write(row, "note", None, columns, units)
            for title, text in own_columns(scenario, task):
                column = titles.get(title) or _column_for("note", columns)
                row[column.name] = "; ".join(filter(None, [row.get(column.name), text]))
        rows.append(row)
    cells = [[_as_a_cell(row.get(column.name), column) for column in columns] for row in rows]
    return Sheet([column.title for column in columns], cells)


def _without_links_to_finished(task: ScheduleTask, left: Collection[str]) -> ScheduleTask:
    """Returns the task without its links to tasks that are not `left`, since those are done or cancelled."""
    ties = {tie: None for tie in ("delivers", "same_team_as") if getattr(task, tie) not in left}
    after = tuple(lag for lag, name in zip(task.after, task.predecessors) if name in left)
    return task.model_copy(update=ties | {"after": after})


def _fields(task: ScheduleTask, scenario: ScheduleScenario, sheet: TaskSheet) -> dict[str, Any]:
    """Returns a task's values under the fields that columns stand for, such as `lat` and `pickup:totes`."""
    split = {column.field.partition(":")[0] for column in sheet.columns if ":" in column.field}
    fields: dict[str, Any] = {}
    for name in task.model_dump(exclude_defaults=True, exclude={"note", *ONLY_TODAY}):
        value = getattr(task, name)
        if name in ("position", "end") and isinstance(value, tuple):
            fields |= {"end_" * (name == "end") + axis: each for axis, each in zip(AXES[scenario.coordinates], value)}
        elif name in split and isinstance(value, dict):
            fields |= {f"{name}:{part}": each for part, each in value.items()}
        else:
            fields[name] = value
    return fields


def _column_for(field: str, columns: list[Column]) -> Column:
    """Returns the column for a field, and first appends one to `columns` if there is none."""
    if all(column.field != field for column in columns):
        columns.append(Column(field, field, field))
    return next(column for column in columns if column.field == field)


def _write(row: dict[str, Any], field: str, value: Any, columns: list[Column], units: Units) -> None:
    for column in (column for column in columns if column.field == field):
        row.pop(column.name, None)
    if value is not None:
        column = _column_for(field, columns)
        row[column.name] = (
            _text_among(column.values, value, field, units) if column.values else _text(value, column, units)
        )


def _text_among(meanings: dict[str, Any], value: Any, field: str, units: Units) -> str:
    """Returns the text that stands for a value in `meanings`. For a number, it is the text of the nearest one."""
    numbers = {text: float(each) for text, each in meanings.items() if is_bare(str(each))}
    if numbers and isinstance(value, int | float):
        return min(numbers, key=lambda text: abs(numbers[text] - value))
    written = _text(value, Column(field, field, field), units)
    return next((text for text, each in meanings.items() if str(each) == written), written)


def _text(value: Any, column: Column, units: Units) -> str:
    field = column.field.partition(":")[0]
    if isinstance(value, dict):
        return "|".join(
            name if each == 1 and field == "needs" else f"{name}={each:.10g}" for name, each in value.items()
        )
    if field == "windows":
        return "|".join("-".join(units.exactly_at(time) for time in window) for window in value)
    if isinstance(value, tuple):
        return "|".join(_lag(each) if isinstance(each, Lag) else str(each) for each in value)
    if field in TIMES and units.has_clock:
        return units.at(value, dated=True)
    if field in DURATIONS and (units.time or units.has_clock):
        with suppress(ValueError):
            return f"{value * float(units.seconds / seconds_in(f'1 {column.unit}')):.10g}"
        return f"{value * float(units.seconds) / 60:.10g} min"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _lag(lag: Lag) -> str:
    settings = lag.model_dump(exclude_defaults=True, exclude={"task"})
    return " ".join([lag.task, *(f"{name}={value}" for name, value in settings.items())])


def _as_a_cell(cell: Any, column: Column) -> Any:
    """Turns numeric text into a number, except in text columns, where it may be a name or a telephone number."""
    is_text = column.field in ("name", "note", "after", "delivers", "same_team_as", "position", "end")
    return cell if is_text or not isinstance(cell, str) or not is_bare(cell) else float(cell)
