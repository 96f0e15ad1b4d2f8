"""A rule of your own: muster evaluate examples/own_rule.py:best_yield dispatch --world delivery"""

import numpy as np

import muster


def choose(world, turn):
    """The legal row where the robot would deliver or unlock the most for each unit of time."""
    seen = turn.observation
    gain = seen.tasks[:, :, world.columns.tasks.index("yield")]
    return np.where(seen.legal, gain, -np.inf).argmax(1)


best_yield = muster.Rule("best-yield", choose, groups=("resource",))
