"""The delivery world one time step at a time, for a MAPPO runner of your own."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from gymnasium import spaces

from muster.arithmetic import Array
from muster.files.documents import Document
from muster.files.errors import InputError, unknown
from muster.interop.episode import Episode, box_like
from muster.runs.config import Config, ConfigLike, given_settings
from muster.training.presets import with_presets
from muster.training.worlds import needs_for, source_of
from muster.worlds.contract import Observation
from muster.worlds.delivery.events import Timing, steps_between_questions
from muster.worlds.registry import parent_of, world_type
from muster.worlds.source import Family, Source
from muster.worlds.splits import TEST_SEED, Split

MODES: dict[str, Split] = {split: split for split in get_args(Split)} | {"eval": "test"}
RENDER_MODES = ("rgb_array", "human")
# The config field that each of a runner's attributes stands for.
RUNNER_SETTINGS = {
    "num_agents": "env.robots",
    "task_num": "env.tasks",
    "cap_dim": "env.skills",
    "episode_length": "env.limit",
    "reconfiguration_mode": "reconfiguration",
    "reconfiguration_context_features": "network.gate_context",
}


class DiscreteActionEnv:
    """The delivery world for a MAPPO runner of your own, in which one call of `step` is one time step.

    Every array has the robot as its first axis. `has_choice` [robots, 1] marks the robots that have more than one
    action on offer. The steps of the others are forced, so leave them out when you train the actor.

    Args:
        config: A training config, or a runner's `Namespace`. From a namespace it reads the fields of a config, and also
            `num_agents`, `task_num`, `cap_dim`, `episode_length`, `reconfiguration_mode` and
            `reconfiguration_context_features`.
    """

    has_choice: Array  # [robots, 1] 1 for each robot that has more than one action on offer

    def __init__(self, config: ConfigLike | Namespace = None) -> None:
        given = _settings(config)
        self._config = resolved = with_presets(given)
        if parent_of(resolved.world) != "delivery":
            raise InputError(f"{type(self).__name__} is for the delivery world")
        source, cadence = _source(resolved, given.data), resolved.cadence()
        if cadence.reconfiguration != "every_step":
            # A gate that is asked at every step stops the world at every step. `step` keeps the target for it.
            cadence = cadence.model_copy(update={"reconfiguration": "learned", "gate_interval": 1})
        skills, kinds = source.vocabulary()  # This gives each skill and kind the same column in all scenarios.
        wanted = {"skills": tuple(skills), "kinds": tuple(kinds), "reconfiguration": resolved.network.gate_context}
        needs = needs_for(resolved, source).model_copy(update=wanted)
        self._episode = Episode(world_type(resolved.world)(source, 1, needs, cadence))
        self._seed, self._split, layout = resolved.seed, MODES["train"], self._episode.world.layout
        self.num_agents = layout.robots
        observation = self.reset(0)[0]
        self._episode.draw_from()
        tables = {name: box_like(table[0]) for name, table in observation.items()}
        self.observation_space = [spaces.Dict(tables) for _ in range(self.num_agents)]
        self.share_observation_space = [self._state_space() for _ in range(self.num_agents)]
        self.action_space = [spaces.Discrete(layout.rows) for _ in range(self.num_agents)]

    def seed(self, seed: int | None = None) -> None:
        """Seeds the training scenarios. The held-out scenarios stay the same for every seed."""
        self._seed = self._seed if seed is None else seed
        self.set_reset_mode(self._split)

    def set_reset_mode(self, mode: str) -> None:
        """Chooses the scenarios that `reset` draws: `train`, or the held-out `validation` or `test`.

        The `test` scenarios, also called `eval`, are those that `evaluate` plays.
        """
        if mode not in MODES:
            raise InputError(unknown("reset mode", mode, MODES))
        self._split = MODES[mode]
        self._episode.draw_from({"train": self._seed, "validation": 0, "test": TEST_SEED}[self._split], self._split)

    def reset(self, episode: int | None = None) -> tuple[dict[str, Array], Array, Array]:
        """Starts the episode with this number, or the next one. Returns (obs, active_mask, available_actions)."""
        self._episode.start(episode)
        self._asked_at = np.zeros(self.num_agents, np.int64)
        self._ahead = int(self._episode.world.turn.elapsed[0])
        return self._observe()

    def step(self, actions: Any) -> tuple[dict[str, Array], Array, Array, dict[str, Any], Array, Array, Array]:
        """Plays one time step, given each robot's action as the number of a row of `tasks`, or one-hot.

        Returns (obs, reward, dones, info, active_mask, bad_mask, available_actions). `bad_mask` is 0 at the time limit,
        and `info` has the metrics at the end of an episode.
        """
        world, given = self._episode.world, np.asarray(actions)
        if given.size not in (self.num_agents, self.num_agents * world.layout.rows):
            raise InputError(f"expected an action for each of {self.num_agents} robots, found the shape {given.shape}")
        given, turn, rewards = given.reshape(self.num_agents, -1), world.turn, np.zeros(self.num_agents)
        rows = given.argmax(1) if given.shape[1] > 1 else given[:, 0].astype(np.int64)
        if not self._ahead:
            if not len(turn.robot):
                raise InputError("the episode is over; call reset")
            turn = world.step(
                np.where(np.isin(turn.robot, self._choosing()), rows[turn.robot], turn.observation.current)
            )
            self._ahead, rewards = int(turn.elapsed[0]), self._episode.rewards(turn)
        # The world runs ahead while every robot is out, and the calls then catch up with it.
        self._ahead -= 1
        over, rewards = not self._ahead and not len(turn.robot), rewards[:, None].astype(np.float32)
        bad_mask = np.full((self.num_agents, 1), not (over and turn.truncated[0]), np.float32)
        observation, active, available = self._observe()
        info = self._episode.metrics() if over else {}
        return observation, rewards, np.full(self.num_agents, over), info, active, bad_mask, available

    def get_global_state(self) -> Any:
        """Returns the critic's view of the episode as a flat vector, repeated for each robot."""
        return np.tile(self._episode.state(), (self.num_agents, 1))

    def render(self, mode: str = "rgb_array") -> Array:
        """Returns a picture of the map as RGB bytes [height, width, 3]. No mode opens a window."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        if mode not in RENDER_MODES:
            raise InputError(unknown("render mode", mode, RENDER_MODES))
        tables, canvas = self._episode.world.tables, FigureCanvasAgg(Figure(figsize=(5, 5)))
        episode, rows, robots = tables.episodes[0], tables.rows[0], tables.robots[0, : self._episode.robots]
        depots, tasks = rows[1 : episode["first_task"]], rows[(rows["left"] > 0) & (rows["release"] <= episode["step"])]
        axes = canvas.figure.add_subplot(title=f"step {episode['step']}", aspect="equal")
        axes.update_datalim([(site["x"], site["y"]) for site in rows[1 : episode["rows"]]])
        for label, places, marker in (("depot", depots, "s"), ("task", tasks, "o"), ("robot", robots, "^")):
            axes.scatter(places["x"], places["y"], marker=marker, label=label)
        canvas.figure.legend(loc="lower center", ncols=3, frameon=False)
        canvas.draw()
        return np.array(canvas.buffer_rgba())[..., :3]

    def close(self) -> None:
        """Does nothing, since there is nothing to release. Runners expect the method."""

    def _state_space(self) -> spaces.Space[Any]:
        return box_like(self._episode.state())

    def _choosing(self) -> Array:
        """Returns the robots whose actions count in this step.

        Under `learned`, these include the robots that were last asked at least a gate interval ago, or in this step.
        """
        world = self._episode.world
        is_choosing = world.turn.observation.free
        if self._config.reconfiguration == "learned":
            interval = steps_between_questions(Timing.of(self._config.cadence()), world.tables.episodes["trip"][0])
            waited = world.clock()[0] - self._asked_at[world.turn.robot]
            is_choosing = is_choosing | (waited >= interval) | (waited == 0)
        return world.turn.robot[is_choosing]

    def _observation_tables(self, seen: Observation) -> dict[str, Array]:
        return {"ego": seen.ego, "tasks": seen.tasks, "others": seen.others}

    def _observe(self) -> tuple[dict[str, Array], Array, Array]:
        """Returns (obs, active_mask, available_actions), and updates `has_choice`."""
        choosing, robots = self._choosing(), self._episode.robots
        self._asked_at[choosing] = self._episode.world.clock()[0]
        seen = self._episode.observe(np.arange(robots), choosing)

        def padded(table: Array) -> Array:
            return np.concatenate([table, np.zeros((self.num_agents - robots, *table.shape[1:]))], dtype=np.float32)

        active, available = self._episode.world.active()[0] & (not self._ahead), padded(seen.legal)
        available[~active] = np.arange(available.shape[1]) == 0
        self.has_choice = (available.sum(1, keepdims=True) > 1).astype(np.float32)
        tables = self._observation_tables(seen)
        if self._config.network.gate_context:
            tables["reconfiguration"] = seen.reconfiguration
        return {name: padded(table) for name, table in tables.items()}, active[:, None].astype(np.float32), available


def _settings(config: ConfigLike | Namespace) -> Document:
    if isinstance(config, Namespace):
        known = {*Config.model_fields, *RUNNER_SETTINGS}
        config = {name: value for name, value in vars(config).items() if name in known}
    given = given_settings(config, {"order": "simultaneous"})
    for name in given.data.keys() & RUNNER_SETTINGS:
        setting, value = RUNNER_SETTINGS[name], given.data.pop(name)
        value = "every_step" if value == "legacy" else value
        if given.data.setdefault(setting, value) != value:
            raise InputError(f"{name} is {value!r}, but {setting} is {given.data[setting]!r}; give one of them")
    given.data.setdefault("world", "delivery")
    given.data.setdefault("network.gate_context", False)
    return given


def _source(config: Config, asked: Mapping[str, Any]) -> Source:
    """Returns the source of scenarios. Files take the `asked` time limit, and must already have the `asked` sizes."""
    source = source_of(config, config.scenarios, config.seed, "train")
    if isinstance(source.scenarios, Family):
        return source
    sizes = {name: max(len(getattr(each, name)) for each in source.scenarios) for name in ("robots", "tasks")}
    for name, found in (sizes | {"skills": len(source.vocabulary()[0])}).items():
        if asked.get(f"env.{name}", found) != found:
            raise InputError(f"asked for {asked[f'env.{name}']} {name}, but the scenarios have {found}")
    limit = {"limit": asked["env.limit"]} if "env.limit" in asked else {}
    return replace(source, scenarios=[each.model_copy(update=limit) for each in source.scenarios])
