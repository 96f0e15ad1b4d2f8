"""Self-play, in which a policy trains against a pool of fixed opponents and snapshots of itself.

Begin with `league.py`, which sets up the run, and `trainer.py`, which extends MAPPO. `rollout.py` plays the games.
`samplers.py` has `Pool`, which draws the opponents, and can be used alone without torch or a world.
"""

from muster.selfplay.samplers import Pool

__all__ = ["Pool"]
