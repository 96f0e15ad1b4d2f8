"""Finds the rows of a sheet that only add up the others."""

import math
import re
from contextlib import suppress

from muster.files.errors import InputError
from muster.files.sheets import Row
from muster.problems.reading.sheet_columns import AXES
from muster.progress import notice

TOTAL = re.compile(
    r"(?:grand |sub[ -]?)?(?:totals?|sum|summe|gesamt|insgesamt|totaal|totale|somme|suma)(?::|(?P<more> .*))?",
    re.IGNORECASE,
)
PLACES = {"position", *(axis for pair in AXES.values() for axis in pair)}


def without_totals(rows: list[Row]) -> list[Row]:
    """Leaves out a row that is called a total and is one. If it is only one of the two, it stays, with a notice."""
    kept: list[Row] = []
    section = 0  # where the rows begin that a subtotal would add up
    for row in rows:
        name = str(row.cells.get("name", ""))
        is_called_total = TOTAL.fullmatch(name)
        if is_called_total and (_is_total(row, kept) or _is_total(row, kept[section:])):
            notice(f"{row.place}: left out {name!r}, which adds up the rows above it")
            section = len(kept)
            continue
        if is_called_total or (
            row is rows[-1] and len(kept) > 1 and sum(map(bool, _summed_columns(row, kept).values())) > 1
        ):
            notice(f"{row.place}: {name!r} is read as an entry like the others; delete the row if it is a total")
        kept.append(row)
    return kept


def _is_total(row: Row, above: list[Row]) -> bool:
    """Whether a row adds up those above.

    Total is also a chain of petrol stations, so a row with a place of its own is an entry.
    """
    summed, name = _summed_columns(row, above), row.cells["name"]
    if not any(summed.values()) or row.cells.keys() & PLACES - summed.keys():
        return False
    stands_out = not row.cells.keys() & PLACES and any(each.cells.keys() & PLACES for each in above)
    if (match := TOTAL.fullmatch(name)) and match["more"] and not stands_out:
        advice = "delete the row or call it Total if it is one, and otherwise rename it or move it to the top"
        raise InputError(f"{row.place}: {name!r} is ambiguous: an entry, or the total of the rows above? {advice}")
    return True


def _summed_columns(row: Row, above: list[Row]) -> dict[str, float]:
    """Returns those of a row's numbers that are the sums of the rows above, by column."""
    summed = {}
    for column, cell in row.cells.items():
        with suppress(ValueError, TypeError):
            total = sum(float(each.cells.get(column, column == "count")) for each in above)
            if math.isclose(float(cell), total, rel_tol=1e-3):
                summed[column] = total
    return summed
