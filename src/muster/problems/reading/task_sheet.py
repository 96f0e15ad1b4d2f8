"""The user's own sheet of tasks, as it was written. The call list and tomorrow's sheet have its columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from muster.files.sheets import Row
from muster.problems.reading.sheet_columns import Column
from muster.problems.scenario import Scenario
from muster.problems.schedule.entries import ScheduleTask

DECIMAL_COMMA = re.compile(r"-?[\d.]+,\d+")


@dataclass(frozen=True)
class TaskSheet:
    columns: Sequence[Column]  # the columns, in the sheet's order
    rows: Mapping[str, Mapping[str, Any]]  # the cells, by task name and then by column name
    notes: Mapping[str, str] = field(default_factory=dict)  # the note that each task got from its row

    @staticmethod
    def of(
        header: list[str], lines: Iterable[tuple[str, Sequence[Any]]], columns: Sequence[Column], rows: Sequence[Row]
    ) -> "TaskSheet":
        """Builds it from the `lines` as they were written, and the `rows` as they have been read."""
        written = {place: dict(zip(header, cells)) for place, cells in lines}
        for row in rows:  # decimal commas become points, since a workbook would read them differently
            numbers = {
                each.name: row.cells.get(each.field) for each in columns if not each.values and each.field != "name"
            }
            own = written[row.place]
            own |= {
                name: cell.split()[0]
                for name, cell in numbers.items()
                if isinstance(cell, str) and DECIMAL_COMMA.fullmatch(str(own[name]))
            }
        once = {column.name: column for column in sorted(columns, key=lambda column: header.index(column.name))}
        named = {str(row.cells.get("name")): row for row in rows}
        notes = {name: "; ".join(map(str, row.cells.get("note", ()))) for name, row in named.items()}
        return TaskSheet([*once.values()], {name: written[row.place] for name, row in named.items()}, notes)

    def words_for(self, name: str) -> dict[str, Any]:
        """Returns the `values` of a field's column, which say what each text in it stands for."""
        return next((column.values for column in self.columns if column.field == name and column.values), {})

    @property
    def own_titles(self) -> list[str]:
        """The titles of the user's own columns, which have no effect on the plan."""
        return [column.title for column in self.columns if column.field == "note"]


def own_columns(scenario: Scenario, task: ScheduleTask) -> list[tuple[str, str]]:
    """Returns the title and the cell of each of the user's own columns for a task.

    A task that was added or edited has them in its note, as in `Phone: 123; Name: Ada`.
    """
    sheet: TaskSheet | None = scenario._origin.task_sheet
    if sheet and sheet.notes.get(task.name) == task.note:
        cells = (
            (column.title, sheet.rows[task.name].get(column.name)) for column in sheet.columns if column.field == "note"
        )
        return [(title, str(cell)) for title, cell in cells if cell] or [("note", task.note)] * bool(task.note)
    titles = "|".join(map(re.escape, sheet.own_titles)) if sheet else ""
    rest, *parts = re.split(rf"(?:^|; )({titles}): ", task.note) if titles else [task.note]
    return [("note", rest)] * bool(rest) + [*zip(parts[::2], parts[1::2])]
