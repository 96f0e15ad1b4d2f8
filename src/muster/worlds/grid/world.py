"""The grid world behind the `World` contract."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from muster.arithmetic import Array
from muster.problems.grid.scenario import GridScenario, Settings
from muster.problems.kinds import GRID
from muster.problems.scenario import feature_set
from muster.worlds.contract import Layout, Observation, Outcome, State
from muster.worlds.grid import columns, controller, features, generator, images, kernel, state, tables
from muster.worlds.grid.rules import NEAREST, PCFA, PCFA_REPAIRED
from muster.worlds.rules import RANDOM
from muster.worlds.source import Family
from muster.worlds.world import World


class GridWorld(World):
    """The simulator of the grid, in which a task of level k needs k robots to push it in the same step.

    Each row of an observation is a cell of a square around the robot. The square is the robot's view for a method that
    reads the tables, and otherwise its window, which also covers the communication range. To make a variant, subclass
    it and override `advance` for another reward, or `add_columns` for more features.
    """

    name = GRID.name
    metric = GRID.metrics[0]
    maximise = True
    _problem = GRID
    _simulated = feature_set(
        scenario="world name seed sector levels robots tasks " + " ".join(Settings.model_fields),
        robots="name kind position",
        tasks="position level",
    )
    family_type = generator.GridFamily
    groups = columns.GROUPS
    extras = ("images",)
    rows_are_cells = True
    cadences: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "reconfiguration": ("every_step", "event"),  # target revision on and off
        "order": ("simultaneous",),
    }
    rules = (RANDOM, NEAREST, PCFA, PCFA_REPAIRED)

    tables: tables.Tables

    def draw(self, family: generator.GridFamily, keys: Array) -> Any:
        """Returns the tables of new episodes of a grid family, one for each key."""
        return generator.draw(family, keys)

    def pack(self, scenarios: Sequence[GridScenario]) -> Any:
        """Returns the tables of new episodes, one for each scenario."""
        return tables.pack(scenarios)

    def scenario(self, episode: int, name: str) -> GridScenario:
        """Returns an episode that has just been drawn as a scenario that can be saved."""
        family, drawn = self.source.scenarios, self.tables.episodes[episode]
        settings = family.model_dump(include=set(Settings.model_fields)) if isinstance(family, Family) else {}
        settings |= {"spawn": tables.SPAWN_LAWS[drawn["law"]], "spawn_rate": round(-np.log1p(-drawn["chance"]), 12)}
        return tables.unpack(self.tables, episode, name, settings)

    def _largest(self, field: str) -> int:
        return int((self._bank or self.tables).episodes[field].max())

    @cached_property
    def _reads_tables(self) -> bool:
        return bool(self.needs.groups) and not self.needs.images

    @cached_property
    def reach(self) -> int:
        """The number of cells that the square of rows extends to each side of a robot."""
        return self._largest("sight" if self._reads_tables else "radius")

    def row_of(self, dx: Array, dy: Array) -> Array:
        """Returns the rows of the cells at these offsets from a robot."""
        return (dx + self.reach) * (2 * self.reach + 1) + dy + self.reach

    @cached_property
    def _levels(self) -> int:
        return self._largest("levels")

    @cached_property
    def _search(self) -> controller.PathSpace:
        return controller.PathSpace.blank()

    @cached_property
    def _scratch(self) -> features.Scratch:
        return features.Scratch.of(self._levels + 3, self._largest("radius"))

    def describe(self) -> Layout:
        """Returns the sizes of the observations and states."""
        side, whole, drawing = 2 * self.reach + 1, self.tables.cells.shape[1] - 2, self.needs.images
        channels = self._levels + 2 + (drawing is not None and drawing.share_intention == "path")
        return Layout(
            columns=self.columns,
            robots=self.tables.robots.shape[1],
            others=features.NEIGHBOURS * self._reads_tables,
            rows=side**2,
            image=(channels, side, side) if drawing else (0, 0, 0),
            state_agents=state.AGENT_COLUMNS,
            state_tasks=state.TASK_COLUMNS,
            state_global=state.GLOBAL_COLUMNS,
            state_image=(channels + 1, whole, whole) if self.needs.state_image else (0, 0, 0),
        )

    def advance(self, episode: Array, robot: Array, actions: Array) -> Outcome:
        """Gives the robots their target cells, and plays steps until some robot in each episode has to decide."""
        outcome, revising = Outcome.blank(self.batch), self.cadence.reconfiguration == "every_step"
        kernel.advance(self.tables, revising, self.reach, episode, robot, actions, self._search, outcome)
        return outcome

    def deciding(self) -> Array:
        """Returns a mask [B, N] of the robots that have no target for this step. They decide simultaneously."""
        deciding = np.zeros(self.tables.robots.shape, bool)
        kernel.find_deciders(self.tables, deciding)
        return deciding

    def observe(self, episode: Array, robot: Array) -> Observation:
        """Returns what these robots see, as tables or as images, whichever the method has asked for."""
        observation = self.layout.blank_observation(len(episode), self.needs)
        if self._reads_tables:
            wanted = columns.Wanted(**{group: group in self.needs.groups for group in columns.GROUPS})
            features.observe(self.tables, episode, robot, self.reach, wanted, self._scratch, observation)
            return observation
        features.mark_window(self.tables, episode, robot, self.reach, observation)
        if self.needs.images:
            images.draw_views(self.tables, episode, robot, self._levels, observation.image)
            observation.cell[:] = np.arange(self.layout.rows, dtype=observation.cell.dtype)
        return observation

    def survey(self, episodes: Array) -> State:
        """Returns the critic's view of these episodes, which covers the whole map."""
        view = self.layout.blank_state(len(episodes), self._largest("sector_side") ** 2)
        state.survey(self.tables, episodes, view)
        if self.needs.state_image:
            images.draw_states(self.tables, episodes, self._levels, view.image)
        return view

    def robot_counts(self) -> Array:
        """Returns the number of robots in each episode, without the padding."""
        return self.tables.episodes["robots"]

    def clock(self) -> Array:
        """Returns the current step of each episode."""
        return self.tables.episodes["step"]

    def metrics(self) -> dict[str, Array]:
        """Returns each episode's `return`, and its number of collected tasks of each level as `pickups_<level>`."""
        pickups = {f"pickups_{level + 1}": self.tables.pickups[:, level].copy() for level in range(self._levels)}
        return {"return": self.tables.episodes["earned"].copy()} | pickups

    def plan(self, episode: int, scenario: GridScenario, choices: Array) -> dict[str, Any]:
        """Returns the `decisions` and `spawns` of a finished episode's plan.

        They come from the kernel's own record, which also has the targets that robots kept without being asked.
        """
        played = self.tables.episodes[episode]
        steps = enumerate(self.tables.aims[episode, : played["step"]].tolist())
        return {
            "decisions": [(step, robot.name, aim) for step, aims in steps for robot, aim in zip(scenario.robots, aims)],
            "spawns": self.tables.spawns[episode, : played["spawned"]].tolist(),
        }
