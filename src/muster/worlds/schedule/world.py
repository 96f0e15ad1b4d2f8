"""The schedule world behind the `World` contract."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.problems.kinds import SCHEDULE
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.worlds.contract import Layout, Observation, Outcome, State, Turn
from muster.worlds.markets.market import Market
from muster.worlds.rules import RANDOM
from muster.worlds.schedule import columns, features, generator, kernel, market, outlook, state, tables
from muster.worlds.schedule.rules import DISPATCH, NEAREST, RIVALS
from muster.worlds.world import World


class ScheduleWorld(World):
    name = SCHEDULE.name
    metric = SCHEDULE.metrics[0]
    foreseeable = True
    _problem = SCHEDULE
    _simulated = BASIC_FEATURES
    family_type = generator.ScheduleFamily
    groups = columns.GROUPS
    extras = ("utility",)
    options = ("max_open_tasks",)
    rules = (RANDOM, NEAREST, DISPATCH, *RIVALS)

    tables: tables.Tables

    def draw(self, family: generator.ScheduleFamily, keys: Array) -> Any:
        drawn = generator.draw(family, keys)
        kernel.prepare(drawn)
        return drawn

    def pack(self, scenarios: Sequence[ScheduleScenario]) -> Any:
        packed = tables.pack(scenarios, self.needs.skills, self.needs.kinds)
        kernel.prepare(packed)
        return packed

    def scenario(self, episode: int, name: str) -> ScheduleScenario:
        return tables.unpack(self.tables, episode, name, *self.source.vocabulary())

    def describe(self) -> Layout:
        return Layout(
            columns=self.columns,
            robots=self.tables.robots.shape[1],
            others=self.tables.robots.shape[1],
            rows=1 + self.tables.tasks.shape[1],
            state_agents=state.AGENT_COLUMNS,
            state_tasks=state.TASK_COLUMNS,
            state_global=state.GLOBAL_COLUMNS,
        )

    @cached_property
    def _bank_space(self) -> kernel.Bank:
        return kernel.Bank.of(self.tables)

    @cached_property
    def _scratch(self) -> outlook.Scratch:
        return outlook.Scratch.of(self.tables)

    @property
    def _max_open(self) -> int:
        return self.cadence.max_open_tasks or self.layout.rows

    def advance(self, episode: Array, robot: Array, actions: Array) -> Outcome:
        outcome = Outcome.blank(self.batch)
        kernel.advance(self.tables, self._max_open, episode, robot, actions, self._bank_space, outcome)
        return outcome

    def deciding(self) -> Array:
        return np.arange(self.layout.robots) == self.tables.episodes["chooser"][:, None]

    def observe(self, episode: Array, robot: Array) -> Observation:
        observation = self.layout.blank_observation(len(episode), self.needs)
        wanted = columns.Wanted(**{group: group in self.needs.groups for group in columns.GROUPS})
        features.observe(
            self.tables, episode, robot, self._max_open, wanted, self._bank_space, self._scratch, observation
        )
        return observation

    def market(self, turn: Turn, weights: Array, relayed: bool) -> Market:
        """Every robot hears every other here."""
        made = Market.blank(weights, self.layout.robots, self.layout.rows - 1, self.tables.skills.shape[2])
        market.fill(self.tables, turn.episode, turn.robot, turn.observation.legal, made)
        return made

    def survey(self, episodes: Array) -> State:
        view = self.layout.blank_state(len(episodes), self.tables.tasks.shape[1])
        state.survey(self.tables, episodes, self._scratch, view)
        return view

    def robot_counts(self) -> Array:
        return self.tables.episodes["robots"]

    def metrics(self) -> dict[str, Array]:
        episodes, tasks = self.tables.episodes, self.tables.tasks
        in_time = tasks["ready"] + tasks["duration"] <= episodes["limit"][:, None] + TOLERANCE
        finished, needs = (tasks["complete"] & in_time).sum(1), _total(self.tables.needs)
        ratios = np.divide(tasks["supplied"], needs, out=np.zeros_like(needs), where=needs > 0)
        needy, makespans = (needs > 0).sum(1), np.zeros(self.batch)
        kernel.put_makespans(self.tables, makespans)
        return {
            "makespan": makespans,
            "success": (finished == episodes["tasks"]).astype(np.int64),
            "success_rate": finished / episodes["tasks"],
            "time_cost": _total(tasks["ready"]) / episodes["tasks"],
            "waiting_time": episodes["waited"] / episodes["robots"],
            "travel_dist": episodes["travelled"].copy(),
            "efficiency": np.divide(_total(ratios), needy, out=np.ones(self.batch), where=needy > 0),
            "cost": makespans.copy(),
            "lateness": np.zeros(self.batch),
            "max_lateness": np.zeros(self.batch),
            "robots_used": (self.tables.robots["place"] != self.tables.robots["start"]).sum(1),
            "changes": np.zeros(self.batch, np.int64),
            "moves": np.zeros(self.batch, np.int64),
        }

    def plan(self, episode: int, scenario: ScheduleScenario, choices: Array) -> dict[str, Any]:
        routes: dict[str, list[str]] = {robot.name: [] for robot in scenario.robots}
        for _, robot, row in choices[choices[:, 2] != tables.PASS].tolist():
            routes[scenario.robots[robot].name].append(scenario.tasks[row - 1].name)
        return Timetable(Past(scenario, SchedulePlan.model_validate({"routes": routes}))).fields()


def _total(values: Array) -> Array:
    """Sums the last axis from left to right, so that padding cannot change the rounding."""
    return values.cumsum(-1)[..., -1] if values.shape[-1] else values.sum(-1)
