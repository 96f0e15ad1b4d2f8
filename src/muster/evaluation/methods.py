"""A method turns scenarios into plans. Rules, planners and trained policies all look alike from here."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from muster.evaluation.benchmark import Benchmark
from muster.evaluation.play import play, side_by_side
from muster.evaluation.results import Curve, MethodResult
from muster.files.errors import InputError
from muster.files.schema import Invalid, Positive, Schema
from muster.runs.checkpoint import Description
from muster.runs.guards import require_vocabulary
from muster.worlds.contract import Array, Cadence, Needs, Player, Rule, Turn
from muster.worlds.scenario import Plan
from muster.worlds.world import Family, World

if TYPE_CHECKING:
    from muster.policies.policy import Policy

# A default batch holds about this many rows of observations.
ROWS_IN_A_BATCH = 200_000
LARGEST_BATCH = 256


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Effort(Schema):
    """How methods are run."""

    threads: int = Field(default_factory=all_cores, ge=1, le=1024)
    batch_size: int | None = Field(None, ge=1)
    device: str = "cpu"
    decode: Literal["greedy", "sample"] | None = None
    samples: int = Field(1, ge=1, le=4096)
    seconds: Positive | None = None
    iterations: int | None = Field(None, ge=0)
    chains: int | None = Field(None, ge=1, le=1024)

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.seconds is not None and self.iterations is not None:
            raise Invalid("give the budget in seconds or in iterations, not both")
        return self


@dataclass(frozen=True)
class Solved:
    """A method's result on one scenario."""

    metrics: dict[str, float]
    plan: Plan | None
    calls: int = 0  # decisions that a rule or a network made


class Method(ABC):
    label: str
    origin: Description | None = None  # of a trained policy
    curve: Curve = ()
    files: tuple[Path, ...] = ()  # that it was read from

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What a reader needs to know of how it played."""

    @abstractmethod
    def require_fit(self, benchmark: Benchmark) -> None:
        """Refuses scenarios that it cannot play, before any work starts."""

    @abstractmethod
    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        """A result for each scenario, in order. So many of the first come with their plans."""

    def result(
        self, seconds: float, episodes: dict[str, Array], plans: list[Plan], calls: Any, labels: dict[str, list[str]]
    ) -> MethodResult:
        step = self.origin.progress.update if self.origin else None
        return MethodResult(
            self.label, step, seconds, self.settings(), episodes, plans, float(calls), self.curve, labels
        )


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
            plan = world.plan_type(world=world.name, scenario=scenario.name, method=label, **own, **fields)
        results.append(Solved(own, plan, played.calls[episode].item()))
    return results


class TurnByTurn(Method):
    """A method that plays through a `World`, with batches on threads side by side."""

    needs: Needs
    cadence: Cadence
    effort: Effort
    samples = 1
    memory_width = 0

    @abstractmethod
    def choose(self, world: World, turn: Turn, memory: Array) -> Array: ...

    def act(self, world: World, turn: Turn, memory: Array) -> Array:
        """Without a gate of its own, a method keeps its target when only the gate is asked."""
        free = turn.observation.free
        if self.cadence.reconfiguration == "learned" or free.all():
            return self.choose(world, turn, memory)
        actions = turn.observation.current.copy()
        if free.any():
            actions[free] = self.choose(world, turn.part(free), memory)
        return actions

    def player(self, world: World) -> Player:
        return partial(self.act, world, memory=np.zeros((world.batch, world.layout.robots, self.memory_width)))

    def one_thread_each(self) -> AbstractContextManager[None]:
        return nullcontext()

    def settings(self) -> dict[str, Any]:
        images = self.needs.images
        return self.cadence.model_dump() | {
            "image_layout": images and images.layout,
            "share_intention": images and images.share_intention,
        }

    def require_fit(self, benchmark: Benchmark) -> None:
        benchmark.world.require_support(self.needs, self.cadence)
        require_vocabulary(self.label, self.needs, benchmark.source)

    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        solve = partial(play_batch, benchmark, self.needs, self.cadence, self.label, plans, self.samples)
        with self.one_thread_each():
            yield from side_by_side(solve, self.player, self.batches(benchmark), self.effort.threads)

    def batches(self, benchmark: Benchmark) -> list[Array]:
        size = self.effort.batch_size or self._batch_size(benchmark)
        return np.split(np.arange(benchmark.count), range(size, benchmark.count, size))

    def _batch_size(self, benchmark: Benchmark) -> int:
        layout = benchmark.world(benchmark.part(np.arange(1)), 1, self.needs, self.cadence).layout
        deciders = layout.robots if self.cadence.order == "simultaneous" else 1
        rows = deciders * (layout.rows + layout.others + math.prod(layout.image) // 4)
        fitting = min(ROWS_IN_A_BATCH // rows, LARGEST_BATCH) // self.samples
        return max(1, min(fitting, -(-benchmark.count // self.effort.threads)))


class RuleMethod(TurnByTurn):
    def __init__(self, rule: Rule, cadence: Cadence, effort: Effort) -> None:
        self.rule, self.label, self.effort = rule, rule.name, effort
        self.needs = Needs(groups=rule.groups)
        gated = cadence.reconfiguration == "learned"
        self.cadence = cadence.model_copy(update={"reconfiguration": "event"}) if gated else cadence

    def choose(self, world: World, turn: Turn, memory: Array) -> Array:
        return self.rule.act(world, turn)


class PolicyMethod(TurnByTurn):
    def __init__(self, policy: "Policy", label: str, cadence: Cadence, effort: Effort, exact: bool = True) -> None:
        from muster.policies.devices import find_device

        self.policy = policy.frozen(exact=exact).to(find_device(effort.device))
        self.label, self.cadence, self.effort, self.samples = label, cadence, effort, effort.samples
        self.needs = policy.needs.model_copy(update={"utility": False, "state_image": False})
        self.memory_width = policy.actor.memory_width

    def choose(self, world: World, turn: Turn, memory: Array) -> Array:
        seen = self.policy.layout.columns.taken_from(world.columns, turn.observation)
        return self.policy.respond(replace(turn, observation=seen), memory, sampling=self.effort.decode == "sample")

    @contextmanager
    def one_thread_each(self) -> Iterator[None]:
        from muster.policies.devices import torch_threads

        with torch_threads(1):
            yield

    def settings(self) -> dict[str, Any]:
        own = {"policy": self.policy.name, "decode": self.effort.decode, "samples": self.samples}
        return own | super().settings()

    def require_fit(self, benchmark: Benchmark) -> None:
        super().require_fit(benchmark)
        trained, fixed_size = self.policy.layout, self.policy.actor.body.fixed_size
        if not (fixed_size or self.needs.images):
            return
        for number, name in enumerate(benchmark.names):
            found = benchmark.world(benchmark.part(np.array([number])), 1, self.needs, self.cadence).layout
            if found.image != trained.image:
                raise InputError(f"{self.label} reads images of {trained.image}, but {name} has {found.image}")
            if fixed_size and (found.others, found.rows) != (trained.others, trained.rows):
                raise InputError(
                    f"{self.label} is a {self.policy.name} policy, tied to {trained.robots} robots and {trained.rows} "
                    f"targets, but {name} has {found.robots} and {found.rows}; hatt and cfm fit any size"
                )
