"""The delivery world with the surface of the wrapper in the DelivCoal research code."""

from argparse import Namespace
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from muster.arithmetic import Array
from muster.files.documents import Document
from muster.files.errors import InputError, unknown
from muster.interop.episode import box_like
from muster.interop.on_policy import DiscreteActionEnv
from muster.runs.config import ConfigLike
from muster.worlds.contract import Needs
from muster.worlds.delivery.events import Timing, steps_between_questions
from muster.worlds.source import Source

RENDER_MODES = ("rgb_array", "human")


class DelivCoalEnv(DiscreteActionEnv):
    """As `DiscreteActionEnv`, with the state in tables, a learned schedule, and a mask of the real choices."""

    discrete_action_input = False  # runners then send one-hot actions; numbers are taken too
    movable = True
    has_choice: Array  # [robots, 1] who has more than one action on offer now; the others' steps teach an actor nothing

    _schedules = ("event", "every_step", "learned")
    _runner_settings: ClassVar[Mapping[str, str]] = {
        **DiscreteActionEnv._runner_settings,
        "reconfiguration_mode": "reconfiguration",
        "reconfiguration_context_features": "network.gate_context",
    }

    def __init__(self, config: ConfigLike | Namespace = None) -> None:
        super().__init__(config)
        world = self._episode.world
        layout, columns = world.layout, world.columns
        self.num_agent, self.task_num, self.cap_dim = layout.robots, self._most_tasks(), world.tables.skills.shape[2]
        self.ego_dim, self.other_agent_feat_dim, self.per_task_feat = (len(names) for _, names in columns)
        self.global_agent_feat_dim, self.global_task_feat_dim = layout.state_agents, layout.state_tasks
        self.global_feat_dim = layout.state_global
        self.signal_obs_dim, self.signal_action_dim = spaces.flatdim(self.observation_space[0]), layout.rows

    def reset(self, episode: int | None = None) -> tuple[dict[str, Array], Array, Array]:
        self._asked_at = np.zeros(self.num_agents, np.int64)
        return super().reset(episode)

    def step(self, actions: Any) -> tuple[dict[str, Array], Array, Array, dict[str, Any], Array, Array, Array]:
        """The info has `has_choice`, for the observation that comes with it."""
        observation, rewards, dones, info, active, bad_mask, available = super().step(actions)
        return observation, rewards, dones, info | {"has_choice": self.has_choice}, active, bad_mask, available

    def get_global_state(self) -> dict[str, Array]:
        """The same tables for each robot, but that `focal` [robots, 1] marks that robot."""
        state, count = self._episode.world.state(), self.num_agents
        tables = {"agents": state.agents, "tasks": state.tasks, "global": state.global_}
        focal = np.eye(count, dtype=np.float32)[..., None]
        return {name: table.repeat(count, 0) for name, table in tables.items()} | {"focal": focal}

    def render(self, mode: str = "rgb_array") -> Array:
        """The map as it stands, as [height, width, 3] bytes. No mode opens a window."""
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

    def _settings(self, config: ConfigLike | Namespace) -> Document:
        given = super()._settings(config)
        given.data.setdefault("network.gate_context", False)
        return given

    def _needs(self, source: Source) -> Needs:
        return super()._needs(source).model_copy(update={"reconfiguration": self._config.network.gate_context})

    def _tables(self) -> tuple[str, ...]:
        return super()._tables() + ("reconfiguration",) * self._config.network.gate_context

    def _state_space(self) -> spaces.Space[Any]:
        return spaces.Dict({name: box_like(table[0]) for name, table in self.get_global_state().items()})

    def _choosing(self) -> Array:
        """Under `learned`, also those who were last asked a gate's interval ago, or have just been."""
        world = self._episode.world
        if self._config.reconfiguration != "learned":
            return super()._choosing()
        interval = steps_between_questions(Timing.of(self._config.cadence()), world.tables.episodes["trip"][0])
        waited = world.clock()[0] - self._asked_at[world.turn.robot]
        return world.turn.robot[world.turn.observation.free | (waited >= interval) | (waited == 0)]

    def _look(self) -> tuple[dict[str, Array], Array, Array]:
        self._asked_at[self._choosing()] = self._episode.world.clock()[0]
        observation, active, available = super()._look()
        self.has_choice = (available.sum(1, keepdims=True) > 1).astype(np.float32)
        return observation, active, available
