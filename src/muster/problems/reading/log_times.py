"""Reads the clock times in a log. The day of each follows from the time that the log has reached."""

from datetime import timedelta
from typing import Any

from muster.files.cells import as_cell
from muster.files.errors import InputError
from muster.files.quantities import clock_time_in, is_bare, names_its_day
from muster.problems.reading.nights import HALF_A_DAY
from muster.problems.reading.times import TimeReader
from muster.problems.scenario import Scenario
from muster.problems.units import DAY

HOUR = 3600
NEXT_DAY = 18 * HOUR  # a time that is further than this before the last is on the day after
HELD_UP = 2 * HOUR  # how late a report from before midnight may come
LONG_BEFORE_WORK, FAR_BEFORE_WORK = 2 * HOUR, 4 * HOUR


def undated_seconds(text: str) -> float | None:
    """Returns the seconds since midnight if the text is a clock time that names no day, and otherwise None."""
    given = None if is_bare(text) else clock_time_in(text)
    is_undated = isinstance(given, timedelta) and not names_its_day(text) and not given.days
    return given.total_seconds() if isinstance(given, timedelta) and is_undated else None


def read_after(reader: TimeReader, text: str, reached: float) -> float:
    """Reads a time. One without a date is on the day that the log has reached. Bad text raises ValueError."""
    seconds, since = undated_seconds(text), reader.units.on_the_clock(reached)
    if seconds is None or since is None:
        return reader.read(text)
    hours = reader.hours
    if hours.ends - hours.begins <= DAY and since.total_seconds() <= hours.ends + HALF_A_DAY and hours.ends > DAY:
        return reader.read(text)  # the one night of a night shift
    day = max(since.days + _days_on(reader, since, seconds), 0)
    time = reader.read(f"{text} +{day}d" if day or since.days else text)
    if (reached - time) * reader.units.seconds > HOUR:
        require_no_missing_pm(reader, text, time, LONG_BEFORE_WORK)
    return time


def _days_on(reader: TimeReader, reached: timedelta, seconds: float) -> int:
    """Returns 1 for a time after the coming midnight, -1 for one before the last midnight, and otherwise 0."""
    ahead = seconds - reached.seconds
    now = reached.total_seconds()

    def shifts_at(time: float) -> set[tuple[float, float]]:
        return {(begins, ends) for begins, ends in reader.shifts if begins - HOUR <= time <= ends + HOUR}

    if ahead < -HALF_A_DAY:
        is_in_this_night = any(ends - begins < DAY for begins, ends in shifts_at(now) & shifts_at(now + ahead + DAY))
        return int(ahead < -NEXT_DAY or is_in_this_night)
    if ahead > HALF_A_DAY:
        was_at_work = shifts_at(now) & shifts_at(now + ahead - DAY) and not shifts_at(now + ahead)
        return -int(ahead >= DAY - HELD_UP or bool(was_at_work))
    return 0


def require_no_missing_pm(reader: TimeReader, text: str, time: float, lead: float) -> None:
    """Refuses a morning time that is `lead` seconds or more before every shift, since it may lack its PM.

    It is called for a time that lies before its neighbours in the log.
    """
    seconds, unit = undated_seconds(text), float(reader.units.seconds)
    if seconds is None or seconds >= HALF_A_DAY or "m" in text.lower():
        return
    is_at_work = any(begins - lead < time * unit <= ends for begins, ends in reader.shifts)
    if reader.shifts and not is_at_work and seconds + lead <= min(begins % DAY for begins, _ in reader.shifts):
        afternoon = f"{int(seconds) // HOUR + 12}:{int(seconds) % HOUR // 60:02}"
        raise ValueError(
            f"{text!r} is hours before every shift, and before the times around it. "
            f"Write {afternoon} for the afternoon, or {text} AM if that is meant"
        )


def now_in(scenario: Scenario, given: Any, reached: float) -> float | None:
    """Returns the argument `now` as a number in the scenario's units."""
    try:
        return None if given is None else read_after(TimeReader.of(scenario), str(as_cell(given)), reached)
    except ValueError as error:
        raise InputError(f"now: {error}") from None
