"""Self-play. `Pool` holds the league's samplers, and needs neither torch nor a world."""

from muster.selfplay.samplers import Pool

__all__ = ["Pool"]
