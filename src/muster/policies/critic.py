"""The critic, which values `World.state()` or, for IPPO, one robot's observation."""

import torch
from torch import Tensor, nn

from muster.files.errors import InputError
from muster.policies.config import NetworkConfig
from muster.policies.layers import Linear, Memory, Recall, mlp
from muster.policies.packed import Encoder, Packing, total
from muster.worlds.contract import Layout, Observation, State, Table


class RunningMoments(nn.Module):
    """The mean and the standard deviation of all batches so far, in which older batches fade by `decay`."""

    sums: Tensor

    def __init__(self, decay: float) -> None:
        super().__init__()
        self.decay = decay
        self.register_buffer("sums", torch.zeros(3, dtype=torch.float64))  # weight, sum, sum of squares

    def update(self, mean: float, mean_square: float) -> None:
        self.sums.mul_(self.decay).add_(self.sums.new_tensor([1, mean, mean_square]))

    @property
    def moments(self) -> tuple[float, float]:
        weight, first, second = self.sums.tolist()
        if not weight:
            return 0.0, 1.0
        return first / weight, max(second / weight - (first / weight) ** 2, 1e-8) ** 0.5

    def normalise(self, values: Table) -> Table:
        mean, spread = self.moments
        return (values - mean) / spread

    def denormalise(self, values: Tensor) -> Tensor:
        mean, spread = self.moments
        return values * spread + mean


class TableEncoder(nn.Module):
    """Pools the robots, the deciding robots and the tasks, and joins them with the global columns."""

    def __init__(self, layout: Layout, config: NetworkConfig) -> None:
        super().__init__()
        width, narrow, depth = config.critic_width, config.critic_width // 2, config.critic_depth
        self.agents, self.tasks = (
            Encoder(columns, narrow, depth) for columns in (layout.state_agents, layout.state_tasks)
        )
        self.mix = mlp(3 * narrow + layout.state_global, *[width] * depth)

    def forward(self, state: State) -> Tensor:
        robots, rows, episodes = (Packing.of(state.agents_mask), Packing.of(state.tasks_mask), len(state.global_))
        agents, tasks = self.agents.encode(state.agents, robots), self.tasks.encode(state.tasks, rows)
        share = state.focal / state.focal.sum(1, keepdim=True).clamp(min=1)
        focal = total(agents * robots.pack(share)[:, None], robots.owner, episodes)
        # Tasks are summed for each robot, not averaged: how much work is left matters most.
        work = total(tasks, rows.owner, episodes) / state.agents_mask.sum(1, keepdim=True)
        return self.mix(torch.cat([robots.mean(agents), focal, work, state.global_], 1))


class ObservationEncoder(nn.Module):
    """The encoder of IPPO's critic. It pools what one robot sees, and nothing else."""

    def __init__(self, layout: Layout, config: NetworkConfig) -> None:
        super().__init__()
        width, narrow, depth, columns = (
            config.critic_width,
            config.critic_width // 2,
            config.critic_depth,
            layout.columns,
        )
        if not columns.tasks:
            raise InputError("IPPO's critic reads the tables of an observation, and this policy has only an image")
        self.others, self.tasks = (
            Encoder(len(columns.others), narrow, depth),
            Encoder(len(columns.tasks), narrow, depth),
        )
        self.mix = mlp(2 * narrow + len(columns.ego), *[width] * depth)

    def forward(self, observation: Observation) -> Tensor:
        robots, rows = Packing.of(observation.others_mask), Packing.of(observation.tasks_mask)
        others, tasks = self.others.encode(observation.others, robots), self.tasks.encode(observation.tasks, rows)
        work = total(tasks, rows.owner, len(observation.ego)) / (1 + observation.others_mask.sum(1, keepdim=True))
        return self.mix(torch.cat([robots.mean(others), work, observation.ego], 1))


class Critic(nn.Module):
    def __init__(self, encoder: nn.Module, config: NetworkConfig) -> None:
        super().__init__()
        self.encoder = encoder
        self.memory = Memory(config.critic_width) if config.recurrent else None
        self.memory_width = config.critic_width * config.recurrent
        self.out = Linear(config.critic_width, 1, gain=0.1)
        self.returns = RunningMoments(decay=0.98)

    def forward(self, state: State | Observation, recall: Recall) -> tuple[Tensor, Tensor]:
        """Returns the values, in the units of `returns.normalise`, and the next memory."""
        hidden, memory = self.encoder(state), recall.memory
        if self.memory is not None:
            hidden, memory = self.memory(hidden, recall)
        return self.out(hidden)[:, 0], memory
