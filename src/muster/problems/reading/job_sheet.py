"""The user's own sheet of jobs, as it was written. The call list and tomorrow's sheet have its columns."""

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
class JobSheet:
    columns: Sequence[Column]  # in their order
    rows: Mapping[str, Mapping[str, Any]]  # by the names of the tasks, and then by those of the columns
    notes: Mapping[str, str] = field(default_factory=dict)  # that the rows have given the tasks

    @staticmethod
    def of(
        header: list[str], lines: Iterable[tuple[str, Sequence[Any]]], columns: Sequence[Column], rows: Sequence[Row]
    ) -> "JobSheet":
        """Takes its lines as they were written, and its `rows` as they have been read."""
        written = {place: dict(zip(header, cells)) for place, cells in lines}
        for row in rows:  # a decimal comma would be read otherwise in a workbook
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
        return JobSheet([*once.values()], {name: written[row.place] for name, row in named.items()}, notes)

    def words_for(self, name: str) -> dict[str, Any]:
        """What each of the texts stands for that the column of a field may have."""
        return next((column.values for column in self.columns if column.field == name and column.values), {})

    @property
    def own_titles(self) -> list[str]:
        """Of the columns that have no effect on the plan."""
        return [column.title for column in self.columns if column.field == "note"]


def own_columns(scenario: Scenario, task: ScheduleTask) -> list[tuple[str, str]]:
    """Their titles and cells. A task that was added or edited has them in its note, as in `Phone: 123; Name: Ada`."""
    sheet: JobSheet | None = scenario._origin.job_sheet
    if sheet and sheet.notes.get(task.name) == task.note:
        cells = (
            (column.title, sheet.rows[task.name].get(column.name)) for column in sheet.columns if column.field == "note"
        )
        return [(title, str(cell)) for title, cell in cells if cell] or [("note", task.note)] * bool(task.note)
    titles = "|".join(map(re.escape, sheet.own_titles)) if sheet else ""
    rest, *parts = re.split(rf"(?:^|; )({titles}): ", task.note) if titles else [task.note]
    return [("note", rest)] * bool(rest) + [*zip(parts[::2], parts[1::2])]
