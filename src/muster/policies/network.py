"""What every network offers the actor, a user's own included."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from torch import Tensor, nn

from muster.files.settings import settings_of
from muster.policies.config import NetworkConfig
from muster.policies.layers import Attending
from muster.worlds.contract import Layout, Needs, Observation


class Scores(NamedTuple):
    """For a network that also predicts utilities."""

    logits: Tensor  # [D, T]
    utility: Tensor  # [D, T]


class Network(nn.Module, ABC):
    """An encoder and its action head. The actor puts the memory between the two, and adds the mask and the gate.

    `config` has the run's `network` settings, and `layout.columns` names the columns of each table. A class
    `Settings` inside a subclass declares more, which are set under `network.own` and found in `self.settings`.
    """

    fixed_size = False  # whether its weights fit only one number of robots and rows
    is_light = False  # whether one thread does its operations as fast as several

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        super().__init__()
        self.config, self.context_width = config, config.width
        self.settings = settings_of(type(self), config.own, "network.own")

    @abstractmethod
    def encode(self, observation: Observation) -> tuple[Tensor, Any]:
        """A context [D, context_width] for each decision, and whatever else `score` needs."""

    @abstractmethod
    def score(self, observation: Observation, context: Tensor, encoded: Any) -> Tensor | Scores:
        """A logit [D, T] for each row. Those of illegal rows are ignored."""

    def loss(self, observation: Observation, context: Tensor, encoded: Any) -> Tensor | None:
        """A number that every trainer adds to its own loss. The arguments are those of `score`."""
        return None

    def attention(self, observation: Observation) -> dict[str, Tensor]:
        """The weights of each attention, by name, in the pass that was just made in training mode."""
        return {name: layer.weights() for name, layer in self.named_modules() if isinstance(layer, Attending)}
