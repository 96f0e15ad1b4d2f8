"""The schedule world's engine for playing days."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.kernels.streams import mix
from muster.problems.schedule.scenario import ScheduleScenario
from muster.worlds.contract import Cadence, Layout, Observation, Outcome, State, Turn
from muster.worlds.markets.market import Market
from muster.worlds.schedule.day import columns, costs, features, futures, kernel, market, packing, rules, state
from muster.worlds.schedule.day.logged_day import LoggedDay
from muster.worlds.schedule.day.tables import FIRST_CHARGER, HOLD, NONE, OPEN, DayEpisode, Tables, Timing
from muster.worlds.source import Family, Source
from muster.worlds.world import World

GATE_INTERVAL = 0.25  # the default time between two questions to a gate, in typical tasks
FUTURES = 4  # the number of drawn futures on which `lookahead` tries each choice
ROLLOUT_ERROR = 0.25  # how far off the mean return over those futures may be, in units of a task's typical value


def timing_of(cadence: Cadence, follows_orders: bool = False) -> Timing:
    return Timing(
        every_step=cadence.reconfiguration == "every_step",
        is_gated=cadence.reconfiguration == "learned",
        patience=cadence.patience or 0,
        gate_interval=cadence.gate_interval or 0,
        gate_trips=cadence.gate_trips or GATE_INTERVAL,
        follows_orders=follows_orders,
    )


def _forbid_holding(tables: Tables, episode: Array, slot: Array, share: float, seen: Observation) -> None:
    """Makes hold illegal for the robots that are low on charge and may go to a charger.

    A robot is low if it has less than this `share` of the charge between its reserve and its capacity.
    """
    robots = tables.robots[episode, slot]
    is_low = robots["charge"] < share * robots["full"] + (1 - share) * robots["reserve"]
    is_low &= seen.legal[:, FIRST_CHARGER : FIRST_CHARGER + tables.chargers.shape[1]].any(1)
    seen.legal[is_low, HOLD] = False
    seen.current[is_low & (seen.current == HOLD)] = NONE


class DayEngine:
    """The engine that plays days. Its methods implement those of `World` for the world that they are given."""

    simulated = packing.DAY_FEATURES
    futures = FUTURES

    def __init__(self) -> None:
        self._view: tuple[Tables, DayEpisode] | None = None
        self._donors: tuple[Source, Tables] | None = None

    def view(self, world: World) -> DayEpisode:
        """Returns the world's tables as the struct that the kernels take."""
        if self._view is None or self._view[0] is not world.tables:
            self._view = world.tables, DayEpisode.of(world.tables, timing_of(world.cadence))
        return self._view[1]

    def skills(self, world: World) -> tuple[str, ...]:
        return world.source.vocabulary()[0]

    def draw(self, family: Any, keys: Array) -> Tables:
        return family.draw_days(keys)

    def pack(self, world: World, scenarios: Sequence[ScheduleScenario]) -> Tables:
        return packing.pack(scenarios, self.skills(world), world.needs.kinds)

    def scenario(self, world: World, episode: int, name: str) -> ScheduleScenario:
        return packing.unpack(world.tables, episode, name, *world.source.vocabulary())

    def describe(self, world: World) -> Layout:
        tables = world.tables
        return Layout(
            columns=world.columns,
            robots=tables.robots.shape[1],
            others=tables.robots.shape[1],
            rows=FIRST_CHARGER + tables.chargers.shape[1] + tables.tasks.shape[1],
            reconfiguration=len(columns.Reconfiguration._fields) * world.needs.reconfiguration,
            state_agents=state.AGENT_COLUMNS,
            state_tasks=state.TASK_COLUMNS,
            state_global=state.GLOBAL_COLUMNS,
        )

    def advance(self, world: World, episode: Array, robot: Array, actions: Array) -> Outcome:
        outcome, mode = Outcome.blank(world.batch), kernel.ASK if world.tables.episodes["is_live"][0] else kernel.PLAY
        kernel.advance(self.view(world), mode, episode, robot, actions, outcome)
        return outcome

    def observe(self, world: World, episode: Array, robot: Array) -> Observation:
        observation = world.layout.blank_observation(len(episode), world.needs)
        wanted = columns.Wanted(**{group: group in world.needs.groups for group in columns.GROUPS})
        features.observe(self.view(world), episode, robot, wanted, observation)
        if world.needs.idle_charge:
            _forbid_holding(world.tables, episode, robot, world.needs.idle_charge, observation)
        return observation

    def market(self, world: World, turn: Turn, weights: Array) -> Market:
        tables = world.tables
        lots = (tables.tasks["state"][turn.episode] == OPEN).sum(1).max(initial=1)
        made = Market.blank(weights, world.layout.robots, lots, tables.skills.shape[2])
        made.fallback[:], made.may_abstain[:] = rules.errands(turn), True
        bidders = np.zeros(made.paces.shape[1], np.int64)
        market.fill(
            self.view(world), turn.episode, turn.robot, turn.observation.legal, made, bidders, np.zeros(len(bidders))
        )
        return made

    def survey(self, world: World, episodes: Array) -> State:
        view = world.layout.blank_state(len(episodes), world.tables.tasks.shape[1])
        state.survey(self.view(world), episodes, view)
        return view

    def metrics(self, world: World) -> dict[str, Array]:
        return costs.metrics(world.tables)

    def clock(self, world: World) -> Array:
        return world.tables.episodes["now"].astype(np.int64)

    def plan(self, world: World, scenario: ScheduleScenario, choices: Array) -> dict[str, Any]:
        """Returns the fields of a finished day's plan, by playing its choices again with a log."""
        book, rows = LoggedDay(scenario, timing_of(world.cadence)), choices[:, 2]
        padding = world.tables.chargers.shape[1] - len(scenario.chargers)
        book.replay(np.c_[choices[:, 1], rows - padding * (rows >= FIRST_CHARGER + len(scenario.chargers))])
        return book.fields()

    def forget_future(self, world: World, keys: Array) -> None:
        """Replaces each episode's true future by one that is drawn with its key."""
        first_free = world.tables.tasks.shape[1]
        world.tables = futures.with_room(world.tables)
        world.layout = self.describe(world)
        day, streams = self.view(world), mix(keys, 1).reshape(-1, 1)
        donors, chosen, skills = day, np.full(world.batch, -1), np.arange(world.tables.skills.shape[2])
        if past := world.source.past:
            tables, chosen = self._past_days(past, keys)
            donors, names = DayEpisode.of(tables, day.timing), past.vocabulary()[0]
            skills = np.array([0, *(names.index(name) + 1 if name in names else -1 for name in self.skills(world))])
        futures.redraw(day, first_free, donors, chosen, skills, streams)

    def _past_days(self, past: Source, keys: Array) -> tuple[Tables, Array]:
        """Returns the tables of other days to take futures from, and the index of the day for each key."""
        if isinstance(past.scenarios, Family):
            distinct, chosen = np.unique(keys, return_inverse=True)
            return self.draw(past.scenarios, distinct), chosen
        if self._donors is None or self._donors[0] is not past:
            self._donors = past, packing.pack(past.scenarios, past.vocabulary()[0])  # type: ignore[arg-type]
        return self._donors[1], (keys % np.uint64(len(past.scenarios))).astype(np.int64)

    def rollout_error(self, world: World) -> Array:
        return ROLLOUT_ERROR * world.tables.episodes["value"]

    def for_a_fork(self) -> "DayEngine":
        """Returns an engine with working space of its own."""
        other = DayEngine()
        other._donors = self._donors
        return other
