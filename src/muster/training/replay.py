"""Transitions, and a replay buffer of them, for trainers that learn off-policy."""

from typing import Any, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.worlds.contract import Observation, State, Turn, select
from muster.worlds.world import World

MOST_BYTES = 8 * 2**30


class Transitions(NamedTuple):
    """N turns, each of one episode, with the D decisions that were made in them and with what followed."""

    state: State  # [N]
    observation: Observation  # [D]
    actions: Array  # [D] the rows that were chosen
    turn: Array  # [D] which of the N turns each decision belongs to
    reward: Array  # [N] the team's, discounted and summed until the next state
    discount: Array  # [N] of the next state's value. It is 0 where the episode has ended.
    next_state: State  # [N]
    next_observation: Observation  # [D'] of those who decide in the next states
    next_turn: Array  # [D']


class Replay:
    """Steps a world, and keeps its latest `capacity` decisions. Reset the world with `restart=True` first."""

    def __init__(self, world: World, capacity: int = 50_000) -> None:
        if not world.restarts:
            raise InputError("a replay needs episodes that restart; call `world.reset(restart=True)` first")
        capacity = int(capacity)
        if capacity < (least := 2 * max(world.batch, len(world.turn.robot))):
            raise InputError(f"capacity: found {capacity}; two turns of this world take {least} decisions")
        self.world, self.capacity = world, capacity
        observation, state = world.turn.observation, world.state()
        if (size := capacity * sum(table[:1].nbytes for table in (*observation, *state))) > MOST_BYTES:
            raise InputError(f"{capacity:,} decisions would take {size / 2**30:.0f} GB; the limit is 8")
        # Two rings: one of decisions, and one of turns [rows, episodes].
        self._rows = capacity // world.batch
        turns = self._rows, world.batch
        self._observations: Any = Observation(*(_ring((capacity,), table) for table in observation))
        self._actions = np.zeros(capacity, np.int64)
        self._states: Any = State(*(_ring(turns, table) for table in state))
        self._rewards, self._elapsed, self._has_ended = np.zeros(turns), np.zeros(turns), np.zeros(turns, bool)
        self._first_decision, self._deciders = np.zeros(turns, np.int64), np.zeros(turns, np.int64)
        self._oldest = self._turns = self._decisions = 0  # counted from the start

    def __len__(self) -> int:
        """The turns that it holds, over all episodes."""
        return (self._turns - self._oldest) * self.world.batch

    def step(self, actions: Array) -> Turn:
        """As `World.step`."""
        world, before, row = self.world, self.world.turn, self._turns % self._rows
        if 2 * len(before.robot) > self.capacity:
            raise InputError(f"capacity: found {self.capacity}; one turn has {len(before.robot)} decisions")
        state, sunk = world.state(), world.sunk_costs()
        turn = world.step(actions)
        places = (self._decisions + np.arange(len(actions))) % self.capacity
        for ring, table in zip((*self._observations, self._actions), (*before.observation, actions)):
            ring[places] = table
        for ring, table in zip(self._states, state):
            ring[row] = table
        self._deciders[row] = np.bincount(before.episode, minlength=world.batch)
        self._first_decision[row] = self._decisions + self._deciders[row].cumsum() - self._deciders[row]
        self._rewards[row], self._elapsed[row] = turn.reward[:, 0] + sunk, turn.elapsed
        self._has_ended[row] = turn.terminated | turn.truncated
        self._turns, self._decisions = self._turns + 1, self._decisions + len(actions)
        self._oldest = max(self._oldest, self._turns - self._rows)
        while self._first_decision[self._oldest % self._rows, 0] < self._decisions - self.capacity:
            self._oldest += 1
        return turn

    def can_sample(self, n_steps: int = 1) -> bool:
        return self._turns - self._oldest > n_steps

    def sample(
        self, count: int, random: np.random.Generator, *, n_steps: int = 1, discount: float = 1.0
    ) -> Transitions:
        """The next state lies `n_steps` turns on. The `discount` is for each unit of time, and not for each turn."""
        if n_steps < 1 or not self.can_sample(n_steps):
            held = self._turns - self._oldest
            raise InputError(f"n_steps: found {n_steps}; it must be at least 1, and below the {held} turns held")
        if count < 1 or not 0 <= discount <= 1:
            raise InputError(f"found the count {count} and the discount {discount}; expected 1 or more, and 0 to 1")
        first = random.integers(self._oldest, self._turns - n_steps, count)
        episodes = random.integers(self.world.batch, size=count)
        spans = (first[:, None] + np.arange(n_steps)) % self._rows, episodes[:, None]
        worth = np.cumprod(discount ** self._elapsed[spans] * ~self._has_ended[spans], 1)
        rewards = self._rewards[spans]
        reward = rewards[:, 0] + (rewards[:, 1:] * worth[:, :-1]).sum(1)
        now, then = (first % self._rows, episodes), ((first + n_steps) % self._rows, episodes)
        (decisions, turn), (next_decisions, next_turn) = self._decisions_in(now), self._decisions_in(then)
        return Transitions(
            state=select(self._states, now),
            observation=select(self._observations, decisions),
            actions=self._actions[decisions],
            turn=turn,
            reward=reward,
            discount=worth[:, -1],
            next_state=select(self._states, then),
            next_observation=select(self._observations, next_decisions),
            next_turn=next_turn,
        )

    def _decisions_in(self, turns: tuple[Array, Array]) -> tuple[Array, Array]:
        """Their places in the ring, and the turn of each."""
        counts = self._deciders[turns]
        turn = np.arange(len(counts)).repeat(counts)
        within = np.arange(len(turn)) - (counts.cumsum() - counts)[turn]
        return (self._first_decision[turns][turn] + within) % self.capacity, turn


def _ring(shape: tuple[int, ...], table: Array) -> Array:
    return np.zeros((*shape, *table.shape[1:]), table.dtype)
