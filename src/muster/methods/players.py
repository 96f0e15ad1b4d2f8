"""Rules and policies: the methods that play through a `World`, turn by turn."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.methods.method import Method, Solved
from muster.methods.options import PolicyOptions, RuleOptions
from muster.methods.play import play, side_by_side, stoppable
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario, require_features
from muster.problems.schedule.rules.future import has_a_future
from muster.runs.guards import is_guarded, require_columns, require_vocabulary
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Cadence, Columns, Needs, Player, Rule, Turn
from muster.worlds.registry import built_in_ancestor, world_type
from muster.worlds.source import Family, Source
from muster.worlds.world import World

if TYPE_CHECKING:
    from muster.policies.policy import Policy

# A default batch holds about this many rows of observations.
ROWS_IN_A_BATCH = 200_000
LARGEST_BATCH = 256
MAX_LOG_ODDS = 46.0  # Lookahead skips a row that is over 1e20 times less likely than the policy's choice.


def play_batch(
    benchmark: Benchmark,
    needs: Needs,
    cadence: Cadence,
    label: str,
    plans: int,
    samples: int,
    player: Callable[[World], Player],
    numbers: Array,
) -> list[Solved]:
    """Plays each of some consecutive episodes `samples` times, and keeps the best."""
    source = benchmark.part(numbers)
    world = benchmark.world(source, len(numbers) * samples, needs, cadence)
    played = play(world, player(world), numbers.repeat(samples), record=numbers[0] < plans)
    metrics, results = world.metrics(), []
    kept = played.returns.reshape(-1, samples).argmax(1) + np.arange(len(numbers)) * samples
    for place, episode in enumerate(kept):
        own, plan = {name: values[episode].item() for name, values in metrics.items()}, None
        if numbers[place] < plans and not isinstance(source.scenarios, Family):
            scenario = source.scenarios[place]
            fields = world.plan(episode, scenario, played.choices[episode])
            plan = world._problem.plan_type(
                world=built_in_ancestor(world) or world.name, scenario=scenario.name, method=label, **own, **fields
            )
        results.append(Solved(own, plan, played.calls[episode].item()))
    return results


class TurnByTurn(Method):
    """A method that plays through a `World`, with batches on threads side by side."""

    needs: Needs
    cadence: Cadence
    options: RuleOptions
    world: str | None = None  # the world in which it plans a single scenario, which may be a variant of the scenario's
    samples = 1
    memory_width = 0
    columns: Columns | None = None  # the columns that a network reads, in the network's order

    @abstractmethod
    def choose(self, world: World, turn: Turn, memory: Array) -> Array:
        """Returns a row for each deciding robot, and updates the robots' `memory` in place."""

    def act(self, world: World, turn: Turn, memory: Array) -> Array:
        """Calls `choose`, except that a method without a gate keeps its target where only the gate is asked."""
        free = turn.observation.free
        if self.cadence.reconfiguration == "learned" or free.all():
            return self.choose(world, turn, memory)
        actions = turn.observation.current.copy()
        if free.any():
            actions[free] = self.choose(world, turn.part(free), memory)
        return actions

    def ranked_rows(self, world: World, turn: Turn, memory: Array, count: int) -> tuple[Array, Array]:
        """Returns each robot's best rows [deciders, count], padded with -1, and the log-odds against each.

        The first row is the method's choice, and each later one is what it would choose without the earlier ones. The
        log-odds are the log of how many times likelier the choice is than that row. For a rule they are 0.
        """
        rows, legal = np.full((len(turn.robot), count), -1), turn.observation.legal.copy()
        before, rows[:, 0] = memory.copy(), self.act(world, turn, memory)
        asking = np.flatnonzero(turn.observation.free)
        for place in range(1, count):
            legal[asking, rows[asking, place - 1]] = False
            if not len(asking := asking[legal[asking].any(1)]):
                break
            narrowed = replace(turn, observation=turn.observation._replace(legal=legal)).part(asking)
            chosen = self.choose(world, narrowed, before.copy())
            asking, chosen = asking[legal[asking, chosen]], chosen[legal[asking, chosen]]
            rows[asking, place] = chosen
        return rows, np.zeros(rows.shape)

    def past_days(self, scenarios: Sequence[Scenario]) -> Source | None:
        """Returns other days like these scenarios to draw futures from, if the method knows any."""
        return None

    def supervise(self) -> None:
        """Turns on the world's supervision, for real work in which no robot may be wasted and no fleet may stall."""
        self.needs = self.needs.model_copy(update={"supervision": True})

    def warm_up(self, benchmark: Benchmark) -> None:
        world = benchmark.world(benchmark.part(np.arange(1)), 1, self.needs, self.cadence)
        turn, memory = world.reset(), self.blank_memory(world)
        if len(turn.episode):
            world.step(self.act(world, turn, memory))

    def player(self, world: World, memory: Array | None = None) -> Player:
        """Returns a function from turns to actions, which keeps each robot's `memory` up to date."""
        return partial(self.act, world, memory=self.blank_memory(world) if memory is None else memory)

    def blank_memory(self, world: World) -> Array:
        return np.zeros((world.batch, world.layout.robots, self.memory_width))

    def one_thread_each(self) -> AbstractContextManager[None]:
        """Returns a context in which each batch uses only one thread, so that batches can run side by side."""
        return nullcontext()

    def settings(self) -> dict[str, Any]:
        images = self.needs.images
        return self.cadence.model_dump() | {
            "image_layout": images and images.layout,
            "share_intention": images and images.share_intention,
            "supervised": self.needs.supervision,
        }

    def uses(self, name: str) -> bool:
        return name.partition(".")[0] in Cadence.model_fields or super().uses(name)

    def _alone(self, scenario: Scenario, seed: int) -> Benchmark:
        return Benchmark(world_type(self.world or scenario.world), Source([scenario], seed, "test"), 1)

    def prepare(self, scenario: Scenario) -> None:
        self.require_fit(self._alone(scenario, 0))

    def plan(self, scenario: Scenario, seed: int, halted: Callable[[], bool]) -> Plan:
        [solved] = self.solve(self._alone(scenario, seed), plans=1)
        assert solved.plan, "a given scenario always has its plan"
        return solved.plan

    def plan_unless(self, scenario: Scenario, given_up: Callable[[], bool]) -> Plan | None:
        """Plans as `plan` does, but in this thread. It returns None as soon as `given_up` says so at a turn."""
        with self.one_thread_each(), suppress(CancelledError):
            player, alone = stoppable(self.player, given_up), self._alone(scenario, 0)
            return play_batch(alone, self.needs, self.cadence, self.label, 1, self.samples, player, np.arange(1))[
                0
            ].plan
        return None

    def require_fit(self, benchmark: Benchmark) -> None:
        """Refuses scenarios with features that the world does not simulate, or that do not suit the method's needs."""
        for scenario in () if isinstance(benchmark.source.scenarios, Family) else benchmark.scenarios:
            require_features(scenario, benchmark.world._simulated, self.label, "; use the method `search`")
            if self.columns:
                advice = "; it was trained to build routes, so use `pretrained`, or a policy that was trained on days"
                require_features(scenario, benchmark.world.simulated_for(self.needs), self.label, advice)
            if self.samples > 1 and has_a_future(scenario):
                raise InputError(f"--samples would look into the future that {scenario.name} hides")
        if self.needs.notes and not benchmark.source.radios:
            raise InputError(f"{self.label} sends messages; give the scenario a `radio`, as in `--env.radio true`")
        benchmark.world.require_support(self.needs, self.cadence)
        require_vocabulary(self.label, self.needs, benchmark.source)

    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        solve = partial(play_batch, benchmark, self.needs, self.cadence, self.label, plans, self.samples)
        with self.one_thread_each():
            yield from side_by_side(solve, self.player, self.batches(benchmark), self.options.threads)

    def batches(self, benchmark: Benchmark) -> list[Array]:
        """Splits the scenarios' numbers into batches. Scenarios of different sorts never share a batch."""
        size = self.options.batch_size or self._batch_size(benchmark)
        sorts = (
            []
            if isinstance(benchmark.source.scenarios, Family)
            else [*map(benchmark.world.sort_of, benchmark.scenarios)]
        )
        changes = (number for number in range(1, len(sorts)) if sorts[number] != sorts[number - 1])
        return np.split(np.arange(benchmark.count), sorted({*range(size, benchmark.count, size), *changes}))

    def _batch_size(self, benchmark: Benchmark) -> int:
        layout = benchmark.world(benchmark.part(np.arange(1)), 1, self.needs, self.cadence).layout
        deciders = layout.robots if self.cadence.order == "simultaneous" else 1
        rows = deciders * (layout.rows + layout.others + math.prod(layout.image) // 4)
        fitting = min(ROWS_IN_A_BATCH // rows, LARGEST_BATCH) // self.samples
        return max(1, min(fitting, -(-benchmark.count // self.options.threads)))


class RuleMethod(TurnByTurn):
    """A `Rule` as a method."""

    def __init__(self, rule: Rule, cadence: Cadence, options: RuleOptions) -> None:
        self.rule, self.label, self.options = rule, rule.name, options
        self.needs = Needs(groups=rule.groups, notes=rule.notes)
        gated = cadence.reconfiguration == "learned"
        self.cadence = cadence.model_copy(update={"reconfiguration": "event"}) if gated else cadence

    def choose(self, world: World, turn: Turn, memory: Array) -> Array:
        return self.rule.act(world, turn)


class PolicyMethod(TurnByTurn):
    """A frozen copy of a `Policy`, as a method."""

    options: PolicyOptions

    def __init__(
        self, policy: "Policy", label: str, cadence: Cadence, options: PolicyOptions, exact: bool = True
    ) -> None:
        from muster.policies.devices import find_device

        self.policy = policy.frozen(exact=exact).to(find_device(options.device))
        self.label, self.cadence, self.options, self.samples = label, cadence, options, options.samples
        self.columns = policy.layout.columns
        self.needs = policy.needs.model_copy(update={"utility": False, "state_image": False})
        self.memory_width, self.parameters = policy.actor.memory_width, policy.count_parameters()

    def choose(self, world: World, turn: Turn, memory: Array) -> Array:
        seen = self.policy.layout.columns.taken_from(world.columns, turn.observation)
        return self.policy.respond(replace(turn, observation=seen), memory, sampling=self.options.decode == "sample")

    def ranked_rows(self, world: World, turn: Turn, memory: Array, count: int) -> tuple[Array, Array]:
        """Ranks the rows by the policy's probabilities, and leaves out the very unlikely ones."""
        seen = self.policy.layout.columns.taken_from(world.columns, turn.observation)
        chances, _ = self.policy.chances(seen, memory[turn.episode, turn.robot])
        deciders, chosen = np.arange(len(chances)), self.act(world, turn, memory)
        log_chances = np.log(np.maximum(chances, np.finfo(chances.dtype).tiny))
        log_odds = np.maximum(log_chances[deciders, chosen, None] - log_chances, 0)
        log_odds[~(seen.legal & seen.free[:, None])] = np.inf
        log_odds[deciders, chosen] = -1  # The chosen row comes first, even in a tie.
        rows = np.argsort(log_odds, axis=1, kind="stable")[:, :count]
        log_odds = np.maximum(log_odds[deciders[:, None], rows], 0)
        return np.where(log_odds <= MAX_LOG_ODDS, rows, -1), log_odds

    @contextmanager
    def one_thread_each(self) -> Iterator[None]:
        from muster.policies.devices import torch_threads

        with torch_threads(1):
            yield

    def uses(self, name: str) -> bool:
        return is_guarded(name) or super().uses(name)

    def settings(self) -> dict[str, Any]:
        own = {"policy": self.policy.name, "decode": self.options.decode, "samples": self.samples}
        return own | super().settings()

    def require_fit(self, benchmark: Benchmark) -> None:
        trained, fixed_size = self.policy.layout, self.policy.actor.body.fixed_size
        require_columns(self.label, trained.columns, self.needs, benchmark.world)
        super().require_fit(benchmark)
        if not (fixed_size or self.needs.images):
            return
        for number, name in enumerate(benchmark.names):
            found = benchmark.world(benchmark.part(np.array([number])), 1, self.needs, self.cadence).layout
            if found.image != trained.image:
                raise InputError(f"{self.label} reads images of {trained.image}, but {name} has {found.image}")
            if fixed_size and (found.others, found.rows) != (trained.others, trained.rows):
                raise InputError(
                    f"{self.label} is a {self.policy.name} policy, tied to {trained.robots} robots and {trained.rows} "
                    f"targets, but {name} has {found.robots} and {found.rows}; hatt, cfm and a pointer gat fit any size"
                )
