"""Layers that the networks share."""

import itertools
import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

# The logit of an impossible choice.
# It is finite, so that a probability of zero times its logarithm is zero and gradients stay defined.
IMPOSSIBLE = -1e9


class Linear(nn.Linear):
    """A linear layer with orthogonal initial weights. A small `gain` makes an output layer begin near zero."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0, bias: bool = True) -> None:
        self.gain = gain
        super().__init__(inputs, outputs, bias)

    def reset_parameters(self) -> None:
        nn.init.orthogonal_(self.weight, self.gain)
        if self.bias is not None:
            nn.init.zeros_(self.bias)


def activation() -> nn.Module:
    # On a CPU, the gradient of a leaky ReLU is several times faster than that of a plain one.
    return nn.LeakyReLU(inplace=True)


def mlp(*widths: int) -> nn.Sequential:
    """Returns linear layers of these widths, each followed by the activation."""
    pairs = [(Linear(a, b, math.sqrt(2)), activation()) for a, b in itertools.pairwise(widths)]
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def initialise(network: nn.Module, seed: int, sparing: Iterable[nn.Module] = ()) -> None:
    """Initialises all layers but those in `sparing`.

    Each layer is seeded by its name, so that variants of a network start equal wherever their shapes agree.
    """
    spared = set(sparing)
    for name, module in network.named_modules():
        if module not in spared and (reset := getattr(module, "reset_parameters", None)):
            torch.default_generator.manual_seed(zlib.crc32(f"{seed}/{name}".encode()))
            reset()


def masked(table: Tensor, mask: Tensor) -> Tensor:
    """Returns the table with zeros in place of its padding, whatever that held."""
    return torch.where(mask.unsqueeze(-1), table, 0)


class Diagnosed(nn.Module, ABC):
    """A layer with a figure worth logging about its last pass in training."""

    @abstractmethod
    def diagnostics(self) -> dict[str, float]: ...


class Attending(Diagnosed):
    """Attention between padded tables."""

    @abstractmethod
    def weights(self) -> Tensor:
        """Returns the weights [D, heads, readers, entries] of the last pass in training mode."""

    def diagnostics(self) -> dict[str, float]:
        return {"entropy": torch.special.entr(self.weights()).sum(-1).mean().item()}


class Attention(Attending):
    """Multi-head attention by scaled dot products."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key_value = Linear(width, width, bias=False), Linear(width, 2 * width, bias=False)
        self.out = Linear(width, width, gain=0.5, bias=False)

    def forward(self, readers: Tensor, entries: Tensor, mask: Tensor) -> Tensor:
        def split(table: Tensor) -> Tensor:
            return table.unflatten(-1, (self.heads, -1)).transpose(1, 2)

        query, (key, value) = split(self.query(readers)), map(split, self.key_value(entries).chunk(2, -1))
        bias = torch.where(mask, 0, IMPOSSIBLE).to(query.dtype)[:, None, None]
        if self.training:
            self.last = query.detach(), key.detach(), bias
        read = nn.functional.scaled_dot_product_attention(query, key, value, bias)
        return self.out(read.transpose(1, 2).flatten(2))

    def weights(self) -> Tensor:
        query, key, bias = self.last
        return (query @ key.mT / math.sqrt(key.shape[-1]) + bias).softmax(-1)


class Recall(NamedTuple):
    """The input of a recurrent layer. Decisions come in runs of one robot's own, and each run starts at position 0."""

    memory: Tensor  # [D, width] the state before each decision; only those at position 0 are read
    position: Tensor | None  # [D] each decision's index in its run, or None if each stands alone


class Memory(nn.Module):
    """A GRU whose output is added to its input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gru = nn.GRU(width, width, batch_first=True)

    def forward(self, inputs: Tensor, recall: Recall) -> tuple[Tensor, Tensor]:
        if recall.position is None:
            states = self.gru(inputs[:, None], recall.memory[None])[0][:, 0]
            return inputs + states, states
        starts = recall.position == 0
        run = starts.cumsum(0) - 1
        padded = inputs.new_zeros(int(starts.sum()), int(recall.position.max()) + 1, inputs.shape[1])
        padded[run, recall.position] = inputs
        states = self.gru(padded, recall.memory[starts].unsqueeze(0))[0][run, recall.position]
        return inputs + states, states
