"""Decides which day a clock time without a date is on, where the fleet works through midnight."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from muster.problems.units import DAY

HALF_A_DAY = DAY // 2


@dataclass(frozen=True)
class WorkingHours:
    """The span from the first start of a shift to the last end, in seconds since the first midnight."""

    begins: float = 0
    ends: float = math.inf

    @classmethod
    def of(cls, shifts: Iterable[tuple[float, float]]) -> Self:
        """Returns the span of these shifts.

        One that ends half a day or more before a night shift begins may be part of that night, and is ignored.
        """
        hours = None
        for begins, ends in sorted(shift for shift in shifts if shift != (0, math.inf)):
            if hours is None or (ends > DAY > begins >= hours.ends + HALF_A_DAY):
                hours = cls(begins, ends)
            hours = cls(hours.begins, max(hours.ends, ends))
        return hours or cls()

    def day_of(self, time: float, is_closing: bool) -> int | None:
        """Returns 0 for the first day and 1 for the next, or None where it could be either."""
        if time >= min(self.begins, DAY):
            return 0
        lead, overrun = self.begins - time, time + DAY - self.ends
        is_long_before = lead >= HALF_A_DAY
        if self.ends - self.begins > DAY:
            return None if is_long_before else 0
        if overrun <= 0:
            return 1 if is_long_before else None
        # The morning after, a window may well close. One that opened then would be of no use.
        return None if is_closing and self.ends >= DAY and overrun < lead else 0
