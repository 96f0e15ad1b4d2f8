"""Works out what a workbook's cell shows, where its number format says more than its value does."""

import re
import unicodedata
from datetime import datetime, time, timedelta
from functools import lru_cache
from typing import Any

from openpyxl.utils.datetime import to_excel

from muster.files.cells import Formatted, Percentage, as_cell

# This matches colours and currencies in brackets, and the characters that only pad.
DECORATION = r"\[[^\]]*\]|[_*]."
TOKEN = re.compile(
    rf'{DECORATION}|"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|(?P<digits>(?i:general)|[0#?][0#?,.]*)|(?P<plain>.)'
)
LITERAL = re.compile(r'"[^"]*"|\\.|\[[^\]hms]*\]|\[\$[^\]]*\]')
FIRST_REAL_YEAR = 1905  # Excel counts its days from 1900 or 1904, so a time past midnight falls on a date then


def shown_cell(value: Any, number_format: str, epoch: datetime) -> Any:
    if isinstance(value, datetime | time | timedelta):
        return _shown_time(value, LITERAL.sub("", number_format).lower(), epoch)
    if isinstance(value, int | float) and not isinstance(value, bool) and number_format != "General":
        return _shown_number(float(value), number_format)
    return as_cell(value)


def _shown_time(value: datetime | time | timedelta, codes: str, epoch: datetime) -> str:
    if isinstance(value, datetime) and value.year < FIRST_REAL_YEAR:
        value = timedelta(days=to_excel(value, epoch))
    if isinstance(value, datetime):
        return as_cell(value.date() if value.time() == time.min and "h" not in codes else value)
    text = as_cell(value)
    # With its seconds, a time of 24 hours or more cannot be taken for minutes.
    is_short = "s" not in codes and isinstance(value, time)
    return text.removesuffix(":00") if is_short else text


def _shown_number(value: float, number_format: str) -> Any:
    """Returns a number with all its decimals, and with the text that its format puts around it."""
    number, (literals, placeholders) = as_cell(value), _parts(number_format)
    if not placeholders:
        return Percentage(number) if "%" in LITERAL.sub("", number_format) else number
    if value.is_integer() and value >= 0 and all(re.fullmatch("[0#]+", each) for each in placeholders):
        groups = _digit_groups(number, placeholders)
    elif len(placeholders) == 1:
        groups = [number]
    else:
        return number  # the format is that of a fraction or an exponent
    shown = "".join(literal + group for literal, group in zip(literals, [*groups, ""])).strip()
    if len(groups) > 1:
        return shown
    return number if shown == number else Formatted.of(shown, number, literals[-1].strip())


def _digit_groups(digits: str, placeholders: tuple[str, ...]) -> list[str]:
    """Fills the placeholders with the digits from the right, as the format `00":"00` makes 08:30 of 830."""
    digits = digits.zfill("".join(placeholders).count("0"))
    groups: list[str] = []
    for each in placeholders[:0:-1]:
        groups.insert(0, digits[-len(each) :])
        digits = digits[: -len(each)]
    return [digits, *groups]


@lru_cache(256)
def _parts(number_format: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Splits the first section of a number format into the texts around its digit placeholders, and those."""
    literals, placeholders = [""], []
    for token in TOKEN.finditer(number_format):
        if token["plain"] == ";":
            break
        if token["digits"]:
            placeholders.append(token["digits"])
            literals.append("")
        elif token["plain"] in ("%", "E", "e", "/"):
            return (), ()
        else:
            text = token["quoted"] or token["escaped"] or token["plain"] or ""
            literals[-1] += "".join(letter for letter in text if unicodedata.category(letter) != "Sc")
    return tuple(literals), tuple(placeholders)
