"""`lookahead`: tries a rule's or a policy's top choices on copies of the world, and takes the one that ends best."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.files.errors import InputError
from muster.methods.method import Solved
from muster.methods.options import LookaheadOptions
from muster.methods.players import TurnByTurn
from muster.problems.reading.loading import load_scenarios
from muster.problems.scenario import Scenario
from muster.problems.schedule.rules.future import has_a_future
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Player, Turn
from muster.worlds.source import Family, Source
from muster.worlds.world import World

LOOKAHEAD = "lookahead"
CANDIDATES = 12


class Lookahead(TurnByTurn):
    """A rollout algorithm on top of a base method.

    Each copy of the world forgets the future, takes one candidate, and is then played to its end by the base method.
    The best of many inexact rollouts is mostly luck. So a candidate must win by a margin, which is the rollout's error
    times the base method's log-odds against that candidate.
    """

    options: LookaheadOptions

    def __init__(self, base: TurnByTurn, label: str, options: LookaheadOptions) -> None:
        self.base, self.label, self.options = base, label, options
        self.needs, self.cadence, self.memory_width = base.needs, base.cadence, base.memory_width
        self.files, self.samples = base.files, base.samples

    def player(self, world: World, memory: Array | None = None) -> Player:
        """Returns a player that looks ahead until its seconds are spent, and then plays as the base method does."""
        until = time.perf_counter() + world.batch / self.samples * (self.options.seconds or math.inf)
        return partial(self.choose, world, memory=self.blank_memory(world) if memory is None else memory, until=until)

    def choose(self, world: World, turn: Turn, memory: Array, until: float = math.inf) -> Array:
        if time.perf_counter() > until:
            return self.base.act(world, turn, memory)
        ranked_rows, log_odds = self.base.ranked_rows(world, turn, memory, CANDIDATES)
        actions, (deciders, places) = ranked_rows[:, 0].copy(), np.nonzero(ranked_rows[:, 1:] >= 0)
        if not len(deciders):
            return actions
        # Each episode is first played with no change. Where several robots decide at once, one may change its choice.
        unchanged = deciders[np.unique(turn.episode[deciders], return_index=True)[1]]
        deciders, places = np.r_[unchanged, deciders], np.r_[np.zeros_like(unchanged), places + 1]
        rows = ranked_rows[deciders, places]
        episodes, choices = turn.episode[deciders], np.zeros(turn.active.shape, np.int64)
        choices[turn.episode, turn.robot] = actions
        choices = choices[episodes]
        choices[np.arange(len(rows)), turn.robot[deciders]] = rows

        returns, soonest_end = np.zeros(len(rows)), np.full(world.batch, np.inf)
        for future in range(world.futures):
            copies = world.fork(episodes, seed=future, foresight=False)
            returns += self._returns(copies, choices, memory[episodes], until) / world.futures
            np.minimum.at(soonest_end, episodes, copies.clock())
        returns -= world.rollout_error(soonest_end)[episodes] * log_odds[deciders, places]
        best = np.full(world.batch, -np.inf)
        np.maximum.at(best, episodes, returns)
        good = np.flatnonzero(returns >= best[episodes] - TOLERANCE)
        winners = good[np.unique(episodes[good], return_index=True)[1]]
        actions[deciders[winners]] = rows[winners]
        return actions

    def _returns(self, copies: World, choices: Array, memory: Array, until: float) -> Array:
        """Plays each copy to its end, starting with `choices`, and gives its return. If time runs out, all are 0."""
        turn = copies.step(choices[copies.turn.episode, copies.turn.robot])
        returns = turn.reward[:, 0].copy()
        while len(turn.episode):
            if time.perf_counter() > until:
                return np.zeros(copies.batch)
            turn = copies.step(self.base.act(copies, turn, memory))
            returns += turn.reward[:, 0]
        return returns

    def past_days(self, scenarios: Sequence[Scenario]) -> Source | None:
        """Returns the days that the base policy was trained on, or its family if these scenarios could belong to it."""
        if self.base.origin is None or scenarios[0].world != "schedule":
            return None
        config = self.base.origin.config
        if config.scenarios and Path(config.scenarios).exists():
            names = {scenario.name for scenario in scenarios}
            others = [day for day in load_scenarios(config.scenarios) if day.name not in names and has_a_future(day)]
            return Source(others) if others else None
        family = config.family_settings()
        is_alike = all(each.skills and set(each.skills) <= set(family.vocabulary()[0]) for each in scenarios)
        return Source(type(family)(family=family.family)) if family.has_own_cost and is_alike else None

    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        source = benchmark.source
        if source.past is None and not isinstance(source.scenarios, Family):
            benchmark = replace(benchmark, source=replace(source, past=self.past_days(source.scenarios)))
        return super().solve(benchmark, plans)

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
        if benchmark.source.radios:
            raise InputError(f"{self.label} cannot honour a `radio`: its rollouts would reveal what nobody has heard")
        self.base.require_fit(benchmark)
