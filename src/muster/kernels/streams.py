"""Random streams, as arrays of uint64 keys."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import mix_keys


def mix(keys: Array, salt: Array | int) -> Array:
    """Returns new keys that look independent of the old ones, by the SplitMix64 finaliser."""
    return mix_keys(keys, np.array(salt, np.uint64, ndmin=1))


def to_unit_interval(keys: Array) -> Array:
    return (keys >> 11) * 2.0**-53
