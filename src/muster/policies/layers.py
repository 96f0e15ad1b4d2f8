"""Layers that the networks share."""

import itertools
import math
import zlib
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from muster.policies.fused_read import FusedRead
from muster.worlds.contract import Observation

# Finite, so that a probability of zero times its logarithm is zero and gradients stay defined.
IMPOSSIBLE = -1e9


class Linear(nn.Linear):
    """Orthogonal at the start. A small `gain` makes an output layer begin near zero."""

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
    """Linear layers, each followed by the activation."""
    pairs = [(Linear(a, b, math.sqrt(2)), activation()) for a, b in itertools.pairwise(widths)]
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def initialise(network: nn.Module, seed: int) -> None:
    """Gives each layer a random stream of its own, named after it, so that variants share what they can."""
    for name, module in network.named_modules():
        if reset := getattr(module, "reset_parameters", None):
            torch.default_generator.manual_seed(zlib.crc32(f"{seed}/{name}".encode()))
            reset()


def masked(table: Tensor, mask: Tensor) -> Tensor:
    """Zeros in place of padding, whatever it held."""
    return torch.where(mask.unsqueeze(-1), table, 0)


class Packing(NamedTuple):
    """The real entries of a padded table, as one flat list. Padding then costs nothing and affects nothing."""

    mask: Tensor  # [D, T]
    slot: Tensor  # [P] positions in the flattened table
    owner: Tensor  # [P] which of the D each belongs to

    @staticmethod
    def of(mask: Tensor) -> "Packing":
        slot = mask.flatten().nonzero()[:, 0]
        return Packing(mask, slot, slot // mask.shape[1])

    def pack(self, table: Tensor) -> Tensor:
        return table.flatten(0, 1).index_select(0, self.slot)

    def unpack(self, values: Tensor) -> Tensor:
        table = values.new_zeros(self.mask.numel(), *values.shape[1:]).index_copy(0, self.slot, values)
        return table.view(*self.mask.shape, *values.shape[1:])

    def mean(self, values: Tensor) -> Tensor:
        return total(values, self.owner, self.mask.shape[0]) / self.mask.sum(1, keepdim=True).clamp(min=1)


def total(values: Tensor, owner: Tensor, owners: int) -> Tensor:
    """Sums a flat list [P, C] by owner."""
    sums = values.new_zeros(owners, values.shape[1])
    if torch.compiler.is_exporting():  # index_add becomes ScatterND, where onnxruntime's threads can lose repeats
        return sums.scatter_add(0, owner[:, None].expand_as(values), values)
    return sums.index_add_(0, owner, values)


class Diagnosed(nn.Module, ABC):
    """A layer with a figure worth logging about its last pass in training."""

    @abstractmethod
    def diagnostics(self) -> dict[str, float]: ...


def plain_read(queries: Tensor, entries: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
    """What `FusedRead` computes, for GPUs and for export."""
    scores = (queries.index_select(0, owner) * entries).sum(-1)
    lowest = scores.new_full(queries.shape[:2], IMPOSSIBLE)
    highest = lowest.scatter_reduce(0, owner[:, None].expand_as(scores), scores.detach(), "amax")
    odds = (scores - highest.index_select(0, owner)).exp()
    weights = odds / total(odds, owner, queries.shape[0]).index_select(0, owner)
    return total((entries * weights[..., None]).flatten(1), owner, queries.shape[0]).view_as(queries), weights


class Read(Diagnosed):
    """Each owner attends to its own entries of a flat list.

    Slices of the entries serve as both keys and values, so that no entry needs a projection. An owner
    without entries reads zeros.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = Linear(width, width, gain=math.sqrt(heads / width), bias=False)

    def forward(self, owners: Tensor, entries: Tensor, owner: Tensor) -> Tensor:
        fused = entries.is_cpu and not torch.compiler.is_exporting()
        queries, entries = (table.unflatten(1, (self.heads, -1)) for table in (self.query(owners), entries))
        reads, weights = (FusedRead.apply if fused else plain_read)(queries, entries, owner)
        if self.training:
            self.last = weights.detach(), len(owners)
        return reads.flatten(1)

    def diagnostics(self) -> dict[str, float]:
        weights, owners = self.last
        return {"entropy": torch.special.entr(weights).sum().item() / max(owners * self.heads, 1)}


class Attention(Diagnosed):
    """Multi-head attention between padded tables."""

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

    def diagnostics(self) -> dict[str, float]:
        query, key, bias = self.last
        weights = (query @ key.mT / math.sqrt(key.shape[-1]) + bias).softmax(-1)
        return {"entropy": torch.special.entr(weights).sum(-1).mean().item()}


class Recall(NamedTuple):
    """Recurrent input. Decisions come as runs of one robot's own, and a run starts at position 0."""

    memory: Tensor  # [D, width] the state before each decision; only those at position 0 are read
    position: Tensor | None  # [D], or None if each decision stands alone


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


class Scores(NamedTuple):
    logits: Tensor  # [D, T]
    utility: Tensor | None = None  # [D, T]


class Body(nn.Module, ABC):
    """An encoder and its action head. The actor may pass the context through a GRU between the two."""

    context_width: int
    fixed_size = False  # whether its weights fit only one number of robots and rows

    @abstractmethod
    def encode(self, observation: Observation) -> tuple[Tensor, Any]:
        """A context vector for each decision, and whatever else `score` needs."""

    @abstractmethod
    def score(self, observation: Observation, context: Tensor, encoded: Any) -> Scores: ...
