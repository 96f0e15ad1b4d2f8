"""One episode as multi-agent libraries see it: every robot has an observation, and a mask, at every turn."""

from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from muster.arithmetic import Array
from muster.worlds.contract import IDLE, Observation, Turn
from muster.worlds.splits import Split
from muster.worlds.world import World


def box_like(array: Array) -> spaces.Space[Any]:
    if array.dtype.kind == "f":
        return spaces.Box(-np.inf, np.inf, array.shape, np.float32)
    return spaces.Box(-1, np.iinfo(array.dtype).max, array.shape, array.dtype.type)


class Episode:
    """A world with a batch of one, which plays a numbered series of episodes."""

    def __init__(self, world: World) -> None:
        self.world, self.number = world, -1
        world.reset()

    def draw_from(self, seed: int | None = None, split: Split | None = None) -> None:
        """Starts a new series of episodes, from another seed or split if one is given."""
        source = self.world.source
        self.world.source = replace(source, seed=source.seed if seed is None else seed, split=split or source.split)
        self.number = -1

    def start(self, number: int | None = None) -> None:
        """Starts the episode with this number, or the next."""
        self.number = self.number + 1 if number is None else number
        self.world.reset(np.array([self.number]))

    @property
    def robots(self) -> int:
        return int(self.world.robot_counts()[0])

    def observe(self, robots: Array, choosing: Array | None = None) -> Observation:
        """Returns the observations of these robots. For one that is not `choosing`, only its current target is legal.

        By default, the robots that are choosing are those that the turn lets choose freely.
        """
        seen, turn = self.world._seen(np.zeros_like(robots), robots), self.world.turn
        waits = ~np.isin(robots, turn.robot[turn.observation.free] if choosing is None else choosing)
        carrying_on = np.where(seen.current >= 0, seen.current, (seen.row_type == IDLE).argmax(1))
        seen.legal[waits] = np.arange(seen.legal.shape[1]) == carrying_on[waits, None]
        return seen._replace(free=~waits)

    def rewards(self, turn: Turn) -> Array:
        """Returns each robot's reward in this turn."""
        robots = np.arange(self.world.layout.robots)
        return turn.rewards_of(self.world.teams(np.zeros_like(robots), robots))[0]

    def state(self) -> Array:
        return np.concatenate([table.ravel() for table in self.world.state()], dtype=np.float32)

    def metrics(self) -> dict[str, Any]:
        """Returns the episode's metrics, or an empty dict until it is over."""
        over = not len(self.world.turn.robot)
        return {name: values[0].item() for name, values in self.world.metrics().items()} if over else {}
