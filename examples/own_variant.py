"""A variant of the delivery world: travel costs reward, and each robot sees the clock.

muster train --world examples/own_variant.py:Shaped --minutes 1 --output runs/shaped
muster evaluate runs/shaped pretrained --world examples/own_variant.py:Shaped --scenarios data/delivery/standard
"""

import muster

COST_OF_TRAVEL = 1e-4  # all the goods of a scenario earn 1


class Shaped(muster.DeliveryWorld):
    added_columns = muster.Columns(ego=("clock",))

    def add_columns(self, episode, robot, observation):
        return {"clock": self.clock()[episode] / 750}

    def advance(self, episode, robot, actions):
        before = self.metrics()["travel_dist"]
        outcome = super().advance(episode, robot, actions)
        outcome.reward[:, 0] -= COST_OF_TRAVEL * (self.metrics()["travel_dist"] - before)
        return outcome
