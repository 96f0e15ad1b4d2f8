"""CFM: the attention network of HeteroMRTA (Dai et al., RA-L 2025)."""

import math

import torch
from torch import Tensor, nn

from muster.policies.config import NetworkConfig
from muster.policies.layers import Attention, Linear, masked
from muster.policies.network import Network
from muster.worlds.contract import Layout, Needs, Observation

LOGIT_CLIP = 10


class Layer(nn.Module):
    """A transformer layer: pre-norm attention, and then a gated feed-forward block."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.reader_norm, self.entry_norm, self.forward_norm = (nn.LayerNorm(width) for _ in range(3))
        self.attention = Attention(width, heads)
        self.expand, self.contract = Linear(width, 4 * width), Linear(2 * width, width, gain=0.5)

    def forward(self, readers: Tensor, entries: Tensor, mask: Tensor) -> Tensor:
        readers = readers + self.attention(self.reader_norm(readers), self.entry_norm(entries), mask)
        values, gates = self.expand(self.forward_norm(readers)).chunk(2, -1)
        return readers + self.contract(values * gates.sigmoid())


class Stack(nn.ModuleList):
    def __init__(self, layers: int, config: NetworkConfig) -> None:
        super().__init__(Layer(config.width, config.heads) for _ in range(layers))

    def forward(self, readers: Tensor, entries: Tensor, mask: Tensor) -> Tensor:
        for layer in self:
            readers = layer(readers, entries, mask)
        return readers


def _mean(table: Tensor, mask: Tensor) -> Tensor:
    return masked(table, mask).sum(1) / mask.sum(1, keepdim=True)


class Cfm(Network):
    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        super().__init__(config, layout, needs)
        width, columns = config.width, layout.columns
        self.ego, self.others, self.tasks = (
            Linear(len(names), width) for names in (columns.ego, columns.others, columns.tasks)
        )
        self.among_tasks, self.among_robots = Stack(1, config), Stack(1, config)
        self.tasks_from_robots, self.robots_from_tasks = Stack(config.depth, config), Stack(config.depth, config)
        self.fuse, self.glimpses = Linear(3 * width, width), Stack(config.depth, config)
        self.query, self.key = Linear(width, width, gain=0.1, bias=False), Linear(width, width, bias=False)
        self.query_norm, self.key_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def encode(self, observation: Observation) -> tuple[Tensor, Tensor]:
        task_mask = observation.tasks_mask
        robot_mask = nn.functional.pad(observation.others_mask, (1, 0), value=True)
        others = self.others(masked(observation.others, observation.others_mask))
        robots = torch.cat([self.ego(observation.ego)[:, None], others], 1)
        tasks = self.tasks(masked(observation.tasks, task_mask))
        tasks, robots = (self.among_tasks(tasks, tasks, task_mask), self.among_robots(robots, robots, robot_mask))
        # Of the robots updated from tasks only the deciding one is ever read, so only it is computed.
        me = self.robots_from_tasks(robots[:, :1], tasks, task_mask)[:, 0]
        context = self.fuse(torch.cat([me, _mean(tasks, task_mask), _mean(robots, robot_mask)], 1))
        return context, self.tasks_from_robots(tasks, robots, robot_mask)

    def score(self, observation: Observation, context: Tensor, encoded: Tensor) -> Tensor:
        query = self.query(self.query_norm(self.glimpses(context[:, None], encoded, observation.legal)))
        compatibility = (query * self.key(self.key_norm(encoded))).sum(-1) / math.sqrt(query.shape[-1])
        return LOGIT_CLIP * compatibility.tanh()
