"""The values of a workbook, a DataFrame or a program, as the text that a sheet would have."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any

Lines = Iterator[tuple[str, list[Any]]]  # the place of each, and its cells


class Exact(str):
    """The text of what was a number, so that its point is known to be a decimal point."""


def composed(text: str) -> str:
    """An accent can be stored apart from its letter, as a Mac does, and look just the same."""
    return unicodedata.normalize("NFC", text)


def as_cell(value: Any) -> Any:
    """A missing value is empty. A list or a mapping stays as it is."""
    if isinstance(value, str):
        return composed(value.strip())
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's
    if isinstance(value, Mapping | Sequence):
        return value or ""
    if value is None or value != value:  # as NaN and NaT are
        return ""
    if isinstance(value, float):
        return Exact(int(value) if value.is_integer() else value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return value.isoformat() if isinstance(value, date | datetime | time) else str(value)


def is_frame(given: Any) -> bool:
    """Told by its members, so that Muster need not depend on pandas."""
    return hasattr(given, "itertuples")


def without_gaps(frame: Any) -> Any:
    """With None for each sort of missing value."""
    return frame.astype(object).where(frame.notna(), None)


def lines_of(rows: Any, origin: str) -> Lines:
    """Of a DataFrame or of records, with the header first."""
    if is_frame(rows):
        is_indexed = any(name is not None and name not in rows.columns for name in rows.index.names)
        frame = without_gaps(rows.reset_index() if is_indexed else rows)
        header, values = list(frame.columns), list(frame.itertuples(index=False, name=None))
    else:
        header = list(dict.fromkeys(key for record in rows for key in record))
        values = [[record.get(key) for key in header] for record in rows]
    yield origin, [str(as_cell(title)) for title in header]
    for number, row in enumerate(values, 1):
        yield f"{origin}, row {number}", [*map(as_cell, row)]
