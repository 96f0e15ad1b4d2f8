"""CSV tables as spreadsheets save them, and as spreadsheets may safely open them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from muster.files.documents import read_text
from muster.files.errors import InputError, brief

SEPARATORS = ",;\t"
MAX_TITLE_LINES = 50

# A spreadsheet would run a cell that starts like this. A leading apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@]")
# 1.250 and 1,250 are a little over one in some countries and over a thousand in others.
MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
DECIMAL = re.compile(r"[+-]?\d*([.,])\d+([eE][+-]?\d+)?")
CLEAR_DECIMAL = {
    mark: re.compile(rf"^(?!{MAYBE_GROUPED.pattern}$)[+-]?\d*[{mark}]\d+([eE][+-]?\d+)?$", re.MULTILINE)
    for mark in ".,"
}

HeaderOf = Callable[[list[str]], list[str] | None]


@dataclass(frozen=True)
class Row:
    """The cells that are not empty, by their column's name in lower case."""

    place: str
    cells: dict[str, str]


@dataclass(frozen=True)
class Table:
    """`rows` reads on as it is asked, and gives the place and the cells of each row that is not empty."""

    header: list[str]
    separator: str
    rows: Iterator[tuple[str, list[str]]]


def read_sheet(path: Path, keys: Sequence[str], text_columns: Collection[str], max_rows: int) -> list[Row]:
    """Reads the rows under the header that has the columns `keys`. Numbers come with decimal points."""

    def header_of(cells: list[str]) -> list[str] | None:
        names = [_column_name(cell) for cell in cells]
        return names if set(keys) <= set(names) and sum(map(bool, names)) > 1 else None

    table = open_table(path, header_of, " and ".join(f"a {key!r} column" for key in keys), max_rows)
    rows = [
        Row(place, {name: as_text(cell) for name, cell in zip(table.header, cells) if cell})
        for place, cells in table.rows
    ]
    numbers = [(row, column) for row in rows for column in row.cells if column not in text_columns]
    marks = decimal_marks("\n".join(row.cells[column] for row, column in numbers), table.separator)
    for row, column in numbers:
        row.cells[column] = with_decimal_point(row.cells[column], marks, f"{row.place}: {column}")
    return rows


def open_table(path: Path, header_of: HeaderOf, sought: str, max_rows: int) -> Table:
    """`header_of` gives the names of the columns if a line's cells are the header, which `sought` describes."""
    lines = re.findall(".*\n?", read_text(path))

    def rows() -> Iterator[tuple[str, list[str]]]:
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
        filled = (cells for row in reader if any(cells := [*map(str.strip, row)]))
        with _as_input_error(path):
            for count, cells in enumerate(filled, 1):
                if count > max_rows:
                    raise InputError(f"{path}: more than the limit of {max_rows:,} rows")
                place = f"{path}, line {start + reader.line_num}"
                for index in (*unnamed, *range(len(header), len(cells))):
                    if index < len(cells) and cells[index]:
                        where = f"in column {index + 1}, which has no name in the header"
                        raise InputError(f"{place}: {brief(cells[index])} is {where}")
                yield place, cells

    with _as_input_error(path):
        start, separator, header = _find_header(lines, header_of, f"{path}: found no header with {sought}")
    if repeated := [name for name, uses in Counter(header).items() if name and uses > 1]:
        raise InputError(f"{path}, line {start}: the column {repeated[0]!r} appears twice")
    unnamed = [index for index, name in enumerate(header) if not name]
    return Table(header, separator, rows())


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None


def as_text(cell: str) -> str:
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


def decimal_marks(cells: str, separator: str) -> set[str]:
    """The marks that some cells, one on each line, clearly use as decimal marks."""
    marks = {mark for mark, clear in CLEAR_DECIMAL.items() if mark in cells and clear.search(cells)}
    return marks or ({"."} if separator == "," else set())


def with_decimal_point(cell: str, marks: set[str], place: str) -> str:
    """Refuses a number such as 1,250 unless the `marks` of the rest of the file show what it means."""
    if not (match := DECIMAL.fullmatch(cell)):
        return cell
    if MAYBE_GROUPED.fullmatch(cell) and marks != {match[1]}:
        grouped = cell.replace(match[1], "")
        raise InputError(f"{place}: {cell!r} is ambiguous; write {grouped} or {cell}0, without a thousands separator")
    cell = cell.replace(",", ".")
    # 1.2E+02 may stand where a whole number must.
    return f"{float(cell):.0f}" if "e" in cell.lower() and float(cell).is_integer() else cell


def sheet_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow("'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row)
    return text.getvalue()
