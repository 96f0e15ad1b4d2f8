"""Plays a batch of episodes to their end."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import Player, Turn
from muster.worlds.world import World

Item = TypeVar("Item")


@dataclass(frozen=True)
class Played:
    returns: Array  # [B] the first team's total reward
    calls: Array  # [B] the number of decisions made
    choices: list[Array]  # each episode's actions as (time, robot, row), if they were recorded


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


def stoppable(player: Callable[[World], Player], is_abandoned: Callable[[], bool]) -> Callable[[World], Player]:
    """Wraps a factory of players, so that each raises `CancelledError` at its next turn once `is_abandoned`."""

    def for_world(world: World) -> Player:
        act = player(world)

        def act_if_wanted(turn: Turn) -> Array:
            if is_abandoned():
                raise CancelledError
            return act(turn)

        return act_if_wanted

    return for_world


def side_by_side(
    solve: Callable[[Callable[[World], Player], Array], list[Item]],
    player: Callable[[World], Player],
    batches: list[Array],
    threads: int,
) -> Iterator[Item]:
    """Has `solve` play the batches on threads, and yields the results in order.

    When the caller stops iterating, the threads stop at their next turn.
    """
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads)
    try:
        for results in pool.map(partial(solve, stoppable(player, abandoned.is_set)), batches):
            yield from results
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
