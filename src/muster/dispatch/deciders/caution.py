"""How far to hedge: as far as the overruns and arrivals of this day, or of past days, call for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.scenario import ScheduleScenario

# A day that reaches one of these two levels gets the full hedge against it.
WIDE_SPREAD = 0.25  # the spread of durations, as a share of the stated ones
STRONG_FLOW = 0.3  # the share of the fleet's time that new tasks and outages claim
PRIOR_SPREAD, PRIOR_SAMPLES = 0.05, 2  # the spread assumed at first, and its weight in tasks
PAST_SAMPLES = 20  # the weight of past days, both in tasks and in typical tasks' worth of time


class Experience(NamedTuple):
    """What is assumed about overruns and arrivals before the day has shown any."""

    spread: float = PRIOR_SPREAD
    flow: float = 0.0
    samples: float = PRIOR_SAMPLES

    @staticmethod
    def of(days: Sequence[ScheduleScenario]) -> "Experience":
        """Estimates it from scenarios that hold their futures, as past days with their logs do."""
        tasks = [task for day in days for task in day.tasks if task.duration]
        errors = [(task.takes / task.duration - 1) ** 2 if task.takes is not None else 0.0 for task in tasks]
        claimed = available = 0.0
        for day in days:
            begins = day.first_available
            claimed += sum(task.duration for task in day.tasks if task.known_at > begins)
            claimed += sum(ends - since for robot in day.robots for since, ends in robot.times_out)
            available += len(day.robots) * max((task.opens + task.duration - begins for task in day.tasks), default=0)
        return Experience(
            math.sqrt(sum(errors) / max(len(errors), 1)), claimed / available if available else 0.0, PAST_SAMPLES
        )

    def hedge_levels(self, day: DayState, now: float, typical_task: float) -> tuple[float, float]:
        """Returns how far to hedge against arrivals and against overruns, each from 0 to 1."""
        durations, robots = day.trends.durations, day.scenario.robots
        own = durations.samples / (durations.samples + self.samples)
        spread = own * math.hypot(durations.mean - 1, durations.spread) + (1 - own) ** 2 * self.spread
        spread += max(
            abs(track.calibration.paces.mean - 1) + track.calibration.paces.spread for track in day.tracks.values()
        )
        remembered = self.samples if self.flow else 1.0
        elapsed = max(now - day.scenario.first_available, 0) / typical_task
        flow = (day.trends.surprises / len(robots) + self.flow * remembered) / (elapsed + remembered)
        return min(flow / STRONG_FLOW, 1.0), min(spread / WIDE_SPREAD, 1.0)
