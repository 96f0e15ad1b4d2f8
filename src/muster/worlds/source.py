"""Where a world's episodes come from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
from pydantic import Field

from muster.arithmetic import Array
from muster.files.schema import Schema
from muster.kernels.streams import mix
from muster.problems.delivery.radio import Radio
from muster.problems.scenario import Scenario, kind_of
from muster.worlds.splits import Split

Tables = Any  # a NamedTuple of arrays whose first axis is the episode

# These salts keep a scenario's numbers apart from those that methods sample with, and from a league's draws.
SCENARIO_STREAM, LUCK_STREAM, OPPONENT_STREAM = range(3)


class Family(Schema):
    """The settings of a world's generator of random scenarios, to which each world's subclass adds its own."""

    family: str = Field(default="standard", description="The name of the family that the scenarios are drawn from.")

    def vocabulary(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Returns the names of the skills and the names of the robot kinds that the family's scenarios use."""
        return (), ()

    @property
    def contested(self) -> bool:
        """Whether two fleets compete in the family's scenarios."""
        return False

    @property
    def has_own_cost(self) -> bool:
        """Whether methods are compared on the family's scenarios by `cost`, and not by the world's main metric."""
        return False

    def _written(self, key: int, name: str) -> Scenario | None:
        """Returns the scenario with this key if the simulator cannot draw this family, and otherwise None."""
        return None


@dataclass(frozen=True)
class Source:
    """Where episodes come from: a family, or given scenarios taken in rotation."""

    scenarios: Family | Sequence[Scenario]
    seed: int = 0
    split: Split = "train"
    first: int = 0  # the episode number of the first given scenario
    state: Tables | None = field(default=None, repr=False)  # episodes under way, to continue instead of new ones
    past: "Source | None" = field(default=None, repr=False)  # similar episodes, from which forks draw futures
    skills: tuple[str, ...] | None = field(default=None, repr=False)  # the names of the skills in `state`

    def keys(self, numbers: Array, stream: int) -> Array:
        """Returns each episode's random key for a stream. It depends only on the seed, the split and the number."""
        root = mix(mix(np.zeros(1, np.uint64), self.seed), get_args(Split).index(self.split))
        return mix(mix(root, numbers), stream)

    @property
    def contested(self) -> bool:
        """Whether two teams compete."""
        if isinstance(self.scenarios, Family):
            return self.scenarios.contested
        return any(len(scenario.fleets) == 2 for scenario in self.scenarios)

    @property
    def radios(self) -> list[Radio]:
        given = [self.scenarios] if isinstance(self.scenarios, Family) else self.scenarios
        return [radio for each in given if (radio := getattr(each, "radio", None))]

    @property
    def has_a_lossy_radio(self) -> bool:
        return not all(radio.is_perfect for radio in self.radios)

    def vocabulary(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Returns the names of the skills and the names of the robot kinds in the scenarios."""
        if isinstance(self.scenarios, Family):
            return self.scenarios.vocabulary()
        skills = self.skills or {skill for scenario in self.scenarios for skill in scenario.skills}
        kinds = {kind_of(robot) for scenario in self.scenarios for robot in scenario.robots}
        return tuple(sorted(skills)), tuple(sorted(kinds))
