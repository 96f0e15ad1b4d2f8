"""A reward for each robot: the fleet's, less the cost of that robot's own travel.

muster train --world examples/own_rewards.py:Fuel --trainer ippo --minutes 1 --output runs/fuel
"""

import numpy as np

import muster

COST_OF_TRAVEL = 1e-3  # all the goods of a scenario earn 1


class Fuel(muster.DeliveryWorld):
    def advance(self, episode, robot, actions):
        before = self.tables.robots.copy()
        outcome = super().advance(episode, robot, actions)
        travel = np.hypot(self.tables.robots["x"] - before["x"], self.tables.robots["y"] - before["y"])
        return outcome._replace(reward=outcome.reward - COST_OF_TRAVEL * travel)  # [episodes, robots]
