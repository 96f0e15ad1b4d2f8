"""How both searches steer toward a short makespan, for three sizes. benchmarks/tune_search.py tunes them."""

import numpy as np

from muster.kernels.structs import Struct

TUNED_SIZES = (20, 50, 200)  # tasks


class MakespanTuning(Struct):
    """Times are in units of a typical task."""

    first_temperature: float
    last_temperature: float
    most_removed: float
    from_critical: float  # the chance that a ruin starts on a longest path
    overrun: float  # the price of time past the makespan, over that of the busiest robot's time
    slack: float  # the same, of slack that a member loses by keeping in step with its team
    noise: float  # in an offer
    anchors: float  # how many offers to build a team around
    ambition: float  # how far before the current makespan an insertion's deadline may lie
    tolerance: float  # how far a half-rebuilt plan may be beyond acceptance before it is dropped
    finish_weight: float  # beside the makespan: of the robots' mean finish,
    busy_weight: float  # of their mean busy time,
    path_weight: float  # and of the mean longest path through a task
    scarcity: float  # how sharply a species' price follows how busy it is
    swap_chance: float
    comfort: float  # when twins swap, a path that ends less than this before the makespan
    strain: float  # costs this, times the square of the difference


TUNED = {
    "first_temperature": (0.366, 0.262, 0.776),
    "last_temperature": (0.026, 0.037, 0.02),
    "most_removed": (9.7, 6.8, 3.4),
    "from_critical": (0.57, 1.0, 0.3),
    "overrun": (19.6, 15, 4),
    "slack": (0.36, 0.53, 0.4),
    "noise": (0.38, 0.093, 0.044),
    "anchors": (4.7, 5.4, 7.4),
    "ambition": (0.2, 0.067, 0.054),
    "tolerance": (0.39, 0.037, 0.129),
    "finish_weight": (0.028, 0.42, 0.158),
    "busy_weight": (0.021, 0.092, 0.544),
    "path_weight": (0.16, 0.385, 0.268),
    "scarcity": (11, 6.2, 8.9),
    "swap_chance": (1, 0.14, 0.114),
    "comfort": (0.5, 0.615, 0.85),
    "strain": (19, 4.9, 3.8),
}


def makespan_tuning(tasks: int) -> MakespanTuning:
    """Interpolates between the tuned sizes, on logarithmic scales."""
    size, sizes = np.log(tasks), np.log(TUNED_SIZES)
    logs = {name: np.interp(size, sizes, np.log(values)) for name, values in TUNED.items()}
    return MakespanTuning(**{name: float(np.exp(log)) for name, log in logs.items()})
