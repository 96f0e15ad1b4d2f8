"""REINFORCE on whole episodes, against a group's mean (Kwon et al., 2020) or a greedy copy (Kool et al., 2019)."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor

from muster.arithmetic import Array
from muster.evaluation.statistics import paired_p_value
from muster.methods.play import play
from muster.policies.policy import Policy
from muster.runs.checkpoint import section, sections
from muster.runs.config import Config
from muster.training.episodes import play_out
from muster.training.learner import Learner
from muster.training.log import Log
from muster.training.losses import group_advantages
from muster.training.ranks import Ranks
from muster.training.samples import Minibatch, Samples
from muster.training.trainer import Arrays, Trainer
from muster.worlds.contract import Observation
from muster.worlds.source import Source

CHALLENGE_SCENARIOS = 256
SIGNIFICANCE = 0.05
# Challenges play training scenarios far beyond those that any update reaches.
FIRST_CHALLENGE = 2**40
# The gradient is summed over pieces of about this many episodes, to bound memory.
EPISODES_IN_A_PIECE = 10


class Reinforce(Trainer):
    def __init__(self, config: Config, policy: Policy, source: Source, ranks: Ranks) -> None:
        super().__init__(config, policy, source, ranks)
        self.settings = config.reinforce
        self.world = self.make_world(self.settings.scenarios * self.settings.group)
        self.actor = Learner("actor", policy.actor, self.settings, ranks)
        self.baseline = policy.frozen(exact=False) if self.settings.baseline == "greedy" else None

    def update(self, number: int, spent: float, log: Log) -> int:
        settings = self.settings
        strength = 1 - spent if settings.decay else 1.0
        scenarios = (
            np.arange(settings.scenarios) + ((number - 1) * self.ranks.size + self.ranks.rank) * settings.scenarios
        )

        rollout = play_out(self.world, self.policy, scenarios.repeat(settings.group), log)
        # The returns have a column for each robot if it has a reward of its own, and otherwise one for the team.
        is_shared = self.world.turn.robot_reward is None
        decisions, returns = rollout.decisions, rollout.totals[:, :1] if is_shared else rollout.totals
        if self.baseline is None:
            advantages = group_advantages(returns, settings.group)
        else:
            advantages = returns - self.greedy_returns(self.baseline, scenarios).repeat(settings.group)[:, None]
        # The advantages are scaled but not centred, since centring would undo the baseline.
        advantages = advantages / (np.sqrt(np.square(advantages).mean()) + 1e-8)

        made = Samples(
            self.policy,
            decisions.observation,
            decisions.memory,
            decisions.owner,
            decisions.outcomes,
            advantages[decisions.source, 0 if is_shared else rollout.robots],
        )
        pieces = made.minibatches(-(-len(returns) // EPISODES_IN_A_PIECE), settings.chunk, self.random(number))
        self.actor.step((partial(self.loss, piece, len(decisions.owner), strength, log) for piece in pieces), strength)
        if self.baseline is not None and number % settings.challenge_every == 0:
            log.note(baseline_replaced=self.challenge(self.baseline, number))
        return len(decisions.owner)

    def loss(self, piece: Minibatch[Observation], decisions: int, strength: float, log: Log) -> Tensor:
        outcomes, advantages = piece.columns
        evaluated = self.policy.evaluate_actions(piece.tables, outcomes, piece.recall)
        loss = -(advantages * evaluated.log_probs).mean()
        log.note(policy_loss=loss)
        return (
            (loss + self.regularisers(piece.tables, evaluated, self.settings, strength, log))
            * len(outcomes)
            / decisions
        )

    def greedy_returns(self, policy: Policy, numbers: Array) -> Array:
        return play(self.make_world(len(numbers)), policy.player(), numbers).returns

    def challenge(self, baseline: Policy, number: int) -> bool:
        """Replaces the baseline if a one-sided paired test finds the learner better. All ranks agree."""
        numbers = FIRST_CHALLENGE + number * CHALLENGE_SCENARIOS + np.arange(CHALLENGE_SCENARIOS)
        gains = self.greedy_returns(self.policy, numbers) - self.greedy_returns(baseline, numbers)
        better = bool(gains.mean() > 0 and paired_p_value(gains) / 2 < SIGNIFICANCE)
        if better:
            baseline.load_state_dict(self.policy.state_dict())
        return better

    def shared_state(self) -> dict[str, Array]:
        return sections(
            {"actor_adam": self.actor.arrays(), "baseline": self.baseline.arrays() if self.baseline else {}}
        )

    def restore(self, shared: Arrays, own: Arrays, notes: Mapping[str, Any]) -> None:
        self.actor.load_arrays(section(shared, "actor_adam"))
        if self.baseline:
            self.baseline.load_arrays(section(shared, "baseline"))
