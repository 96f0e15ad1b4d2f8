"""Collects MAPPO's experience from games in which the other team is drawn from a pool."""

from collections.abc import Mapping

import numpy as np

from muster.arithmetic import Array
from muster.evaluation.contest import scores
from muster.kernels.streams import to_unit_interval
from muster.methods.players import TurnByTurn
from muster.policies.policy import Policy
from muster.selfplay.samplers import Pool
from muster.training.log import Log
from muster.training.ranks import Ranks
from muster.training.rollout import Collector
from muster.training.samples import Decisions
from muster.worlds.contract import Turn, select
from muster.worlds.rules import sample
from muster.worlds.source import OPPONENT_STREAM
from muster.worlds.world import World


class RivalCollector(Collector):
    """Has the learner play the side that `world.sides()` names. `opponents` has a method for each entry of the pool."""

    def __init__(
        self, world: World, policy: Policy, ranks: Ranks, bootstrap: bool, pool: Pool, opponents: list[TurnByTurn]
    ) -> None:
        super().__init__(world, policy, ranks, bootstrap)
        self.pool, self.opponents = pool, opponents
        widest = max(opponent.memory_width for opponent in opponents)
        self.rival_memory = np.zeros((world.batch, world.layout.robots, widest), np.float32)
        self.drawn = self._draw(world.numbers)

    def _draw(self, numbers: Array) -> Array:
        luck = to_unit_interval(self.world.source.keys(numbers, OPPONENT_STREAM))
        return sample(self.pool.probabilities()[None], luck)

    def decide(self, turn: Turn, number: int) -> tuple[Array, Decisions]:
        self.sides = self.world.sides()
        mine = turn.team == self.sides[turn.episode]
        actions, deciders = np.zeros(len(mine), np.int64), np.where(mine, -1, self.drawn[turn.episode])
        # A network cannot take an empty batch. If none of its robots decides, it answers for a rival, and is ignored.
        asked = np.flatnonzero(mine) if mine.any() else np.arange(1)
        actions[asked], made = super().decide(turn.part(asked), number)
        for index in np.unique(deciders[~mine]):
            own, opponent = np.flatnonzero(deciders == index), self.opponents[index]
            actions[own] = opponent.act(self.world, turn.part(own), self.rival_memory[..., : opponent.memory_width])
        return actions, made if mine.any() else select(made, slice(0))

    def finish(self, turn: Turn, ended: Array, log: Log) -> None:
        super().finish(turn, ended, log)
        if not ended.any():
            return
        first = scores(*map(self.world.last_metrics.__getitem__, self.world.tallies))
        earned = np.where(self.sides[ended], 1 - first, first)
        for opponent, score in zip(self.drawn[ended].tolist(), earned.tolist()):
            self.pool.record(opponent, score)
        log.note_episodes({"score": earned})
        self.rival_memory[ended], self.drawn[ended] = 0, self._draw(self.world.numbers[ended])

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | {"rivals/drawn": self.drawn.copy(), "rivals/memory": self.rival_memory.copy()}

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        super().load_arrays(arrays)
        self.drawn[:], self.rival_memory[...] = arrays["rivals/drawn"], arrays["rivals/memory"]
