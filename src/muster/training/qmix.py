"""An off-policy trainer of the QMIX family (Rashid et al., 2018), in the dueling form of QPLEX (Wang et al., 2021).

    Q(s, a) = V(s) + w(s) * the sum over the deciding robots of A(o, a),    with w > 0 and max A(o, .) = 0.

Q rises with each robot's own advantage, so the best joint action is each robot's best, and is worth V(s). This form
fits turns in which only some robots decide. V is the policy's critic. A is its actor's logit less the highest, so any
network can be trained, and sampling from it is Boltzmann exploration. Returns run over several turns, as Hu et al.
(2021) advise for QMIX.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.policies.layers import Linear
from muster.policies.network import Network
from muster.policies.policy import Policy
from muster.runs.config import Config
from muster.training.learner import Learner
from muster.training.log import Log
from muster.training.ranks import Ranks
from muster.training.replay import Replay, Transitions
from muster.training.trainer import Arrays, Trainer
from muster.worlds.source import Source


class Qmix(Trainer):
    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks) -> None:
        super().__init__(config, policy, source, ranks)
        if config.network.recurrent:
            raise InputError("`qmix` replays single turns, so it cannot train a recurrent network")
        if config.network.utility_head or type(policy.actor.body).loss is not Network.loss:
            raise InputError(
                "`qmix` has no auxiliary loss, so it cannot train a `utility_head` or a network's own `loss`"
            )
        self.settings = settings = config.qmix
        self.world = self.make_world(settings.episodes)
        first = np.arange(settings.episodes) + ranks.rank * settings.episodes
        self.world.reset(first, restart=True, stride=ranks.size * settings.episodes)
        self.replay = Replay(self.world, settings.capacity)
        self.mixer = Linear(config.network.critic_width, 1).to(ranks.device)
        nn.init.zeros_(self.mixer.weight)
        nn.init.zeros_(self.mixer.bias)
        self.target = policy.frozen(exact=False)
        self.learner = Learner("Q network", nn.ModuleList([policy.actor, policy.critic, self.mixer]), settings, ranks)

    def update(self, number: int, spent: float, log: Log) -> int:
        settings, random = self.settings, self.random(number)
        decisions = self.play(log)
        while not self.replay.can_sample(settings.n_steps):
            if decisions > 2 * settings.capacity:
                raise InputError(f"qmix.capacity: {settings.capacity:,} decisions are fewer than `qmix.n_steps` turns")
            decisions += self.play(log)
        for _ in range(settings.minibatches):
            batch = self.replay.sample(settings.minibatch, random, n_steps=settings.n_steps, discount=settings.discount)
            returns = batch.reward + batch.discount * self.target.get_values(batch.next_state)[0]
            self.policy.critic.returns.update(*self.ranks.mean([returns.mean(), np.square(returns).mean()]))
            self.learner.step([partial(self.loss, batch, returns, spent, log)], 1 - spent if settings.decay else 1.0)
        if number % settings.target_every == 0:
            self.target.load_state_dict(self.policy.state_dict())
        return decisions

    def play(self, log: Log) -> int:
        """Plays `turns` turns of each episode into the replay buffer, and returns the number of decisions."""
        decisions = 0
        for _ in range(self.settings.turns):
            turn = self.world.turn
            actions = self.policy.get_actions(turn.observation, turn.luck).actions
            log.steps += self.replay.step(actions).elapsed.sum()
            log.note_episodes(self.world.last_metrics)
            decisions += len(actions)
        return decisions

    def loss(self, batch: Transitions, returns: Array, spent: float, log: Log) -> Tensor:
        policy, settings = self.policy, self.settings
        logits = policy.row_log_probs(batch.observation)
        advantages = logits.gather(1, policy.tensor(batch.actions)[:, None])[:, 0] - logits.amax(1)

        hidden = policy.critic.encoder(policy.tensors(batch.state))
        values = policy.critic.out(hidden)[:, 0]
        temperature = settings.temperature * (settings.last_temperature / settings.temperature) ** spent
        weights = 2 * temperature * self.mixer(hidden)[:, 0].sigmoid()
        joint = values + weights * torch.zeros_like(values).index_add(0, policy.tensor(batch.turn), advantages)

        loss = nn.functional.huber_loss(joint, policy.tensor(policy.critic.returns.normalise(returns)))
        log.note(value_loss=loss, entropy=-(logits.exp() * logits).sum(1).mean(), mixing_weight=weights.mean())
        return loss

    def own_state(self) -> dict[str, Array]:
        """Returns only the world's state. The replay buffer is too large to save, so a resumed run fills it anew."""
        return self.world.snapshot()

    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None:
        super().restore(shared, own, notes)
        self.world.restore(own)
