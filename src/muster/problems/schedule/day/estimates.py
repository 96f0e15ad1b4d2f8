"""What the day has shown so far of how robots and jobs differ from their description."""

import math
from typing import NamedTuple

FADING = 0.95  # the weight that earlier samples keep at each new one
MIN_PACE_SAMPLES = 3  # the number of samples before a measured pace is used
PLAUSIBLE_RATIOS = (0.5, 2.0)  # a sample outside this range is a jump of the gauge or a hold-up, and is ignored


class Ratio(NamedTuple):
    """A fading, weighted mean of the ratio of measured to stated values. It is 1 until there are samples."""

    samples: int = 0
    weight: float = 0.0
    total: float = 0.0
    squares: float = 0.0

    def with_sample(self, ratio: float, weight: float = 1.0) -> "Ratio":
        return Ratio(
            self.samples + 1,
            FADING * self.weight + weight,
            FADING * self.total + weight * ratio,
            FADING * self.squares + weight * ratio**2,
        )

    def with_plausible(self, ratio: float, weight: float) -> "Ratio":
        return self.with_sample(ratio, weight) if PLAUSIBLE_RATIOS[0] <= ratio <= PLAUSIBLE_RATIOS[1] else self

    @property
    def mean(self) -> float:
        """The mean ratio. It is rounded, so that a robot which behaves as described has exactly 1."""
        return round(self.total / self.weight, 3) if self.weight else 1.0

    @property
    def spread(self) -> float:
        variance = self.squares / self.weight - (self.total / self.weight) ** 2 if self.weight else 0.0
        return round(math.sqrt(max(variance, 0)), 3)


class BatteryReading(NamedTuple):
    """A reading of a battery, which a later one is compared with."""

    time: float
    level: float
    spent: float  # the charge used since the day began, by the scenario's figures
    cycle: tuple[int, float]  # its count of calls and its shift's start; equal if it has not charged since


class Calibration(NamedTuple):
    """What the readings of one robot have shown of it."""

    drain: Ratio = Ratio()  # measured over stated use of the battery
    paces: Ratio = Ratio()  # measured over stated travel time
    gauged: BatteryReading | None = None  # the reading that the next one is compared with
    sighted_at: float | None = None  # the time of its last reading of a position

    @property
    def pace(self) -> float:
        """The factor on the robot's stated travel times."""
        return self.paces.mean if self.paces.samples >= MIN_PACE_SAMPLES else 1.0


class Trends(NamedTuple):
    """What the day has shown of all robots and tasks together."""

    durations: Ratio = Ratio()  # measured over stated duration of tasks
    surprises: int = 0  # the number of added tasks and outages
