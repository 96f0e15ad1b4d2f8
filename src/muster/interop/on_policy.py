"""The delivery world one time step at a time, for a MAPPO runner of your own."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any, ClassVar, get_args

import numpy as np
from gymnasium import spaces

from muster.arithmetic import Array
from muster.files.documents import Document
from muster.files.errors import InputError, unknown
from muster.interop.episode import Episode, box_like
from muster.runs.config import Config, ConfigLike, given_settings
from muster.training.presets import with_presets
from muster.training.worlds import needs_for, source_of
from muster.worlds.contract import Needs
from muster.worlds.registry import parent_of, world_type
from muster.worlds.source import Source
from muster.worlds.splits import TEST_SEED, Split

MODES: dict[str, Split] = {split: split for split in get_args(Split)} | {"eval": "test"}


class DiscreteActionEnv:
    """One call of `step` is one time step. Every array has the robot as its first axis.

    `config` is a training config. Of a runner's `Namespace`, it reads the attributes that a config has, `num_agents`
    and `task_num`.
    """

    _runner_settings: ClassVar[Mapping[str, str]] = {"num_agents": "env.robots", "task_num": "env.tasks"}
    _schedules: ClassVar[tuple[str, ...]] = ("event", "every_step")

    def __init__(self, config: ConfigLike | Namespace = None) -> None:
        given = self._settings(config)
        given.data.setdefault("world", "delivery")
        self._config = resolved = with_presets(given)
        if parent_of(resolved.world) != "delivery" or resolved.reconfiguration not in self._schedules:
            raise InputError(
                f"{type(self).__name__} is for the delivery world, under `{'` or `'.join(self._schedules)}`"
            )
        source, cadence = source_of(resolved, resolved.scenarios, resolved.seed, "train"), resolved.cadence()
        if cadence.reconfiguration != "every_step":
            # A gate that is asked at every step stops the world at every step. `step` keeps the target for it.
            cadence = cadence.model_copy(update={"reconfiguration": "learned", "gate_interval": 1})
        self._episode = Episode(world_type(resolved.world)(source, 1, self._needs(source), cadence))
        self._seed, self._split, layout = resolved.seed, MODES["train"], self._episode.world.layout
        self.num_agents = layout.robots
        for name, found in {"robots": layout.robots, "tasks": self._most_tasks()}.items() if resolved.scenarios else ():
            if (asked := given.data.get(f"env.{name}", found)) != found:
                raise InputError(f"asked for {asked} {name}, but the scenarios have {found}")
        observation = self.reset(0)[0]
        self._episode.draw_from()
        tables = {name: box_like(table[0]) for name, table in observation.items()}
        self.observation_space = [spaces.Dict(tables) for _ in range(self.num_agents)]
        self.share_observation_space = [self._state_space() for _ in range(self.num_agents)]
        self.action_space = [spaces.Discrete(layout.rows) for _ in range(self.num_agents)]

    def seed(self, seed: int | None = None) -> None:
        """Seeds the training scenarios. The held-out ones are always those that `evaluate` plays."""
        self._seed = self._seed if seed is None else seed
        self.set_reset_mode(self._split)

    def set_reset_mode(self, mode: str) -> None:
        """Chooses `train` scenarios, or the held-out ones of `validation` or `test` (also called `eval`)."""
        if mode not in MODES:
            raise InputError(unknown("reset mode", mode, MODES))
        self._split = MODES[mode]
        self._episode.draw_from({"train": self._seed, "validation": 0, "test": TEST_SEED}[self._split], self._split)

    def reset(self, episode: int | None = None) -> tuple[dict[str, Array], Array, Array]:
        """Starts the episode with this number, or the next. Gives (obs, active_mask, available_actions)."""
        self._episode.start(episode)
        self._ahead = int(self._episode.world.turn.elapsed[0])
        return self._look()

    def step(self, actions: Any) -> tuple[dict[str, Array], Array, Array, dict[str, Any], Array, Array, Array]:
        """Takes a row for each robot, as a number or one-hot.

        Gives (obs, reward, dones, info, active_mask, bad_mask, available_actions).
        """
        world, given = self._episode.world, np.asarray(actions)
        if given.size not in (self.num_agents, self.num_agents * world.layout.rows):
            raise InputError(f"expected an action for each of {self.num_agents} robots, found the shape {given.shape}")
        given, turn, reward = given.reshape(self.num_agents, -1), world.turn, np.zeros(2)
        rows = given.argmax(1) if given.shape[1] > 1 else given[:, 0].astype(np.int64)
        if not self._ahead:
            if not len(turn.robot):
                raise InputError("the episode is over; call reset")
            turn = world.step(
                np.where(np.isin(turn.robot, self._choosing()), rows[turn.robot], turn.observation.current)
            )
            self._ahead, reward = int(turn.elapsed[0]), turn.reward[0]
        # The world runs ahead while every robot is out, and the calls then catch up with it.
        self._ahead -= 1
        over, robots = not self._ahead and not len(turn.robot), np.arange(self.num_agents)
        rewards = reward[world.teams(np.zeros_like(robots), robots), None].astype(np.float32)
        bad_mask = np.full((self.num_agents, 1), not (over and turn.truncated[0]), np.float32)
        observation, active, available = self._look()
        info = self._episode.metrics() if over else {}
        return observation, rewards, np.full(self.num_agents, over), info, active, bad_mask, available

    def get_global_state(self) -> Any:
        return np.tile(self._episode.state(), (self.num_agents, 1))

    def close(self) -> None:
        """There is nothing to release, but runners call it."""

    def _settings(self, config: ConfigLike | Namespace) -> Document:
        if isinstance(config, Namespace):
            known = {*Config.model_fields, *self._runner_settings}
            config = {name: value for name, value in vars(config).items() if name in known}
        given = given_settings(config, {"order": "simultaneous"})
        for name in given.data.keys() & self._runner_settings:
            setting, value = self._runner_settings[name], given.data.pop(name)
            value = "every_step" if value == "legacy" else value
            if given.data.setdefault(setting, value) != value:
                raise InputError(f"{name} is {value!r}, but {setting} is {given.data[setting]!r}; give one of them")
        return given

    def _needs(self, source: Source) -> Needs:
        return needs_for(self._config, source)

    def _most_tasks(self) -> int:
        world = self._episode.world
        return world.layout.rows - int(world.tables.episodes["first_task"][0])

    def _tables(self) -> tuple[str, ...]:
        return "ego", "tasks", "others"

    def _state_space(self) -> spaces.Space[Any]:
        return box_like(self._episode.state())

    def _choosing(self) -> Array:
        """The robots whose actions count in this step."""
        turn = self._episode.world.turn
        return turn.robot[turn.observation.free]

    def _look(self) -> tuple[dict[str, Array], Array, Array]:
        seen, padding = (
            self._episode.observe(np.arange(self._episode.robots), self._choosing()),
            self.num_agents - self._episode.robots,
        )

        def padded(table: Array) -> Array:
            return np.concatenate([table, np.zeros((padding, *table.shape[1:]))], dtype=np.float32)

        active, available = self._episode.world.active()[0] & (not self._ahead), padded(seen.legal)
        available[~active] = np.arange(available.shape[1]) == 0
        tables = {name: padded(getattr(seen, name)) for name in self._tables()}
        return tables, active[:, None].astype(np.float32), available
