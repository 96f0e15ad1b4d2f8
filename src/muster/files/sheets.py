"""CSV tables as spreadsheets save them, and as spreadsheets may safely open them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from muster.files.documents import read_text
from muster.files.errors import InputError, brief
from muster.files.writing import write_atomic

SEPARATORS = ",;\t"
MAX_TITLE_LINES = 50
MAX_MATRIX_ROWS = 2_500
CORNER = "\n"  # names a matrix's first column, since no label can

# A spreadsheet would run a cell that starts like this. A leading apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@]")
# 1.250 and 1,250 are a little over one in some countries and over a thousand in others.
MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
DECIMAL = re.compile(r"[+-]?\d*([.,])\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Row:
    """The cells that are not empty, by their column's name in lower case."""

    place: str
    cells: dict[str, str]


def read_sheet(path: Path, keys: Sequence[str], text_columns: Collection[str], max_rows: int) -> list[Row]:
    """Reads the rows under the header that has the columns `keys`. Numbers come with decimal points."""

    def header_of(cells: list[str]) -> list[str] | None:
        names = [_column_name(cell) for cell in cells]
        return names if set(keys) <= set(names) and sum(map(bool, names)) > 1 else None

    return _read(path, header_of, " and ".join(f"a {key!r} column" for key in keys), text_columns, max_rows)


def read_matrix(path: Path) -> dict[str, dict[str, str]]:
    """Reads a table whose first row and column are labels, as {row: {column: number}}."""

    def header_of(cells: list[str]) -> list[str] | None:
        labels = [_as_text(cell.strip()) for cell in cells[1:]]
        return [CORNER, *labels] if sum(map(bool, labels)) > 1 else None

    matrix = {}
    for row in _read(path, header_of, "labels", [CORNER], MAX_MATRIX_ROWS):
        label = row.cells.pop(CORNER, None)
        if label is None or label in matrix:
            raise InputError(f"{row.place}: found the label {label!r}; each row starts with a label of its own")
        matrix[label] = row.cells
    return matrix


HeaderOf = Callable[[list[str]], list[str] | None]


def _read(path: Path, header_of: HeaderOf, sought: str, text_columns: Collection[str], max_rows: int) -> list[Row]:
    lines = io.StringIO(read_text(path)).readlines()
    rows = []
    try:
        start, separator, header = _find_header(lines, header_of, f"{path}: found no header with {sought}")
        if repeated := [name for name, uses in Counter(header).items() if name and uses > 1]:
            raise InputError(f"{path}, line {start}: the column {repeated[0]!r} appears twice")
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
        for cells in reader:
            row = _row(header, cells, f"{path}, line {start + reader.line_num}")
            if row.cells:
                rows.append(row)
            if len(rows) > max_rows:
                raise InputError(f"{path}: more than the limit of {max_rows:,} rows")
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None
    _use_decimal_points(rows, text_columns, separator)
    return rows


def _as_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _column_name(cell: str) -> str:
    field, colon, skill = cell.casefold().partition(":")
    return re.sub(r"[\s_-]+", "_", field.strip()) + colon + skill.strip()


def _find_header(lines: list[str], header_of: HeaderOf, complaint: str) -> tuple[int, str, list[str]]:
    """The header's line number, the separator that splits it into the most columns, and their names."""
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        splits = {mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in SEPARATORS}
        separator = max(splits, key=lambda mark: len(splits[mark]))
        if header := header_of(splits[separator]):
            return number, separator, header
    raise InputError(f"{complaint}; separate columns by commas, semicolons or tabs")


def _row(header: list[str], cells: list[str], place: str) -> Row:
    named = {}
    for index, cell in enumerate(map(str.strip, cells)):
        if not cell:
            continue
        if index >= len(header) or not header[index]:
            raise InputError(f"{place}: {brief(cell)} is in column {index + 1}, which has no name in the header")
        named[header[index]] = _as_text(cell)
    return Row(place, named)


def _use_decimal_points(rows: list[Row], text_columns: Collection[str], separator: str) -> None:
    """Refuses a number such as 1,250 unless the rest of the file shows what its mark means."""
    numbers = [
        (row, column, match[1])
        for row in rows
        for column, cell in row.cells.items()
        if column not in text_columns and (match := DECIMAL.fullmatch(cell))
    ]
    marks = {mark for row, column, mark in numbers if not MAYBE_GROUPED.fullmatch(row.cells[column])}
    if not marks and separator == ",":
        marks = {"."}
    for row, column, mark in numbers:
        cell = row.cells[column]
        if MAYBE_GROUPED.fullmatch(cell) and marks != {mark}:
            whole, fraction = cell.split(mark)
            raise InputError(
                f"{row.place}: {column}: {cell!r} is ambiguous; write {whole}{fraction} or {cell}0, "
                "without a thousands separator"
            )
        row.cells[column] = cell = cell.replace(",", ".")
        if "e" in cell.lower() and float(cell).is_integer():  # 1.2E+02 may stand where a whole number must
            row.cells[column] = f"{float(cell):.0f}"


def write_sheet(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow("'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row)
    write_atomic(path, text.getvalue())
