"""Plain MAPPO's `mlp`, which flattens the observation and has an output for each row."""

import torch
from torch import Tensor

from muster.policies.config import NetworkConfig
from muster.policies.layers import Linear, masked, mlp
from muster.policies.network import Network
from muster.worlds.contract import Layout, Needs, Observation

# One vector has to hold the whole observation, so it is this many times `width`.
WIDENING = 4


def flattened(observation: Observation) -> Tensor:
    others, tasks = (
        masked(observation.others, observation.others_mask),
        masked(observation.tasks, observation.tasks_mask),
    )
    return torch.cat([observation.ego, others.flatten(1), tasks.flatten(1)], 1)


def flat_size(layout: Layout) -> int:
    columns = layout.columns
    return len(columns.ego) + layout.others * len(columns.others) + layout.rows * len(columns.tasks)


class Mlp(Network):
    fixed_size = True

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs, inputs: int | None = None) -> None:
        super().__init__(config, layout, needs)
        self.context_width = WIDENING * config.width
        self.hidden = mlp(inputs or flat_size(layout), *[self.context_width] * config.depth)
        self.out = Linear(self.context_width, layout.rows, gain=0.05)

    def encode(self, observation: Observation) -> tuple[Tensor, None]:
        return self.hidden(flattened(observation)), None

    def score(self, observation: Observation, context: Tensor, encoded: None) -> Tensor:
        return self.out(context)
