"""The one reader of times, whether they come from a scenario, a sheet, a plan or a flag."""

import math
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any, Self

from muster.files.cells import as_cell
from muster.files.errors import InputError
from muster.files.quantities import clock_time_in, is_bare, is_only_a_date, names_its_day
from muster.problems.measured import units_of
from muster.problems.reading.nights import WorkingHours
from muster.problems.scenario import Scenario
from muster.problems.units import Units

# This matches clock times without a colon, such as 0830 and 08.30. Nobody writes an amount so.
PADDED = re.compile(r"0\d{3}|0\d[.,]\d\d")


@dataclass
class TimeReader:
    """Turns a time as people write it into a number of the scenario's units. Bad text raises ValueError."""

    units: Units
    takes_bare_times: bool = True
    hours: WorkingHours = field(default_factory=WorkingHours)
    shifts: list[tuple[float, float]] = field(default_factory=list)  # the shifts, in seconds since the first midnight
    moved: list[str] = field(default_factory=list)  # the texts that it has read as times of the next day

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        units = units_of(scenario)
        robots = [shift for robot in scenario.robots for shift in getattr(robot, "in_each_shift", ())]
        shifts = [(robot.available_from, robot.available_until) for robot in robots]
        return cls(units, scenario._origin.takes_bare_times, working_hours(shifts, units), _in_seconds(shifts, units))

    def read(self, text: str, is_closing: bool = True) -> float:
        """Reads a number, a clock time, or a duration since the start. `is_closing` marks an end, as a deadline is."""
        if is_bare(text):
            return self._bare(text)
        if (given := clock_time_in(text)) is None:
            return self.units.read_duration(text)
        if is_closing and is_only_a_date(text):
            raise ValueError(f"{text!r} is ambiguous: the start of that day, or its end? Add a time, such as 17:00")
        elapsed = self._dated(given, text) if isinstance(given, datetime) else self._undated(given, text, is_closing)
        return float(Fraction(elapsed // timedelta(microseconds=1), 10**6) / self.units.seconds)

    def _bare(self, text: str) -> float:
        number = float(text)
        if number and (PADDED.fullmatch(text) or not self.takes_bare_times):
            count = "write it without the leading 0" if self.takes_bare_times else "state `time_unit: minutes`"
            raise ValueError(
                f"{text!r} is ambiguous: a clock time, or a count of {self.units.time or 'time units'} from the start? "
                f"Write a clock time with a colon, as in {_likely_clock_time(text)}. For a count, {count}"
            )
        return number

    def _undated(self, given: timedelta, text: str, is_closing: bool) -> timedelta:
        day = 0 if names_its_day(text) else self.hours.day_of(given.total_seconds(), is_closing)
        if day is None:
            begins = self.units.at(self.hours.begins / self.units.seconds)
            raise ValueError(
                f"{text!r} is ambiguous: before the work begins at {begins}, or in the night after? "
                f"Write {text} +1d for the next day, or {text} +0d for the first"
            )
        if day:
            self.moved.append(text)
        given += timedelta(days=day)
        midnight = self.units.midnight
        return self._dated(midnight.replace(tzinfo=None) + given, text) if midnight and self.units.zone else given

    def _dated(self, given: datetime, text: str) -> timedelta:
        midnight = self.units.midnight
        if midnight is None:
            raise ValueError(f"{text!r} has a date, but the scenario has none; leave it out, or state `date`")
        if given.tzinfo and not midnight.tzinfo:
            raise ValueError(f"{text!r} has a time zone, but the scenario has none; leave it out, or state `time_zone`")
        if midnight.tzinfo:
            # Python would subtract two times of one zone by their clocks, and miss a change of those.
            given = given if given.tzinfo else self._in_the_zone(given, midnight, text)
            given, midnight = given.astimezone(UTC), midnight.astimezone(UTC)
        if given < midnight:
            raise ValueError(f"{text!r} is before the scenario's `date`, {self.units.midnight:%Y-%m-%d}")
        return given - midnight

    def _in_the_zone(self, given: datetime, midnight: datetime, text: str) -> datetime:
        first, second = (given.replace(tzinfo=self.units.zone or midnight.tzinfo, fold=fold) for fold in (0, 1))
        if first.utcoffset() != second.utcoffset():
            readings = " or ".join(each.isoformat(" ", "minutes") for each in (first, second))
            raise ValueError(f"{text!r} is ambiguous, since the clocks change in that hour; write {readings}")
        return first


def _likely_clock_time(text: str) -> str:
    """Returns, for a message, the clock time that 830, 13.30, 11 or a spreadsheet's share of a day would be."""
    if 0 < (number := float(text)) < 1 and not PADDED.fullmatch(text):
        return "{:02}:{:02}".format(*divmod(round(number * 1440), 60))
    match = re.fullmatch(r"([01]?\d|2[0-3])(?:\.?([0-5]\d))?", text.removesuffix(".0"))
    return f"{int(match[1]):02}:{match[2] or '00'}" if match else "08:30"


def working_hours(shifts: list[tuple[float, float | None]], units: Units) -> WorkingHours:
    """Returns the fleet's working hours, from the start and the end of each shift in the scenario's units."""
    return WorkingHours.of(_in_seconds(shifts, units))


def _in_seconds(shifts: list[tuple[float, float | None]], units: Units) -> list[tuple[float, float]]:
    seconds = float(units.seconds)
    return [(begins * seconds, math.inf if ends is None else ends * seconds) for begins, ends in shifts]


def time_in(scenario: Scenario, given: Any, name: str) -> float | None:
    """Reads the argument `name`, which is a time, as a number in the scenario's units."""
    try:
        return None if given is None else TimeReader.of(scenario).read(str(as_cell(given)))
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def duration_in(scenario: Scenario, given: Any, name: str) -> float | None:
    """Reads the argument `name`, which is a duration, as a number in the scenario's units."""
    try:
        return None if given is None else units_of(scenario).read_duration(str(as_cell(given)))
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None
