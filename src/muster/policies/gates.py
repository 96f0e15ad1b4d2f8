"""Action distributions, as pure functions.

Each gives log-probabilities [D, 1 + T]. Outcome 0 is a hierarchical gate's "keep", so that the gate's
draw is stored with the action. Outcome 1 + r is row r.
"""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from muster.policies.layers import IMPOSSIBLE

KEEP = 0


def free_choice(logits: Tensor, allowed: Tensor) -> Tensor:
    """Returns a plain softmax over the allowed rows, for a robot that chooses without its gate."""
    return pad(torch.where(allowed, logits, IMPOSSIBLE).log_softmax(1), (1, 0), value=IMPOSSIBLE)


def mixture(logits: Tensor, allowed: Tensor, is_current: Tensor, gate: Tensor) -> Tensor:
    """Puts 1 - g on the current target, and adds g times the softmax, where g = sigmoid(gate)."""
    kept = torch.where(pad(is_current, (1, 0)), logsigmoid(-gate), IMPOSSIBLE)
    return torch.logaddexp(kept, logsigmoid(gate) + free_choice(logits, allowed))


def switch(logits: Tensor, allowed: Tensor, is_current: Tensor, gate: Tensor) -> Tensor:
    """Takes one softmax, with the gate's logit added to every target but the current one."""
    return free_choice(torch.where(is_current, logits, logits + gate), allowed | is_current)


def hierarchical(logits: Tensor, allowed: Tensor, is_current: Tensor, gate: Tensor) -> Tensor:
    """Keeps the target with the chance 1 - g. With the chance g it draws a target, which may be the same one."""
    return torch.cat([logsigmoid(-gate), logsigmoid(gate) + free_choice(logits, allowed)[:, 1:]], 1)


GATES = {"mixture": mixture, "switch": switch, "hierarchical": hierarchical}


def row_probabilities(log_probs: Tensor, is_current: Tensor) -> Tensor:
    """Returns the chance of ending up with each row [D, T]. The outcome "keep" counts for the current row."""
    chances = log_probs.exp()
    return chances[:, 1:] + is_current * chances[:, :1]


def row_log_probabilities(log_probs: Tensor, is_current: Tensor) -> Tensor:
    """Returns the logarithm of `row_probabilities`, computed so that an unlikely row keeps its gradient."""
    return torch.logaddexp(log_probs[:, 1:], torch.where(is_current, log_probs[:, :1], IMPOSSIBLE))
