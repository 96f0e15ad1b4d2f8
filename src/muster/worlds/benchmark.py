"""The scenarios that methods are compared on."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from muster.files.errors import InputError
from muster.problems.kinds import WITHOUT_FILES
from muster.problems.scenario import Scenario
from muster.worlds.contract import Needs
from muster.worlds.source import SCENARIO_STREAM, Family, Source
from muster.worlds.splits import Split
from muster.worlds.world import World

MAX_SCENARIOS = 100_000
DRAWN_AT_ONCE = 4  # few, since one large episode can take hundreds of megabytes


@dataclass(frozen=True)
class Benchmark:
    """Episodes 0 to `count` - 1 of a source."""

    world: type[World]
    source: Source
    count: int

    @staticmethod
    def drawn(world: type[World], family: Family, seed: int, split: Split, count: int) -> "Benchmark":
        """Draws a family's scenarios. If the world has scenario files, they are exactly as they would be saved."""
        if not 1 <= count <= MAX_SCENARIOS:
            raise InputError(f"asked for {count} scenarios; accepted: 1 to {MAX_SCENARIOS:,}")
        benchmark = Benchmark(world, Source(family, seed, split), count)
        if world._problem is WITHOUT_FILES:
            return benchmark
        keys = benchmark.source.keys(np.arange(count), SCENARIO_STREAM).tolist()
        if written := [each for each in map(family._written, keys, benchmark.names) if each]:
            return Benchmark(world, Source(written, seed, split), count)
        drawer, scenarios = world(benchmark.source, min(count, DRAWN_AT_ONCE), Needs()), []
        for number, name in enumerate(benchmark.names):
            if not number % drawer.batch:
                drawer.reset(number + np.arange(drawer.batch))
            scenarios.append(drawer.scenario(number % drawer.batch, name))
        return Benchmark(world, Source(scenarios, seed, split, past=Source(family)), count)

    @property
    def scenarios(self) -> list[Scenario]:
        if isinstance(self.source.scenarios, Family):
            raise InputError(f"the {self.world.name} world has no scenario or plan files")
        return list(self.source.scenarios[: self.count])

    @property
    def names(self) -> list[str]:
        if isinstance(self.source.scenarios, Family):
            return [f"{self.world.name}-{self.source.seed}-{number:03d}" for number in range(self.count)]
        return [scenario.name for scenario in self.scenarios]

    @property
    def metric(self) -> str:
        """The metric that methods are ranked by."""
        given = [self.source.scenarios] if isinstance(self.source.scenarios, Family) else self.scenarios
        return "cost" if any(getattr(each, "has_own_cost", False) for each in given) else self.world.metric

    def size(self) -> dict[str, float]:
        """Returns the mean numbers of robots and of tasks. For a world without files, it gives only the robots."""
        if isinstance(self.source.scenarios, Family):
            world = self.world(self.source, 1, Needs())
            world.reset()
            return {"robots": float(world.robot_counts()[0])}
        lists = {name: [getattr(each, name) for each in self.scenarios] for name in ("robots", "tasks")}
        return {name: float(np.mean([*map(len, entries)])) for name, entries in lists.items()}

    def part(self, numbers: np.ndarray) -> Source:
        """Returns a source of just these consecutive episodes, so that a batch is padded only to its own largest."""
        if isinstance(self.source.scenarios, Family):
            return self.source
        return replace(self.source, scenarios=self.source.scenarios[numbers[0] : numbers[-1] + 1], first=numbers[0])

    def digest(self) -> str:
        """Returns a hash that identifies the scenarios."""
        if isinstance(self.source.scenarios, Family):
            return hashlib.sha256(repr((self.source, self.count)).encode()).hexdigest()
        return hashlib.sha256("".join(each.model_dump_json() for each in self.scenarios).encode()).hexdigest()
