"""A trainer of your own: the policy learns to choose as `lookahead` does.

muster train --world delivery --trainer examples/own_trainer.py:Imitation --minutes 3 --output runs/pupil
"""

from functools import partial

import numpy as np

import muster


class Imitation(muster.Trainer):
    class Settings(muster.Settings):
        teacher: str = "lookahead"
        episodes: int = 4
        minibatches: int = 8
        learning_rate: float = 0.01

    def __init__(self, config, policy, source, ranks):
        super().__init__(config, policy, source, ranks)
        self.learner = self.optimiser(policy.actor, optimiser="soap", learning_rate=self.settings.learning_rate)

    def update(self, number, spent, log):
        lessons = self.rollout(number, self.settings.episodes, log, self.settings.teacher)
        random = np.random.default_rng([self.config.seed, number])  # so that a resumed run draws the same
        for batch in lessons.batches(self.settings.minibatches, random):
            self.learner.step([partial(self.loss, batch, log)], 1 - spent)
        return len(lessons)

    def loss(self, batch, log):
        loss = -self.policy.evaluate_actions(batch.observation, batch.outcomes, batch.recall).log_probs.mean()
        log.note(imitation_loss=loss)
        return loss
