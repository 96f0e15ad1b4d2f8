"""Transitions, and a replay buffer of them, for trainers that learn off-policy."""

from typing import Any, NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.worlds.contract import Observation, State, Turn, select
from muster.worlds.world import World

MOST_BYTES = 8 * 2**30


class Transitions(NamedTuple):
    """A minibatch from `Replay.sample`: N turns, the D decisions that were made in them, and what followed.

    Each turn belongs to one episode, and may have several decisions. The states and observations are named tuples of
    NumPy arrays, and the other fields are arrays.

    Attributes:
        state: The critic's view of each turn [N].
        observation: What each deciding robot saw [D].
        actions: The row that each deciding robot chose [D].
        turn: The index of the turn that each decision belongs to [D].
        reward: The team's reward, discounted and summed until the next state [N].
        discount: The factor for the next state's value, which is 0 where the episode has ended [N].
        next_state: The critic's view `n_steps` turns later [N].
        next_observation: What each robot that decides in a next state sees [D'].
        next_turn: The index of the turn that each of those decisions follows [D'].
    """

    state: State
    observation: Observation
    actions: Array
    turn: Array
    reward: Array
    discount: Array
    next_state: State
    next_observation: Observation
    next_turn: Array


class Replay:
    """A replay buffer for off-policy learning. It steps a world, and keeps the latest decisions.

    Args:
        world: The world to step. Call `world.reset(restart=True)` first.
        capacity: The number of decisions to keep.
    """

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
        # There are two ring buffers: one of decisions, and one of turns [rows, episodes].
        self._rows = capacity // world.batch
        turns = self._rows, world.batch
        self._observations: Any = Observation(*(_ring((capacity,), table) for table in observation))
        self._actions = np.zeros(capacity, np.int64)
        self._states: Any = State(*(_ring(turns, table) for table in state))
        self._rewards, self._elapsed, self._has_ended = np.zeros(turns), np.zeros(turns), np.zeros(turns, bool)
        self._first_decision, self._deciders = np.zeros(turns, np.int64), np.zeros(turns, np.int64)
        self._oldest = self._turns = self._decisions = 0  # counters from the start of play, which do not wrap

    def __len__(self) -> int:
        """Returns the number of turns that it holds, over all episodes."""
        return (self._turns - self._oldest) * self.world.batch

    def step(self, actions: Array) -> Turn:
        """Steps the world as `World.step` does, and records the turn. Call it in place of `world.step`."""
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
        """Returns whether the buffer holds enough turns to sample transitions of `n_steps` turns."""
        return self._turns - self._oldest > n_steps

    def sample(
        self, count: int, random: np.random.Generator, *, n_steps: int = 1, discount: float = 1.0
    ) -> Transitions:
        """Draws random transitions, with replacement.

        Args:
            count: The number of turns to draw.
            random: The generator to draw with.
            n_steps: The number of turns from each state to its next state.
            discount: The discount factor for each unit of time, and not for each turn.
        """
        if n_steps < 1 or not self.can_sample(n_steps):
            held = self._turns - self._oldest
            raise InputError(f"n_steps: found {n_steps}; it must be at least 1, and below the {held} turns held")
        if count < 1 or not 0 <= discount <= 1:
            raise InputError(f"found the count {count} and the discount {discount}; expected 1 or more, and 0 to 1")
        first = random.integers(self._oldest, self._turns - n_steps, count)
        episodes = random.integers(self.world.batch, size=count)
        spans = (first[:, None] + np.arange(n_steps)) % self._rows, episodes[:, None]
        discounts = np.cumprod(discount ** self._elapsed[spans] * ~self._has_ended[spans], 1)
        rewards = self._rewards[spans]
        reward = rewards[:, 0] + (rewards[:, 1:] * discounts[:, :-1]).sum(1)
        now, then = (first % self._rows, episodes), ((first + n_steps) % self._rows, episodes)
        (decisions, turn), (next_decisions, next_turn) = self._decisions_in(now), self._decisions_in(then)
        return Transitions(
            state=select(self._states, now),
            observation=select(self._observations, decisions),
            actions=self._actions[decisions],
            turn=turn,
            reward=reward,
            discount=discounts[:, -1],
            next_state=select(self._states, then),
            next_observation=select(self._observations, next_decisions),
            next_turn=next_turn,
        )

    def _decisions_in(self, turns: tuple[Array, Array]) -> tuple[Array, Array]:
        """Returns the places of these turns' decisions in the ring buffer, and the index of each decision's turn."""
        counts = self._deciders[turns]
        turn = np.arange(len(counts)).repeat(counts)
        within = np.arange(len(turn)) - (counts.cumsum() - counts)[turn]
        return (self._first_decision[turns][turn] + within) % self.capacity, turn


def _ring(shape: tuple[int, ...], table: Array) -> Array:
    return np.zeros((*shape, *table.shape[1:]), table.dtype)
