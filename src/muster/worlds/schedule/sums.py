"""Sums that do not depend on the batch."""

from muster.arithmetic import Array


def total(values: Array) -> Array:
    """Sums the last axis from left to right, so that padding cannot change the rounding."""
    return values.cumsum(-1)[..., -1] if values.shape[-1] else values.sum(-1)
