"""HATT with a loss and a setting of its own: from its context, it has to predict how far off the nearest task is.

muster train --world delivery --policy examples/own_loss.py:Ranging --network.own.weight 0.3 --minutes 1 --output runs/x
"""

from torch import nn

import muster


class Ranging(muster.Hatt):
    class Settings(muster.Settings):
        weight: float = 0.1

    def __init__(self, config, layout, needs):
        super().__init__(config, layout, needs)
        self.guess = nn.Linear(self.context_width, 1)
        self.travel, self.is_task = map(layout.columns.tasks.index, ("travel", "is_task"))

    def loss(self, observation, context, encoded):
        travel, is_task = observation.tasks[..., self.travel], observation.tasks[..., self.is_task] > 0
        nearest = travel.where(is_task, travel.max()).amin(1)
        return self.settings.weight * nn.functional.mse_loss(self.guess(context)[:, 0], nearest)
