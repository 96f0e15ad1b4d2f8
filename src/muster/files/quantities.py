"""Parses clock times and quantities as people write them. Each parser raises a ValueError that says what to write."""

import re
from datetime import datetime, timedelta
from fractions import Fraction

from muster.files.decimals import MAYBE_GROUPED
from muster.files.errors import brief


def _sizes(**names: Fraction | int) -> dict[str, Fraction]:
    """Maps each spelling of a unit to its size.

    A keyword joins the spellings of one unit by underscores, and each that is longer than a letter also gets a plural.
    """
    spelled = {word: Fraction(size) for words, size in names.items() for word in words.split("_")}
    return {f"{word}s": size for word, size in spelled.items() if len(word) > 1} | spelled


SECONDS = _sizes(s_sec_second=1, min_minute=60, h_hr_hour=3600, d_day=86400)
METRES = _sizes(
    m_metre_meter=1,
    km_kilometre_kilometer=1000,
    mi_mile=Fraction("1609.344"),
    ft_foot_feet=Fraction("0.3048"),
    nmi=1852,
)
SPEEDS = {"kph": "km/h", "kmh": "km/h", "mph": "mi/h", **dict.fromkeys(("kn", "kt", "knot", "knots"), "nmi/h")}

AMOUNT = r"(\d{1,15}(?:[.,]\d{1,20})?|\.\d{1,20})\s*"
COLONS = r"(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?"
CLOCK = re.compile(rf"(?:{COLONS}|(\d{{1,2}})(?=\s*[ap]))\s*(?:([ap])\.?\s?m\.?)?(?:\s*\+(\d{{1,5}})d)?")
DATED = re.compile(r"(\d{4}-\d\d-\d\d)(?:(?:t|\s+)(.+?)\s*(z|[+-]\d\d(?::?\d\d)?)?)?")
OTHER_DATE = re.compile(r"\d{1,4}[./-]\w{1,9}[./-]\d{2,4}")


def is_bare(text: str) -> bool:
    """Whether the text is a plain number, without a unit or a colon."""
    try:
        float(text)
    except ValueError:
        return False
    return True


def _amount(text: str) -> Fraction:
    if "," in text and MAYBE_GROUPED.fullmatch(text):
        raise ValueError(f"{text!r} is ambiguous; write {text.replace(',', '')} or {text.replace(',', '.')}")
    return Fraction(text.replace(",", "."))


def _from_colons(hours: str, minutes: str | None, seconds: str | None) -> Fraction:
    return 3600 * int(hours) + 60 * int(minutes or 0) + Fraction(seconds or 0)


def seconds_in(text: str) -> Fraction:
    """Returns the seconds in a duration such as `45 min`, `1 h 30 min`, `1h30` or `0:45`."""
    words = text.lower()
    if match := re.fullmatch(rf"{COLONS}(?:\s*h)?", words):
        if int(match[1]) >= 24 and not match[3]:
            raise ValueError(f"{text!r} is ambiguous; write {match[1]} min or {match[1]} h, or use h:mm:ss")
        return _from_colons(*match.groups())
    if match := re.fullmatch(r"(\d{1,6})\s*h\s*([0-5]?\d)\s*m?", words):
        return _from_colons(match[1], match[2], None)
    if re.fullmatch(rf"{AMOUNT}m", words):
        raise ValueError(f"{text!r} is ambiguous, since m is metres; write {words[:-1].strip()} min")
    parts = re.findall(rf"{AMOUNT}([a-z]+)", words) if re.fullmatch(rf"(?:{AMOUNT}[a-z]+\.?\s*){{1,4}}", words) else []
    if not parts or any(unit not in SECONDS for _, unit in parts):
        raise ValueError(f"found {brief(text)}; expected a number, or a duration such as 45 min, 1.5 h, 30 s or 0:45")
    return sum((_amount(amount) * SECONDS[unit] for amount, unit in parts), Fraction())


def is_length(text: str) -> bool:
    return re.sub(r"^[-+\d.,\s]+", "", text.lower()) in METRES


def metres_in(text: str) -> Fraction:
    match = re.fullmatch(rf"([+-]?){AMOUNT}([a-z]+)", text.lower())
    if not match or match[3] not in METRES:
        raise ValueError(f"found {brief(text)}; expected a number, or a length such as 40 km, 500 m or 25 mi")
    return _amount(match[2]) * METRES[match[3]] * (-1 if match[1] == "-" else 1)


def metres_a_second_in(text: str) -> Fraction:
    match = re.fullmatch(rf"{AMOUNT}([a-z/ ]+)", text.lower())
    unit = match[2].replace(" per ", "/").replace(" ", "") if match else ""
    length, _, time = SPEEDS.get(unit, unit).partition("/")
    if not match or length not in METRES or time not in SECONDS:
        raise ValueError(f"found {brief(text)}; expected a number, or a speed such as 60 km/h, 1.5 m/s or 35 mph")
    return _amount(match[1]) * METRES[length] / SECONDS[time]


def names_its_day(text: str) -> bool:
    """Whether a clock time says which day it is on, as `02:00 +1d` and even `02:00 +0d` do."""
    return bool((match := CLOCK.fullmatch(text.lower())) and match[6])


def is_only_a_date(text: str) -> bool:
    return bool((match := DATED.fullmatch(text.lower())) and not match[2])


def clock_time_in(text: str) -> datetime | timedelta | None:
    """Parses a clock time into a datetime if it has a date, and otherwise into the time since midnight.

    Returns None if the text is not meant as a clock time.
    """
    words = text.lower()
    if match := DATED.fullmatch(words):
        try:
            midnight = datetime.fromisoformat(f"{match[1]}T00:00{(match[3] or '').upper()}")
            return midnight + _since_midnight(match[2] or "0:00", text)
        except (ValueError, OverflowError):
            raise ValueError(f"found {brief(text)}; expected a date and time such as 2026-03-02 08:15") from None
    if OTHER_DATE.match(words):
        raise ValueError(f"the date in {brief(text)} is ambiguous; write it as year-month-day, as in 2026-03-02 08:15")
    return _since_midnight(words, text) if ":" in words or CLOCK.fullmatch(words) else None


def _since_midnight(words: str, text: str) -> timedelta:
    match = CLOCK.fullmatch(words)
    hours = int(match[1] or match[4]) if match else 0
    if not match or (match[5] and not 1 <= hours <= 12):
        raise ValueError(f"found {brief(text)}; expected a clock time such as 8:15, 08:15:00 or 8:15 AM")
    hours = hours % 12 + 12 * (match[5] == "p") if match[5] else hours
    return timedelta(days=int(match[6] or 0), seconds=float(_from_colons(str(hours), match[2], match[3])))


def ends_of(span: str) -> tuple[str, str] | None:
    """Returns the two ends of a span such as `12:00-12:30` or `120 to 200`, or None if the text is no span.

    A date has hyphens of its own, so each hyphen is tried as the separator.
    """
    for dash in re.finditer(r"\s*(?:[-\N{EN DASH}\N{EM DASH}]|\bto\b)\s*", span[:200]):
        ends = span[: dash.start()], span[dash.end() :]
        if all(is_bare(end) or CLOCK.fullmatch(end.lower()) for end in ends) or all(map(_is_dated, ends)):
            if sum(end.lower().rstrip(".").endswith("m") for end in ends) == 1:
                raise ValueError(f"{span!r} is ambiguous; give both ends their AM or PM, or use 24 hours")
            if is_bare(ends[0]) != is_bare(ends[1]):
                raise ValueError(f"{span!r} is ambiguous; write both ends as clock times, as in 12:00-12:30")
            return ends
    return None


def _is_dated(text: str) -> bool:
    return bool(DATED.fullmatch(text.lower()))
