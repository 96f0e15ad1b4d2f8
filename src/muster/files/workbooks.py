"""Reads the sheets of an .xlsx workbook as Excel shows them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from muster.files.cells import Lines, as_cell
from muster.files.documents import MAX_BYTES, read_bytes
from muster.files.errors import InputError

MAX_CELLS = 10_000_000  # of a sheet, with the empty ones between
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path, content = path, read_bytes(path)
        with self._as_input_error():
            self._archive = zipfile.ZipFile(BytesIO(content))
            if sum(member.file_size for member in self._archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacked, it is larger than the limit of {MAX_BYTES >> 20} MB")
            self._values, self._formulas = (
                load_workbook(BytesIO(content), read_only=True, data_only=results) for results in (True, False)
            )
        self.names = [sheet.title for sheet in self._values.worksheets]

    def lines(self, name: str) -> Lines:
        """Cells that are merged downward all have the value that they show."""
        values, formulas = self._values[name], self._formulas[name]
        with self._as_input_error():
            merged = self._merged(values)
            count, carried = 0, dict[int, tuple[int, Any]]()
            for number, (row, written) in enumerate(zip(_rows(values), _rows(formulas)), 1):
                place = f"{self.path}, sheet {name!r}, row {number}"
                if (count := count + len(row) + 1) > MAX_CELLS:
                    raise InputError(f"{place}: more than the limit of {MAX_CELLS:,} cells")
                for cell, source in zip(row, written):
                    if source.data_type == "f" and cell.value is None and cell.data_type != "str":
                        advice = "open the workbook in a spreadsheet program, and save it"
                        raise InputError(f"{place}: the formula in {source.coordinate} has no result; {advice}")
                cells = {column: as_cell(cell.value) for column, cell in enumerate(row) if cell.value is not None}
                carried |= {column: (last, cells.get(column, "")) for column, last in merged.get(number, ())}
                carried = {column: kept for column, kept in carried.items() if kept[0] >= number}
                cells |= {column: value for column, (_, value) in carried.items() if cells}
                yield place, [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]

    def _merged(self, sheet: Any) -> dict[int, list[tuple[int, int]]]:
        """By its first row, the column and the last row of each range. openpyxl gives them only by filling them."""
        merged: dict[int, list[Any]] = {}
        for cells in MERGED.findall(self._archive.read(sheet._worksheet_path)):
            left, top, _, bottom = (bound or 0 for bound in range_boundaries(cells.decode()))
            merged.setdefault(top, []).append((left - 1, bottom))
        return merged

    @contextmanager
    def _as_input_error(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
                yield
        except InputError:
            raise
        except Exception as error:  # a damaged file fails in openpyxl in any way
            raise InputError(f"{self.path}: not a valid .xlsx workbook: {error}") from None


def _rows(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return sheet.iter_rows()
