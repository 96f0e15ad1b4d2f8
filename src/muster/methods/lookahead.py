"""`lookahead`: tries a rule's or a policy's favourite choices on copies of the world, and takes what ends best."""

import math
import time
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.files.errors import InputError
from muster.methods.options import LookaheadOptions
from muster.methods.players import TurnByTurn
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Player, Turn
from muster.worlds.source import Family
from muster.worlds.world import World

LOOKAHEAD = "lookahead"
CANDIDATES = 12


class Lookahead(TurnByTurn):
    """Each copy forgets the future, takes one candidate, and is then played to its end by the base method.

    The best of many inexact rollouts is mostly luck, so a candidate must win by the error times the base's doubt of it.
    """

    options: LookaheadOptions

    def __init__(self, base: TurnByTurn, label: str, options: LookaheadOptions) -> None:
        self.base, self.label, self.options = base, label, options
        self.needs, self.cadence, self.memory_width = base.needs, base.cadence, base.memory_width
        self.files, self.samples = base.files, base.samples

    def player(self, world: World, memory: Array | None = None) -> Player:
        """Once its seconds are spent, it plays as the base method does."""
        until = time.perf_counter() + world.batch / self.samples * (self.options.seconds or math.inf)
        return partial(self.choose, world, memory=self.blank_memory(world) if memory is None else memory, until=until)

    def choose(self, world: World, turn: Turn, memory: Array, until: float = math.inf) -> Array:
        if time.perf_counter() > until:
            return self.base.act(world, turn, memory)
        favourites, doubts = self.base.favourites(world, turn, memory, CANDIDATES)
        actions, (deciders, places) = favourites[:, 0].copy(), np.nonzero(favourites[:, 1:] >= 0)
        if not len(deciders):
            return actions
        # Each episode is first played with no change. Where several robots decide at once, one may change its choice.
        unchanged = deciders[np.unique(turn.episode[deciders], return_index=True)[1]]
        deciders, places = np.r_[unchanged, deciders], np.r_[np.zeros_like(unchanged), places + 1]
        rows = favourites[deciders, places]
        episodes, choices = turn.episode[deciders], np.zeros(turn.active.shape, np.int64)
        choices[turn.episode, turn.robot] = actions
        choices = choices[episodes]
        choices[np.arange(len(rows)), turn.robot[deciders]] = rows

        copies = world.fork(episodes, foresight=False)
        returns = self._returns(copies, choices, memory[episodes], until)
        soonest_end = np.full(world.batch, np.inf)
        np.minimum.at(soonest_end, episodes, copies.clock())
        returns -= world.rollout_error(soonest_end)[episodes] * doubts[deciders, places]
        best = np.full(world.batch, -np.inf)
        np.maximum.at(best, episodes, returns)
        good = np.flatnonzero(returns >= best[episodes] - TOLERANCE)
        winners = good[np.unique(episodes[good], return_index=True)[1]]
        actions[deciders[winners]] = rows[winners]
        return actions

    def _returns(self, copies: World, choices: Array, memory: Array, until: float) -> Array:
        """Takes the first row of each robot in each copy. If the time runs out, all tie."""
        turn = copies.step(choices[copies.turn.episode, copies.turn.robot])
        returns = turn.reward[:, 0].copy()
        while len(turn.episode):
            if time.perf_counter() > until:
                return np.zeros(copies.batch)
            turn = copies.step(self.base.act(copies, turn, memory))
            returns += turn.reward[:, 0]
        return returns

    def warm_up(self, benchmark: Benchmark) -> None:
        self.base.warm_up(benchmark)
        world = benchmark.world(benchmark.part(np.arange(1)), 1, self.needs, self.cadence)
        world.reset()
        world.fork([0], foresight=False)

    def one_thread_each(self) -> AbstractContextManager[None]:
        return self.base.one_thread_each()

    def uses(self, name: str) -> bool:
        return name == "seconds" or self.base.uses(name)

    def settings(self) -> dict[str, Any]:
        return self.base.settings() | {
            "base": self.base.label,
            "candidates": CANDIDATES,
            "seconds": self.options.seconds,
        }

    def require_fit(self, benchmark: Benchmark) -> None:
        if benchmark.source.contested:
            raise InputError(f"{self.label} cannot play against a rival fleet, whose targets its rollouts would reveal")
        drawn_from = benchmark.source.scenarios
        if any(
            getattr(each, "communication_range", None)
            for each in ([drawn_from] if isinstance(drawn_from, Family) else drawn_from)
        ):
            raise InputError(f"{self.label} cannot honour `communication_range`: its rollouts would reveal every robot")
        self.base.require_fit(benchmark)
