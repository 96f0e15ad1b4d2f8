"""Numbers in a sheet, whose points and commas mean different things in different countries."""

import re

from muster.files.errors import InputError

OTHER = {".": ",", ",": "."}
# 1.250 and 1,250 are a little over one in some countries and over a thousand in others.
MAYBE_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
NUMBER_WITH_UNIT = re.compile(r"([+-]?[\d.,\s']*\d(?:[eE][+-]?\d+)?)(\s*[^\W\d].*)?")
DECIMAL = re.compile(r"[+-]?\d*[.,]\d+([eE][+-]?\d+)?")
# By the decimal mark that goes with them.
GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{other} \xa0\u202f']\d{{3}})+(?:[{mark}]\d+)?")
    for mark, other in OTHER.items()
}
TELLING = {
    mark: re.compile(
        rf"^(?!{MAYBE_GROUPED.pattern}(?![\d.,eE]))[+-]?"
        rf"(\d*[{mark}]\d+([eE][+-]?\d+)?|[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d+)?)( ?[a-zA-Z/]+)?$",
        re.MULTILINE,
    )
    for mark, other in OTHER.items()
}


class Decimals:
    """How a sheet writes numbers, as far as its `cells`, one on each line, show it."""

    def __init__(self, cells: str, separator: str) -> None:
        present = [mark for mark in OTHER if mark in cells]
        shown = [mark for mark, telling in TELLING.items() if present and telling.search(cells)]
        self.is_shown = len(shown) == 1
        self.mark = shown[0] if self.is_shown else "." if separator == "," and not shown else None

    def plain(self, cell: str, place: str) -> str:
        """With a decimal point, and no thousands separator. It may have a unit. Other text stays as it is."""
        if not (match := NUMBER_WITH_UNIT.fullmatch(cell)):
            return cell
        number, unit = match[1], match[2] or ""
        if unclear := MAYBE_GROUPED.fullmatch(number):
            decimal, grouped = number.replace(",", "."), number.replace(unclear[1], "")
            if unclear[1] != self.mark and not self.is_shown:
                advice = f"write {grouped} or {number}0, without a thousands separator"
                raise InputError(f"{place}: {cell!r} is ambiguous; {advice}")
            return (decimal if unclear[1] == self.mark else grouped) + unit
        if DECIMAL.fullmatch(number):
            number = number.replace(",", ".")
            # 1.2E+02 may stand where a whole number must.
            return (f"{float(number):.0f}" if "e" in number.lower() and float(number).is_integer() else number) + unit
        for mark in (mark for mark, pattern in GROUPED.items() if pattern.fullmatch(number)):
            return re.sub(rf"[^\d+\-{mark}]", "", number).replace(mark, ".") + unit
        return cell
