"""The base of every world: a batch of episodes, each advanced until some robot has to decide."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError, unknown
from muster.kernels.compiled import kernel
from muster.kernels.streams import mix, to_unit_interval
from muster.problems.kinds import WITHOUT_FILES, ProblemKind
from muster.problems.scenario import Scenario, require_features
from muster.worlds.contract import ADDED, Cadence, Columns, Layout, Needs, Observation, Outcome, Rule, State, Turn
from muster.worlds.source import LUCK_STREAM, SCENARIO_STREAM, Family, Source, Tables

MOST_EMPTY_EPISODES = 100


@kernel
def _first_illegal(legal: Array, actions: Array) -> int:
    for index, row in enumerate(actions):
        if not (0 <= row < legal.shape[1] and legal[index, row]):
            return index
    return -1


def _as_bytes(table: Array) -> Array:
    """NumPy copies records field by field, which is many times slower."""
    return table.view(f"V{table.itemsize}") if table.dtype.names else table


def _repeats(numbers: Array) -> Array:
    """How often each number has come before."""
    order = numbers.argsort(kind="stable")
    return order.argsort() - numbers[order].searchsorted(numbers)


class World(ABC):
    """Runs a batch of episodes. A subclass supplies the rules; restarts and random streams are here.

    All that changes in an episode lives in `tables`, so saving them is enough to resume exactly.
    """

    name: ClassVar[str]
    metric: ClassVar[str]  # the main one
    maximise: ClassVar[bool] = False
    maximised: ClassVar[tuple[str, ...]] = ()  # its other metrics of which more is better
    tallies: ClassVar[tuple[str, ...]] = ()  # where two teams compete, the metric of each that decides who wins
    foreseeable: ClassVar[bool] = False  # all is known in advance, so the best of several plays is a fair plan
    family_type: ClassVar[type[Family]] = Family
    groups: ClassVar[Mapping[str, Columns]]
    extras: ClassVar[tuple[str, ...]] = ()  # which of reconfiguration, utility and images it can compute
    rows_are_cells: ClassVar[bool] = False  # of its images, so that a convolutional policy needs no columns
    cadences: ClassVar[Mapping[str, tuple[str, ...]]] = {"reconfiguration": ("event",), "order": ("in_turn",)}
    options: ClassVar[tuple[str, ...]] = ()  # the other settings of `Cadence` that it obeys
    rules: ClassVar[tuple[Rule, ...]] = ()
    _problem: ClassVar[ProblemKind] = WITHOUT_FILES
    _simulated: ClassVar[frozenset[str] | None] = None  # the fields of scenarios that it simulates; None for all
    added_columns: ClassVar[Columns] = Columns()  # of a variant, after its parent's

    restarts = False  # whether a finished episode gives way to a new one
    _future_keys: Array

    def __init_subclass__(cls) -> None:
        if "added_columns" in vars(cls):
            cls.groups = {**cls.groups, ADDED: cls.added_columns}

    def __init__(self, source: Source, batch: int, needs: Needs, cadence: Cadence | None = None) -> None:
        self.source, self.batch, self.needs = source, batch, needs
        self.cadence = cadence or self.default_cadence()
        self.require_support(needs, self.cadence)
        self.columns = Columns.of(self.groups, needs)
        self._bank = source.state
        if self._bank is None and not isinstance(source.scenarios, Family):
            for scenario in source.scenarios:
                require_features(scenario, self._simulated, f"the simulator of the {self.name} world")
            self._bank = self.pack(source.scenarios)
        self.tables = self._fresh(np.arange(batch))
        self.layout = self.describe()
        self._team_count = max(1 + source.contested, int(self.team_counts().max()))

    # The rules, which each world supplies.

    @abstractmethod
    def draw(self, family: Any, keys: Array) -> Tables:
        """New episodes of a family, one for each uint64 key, always padded to the same size."""

    def pack(self, scenarios: Sequence[Any]) -> Tables:
        """New episodes of given scenarios."""
        raise InputError(f"the {self.name} world has no scenario files; use its family")

    @abstractmethod
    def describe(self) -> Layout:
        """The sizes of observations and states."""

    @abstractmethod
    def advance(self, episode: Array, robot: Array, actions: Array) -> Outcome:
        """Applies the actions, then runs every unfinished episode until some robot has to decide."""

    @abstractmethod
    def deciding(self) -> Array:
        """A mask [B, N] of the robots that decide now. It is empty for a finished episode."""

    @abstractmethod
    def observe(self, episode: Array, robot: Array) -> Observation:
        """What the robots with these episodes and indices see."""

    @abstractmethod
    def survey(self, episodes: Array) -> State:
        """The critic's view of these episodes, but for `focal`."""

    @abstractmethod
    def metrics(self) -> dict[str, Array]:
        """Each metric of each episode."""

    def add_columns(self, episode: Array, robot: Array, observation: Observation) -> Mapping[str, Array]:
        """The values of `added_columns` by name: [D] for `ego`, [D, N] for `others` and [D, T] for `tasks`."""
        return {}

    def teams(self, episode: Array, robot: Array) -> Array:
        return np.zeros_like(robot)

    def team_counts(self) -> Array:
        return np.ones(self.batch, np.int64)

    def robot_counts(self) -> Array:
        """How many of each episode's robots are real, and not padding."""
        return np.full(self.batch, self.layout.robots)

    def active(self) -> Array:
        return np.arange(self.layout.robots) < self.robot_counts()[:, None]

    def _forget_future(self) -> None:  # noqa: B027
        """Leaves in each episode only what its robots can know by now. It may draw others, by `_future_keys`."""

    @property
    def futures(self) -> int:
        """Over how many forks without foresight a return has to be averaged."""
        return 1

    @classmethod
    def needs_on(cls, source: Source, needs: Needs, cadence: Cadence) -> Needs:
        """What it computes for a method, on these scenarios."""
        return needs

    @classmethod
    def simulated_for(cls, needs: Needs) -> frozenset[str] | None:
        """The fields of scenarios that a network with these needs can honour."""
        return cls._simulated

    @classmethod
    def sort_of(cls, scenario: Scenario) -> object:
        """Scenarios of different sorts are played in different ways, and so not in one batch."""
        return None

    def rollout_error(self, ends: Array) -> Array:
        """How far off each episode's return may be, when a fork without foresight is played until these times."""
        return np.zeros(self.batch)

    def sunk_costs(self) -> Array:
        """What the next reward will take from each episode, whatever is chosen. A critic need not learn that."""
        return np.zeros(self.batch)

    def clock(self) -> Array:
        """Each episode's time, as its plan records it."""
        return np.zeros(self.batch, np.int64)

    def scenario(self, episode: int, name: str) -> Scenario:
        """An episode that was just drawn, as a scenario that can be saved."""
        raise InputError(f"the {self.name} world has no scenario files")

    def plan(self, episode: int, scenario: Any, choices: Array) -> dict[str, Any]:
        """The fields of a finished episode's plan. `choices` has a (time, robot, row) for each action."""
        raise InputError(f"the {self.name} world has no plan files")

    # The contract, which methods and trainers use.

    def reset(self, numbers: Array | None = None, *, restart: bool = False, stride: int | None = None) -> Turn:
        """Starts the episodes with these numbers. Repeats of a number get one scenario but their own luck.

        With `restart`, a finished episode gives way to the one whose number is `stride` (the batch) higher.
        """
        self.numbers = np.arange(self.batch) if numbers is None else np.array(numbers)
        if self.numbers.shape != (self.batch,):
            raise InputError(f"expected {self.batch} episode numbers, found the shape {self.numbers.shape}")
        self.restarts, self._stride = restart, stride or self.batch
        self.tables = self._fresh(self.numbers)
        self._luck = mix(self.source.keys(self.numbers, LUCK_STREAM), _repeats(self.numbers))
        self._ended: World | None = None
        return self._turn(self._begin())

    def step(self, actions: Array) -> Turn:
        """Takes a row for each deciding robot. Without restarts, the last turn has no deciders."""
        turn, actions = self.turn, np.asarray(actions)
        self._require_legal(actions)
        outcome = self.advance(turn.episode, turn.robot, actions.astype(np.int64))
        self._luck = mix(self._luck, 0)
        self._ended = None
        ended = np.flatnonzero(outcome.terminated | outcome.truncated)
        if self.restarts and len(ended):
            self._ended = self._part(ended)
            self._replace(ended)
            self._begin()
        return self._turn(outcome)

    def fork(self, episodes: Sequence[int] | Array, *, seed: int = 0, foresight: bool = True) -> Self:
        """A new world with copies of some episodes, as they stand. Its `turn` is ready, and it does not restart.

        An episode may be named many times. Each copy has its own luck, which the `seed` varies. Without
        `foresight`, the copies forget what no robot can know yet.
        """
        chosen = np.asarray(episodes)
        if not (
            chosen.ndim == 1 and chosen.dtype.kind in "iu" and len(chosen) and np.isin(chosen, range(self.batch)).all()
        ):
            raise InputError(f"found the episodes {chosen.tolist()}; expected numbers from 0 to {self.batch - 1}")
        forked = self._part(chosen)
        for name, value in vars(self).items():
            if isinstance(
                getattr(type(self), name, None), cached_property
            ):  # working space, which threads cannot share
                setattr(forked, name, copy.deepcopy(value))
        forked._luck = mix(mix(self._luck[chosen], seed), _repeats(chosen))
        forked.restarts, forked._ended = False, None
        if not foresight:
            forked._future_keys = mix(self._luck[chosen], seed)  # alike for the copies of one episode
            forked._forget_future()
        forked._turn(forked._begin())
        return forked

    @classmethod
    def from_state(
        cls, tables: Tables, needs: Needs | None = None, cadence: Cadence | None = None, *, seed: int = 0
    ) -> Self:
        """A world whose episodes carry on from these `tables`, at once and after each `reset`."""
        state = tables._make(table.copy() for table in tables)
        source = Source(cls.family_type.model_construct(), seed, state=state)
        world = cls(source, len(state[0]), needs or Needs(), cadence)
        world.reset()
        return world

    @classmethod
    def more_is_better(cls, metric: str) -> bool:
        if metric == cls.metric:
            return cls.maximise
        return metric in (*cls.maximised, *cls._problem.maximised, *cls._problem.counts)

    def state(self) -> State:
        return self.survey(np.arange(self.batch))._replace(focal=self.deciding())

    @property
    def last_state(self) -> State | None:
        """After a restart, the state in which the episodes that have just finished ended."""
        return self._ended.survey(np.arange(self._ended.batch)) if self._ended else None

    @property
    def last_metrics(self) -> dict[str, Array]:
        return self._ended.metrics() if self._ended else {}

    def sides(self) -> Array:
        """The team from whose side `state` sees each episode. It alternates between slots and between restarts."""
        return (self.numbers + self.numbers // self._stride) % self.team_counts()

    def snapshot(self) -> dict[str, Array]:
        """Copies of the arrays from which `restore` carries on."""
        return {name: array.copy() for name, array in self._arrays().items()}

    def restore(self, snapshot: Mapping[str, Array]) -> Turn:
        """Carries on from a snapshot of a world that was built and reset in the same way."""
        for name, array in self._arrays().items():
            array[...] = snapshot.get(name, array)  # an older one lacks the newer fields
        return self._turn(self._begin())

    @classmethod
    def default_cadence(cls) -> Cadence:
        return Cadence.model_validate({setting: values[0] for setting, values in cls.cadences.items()})

    @classmethod
    def require_support(cls, needs: Needs, cadence: Cadence) -> None:
        for group in needs.groups:
            if group not in cls.groups:
                raise InputError(f"the {cls.name} world: {unknown('group of columns', group, cls.groups)}")
        for extra in ("reconfiguration", "utility", "images"):
            if getattr(needs, extra) and extra not in cls.extras:
                raise InputError(f"the method needs {extra} in its observations, which the {cls.name} world lacks")
        for setting in cadence.model_dump(exclude_none=True).keys() - {*cls.cadences, *cls.options}:
            raise InputError(f"the {cls.name} world has no setting {setting!r}")
        for setting, accepted in cls.cadences.items():
            if (value := getattr(cadence, setting)) not in accepted:
                raise InputError(f"the {cls.name} world has no {setting} {value!r}; accepted: {', '.join(accepted)}")

    def _part(self, episodes: Array) -> Self:
        part = copy.copy(self)
        part.batch, part.numbers = len(episodes), self.numbers[episodes]
        part.tables = self.tables._make(_as_bytes(table)[episodes].view(table.dtype) for table in self.tables)
        return part

    def _fresh(self, numbers: Array) -> Tables:
        if self._bank is None:
            return self.draw(self.source.scenarios, self.source.keys(numbers, SCENARIO_STREAM))
        return self._bank._make(table[(numbers - self.source.first) % len(table)] for table in self._bank)

    def _begin(self) -> Outcome:
        """In training, an episode that ends before any robot gets to decide gives way to the next."""
        nobody = np.zeros(0, np.int64)
        for _ in range(MOST_EMPTY_EPISODES):
            outcome = self.advance(nobody, nobody, nobody)
            empty = np.flatnonzero(outcome.terminated | outcome.truncated)
            if not (self.restarts and len(empty)):
                return outcome
            self._replace(empty)
        raise InputError(f"{MOST_EMPTY_EPISODES} training scenarios in a row end before any robot gets to decide")

    def _replace(self, episodes: Array) -> None:
        """By the next of their numbers."""
        self.numbers[episodes] += self._stride
        self._luck[episodes] = mix(self.source.keys(self.numbers[episodes], LUCK_STREAM), 0)
        for table, fresh in zip(self.tables, self._fresh(self.numbers[episodes])):
            _as_bytes(table)[episodes] = _as_bytes(fresh)

    def _turn(self, outcome: Outcome) -> Turn:
        episode, robot = np.divmod(np.flatnonzero(self.deciding()), self.layout.robots)
        return self._turn_for(episode, robot, outcome)

    def _turn_for(self, episode: Array, robot: Array, outcome: Outcome) -> Turn:
        luck = to_unit_interval(mix(self._luck[episode], robot + 1))
        observation = self._seen(episode, robot)
        outcome, robot_reward = self._by_team(outcome)
        teams = self.teams(episode, robot)
        self.turn: Turn = Turn(episode, robot, teams, observation, luck, *outcome, self.active(), robot_reward)
        return self.turn

    def _by_team(self, outcome: Outcome) -> tuple[Outcome, Array | None]:
        """Where a world rewards each robot, also gives those rewards."""
        teams, robots, shape = self._team_count, self.layout.robots, np.shape(outcome.reward)
        if shape == (self.batch, teams):
            return outcome, None
        if shape != (self.batch, robots):
            accepted = f"[{self.batch}, {teams}] for teams, or [{self.batch}, {robots}] with one for each robot"
            raise InputError(
                f"{type(self).__name__}.advance gives a reward of the shape {list(shape)}; expected {accepted}"
            )
        is_real = np.arange(robots) < self.robot_counts()[:, None]
        sides = self.teams(*np.divmod(np.arange(is_real.size), robots)).reshape(is_real.shape)
        members = is_real[..., None] & (sides[..., None] == np.arange(teams))
        means = np.where(members, outcome.reward[..., None], 0).sum(1) / members.sum(1).clip(min=1)
        return outcome._replace(reward=means), np.where(is_real, outcome.reward, 0)

    def _seen(self, episode: Array, robot: Array) -> Observation:
        observation = self.observe(episode, robot)
        if ADDED not in self.needs.groups:
            return observation
        values = self.add_columns(episode, robot, observation)
        shown = {"ego": True, "others": observation.others_mask, "tasks": observation.tasks_mask}
        for table, added in self.added_columns:
            for place, name in enumerate(added, -len(added)):
                if name not in values:
                    raise InputError(f"{type(self).__name__}.add_columns gives no {name!r}, only {sorted(values)}")
                getattr(observation, table)[..., place] = np.where(shown[table], values[name], 0)
        return observation

    def _require_legal(self, actions: Array) -> None:
        """Kernels trust their input, so a wrong action has to stop here."""
        legal = self.turn.observation.legal
        if actions.shape != legal.shape[:1] or (len(actions) and actions.dtype.kind not in "iu"):
            raise InputError(f"expected {len(legal)} whole-number actions, found {actions.dtype} {actions.shape}")
        if (first := _first_illegal(legal, actions.astype(np.int64))) >= 0:
            raise InputError(
                f"row {actions[first]} is not legal for robot {self.turn.robot[first]} of episode "
                f"{self.turn.episode[first]}; its legal rows are {np.flatnonzero(legal[first]).tolist()}"
            )

    def _arrays(self) -> dict[str, Array]:
        arrays = {"numbers": self.numbers, "luck": self._luck}
        for name, table in self.tables._asdict().items():
            fields = table.dtype.names
            arrays |= {f"{name}.{field}": table[field] for field in fields} if fields else {name: table}
        return arrays
