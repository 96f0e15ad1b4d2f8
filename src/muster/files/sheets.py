"""Reads tables from CSV files and workbooks, and writes CSV that a spreadsheet can safely open."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from muster.files.cells import ESCAPED_RETURN, Exact, Hidden, HiddenRows, Lines, composed, lines_of
from muster.files.decimals import Decimals
from muster.files.documents import read_text
from muster.files.errors import InputError, brief, unknown
from muster.files.schema import Schema
from muster.progress import notice

if TYPE_CHECKING:
    from muster.files.workbooks import Workbook

SEPARATORS = ",;\t"
MAX_TITLE_LINES = 50
WORKBOOKS, OTHER_WORKBOOKS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")
INDEX_COLUMNS = ("", "unnamed:0", "index", "#")

# A spreadsheet would run a cell that starts like this. A leading apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@]")


@dataclass(frozen=True)
class Row:
    """One row of a table. `cells` has those that are not empty, by their column's name in lower case."""

    place: str
    cells: dict[str, Any]


@dataclass(frozen=True)
class SoughtTable:
    """Describes the table to look for: how to tell its header from the lines above, and how many rows may follow."""

    header_of: Callable[[list[str]], list[str] | None]  # the names of the columns, if these cells are the header
    description: str
    max_rows: int
    hidden_rows: HiddenRows | None = None  # what to do with hidden rows if the user does not say


@dataclass(frozen=True)
class Table:
    """An opened table. `rows` is read lazily, and yields the place and the cells of each row that is not empty."""

    place: str  # the place of the header
    titles: list[str]  # the header's cells, as they are written
    header: list[str]  # the normalised names of the columns
    separator: str  # the delimiter of a CSV file; empty for a workbook
    rows: Lines

    @staticmethod
    def of(place: str, titles: list[str], separator: str, lines: Lines, sought: SoughtTable) -> "Table":
        if not (header := sought.header_of(titles)):
            raise InputError(f"{place}: found no {sought.description}")
        if repeated := [name for name, uses in Counter(header).items() if name and uses > 1]:
            raise InputError(f"{place}: the column {repeated[0]!r} appears twice")
        return Table(place, titles, header, separator, _filled(lines, header, sought.max_rows))

    def named_rows(self, first_is_wanted: bool = False) -> list[Row]:
        """Reads all rows. A first column that only numbers them, as pandas writes one, is left out unless wanted."""
        lines = list(self.rows)
        is_index = self.header[0] in INDEX_COLUMNS and all(str(cells[0]).isdecimal() for _, cells in lines)
        skipped = int(is_index and bool(lines) and not first_is_wanted)
        if skipped:
            notice(f"{self.place}: left out the first column, which numbers the rows")
        for place, cells in lines:
            _require_named(place, cells, [] if skipped or self.header[0] else [0])
        return [
            Row(place, {name: cell for name, cell in islice(zip(self.header, cells), skipped, None) if cell})
            for place, cells in lines
        ]

    def make_plain(self, rows: list[Row], text_columns: Collection[str]) -> None:
        """Rewrites, in place, the numbers outside `text_columns` with decimal points and no thousands separators."""
        numbers = [
            (row, column)
            for row in rows
            for column, cell in row.cells.items()
            if column not in text_columns and isinstance(cell, str) and not isinstance(cell, Exact)
        ]
        decimals = Decimals("\n".join(row.cells[column] for row, column in numbers), self.separator)
        for column in dict.fromkeys(column for _, column in numbers):
            cells = {row.place: row.cells[column] for row in rows if isinstance(row.cells.get(column), str)}
            decimals.require_no_lost_thousands(cells, column)
        for row, column in numbers:
            row.cells[column] = decimals.plain(row.cells[column], f"{row.place}: {column}")


class SheetFile(Schema):
    """A file with a table in it, and how to read it."""

    file: Any = Field(
        default=None,
        description="The path of a CSV file or an `.xlsx` workbook. In a scenario file, it is relative to that file.",
    )
    sheet: str | None = Field(
        default=None,
        description="The name of the sheet to read in a workbook. By default Muster reads the visible sheet that is "
        "called as the table, such as `robots` or `tasks`, or else the only visible one that fits.",
    )
    encoding: str | None = Field(
        default=None,
        description="The encoding of a CSV file, such as `cp1251`. It is needed only if the file is not in UTF-8, "
        "UTF-16 or Windows-1252.",
    )
    hidden_rows: HiddenRows | None = Field(
        default=None,
        description="Whether a workbook's rows that are hidden or filtered out count (`keep`) or not (`skip`). "
        "Without this setting, a table of entries that has such rows is refused.",
    )


def header_with(keys: Sequence[str], max_rows: int) -> SoughtTable:
    """Describes a table that Muster wrote, whose header has these keys. A filter only hides its rows from view."""

    def header_of(cells: list[str]) -> list[str] | None:
        names = [column_name(cell) for cell in cells]
        return names if set(keys) <= set(names) else None

    description = "header with " + " and ".join(f"a {key!r} column" for key in keys)
    return SoughtTable(header_of, description, max_rows, hidden_rows="keep")


def open_table(path: Path, sought: SoughtTable, how: SheetFile, usual: str = "") -> Table:
    """Opens the table in a CSV file or a workbook.

    In a workbook it takes the sheet that `how` names, or else the one with the `usual` name, or else the only one that
    fits.
    """
    if path.suffix.lower() in OTHER_WORKBOOKS:
        raise InputError(f"{path}: cannot read a {path.suffix} file; save it as .xlsx or as CSV")
    if path.suffix.lower() in WORKBOOKS:
        from muster.files.workbooks import Workbook  # openpyxl takes a while to import

        if how.encoding is not None:
            raise InputError(f"{path}: only a CSV file has an encoding; leave out `encoding`")
        return table_in(Workbook(path), sought, how, usual)
    for setting in ("sheet", "hidden_rows"):
        if getattr(how, setting) is not None:
            raise InputError(f"{path}: only an .xlsx workbook has sheets; leave out `{setting}`")
    return _open_csv(path, sought, how.encoding)


def table_of(rows: Any, origin: str, sought: SoughtTable) -> Table:
    """Returns the table in a DataFrame or a list of records."""
    lines = lines_of(rows, origin)
    return Table.of(*next(lines), ",", lines, sought)


def _open_csv(path: Path, sought: SoughtTable, encoding: str | None) -> Table:
    texts = re.findall(".*\n?", composed(ESCAPED_RETURN.sub("\n", read_text(path, encoding))))

    def lines(start: int, separator: str) -> Lines:
        reader = csv.reader(texts[start:], delimiter=separator, skipinitialspace=True, strict=True)
        with _as_input_error(path):
            for row in reader:
                cells = [*map(str.strip, row)]
                has_quotes = "'" in "".join(cells)
                yield f"{path}, line {start + reader.line_num}", [*map(as_text, cells)] if has_quotes else cells

    with _as_input_error(path):
        for start in range(min(len(texts), MAX_TITLE_LINES)):
            splits = {mark: _first_row(texts[start : start + MAX_TITLE_LINES], mark) for mark in SEPARATORS}
            separator = max(splits, key=lambda mark: len(splits[mark][0]))
            titles, length = splits[separator]
            if sought.header_of(titles):
                return Table.of(
                    f"{path}, line {start + 1}", titles, separator, lines(start + length, separator), sought
                )
    raise InputError(f"{path}: found no {sought.description}. Separate columns by commas, semicolons or tabs")


def _first_row(texts: list[str], separator: str) -> tuple[list[str], int]:
    """Returns the first row and the number of lines that it takes, since a header's cell may be wrapped."""
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    return [as_text(cell.strip()) for cell in next(reader, [])], reader.line_num


def table_in(book: "Workbook", sought: SoughtTable, how: SheetFile, usual: str = "") -> Table:
    """Finds the table among a workbook's sheets. A hidden sheet is read only if `how` names it."""
    offered = book.visible if how.sheet is None else book.names
    named = [name for name in offered if column_name(name) == column_name(how.sheet or usual)]
    if how.sheet is not None and not named:
        raise InputError(f"{book.path}: {unknown('sheet', how.sheet, book.names)}")
    tables = {}
    for name in named or offered:
        lines = book.lines(name, how.hidden_rows or sought.hidden_rows)
        for place, cells in islice(lines, MAX_TITLE_LINES):
            if sought.header_of(cells):
                tables[name] = place, cells, "", lines
                break
    if len(tables) > 1:
        raise InputError(f"{book.path}: the sheets {', '.join(map(repr, tables))} all fit; say which, with `sheet`")
    if not tables:
        hidden = ". A hidden sheet is read only if you name it, with `sheet`" if offered != book.names else ""
        searched = ", ".join(map(repr, named or offered))
        raise InputError(f"{book.path}: in {searched}, found no {sought.description}{hidden}")
    return Table.of(*tables.popitem()[1], sought)


def _filled(lines: Lines, header: list[str], max_rows: int) -> Lines:
    unnamed = [index for index, name in enumerate(header) if index and not name]
    for count, (place, cells) in enumerate((line for line in lines if any(line[1])), 1):
        if count > max_rows:
            raise InputError(f"{place}: more than the limit of {max_rows:,} rows")
        if isinstance(cells, Hidden):
            answer = (
                "write `hidden_rows: keep` or `hidden_rows: skip` beside `file`, as in {file: ..., hidden_rows: skip}"
            )
            raise InputError(f"{place}: this row is hidden, or filtered out. Do hidden rows count? To answer, {answer}")
        _require_named(place, cells, [*unnamed, *range(len(header), len(cells))])
        yield place, cells


def _require_named(place: str, cells: list[Any], unnamed: list[int]) -> None:
    for index in (index for index in unnamed if index < len(cells) and cells[index]):
        raise InputError(f"{place}: {brief(cells[index])} is in column {index + 1}, which has no name in the header")


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None


def as_text(cell: str) -> str:
    """Removes the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def column_name(title: str) -> str:
    field, colon, skill = composed(title).casefold().partition(":")
    return re.sub(r"[\s_-]+", "_", field.strip()) + colon + skill.strip()


def sheet_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow("'" + cell if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in row)
    # Excel takes a file for UTF-8 only if it has this mark. Plain ASCII needs none, and scripts expect none.
    return text.getvalue() if text.getvalue().isascii() else "\N{BYTE ORDER MARK}" + text.getvalue()
