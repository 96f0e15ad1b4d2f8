"""Sums of a flat list by owner: plain ones, and the weighted ones of `packed.Read`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from muster.arithmetic import Array
from muster.policies.fused.vectors import Lanes, add_scaled, arrays, dot, fused, lanes_of

# Below the highest. Smaller weights would count for nothing, and be slow to compute with.
LOWEST_SCORE = -30.0


@fused
def _add_up(lanes: Lanes, entries: Array, owner: Array, sums: Array) -> None:
    for entry in range(len(owner)):
        add_scaled(sums[owner[entry]], 1.0, entries[entry], lanes)


class FusedTotal(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, entries: Tensor, owner: Tensor, owners: int) -> Tensor:
        sums = entries.new_zeros(owners, entries.shape[1])
        _add_up(lanes_of(entries.shape[1]), *arrays(entries, owner, sums))
        context.save_for_backward(owner)
        return sums

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].contiguous().index_select(0, *context.saved_tensors), None, None


@fused
def _read(lanes: Lanes, queries: Array, entries: Array, owner: Array, reads: Array, weights: Array) -> None:
    heads = entries.shape[1]
    totals, highest = np.zeros(queries.shape[:2], entries.dtype), np.full(queries.shape[:2], -1e30, entries.dtype)
    for entry, own in enumerate(owner):
        for head in range(heads):
            weights[entry, head] = dot(queries[own, head], entries[entry, head], lanes)
            highest[own, head] = max(highest[own, head], weights[entry, head])
    for entry, own in enumerate(owner):
        for head in range(heads):
            below = max(weights[entry, head] - highest[own, head], entries.dtype.type(LOWEST_SCORE))
            weights[entry, head] = np.exp(below)
            totals[own, head] += weights[entry, head]
    for entry, own in enumerate(owner):
        for head in range(heads):
            weights[entry, head] /= totals[own, head]
            add_scaled(reads[own, head], weights[entry, head], entries[entry, head], lanes)


@fused
def _read_back(lanes: Lanes, saved: Any, d_reads: Array, d_queries: Array, d_entries: Array) -> None:
    queries, entries, owner, reads, weights = saved
    for entry, own in enumerate(owner):
        for head in range(entries.shape[1]):
            weight, d_read = weights[entry, head], d_reads[own, head]
            d_score = weight * (dot(d_read, entries[entry, head], lanes) - dot(d_read, reads[own, head], lanes))
            add_scaled(d_entries[entry, head], weight, d_read, lanes)
            add_scaled(d_entries[entry, head], d_score, queries[own, head], lanes)
            add_scaled(d_queries[own, head], d_score, entries[entry, head], lanes)


class FusedRead(torch.autograd.Function):
    """Takes queries [D, heads, C], entries [P, heads, C] and their owners [P]. Gives reads and weights."""

    @staticmethod
    def forward(context: Any, queries: Tensor, entries: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
        reads, weights = queries.new_zeros(queries.shape), entries.new_empty(entries.shape[:2])
        _read(lanes_of(entries.shape[2]), *arrays(queries, entries, owner, reads, weights))
        context.save_for_backward(queries, entries, owner, reads, weights)
        context.mark_non_differentiable(weights)
        return reads, weights

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        d_queries, d_entries = (table.new_zeros(table.shape) for table in context.saved_tensors[:2])
        saved, lanes = arrays(*context.saved_tensors), lanes_of(d_entries.shape[2])
        _read_back(lanes, saved, *arrays(gradients[0], d_queries, d_entries))
        return d_queries, d_entries, None
