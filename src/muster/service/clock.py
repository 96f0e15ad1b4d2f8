"""The service's own clock, and where a day begins on it."""

import math
import time
from datetime import UTC, date, datetime, timedelta

from muster.files.errors import InputError
from muster.problems.measured import units_of
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.units import DAY

HOURS_AHEAD = 3  # how long before its first shift an undated scenario is taken to be today's


class RunningClock:
    def __init__(self, now: float, speed: float, is_fixed: bool, unit: float) -> None:
        """`unit` is the seconds in one unit of the scenario's time. No line can set a clock that `is_fixed`."""
        self.rate = speed / unit  # units of the scenario for each second
        self.speed, self.is_fixed = speed, is_fixed
        self.set(now)

    def set(self, now: float) -> None:
        self._mark = now, time.monotonic()

    def now(self) -> float:
        then, since = self._mark
        return then + (time.monotonic() - since) * self.rate


def first_day(scenario: ScheduleScenario, moment: datetime) -> date | None:
    """The date of the scenario's time 0. Without a `date`, that is yesterday while its night shift lasts."""
    units = units_of(scenario)
    if units.midnight or not units.has_clock:
        return units.midnight.date() if units.midnight else None
    local = moment.astimezone(units.zone)
    is_still_on = DAY + _seconds_of_the_day(local) < _last_end(scenario) * units.seconds < 2 * DAY
    return local.date() - timedelta(days=is_still_on)


def time_of_day(scenario: ScheduleScenario, moment: datetime) -> float | None:
    """Returns the wall clock's time in the scenario's unit, or None if the scenario is not for the present."""
    units, first = units_of(scenario), first_day(scenario, moment)
    if first is None:
        return None
    if units.midnight and units.midnight.tzinfo:
        seconds = (moment.astimezone(UTC) - units.midnight.astimezone(UTC)).total_seconds()
    else:
        local = moment.astimezone(units.zone)
        seconds = DAY * (local.date() - first).days + _seconds_of_the_day(local)
    now, day = seconds / float(units.seconds), DAY / float(units.seconds)
    if (ends := _last_end(scenario)) == math.inf:
        ends = (max([0.0, *(task.opens for task in scenario.tasks)]) // day + 1) * day
    if units.midnight:
        return now if 0 <= now < math.ceil(ends / day) * day else None
    return now if scenario.first_available - HOURS_AHEAD * day / 24 <= now <= ends else None


def require_a_speed(speed: float) -> None:
    if not 0 < speed <= 100_000:
        raise InputError(f"speed: found {speed:g}; accepted: more than 0, up to 100,000")


def _last_end(scenario: ScheduleScenario) -> float:
    ends = [shift.latest_end for robot in scenario.robots for shift in robot.in_each_shift]
    return max(math.inf if end is None else end for end in ends)


def _seconds_of_the_day(moment: datetime) -> float:
    return (moment - moment.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()
