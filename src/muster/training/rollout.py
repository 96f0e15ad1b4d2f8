"""Collects MAPPO's experience: a fixed number of turns of episodes that restart by themselves."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.policies.policy import Policy
from muster.runs.checkpoint import section, sections
from muster.training.ranks import Ranks
from muster.training.samples import Decisions, join, owners
from muster.training.trainer import Log
from muster.worlds.contract import State, Turn
from muster.worlds.world import World


class Turns(NamedTuple):
    """What the critic saw and what followed, flattened from [turns, episodes]."""

    state: Any
    memory: Array
    owner: Array
    values: Array
    next_values: Array  # of the state that the turn led to, before any restart; 0 if that is final
    rewards: Array
    elapsed: Array
    ended: Array


class Collector:
    def __init__(self, world: World, policy: Policy, ranks: Ranks, bootstrap: bool) -> None:
        self.world, self.policy, self.bootstrap = world, policy, bootstrap
        self.valuer = policy  # whose critic values the states
        self.latest: tuple[Any, Any] = None, None
        first = np.arange(world.batch) + ranks.rank * world.batch
        world.reset(first, restart=True, stride=ranks.size * world.batch)
        robots = world.batch, world.layout.robots
        self.actor_memory = np.zeros((*robots, policy.actor.memory_width), np.float32)
        self.critic_memory = np.zeros((*robots, policy.critic.memory_width), np.float32)

    def collect(self, turns: int, log: Log) -> tuple[Decisions, Turns]:
        """The result is valid until the next call, which overwrites it."""
        world, everyone = self.world, np.arange(self.world.batch)
        decisions, steps = [], []
        state = world.state()
        values, remembered = self._value(state, everyone)
        for number in range(turns):
            # The critic's memory is that of the episode's first deciding robot.
            focal = everyone, state.focal.argmax(1)
            seen = (state, self.critic_memory[focal], owners(world.numbers, *focal, world.layout.robots), values)
            self.critic_memory[focal] = remembered
            actions, made = self.decide(world.turn, number)
            decisions.append(made)
            sides = world.sides()
            turn = world.step(actions)

            ended, final_values = turn.terminated | turn.truncated, np.zeros(world.batch)
            if self.bootstrap and (last_state := world.last_state):
                final_values[ended] = self._value(last_state, np.flatnonzero(ended))[0] * turn.truncated[ended]
            self.finish(turn, ended, log)
            state = world.state()
            values, remembered = self._value(state, everyone)
            rewards = turn.reward[everyone, sides]
            steps.append(Turns(*seen, np.where(ended, final_values, values), rewards, turn.elapsed, ended))
        self.latest = join(decisions, self.latest[0]), join(steps, self.latest[1])
        return self.latest

    def decide(self, turn: Turn, number: int) -> tuple[Array, Decisions]:
        """Everyone's actions in turn `number`, and those decisions that are to be learned from."""
        who = turn.episode, turn.robot
        memory = self.actor_memory[who]
        seen = self.policy.layout.columns.taken_from(self.world.columns, turn.observation)
        actions, outcomes, log_probs, self.actor_memory[who] = self.policy.get_actions(seen, turn.luck, memory)
        owner = owners(self.world.numbers, *who, self.world.layout.robots)
        return actions, Decisions(seen, memory, outcomes, log_probs, owner, number * self.world.batch + turn.episode)

    def finish(self, turn: Turn, ended: Array, log: Log) -> None:
        """Closes the books of the episodes that have just ended."""
        self.actor_memory[ended] = self.critic_memory[ended] = 0
        log.note_episodes(self.world.last_metrics)

    def _value(self, state: State, episodes: Array) -> tuple[Array, Array]:
        return self.valuer.get_values(state, self.critic_memory[episodes, state.focal.argmax(1)])

    def arrays(self) -> dict[str, Array]:
        memory = {"actor": self.actor_memory.copy(), "critic": self.critic_memory.copy()}
        return sections({"world": self.world.snapshot(), "memory": memory})

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        self.world.restore(section(arrays, "world"))
        self.actor_memory[...], self.critic_memory[...] = arrays["memory/actor"], arrays["memory/critic"]
