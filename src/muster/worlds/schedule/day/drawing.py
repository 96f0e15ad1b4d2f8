"""Random numbers and places for the days that are drawn."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, routine, uniform
from muster.worlds.schedule.day.tables import DayEpisode


@inner
def rounded(value: float) -> float:
    return np.floor(100 * value + 0.5) / 100


@routine
def normal(stream: Array) -> float:
    return np.sqrt(-2 * np.log(1 - uniform(stream))) * np.cos(2 * np.pi * uniform(stream))


@routine
def put_near(day: DayEpisode, spot: int, place: Array, spread: float, stream: Array) -> None:
    """Puts a spot at a place, with normal noise whose standard deviation is `spread`."""
    day.spots[day.index, spot].x = rounded(place[0] + spread * normal(stream))
    day.spots[day.index, spot].y = rounded(place[1] + spread * normal(stream))
