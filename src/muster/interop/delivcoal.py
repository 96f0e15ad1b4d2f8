"""`DiscreteActionEnv` with the columns and the names that the DelivCoal research code expects."""

from argparse import Namespace
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

from muster.arithmetic import Array
from muster.interop.episode import box_like
from muster.interop.on_policy import DiscreteActionEnv
from muster.runs.config import ConfigLike
from muster.worlds.contract import Observation
from muster.worlds.delivery.tables import HOLD


class DelivCoalEnv(DiscreteActionEnv):
    """A `DiscreteActionEnv` with the columns and the attribute names that the DelivCoal research code expects.

    That code's policy slices its tables by position, so the columns come in its order. The attribute `env` has the
    sizes under the names that it reads from its own simulator. The `config` is as for `DiscreteActionEnv`.
    """

    discrete_action_input = True
    movable = True

    def __init__(self, config: ConfigLike | Namespace = None) -> None:
        super().__init__(config)
        layout, seen = self._episode.world.layout, self._observe()[0]
        ego, others, tasks = (seen[name][0] for name in ("ego", "others", "tasks"))
        self.num_agent, self.cap_dim = layout.robots, self._episode.world.tables.skills.shape[2]
        self.task_num = self.signal_action_dim = layout.rows
        self.signal_obs_dim = ego.size + others.size + tasks.size
        self.ego_dim, self.other_agent_feat_dim, self.per_task_feat = len(ego), len(others[0]), len(tasks[0])
        self.global_agent_feat_dim, self.global_task_feat_dim = layout.state_agents, layout.state_tasks
        self.global_feat_dim = layout.state_global
        self.env = SimpleNamespace(
            agent_num=self.num_agent,
            obs_dim=self.signal_obs_dim,
            action_dim=self.signal_action_dim,
            cap_dim=self.cap_dim,
            task_num=self.task_num,
            per_task_feat=self.per_task_feat,
            ego_feat_dim=self.ego_dim,
            other_agent_feat_dim=self.other_agent_feat_dim,
            global_agent_feat_dim=self.global_agent_feat_dim,
            global_task_feat_dim=self.global_task_feat_dim,
            global_feat_dim=self.global_feat_dim,
            reconfiguration_context_features=self._config.network.gate_context,
            reconfiguration_context_dim=layout.reconfiguration,
        )

    def step(self, actions: Any) -> tuple[dict[str, Array], Array, Array, dict[str, Any], Array, Array, Array]:
        """Plays a time step as `DiscreteActionEnv.step` does, and adds the new `has_choice` to the info."""
        observation, rewards, dones, info, active, bad_mask, available = super().step(actions)
        return observation, rewards, dones, info | {"has_choice": self.has_choice}, active, bad_mask, available

    def get_global_state(self) -> dict[str, Array]:
        """Returns the critic's tables `agents`, `tasks`, `global` and `focal`, each with the robot as its first axis.

        All robots get the same tables, except that `focal` [robots, 1] marks the robot itself.
        """
        state, count = self._episode.world.state(), self.num_agents
        tables = {"agents": state.agents, "tasks": state.tasks, "global": state.global_}
        focal = np.eye(count, dtype=np.float32)[..., None]
        return {name: table.repeat(count, 0) for name, table in tables.items()} | {"focal": focal}

    def _state_space(self) -> spaces.Space[Any]:
        return spaces.Dict({name: box_like(table[0]) for name, table in self.get_global_state().items()})

    def _observation_tables(self, seen: Observation) -> dict[str, Array]:
        """Builds the tables in DelivCoal's layout.

        Goods are divided by the mean capacity, and positions by the largest coordinate that is known at the start.
        """
        world: Any = self._episode.world
        observers = np.arange(len(seen.ego))
        known, views = world.as_known(np.zeros_like(observers), observers)
        episodes, robots, rows = known.episodes[views, None], known.robots[views], known.rows[views]
        first = world.tables.rows[0][world.tables.rows[0]["release"] == 0]
        side = max(np.abs(first["x"]).max(), np.abs(first["y"]).max()) or 1.0
        fleet = np.dstack(
            [
                robots["x"] / side,
                robots["y"] / side,
                known.skills[views],
                robots["speed"] / episodes["speed"],
                robots["capacity"] / episodes["cargo"],
                robots["load"] / robots["capacity"].clip(min=1e-30),
                robots["kind"],
                ~robots["out"],
            ]
        )
        sites = rows["x"] / side, rows["y"] / side, known.needs[views], rows["left"] / episodes["cargo"]
        tasks, ego = np.dstack([*sites, seen.row_type, seen.tasks]), fleet[observers, observers]
        tasks[:, HOLD, :2] = ego[:, :2]
        return {"ego": ego, "tasks": tasks * seen.tasks_mask[..., None], "others": fleet * seen.others_mask[..., None]}
