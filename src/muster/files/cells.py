"""Converts the values of a workbook, a DataFrame or records to the text that a CSV file would have."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any, Literal, Self

import numpy as np

Lines = Iterator[tuple[str, list[Any]]]  # each line's place, for messages, and its cells
HiddenRows = Literal["keep", "skip"]

ESCAPED_RETURN = re.compile(r"_x000[dD]_\n?")  # as a workbook stores one, and many programs pass it on
TIME_TYPES = (date, time, timedelta, np.datetime64, np.timedelta64)


class Exact(str):
    """The text of a value that was stored as a number, so that its point is known to be a decimal point."""


class Formatted(Exact):
    """A number as its cell shows it, such as `00007` or `1.5 h`."""

    number: Exact
    unit: str

    @classmethod
    def of(cls, shown: str, number: Exact, unit: str) -> Self:
        cell = cls(shown)
        cell.number, cell.unit = number, unit
        return cell


class Percentage(Exact):
    """A number such as 0.8, whose cell shows `80%`."""

    @property
    def shown(self) -> str:
        return f"{100 * float(self):.12g}%"


class Hidden(list[Any]):
    """The cells of a hidden row, if the user has not said whether hidden rows count."""


def composed(text: str) -> str:
    """Normalises text to NFC. An accent can be stored apart from its letter, as on a Mac, and look the same."""
    return unicodedata.normalize("NFC", text)


def is_missing(value: Any) -> bool:
    """Whether the value is None, NaN, NaT, or pandas' NA, which cannot even be compared with itself."""
    if value is None or type(value).__name__ == "NAType":
        return True
    return isinstance(value, (float, np.floating, *TIME_TYPES)) and bool(value != value)


def as_cell(value: Any) -> Any:
    """Returns a value as a cell's text, which is empty if it is missing. A list or a mapping stays as it is."""
    if isinstance(value, str):
        return composed(ESCAPED_RETURN.sub("\n", value).strip())
    if is_missing(value):
        return ""
    value = _without_numpy(value)
    if isinstance(value, Mapping | Sequence):
        return value or ""
    if isinstance(value, float):
        return Exact(int(value) if value.is_integer() else value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return value.isoformat() if isinstance(value, date | time) else str(value)


def _without_numpy(value: Any) -> Any:
    # Counted in nanoseconds, NumPy's times would turn into plain numbers.
    if isinstance(value, np.datetime64 | np.timedelta64) and not isinstance(value.item(), TIME_TYPES):
        value = value.astype(f"{value.dtype.char}8[us]")
    return value.tolist() if hasattr(value, "tolist") else value


def is_frame(given: Any) -> bool:
    """Recognises a DataFrame by its attributes, so that Muster need not depend on pandas."""
    return hasattr(given, "itertuples")


def without_gaps(frame: Any) -> Any:
    """Returns the DataFrame with None for every sort of missing value."""
    return frame.astype(object).where(frame.notna(), None)


def lines_of(rows: Any, origin: str) -> Lines:
    """Yields the lines of a DataFrame or of a list of records, with the header first."""
    if is_frame(rows):
        is_indexed = any(name is not None and name not in rows.columns for name in rows.index.names)
        frame = without_gaps(rows.reset_index() if is_indexed else rows)
        header, values = list(frame.columns), list(frame.itertuples(index=False, name=None))
    else:
        header = list(dict.fromkeys(key for record in rows for key in record))
        values = [[record.get(key) for key in header] for record in rows]
    yield origin, [str(as_cell(title)) for title in header]
    for number, row in enumerate(zip(*map(_as_cells, zip(*values))), 1):
        yield f"{origin}, row {number}", [*row]


def _as_cells(column: Sequence[Any]) -> list[Any]:
    """Converts one column. A DataFrame stores dates as midnights, so a column of only midnights holds dates."""
    given = [value for value in column if not is_missing(value)]
    cells = [as_cell(value) for value in column]
    if all(isinstance(value, datetime) and value.time() == time.min and not value.tzinfo for value in given):
        return [cell.partition("T")[0] for cell in cells]
    return cells
