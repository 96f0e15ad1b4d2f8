"""What a trainer offers the training loop, and the parts of the actor's loss that all trainers share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor, nn

from muster.arithmetic import Array
from muster.files.schema import checked
from muster.files.settings import settings_of
from muster.methods.registry import MethodLike
from muster.policies.policy import Evaluated, Policy
from muster.runs.checkpoint import section, sections
from muster.runs.config import Config, Optimisation
from muster.training.episodes import Rollout, play_out, teacher_for
from muster.training.learner import Learner
from muster.training.log import Log
from muster.training.losses import gate_rate_loss, masked_mean, utility_loss
from muster.training.ranks import Ranks
from muster.training.stateful import Stateful, arrays_of, load_arrays
from muster.worlds.contract import Observation
from muster.worlds.registry import world_type
from muster.worlds.source import Source
from muster.worlds.world import World

Arrays = Mapping[str, Array]


class Trainer(ABC):
    """An algorithm. The run around it keeps the budget, validates, saves and resumes.

    A checkpoint holds the policy, and each attribute that is a torch module or optimiser, or that `optimiser` made.
    A class `Settings` inside a subclass declares its settings, which are set under `own` and found in `self.settings`.
    """

    first_score: float | None = None  # on validation, if the policy is in the running before any update

    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks) -> None:
        self.config, self.policy, self.source, self.ranks = config, policy, source, ranks
        self.settings = settings_of(type(self), config.own, "own")

    @abstractmethod
    def update(self, number: int, spent: float, log: Log) -> int:
        """Makes update `number`, with the share `spent` of the budget gone, and counts its decisions."""

    def optimiser(self, network: nn.Module, **settings: Any) -> Learner:
        """With clipping, a check for divergence, and gradients shared by processes. It takes `mappo`'s settings."""
        return Learner("network", network, checked(Optimisation, **settings), self.ranks)

    def rollout(self, number: int, episodes: int, log: Log, method: MethodLike | None = None) -> Rollout:
        """Plays new episodes for update `number` to their end: by sampling the policy, or else by the `method`."""
        first = ((number - 1) * self.ranks.size + self.ranks.rank) * episodes
        teacher = None if method is None else teacher_for(method, self.config, self.source)
        needs = self.policy.needs
        if teacher:
            needs = needs.model_copy(update={"groups": (*needs.groups, *teacher.needs.groups)})
        world = world_type(self.config.world)(self.source, episodes, needs, self.policy.cadence)
        return play_out(world, self.policy, first + np.arange(episodes), log, teacher)

    def shared_state(self) -> dict[str, Array]:
        """Beside the weights, copies of the arrays that resuming needs and that all ranks agree on."""
        return sections({name: arrays_of(part) for name, part in self._parts().items()})

    def _parts(self) -> dict[str, Any]:
        parts = vars(self).items()
        return {name: part for name, part in parts if isinstance(part, Stateful) and part is not self.policy}

    def own_state(self) -> dict[str, Array]:
        """The arrays that differ between ranks."""
        return {}

    def snapshots(self) -> dict[int, Policy]:
        """Earlier policies that deserve a file, by their update."""
        return {}

    def notes(self) -> dict[str, Any]:
        """The state that is JSON."""
        return {}

    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None:
        for name, part in self._parts().items():
            load_arrays(part, section(shared, name))

    def make_world(self, batch: int) -> World:
        return world_type(self.config.world)(self.source, batch, self.policy.needs, self.policy.cadence)

    def random(self, update: int) -> np.random.Generator:
        """Derived anew for each update, so that there is no generator to save."""
        return np.random.default_rng([self.config.seed, self.ranks.rank, update])

    def regularisers(
        self, observation: Observation, evaluated: Evaluated, config: Optimisation, strength: float, log: Log
    ) -> Tensor:
        """The entropy bonus, the network's own loss, the utility loss and the gate's regulariser."""
        entropies, choice = evaluated.entropy, evaluated.choice
        log.note(entropy=entropies.mean())
        if choice.gate is not None:
            entropies = entropies.where(observation.free, config.gate_entropy * entropies)
        loss = -config.entropy * strength * entropies.mean()
        if choice.loss is not None:
            loss = loss + choice.loss
            log.note(network_loss=choice.loss)
        if choice.utility is not None:
            error = utility_loss(choice.utility, observation.utility, observation.legal)
            loss = loss + config.utility_weight * error
            log.note(utility_loss=error)
        if choice.gate is not None:
            log.note(gate_mean=masked_mean(choice.gate, ~observation.free))
            if self.config.network.gate == "hierarchical":
                loss = loss + config.gate_weight * gate_rate_loss(choice.gate, ~observation.free, config.gate_rate)
        return loss
