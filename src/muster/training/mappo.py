"""MAPPO (Yu et al., 2022): one shared actor, and a critic of the whole state."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from muster.policies.policy import Policy
from muster.runs.checkpoint import section, sections
from muster.runs.config import Config
from muster.training import losses
from muster.training.learner import Learner
from muster.training.ranks import Ranks
from muster.training.rollout import Collector, Turns
from muster.training.samples import Minibatch, Samples
from muster.training.trainer import Arrays, Log, Trainer
from muster.worlds.contract import Array, Observation, State
from muster.worlds.world import Source


class Mappo(Trainer):
    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks) -> None:
        super().__init__(config, policy, source, ranks)
        self.settings = config.mappo
        world = self.make_world(self.settings.episodes)
        self.collector = Collector(world, policy, ranks, self.settings.bootstrap)
        self.actor = Learner("actor", policy.actor, self.settings, ranks)
        self.critic = Learner("critic", policy.critic, self.settings, ranks)

    def update(self, number: int, spent: float, log: Log) -> int:
        settings, policy, random = self.settings, self.policy, self.random(number)
        strength = 1 - spent if settings.decay else 1.0

        decisions, turns = self.collector.collect(settings.turns, log)
        advantages = self.advantages(turns)
        returns = advantages + turns.values
        log.note(explained_variance=losses.explained_variance(turns.values, returns))
        if settings.normalise_values:
            policy.critic.returns.update(*self.ranks.mean([returns.mean(), np.square(returns).mean()]))
        advantages = advantages[decisions.source]
        if settings.normalise_advantages:
            advantages = losses.standardised(advantages)

        seen = Samples(policy, turns.state, turns.memory, turns.owner, turns.values, returns)
        made = Samples(
            policy,
            decisions.observation,
            decisions.memory,
            decisions.owner,
            decisions.outcomes,
            decisions.log_probs,
            advantages,
        )
        for _ in range(settings.epochs):
            for states in seen.minibatches(settings.minibatches, settings.chunk, random):
                self.critic.step([partial(self.critic_loss, states, log)], strength)
            for choices in made.minibatches(settings.minibatches, settings.chunk, random):
                self.actor.step([partial(self.actor_loss, choices, strength, log)], strength)
        return len(decisions.outcomes)

    def advantages(self, turns: Turns) -> Array:
        settings = self.settings
        rewards, values, next_values, elapsed, ended = (
            column.reshape(settings.turns, -1)
            for column in (turns.rewards, turns.values, turns.next_values, turns.elapsed, turns.ended)
        )
        length = elapsed if settings.discount_per == "time" else np.ones_like(elapsed)
        return losses.gae(
            rewards, values, next_values, settings.discount**length, settings.gae_lambda**length, ended
        ).ravel()

    def actor_loss(self, batch: Minibatch[Observation], strength: float, log: Log) -> Tensor:
        outcomes, old_log_probs, advantages = batch.columns
        evaluated = self.policy.evaluate_actions(batch.tables, outcomes, batch.recall)
        loss = losses.clipped_policy_loss(evaluated.log_probs, old_log_probs, advantages, self.settings.clip)
        shift = evaluated.log_probs.detach() - old_log_probs
        clipped = shift.expm1().abs() > self.settings.clip
        log.note(policy_loss=loss, approximate_kl=(shift.expm1() - shift).mean(), clip_fraction=clipped.float().mean())
        return loss + self.regularisers(batch.tables, evaluated, self.settings, strength, log)

    def critic_loss(self, batch: Minibatch[State], log: Log) -> Tensor:
        critic = self.policy.critic
        old_values, returns = map(critic.returns.normalise, batch.columns)
        loss = losses.clipped_value_loss(
            critic(batch.tables, batch.recall)[0], old_values, returns, self.settings.value_clip
        )
        log.note(value_loss=loss)
        return loss

    def shared_state(self) -> dict[str, Array]:
        return sections({"actor_adam": self.actor.arrays(), "critic_adam": self.critic.arrays()})

    def own_state(self) -> dict[str, Array]:
        return self.collector.arrays()

    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None:
        self.actor.load_arrays(section(shared, "actor_adam"))
        self.critic.load_arrays(section(shared, "critic_adam"))
        self.collector.load_arrays(own)
