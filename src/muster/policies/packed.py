"""Layers over the real entries of padded tables, as flat lists. Padding then costs nothing and affects nothing."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from muster.policies.layers import IMPOSSIBLE, Diagnosed, Linear, activation, mlp


class Packing(NamedTuple):
    """Maps between a padded table [D, T, ...] and the flat list [P, ...] of its real entries."""

    mask: Tensor  # [D, T] True for the real entries
    slot: Tensor  # [P] each entry's position in the flattened table
    owner: Tensor  # [P] the decision that each entry belongs to

    @staticmethod
    def of(mask: Tensor) -> "Packing":
        if mask.is_cpu and not torch.compiler.is_exporting():  # NumPy does this several times faster.
            slots = np.flatnonzero(mask.numpy())
            return Packing(mask, torch.from_numpy(slots), torch.from_numpy(slots // mask.shape[1]))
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


class Encoder(nn.Sequential):
    """An `mlp` for each real entry of a table."""

    def __init__(self, columns: int, width: int, depth: int) -> None:
        super().__init__(*mlp(columns, *[width] * depth))

    def encode(self, table: Tensor, entries: Packing) -> Tensor:
        return self(entries.pack(table))


class Scorer(nn.Module):
    """Scores each row from itself and its decision's context."""

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.row, self.context = Linear(width, width, bias=False), Linear(context, width)
        self.out = nn.Sequential(activation(), Linear(width, 1, gain=0.05))

    def forward(self, rows: Tensor, context: Tensor, owner: Tensor) -> Tensor:
        return self.out(self.context(context).index_select(0, owner).addmm_(rows, self.row.weight.T))[:, 0]


def attend(queries: Tensor, entries: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
    """Returns what each owner reads, and the entries' weights, which are a softmax within each owner."""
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
        queries, entries = (table.unflatten(1, (self.heads, -1)) for table in (self.query(owners), entries))
        reads, weights = attend(queries, entries, owner)
        if self.training:
            self.last = weights.detach(), len(owners)
        return reads.flatten(1)

    def weights(self) -> Tensor:
        """Returns the weights [P, heads] of the last pass in training mode."""
        return self.last[0]

    def diagnostics(self) -> dict[str, float]:
        weights, owners = self.last
        return {"entropy": torch.special.entr(weights).sum().item() / max(owners * self.heads, 1)}
