"""What a trainer offers the training loop, and the parts of the actor's loss that all trainers share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from muster.arithmetic import Array
from muster.policies.policy import Evaluated, Policy
from muster.runs.config import Config, Optimisation
from muster.training.losses import gate_rate_loss, masked_mean, utility_loss
from muster.training.ranks import Ranks
from muster.worlds.contract import Observation
from muster.worlds.registry import world_type
from muster.worlds.source import Source
from muster.worlds.world import World

Arrays = Mapping[str, Array]


class Log:
    """Figures of one update, each averaged over the times that it was noted."""

    def __init__(self) -> None:
        self.figures: dict[str, list[float]] = defaultdict(list)

    def note(self, **figures: Any) -> None:
        for name, value in figures.items():
            self.figures[name].append(value.item() if isinstance(value, Tensor) else float(value))

    def note_episodes(self, metrics: Arrays) -> None:
        for name, values in metrics.items():
            self.figures[f"train_{name}"].extend(values.tolist())

    def means(self) -> dict[str, float]:
        return {name: float(np.mean(values)) for name, values in self.figures.items() if values}


class Trainer(ABC):
    first_score: float | None = None  # on validation, if the policy is in the running before any update

    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks) -> None:
        self.config, self.policy, self.source, self.ranks = config, policy, source, ranks

    @abstractmethod
    def update(self, number: int, spent: float, log: Log) -> int:
        """Makes update `number`, with the share `spent` of the budget gone, and counts its decisions."""

    @abstractmethod
    def shared_state(self) -> dict[str, Array]:
        """Beside the weights, copies of the arrays that resuming needs and that all ranks agree on."""

    def own_state(self) -> dict[str, Array]:
        """The arrays that differ between ranks."""
        return {}

    def snapshots(self) -> dict[int, Policy]:
        """Earlier policies that deserve a file, by their update."""
        return {}

    def notes(self) -> dict[str, Any]:
        """The state that is JSON."""
        return {}

    @abstractmethod
    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None: ...

    def make_world(self, batch: int) -> World:
        return world_type(self.config.world)(self.source, batch, self.policy.needs, self.policy.cadence)

    def random(self, update: int) -> np.random.Generator:
        """Derived anew for each update, so that there is no generator to save."""
        return np.random.default_rng([self.config.seed, self.ranks.rank, update])

    def regularisers(
        self, observation: Observation, evaluated: Evaluated, config: Optimisation, strength: float, log: Log
    ) -> Tensor:
        """The entropy bonus, the utility loss and the gate's regulariser."""
        entropies, choice = evaluated.entropy, evaluated.choice
        log.note(entropy=entropies.mean())
        if choice.gate is not None:
            entropies = entropies.where(observation.free, config.gate_entropy * entropies)
        loss = -config.entropy * strength * entropies.mean()
        if choice.utility is not None:
            error = utility_loss(choice.utility, observation.utility, observation.legal)
            loss = loss + config.utility_weight * error
            log.note(utility_loss=error)
        if choice.gate is not None:
            log.note(gate_mean=masked_mean(choice.gate, ~observation.free))
            if self.config.network.gate == "hierarchical":
                loss = loss + config.gate_weight * gate_rate_loss(choice.gate, ~observation.free, config.gate_rate)
        return loss
