"""The schedule world's engine for building routes, with everything known in advance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE, Array
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import BASIC_FEATURES, ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.worlds.contract import Layout, Observation, Outcome, State, Turn
from muster.worlds.markets.market import Market
from muster.worlds.schedule import columns, features, generator, kernel, market, outlook, state, tables
from muster.worlds.schedule.sums import total
from muster.worlds.world import World


class RouteEngine:
    """The engine that builds routes. Its methods implement those of `World` for the world that they are given."""

    simulated = BASIC_FEATURES
    futures = 1

    def __init__(self) -> None:
        self._spaces: tuple[kernel.Bank, outlook.Scratch] | None = None

    def spaces(self, world: World) -> tuple[kernel.Bank, outlook.Scratch]:
        """Returns the kernels' working space, which is allocated on first use."""
        self._spaces = self._spaces or (kernel.Bank.of(world.tables), outlook.Scratch.of(world.tables))
        return self._spaces

    def draw(self, family: generator.ScheduleFamily, keys: Array) -> tables.Tables:
        drawn = generator.draw(family, keys)
        kernel.prepare(drawn)
        return drawn

    def pack(self, world: World, scenarios: Sequence[ScheduleScenario]) -> tables.Tables:
        packed = tables.pack(scenarios, world.needs.skills, world.needs.kinds)
        kernel.prepare(packed)
        return packed

    def scenario(self, world: World, episode: int, name: str) -> ScheduleScenario:
        return tables.unpack(world.tables, episode, name, *world.source.vocabulary())

    def describe(self, world: World) -> Layout:
        return Layout(
            columns=world.columns,
            robots=world.tables.robots.shape[1],
            others=world.tables.robots.shape[1],
            rows=1 + world.tables.tasks.shape[1],
            state_agents=state.AGENT_COLUMNS,
            state_tasks=state.TASK_COLUMNS,
            state_global=state.GLOBAL_COLUMNS,
        )

    def advance(self, world: World, episode: Array, robot: Array, actions: Array) -> Outcome:
        outcome = Outcome.blank(world.batch)
        kernel.advance(world.tables, _max_open(world), episode, robot, actions, self.spaces(world)[0], outcome)
        return outcome

    def observe(self, world: World, episode: Array, robot: Array) -> Observation:
        observation = world.layout.blank_observation(len(episode), world.needs)
        wanted = columns.Wanted(**{group: group in world.needs.groups for group in columns.GROUPS})
        features.observe(world.tables, episode, robot, _max_open(world), wanted, *self.spaces(world), observation)
        return observation

    def market(self, world: World, turn: Turn, weights: Array) -> Market:
        made = Market.blank(weights, world.layout.robots, world.layout.rows - 1, world.tables.skills.shape[2])
        market.fill(world.tables, turn.episode, turn.robot, turn.observation.legal, made)
        return made

    def survey(self, world: World, episodes: Array) -> State:
        view = world.layout.blank_state(len(episodes), world.tables.tasks.shape[1])
        state.survey(world.tables, episodes, self.spaces(world)[1], view)
        return view

    def metrics(self, world: World) -> dict[str, Array]:
        episodes, tasks, robots = world.tables.episodes, world.tables.tasks, world.tables.robots
        finishes = tasks["ready"] + tasks["duration"]
        in_time = finishes <= episodes["limit"][:, None] + TOLERANCE
        finished, needs = (tasks["complete"] & in_time).sum(1), total(world.tables.needs)
        ratios = np.divide(tasks["supplied"], needs, out=np.zeros_like(needs), where=needs > 0)
        needy, makespans = (needs > 0).sum(1), np.zeros(world.batch)
        kernel.put_makespans(world.tables, makespans)
        ways_home = world.tables.distances[np.arange(world.batch)[:, None], robots["place"], robots["end"]]
        homeward, is_used = (
            ways_home / np.where(robots["speed"] > 0, robots["speed"], 1),
            robots["place"] != robots["start"],
        )
        return {
            "makespan": makespans,
            "success": (finished == episodes["tasks"]).astype(np.int64),
            "success_rate": finished / episodes["tasks"],
            "time_cost": total(tasks["ready"]) / episodes["tasks"],
            "waiting_time": episodes["waited"] / episodes["robots"],
            "travel_dist": episodes["travelled"].copy(),
            "efficiency": np.divide(total(ratios), needy, out=np.ones(world.batch), where=needy > 0),
            "cost": makespans.copy(),
            "lateness": np.zeros(world.batch),
            "max_lateness": np.zeros(world.batch),
            "robots_used": is_used.sum(1),
            "changes": np.zeros(world.batch, np.int64),
            "moves": np.zeros(world.batch, np.int64),
            "duty": total(is_used * (robots["free_at"] + homeward - robots["left_at"])),
            "max_workload": (robots["busy"] + homeward).max(1),
            "response": total(finishes - tasks["release"]),
            "overtime": np.zeros(world.batch),
        }

    def clock(self, world: World) -> Array:
        return np.zeros(world.batch, np.int64)

    def plan(self, world: World, scenario: ScheduleScenario, choices: Array) -> dict[str, Any]:
        routes: dict[str, list[str]] = {robot.name: [] for robot in scenario.robots}
        for _, robot, row in choices[choices[:, 2] != tables.PASS].tolist():
            routes[scenario.robots[robot].name].append(scenario.tasks[row - 1].name)
        return Timetable(History(scenario, SchedulePlan.model_validate({"routes": routes}))).fields()

    def forget_future(self, world: World, keys: Array) -> None:
        """Does nothing, since everything is known in advance."""

    def rollout_error(self, world: World) -> Array:
        return np.zeros(world.batch)

    def for_a_fork(self) -> "RouteEngine":
        """Returns an engine with working space of its own."""
        return RouteEngine()


def _max_open(world: World) -> int:
    return world.cadence.max_open_tasks or world.layout.rows
