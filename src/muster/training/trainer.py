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
from muster.runs.config import Config
from muster.runs.trainer_configs import Optimisation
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
    """The base class of a training algorithm. Subclass it, and write `update`.

    Muster keeps the budget, validates, saves and resumes. A checkpoint holds the policy, and each attribute that is a
    torch module, a torch optimiser, or made by `optimiser`. An inner class `Settings` declares the trainer's settings,
    which are set under `own` and found in `self.settings`.

    Args:
        config: The run's config.
        policy: The policy to train.
        source: The training scenarios.
        ranks: The processes of the run, with this one's `rank` and `device`. There are several only under `torchrun`.
    """

    first_score: float | None = None  # the validation score of the starting weights, if it is known without playing

    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks) -> None:
        self.config, self.policy, self.source, self.ranks = config, policy, source, ranks
        self.settings = settings_of(type(self), config.own, "own")

    @abstractmethod
    def update(self, number: int, spent: float, log: Log) -> int:
        """Makes one update of the policy, and returns the number of decisions that were played for it.

        Args:
            number: The number of this update, counted from 1.
            spent: The share of the budget that is spent, from 0 to 1.
            log: The update's log. `log.note(name=value)` adds a column to `metrics.jsonl`. If you step a world
                yourself, add the time that passes to `log.steps`.
        """

    def optimiser(self, network: nn.Module, **settings: Any) -> Learner:
        """Returns an optimiser for a network, whose `step([loss_function], share_of_the_rate)` takes one step.

        It clips the gradient, shares it between processes, and stops a run that diverges. The `settings` are those that
        the built-in trainers share, such as `learning_rate`, `optimiser` and `weight_decay`.
        """
        return Learner("network", network, checked(Optimisation, **settings), self.ranks)

    def rollout(self, number: int, episodes: int, log: Log, method: MethodLike | None = None) -> Rollout:
        """Plays new episodes to their end. The result's `batches(count, random)` yields their decisions.

        Args:
            number: The number of the update, which chooses the scenarios.
            episodes: The number of episodes to play.
            log: The update's log, which gets the episodes' metrics.
            method: A rule, a policy or `lookahead` that chooses the actions. By default the policy samples them.
        """
        first = ((number - 1) * self.ranks.size + self.ranks.rank) * episodes
        teacher = None if method is None else teacher_for(method, self.config, self.source)
        needs = self.policy.needs
        if teacher:
            needs = needs.model_copy(update={"groups": (*needs.groups, *teacher.needs.groups)})
        world = world_type(self.config.world)(self.source, episodes, needs, self.policy.cadence)
        return play_out(world, self.policy, first + np.arange(episodes), log, teacher)

    def shared_state(self) -> dict[str, Array]:
        """Returns copies of the arrays that resuming needs beside the policy, and that all processes agree on."""
        return sections({name: arrays_of(part) for name, part in self._parts().items()})

    def _parts(self) -> dict[str, Any]:
        parts = vars(self).items()
        return {name: part for name, part in parts if isinstance(part, Stateful) and part is not self.policy}

    def own_state(self) -> dict[str, Array]:
        """Returns the arrays that resuming needs and that differ between processes. By default there are none."""
        return {}

    def snapshots(self) -> dict[int, Policy]:
        """Returns earlier policies to save in the run's `snapshots/`, by their update. By default there are none."""
        return {}

    def notes(self) -> dict[str, Any]:
        """Returns the state that resuming needs and that is JSON data, not arrays. By default there is none."""
        return {}

    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None:
        """Resumes from what `shared_state`, `own_state` and `notes` returned. The policy is already loaded."""
        for name, part in self._parts().items():
            load_arrays(part, section(shared, name))

    def make_world(self, batch: int) -> World:
        """Returns a world that plays `batch` training episodes side by side, and computes what the policy needs."""
        return world_type(self.config.world)(self.source, batch, self.policy.needs, self.policy.cadence)

    def random(self, update: int) -> np.random.Generator:
        """Returns a random generator for an update. It follows from the run's seed, so a resumed run draws the same."""
        return np.random.default_rng([self.config.seed, self.ranks.rank, update])

    def regularisers(
        self, observation: Observation, evaluated: Evaluated, config: Optimisation, strength: float, log: Log
    ) -> Tensor:
        """Returns the sum of the entropy term, the network's own loss, the utility loss and the gate's regulariser.

        `evaluated` comes from `policy.evaluate_actions`, and `config` has the weights of the terms, as `config.mappo`
        does. `strength` scales the entropy bonus.
        """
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
