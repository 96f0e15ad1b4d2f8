"""Times as the whole numbers that CP-SAT works in."""

import math

import numpy as np

from muster.planning.schedule.problem import Problem

# A tick is about this share of a typical task's time, unless the horizon would then have too many.
RESOLUTION, MOST_TICKS = 1e-7, 1e13


class Clock:
    """Turns times into ticks. It always rounds down, so times that obey a rule still do, and no plan is lost."""

    def __init__(self, problem: Problem, most_cost: float) -> None:
        instance, latest = problem.instance, _latest_time(problem, most_cost)
        is_timed = problem.lateness.weight or problem.lateness.worst_weight
        dues = problem.lateness.dues if is_timed else np.zeros(0)
        self.zero = float(min(np.r_[instance.tasks["opens"], problem.breaks.table["release"], dues].min(), latest))
        span = latest - self.zero
        self.tick = 2.0 ** math.floor(math.log2(max(RESOLUTION * instance.units.time, span / MOST_TICKS)))
        self.horizon = math.ceil(span / self.tick) + 1

    def ticks(self, span: float) -> int:
        """Returns a duration in ticks. It is clipped at twice the horizon, beyond which all durations are alike."""
        return math.floor(min(max(span / self.tick, -2 * self.horizon), 2 * self.horizon))

    def at(self, time: float) -> int:
        """Returns a point in time, in ticks since `zero`."""
        return self.ticks(time - self.zero)


def _latest_time(problem: Problem, most_cost: float) -> float:
    """Returns a time beyond which no plan that matters goes on."""
    instance, breaks, weight = problem.instance, problem.breaks.table, problem.makespan.weight
    longest_leg = instance.roads.longest() * instance.robots["pace"].max()
    work = max(instance.stops["duration"].sum(), problem.durations.longest.sum())
    opens = np.r_[instance.stops["opens"], breaks["release"], problem.appointments.windows.entries["opens"]]
    busy = work + breaks["duration"].sum() + problem.lags.table["least"].clip(0).sum()
    latest = opens.max() + busy + (instance.task_count + 1) * longest_leg
    latest = min(latest, instance.ends["closes"].max(), most_cost / weight if weight else math.inf)
    return max(0.0, latest, problem.makespan.settled)
