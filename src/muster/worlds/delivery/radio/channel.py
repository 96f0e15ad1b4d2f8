"""Decides which messages arrive.

Each draw depends only on the episode's seed, the link and the step, so all methods meet the same radio.
"""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, inner, scramble

BLACKOUT, LOSS, GATE = range(1, 4)  # the purposes of random draws


@inner
def luck(episode: Record, purpose: int, robot: int, other: int) -> float:
    """Returns a random number in [0, 1) for this purpose, link and step."""
    link = scramble(np.uint64(episode.noise_seed << 32 | robot << 16 | other))
    return (scramble(link + np.uint64(episode.step << 2 | purpose)) >> np.uint64(11)) * 2.0**-53


@inner
def draw_blackouts(episode: Record, channel: Record, cut_off: Array) -> None:
    """Updates who is cut off. Each robot follows a Markov chain with two states, the Gilbert-Elliott model."""
    share = channel.blackout_share
    for robot in range(episode.robots if share else 0):
        chance = share
        if episode.step and share < 1:
            chance = 1 - 1 / channel.blackout_steps if cut_off[robot] else share / (1 - share) / channel.blackout_steps
        cut_off[robot] = luck(episode, BLACKOUT, robot, 0) < chance


@inner
def arrives(episode: Record, channel: Record, head: Record, sender: int, listener: int, place: Record) -> bool:
    """Returns whether a message reaches a listener at `place`, given that the listener is not cut off."""
    if (head.x - place.x) ** 2 + (head.y - place.y) ** 2 > channel.range**2:
        return False
    return channel.loss == 0 or luck(episode, LOSS, sender, listener) >= channel.loss
