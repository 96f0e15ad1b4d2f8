"""Each shift of a robot is planned as a robot of its own. Rules about the real robot add up its shifts."""

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.roster import Roster


def number_shifts(roster: Roster, robots: Array) -> None:
    robots["owner"] = roster.owners
    robots["shifts"] = np.bincount(robots["owner"])[robots["owner"]]


def twin_keys(robots: Array) -> list[int]:
    """Returns a key for each robot. A robot with several shifts has no twin, and nor has a unit of a resource."""
    is_apart = (robots["shifts"] > 1) | (robots["odometer"] == 0)
    return np.where(is_apart, np.arange(len(robots)), -1).tolist()
