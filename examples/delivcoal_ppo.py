"""Plain PPO through `DelivCoalEnv`, from only the columns that the DelivCoal research code's policy reads."""

import sys
from argparse import Namespace

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

from muster.interop import DelivCoalEnv

RUNNER = Namespace(num_agents=4, task_num=6, cap_dim=2, episode_length=300)
EPISODES, EPOCHS, CLIP, DISCOUNT, TRACE = 8, 8, 0.2, 0.99, 0.98  # the last two for each step
WIDTH, FEATURES = 32, 8


def features(obs, c):
    """[robots, rows, FEATURES] for each choice of each robot."""
    ego, others, tasks = obs["ego"][:, None], obs["others"][:, None], obs["tasks"]
    skills, needs, kind = slice(2, c + 2), tasks[..., 2 : c + 2], tasks[..., c + 3]
    is_there = np.linalg.norm(others[..., :2] - tasks[:, :, None, :2], axis=-1) < 0.02
    gaps = (needs - (others[..., skills] * is_there[..., None]).sum(2)).clip(0)
    columns = [
        3 * np.linalg.norm(tasks[..., :2] - ego[..., :2], axis=-1),
        (gaps - ego[..., skills]).clip(0).sum(-1),
        np.minimum(gaps, ego[..., skills]).sum(-1),
        is_there.sum(-1),
        tasks[..., c + 2] / 2,
        np.broadcast_to(ego[..., c + 4], kind.shape),
        kind == 1,
        kind == 2,
    ]
    return np.stack(columns, -1, dtype=np.float32)


class Agent(nn.Module):
    def __init__(self):
        super().__init__()
        self.actor = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 1))
        self.critic = nn.Sequential(nn.Linear(FEATURES, WIDTH), nn.Tanh(), nn.Linear(WIDTH, 1))

    def forward(self, rows, available):
        logits = self.actor(rows)[..., 0].masked_fill(available == 0, -1e9)
        return Categorical(logits=logits, validate_args=False), self.critic(rows.mean(-2))[..., 0]


@torch.no_grad()
def play(env, agent):
    """One episode: the decisions of the robots that had a choice, with their advantages, and the goods sent."""
    (obs, _, available), steps, rewards, dones = env.reset(), [], [], [False]
    while not all(dones):
        actions = available.argmax(1)
        if (who := env.has_choice[:, 0] > 0).any():
            seen = torch.tensor(features(obs, env.cap_dim)[who]), torch.tensor(available[who])
            choices, values = agent(*seen)
            actions[who] = chosen = choices.sample()
            steps.append((len(rewards), values.mean().item(), *seen, chosen, choices.log_prob(chosen)))
        obs, reward, dones, info, _, _, available = env.step(actions)
        rewards.append(10 * reward[0, 0])
    decisions, end, following, advantage = [], len(rewards), 0.0, 0.0
    for start, value, rows, *rest in reversed(steps):
        discount, earned = DISCOUNT ** (end - start), rewards[start:end] @ DISCOUNT ** np.arange(end - start)
        advantage = earned + discount * (following + TRACE ** (end - start) * advantage) - value
        decisions.append((rows, *rest, *(torch.full([len(rows)], each) for each in (advantage, advantage + value))))
        end, following = start, value
    return decisions, info["sent_percentage"]


def held_out(env, agent):
    env.set_reset_mode("eval")
    return np.mean([play(env, agent)[1] for _ in range(16)])


def main(updates=40, seed=0):
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    env, tester, agent = DelivCoalEnv(RUNNER), DelivCoalEnv(RUNNER), Agent()
    env.seed(seed)
    optimiser, before = torch.optim.Adam(agent.parameters(), 0.01), held_out(tester, agent)
    for _ in range(updates):
        decisions = [decision for _ in range(EPISODES) for decision in play(env, agent)[0]]
        rows, available, chosen, old, advantages, returns = map(torch.cat, zip(*decisions))
        advantages = (advantages - advantages.mean()) / advantages.std()
        for _ in range(EPOCHS):
            choices, values = agent(rows, available)
            ratio = (choices.log_prob(chosen) - old).exp()
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages).mean()
            optimiser.zero_grad()
            ((values - returns).square().mean() - gain - 0.01 * choices.entropy().mean()).backward()
            optimiser.step()
    after = held_out(tester, agent)
    print(f"Goods sent on 16 held-out scenarios: {before:.0f}% before, {after:.0f}% after {updates} updates")
    return before, after


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
