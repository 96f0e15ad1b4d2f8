"""`packed.Scorer`: score = out . leaky_relu(weight @ row + its owner's context), block by block."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from muster.arithmetic import Array
from muster.policies.fused.products import BLOCK, add_product
from muster.policies.fused.vectors import (
    Lanes,
    activate,
    add_scaled,
    arrays,
    copy_row,
    dot,
    fused,
    lanes_of,
    through_activation,
)


@fused
def _forward(lanes: Lanes, inputs: Any, hidden: Array, scores: Array) -> None:
    rows, contexts, owner, weight, out = inputs
    transposed = weight.T.copy()
    for first in range(0, len(rows), BLOCK):
        last = min(first + BLOCK, len(rows))
        for row in range(first, last):
            copy_row(hidden[row], contexts[owner[row]], lanes)
        add_product(hidden[first:last], rows[first:last], transposed, lanes)
        activate(hidden[first:last])
        for row in range(first, last):
            scores[row] = dot(hidden[row], out, lanes)


@fused
def _backward(lanes: Lanes, saved: Any, gradients: Any, d_scores: Array) -> None:
    (rows, _, owner, weight, out, hidden), (d_rows, d_contexts, d_weight, d_out) = saved, gradients
    for first in range(0, len(rows), BLOCK):
        last = min(first + BLOCK, len(rows))
        d_hidden = np.zeros_like(hidden[first:last])
        for row in range(first, last):
            add_scaled(d_hidden[row - first], d_scores[row], out, lanes)
            add_scaled(d_out, d_scores[row], hidden[row], lanes)
        through_activation(d_hidden, hidden[first:last])
        for row in range(first, last):
            add_scaled(d_contexts[owner[row]], 1.0, d_hidden[row - first], lanes)
        d_rows[first:last] = 0
        add_product(d_rows[first:last], d_hidden, weight, lanes)
        add_product(d_weight, d_hidden.T, rows[first:last], lanes)


class FusedScore(torch.autograd.Function):
    """Takes rows [P, W], contexts [D, W], each row's owner [P], `weight` [W, W] and `out` [W]. Gives [P]."""

    @staticmethod
    def forward(context: Any, rows: Tensor, contexts: Tensor, owner: Tensor, weight: Tensor, out: Tensor) -> Tensor:
        hidden, scores = rows.new_empty(rows.shape), rows.new_empty(len(rows))
        _forward(lanes_of(len(out)), arrays(rows, contexts, owner, weight, out), *arrays(hidden, scores))
        context.save_for_backward(rows, contexts, owner, weight, out, hidden)
        return scores

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        rows, contexts, _, weight, out, _ = saved = context.saved_tensors
        d_rows = rows.new_empty(rows.shape)
        d_contexts, d_weight, d_out = (each.new_zeros(each.shape) for each in (contexts, weight, out))
        found = arrays(d_rows, d_contexts, d_weight, d_out)
        _backward(lanes_of(len(out)), arrays(*saved), found, *arrays(gradients[0]))
        return d_rows, d_contexts, None, d_weight, d_out
