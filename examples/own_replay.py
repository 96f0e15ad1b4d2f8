"""An off-policy trainer of your own: advantage-weighted regression (Peng et al., 2019) on a replay buffer.

muster train --world delivery --trainer examples/own_replay.py:Weighted --minutes 1 --output runs/weighted
"""

from functools import partial

import muster

EPISODES, TURNS, N_STEPS, DISCOUNT = 128, 20, 16, 0.998


class Weighted(muster.Trainer):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.world = self.make_world(EPISODES)
        self.world.reset(restart=True)
        self.replay = muster.Replay(self.world, capacity=16_384)
        self.learner = self.optimiser(self.policy, learning_rate=0.01, optimiser="soap")

    def update(self, number, spent, log):
        play, random, decisions = self.policy.player(sampling=True), self.random(number), 0
        for _ in range(TURNS):
            actions = play(self.world.turn)
            log.steps += self.replay.step(actions).elapsed.sum()
            decisions += len(actions)
        for _ in range(4):
            batch = self.replay.sample(512, random, n_steps=N_STEPS, discount=DISCOUNT)
            self.learner.step([partial(self.loss, batch, log)], 1 - spent)
        return decisions

    def loss(self, batch, log):
        """The critic learns the returns. The actor copies each choice, the more so the better it has turned out."""
        policy = self.policy
        next_values = policy.state_values(batch.next_state).detach()
        returns = policy.tensor(batch.reward) + policy.tensor(batch.discount) * next_values
        errors = returns - policy.state_values(batch.state)
        weights = (errors / errors.std()).detach().exp().clamp(max=20)[batch.turn]
        log_probs = policy.row_log_probs(batch.observation)[range(len(batch.actions)), batch.actions]
        log.note(value_loss=errors.square().mean())
        return 100 * errors.square().mean() - (weights * log_probs).mean()
