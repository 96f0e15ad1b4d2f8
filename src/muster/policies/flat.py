"""The actors that flatten the observation: plain MAPPO's `mlp`, and `gat`, which feeds it a graph embedding."""

import torch
from torch import Tensor, nn

from muster.policies.config import NetworkConfig
from muster.policies.layers import IMPOSSIBLE, Body, Diagnosed, Linear, Scores, masked, mlp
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


class Mlp(Body):
    fixed_size = True

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs, inputs: int | None = None) -> None:
        super().__init__()
        self.context_width = WIDENING * config.width
        self.hidden = mlp(inputs or flat_size(layout), self.context_width, self.context_width)
        self.out = Linear(self.context_width, layout.rows, gain=0.05)

    def encode(self, observation: Observation) -> tuple[Tensor, None]:
        return self.hidden(flattened(observation)), None

    def score(self, observation: Observation, context: Tensor, encoded: None) -> Scores:
        return Scores(self.out(context))


class GraphAttention(Diagnosed):
    """The first nodes (robots) attend to every node, along edges that carry the difference of their ends.

    Scores and messages are linear in an edge, so its two ends are projected instead of each pair.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.source_score, self.target_score, self.edge_score = (Linear(width, heads, bias=False) for _ in range(3))
        self.message, self.edge_message, self.own = (Linear(width, width) for _ in range(3))

    def forward(self, nodes: Tensor, mask: Tensor, readers: int) -> Tensor:
        robots, edges = nodes[:, :readers], self.edge_message(nodes)
        sources = (self.source_score(robots) - self.edge_score(robots)).mT[..., None]
        targets = (self.target_score(nodes) + self.edge_score(nodes)).mT[:, :, None]
        scores = nn.functional.leaky_relu(sources + targets, 0.2)
        weights = torch.where(mask[:, None, None], scores, IMPOSSIBLE).softmax(-1)
        if self.training:
            self.last = weights.detach()
        messages = (self.message(nodes) + edges).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        received = (weights @ messages).transpose(1, 2).flatten(2) - edges[:, :readers]
        return nn.functional.elu(self.own(robots) + received)

    def diagnostics(self) -> dict[str, float]:
        return {"entropy": torch.special.entr(self.last).sum(-1).mean().item()}


class FusionGate(Diagnosed):
    def __init__(self) -> None:
        super().__init__()
        self.scalar = nn.Parameter(torch.zeros(1))

    def forward(self, embedding: Tensor) -> Tensor:
        return embedding * self.scalar.tanh()

    def diagnostics(self) -> dict[str, float]:
        return {"mean": self.scalar.tanh().item()}


class Gat(Mlp):
    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        width, columns = config.width, layout.columns
        super().__init__(config, layout, needs, width + (flat_size(layout) if config.fusion != "gat" else 0))
        self.fusion = config.fusion
        # A layer for each table puts the nodes in one space, and so also marks their type.
        self.ego, self.others, self.tasks = (
            Linear(len(names), width) for names in (columns.ego, columns.others, columns.tasks)
        )
        self.first, self.second = GraphAttention(width, config.heads), GraphAttention(width, config.heads)
        self.fusion_gate = FusionGate() if config.fusion == "gated" else nn.Identity()

    def encode(self, observation: Observation) -> tuple[Tensor, None]:
        others = self.others(masked(observation.others, observation.others_mask))
        tasks = self.tasks(masked(observation.tasks, observation.tasks_mask))
        mask = nn.functional.pad(torch.cat([observation.others_mask, observation.tasks_mask], 1), (1, 0), value=True)
        robots = self.first(
            torch.cat([self.ego(observation.ego)[:, None], others, tasks], 1), mask, 1 + others.shape[1]
        )
        embedding = self.fusion_gate(self.second(torch.cat([robots, tasks], 1), mask, 1)[:, 0])
        return self.hidden(
            embedding if self.fusion == "gat" else torch.cat([flattened(observation), embedding], 1)
        ), None
