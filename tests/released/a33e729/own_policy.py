"""A network of your own: the robot makes a query, each row makes a key, and the best match is the likeliest choice.

muster train --world delivery --policy examples/own_policy.py:Pointer --minutes 1 --output runs/pointer
muster evaluate runs/pointer dispatch --world delivery --policy examples/own_policy.py:Pointer
"""

import torch
from torch import nn

import muster


class Pointer(muster.Network):
    def __init__(self, config, layout, needs):
        super().__init__(config, layout, needs)
        width, columns = config.width, layout.columns
        self.keys = nn.Sequential(nn.Linear(len(columns.tasks), width), nn.ReLU(), nn.Linear(width, width))
        self.query = nn.Sequential(nn.Linear(len(columns.ego) + width, width), nn.ReLU(), nn.Linear(width, width))

    def encode(self, observation):
        """A context [decisions, width], which a gate and a memory read too, and what `score` needs beside it."""
        keys, is_real = self.keys(observation.tasks), observation.tasks_mask[..., None]
        mean_key = (keys * is_real).sum(1) / is_real.sum(1)
        return self.query(torch.cat([observation.ego, mean_key], 1)), keys

    def score(self, observation, context, keys):
        """A logit for each row. Muster masks those that are not legal."""
        return (keys * context[:, None]).sum(-1) / self.context_width**0.5
