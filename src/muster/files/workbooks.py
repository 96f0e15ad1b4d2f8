"""Reads the sheets of an .xlsx workbook as Excel shows them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from muster.files.cells import Hidden, HiddenRows, Lines
from muster.files.documents import MAX_BYTES, read_bytes
from muster.files.errors import InputError
from muster.files.number_formats import shown_cell

MAX_CELLS = 10_000_000  # the limit for one sheet, counting the empty cells in between
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?=[^<>]* (?:hidden="(?:1|true)"|ht="0"))[^<>]*? r="(\d+)"')
# A program that cannot calculate stores 0 for each formula, and asks for this. A spreadsheet removes it on saving.
TO_BE_CALCULATED = re.compile(rb'fullCalcOnLoad="(?:1|true)"')


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path, content = path, read_bytes(path)
        with self._as_input_error():
            self._archive = zipfile.ZipFile(BytesIO(content))
            if sum(member.file_size for member in self._archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacked, it is larger than the limit of {MAX_BYTES >> 20} MB")
            self._values = load_workbook(BytesIO(content), read_only=True, data_only=True)
            self._formulas = load_workbook(BytesIO(content), read_only=True)
            parts = (name for name in self._archive.namelist() if name.endswith("workbook.xml"))
            self._is_calculated = not any(TO_BE_CALCULATED.search(self._archive.read(name)) for name in parts)
        self.names = [sheet.title for sheet in self._values.worksheets]
        self.visible = [sheet.title for sheet in self._values.worksheets if sheet.sheet_state == "visible"]
        self.properties = {each.name: each.value for each in self._values.custom_doc_props}  # type: ignore[attr-defined]

    def lines(self, name: str, hidden_rows: HiddenRows | None) -> Lines:
        """Yields the place and the cells of each row. Cells that are merged downward all have the value shown."""
        values, formulas = self._values[name], self._formulas[name]
        with self._as_input_error():
            source = self._archive.read(values._worksheet_path)  # type: ignore[attr-defined]
            merged, hidden = _merged(source), set(map(int, HIDDEN_ROW.findall(source)))
            count, carried = 0, dict[int, tuple[int, Any]]()
            for number, (row, written) in enumerate(zip(_rows(values), _rows(formulas)), 1):
                place = f"{self.path}, sheet {name!r}, row {number}"
                if (count := count + len(row) + 1) > MAX_CELLS:
                    raise InputError(f"{place}: more than the limit of {MAX_CELLS:,} cells")
                self._require_results(row, written, place)
                cells = {column: self._shown(cell) for column, cell in enumerate(row) if cell.value is not None}
                carried |= {column: (last, cells.get(column, "")) for column, last in merged.get(number, ())}
                carried = {column: kept for column, kept in carried.items() if kept[0] >= number}
                cells |= {column: value for column, (_, value) in carried.items() if cells}
                line = [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]
                if number not in hidden or hidden_rows == "keep":
                    yield place, line
                elif hidden_rows is None:
                    yield place, Hidden(line)

    def _shown(self, cell: Any) -> Any:
        return shown_cell(cell.value, cell.number_format, self._values.epoch)

    def _require_results(self, row: Any, written: Any, place: str) -> None:
        for cell, source in zip(row, written):
            is_blank = cell.value is None and cell.data_type != "str"
            is_a_stand_in = not self._is_calculated and cell.value in (0, time.min)
            if source.data_type == "f" and (is_blank or is_a_stand_in):
                advice = "open the workbook in a spreadsheet program, recalculate it, and save it"
                raise InputError(f"{place}: the formula in {source.coordinate} has no result; {advice}")

    @contextmanager
    def _as_input_error(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and other unread parts
                yield
        except InputError:
            raise
        except Exception as error:  # a damaged file can make openpyxl raise any error
            raise InputError(f"{self.path}: not a valid .xlsx workbook: {error}") from None


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state a sheet's size wrongly
    return sheet.iter_rows()


def _merged(source: bytes) -> dict[int, list[tuple[int, int]]]:
    """Returns the column and the last row of each merged range, by its first row.

    It searches the XML, since openpyxl gives the ranges only by filling them.
    """
    merged: dict[int, list[Any]] = {}
    for cells in MERGED.findall(source):
        left, top, _, bottom = (bound or 0 for bound in range_boundaries(cells.decode()))
        merged.setdefault(top, []).append((left - 1, bottom))
    return merged
