"""The dispatcher's clock. If one line has a wrong time, the next line with a right time repairs it."""

import math
from typing import NamedTuple

from muster.files.errors import InputError
from muster.problems.measured import units_of
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.units import DAY

# A line that is earlier than the last by no more than both of these has only been held up on its way.
LATE_UNITS, LATE_SECONDS = 120, 30 * 60
# A time is absurd if it lies so many days beyond both the clock and every time that the scenario names. The first limit
# holds if all shifts have clock times and an end.
MAX_DAYS_AHEAD_WITH_SHIFTS, MAX_DAYS_AHEAD = 7, 366
MAX_TASK_LENGTHS_AHEAD = 1000  # the same limit in multiples of the longest task, which holds if it is larger
LATEST_FIRST_TIME = 1e10  # the limit where no time is known yet; it allows for seconds since 1970


class Clock(NamedTuple):
    time: float
    set_back_from: float | None = None  # the time before the last line with a time, if that line set it back


class Timekeeper:
    """Decides whether the time of a line is plausible, and what it does to the clock."""

    def __init__(self, scenario: ScheduleScenario) -> None:
        self.units = units_of(scenario)
        unit = float(self.units.seconds)
        self.lateness = min(LATE_UNITS, LATE_SECONDS / unit)
        shifts = [shift for robot in scenario.robots for shift in robot.in_each_shift]
        named = [time for shift in shifts for time in (shift.available_from, shift.available_until or 0)]
        named += (
            time for task in scenario.tasks for time in (task.opens, task.closes, task.due or 0) if time < math.inf
        )
        self.last_named = max(named)
        has_an_end = self.units.has_clock and all(shift.available_until is not None for shift in shifts)
        longest = max((task.longest for task in scenario.tasks), default=0.0)
        self.reach = max(
            (MAX_DAYS_AHEAD_WITH_SHIFTS if has_an_end else MAX_DAYS_AHEAD) * DAY / unit,
            MAX_TASK_LENGTHS_AHEAD * longest,
        )

    def require_plausible(self, clock: Clock, time: float, place: str) -> None:
        known = max(clock.time, clock.set_back_from or 0, self.last_named)
        latest = known + self.reach if known or self.units.has_clock else LATEST_FIRST_TIME
        if not 0 <= time <= latest:
            found = f"found {time:.10g}, but the day is at {self.units.exactly_at(clock.time)}"
            raise InputError(f"{place}: time: {found}; accepted: 0 to {latest:.10g}, in the scenario's unit of time")

    def after_a_line(self, clock: Clock, time: float) -> tuple[Clock, Event | None]:
        """Returns the clock after a line with this time, and the `clock` event if the line corrects it."""
        former = clock.set_back_from
        if former is not None and time >= max(former - self.lateness, (former + clock.time) / 2):
            return Clock(max(time, former)), Event(time=time, event="clock")
        if time < clock.time - self.lateness:
            return Clock(time, clock.time), Event(time=time, event="clock", until=clock.time)
        return Clock(max(time, clock.time)), None
