"""The settings with which `search/` and `ordering/` steer toward a short makespan. benchmarks/tune_search.py tunes them
for three sizes of problem.
"""

import numpy as np

from muster.kernels.structs import Struct

TUNED_SIZES = (20, 50, 200)  # the numbers of tasks that the values in `TUNED` are for


class MakespanTuning(Struct):
    """The settings for one size of problem. Times are in units of a typical task."""

    first_temperature: float
    last_temperature: float
    most_removed: float  # the limit on how many tasks a ruin removes
    from_critical: float  # the chance that a ruin starts on a longest path
    overrun: float  # the price of time past the makespan, relative to that of the busiest robot's time
    slack: float  # the price of slack that a member loses by waiting for its team, relative to that of its time
    noise: float  # the size of the random term in an offer's price
    anchors: float  # how many offers to build a team around
    ambition: float  # how far before the current makespan an insertion's deadline may lie
    tolerance: float  # how far a half-rebuilt plan may be beyond acceptance before it is dropped
    finish_weight: float  # the weight of the robots' mean finish time, relative to the makespan
    busy_weight: float  # the weight of the robots' mean busy time
    path_weight: float  # the weight of the mean longest path through a task
    scarcity: float  # how sharply a species' price follows how busy it is
    swap_chance: float
    comfort: float  # the margin before the makespan within which a path is penalised when twins swap
    strain: float  # the weight of that penalty, which grows with the square of the excess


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
