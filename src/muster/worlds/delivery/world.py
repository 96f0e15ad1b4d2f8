"""The delivery world behind the `World` contract."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from muster.arithmetic import Array
from muster.problems.delivery.scenario import SIMULATED, DeliveryScenario
from muster.problems.delivery.stops import played
from muster.problems.kinds import DELIVERY
from muster.worlds.contract import Layout, Observation, Outcome, State, Turn
from muster.worlds.delivery import (
    columns,
    commitments,
    features,
    generator,
    images,
    kernel,
    market,
    state,
    supervision,
    tables,
)
from muster.worlds.delivery.events import Timing
from muster.worlds.delivery.rules import DISPATCH, NEAREST, RIVALS
from muster.worlds.markets.market import Market
from muster.worlds.rules import RANDOM
from muster.worlds.world import World

# In typical trips, and tuned on validation scenarios. The longer a rollout, the likelier that news overtakes it.
LONG_ROLLOUT = 15.0
LONG_ROLLOUT_ERROR = 0.16


class DeliveryWorld(World):
    name = DELIVERY.name
    metric = DELIVERY.metrics[0]
    _problem = DELIVERY
    _simulated = SIMULATED
    family_type = generator.DeliveryFamily
    groups = columns.GROUPS
    extras = ("reconfiguration", "utility", "images")
    cadences: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "reconfiguration": ("event", "every_step", "learned"),
        "order": ("in_turn", "simultaneous"),
    }
    tallies = DELIVERY.counts
    options = ("patience", "gate_interval", "gate_trips")
    rules = (RANDOM, NEAREST, DISPATCH, *RIVALS)

    tables: tables.Tables

    def draw(self, family: generator.DeliveryFamily, keys: Array) -> Any:
        drawn = generator.draw(family, keys)
        kernel.prepare(drawn)
        return drawn

    def pack(self, scenarios: Sequence[DeliveryScenario]) -> Any:
        packed = tables.pack(scenarios, self.needs.skills, self.needs.kinds)
        kernel.prepare(packed)
        return packed

    def scenario(self, episode: int, name: str) -> DeliveryScenario:
        return tables.unpack(self.tables, episode, name, *self.source.vocabulary())

    def describe(self) -> Layout:
        return Layout(
            columns=self.columns,
            robots=self.tables.robots.shape[1],
            others=self.tables.robots.shape[1],
            rows=self.tables.rows.shape[1],
            reconfiguration=len(columns.Reconfiguration._fields) * self.needs.reconfiguration,
            state_agents=state.AGENT_COLUMNS,
            state_tasks=state.TASK_COLUMNS + state.RIVAL_TASK_COLUMNS * self._contested,
            state_global=state.GLOBAL_COLUMNS,
            image=images.shape(self.needs),
            state_image=images.state_shape(self.needs),
        )

    @cached_property
    def timing(self) -> Timing:
        return Timing.of(self.cadence)

    @cached_property
    def _contested(self) -> bool:
        return self.source.contested or bool((self.tables.episodes["teams"] == 2).any())

    @cached_property
    def _scratch(self) -> commitments.Scratch:
        return commitments.Scratch.of(self.tables)

    @cached_property
    def _workspace(self) -> supervision.Workspace:
        return supervision.Workspace.of(self.tables)

    def _take_choices(self, episode: Array, robot: Array, actions: Array) -> None:
        kernel.take_choices(self.tables, episode, robot, actions)
        supervision.review(self.tables, self._workspace)

    def step_in_place(self, actions: Array) -> Turn:
        """As `step` under supervision, but no time passes: once all have chosen, the turn has no deciders."""
        self._require_legal(actions)
        self._take_choices(self.turn.episode, self.turn.robot, actions.astype(np.int64))
        return self._turn(Outcome.blank(self.batch))

    def advance(self, episode: Array, robot: Array, actions: Array) -> Outcome:
        if self.needs.supervision:
            self._take_choices(episode, robot, actions)
            episode = robot = actions = np.zeros(0, np.int64)
        outcome = Outcome.blank(self.batch, 1 + self._contested)
        at_sites = np.empty(self.layout.robots, np.int64)
        kernel.advance(self.tables, self.timing, episode, robot, actions, at_sites, outcome)
        return outcome

    def deciding(self) -> Array:
        deciding = np.zeros(self.tables.robots.shape, bool)
        kernel.find_deciders(self.tables, self.timing, deciding)
        return deciding

    def observe(self, episode: Array, robot: Array) -> Observation:
        observation = self.layout.blank_observation(len(episode), self.needs)
        wanted = columns.Wanted(**{group: group in self.needs.groups for group in columns.GROUPS})
        features.observe(self.tables, episode, robot, wanted, self._scratch, observation)
        if self.needs.supervision:
            supervision.narrow(self.tables, episode, robot, self._workspace, observation.legal)
        if drawing := self.needs.images:
            images.draw_views(self.tables, episode, robot, images.Style.of(drawing), self._scratch, observation)
        return observation

    def market(self, turn: Turn, weights: Array, relayed: bool) -> Market:
        """Beyond the communication range, teammates bid only if their bids are `relayed`."""
        made = Market.blank(weights, self.layout.robots, self.layout.rows, self.tables.skills.shape[2])
        market.fill(self.tables, turn.episode, turn.robot, turn.observation.legal, relayed, made)
        return made

    def survey(self, episodes: Array) -> State:
        view = self.layout.blank_state(len(episodes), self.layout.rows)
        state.survey(self.tables, episodes, self.sides(), self._scratch, view)
        if self.needs.state_image:
            images.draw_states(self.tables, episodes, self.sides(), self._scratch, view.image)
        return view

    def teams(self, episode: Array, robot: Array) -> Array:
        return self.tables.robots["team"][episode, robot]

    def team_counts(self) -> Array:
        return self.tables.episodes["teams"]

    def robot_counts(self) -> Array:
        return self.tables.episodes["robots"]

    def active(self) -> Array:
        return super().active() & ~self.tables.robots["out"]

    def clock(self) -> Array:
        return self.tables.episodes["step"]

    def metrics(self) -> dict[str, Array]:
        episodes = self.tables.episodes
        tasks, success = episodes["rows"] - episodes["first_task"], episodes["unfinished"] == 0
        return {
            "makespan": episodes["step"].copy(),
            "success": success.astype(np.int64),
            "task_completion_ratio": (tasks - episodes["unfinished"]) / tasks,
            "sent_percentage": np.where(success, 100.0, 100 * episodes["sent"] / episodes["total"]),
            "travel_dist": episodes["travelled"].copy(),
            "waiting_time": episodes["waiting"] / episodes["robots"],
            "switches": episodes["switches"].copy(),
        } | (dict(zip(self.tallies, self.tables.fleets["sent"].T.copy())) if self._contested else {})

    def plan(self, episode: int, scenario: DeliveryScenario, choices: Array) -> dict[str, Any]:
        targets = [None, *(depot.name for depot in scenario.depots), *(task.name for task in scenario.tasks)]
        decisions = [(step, scenario.robots[robot].name, targets[row]) for step, robot, row in choices.tolist()]
        return {"decisions": decisions, "stops": played(scenario, decisions).stops}

    def _forget_future(self) -> None:
        kernel.forget_future(self.tables)

    def rollout_error(self, ends: Array) -> Array:
        episodes = self.tables.episodes
        reach = np.minimum((ends - episodes["step"]) / episodes["trip"] / LONG_ROLLOUT, 1)
        return LONG_ROLLOUT_ERROR * reach**2 * episodes["trip"] / episodes["par"]
