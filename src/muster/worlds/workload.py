"""The settings that the families of deliveries and schedules share, and how they redraw a scenario."""

import numpy as np

from muster.arithmetic import Array
from muster.files.schema import Positive, Share, unstated
from muster.kernels.compiled import kernel, uniform
from muster.problems.scenario import MAX_ROBOTS
from muster.worlds.source import Family

USUAL_LATE_SHARE = 0.25


class Workload(Family):
    """A setting that is left out stays as the family has it."""

    depots: int | None = unstated(None, ge=1, le=100)
    late_share: Share | None = unstated(None, description="Of the tasks: those that are released after the start.")
    arrival_rate: Positive | None = unstated(None, ge=1e-4, description="Of those, in each unit of time.")
    coalition_size: int | None = unstated(None, ge=1, le=MAX_ROBOTS, description="Whose skills each task needs.")

    def late_work(self, usual_rate: float) -> tuple[float, float] | None:
        """The late share and the rate, if either is set."""
        if self.late_share is None and self.arrival_rate is None:
            return None
        return USUAL_LATE_SHARE if self.late_share is None else self.late_share, self.arrival_rate or usual_rate


@kernel
def waiting_time(stream: Array, rate: float) -> float:
    """Until the next event of a Poisson process."""
    return -np.log(1 - uniform(stream)) / rate


@kernel
def draw_coalition_needs(levels: Array, size: int, needs: Array, stream: Array) -> None:
    """All the skills of `size` robots, every such set of the `levels` [robots, skills] being equally likely."""
    needs[:] = 0.0
    for slot in range(len(levels)):
        if uniform(stream) * (len(levels) - slot) < size:
            size -= 1
            for skill in range(len(needs)):
                needs[skill] += levels[slot, skill]
