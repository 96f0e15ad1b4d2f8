"""GAT: graph attention over robot and task nodes, with a head that points at a task or the original's flat one."""

import torch
from torch import Tensor, nn

from muster.policies.config import NetworkConfig
from muster.policies.flat import Mlp, flat_size, flattened
from muster.policies.layers import IMPOSSIBLE, Attending, Diagnosed, Linear, masked, mlp
from muster.policies.network import Network
from muster.policies.packed import Encoder, Packing, Scorer
from muster.worlds.contract import Layout, Needs, Observation


class GraphAttention(Attending):
    """The first nodes (robots) attend to every node, along edges that carry the difference of their ends.

    Scores and messages are linear in an edge, so its two ends are projected instead of each pair, and the
    nodes are averaged before they are turned into a message.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.source_score, self.target_score, self.edge_score = (Linear(width, heads, bias=False) for _ in range(3))
        self.message, self.edge_message, self.own = (Linear(width, width) for _ in range(3))

    def forward(self, nodes: Tensor, mask: Tensor, readers: int) -> Tensor:
        robots = nodes[:, :readers].contiguous()
        sources = robots @ (self.source_score.weight - self.edge_score.weight).T
        targets = nodes @ (self.target_score.weight + self.edge_score.weight).T
        # The leaky ReLU shrinks the scores of padding, but they stay far below any other.
        targets = torch.where(mask[:, None], targets.mT, IMPOSSIBLE).contiguous()
        weights = nn.functional.leaky_relu(sources[..., None] + targets[:, None], 0.2).softmax(-1)
        if self.training:
            self.last = weights.detach()
        averages = (weights.flatten(1, 2) @ nodes).unflatten(1, (-1, self.heads)).flatten(2)
        by_head = torch.block_diag(*(self.message.weight + self.edge_message.weight).chunk(self.heads))
        own = nn.functional.linear(robots, self.own.weight - self.edge_message.weight, self.own.bias)
        # The edges' own bias is at both ends, and cancels.
        return nn.functional.elu(own + nn.functional.linear(averages, by_head, self.message.bias))

    def weights(self) -> Tensor:
        return self.last.transpose(1, 2)


class FusionGate(Diagnosed):
    """Scales the graph's embedding by a learned factor that starts at 0."""

    def __init__(self) -> None:
        super().__init__()
        self.scalar = nn.Parameter(torch.zeros(1))

    def forward(self, embedding: Tensor) -> Tensor:
        return embedding * self.scalar.tanh()

    def diagnostics(self) -> dict[str, float]:
        return {"mean": self.scalar.tanh().item()}


class _Graph(nn.Module):
    """The two rounds of attention that both heads share. Nodes are the ego, then the others, then the tasks."""

    def build_graph(self, config: NetworkConfig) -> None:
        self.first, self.second = (GraphAttention(config.width, config.heads) for _ in range(2))
        self.fusion_gate = FusionGate() if config.fusion == "gated" else nn.Identity()

    def embed(self, observation: Observation, ego: Tensor, others: Tensor, tasks: Tensor) -> Tensor:
        mask = nn.functional.pad(torch.cat([observation.others_mask, observation.tasks_mask], 1), (1, 0), value=True)
        robots = self.first(torch.cat([ego[:, None], others, tasks], 1), mask, 1 + others.shape[1])
        return self.fusion_gate(self.second(torch.cat([robots, tasks], 1), mask, 1)[:, 0])


class PointerGat(Network, _Graph):
    """Scores all task nodes with one scorer. The raw features that `fusion` adds are the robot's own row."""

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        super().__init__(config, layout, needs)
        width, columns = config.width, layout.columns
        self.ego = mlp(len(columns.ego), width)
        self.others, self.tasks = (
            Encoder(len(names), width, config.depth) for names in (columns.others, columns.tasks)
        )
        self.build_graph(config)
        self.hidden = mlp(width + len(columns.ego) * (config.fusion != "gat"), width)
        self.scorer = Scorer(width, width)

    def encode(self, observation: Observation) -> tuple[Tensor, tuple[Packing, Tensor]]:
        rows, robots = Packing.of(observation.tasks_mask), Packing.of(observation.others_mask)
        others, tasks = self.others.encode(observation.others, robots), self.tasks.encode(observation.tasks, rows)
        embedding = self.embed(observation, self.ego(observation.ego), robots.unpack(others), rows.unpack(tasks))
        fused = embedding if self.config.fusion == "gat" else torch.cat([observation.ego, embedding], 1)
        return self.hidden(fused), (rows, tasks)

    def score(self, observation: Observation, context: Tensor, encoded: tuple[Packing, Tensor]) -> Tensor:
        rows, tasks = encoded
        return rows.unpack(self.scorer(tasks, context, rows.owner))


class FlatGat(Mlp, _Graph):
    """Feeds the graph's embedding into an `mlp`.

    The embedding does not say which row is which, so by itself it cannot single out a task.
    """

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        width, columns = config.width, layout.columns
        super().__init__(config, layout, needs, width + (flat_size(layout) if config.fusion != "gat" else 0))
        # A layer for each table puts the nodes in one space, and so also marks their type.
        self.ego, self.others, self.tasks = (
            Linear(len(names), width) for names in (columns.ego, columns.others, columns.tasks)
        )
        self.build_graph(config)

    def encode(self, observation: Observation) -> tuple[Tensor, None]:
        others = self.others(masked(observation.others, observation.others_mask))
        tasks = self.tasks(masked(observation.tasks, observation.tasks_mask))
        embedding = self.embed(observation, self.ego(observation.ego), others, tasks)
        fused = embedding if self.config.fusion == "gat" else torch.cat([flattened(observation), embedding], 1)
        return self.hidden(fused), None


def gat(config: NetworkConfig, layout: Layout, needs: Needs) -> Network:
    return (PointerGat if config.head == "pointer" else FlatGat)(config, layout, needs)
