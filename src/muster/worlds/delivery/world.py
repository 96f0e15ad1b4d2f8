"""The delivery world behind the `World` contract."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.kernels.streams import mix
from muster.problems.delivery.radio import Radio
from muster.problems.delivery.scenario import SIMULATED, DeliveryScenario
from muster.problems.delivery.stops import played
from muster.problems.kinds import DELIVERY
from muster.worlds.contract import RADIO, Layout, Observation, Outcome, State, Turn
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
from muster.worlds.delivery.radio import features as radio_features, kernel as radio_kernel
from muster.worlds.delivery.radio.tables import NOTES, RadioTables, blank_radios, radio_of
from muster.worlds.delivery.radio.talk_settings import Habits
from muster.worlds.delivery.radio.views import keep_to_the_rendezvous, views_of
from muster.worlds.delivery.rules import BUNDLES, DISPATCH, NEAREST, RIVALS
from muster.worlds.markets.market import Market
from muster.worlds.rules import RANDOM
from muster.worlds.source import LUCK_STREAM
from muster.worlds.world import World

# Both are in typical trips, and were tuned on validation scenarios. The longer a rollout is, the likelier it is that
# news overtakes it.
LONG_ROLLOUT = 15.0
LONG_ROLLOUT_ERROR = 0.16


class DeliveryWorld(World):
    """The simulator of deliveries, in which a mixed fleet carries goods from depots to sites that need a team.

    Row 0 of an observation is hold, the depots follow, and then the tasks. The reward is the share of the goods
    delivered, minus the share of the time limit used. To make a variant, subclass it and override `advance` for another
    reward, or `add_columns` for more features.
    """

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
    options = ("patience", "gate_interval", "gate_trips", "talk")
    rules = (RANDOM, NEAREST, DISPATCH, *RIVALS, BUNDLES)

    tables: Any  # `Tables` or, with a radio, `RadioTables`

    def draw(self, family: generator.DeliveryFamily, keys: Array) -> Any:
        """Returns the tables of new episodes of a delivery family, one for each key."""
        drawn = generator.draw(family, keys)
        return self._prepared(drawn, [family.radio] if family.radio else [])

    def pack(self, scenarios: Sequence[DeliveryScenario]) -> Any:
        """Returns the tables of new episodes of these scenarios. Either all of them have a radio, or none has."""
        radios = [scenario.radio for scenario in scenarios if scenario.radio]
        if 0 < len(radios) < len(scenarios):
            raise InputError("some of the scenarios have a `radio`, and some have none; give one to all, or to none")
        return self._prepared(tables.pack(scenarios, self.needs.skills, self.needs.kinds), radios)

    def _prepared(self, truth: tables.Tables, settings: Sequence[Radio]) -> Any:
        kernel.prepare(truth)
        if not settings:
            return truth
        radios = blank_radios(truth, settings, NOTES[self.needs.notes])
        radio_kernel.prepare(truth, radios)
        return RadioTables._make((*truth, *radios))

    @classmethod
    def sort_of(cls, scenario: Any) -> object:
        """Returns a key that separates scenarios with no radio, with a perfect radio, and with a lossy one."""
        return scenario.radio and scenario.radio.is_perfect

    @property
    def has_a_radio(self) -> bool:
        """Whether the robots communicate by radio, so that each has its own beliefs."""
        return isinstance(self.tables, RadioTables)

    @cached_property
    def has_a_lossy_radio(self) -> bool:
        """Whether any scenario has a radio that is not perfect."""
        return self.source.has_a_lossy_radio

    @property
    def truth(self) -> tables.Tables:
        """The tables of the true state of the episodes, without the robots' beliefs."""
        return self.tables.truth if self.has_a_radio else self.tables

    def views(self, episode: Array, robot: Array) -> tables.Tables:
        """With a radio, returns tables with an episode for each of these robots, as that robot believes it to be."""
        return views_of(self.truth, self.tables.radios, episode, robot)

    def as_known(self, episode: Array, robot: Array) -> tuple[tables.Tables, Array]:
        """Returns the tables that these robots decide by, and the index of each robot's episode in them."""
        return (self.views(episode, robot), np.arange(len(robot))) if self.has_a_radio else (self.tables, episode)

    def turn_of(self, robot: int, step: int) -> Turn:
        """Returns a turn in which only this robot decides. An `Agent` uses it, and never steps its world."""
        self._luck = mix(self.source.keys(np.zeros(1, np.int64), LUCK_STREAM), step)
        return self._turn_for(np.zeros(1, np.int64), np.array([robot]), Outcome.blank(1))

    def scenario(self, episode: int, name: str) -> DeliveryScenario:
        """Returns an episode that has just been drawn as a scenario that can be saved."""
        radio = radio_of(self.tables.channels[episode]) if self.has_a_radio else None
        return tables.unpack(self.truth, episode, name, *self.source.vocabulary(), radio)

    def describe(self) -> Layout:
        """Returns the sizes of the observations and states."""
        return Layout(
            columns=self.columns,
            robots=self.tables.robots.shape[1],
            others=self.tables.robots.shape[1],
            rows=self.tables.rows.shape[1],
            reconfiguration=len(columns.Reconfiguration._fields) * self.needs.reconfiguration,
            state_agents=state.AGENT_COLUMNS + radio_features.STATE_COLUMNS * (RADIO in self.needs.groups),
            state_tasks=state.TASK_COLUMNS + state.RIVAL_TASK_COLUMNS * self._contested,
            state_global=state.GLOBAL_COLUMNS,
            image=images.shape(self.needs),
            state_image=images.state_shape(self.needs),
        )

    @cached_property
    def timing(self) -> Timing:
        """The settings for who decides when, in the form that the kernels read."""
        return Timing.of(self.cadence)

    @cached_property
    def habits(self) -> Habits:
        """The `talk` settings, in the form that the radio's kernels read."""
        return Habits.of(self.cadence, self.needs)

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
        """Applies the actions under supervision, but lets no time pass.

        Once all robots have chosen, the turn that it returns has no deciding robots.
        """
        self._require_legal(actions)
        self._take_choices(self.turn.episode, self.turn.robot, actions.astype(np.int64))
        return self._turn(Outcome.blank(self.batch))

    def advance(self, episode: Array, robot: Array, actions: Array) -> Outcome:
        """Gives the robots their targets, and plays steps until some robot in each episode has to decide."""
        outcome = Outcome.blank(self.batch, 1 + self._contested)
        at_sites = np.empty(self.layout.robots, np.int64)
        if self.has_a_radio:
            choices = np.ascontiguousarray(episode), np.ascontiguousarray(robot), actions
            radio_kernel.advance(self.truth, self.tables.radios, self.timing, self.habits, choices, at_sites, outcome)
            return outcome
        if self.needs.supervision:
            self._take_choices(episode, robot, actions)
            episode = robot = actions = np.zeros(0, np.int64)
        kernel.advance(self.tables, self.timing, episode, robot, actions, at_sites, outcome)
        return outcome

    def deciding(self) -> Array:
        """Returns a mask [B, N] of the robots that decide now. With `order: in_turn`, an episode has at most one."""
        deciding = np.zeros(self.tables.robots.shape, bool)
        kernel.find_deciders(self.truth, self.timing, deciding)
        return deciding

    def observe(self, episode: Array, robot: Array) -> Observation:
        """Returns what these robots see. With a radio, each observation is made from the robot's own beliefs."""
        observation = self.layout.blank_observation(len(episode), self.needs)
        wanted = columns.Wanted(*(group in self.needs.groups for group in columns.Wanted._fields))
        known, views = self.as_known(episode, robot)
        features.observe(known, views, robot, wanted, self._scratch, observation)
        if self.needs.supervision and not self.has_a_lossy_radio:  # stale beliefs would bar tasks that need help
            supervision.narrow(known, views, robot, self._workspace, observation.legal)
        if drawing := self.needs.images:
            images.draw_views(known, views, robot, images.Style.of(drawing), self._scratch, observation)
        if self.has_a_radio and self.needs.supervision:
            keep_to_the_rendezvous(known, robot, self.tables.minds["rendezvous"][episode, robot], observation.legal)
        if self.has_a_radio and RADIO in self.needs.groups:
            radio_features.describe_beliefs(known, self.tables.radios, episode, robot, self._radio_columns, observation)
        return observation

    @cached_property
    def _radio_columns(self) -> tuple[Any, ...]:
        """The index of the first radio column in each table."""
        return tuple(getattr(self.columns, table).index(names[0]) for table, names in columns.GROUPS[RADIO])

    def market(self, turn: Turn, weights: Array, relayed: bool) -> Market:
        """Returns the market that `auction`, `cbba` and `hungarian` clear for each deciding robot.

        Teammates beyond the communication range bid only if their bids are `relayed`.
        """
        made = Market.blank(weights, self.layout.robots, self.layout.rows, self.tables.skills.shape[2])
        market.fill(*self.as_known(turn.episode, turn.robot), turn.robot, turn.observation.legal, relayed, made)
        return made

    def survey(self, episodes: Array) -> State:
        """Returns the critic's view of these episodes, which includes the tasks and outages to come."""
        view = self.layout.blank_state(len(episodes), self.layout.rows)
        state.survey(self.truth, episodes, self.sides(), self._scratch, view)
        if self.needs.state_image:
            images.draw_states(self.truth, episodes, self.sides(), self._scratch, view.image)
        if self.has_a_radio and RADIO in self.needs.groups:
            radio_features.survey_beliefs(self.truth, self.tables.radios, episodes, view)
        return view

    def teams(self, episode: Array, robot: Array) -> Array:
        """Returns the fleet of each of these robots, as 0 or 1."""
        return self.tables.robots["team"][episode, robot]

    def team_counts(self) -> Array:
        """Returns the number of fleets in each episode."""
        return self.tables.episodes["teams"]

    def robot_counts(self) -> Array:
        """Returns the number of robots in each episode, without the padding."""
        return self.tables.episodes["robots"]

    def active(self) -> Array:
        """Returns a mask [B, N] of the robots that exist and are not out of service."""
        return super().active() & ~self.tables.robots["out"]

    def clock(self) -> Array:
        """Returns the current step of each episode."""
        return self.tables.episodes["step"]

    def metrics(self) -> dict[str, Array]:
        """Returns each episode's metrics by name, with those of the two fleets or of the radio where they apply."""
        episodes = self.tables.episodes
        tasks, success = episodes["rows"] - episodes["first_task"], episodes["unfinished"] == 0
        return (
            {
                "makespan": episodes["step"].copy(),
                "success": success.astype(np.int64),
                "task_completion_ratio": (tasks - episodes["unfinished"]) / tasks,
                "sent_percentage": np.where(success, 100.0, 100 * episodes["sent"] / episodes["total"]),
                "travel_dist": episodes["travelled"].copy(),
                "waiting_time": episodes["waiting"] / episodes["robots"],
                "switches": episodes["switches"].copy(),
            }
            | (dict(zip(self.tallies, self.tables.fleets["sent"].T.copy())) if self._contested else {})
            | self._radio_metrics()
        )

    def _radio_metrics(self) -> dict[str, Array]:
        if not self.has_a_radio:
            return {}
        channels = self.tables.channels
        has_prices = channels["byte_price"].any() or channels["switch_price"].any()
        return {
            "bytes": channels["bytes"].copy(),
            "belief_age": channels["ages"] / channels["beliefs"].clip(min=1),
            "wasted_trips": channels["wasted_trips"].copy(),
            "network_calls": channels["calls"].copy(),
        } | ({"cost": self.clock() + channels["price"]} if has_prices else {})

    def plan(self, episode: int, scenario: DeliveryScenario, choices: Array) -> dict[str, Any]:
        """Returns the `decisions` and `stops` of a finished episode's plan."""
        targets = [None, *(depot.name for depot in scenario.depots), *(task.name for task in scenario.tasks)]
        decisions = [(step, scenario.robots[robot].name, targets[row]) for step, robot, row in choices.tolist()]
        return {"decisions": decisions, "stops": played(scenario, decisions).stops}

    def _forget_future(self) -> None:
        if self.has_a_radio:
            raise InputError("with a radio, no fork can be without foresight, since it has what only others know")
        kernel.forget_future(self.tables)

    def rollout_error(self, ends: Array) -> Array:
        """Returns how far off a fork's return may be. The error grows with the time until `ends`, up to a cap."""
        episodes = self.tables.episodes
        reach = np.minimum((ends - episodes["step"]) / episodes["trip"] / LONG_ROLLOUT, 1)
        return LONG_ROLLOUT_ERROR * reach**2 * episodes["trip"] / episodes["par"]
