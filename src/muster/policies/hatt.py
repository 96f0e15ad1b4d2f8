"""HATT: an attention for each relation between the ego, the other robots and the tasks."""

import torch
from torch import Tensor, nn

from muster.policies.config import NetworkConfig
from muster.policies.layers import Attention, Diagnosed, mlp
from muster.policies.network import Network, Scores
from muster.policies.packed import Encoder, Packing, Read, Scorer
from muster.worlds.contract import TASK, Layout, Needs, Observation

WIDEST_FOR_ONE_THREAD = 128  # Beyond this width, matrix products dominate, and threads share those well.

Encoded = tuple[Packing, Tensor, Tensor]


class KindGate(Diagnosed):
    """Scales the hidden features by factors that are learned for each kind of robot, and that start at 1."""

    def __init__(self, kinds: int, width: int) -> None:
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(kinds, width))

    def forward(self, hidden: Tensor, kind: Tensor) -> Tensor:
        return hidden * 2 * self.logits.sigmoid().index_select(0, kind)

    def diagnostics(self) -> dict[str, float]:
        return {"mean": 2 * self.logits.sigmoid().mean().item()}


class Hatt(Network):
    """The default network, in which the robot attends to the other robots and to the tasks, and scores each row.

    It fits any number of robots and tasks. Subclass it to start a network of your own from it, for example to add a
    `loss`. The arguments are those of `Network`.
    """

    def __init__(self, config: NetworkConfig, layout: Layout, needs: Needs) -> None:
        super().__init__(config, layout, needs)
        width, heads, columns = config.width, config.heads, layout.columns
        self.is_light = width <= WIDEST_FOR_ONE_THREAD
        self.ego = mlp(len(columns.ego), width)
        self.others = Encoder(len(columns.others), width, config.depth)
        self.tasks = Encoder(len(columns.tasks), width, config.depth)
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
        """Returns the context [decisions, width], and the encoded task rows that `score` needs."""
        config = self.config
        rows, robots = Packing.of(observation.tasks_mask), Packing.of(observation.others_mask)
        ego = self.ego(observation.ego)
        others = self.others.encode(observation.others, robots)
        tasks = self.tasks.encode(observation.tasks, rows)
        if config.type_conditioning == "embed":
            ego = ego + 0.1 * self.kind_embedding(observation.kind)
        if config.members:
            members, row = _members(observation, rows, robots)
            tasks = tasks + self.read_members(tasks, others.index_select(0, members), row)
        if config.task_attention:
            table = rows.unpack(tasks)
            tasks = tasks + rows.pack(self.task_attention(table, table, rows.mask))
        reads = self.read_others(ego, others, robots.owner), self.read_tasks(ego, tasks, rows.owner)
        context = self.mix(torch.cat([ego, *reads], 1))
        if config.type_conditioning == "gate":
            context = self.kind_gate(context, observation.kind)
        return context, (rows, tasks, rows.mean(tasks) if config.set_context else context[:, :0])

    def score(self, observation: Observation, context: Tensor, encoded: Encoded) -> Tensor | Scores:
        """Returns a logit for each row. With `network.utility_head`, each row's predicted utility comes too."""
        rows, tasks, summary = encoded
        context = torch.cat([context, summary], 1)
        logits = self.scorer(tasks, context, rows.owner)
        if self.config.special != "shared":
            special = (rows.pack(observation.row_type) != TASK).nonzero()[:, 0]
            inputs = tasks.index_select(0, special), context
            if self.config.special == "detached":
                inputs = inputs[0].detach(), context.detach()
            logits = logits.index_copy(0, special, self.special_scorer(*inputs, rows.owner[special]))
        if self.config.utility_head:
            return Scores(rows.unpack(logits), rows.unpack(self.utility(tasks, context, rows.owner)))
        return rows.unpack(logits)

    def attention(self, observation: Observation) -> dict[str, Tensor]:
        """Returns the attention weights of the last pass, with `others` and `tasks` as [decisions, heads, entries].

        With `network.members`, the entry `members` has the weight that each robot gets from its own task.
        """
        rows, robots = Packing.of(observation.tasks_mask), Packing.of(observation.others_mask)
        reads = {"others": robots.unpack(self.read_others.weights()), "tasks": rows.unpack(self.read_tasks.weights())}
        if self.config.members:
            members = robots._replace(slot=robots.slot[_members(observation, rows, robots)[0]])
            reads["members"] = members.unpack(self.read_members.weights())
        return {name: weights.mT for name, weights in reads.items()} | super().attention(observation)


def _members(observation: Observation, rows: Packing, robots: Packing) -> tuple[Tensor, Tensor]:
    """Returns the robots that are committed to a visible row, and those rows, as positions in their packed lists."""
    row = robots.pack(observation.others_row)
    slot = robots.owner * rows.mask.shape[1] + row.clamp(min=0)
    visible = rows.mask.flatten()
    committed = ((row >= 0) & visible[slot]).nonzero()[:, 0]
    return committed, (visible.long().cumsum(0) - 1)[slot[committed]]
