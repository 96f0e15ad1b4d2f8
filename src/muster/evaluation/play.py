"""Plays a batch of episodes to their end."""

from dataclasses import dataclass

import numpy as np

from muster.worlds.contract import Array, Player
from muster.worlds.world import World


@dataclass(frozen=True)
class Played:
    returns: Array  # [B] the first team's total reward
    calls: Array  # [B] decisions made
    choices: list[Array]  # when recorded, each episode's (time, robot, row) for each action


def play(world: World, player: Player, numbers: Array, *, record: bool = False) -> Played:
    turn = world.reset(numbers)
    returns, log = np.zeros(world.batch), [np.zeros((0, 4), np.int64)]
    calls = np.zeros(world.batch, np.int64)
    while len(turn.episode):
        actions = player(turn)
        calls += np.bincount(turn.episode, minlength=world.batch)
        if record:
            log.append(np.stack([turn.episode, world.clock()[turn.episode], turn.robot, actions], 1))
        turn = world.step(actions)
        returns += turn.reward[:, 0]
    entries = np.concatenate(log)
    entries = entries[entries[:, 0].argsort(kind="stable")]
    return Played(returns, calls, np.split(entries[:, 1:], entries[:, 0].searchsorted(np.arange(1, world.batch))))
