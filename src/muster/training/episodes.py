"""Plays whole episodes for a trainer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.methods.players import TurnByTurn
from muster.methods.registry import MethodLike, Registry, are_days
from muster.policies.layers import Recall
from muster.policies.policy import Policy
from muster.runs.config import Config
from muster.runs.trainer_configs import Optimisation
from muster.training.log import Log
from muster.training.samples import Decisions, Samples, join, owners
from muster.worlds.contract import Observation
from muster.worlds.source import Source
from muster.worlds.world import World


class Batch(NamedTuple):
    """Some decisions, as tensors. The first three are the arguments of `Policy.evaluate_actions`."""

    observation: Observation
    outcomes: Tensor  # 1 + the row chosen, or 0 where a hierarchical gate kept the target
    recall: Recall
    log_probs: Tensor  # the outcomes' log-probabilities at the time of play, or 0 if a teacher chose
    returns: Tensor  # the sum of the robot's rewards from the decision on


@dataclass(frozen=True)
class Rollout:
    """The decisions of some episodes, in the order of play."""

    policy: Policy
    decisions: Decisions  # the decisions, each with its episode as `source`
    robots: Array
    returns: Array
    totals: Array  # [episodes, robots] each robot's total reward

    def __len__(self) -> int:
        return len(self.robots)

    def batches(self, count: int, random: np.random.Generator) -> Iterator[Batch]:
        """Yields the decisions in `count` random minibatches. A recurrent network's sequences stay together."""
        made = self.decisions
        samples = Samples(
            self.policy, made.observation, made.memory, made.owner, made.outcomes, made.log_probs, self.returns
        )
        for each in samples.minibatches(count, Optimisation().chunk, random):
            outcomes, log_probs, returns = each.columns
            yield Batch(each.tables, outcomes, each.recall, log_probs, returns)


def teacher_for(method: MethodLike, config: Config, source: Source) -> TurnByTurn:
    registry = Registry(
        config.world,
        cadence=config.cadence(),
        exact=False,
        plays_days=are_days(source.scenarios),
        has_a_lossy_radio=source.has_a_lossy_radio,
    )
    [found] = registry.methods([method])
    if not isinstance(found, TurnByTurn):
        raise InputError(f"{found.label} plans a whole scenario; a rollout takes a rule, a policy or `lookahead`")
    return found


def play_out(world: World, policy: Policy, numbers: Array, log: Log, teacher: TurnByTurn | None = None) -> Rollout:
    """Plays the numbered episodes to their end. The policy samples the actions, unless a `teacher` chooses."""
    turn, everyone = world.reset(numbers), (world.batch, world.layout.robots)
    memory, totals = np.zeros((*everyone, policy.actor.memory_width), np.float32), np.zeros(everyone)
    teach, decisions, robots, earned = teacher and teacher.player(world), [], [], []
    while len(turn.episode):
        who = turn.episode, turn.robot
        seen, before = policy.layout.columns.taken_from(world.columns, turn.observation), memory[who]
        actions, outcomes, log_probs, memory[who] = policy.get_actions(seen, turn.luck, before)
        if teach:
            actions = teach(turn)
            outcomes, log_probs = 1 + actions, np.zeros_like(log_probs)
        owner = owners(numbers, *who, world.layout.robots)
        decisions.append(Decisions(seen, before, outcomes, log_probs, owner, turn.episode))
        robots.append(turn.robot)
        earned.append(totals[who])
        turn = world.step(actions)
        totals += turn.rewards_of(np.zeros(world.layout.robots, int))
        log.steps += turn.elapsed.sum()
    log.note_episodes(world.metrics())
    made, robot = join(decisions), np.concatenate(robots)
    return Rollout(policy, made, robot, totals[made.source, robot] - np.concatenate(earned), totals)
