"""Returns and losses, as pure functions of arrays."""

import numpy as np
import torch
from torch import Tensor

from muster.arithmetic import Array

LEAST_CHANCE = 0.02  # the least chance that `thinned` keeps a decision, which bounds its weights


def gae(rewards: Array, values: Array, next_values: Array, discounts: Array, traces: Array, ended: Array) -> Array:
    """Generalised advantage estimates (Schulman et al., 2016) over turns of unequal length.

        A[t] = r[t] + discount[t] * V'[t] - V[t] + discount[t] * trace[t] * A[t + 1]

    All arguments are [turns, episodes]. `next_values[t]` values the state that turn t led to, before any
    restart: 0 if the episode terminated there. Nothing is carried back across a turn that `ended` one.
    """
    advantages = rewards + discounts * next_values - values
    carried = np.where(ended, 0, discounts * traces)
    for turn in reversed(range(len(rewards) - 1)):
        advantages[turn] += carried[turn] * advantages[turn + 1]
    return advantages


def n_step_returns(rewards: Array, next_values: Array, discounts: Array, ended: Array, steps: int) -> Array:
    """G[t] = r[t] + discount[t] * r[t + 1] + ..., closed by V' after `steps` turns. Arguments are as in `gae`.

    It closes sooner at the end of an episode or of the rollout.
    """
    returns = rewards + discounts * next_values
    for _ in range(steps - 1):
        onward = np.concatenate([np.where(ended[:-1], next_values[:-1], returns[1:]), next_values[-1:]])
        returns = rewards + discounts * onward
    return returns


def thinned(log_probs: Array, doubt: float, luck: Array) -> Array:
    """Returns a weight for each decision, which is 1 on average, and 0 for most that the policy was sure of.

    A choice that had the chance p has a gradient of the order of 1 - p. So it is kept with the chance (1 - p) / doubt,
    and is weighted by the inverse of that.
    """
    chances = (-np.expm1(log_probs) / doubt).clip(LEAST_CHANCE, 1)
    return (luck < chances) / chances


def clipped_policy_loss(log_probs: Tensor, old_log_probs: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """PPO's surrogate (Schulman et al., 2017): -mean(min(ratio * A, clip(ratio) * A))."""
    ratio = (log_probs - old_log_probs).exp()
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages).mean()


def clipped_value_loss(values: Tensor, old_values: Tensor, targets: Tensor, clip: float) -> Tensor:
    """Returns the squared error, with no gain from moving further than `clip` from the old value. 0 turns that off."""
    errors = (values - targets).square()
    if not clip:
        return errors.mean()
    return torch.maximum(errors, (old_values + (values - old_values).clamp(-clip, clip) - targets).square()).mean()


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask, values, 0).sum() / mask.sum().clamp(min=1)


def utility_loss(predicted: Tensor, labels: Tensor, legal: Tensor) -> Tensor:
    return masked_mean((predicted - torch.where(legal, labels, 0)).square(), legal)


def gate_rate_loss(gate: Tensor, asked: Tensor, rate: float) -> Tensor:
    """Returns (mean g - rate)^2 over the decisions where the gate was asked."""
    return (masked_mean(gate, asked) - rate).square() * asked.any()


def group_advantages(returns: Array, group: int) -> Array:
    """Subtracts from each return the mean of its group of consecutive episodes."""
    grouped = returns.reshape(-1, group, *returns.shape[1:])
    return (grouped - grouped.mean(1, keepdims=True)).reshape(returns.shape)


def standardised(values: Array) -> Array:
    return (values - values.mean()) / (values.std() + 1e-8)


def explained_variance(values: Array, returns: Array) -> float:
    return float(1 - np.var(returns - values) / (np.var(returns) + 1e-12))
