"""What a scenario's numbers stand for: from the quantities that people write to numbers, and back to what they read."""

import math
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from fractions import Fraction
from functools import cached_property

from muster.arithmetic import TOLERANCE
from muster.files.quantities import METRES, is_bare, metres_a_second_in, metres_in, seconds_in

DEFAULT_TIME_UNIT = "minutes"
MINUTE, DAY = 60, 86_400
LAST_CLOCK_TIME = 1000 * 365 * DAY  # seconds; a later time stands for "never", and has no date


def rounded(value: float, grouping: str = "", early: bool = False) -> str:
    """Formats a number with as many digits as people care for. `early` rounds down."""
    decimals = 1 if abs(value) >= 100 else 2 if abs(value) >= 1 else 3
    if early:
        value = math.floor(value * 10**decimals + 1e-6) / 10**decimals
    if abs(value) < 1:
        return f"{round(value, 9) + 0.0:.3g}"
    return f"{value:{grouping}.{decimals}f}".rstrip("0").removesuffix(".")


def with_amount(unit: str) -> str:
    """Turns `minutes` into `1 minutes`. A unit that has an amount of its own, as `10 s` does, stays as it is."""
    return unit if unit[:1].isdigit() else f"1 {unit}"


@dataclass(frozen=True)
class Units:
    """The units of a scenario. Where one is None, the scenario does not state it, and numbers are shown bare."""

    time: str | None = None
    distance: str | None = None
    has_clock: bool = False
    midnight: datetime | None = None  # time 0, if the scenario has dates
    has_steps: bool = False
    zone: tzinfo | None = None  # the time zone of the clocks that people read
    has_weekdays: bool = False  # whether each time shows its day, as in `Mon 2 Mar 08:00`

    @cached_property
    def seconds(self) -> Fraction:
        """The seconds in one unit of time."""
        return seconds_in(with_amount(self.time or DEFAULT_TIME_UNIT))

    @cached_property
    def metres(self) -> Fraction:
        """The metres in one unit of distance."""
        if self.distance is None:
            raise ValueError("it is ambiguous what distances are measured in; state it, as in `distance_unit: km`")
        return metres_in(with_amount(self.distance))

    @property
    def grain(self) -> int:
        """The seconds that clock times are rounded to."""
        return MINUTE if self.seconds >= MINUTE else 1

    def read_duration(self, text: str) -> float:
        return float(text) if is_bare(text) else float(seconds_in(text) / self.seconds)

    def read_length(self, text: str) -> float:
        return float(metres_in(text) / self.metres)

    def read_speed(self, text: str) -> float:
        return float(metres_a_second_in(text) * self.seconds / self.metres)

    def on_the_clock(self, time: float, grain: int | None = None, early: bool = False) -> timedelta | None:
        """Returns what clocks show at a time, counted from the first midnight, or None if it is no clock time.

        `early` rounds down.
        """
        seconds, grain = time * float(self.seconds), grain or self.grain
        if not (self.has_clock and 0 <= seconds < LAST_CLOCK_TIME):
            return None
        elapsed = timedelta(seconds=grain * int(seconds / grain + (TOLERANCE if early else 0.5)))
        return elapsed + self.clock_shift(elapsed)

    def clock_shift(self, elapsed: timedelta) -> timedelta:
        """Returns how far the clocks have been put forward after the elapsed time, as for summer time."""
        if not (self.zone and self.midnight):
            return timedelta()
        local = (self.midnight.astimezone(UTC) + elapsed).astimezone(self.zone)
        return (local.utcoffset() or timedelta()) - (self.midnight.utcoffset() or timedelta())

    def at(self, time: float, grain: int | None = None, dated: bool = False, early: bool = False) -> str:
        """Formats a time, rounded. After the first day, or if it is to be `dated`, it says which day."""
        if (since := self.on_the_clock(time, grain, early)) is None:
            return rounded(time, early=early)
        face = datetime.min + timedelta(seconds=since.seconds)
        clock = f"{face:%H:%M}" if (grain or self.grain) == MINUTE else f"{face:%H:%M:%S}"
        if self.midnight and self.has_weekdays:
            return f"{self.day_at(time, early)} {clock}"
        if self.midnight and (since.days or dated):
            return f"{(self.midnight + since).date()} {clock}"
        return f"{clock} +{since.days}d" if since.days else clock

    def day_at(self, time: float, early: bool = False) -> str:
        """Formats the day of a time as in `Mon 2 Mar`. It is empty if the scenario has no dates."""
        if not self.midnight or (since := self.on_the_clock(time, early=early)) is None:
            return ""
        date = self.midnight + since
        return f"{date:%a} {date.day} {date:%b}"

    def offset_at(self, time: float, early: bool = False) -> str:
        """Formats the UTC offset at a time as in `+02:00`, if the scenario has a time zone.

        It tells apart the two hours that look alike when the clocks go back.
        """
        if not (self.zone and self.midnight) or (shown := self.on_the_clock(time, early=early)) is None:
            return ""
        elapsed = replace(self, zone=None).on_the_clock(time, early=early) or timedelta()
        offset = (self.midnight.utcoffset() or timedelta()) + shown - elapsed
        return timezone(offset).tzname(None).removeprefix("UTC") or "+00:00"

    def exactly_at(self, time: float | None) -> str:
        """Formats a time precisely, for a message in which a near miss must not look like a match."""
        if time is None:
            return "any time"
        if (since := self.on_the_clock(time, 1)) is None:
            return f"{time:.10g}"
        return self.at(time, 1 if since.seconds % MINUTE else MINUTE)

    def lasting(self, duration: float) -> str:
        """Formats a duration, as in `1 h 05 min`."""
        if self.time is None:
            return rounded(duration, ",") + (" step" + "s" * (duration != 1) if self.has_steps else "")
        if (seconds := duration * float(self.seconds)) < MINUTE:
            return f"{rounded(round(seconds) or seconds)} s" if seconds else "0 min"
        hours, minutes = divmod(round(seconds / MINUTE), 60)
        return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"

    @property
    def shown_distance(self) -> tuple[str, float]:
        """The unit in which long distances are shown, and the factor from the scenario's unit to it."""
        if self.distance is None:
            return "", 1.0
        name = next((name for name in ("mi", "ft", "nmi") if METRES[name] == self.metres), "km")
        return name, float(self.metres / METRES[name])

    def length(self, distance: float) -> str:
        name, factor = self.shown_distance
        if name == "km" and distance * factor < 1:
            return f"{distance * factor * 1000:.0f} m"
        return f"{distance * factor:,.1f} {name}" if name else rounded(distance, ",")


BARE = Units()
