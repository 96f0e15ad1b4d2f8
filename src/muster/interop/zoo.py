"""Any world as a PettingZoo environment."""

import secrets
from collections.abc import Collection
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.interop.episode import Episode, box_like
from muster.training.worlds import make_world
from muster.worlds.registry import world_type
from muster.worlds.world import World

TABLES = ("ego", "others", "others_mask", "others_row", "rival", "tasks", "tasks_mask", "row_type", "image", "cell")


def parallel_env(world: str, **settings: Any) -> ParallelEnv:
    """Returns a world as a PettingZoo `ParallelEnv`. A step is one turn, in which every robot that is due chooses.

    A robot that is not due has only its current target in its action mask. An action outside the mask is replaced, and
    the info then says `replaced`. The info's `elapsed` is the time that the turn took.

    Args:
        world: The name of the world, such as `delivery`.
        settings: Further arguments of `make_world`. Without a `seed`, each environment draws scenarios of its own.
    """
    if "simultaneous" in world_type(world).cadences["order"]:
        settings.setdefault("order", "simultaneous")
    return Parallel(_world(world, settings))


def aec_env(world: str, **settings: Any) -> AECEnv:
    """Returns a world as a PettingZoo `AECEnv`, in which a step is one robot's choice.

    The observations, masks and infos are those of `parallel_env`.

    Args:
        world: The name of the world, such as `delivery`.
        settings: Further arguments of `make_world`. Without a `seed`, each environment draws scenarios of its own.
    """
    return TurnTaking(_world(world, settings))


def _world(world: str, settings: dict[str, Any]) -> World:
    """Makes the world. Without a seed it draws one, so that each environment plays scenarios of its own."""
    seed = settings.pop("seed", None)
    return make_world(world, seed=secrets.randbits(63) if seed is None else seed, **settings)


class _Shared:
    """The parts that the parallel and the turn-taking environment share.

    An action that the mask rules out is replaced by the robot's current target, or else by its first legal row.

    Every agent is in every episode, with the same keys in its info, as batching libraries expect. Where an episode has
    fewer robots, the spare agents see zeros and are not `present`.
    """

    def __init__(self, world: World) -> None:
        if world.batch != 1 or world.cadence.reconfiguration == "learned":
            raise InputError("an environment is one episode without a gate: leave out `batch` and `learned`")
        self.episode, self.render_mode = Episode(world), None
        self.metadata = {"name": f"muster_{world.name}_v1", "render_modes": []}
        self.possible_agents = [f"robot_{index}" for index in range(world.layout.robots)]
        self.slots = {agent: index for index, agent in enumerate(self.possible_agents)}
        example = self._observations(self.possible_agents[:1])[self.possible_agents[0]]["observation"]
        rows = world.layout.rows
        self.action_spaces = {agent: spaces.Discrete(rows) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Dict({name: box_like(table) for name, table in example.items()}),
                action_mask=spaces.Box(0, 1, (rows,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.state_space = box_like(self.state())

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> Array:
        return self.episode.state()

    def _start(self, seed: int | None) -> None:
        if seed is not None:
            self.episode.draw_from(seed)
        self.episode.start()
        self.agents = list(self.possible_agents)

    def _infos(self, replaced: Collection[int] = ()) -> dict[str, dict[str, Any]]:
        world = self.episode.world
        shared = {name: values[0].item() for name, values in world.metrics().items()}
        shared["elapsed"] = world.turn.elapsed[0].item()
        return {
            agent: shared | {"replaced": slot in replaced, "present": slot < self.episode.robots}
            for agent, slot in self.slots.items()
        }

    def _observations(self, agents: list[str]) -> dict[str, dict[str, Any]]:
        slots = np.array([self.slots[agent] for agent in agents])
        spare = slots >= self.episode.robots
        seen = self.episode.observe(np.where(spare, 0, slots))
        for name in TABLES:
            getattr(seen, name)[spare] = 0
        seen.legal[spare] = np.arange(seen.legal.shape[1]) == 0
        tables = {name: table for name in TABLES if (table := getattr(seen, name)).size}
        tables = {name: table.astype(np.int8) if table.dtype == bool else table for name, table in tables.items()}
        return {
            agent: {"observation": {name: table[n] for name, table in tables.items()}, "action_mask": mask}
            for n, (agent, mask) in enumerate(zip(agents, seen.legal.astype(np.int8)))
        }

    def _play(self, actions: dict[str, Any]) -> tuple[dict[str, float], bool, bool, dict[str, dict[str, Any]]]:
        world = self.episode.world
        legal, current, deciders = world.turn.observation.legal, world.turn.observation.current, world.turn.robot
        chosen = np.array([int(actions.get(self.possible_agents[robot], -1)) for robot in deciders])
        rows = np.arange(legal.shape[1])
        taken = (legal * (1 + (rows == current[:, None]) + 2 * (rows == chosen[:, None]))).argmax(1)
        turn, replaced = world.step(taken), deciders[taken != chosen]
        robots = np.arange(len(self.agents))
        rewards = dict(zip(self.agents, self.episode.rewards(turn)[robots].tolist()))
        return rewards, bool(turn.terminated[0]), bool(turn.truncated[0]), self._infos(replaced.tolist())


class Parallel(_Shared, ParallelEnv):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self._start(seed)
        return self._observations(self.agents), self._infos()

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        if not (agents := self.agents):
            raise InputError("the episode is over; call reset")
        rewards, terminated, truncated, infos = self._play(actions)
        self.agents = [] if terminated or truncated else agents
        ends = dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated)
        return self._observations(agents), rewards, *ends, infos


class TurnTaking(_Shared, AECEnv):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._start(seed)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos = self._infos()
        self.chosen: dict[str, Any] = {}
        self._select()

    def observe(self, agent: str) -> dict[str, Any]:
        return self._observations([agent])[agent]

    def step(self, action: Any) -> None:
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._cumulative_rewards[agent], self.chosen[agent] = 0.0, action
        self._clear_rewards()
        if len(self.chosen) == len(self.episode.world.turn.robot):
            self.rewards, terminated, truncated, self.infos = self._play(self.chosen)
            self.terminations = dict.fromkeys(self.agents, terminated)
            self.truncations, self.chosen = dict.fromkeys(self.agents, truncated), {}
        self._accumulate_rewards()
        self._select()

    def _select(self) -> None:
        deciders = self.episode.world.turn.robot
        self.agent_selection = self.possible_agents[deciders[len(self.chosen)] if len(deciders) else 0]
