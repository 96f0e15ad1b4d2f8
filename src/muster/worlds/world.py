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
    """Views a table of records as raw bytes. NumPy copies records field by field, which is many times slower."""
    return table.view(f"V{table.itemsize}") if table.dtype.names else table


def _repeats(numbers: Array) -> Array:
    """Returns, for each number, how often it has occurred earlier in the array."""
    order = numbers.argsort(kind="stable")
    return order.argsort() - numbers[order].searchsorted(numbers)


class World(ABC):
    """A simulator that runs a batch of episodes, and advances each until some robot has to decide.

    To play it, call `reset` and then `step`. To write a world of your own, set `name`, `metric`, `family_type` and
    `groups`, and implement `draw`, `describe`, `advance`, `deciding`, `observe`, `survey` and `metrics`. This class
    supplies restarts, random streams, forks and snapshots.

    Keep everything that changes during an episode in `tables`, a named tuple of arrays whose first axis is the episode.
    Saving the tables is then enough to resume exactly. In the shapes, B counts the episodes, N the robots, D the
    deciding robots, and T the rows.
    """

    name: ClassVar[str]  # the name that messages and results show
    metric: ClassVar[str]  # the name of the main metric
    maximise: ClassVar[bool] = False  # whether more of the main metric is better
    maximised: ClassVar[tuple[str, ...]] = ()  # the other metrics of which more is better
    tallies: ClassVar[tuple[str, ...]] = ()  # each team's metric that decides who wins, where two teams compete
    foreseeable: ClassVar[bool] = False  # whether all is known in advance, so that the best of several plays is fair
    family_type: ClassVar[type[Family]] = Family  # the class of the generator's settings
    groups: ClassVar[Mapping[str, Columns]]  # the groups of columns that a method can ask for, by name
    extras: ClassVar[tuple[str, ...]] = ()  # those of "reconfiguration", "utility" and "images" that it can compute
    rows_are_cells: ClassVar[bool] = False  # whether the rows are image cells, so that `unet` needs no columns
    # The accepted values of `reconfiguration` and `order`, each with its default first.
    cadences: ClassVar[Mapping[str, tuple[str, ...]]] = {"reconfiguration": ("event",), "order": ("in_turn",)}
    options: ClassVar[tuple[str, ...]] = ()  # the other settings of `Cadence` that the world obeys
    rules: ClassVar[tuple[Rule, ...]] = ()  # the world's built-in rules
    _problem: ClassVar[ProblemKind] = WITHOUT_FILES
    _simulated: ClassVar[frozenset[str] | None] = None  # the scenario fields that it simulates, or None for all
    added_columns: ClassVar[Columns] = Columns()  # the columns that a variant adds after its parent's

    restarts = False  # whether a finished episode is replaced by a new one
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

    # Each world supplies its dynamics through the following methods.

    @abstractmethod
    def draw(self, family: Any, keys: Array) -> Tables:
        """Returns the tables of new episodes of a family, one for each uint64 key.

        An episode must depend only on the family and its key, and the tables must always be padded to the same size.
        """

    def pack(self, scenarios: Sequence[Any]) -> Tables:
        """Returns the tables of new episodes, one for each scenario. Only a world with scenario files has this."""
        raise InputError(f"the {self.name} world has no scenario files; use its family")

    @abstractmethod
    def describe(self) -> Layout:
        """Returns the sizes of the world's observations and states."""

    @abstractmethod
    def advance(self, episode: Array, robot: Array, actions: Array) -> Outcome:
        """Applies the actions, and then runs every unfinished episode until some robot has to decide.

        The three arrays give the episode, the robot and the chosen row of each decision. They are empty when episodes
        have just been started.
        """

    @abstractmethod
    def deciding(self) -> Array:
        """Returns a mask [B, N] of the robots that decide now. A finished episode has none."""

    @abstractmethod
    def observe(self, episode: Array, robot: Array) -> Observation:
        """Returns what some robots see. The two arrays give the episode and the index of each robot."""

    @abstractmethod
    def survey(self, episodes: Array) -> State:
        """Returns the critic's view of these episodes. It need not fill in `focal`."""

    @abstractmethod
    def metrics(self) -> dict[str, Array]:
        """Returns the metrics by name, each with a value for every episode."""

    def add_columns(self, episode: Array, robot: Array, observation: Observation) -> Mapping[str, Array]:
        """Returns the values of a variant's `added_columns` by name.

        The shape is [D] for a column of `ego`, [D, N] for one of `others`, and [D, T] for one of `tasks`.
        """
        return {}

    def teams(self, episode: Array, robot: Array) -> Array:
        """Returns the team of each of these robots. By default, all are in team 0."""
        return np.zeros_like(robot)

    def team_counts(self) -> Array:
        """Returns the number of competing teams in each episode."""
        return np.ones(self.batch, np.int64)

    def robot_counts(self) -> Array:
        """Returns the number of robots in each episode, without the padding."""
        return np.full(self.batch, self.layout.robots)

    def active(self) -> Array:
        """Returns a mask [B, N] of the robots that exist and are in service."""
        return np.arange(self.layout.robots) < self.robot_counts()[:, None]

    def _forget_future(self) -> None:  # noqa: B027
        """Removes from each episode what its robots cannot know yet.

        A world may draw another future in its place, from `_future_keys`.
        """

    @property
    def futures(self) -> int:
        """The number of forks without foresight over which a return has to be averaged."""
        return 1

    @classmethod
    def needs_on(cls, source: Source, needs: Needs, cadence: Cadence) -> Needs:
        """Returns what the world will compute on these scenarios for a method that asks for `needs`."""
        return needs

    @classmethod
    def simulated_for(cls, needs: Needs) -> frozenset[str] | None:
        """Returns the scenario fields that a network with these needs can honour, or None for all."""
        return cls._simulated

    @classmethod
    def sort_of(cls, scenario: Scenario) -> object:
        """Returns a key for how a scenario is simulated. Scenarios with different keys cannot share a batch."""
        return None

    def rollout_error(self, ends: Array) -> Array:
        """Returns how far off each episode's return may be, if a fork without foresight is played until `ends`."""
        return np.zeros(self.batch)

    def sunk_costs(self) -> Array:
        """Returns what each episode's next reward will charge whatever is chosen. A critic need not learn that."""
        return np.zeros(self.batch)

    def clock(self) -> Array:
        """Returns the current time of each episode, as its plan records it."""
        return np.zeros(self.batch, np.int64)

    def scenario(self, episode: int, name: str) -> Scenario:
        """Returns an episode that has just been drawn as a scenario that can be saved."""
        raise InputError(f"the {self.name} world has no scenario files")

    def plan(self, episode: int, scenario: Any, choices: Array) -> dict[str, Any]:
        """Returns the fields of a finished episode's plan. `choices` has a (time, robot, row) for each action."""
        raise InputError(f"the {self.name} world has no plan files")

    # Methods and trainers use a world through the following methods.

    def reset(self, numbers: Array | None = None, *, restart: bool = False, stride: int | None = None) -> Turn:
        """Starts the episodes with these numbers, by default 0 to B - 1, and returns the first turn.

        Episodes with the same number get the same scenario, but each has its own `luck`. With `restart`, a finished
        episode is replaced by the one whose number is higher by `stride`, which defaults to the batch size.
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
        """Applies a row for each deciding robot, and returns the next turn.

        Without restarts, the last turn has no deciding robots. A row that is not legal raises an `InputError`.
        """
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
        """Returns a new world with copies of some episodes as they stand. Its `turn` is ready, and it never restarts.

        An episode may be named many times. Each copy has its own `luck`, which also depends on the `seed`. Without
        `foresight`, the copies forget what no robot can know yet.
        """
        chosen = np.asarray(episodes)
        if not (
            chosen.ndim == 1 and chosen.dtype.kind in "iu" and len(chosen) and np.isin(chosen, range(self.batch)).all()
        ):
            raise InputError(f"found the episodes {chosen.tolist()}; expected numbers from 0 to {self.batch - 1}")
        forked = self._part(chosen)
        for name, value in vars(self).items():
            # Cached properties hold working space, which threads cannot share.
            if isinstance(getattr(type(self), name, None), cached_property):
                setattr(forked, name, copy.deepcopy(value))
        forked._luck = mix(mix(self._luck[chosen], seed), _repeats(chosen))
        forked.restarts, forked._ended = False, None
        if not foresight:
            forked._future_keys = mix(self._luck[chosen], seed)  # the same for all copies of an episode
            forked._forget_future()
        forked._turn(forked._begin())
        return forked

    @classmethod
    def from_state(
        cls, tables: Tables, needs: Needs | None = None, cadence: Cadence | None = None, *, seed: int = 0
    ) -> Self:
        """Returns a world whose episodes continue from these `tables`, at once and again after each `reset`."""
        state = tables._make(table.copy() for table in tables)
        source = Source(cls.family_type.model_construct(), seed, state=state)
        world = cls(source, len(state[0]), needs or Needs(), cadence)
        world.reset()
        return world

    @classmethod
    def more_is_better(cls, metric: str) -> bool:
        """Returns whether a higher value of this metric is better."""
        if metric == cls.metric:
            return cls.maximise
        return metric in (*cls.maximised, *cls._problem.maximised, *cls._problem.counts)

    def state(self) -> State:
        """Returns the critic's view of all episodes in the current turn."""
        return self.survey(np.arange(self.batch))._replace(focal=self.deciding())

    @property
    def last_state(self) -> State | None:
        """The final state of the episodes that the last step has finished and restarted, or None."""
        return self._ended.survey(np.arange(self._ended.batch)) if self._ended else None

    @property
    def last_metrics(self) -> dict[str, Array]:
        """The final metrics of the episodes that the last step has finished and restarted, if there are any."""
        return self._ended.metrics() if self._ended else {}

    def sides(self) -> Array:
        """Returns the team from whose side `state` sees each episode. It alternates along the batch and at restarts."""
        return (self.numbers + self.numbers // self._stride) % self.team_counts()

    def snapshot(self) -> dict[str, Array]:
        """Returns copies of all the arrays that `restore` needs in order to continue from here."""
        return {name: array.copy() for name, array in self._arrays().items()}

    def restore(self, snapshot: Mapping[str, Array]) -> Turn:
        """Continues from a snapshot of a world that was built and reset in the same way, and returns its turn."""
        for name, array in self._arrays().items():
            array[...] = snapshot.get(name, array)  # a snapshot of an earlier release may lack some fields
        return self._turn(self._begin())

    @classmethod
    def default_cadence(cls) -> Cadence:
        """Returns the world's default settings for who decides when."""
        return Cadence.model_validate({setting: values[0] for setting, values in cls.cadences.items()})

    @classmethod
    def require_support(cls, needs: Needs, cadence: Cadence) -> None:
        """Raises an `InputError` if the world cannot compute these needs, or does not accept this cadence."""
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
        """Returns a shallow copy of the world that has its own copies of these episodes' tables."""
        part = copy.copy(self)
        part.batch, part.numbers = len(episodes), self.numbers[episodes]
        part.tables = self.tables._make(_as_bytes(table)[episodes].view(table.dtype) for table in self.tables)
        return part

    def _fresh(self, numbers: Array) -> Tables:
        """Returns the starting tables of the episodes with these numbers."""
        if self._bank is None:
            return self.draw(self.source.scenarios, self.source.keys(numbers, SCENARIO_STREAM))
        return self._bank._make(table[(numbers - self.source.first) % len(table)] for table in self._bank)

    def _begin(self) -> Outcome:
        """Runs up to the first decisions. With restarts, an episode that ends before any decision is replaced."""
        nobody = np.zeros(0, np.int64)
        for _ in range(MOST_EMPTY_EPISODES):
            outcome = self.advance(nobody, nobody, nobody)
            empty = np.flatnonzero(outcome.terminated | outcome.truncated)
            if not (self.restarts and len(empty)):
                return outcome
            self._replace(empty)
        raise InputError(f"{MOST_EMPTY_EPISODES} training scenarios in a row end before any robot gets to decide")

    def _replace(self, episodes: Array) -> None:
        """Replaces these episodes by new ones, whose numbers are higher by the stride."""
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
        """Returns the outcome with a reward for each team, and each robot's own reward if the world gives those."""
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
        """Returns the observation, with a variant's added columns filled in."""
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
        """Returns views of all the arrays that a snapshot holds, by name."""
        arrays = {"numbers": self.numbers, "luck": self._luck}
        for name, table in self.tables._asdict().items():
            fields = table.dtype.names
            arrays |= {f"{name}.{field}": table[field] for field in fields} if fields else {name: table}
        return arrays
