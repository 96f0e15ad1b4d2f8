"""The actor: a body, an optional memory and an optional reconfiguration gate."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from muster.files.errors import InputError
from muster.policies.config import NetworkConfig
from muster.policies.gates import GATES, free_choice
from muster.policies.layers import Linear, Memory, Recall, mlp
from muster.policies.network import Network, Scores
from muster.worlds.contract import IDLE, TASK, Layout, Observation

# A new gate mostly keeps the target, or robots would never arrive anywhere to learn from.
INITIAL_GATE_LOGIT = -3.0


class Choice(NamedTuple):
    """What the actor computes for a batch of decisions."""

    log_probs: Tensor  # [D, 1 + T] the log-probability of each outcome; see `gates.py`
    memory: Tensor  # [D, memory width] the recurrent state after the decision
    gate: Tensor | None  # [D] the probability of reconsidering
    utility: Tensor | None  # [D, T] the predictions of the utility head
    loss: Tensor | None  # the network's own auxiliary loss, only in training


def is_current(observation: Observation) -> Tensor:
    """Returns a mask [D, T] of the row that each robot aims at."""
    rows = torch.arange(observation.legal.shape[1], device=observation.legal.device)
    return rows == observation.current[:, None]


def _preferring(allowed: Tensor, preferred: Tensor) -> Tensor:
    """Returns the allowed rows that are preferred or, where there are none, all allowed rows."""
    return allowed & (preferred | ~(allowed & preferred).any(1, keepdim=True))


def on_offer(observation: Observation, config: NetworkConfig) -> Tensor:
    """Returns the mask of the legal rows that the network may choose under its `idle` and `tasks_first` settings."""
    allowed = observation.legal
    if config.idle == "fallback":
        allowed = _preferring(allowed, observation.row_type != IDLE)
    if config.tasks_first:
        allowed = _preferring(allowed, observation.row_type == TASK)
    return allowed


class Actor(nn.Module):
    def __init__(self, body: Network, config: NetworkConfig, layout: Layout, gated: bool) -> None:
        super().__init__()
        self.body, self.config = body, config
        width, self.knows_rivals = body.context_width, "is_rival" in layout.columns.others
        self.memory = Memory(width) if config.recurrent else None
        self.memory_width = width * config.recurrent
        self.gate, self.gate_columns = None, layout.reconfiguration
        if gated:
            self.gate = nn.Sequential(mlp(width + layout.reconfiguration, width), Linear(width, 1, gain=0.05))

    def seen(self, observation: Observation) -> Observation:
        """Hides the rivals from a network that has no column for them, since it would take them for teammates."""
        if self.knows_rivals:
            return observation
        return observation._replace(others_mask=observation.others_mask & ~observation.rival)

    def forward(self, observation: Observation, recall: Recall) -> Choice:
        observation = self.seen(observation)
        context, encoded = self.body.encode(observation)
        memory = recall.memory
        if self.memory is not None:
            context, memory = self.memory(context, recall)
        scores = self.body.score(observation, context, encoded)
        logits, utility = scores if isinstance(scores, Scores) else (scores, None)
        if not torch.compiler.is_exporting() and logits.shape != observation.legal.shape:
            found, wanted = list(logits.shape), list(observation.legal.shape)
            raise InputError(
                f"{type(self.body).__name__}.score gives the shape {found}; expected {wanted}, a logit for each row"
            )
        if self.config.persistence:
            logits = logits + self.config.persistence * (is_current(observation) & (observation.row_type != IDLE))
        allowed = on_offer(observation, self.config)
        log_probs = free_choice(logits, allowed)
        loss = self.body.loss(observation, context, encoded) if self.training and torch.is_grad_enabled() else None
        if self.gate is None:
            return Choice(log_probs, memory, None, utility, loss)
        extra = observation.reconfiguration[:, : self.gate_columns]
        gate = self.gate(torch.cat([context, extra], 1)) + INITIAL_GATE_LOGIT
        gated = GATES[self.config.gate](logits, allowed, is_current(observation), gate)
        log_probs = torch.where(observation.free[:, None], log_probs, gated)
        return Choice(log_probs, memory, gate[:, 0].sigmoid(), utility, loss)
