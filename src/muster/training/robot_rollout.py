"""Collects experience for each robot, from one of its own decisions to its next.

IPPO learns this way, and so does MAPPO where each robot has a reward of its own.
"""

from typing import Any, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.runs.trainer_configs import MappoConfig
from muster.training.log import Log
from muster.training.rollout import Collector, Experience
from muster.training.samples import join
from muster.worlds.contract import Turn, select


class Valued(NamedTuple):
    """The critic's inputs and values for the decisions of one turn."""

    episode: Array
    robot: Array
    tables: Any  # the observations for IPPO's critic, and otherwise the states
    memory: Array
    values: Array


class Passage(NamedTuple):
    """What followed a turn, in each episode."""

    rewards: Array  # [episodes, robots]
    elapsed: Array
    ended: Array
    is_cut: Array  # whether it hit the time limit under `bootstrap`, so that its future is unknown


class ChainCollector(Collector):
    def experience(self, settings: MappoConfig, log: Log) -> Experience:
        """Plays the turns of one update, and computes each decision's return.

        A robot's last decision is left out unless its episode ends. Its value only completes the returns before it.
        """
        world, decisions, valued, passages = self.world, [], [], []
        for turn_number in range(settings.turns):
            valued.append(self._value(world.turn))
            actions, made = self.decide(world.turn, turn_number)
            decisions.append(made)
            turn = self.step(actions)
            ended = turn.terminated | turn.truncated
            self.finish(turn, ended, log)
            self.critic_memory[ended] = 0
            rewards = turn.rewards_of(np.zeros(world.layout.robots, int))
            passages.append(Passage(rewards, turn.elapsed, ended, turn.truncated & self.bootstrap))
        advantages, is_closed = chained_advantages(valued, passages, settings)
        kept, made, seen = np.flatnonzero(is_closed), join(decisions), join(valued)
        if not len(kept):
            raise InputError(f"no robot decides twice in {settings.turns} turns; raise `mappo.turns`")
        made, seen = select(made, kept), select(seen, kept)
        returns = seen.values + advantages[kept]
        made = made._replace(source=np.arange(len(kept)))
        return Experience(made, len(is_closed), seen.tables, seen.memory, made.owner, seen.values, returns)

    def _value(self, turn: Turn) -> Valued:
        who, tables = (turn.episode, turn.robot), turn.observation
        if self.policy.config.critic != "observation":
            state = select(self.world.state(), turn.episode)
            tables = state._replace(focal=np.arange(self.world.layout.robots) == turn.robot[:, None])
        memory = self.critic_memory[who]
        values, self.critic_memory[who] = self.policy.get_values(tables, memory)
        return Valued(*who, tables, memory, values)


def chained_advantages(valued: list[Valued], passages: list[Passage], settings: MappoConfig) -> tuple[Array, Array]:
    """Returns GAE along each robot's own decisions, and whether the rollout shows what each decision led to.

    A[d] = R[d] + discount[d] * (V[next] + trace[d] * A[next]) - V[d], where R adds up the discounted rewards until
    the robot's next decision.
    """
    # Going backward, `onward` is each robot's R + discount * V[next], and `carried` its discount * trace * A[next].
    everyone = passages[0].rewards.shape
    onward, carried, is_closed = np.zeros(everyone), np.zeros(everyone), np.zeros(everyone, bool)
    advantages, closed = [], []
    for turn, passage in zip(valued[::-1], passages[::-1]):
        length = passage.elapsed if settings.discount_per == "time" else np.ones_like(passage.elapsed)
        discount = np.where(passage.ended, 0, settings.discount**length)[:, None]
        onward = passage.rewards + discount * onward
        carried = discount * (settings.gae_lambda**length)[:, None] * carried
        is_closed[passage.ended] = ~passage.is_cut[passage.ended, None]
        who = turn.episode, turn.robot
        closed.append(is_closed[who])
        advantages.append(np.where(is_closed[who], onward[who] + carried[who] - turn.values, 0))
        onward[who], carried[who], is_closed[who] = turn.values, advantages[-1], True
    return np.concatenate(advantages[::-1]), np.concatenate(closed[::-1])
