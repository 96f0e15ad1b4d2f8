"""Which spots two robots cannot hold at once: one and the same, those of a zone, and those that are too close."""

from functools import lru_cache
from itertools import permutations

import numpy as np
from scipy.spatial import KDTree

from muster.arithmetic import Array
from muster.planning.traffic.bookings import IN_ITS_ZONE, ITSELF, NEAR
from muster.problems.schedule.lanes.network import Network

ROUNDING = 1e-10  # a tolerance, so that robots whose radii add up to a gap just fit


@lru_cache(4)
def near_spots(network: Network, reach: float) -> tuple[Array, Array]:
    """Returns the arrays `near` and `near_from` of `Bookings`. `reach` is twice the largest radius."""
    count = len(network.names) + len(network.roads)
    zones: dict[str, set[int]] = {}
    for lane, road in zip(network.layout.lanes, network.road_of_lane.tolist()):
        if lane.zone:
            zones.setdefault(lane.zone, set()).add(len(network.names) + road)
    mates = np.array([pair for spots in zones.values() for pair in permutations(spots, 2)], int).reshape(-1, 2)
    close, gaps = _close_pairs(network, reach) if reach else (mates[:0], np.zeros(0))
    pairs = np.r_[np.arange(count).repeat(2).reshape(-1, 2), mates, close, close[:, ::-1]]
    near = np.zeros(len(pairs), NEAR)
    near["spot"], near["gap"] = pairs[:, 1], np.r_[np.full(count, ITSELF), np.full(len(mates), IN_ITS_ZONE), gaps, gaps]
    order = np.argsort(pairs[:, 0], kind="stable")
    return near[order], np.searchsorted(pairs[order, 0], np.arange(count + 1))


def _close_pairs(network: Network, reach: float) -> tuple[Array, Array]:
    """Returns the pairs of spots closer than `reach`, and their gaps. A node counts as a segment of no length."""
    ends = np.r_[np.arange(len(network.names)).repeat(2).reshape(-1, 2), network.roads]
    a, b = network.points[ends[:, 0]], network.points[ends[:, 1]]
    lengths = np.hypot(*(a - b).T)
    # Of each pair, the longer one finds the other.
    found = KDTree((a + b) / 2).query_ball_point((a + b) / 2, lengths + reach)
    one, other = np.arange(len(ends)).repeat([*map(len, found)]), np.concatenate(found).astype(int)
    is_longer = (lengths[one] > lengths[other]) | ((lengths[one] == lengths[other]) & (one > other))
    levels = np.unique([network.layout.levels.get(name, "") for name in network.names], return_inverse=True)[1][ends]
    is_level = (levels[one][:, :, None] == levels[other][:, None]).any((1, 2))
    one, other = one[is_longer & is_level], other[is_longer & is_level]
    gaps = _gaps(a[one], b[one], a[other], b[other]) + ROUNDING
    return np.c_[one, other][gaps < reach], gaps[gaps < reach]


def _gaps(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Returns the distances between the segments from `a` to `b` and those from `c` to `d`."""

    def side(origin: Array, goal: Array, point: Array) -> Array:
        (x, y), (across, up) = (goal - origin).T, (point - origin).T
        return x * up - y * across

    def away(point: Array, origin: Array, goal: Array) -> Array:
        along = goal - origin
        share = (((point - origin) * along).sum(1) / (along * along).sum(1).clip(min=1e-300)).clip(0, 1)
        return np.hypot(*(point - origin - share[:, None] * along).T)

    cross = (side(a, b, c) * side(a, b, d) < 0) & (side(c, d, a) * side(c, d, b) < 0)
    return np.where(cross, 0.0, np.minimum.reduce([away(a, c, d), away(b, c, d), away(c, a, b), away(d, a, b)]))
