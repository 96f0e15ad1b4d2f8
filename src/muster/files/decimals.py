"""Reads the numbers in a sheet, whose points and commas mean different things in different countries."""

import math
import re
from collections.abc import Mapping
from statistics import median

from muster.files.cells import Exact
from muster.files.errors import InputError

OTHER_MARK = {".": ",", ",": "."}
# 1.250 and 1,250 are a little over one in some countries and over a thousand in others.
MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
NUMBER_WITH_UNIT = re.compile(r"([+-]?[\d.,\s']*\d(?:[eE][+-]?\d+)?)(\s*[^\W\d].*)?")
DECIMAL = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?")
# For each decimal mark, the pattern of a number that has thousands separators.
GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{other} \xa0\u202f']\d{{3}})+(?:[{mark}]\d+)?")
    for mark, other in OTHER_MARK.items()
}
# For each decimal mark, the pattern of a number that can only be read with that mark.
SHOWS_MARK = {
    mark: re.compile(
        rf"^(?!{MAYBE_GROUPED.pattern}(?![\d.,eE]))[+-]?"
        rf"(\d*[{mark}]\d+([eE][+-]?\d+)?|[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d+)?)( ?[a-zA-Z/]+)?$",
        re.MULTILINE,
    )
    for mark, other in OTHER_MARK.items()
}


class Decimals:
    """The decimal mark of a sheet, as far as its numbers show it. `cells` has one cell on each line."""

    def __init__(self, cells: str, separator: str) -> None:
        present = [mark for mark in OTHER_MARK if mark in cells]
        shown = [mark for mark, telling in SHOWS_MARK.items() if present and telling.search(cells)]
        self.is_shown = len(shown) == 1
        self.mark = shown[0] if self.is_shown else "." if separator == "," and not shown else None

    def require_no_lost_thousands(self, cells: Mapping[str, str], column: str) -> None:
        """Refuses `1.250` among whole numbers such as 900, where it may be 1250 whatever the rest of the sheet shows.

        `cells` has the cells of one column, by their places.
        """
        numbers = {place: match[1] for place, cell in cells.items() if (match := NUMBER_WITH_UNIT.fullmatch(cell))}
        unclear = {
            place: number
            for place, number in numbers.items()
            if (match := MAYBE_GROUPED.fullmatch(number)) and match[1] == self.mark
            if not isinstance(cells[place], Exact)
        }
        others = [number.lstrip("+-") for place, number in numbers.items() if place not in unclear]
        if not (unclear and all(number.isdecimal() for number in others)):
            return
        sizes = [math.log(float(number)) for number in others if float(number)]
        for place, number in unclear.items() if sizes else ():
            small = math.log(abs(float(number.replace(",", "."))))
            if abs(small + math.log(1000) - median(sizes)) < abs(small - median(sizes)):
                raise _ambiguous(cells[place], number, f"{place}: {column}")

    def plain(self, cell: str, place: str) -> str:
        """Rewrites a number with a decimal point and no thousands separator. Its unit, and any other text, is kept."""
        if not (match := NUMBER_WITH_UNIT.fullmatch(cell)):
            return cell
        number, unit = match[1], match[2] or ""
        if unclear := MAYBE_GROUPED.fullmatch(number):
            decimal, grouped = number.replace(",", "."), number.replace(unclear[1], "")
            if unclear[1] != self.mark and not self.is_shown:
                raise _ambiguous(cell, number, place)
            return (decimal if unclear[1] == self.mark else grouped) + unit
        if DECIMAL.fullmatch(number):
            number = number.replace(",", ".")
            # 1.2E+02 may stand where a whole number must.
            return (f"{float(number):.0f}" if "e" in number.lower() and float(number).is_integer() else number) + unit
        for mark in (mark for mark, pattern in GROUPED.items() if pattern.fullmatch(number)):
            return re.sub(rf"[^\d+\-{mark}]", "", number).replace(mark, ".") + unit
        return cell


def _ambiguous(cell: str, number: str, place: str) -> InputError:
    grouped = re.sub("[.,]", "", number)
    return InputError(f"{place}: {cell!r} is ambiguous; write {grouped} or {number}0, without a thousands separator")
