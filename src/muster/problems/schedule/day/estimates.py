"""What the day has shown so far of how robots and jobs differ from their description."""

import math
from typing import NamedTuple

FADING = 0.95  # the weight that earlier samples keep at each new one
FEWEST_PACES = 3  # samples, before they are believed
PLAUSIBLE_RATIOS = (0.5, 2.0)  # a sample beyond these is a jump of the gauge or a hold-up, and no habit


class Ratio(NamedTuple):
    """Of what was measured to what was stated. It is 1 until there are samples."""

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
        """Rounded, so that a robot which is as it was described has exactly 1."""
        return round(self.total / self.weight, 3) if self.weight else 1.0

    @property
    def spread(self) -> float:
        variance = self.squares / self.weight - (self.total / self.weight) ** 2 if self.weight else 0.0
        return round(math.sqrt(max(variance, 0)), 3)


class Gauged(NamedTuple):
    """A reading of a battery, which a later one is compared with."""

    time: float
    level: float
    spent: float  # by the scenario's figures, since the day began
    spell: tuple[int, float]  # the number of its calls and the start of its shift; the battery is filled between spells


class Calibration(NamedTuple):
    """Of one robot, from its readings."""

    drain: Ratio = Ratio()
    paces: Ratio = Ratio()  # of the time that its ways take
    gauged: Gauged | None = None
    sighted_at: float | None = None  # the time of its last reading of a position

    @property
    def pace(self) -> float:
        return self.paces.mean if self.paces.samples >= FEWEST_PACES else 1.0


class Trends(NamedTuple):
    """Of the whole day."""

    durations: Ratio = Ratio()
    surprises: int = 0  # tasks that have come in, and outages
