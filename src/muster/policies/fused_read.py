"""`layers.Read` for the CPU, as one compiled pass forward and one back.

In plain torch this step walks over the entries a dozen times, which costs a third of all training.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from muster.arithmetic import Array
from muster.kernels.compiled import compiled

# Below the highest. Smaller weights would count for nothing, and be slow to compute with.
LOWEST_SCORE = -30.0

# `lanes` is a tuple as long as a head is wide. Its length is part of its type, so loops over it vectorise.
Lanes = tuple[int, ...]
_compiled: Any = partial(compiled, fastmath=True)


@_compiled
def _forward(queries: Array, entries: Array, owner: Array, lanes: Lanes) -> tuple[Array, Array]:
    heads = entries.shape[1]
    reads, weights = np.zeros_like(queries), np.empty(entries.shape[:2], entries.dtype)
    totals, highest = np.zeros(queries.shape[:2], entries.dtype), np.full(queries.shape[:2], -1e30, entries.dtype)
    for entry in range(len(owner)):
        own = np.uint64(owner[entry])
        for head in range(heads):
            score = entries.dtype.type(0)
            for lane in range(len(lanes)):
                score += queries[own, head, lane] * entries[entry, head, lane]
            weights[entry, head], highest[own, head] = score, max(highest[own, head], score)
    for entry in range(len(owner)):
        own = np.uint64(owner[entry])
        for head in range(heads):
            weights[entry, head] = np.exp(
                max(weights[entry, head] - highest[own, head], entries.dtype.type(LOWEST_SCORE))
            )
            totals[own, head] += weights[entry, head]
    for entry in range(len(owner)):
        own = np.uint64(owner[entry])
        for head in range(heads):
            weight = weights[entry, head] = weights[entry, head] / totals[own, head]
            for lane in range(len(lanes)):
                reads[own, head, lane] += weight * entries[entry, head, lane]
    return reads, weights


@_compiled
def _backward(
    d_reads: Array, queries: Array, entries: Array, owner: Array, reads: Array, weights: Array, lanes: Lanes
) -> tuple[Array, Array]:
    d_queries, d_entries = np.zeros_like(queries), np.empty_like(entries)
    for entry in range(len(owner)):
        own = np.uint64(owner[entry])
        for head in range(entries.shape[1]):
            weight, gain = weights[entry, head], entries.dtype.type(0)
            for lane in range(len(lanes)):
                gain += d_reads[own, head, lane] * (entries[entry, head, lane] - reads[own, head, lane])
            d_score = weight * gain
            for lane in range(len(lanes)):
                d_entries[entry, head, lane] = weight * d_reads[own, head, lane] + d_score * queries[own, head, lane]
            for lane in range(len(lanes)):
                d_queries[own, head, lane] += d_score * entries[entry, head, lane]
    return d_queries, d_entries


def _arrays(*tensors: Tensor) -> list[Array]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


class FusedRead(torch.autograd.Function):
    """Takes queries [D, heads, C], entries [P, heads, C] and their owners [P]. Gives reads and weights."""

    @staticmethod
    def forward(context: Any, queries: Tensor, entries: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
        reads, weights = map(torch.from_numpy, _forward(*_arrays(queries, entries, owner), (0,) * entries.shape[2]))
        context.save_for_backward(queries, entries, owner, reads, weights)
        context.mark_non_differentiable(weights)
        return reads, weights

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        d_queries, d_entries = _backward(*_arrays(gradients[0], *context.saved_tensors), (0,) * gradients[0].shape[2])
        return torch.from_numpy(d_queries), torch.from_numpy(d_entries), None
