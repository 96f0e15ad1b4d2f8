"""Applies the unit in a column's header, or in a cell's number format, to a cell. Bad input raises ValueError."""

import re
import unicodedata

from muster.files.quantities import METRES, SECONDS, SPEEDS, is_bare
from muster.problems.reading.goods import GOODS
from muster.problems.reading.written_values import DURATIONS, MEASURED, REACHES, TIMES, Hinted

QUANTITIES = (*MEASURED, *GOODS, "x", "y", "end_x", "end_y")
SIGNS = {"lat": {"n": 1, "north": 1, "s": -1, "south": -1}, "lon": {"e": 1, "east": 1, "w": -1, "west": -1}}
DEGREES = re.compile(r"°|º|\b(?:decimal|degrees?|deg|dec|dd|wgs ?-?84)\b|[\s.,]")
CLOCK_FACE = re.compile(r"(?:yyyy-mm-dd)?[ t]?(?:h?h:mm(?::ss)?)?|24 ?h|am/pm|(?:local ?)?(?:time)?")
COUNTING = re.compile(r"#|n|no\.?|number|count|pcs|robots?|people|persons?|workers?|level|points?|pts|\d+ ?- ?\d+")
REMARKS = ("optional", "required")


def with_unit(cell: str, unit: str, field: str) -> str:
    """Returns the cell as it would be written in a column without a unit, such as `45 min` for `45`."""
    words, axis = unit.lower(), field.removeprefix("end_")
    if words in REMARKS:
        return cell
    if field in ("battery", "charge") and words in ("%", "kwh", "wh", "ah"):  # a charge is in any one unit
        return cell
    if axis in SIGNS:
        return _in_degrees(cell, unit, axis)
    if field in (*TIMES, *DURATIONS, *REACHES):
        return _as_time(cell, unit, field)
    if field in QUANTITIES:
        return _as_quantity(cell, unit)
    if field == "returns" or COUNTING.fullmatch(words) or (field == "prize" and _is_a_currency(unit)):
        return cell
    raise _not_understood(unit)


def hinted(cell: str, title: str, field: str) -> str:
    """Marks a bare number with the unit that ends a header without brackets, such as `Hours` or `speed_kmh`."""
    word = re.split(r"[\s_]", title.lower())[-1]
    of_time = SECONDS.keys() - {"d", "day", "days"}  # `Start day` has dates
    units = SPEEDS if field == "speed" else {*METRES, *of_time} if field in REACHES else of_time
    return Hinted.of(cell, word) if is_bare(cell) and word in units and field in MEASURED else cell


def _as_quantity(cell: str, unit: str) -> str:
    return f"{float(cell):.15g} {unit}" if is_bare(cell) else cell


def _as_time(cell: str, unit: str, field: str) -> str:
    words = unit.lower()
    if words == "hhmm" and (match := re.fullmatch(r"(\d{0,2}):?(\d\d)", cell.zfill(3))):
        return f"{match[1]}:{match[2]}"
    if words == "hh.mm" and is_bare(cell):
        return f"{float(cell):.2f}".replace(".", ":")
    if words in ("mm:ss", "m:ss", "min:sec", "min:s") and field not in TIMES:
        if not (match := re.fullmatch(r"(?:00?:)?(\d+):([0-5]\d(?:\.\d+)?)", cell)):
            raise ValueError(f"found {cell!r}; under {unit!r}, expected minutes and seconds, as in 05:30")
        return f"{match[1]} min {match[2]} s"
    if CLOCK_FACE.fullmatch(words) and not (words == "24h" and field not in TIMES):
        if is_bare(cell) and float(cell):
            raise ValueError(f"found {cell!r}; under {unit!r}, expected hours and minutes, as in 08:30")
        return cell if field in TIMES or cell.count(":") != 1 else f"{cell}:00"
    if words not in SECONDS and not (field in REACHES and words in METRES):
        raise _not_understood(unit)
    if field not in TIMES and cell.count(":") == 1 and SECONDS.get(words, 0) < SECONDS["h"]:
        raise ValueError(f"{cell!r} is ambiguous under {unit!r}; write a number, or call the unit h:mm or mm:ss")
    return _as_quantity(cell, unit)


def _in_degrees(cell: str, unit: str, axis: str) -> str:
    if (direction := DEGREES.sub("", unit.lower())) not in ("", *SIGNS[axis]):
        raise _not_understood(unit)
    if SIGNS[axis].get(direction, 1) > 0 or not is_bare(cell):
        return cell
    if float(cell) < 0:
        raise ValueError(f"{cell!r} is ambiguous under {unit!r}; leave out the minus, or that direction")
    return str(-float(cell))


def _is_a_currency(unit: str) -> bool:
    is_a_sign = len(unit) == 1 and unicodedata.category(unit) == "Sc"
    return is_a_sign or bool(re.fullmatch(r"[A-Z]{3}|(?i:eur|euros?|usd|gbp|dollars?)", unit))


def _not_understood(unit: str) -> ValueError:
    advice = "convert the column or, if that is no unit, map it as {column: Its header, unit: ''}"
    return ValueError(f"the unit {unit!r} is not understood here; {advice}")
