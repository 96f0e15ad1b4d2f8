"""SOAP (Vyas et al., 2024): Adam, run for each weight matrix in the eigenbases of its gradients.

Adam scales each weight's step alone. But a network's inputs are correlated, so its steep and its flat directions lie
across the weights. In these bases they lie along the axes, and the same samples teach much more.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor

BETAS = (0.9, 0.99)  # Adam's decay rates; the second also fades the gradients' covariances
STEPS_IN_A_BASIS = 32


class Eigenbases(NamedTuple):
    """The covariances of a weight matrix's gradient G, and their eigenbases."""

    rows: Tensor  # the running mean of G @ G.T
    columns: Tensor  # the running mean of G.T @ G
    left: Tensor  # the eigenvectors of `rows`
    right: Tensor  # the eigenvectors of `columns`

    @staticmethod
    def of(matrix: Tensor) -> "Eigenbases":
        bases = [torch.eye(side, device=matrix.device) for side in matrix.shape]
        return Eigenbases(*map(torch.zeros_like, bases), *bases)

    def update(self, gradient: Tensor, moments: Mapping[str, Tensor]) -> None:
        """Adds a gradient to the covariances. Now and then it renews the bases, and rotates Adam's `moments`."""
        self.rows.addmm_(gradient, gradient.T, beta=BETAS[1], alpha=1 - BETAS[1])
        self.columns.addmm_(gradient.T, gradient, beta=BETAS[1], alpha=1 - BETAS[1])
        steps = int(moments.get("step", 0))
        if steps % STEPS_IN_A_BASIS and steps.bit_count() > 1:  # Early on, it renews them at each power of 2.
            return
        left, right = (torch.linalg.eigh(each.double())[1].float() for each in (self.rows, self.columns))
        if moments:
            to_left, to_right = left.T @ self.left, self.right.T @ right
            moments["exp_avg"].copy_(to_left @ moments["exp_avg"] @ to_right)
            moments["exp_avg_sq"].copy_(to_left.square() @ moments["exp_avg_sq"] @ to_right.square())
        self.left.copy_(left)
        self.right.copy_(right)


@contextmanager
def in_eigenbases(eigenbases: Mapping[Tensor, Eigenbases], adam_state: Mapping[Tensor, Any]) -> Iterator[None]:
    """Wraps a step of Adam: rotates the gradients into the eigenbases before it, and rotates the step back after it.

    It must be called without gradient tracking.
    """
    before = {}
    for matrix, bases in eigenbases.items():
        if matrix.grad is not None:
            bases.update(matrix.grad, adam_state.get(matrix, {}))
            matrix.grad, before[matrix] = bases.left.T @ matrix.grad @ bases.right, matrix.clone()
    yield
    for matrix, old in before.items():
        torch.addmm(old, eigenbases[matrix].left @ (matrix - old), eigenbases[matrix].right.T, out=matrix)
