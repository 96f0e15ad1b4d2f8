"""The base class of all networks, a user's own included."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from torch import Tensor, nn

from muster.files.settings import settings_of
from muster.policies.config import NetworkConfig
from muster.policies.layers import Attending
from muster.worlds.contract import Layout, Needs, Observation


class Scores(NamedTuple):
    """The output of a network that predicts each row's utility beside its logit."""

    logits: Tensor  # [D, T]
    utility: Tensor  # [D, T]


class Network(nn.Module, ABC):
    """The base class of an actor's network. Subclass it, and write `encode` and `score`.

    Muster puts the recurrent memory between the two methods, and adds the action mask, the gate and the critic. An
    inner class `Settings` declares further settings, which are set under `network.own` and found in `self.settings`.

    Args:
        config: The run's `network` settings.
        layout: The sizes of the world's tables. `layout.columns` names the columns of each.
        needs: What the world computes for this network, such as the groups of columns.
    """

    fixed_size = False  # whether its weights fit only one number of robots and rows
    is_light = False  # whether one thread does its operations as fast as several

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        super().__init__()
        self.config, self.context_width = config, config.width
        self.settings = settings_of(type(self), config.own, "network.own")

    @abstractmethod
    def encode(self, observation: Observation) -> tuple[Tensor, Any]:
        """Returns a context [decisions, context_width], and anything else that `score` needs.

        `self.context_width` is `config.width` unless you set it.
        """

    @abstractmethod
    def score(self, observation: Observation, context: Tensor, encoded: Any) -> Tensor | Scores:
        """Returns the logits [decisions, rows], given the results of `encode`. Those of illegal rows are ignored."""

    def loss(self, observation: Observation, context: Tensor, encoded: Any) -> Tensor | None:
        """Returns an auxiliary loss, or None. The arguments are those of `score`.

        The trainers `mappo`, `ippo` and `reinforce` add it to their own loss, and log it as `network_loss`.
        """
        return None

    def attention(self, observation: Observation) -> dict[str, Tensor]:
        """Returns the weights of each attention by name, from the pass that was just made in training mode."""
        return {name: layer.weights() for name, layer in self.named_modules() if isinstance(layer, Attending)}
