"""HATT: an attention for each relation between the ego, the other robots and the tasks."""

import torch
from torch import Tensor, nn

from muster.policies.config import NetworkConfig
from muster.policies.layers import Attention, Body, Diagnosed, Linear, Packing, Read, Scores, activation, mlp
from muster.worlds.contract import TASK, Layout, Needs, Observation

Encoded = tuple[Packing, Tensor, Tensor]


class Scorer(nn.Module):
    """Scores each row from itself and its decision's context."""

    def __init__(self, width: int, context: int) -> None:
        super().__init__()
        self.row, self.context = Linear(width, width, bias=False), Linear(context, width)
        self.out = nn.Sequential(activation(), Linear(width, 1, gain=0.05))

    def forward(self, rows: Tensor, context: Tensor, owner: Tensor) -> Tensor:
        hidden = self.context(context).index_select(0, owner).addmm_(rows, self.row.weight.T)
        return self.out(hidden)[:, 0]


class KindGate(Diagnosed):
    """Scales hidden features by the robot's kind, starting from 1."""

    def __init__(self, kinds: int, width: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(kinds, width))

    def forward(self, hidden: Tensor, kind: Tensor) -> Tensor:
        return hidden * 2 * self.logits.sigmoid().index_select(0, kind)

    def diagnostics(self) -> dict[str, float]:
        return {"mean": 2 * self.logits.sigmoid().mean().item()}


class Hatt(Body):
    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        super().__init__()
        self.config = config
        width, heads, columns = config.width, config.heads, layout.columns
        self.context_width = width
        self.ego = mlp(len(columns.ego), width)
        self.others = mlp(len(columns.others), width, width)
        self.tasks = mlp(len(columns.tasks), width, width)
        self.read_others, self.read_tasks = Read(width, heads), Read(width, heads)
        self.mix = mlp(3 * width, width)
        scorer_context = width * (1 + config.set_context)
        self.scorer = Scorer(width, scorer_context)
        if config.members:
            self.read_members = Read(width, heads)
        if config.task_attention:
            self.task_attention = Attention(width, heads)
        if config.special != "shared":
            self.special_scorer = Scorer(width, scorer_context)
        if config.type_conditioning == "embed":
            self.kind_embedding = nn.Embedding(max(len(needs.kinds), 1), width)
        if config.type_conditioning == "gate":
            self.kind_gate = KindGate(max(len(needs.kinds), 1), width)
        if config.utility_head:
            self.utility = Scorer(width, scorer_context)

    def encode(self, observation: Observation) -> tuple[Tensor, Encoded]:
        config = self.config
        rows, robots = Packing.of(observation.tasks_mask), Packing.of(observation.others_mask)
        ego = self.ego(observation.ego)
        others = self.others(robots.pack(observation.others))
        tasks = self.tasks(rows.pack(observation.tasks))
        if config.type_conditioning == "embed":
            ego = ego + 0.1 * self.kind_embedding(observation.kind)
        if config.members:
            tasks = tasks + self.read_members(tasks, *_members(observation, rows, robots, others))
        if config.task_attention:
            table = rows.unpack(tasks)
            tasks = tasks + rows.pack(self.task_attention(table, table, rows.mask))
        reads = self.read_others(ego, others, robots.owner), self.read_tasks(ego, tasks, rows.owner)
        context = self.mix(torch.cat([ego, *reads], 1))
        if config.type_conditioning == "gate":
            context = self.kind_gate(context, observation.kind)
        return context, (rows, tasks, rows.mean(tasks) if config.set_context else context[:, :0])

    def score(self, observation: Observation, context: Tensor, encoded: Encoded) -> Scores:
        rows, tasks, summary = encoded
        context = torch.cat([context, summary], 1)
        logits = self.scorer(tasks, context, rows.owner)
        if self.config.special != "shared":
            special = (rows.pack(observation.row_type) != TASK).nonzero()[:, 0]
            inputs = tasks.index_select(0, special), context
            if self.config.special == "detached":
                inputs = inputs[0].detach(), context.detach()
            logits = logits.index_copy(0, special, self.special_scorer(*inputs, rows.owner[special]))
        utility = rows.unpack(self.utility(tasks, context, rows.owner)) if self.config.utility_head else None
        return Scores(rows.unpack(logits), utility)


def _members(observation: Observation, rows: Packing, robots: Packing, others: Tensor) -> tuple[Tensor, Tensor]:
    """The robots that are committed to a visible row, and where that row is in the flat list."""
    row = robots.pack(observation.others_row)
    slot = robots.owner * rows.mask.shape[1] + row.clamp(min=0)
    visible = rows.mask.flatten()
    committed = ((row >= 0) & visible[slot]).nonzero()[:, 0]
    return others.index_select(0, committed), (visible.long().cumsum(0) - 1)[slot[committed]]
