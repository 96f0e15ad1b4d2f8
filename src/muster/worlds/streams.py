"""Random streams. Each episode's is derived from (seed, split, episode number) alone."""

from typing import Literal, get_args

import numpy as np

from muster.worlds.compiled import mix_keys
from muster.worlds.contract import Array

Split = Literal["train", "validation", "test"]
TEST_SEED = 40_000


def mix(keys: Array, salt: Array | int) -> Array:
    """New keys that look independent of the old ones, by the SplitMix64 finaliser."""
    return mix_keys(keys, np.array(salt, np.uint64, ndmin=1))


def episode_keys(seed: int, split: Split, numbers: Array) -> Array:
    root = mix(np.zeros(1, np.uint64), seed)
    return mix(mix(root, get_args(Split).index(split)), numbers)


def to_unit_interval(keys: Array) -> Array:
    return (keys >> 11) * 2.0**-53
