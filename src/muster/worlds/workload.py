"""The settings that the families of deliveries and schedules share, and how they redraw a scenario."""

import numpy as np

from muster.arithmetic import Array
from muster.files.schema import Positive, Share, unstated
from muster.kernels.compiled import kernel, uniform
from muster.problems.scenario import MAX_ROBOTS
from muster.worlds.source import Family

USUAL_LATE_SHARE = 0.25


class Workload(Family):
    """The settings that delivery and schedule families share; one that is left out stays as the family has it."""

    depots: int | None = unstated(
        None,
        ge=1,
        le=100,
        description="The number of depots. In the schedule world the robots are dealt among them, instead of each "
        "species having its own. The `contested` family needs an even number.",
    )
    late_share: Share | None = unstated(
        None,
        description="The share of the tasks that are released after the start, as a Poisson process. If only "
        "`arrival_rate` is given, the share is 0.25.",
    )
    arrival_rate: Positive | None = unstated(
        None,
        ge=1e-4,
        description="The mean number of late tasks that are released in a step, or in the schedule world in a unit of "
        "time. If only `late_share` is given, the rate is 1/60 for deliveries and 0.5 for schedules.",
    )
    coalition_size: int | None = unstated(
        None,
        ge=1,
        le=MAX_ROBOTS,
        description="Each task needs all the skills of this many robots, which are drawn from the fleet.",
    )

    def late_work(self, usual_rate: float) -> tuple[float, float] | None:
        """Returns the late share and the arrival rate, or None if neither is set."""
        if self.late_share is None and self.arrival_rate is None:
            return None
        return USUAL_LATE_SHARE if self.late_share is None else self.late_share, self.arrival_rate or usual_rate


@kernel
def waiting_time(stream: Array, rate: float) -> float:
    """Draws the time until the next event of a Poisson process."""
    return -np.log(1 - uniform(stream)) / rate


@kernel
def draw_coalition_needs(levels: Array, size: int, needs: Array, stream: Array) -> None:
    """Sets `needs` to the summed skills of `size` robots, drawn uniformly from the `levels` [robots, skills]."""
    needs[:] = 0.0
    for slot in range(len(levels)):
        if uniform(stream) * (len(levels) - slot) < size:
            size -= 1
            for skill in range(len(needs)):
                needs[skill] += levels[slot, skill]
