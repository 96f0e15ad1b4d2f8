"""What a scenario's numbers stand for: from what people write to numbers, and back to what they read."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cached_property

from muster.files.quantities import METRES, clock_time_in, is_bare, metres_a_second_in, metres_in, seconds_in

DEFAULT_TIME_UNIT = "minutes"
MINUTE, DAY = 60, 86_400
LAST_CLOCK_TIME = 1000 * 365 * DAY  # in seconds. A later one stands for "never", and has no date.


def rounded(value: float, grouping: str = "") -> str:
    """To as many digits as people care for."""
    if abs(value) < 1:
        return f"{round(value, 9) + 0.0:.3g}"
    return f"{value:{grouping}.{1 if abs(value) >= 100 else 2}f}".rstrip("0").removesuffix(".")


def with_amount(unit: str) -> str:
    """`minutes` as `1 minutes`. A unit may also have an amount of its own, as `10 s` does."""
    return unit if unit[:1].isdigit() else f"1 {unit}"


@dataclass(frozen=True)
class Units:
    """Where a unit is None, the scenario does not say, and its numbers are shown bare."""

    time: str | None = None
    distance: str | None = None
    has_clock: bool = False
    midnight: datetime | None = None  # time 0, if the scenario has dates
    has_steps: bool = False

    @cached_property
    def seconds(self) -> Fraction:
        """In one unit of time."""
        return seconds_in(with_amount(self.time or DEFAULT_TIME_UNIT))

    @cached_property
    def metres(self) -> Fraction:
        """In one unit of distance."""
        if self.distance is None:
            raise ValueError("it is ambiguous what distances are measured in; state it, as in `distance_unit: km`")
        return metres_in(with_amount(self.distance))

    @property
    def grain(self) -> int:
        """The seconds that clock times are rounded to."""
        return MINUTE if self.seconds >= MINUTE else 1

    def read_time(self, text: str) -> float:
        """A number, a clock time, or the time since the start."""
        if is_bare(text):
            return float(text)
        if (given := clock_time_in(text)) is None:
            return self.read_duration(text)
        if isinstance(given, datetime):
            given = self._since_the_start(given, text)
        return float(Fraction(given // timedelta(microseconds=1), 10**6) / self.seconds)

    def _since_the_start(self, given: datetime, text: str) -> timedelta:
        if self.midnight is None:
            raise ValueError(f"{text!r} has a date, but the scenario has none; leave it out, or state `date`")
        if given.tzinfo and not self.midnight.tzinfo:
            raise ValueError(f"{text!r} has a time zone, but the scenario's `date` has none; leave it out")
        given = given.replace(tzinfo=given.tzinfo or self.midnight.tzinfo)
        if given < self.midnight:
            raise ValueError(f"{text!r} is before the scenario's `date`, {self.midnight.date()}")
        return given - self.midnight

    def read_duration(self, text: str) -> float:
        return float(text) if is_bare(text) else float(seconds_in(text) / self.seconds)

    def read_length(self, text: str) -> float:
        return float(metres_in(text) / self.metres)

    def read_speed(self, text: str) -> float:
        return float(metres_a_second_in(text) * self.seconds / self.metres)

    def on_the_clock(self, time: float, grain: int | None = None) -> timedelta | None:
        """The rounded time since the first midnight, if times are clock times."""
        seconds, grain = time * float(self.seconds), grain or self.grain
        if not (self.has_clock and 0 <= seconds < LAST_CLOCK_TIME):
            return None
        return timedelta(seconds=grain * int(seconds / grain + 0.5))

    def at(self, time: float, grain: int | None = None, dated: bool = False) -> str:
        """A rounded time. After the first day, or if it is to be `dated`, it says which day."""
        if (since := self.on_the_clock(time, grain)) is None:
            return rounded(time)
        clock = f"{datetime.min + since:%H:%M:%S}"[: 5 if (grain or self.grain) == MINUTE else 8]
        if self.midnight and (since.days or dated):
            return f"{(self.midnight + since).date()} {clock}"
        return f"{clock} +{since.days}d" if since.days else clock

    def exactly_at(self, time: float | None) -> str:
        """For a message, in which a near miss must not look like a match."""
        if time is None:
            return "any time"
        if (since := self.on_the_clock(time, 1)) is None:
            return f"{time:.10g}"
        return self.at(time, 1 if since.seconds % MINUTE else MINUTE)

    def lasting(self, duration: float) -> str:
        if self.time is None:
            return rounded(duration, ",") + (" step" + "s" * (duration != 1) if self.has_steps else "")
        if (seconds := duration * float(self.seconds)) < MINUTE:
            return f"{rounded(round(seconds) or seconds)} s" if seconds else "0 min"
        hours, minutes = divmod(round(seconds / MINUTE), 60)
        return f"{hours:,} h {minutes:02} min" if hours else f"{minutes} min"

    @property
    def shown_distance(self) -> tuple[str, float]:
        """The unit for long distances, and how many of it one of the scenario's is."""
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
