"""The schedule world behind the `World` contract.

Where everything is known and only the makespan counts, it builds routes. Otherwise it plays the day as time goes on.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.problems.kinds import SCHEDULE
from muster.problems.scenario import Scenario
from muster.problems.schedule.scenario import ScheduleScenario, is_a_working_day
from muster.worlds.contract import Cadence, Layout, Needs, Observation, Outcome, State, Turn
from muster.worlds.markets.market import Market
from muster.worlds.rules import RANDOM
from muster.worlds.schedule import columns, generator
from muster.worlds.schedule.day import columns as day_columns, tables as day_tables
from muster.worlds.schedule.day.engine import DayEngine
from muster.worlds.schedule.engine import RouteEngine
from muster.worlds.schedule.rules import DISPATCH, NEAREST, RIVALS
from muster.worlds.source import Family, Source
from muster.worlds.world import World


def is_for_days(needs: Needs) -> bool:
    """Returns whether a method asks for the columns of played days."""
    return not day_columns.GROUPS.keys().isdisjoint(needs.groups)


def has_days(source: Source) -> bool:
    """Returns whether a source's episodes have to be played as days."""
    if source.state is not None:
        return isinstance(source.state, day_tables.Tables)
    if isinstance(source.scenarios, Family):
        return source.scenarios.family == generator.LIVE_DAY
    return any(map(is_a_working_day, source.scenarios))


class ScheduleWorld(World):
    """The simulator of schedules, in which each task needs its whole team at once, for its whole duration.

    Where everything is known and only the makespan counts, it builds routes one choice at a time, and the reward is
    minus the rise in makespan. Any other scenario is played as a day, from event to event, and the reward is minus the
    rise in cost. The attribute `plays_days` says which applies. To make a variant, subclass it and override `advance`
    for another reward, or `add_columns` for more features.
    """

    name = SCHEDULE.name
    metric = SCHEDULE.metrics[0]
    foreseeable = True
    _problem = SCHEDULE
    _simulated = DayEngine.simulated
    family_type = generator.ScheduleFamily
    groups = columns.GROUPS | day_columns.GROUPS
    extras = ("utility", "reconfiguration")
    cadences: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "reconfiguration": ("event", "every_step", "learned"),
        "order": ("in_turn",),
    }
    options = ("max_open_tasks", "patience", "gate_interval", "gate_trips")
    rules = (RANDOM, NEAREST, DISPATCH, *RIVALS)

    def __init__(self, source: Source, batch: int, needs: Needs, cadence: Cadence | None = None) -> None:
        needs = self.needs_on(source, needs, cadence or self.default_cadence())
        self.plays_days = has_days(source) or is_for_days(needs)
        self._engine: DayEngine | RouteEngine = DayEngine() if self.plays_days else RouteEngine()
        super().__init__(source, batch, needs, cadence)

    @classmethod
    def needs_on(cls, source: Source, needs: Needs, cadence: Cadence) -> Needs:
        """Returns what the world will compute for a method, and refuses settings that do not fit the scenarios.

        On played days, each group of columns for building routes is replaced by its counterpart for days.
        """
        if not (has_days(source) or is_for_days(needs)):
            timed = cadence.model_dump(exclude_defaults=True).keys() - {"max_open_tasks", "order"}
            for setting in sorted(timed):
                raise InputError(
                    f"the schedule world has no {setting} {getattr(cadence, setting)!r} where it builds routes, since "
                    f"no time passes there; it is for days, such as those of the family {generator.LIVE_DAY}"
                )
            return needs
        if isinstance(source.scenarios, Family) and source.state is None and not has_days(source):
            raise InputError(
                f"this method plays days, which {source.scenarios.family} does not draw; use {generator.LIVE_DAY}"
            )
        if cadence.max_open_tasks:
            raise InputError("a day that is played has no `max_open_tasks`; it is for building routes")
        for group in columns.GROUPS.keys() - day_columns.IN_PLACE_OF.keys() & set(needs.groups):
            raise InputError(f"a day that is played has no group of columns {group!r}; it is for building routes")
        groups = (each for group in needs.groups for each in day_columns.IN_PLACE_OF.get(group, (group,)))
        return needs.model_copy(update={"groups": tuple(dict.fromkeys(groups))})

    @classmethod
    def simulated_for(cls, needs: Needs) -> frozenset[str] | None:
        """Returns the scenario fields that a network can honour, which depend on whether it was made for days."""
        return DayEngine.simulated if is_for_days(needs) else RouteEngine.simulated

    @classmethod
    def sort_of(cls, scenario: Scenario) -> object:
        """Returns whether a scenario is played as a day. Such scenarios cannot share a batch with the others."""
        return is_a_working_day(scenario)

    @property
    def futures(self) -> int:
        """The number of forks without foresight to average over: four on played days, and otherwise one."""
        return self._engine.futures

    def draw(self, family: generator.ScheduleFamily, keys: Array) -> Any:
        """Returns the tables of new episodes of a schedule family, one for each key."""
        return self._engine.draw(family, keys)

    def pack(self, scenarios: Sequence[ScheduleScenario]) -> Any:
        """Returns the tables of new episodes, one for each scenario."""
        return self._engine.pack(self, scenarios)

    def scenario(self, episode: int, name: str) -> ScheduleScenario:
        """Returns an episode that has just been drawn as a scenario that can be saved."""
        return self._engine.scenario(self, episode, name)

    def describe(self) -> Layout:
        """Returns the sizes of the observations and states."""
        return self._engine.describe(self)

    def advance(self, episode: Array, robot: Array, actions: Array) -> Outcome:
        """Applies the actions, and runs each episode until its next robot has to decide."""
        return self._engine.advance(self, episode, robot, actions)

    def deciding(self) -> Array:
        """Returns a mask [B, N] of the robots that decide now. An episode has at most one."""
        return np.arange(self.layout.robots) == self.tables.episodes["chooser"][:, None]

    def observe(self, episode: Array, robot: Array) -> Observation:
        """Returns what these robots see.

        When building routes, row 0 is pass and the tasks follow. On a played day, row 0 is hold, row 1 is the way home,
        the chargers follow, and then the tasks.
        """
        return self._engine.observe(self, episode, robot)

    def market(self, turn: Turn, weights: Array, relayed: bool) -> Market:
        """Returns the market that `auction`, `cbba` and `hungarian` clear for each deciding robot.

        `relayed` has no effect, since every robot hears every other in this world.
        """
        return self._engine.market(self, turn, weights)

    def survey(self, episodes: Array) -> State:
        """Returns the critic's view of these episodes. On a played day, it includes the future."""
        return self._engine.survey(self, episodes)

    def robot_counts(self) -> Array:
        """Returns the number of robots in each episode, without the padding."""
        return self.tables.episodes["robots"]

    def active(self) -> Array:
        """Returns a mask [B, N] of the robots that exist and are not out of service."""
        return super().active() & ~self.tables.robots["is_out"] if self.plays_days else super().active()

    def sunk_costs(self) -> Array:
        """Returns the cost that each episode has run up, but that no reward has charged yet.

        A played day begins with all its tasks undone, and its first reward charges for them.
        """
        episodes = self.tables.episodes
        return episodes["cost"] - episodes["charged"] if self.plays_days else super().sunk_costs()

    def clock(self) -> Array:
        """Returns each episode's time, rounded down. It is 0 when building routes, where no time passes."""
        return self._engine.clock(self)

    def metrics(self) -> dict[str, Array]:
        """Returns the metrics by name, each with a value for every episode."""
        return self._engine.metrics(self)

    def plan(self, episode: int, scenario: ScheduleScenario, choices: Array) -> dict[str, Any]:
        """Returns the fields of a finished episode's plan. The plan of a played day includes its log of events."""
        return self._engine.plan(self, scenario, choices)

    def rollout_error(self, ends: Array) -> Array:
        """Returns how far off the return of a fork without foresight may be. It is 0 when building routes."""
        return self._engine.rollout_error(self)

    def _forget_future(self) -> None:
        self._engine.forget_future(self, self._future_keys)

    def _part(self, episodes: Array) -> Self:
        part = super()._part(episodes)
        part._engine = self._engine.for_a_fork()
        return part
