"""Trains a send gate by the policy gradient, with the advantages of MAPPO's turns."""

from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.policies.policy import Policy
from muster.runs.trainer_configs import MappoConfig, Optimisation
from muster.training import losses
from muster.training.learner import Learner
from muster.training.log import Log
from muster.training.ranks import Ranks
from muster.training.rollout import Collector

# The gate's few weights have far to go, so its learning rate falls only to this share, and not to zero.
LEAST_RATE_SHARE = 0.2


class SendGateLearner:
    """Trains the send gate from the scores that the world's kernel adds up.

    A score is the gradient of a draw's log-probability. All draws after a turn share that turn's advantage.
    """

    def __init__(self, policy: Policy, collector: Collector, settings: MappoConfig, ranks: Ranks) -> None:
        self.world: Any = collector.world
        if type(collector) is not Collector or not self.world.source.radios:
            raise InputError("`talk.learned` needs a `radio`, as in `--env.radio true`, and one reward for the team")
        assert policy.send_gate
        self.policy, self.gate = policy, policy.send_gate
        optimisation = Optimisation(learning_rate=settings.send_gate_learning_rate, adam_epsilon=1e-8)
        self.learner = Learner("send gate", self.gate, optimisation, ranks)
        self.scores = np.zeros((settings.turns, *self.world.tables.scores.shape))
        collector.after_a_turn = self._take_the_scores

    def _take_the_scores(self, turn: int) -> None:
        self.scores[turn] = self.world.tables.scores
        self.world.tables.scores[:] = 0

    def update(self, advantages: Array, strength: float, log: Log) -> None:
        gradient = losses.standardised(advantages) @ self.scores.reshape(len(advantages), -1) / len(advantages)
        self.learner.step(
            [lambda: -(self.gate.weight * self.policy.tensor(gradient)).sum()], max(strength, LEAST_RATE_SHARE)
        )
        self.copy_weights_to_world()
        log.note(**{f"send_gate.{number}": weight for number, weight in enumerate(self.gate.weight.tolist())})

    def copy_weights_to_world(self) -> None:
        self.world.habits.gate[:] = self.gate.weight.tolist()
