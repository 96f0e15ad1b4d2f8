"""MAPPO (Yu et al., 2022): one shared actor, and a critic of the whole state.

IPPO differs in its critic, which sees only one robot's observation.
"""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from torch import Tensor

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.policies.critic import RunningMoments
from muster.policies.gates import KEEP
from muster.policies.policy import Policy
from muster.runs.checkpoint import section, sections
from muster.runs.config import Config
from muster.training import losses
from muster.training.critic_thread import critic_thread
from muster.training.learner import Learner
from muster.training.log import Log
from muster.training.ranks import Ranks
from muster.training.robot_rollout import ChainCollector
from muster.training.rollout import Collector, Experience, Turns
from muster.training.samples import Decisions, Minibatch, Samples, without_gaps
from muster.training.send_gate import SendGateLearner
from muster.training.trainer import Arrays, Trainer
from muster.worlds.contract import Observation, State, select
from muster.worlds.source import Source

NEED_A_TEAM_REWARD = ("n_steps", "target_critic", "standardise_rewards", "whole_episodes")


class Mappo(Trainer):
    fleets = 1  # the number of fleets whose turns the critic sees

    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks) -> None:
        super().__init__(config, policy, source, ranks)
        self.settings = config.mappo
        self.collector = self.make_collector()
        self.actor = Learner("actor", policy.actor, self.settings, ranks)
        self.critic = Learner("critic", policy.critic, self.settings, ranks, self.settings.critic_learning_rate)
        self.sending = SendGateLearner(policy, self.collector, self.settings, ranks) if policy.send_gate else None
        self.reward_moments = RunningMoments(decay=1)
        if self.settings.target_critic:
            self.collector.value_policy = policy.frozen(exact=False)

    def make_collector(self) -> Collector:
        world, settings = self.make_world(self.settings.episodes), self.settings
        if self.config.network.critic != "observation" and world.reset().robot_reward is None:
            return Collector(world, self.policy, self.ranks, settings.bootstrap)
        for name in (name for name in NEED_A_TEAM_REWARD if getattr(settings, name)):
            raise InputError(f"neither IPPO nor a reward for each robot can take `mappo.{name}`; turn it off")
        return ChainCollector(world, self.policy, self.ranks, settings.bootstrap)

    def update(self, number: int, spent: float, log: Log) -> int:
        # Threads within one operation do little for a light network. Ranks must exchange gradients in one order.
        with critic_thread(
            self.policy.actor.body.is_light and self.ranks.size == 1 and self.config.device == "cpu"
        ) as critic_executor:
            return self._update(number, spent, log, critic_executor)

    def _update(self, number: int, spent: float, log: Log, critic_executor: Executor) -> int:
        settings, policy, random = self.settings, self.policy, self.random(number)
        strength = 1 - spent if settings.decay else 1.0

        if settings.stagger and number == 1:
            self.collector.stagger(random)
            if self.sending:
                self.sending.world.tables.scores[:] = 0
        decisions, count, seen, memory, owner, values, returns = self.experience(number, log, critic_executor)
        log.note(explained_variance=losses.explained_variance(values, returns))
        if self.sending:
            self.sending.update(returns - values, strength, log)
        # Value clipping holds the critic near its raw outputs, so they are recovered before the normaliser changes.
        outputs = policy.critic.returns.normalise(values)
        if settings.normalise_values:
            policy.critic.returns.update(*self.moments(returns))
        if settings.train_on == "changes":
            changed = (decisions.outcomes != KEEP) & (decisions.outcomes - 1 != decisions.observation.current)
            decisions = without_gaps(decisions, changed) if changed.any() else decisions

        for epoch in range(settings.epochs):
            if epoch == 0 or settings.target_critic:
                # The rollout's values came from the target critic, if any. The baseline is always the current critic.
                values = policy.get_values(seen, memory)[0] if settings.target_critic else values
                outputs = policy.critic.returns.normalise(values) if settings.target_critic else outputs
                valued = Samples(policy, seen, memory, owner, outputs, returns)
                made = self.choices(decisions, returns - values, random)
            states = valued.minibatches(settings.minibatches * self.fleets, settings.chunk, random)
            steps = -(-settings.minibatches // settings.critic_stride)
            critic_training = critic_executor.submit(self.train_critic, islice(states, steps), strength, log)
            pieces = made.minibatches(settings.minibatches * settings.pieces, settings.chunk, random)
            for _ in range(settings.minibatches):
                minibatch = islice(pieces, settings.pieces)
                self.actor.step((partial(self.actor_loss, piece, strength, log) for piece in minibatch), strength)
            critic_training.result()
        if settings.target_critic and number % settings.target_critic == 0:
            self.collector.value_policy.load_state_dict(policy.state_dict())
        return count

    def experience(self, number: int, log: Log, critic_executor: Executor) -> Experience:
        """Plays the turns of one update, and returns the decisions with the critic's inputs, values and returns."""
        settings, collector = self.settings, self.collector
        if isinstance(collector, ChainCollector):
            return collector.experience(settings, log)
        if settings.whole_episodes:
            collector.start_anew(number, self.ranks)
        decisions, turns = collector.collect(settings.turns, log, critic_executor, once=settings.whole_episodes)
        count, returns = len(decisions.outcomes), self.returns(turns)
        if settings.whole_episodes:
            ended = turns.ended.reshape(-1, settings.episodes)
            is_first = (ended.cumsum(0) == ended).ravel()  # True for the turns of each slot's first episode
            if not is_first.all():
                turns, returns = select(turns, is_first), returns[is_first]
                decisions = select(decisions, is_first[decisions.source])
                decisions = decisions._replace(source=(is_first.cumsum() - 1)[decisions.source])
        return Experience(decisions, count, turns.state, turns.memory, turns.owner, turns.values, returns)

    def train_critic(self, minibatches: Iterable[Minibatch[State]], strength: float, log: Log) -> None:
        for states in minibatches:
            self.critic.step([partial(self.critic_loss, states, log)], strength)

    def returns(self, turns: Turns) -> Array:
        """Returns the critic's target for each turn."""
        settings = self.settings
        rewards, values, next_values, elapsed, ended = (
            column.reshape(-1, self.collector.world.batch)
            for column in (turns.rewards, turns.values, turns.next_values, turns.elapsed, turns.ended)
        )
        if settings.standardise_rewards:
            self.reward_moments.update(*self.moments(rewards))
            rewards = self.reward_moments.normalise(rewards)
        length = elapsed if settings.discount_per == "time" else np.ones_like(elapsed)
        discounts, traces = settings.discount**length, settings.gae_lambda**length
        if settings.n_steps:
            return losses.n_step_returns(rewards, next_values, discounts, ended, settings.n_steps).ravel()
        return (values + losses.gae(rewards, values, next_values, discounts, traces, ended)).ravel()

    def moments(self, values: Array) -> list[float]:
        """Returns the mean and the mean square of the values, over all ranks."""
        return self.ranks.mean([values.mean(), np.square(values).mean()])

    def choices(
        self, decisions: Decisions, turn_advantages: Array, random: np.random.Generator
    ) -> Samples[Observation]:
        """Returns the actor's samples with their advantages, standardised and thinned as the settings say."""
        advantages = turn_advantages[decisions.source]
        if self.settings.normalise_advantages:
            advantages = losses.standardised(advantages)
        if self.settings.thinning:
            weights = losses.thinned(decisions.log_probs, self.settings.thinning, random.random(len(advantages)))
            if (kept := weights > 0).any():
                decisions, advantages = without_gaps(decisions, kept), (advantages * weights)[kept]
        columns = decisions.outcomes, decisions.log_probs, advantages
        return Samples(self.policy, decisions.observation, decisions.memory, decisions.owner, *columns)

    def actor_loss(self, batch: Minibatch[Observation], strength: float, log: Log) -> Tensor:
        outcomes, old_log_probs, advantages = batch.columns
        evaluated = self.policy.evaluate_actions(batch.tables, outcomes, batch.recall)
        loss = losses.clipped_policy_loss(evaluated.log_probs, old_log_probs, advantages, self.settings.clip)
        shift = evaluated.log_probs.detach() - old_log_probs
        clipped = shift.expm1().abs() > self.settings.clip
        log.note(policy_loss=loss, approximate_kl=(shift.expm1() - shift).mean(), clip_fraction=clipped.float().mean())
        return (loss + self.regularisers(batch.tables, evaluated, self.settings, strength, log)) / self.settings.pieces

    def critic_loss(self, batch: Minibatch[State], log: Log) -> Tensor:
        critic = self.policy.critic
        old_outputs, targets = batch.columns[0], critic.returns.normalise(batch.columns[1])
        outputs = critic(batch.tables, batch.recall)[0]
        loss = losses.clipped_value_loss(outputs, old_outputs, targets, self.settings.value_clip)
        log.note(value_loss=loss)
        return loss

    def shared_state(self) -> dict[str, Array]:
        parts = {"actor_adam": self.actor.arrays(), "critic_adam": self.critic.arrays()}
        parts["target"] = self.collector.value_policy.arrays() if self.settings.target_critic else {}
        parts["send_gate_adam"] = self.sending.learner.arrays() if self.sending else {}
        return sections(parts) | {"reward_sums": self.reward_moments.sums.numpy().copy()}

    def own_state(self) -> dict[str, Array]:
        return self.collector.arrays()

    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None:
        self.actor.load_arrays(section(shared, "actor_adam"))
        self.critic.load_arrays(section(shared, "critic_adam"))
        self.reward_moments.sums.numpy()[:] = shared["reward_sums"]
        if self.settings.target_critic:
            self.collector.value_policy.load_arrays(section(shared, "target"))
        if self.sending:
            self.sending.learner.load_arrays(section(shared, "send_gate_adam"))
            self.sending.copy_weights_to_world()
        self.collector.load_arrays(own)
