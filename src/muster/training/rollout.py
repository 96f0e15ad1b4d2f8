"""Collects MAPPO's experience: a fixed number of turns of episodes that restart by themselves."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from itertools import count, pairwise
from typing import Any, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.policies.policy import Policy
from muster.runs.checkpoint import section, sections
from muster.training.critic_thread import AT_ONCE
from muster.training.log import Log
from muster.training.ranks import Ranks
from muster.training.samples import Decisions, join, owners
from muster.worlds.contract import State, Turn
from muster.worlds.rules import RANDOM
from muster.worlds.world import World

RESTART_STRIDE = 2**40  # the stride of restarts under `whole_episodes`, which keeps them clear of later updates


class Turns(NamedTuple):
    """What the critic saw and what followed, flattened from [turns, episodes]."""

    state: Any
    memory: Array
    owner: Array
    values: Array
    next_values: Array  # the value of the state that the turn led to, before any restart; 0 if that is final
    rewards: Array
    elapsed: Array
    ended: Array


class Experience(NamedTuple):
    """What an update learns from. Each decision's `source` is the row of what the critic saw for it."""

    decisions: Decisions
    made: int  # the number of decisions that were made, which may be more than are learned from
    seen: Any  # the states or observations that the critic saw
    memory: Array
    owner: Array
    values: Array
    returns: Array


class Ending(NamedTuple):
    ended: Array
    truncated: Array
    last_state: State | None  # the final state of the episodes that ended, only under `bootstrap`


class ValuedStates(NamedTuple):
    """The critic's inputs and values for the states of one turn."""

    state: State
    memory: Array
    owner: Array
    values: Array
    values_before_restart: Array


class Collector:
    """Plays a batch of episodes with the policy, and keeps them going from one update to the next."""

    def __init__(self, world: World, policy: Policy, ranks: Ranks, bootstrap: bool) -> None:
        self.world, self.policy, self.bootstrap = world, policy, bootstrap
        self.value_policy = policy  # the policy whose critic values the states
        self.after_a_turn: Callable[[int], None] = lambda number: None  # a hook that gets each turn's number
        self.latest: tuple[Any, Any] = None, None
        first = np.arange(world.batch) + ranks.rank * world.batch
        world.reset(first, restart=True, stride=ranks.size * world.batch)
        robots = world.batch, world.layout.robots
        self.actor_memory = np.zeros((*robots, policy.actor.memory_width), np.float32)
        self.critic_memory = np.zeros((*robots, policy.critic.memory_width), np.float32)

    def stagger(self, random: np.random.Generator) -> None:
        """Moves each episode to a random turn of a random play, so that an update sees all phases of an episode."""
        world, running = self.world, np.ones(self.world.batch, bool)
        kept = world.snapshot()
        for turns in count(2):
            turn = world.step(RANDOM.act(world, world.turn))
            running &= ~(turn.terminated | turn.truncated)
            if not running.any():
                break
            # Reservoir sampling: each turn so far is as likely to be the one that is kept.
            chosen = running & (random.random(world.batch) < 1 / turns)
            for name, array in world.snapshot().items() if chosen.any() else ():
                kept[name][chosen] = array[chosen]
        world.restore(kept)

    def start_anew(self, update: int, ranks: Ranks) -> None:
        """Starts episodes that no other update plays. One that ends early restarts with a number far beyond these."""
        first = ((update - 1) * ranks.size + ranks.rank) * self.world.batch
        self.world.reset(first + np.arange(self.world.batch), restart=True, stride=RESTART_STRIDE)
        self.actor_memory[:] = self.critic_memory[:] = 0

    def collect(
        self, turns: int, log: Log, critic_executor: Executor = AT_ONCE, *, once: bool = False
    ) -> tuple[Decisions, Turns]:
        """Plays `turns` turns, while the critic values the states on the given executor.

        The next call overwrites the result. With `once`, it stops early when an episode has ended in every slot.
        """
        world, everyone = self.world, np.arange(self.world.batch)
        decisions, outcomes, has_ended = [], [], np.zeros(world.batch, bool)
        views = [critic_executor.submit(self._view, world.state(), world.numbers.copy(), None, moving_on=True)]
        for number in range(turns):
            actions, made = self.decide(world.turn, number)
            decisions.append(made)
            sides = world.sides()
            turn = self.step(actions)
            self.after_a_turn(number)

            if turn.robot_reward is not None:
                raise InputError("a reward for each robot must come at every step from the first, and not in a league")
            ended = turn.terminated | turn.truncated
            self.finish(turn, ended, log)
            outcomes.append((turn.reward[everyone, sides], turn.elapsed, ended))
            ending = Ending(ended, turn.truncated, world.last_state if self.bootstrap else None)
            views.append(
                critic_executor.submit(self._view, world.state(), world.numbers.copy(), ending, number < turns - 1)
            )
            has_ended |= ended
            if once and has_ended.all():
                break
        steps = [
            Turns(view.state, view.memory, view.owner, view.values, following.values_before_restart, *outcome)
            for (view, following), outcome in zip(pairwise(view.result() for view in views), outcomes)
        ]
        self.latest = join(decisions, self.latest[0]), join(steps, self.latest[1])
        return self.latest

    def _view(self, state: State, numbers: Array, ending: Ending | None, moving_on: bool) -> ValuedStates:
        """Values the state that a turn led to. Unless it is `moving_on`, the next rollout will value it again."""
        ended, final_values = np.zeros(len(numbers), bool) if ending is None else ending.ended, np.zeros(len(numbers))
        if ending and (last := ending.last_state):
            memory = self.critic_memory[np.flatnonzero(ended), last.focal.argmax(1)]
            final_values[ended] = self.value_policy.get_values(last, memory)[0] * ending.truncated[ended]
        self.critic_memory[ended] = 0
        # The critic's memory is that of the episode's first deciding robot.
        focal = np.arange(len(numbers)), state.focal.argmax(1)
        memory = self.critic_memory[focal]
        values, remembered = self.value_policy.get_values(state, memory)
        if moving_on:
            self.critic_memory[focal] = remembered
        owner = owners(numbers, *focal, self.world.layout.robots)
        return ValuedStates(state, memory, owner, values, np.where(ended, final_values, values))

    def decide(self, turn: Turn, number: int) -> tuple[Array, Decisions]:
        """Returns all actions of turn `number`, and those of the decisions that are to be learned from."""
        who = turn.episode, turn.robot
        memory = self.actor_memory[who]
        seen = self.policy.layout.columns.taken_from(self.world.columns, turn.observation)
        actions, outcomes, log_probs, self.actor_memory[who] = self.policy.get_actions(seen, turn.luck, memory)
        owner = owners(self.world.numbers, *who, self.world.layout.robots)
        return actions, Decisions(seen, memory, outcomes, log_probs, owner, number * self.world.batch + turn.episode)

    def step(self, actions: Array) -> Turn:
        """Steps the world, and takes the sunk costs out of the reward, since they would drown all other rewards."""
        sunk = self.world.sunk_costs()
        turn = self.world.step(actions)
        return replace(turn, reward=turn.reward + sunk[:, None]) if sunk.any() else turn

    def finish(self, turn: Turn, ended: Array, log: Log) -> None:
        """Logs a turn, and clears the actor's memory in the episodes that have just ended."""
        self.actor_memory[ended] = 0
        log.steps += turn.elapsed.sum()
        log.note_episodes(self.world.last_metrics)

    def arrays(self) -> dict[str, Array]:
        memory = {"actor": self.actor_memory.copy(), "critic": self.critic_memory.copy()}
        return sections({"world": self.world.snapshot(), "memory": memory})

    def load_arrays(self, arrays: Mapping[str, Array]) -> None:
        self.world.restore(section(arrays, "world"))
        self.actor_memory[...], self.critic_memory[...] = arrays["memory/actor"], arrays["memory/critic"]
