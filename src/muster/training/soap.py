"""SOAP (Vyas et al., 2024): Adam, run for each weight matrix in the eigenbases of its gradients.

Adam scales each weight's step alone. But a network's inputs are correlated, so its steep and its flat directions lie
across the weights. In these bases they lie along the axes, and the same samples teach much more.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor

BETAS = (0.9, 0.99)  # Adam's. The second also fades the gradients' covariances.
STEPS_IN_A_BASIS = 32


class Frame(NamedTuple):
    """Of a matrix's gradient G."""

    rows: Tensor  # the running mean of G @ G.T
    columns: Tensor  # and of G.T @ G
    left: Tensor  # their eigenvectors
    right: Tensor

    @staticmethod
    def of(matrix: Tensor) -> "Frame":
        bases = [torch.eye(side, device=matrix.device) for side in matrix.shape]
        return Frame(*map(torch.zeros_like, bases), *bases)

    def take_in(self, gradient: Tensor, moments: Mapping[str, Tensor]) -> None:
        """Now and then it turns the bases, and Adam's `moments` with them."""
        self.rows.addmm_(gradient, gradient.T, beta=BETAS[1], alpha=1 - BETAS[1])
        self.columns.addmm_(gradient.T, gradient, beta=BETAS[1], alpha=1 - BETAS[1])
        steps = int(moments.get("step", 0))
        if steps % STEPS_IN_A_BASIS and steps.bit_count() > 1:  # at first, whenever the steps have doubled
            return
        left, right = (torch.linalg.eigh(each.double())[1].float() for each in (self.rows, self.columns))
        if moments:
            to_left, to_right = left.T @ self.left, self.right.T @ right
            moments["exp_avg"].copy_(to_left @ moments["exp_avg"] @ to_right)
            moments["exp_avg_sq"].copy_(to_left.square() @ moments["exp_avg_sq"] @ to_right.square())
        self.left.copy_(left)
        self.right.copy_(right)


@contextmanager
def in_eigenbases(frames: Mapping[Tensor, Frame], adam_state: Mapping[Tensor, Any]) -> Iterator[None]:
    """Around a step of Adam, without gradient tracking: turns the gradients before it, and turns the step back."""
    before = {}
    for matrix, frame in frames.items():
        if matrix.grad is not None:
            frame.take_in(matrix.grad, adam_state.get(matrix, {}))
            matrix.grad, before[matrix] = frame.left.T @ matrix.grad @ frame.right, matrix.clone()
    yield
    for matrix, old in before.items():
        torch.addmm(old, frames[matrix].left @ (matrix - old), frames[matrix].right.T, out=matrix)
