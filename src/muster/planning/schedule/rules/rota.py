"""Each shift of a robot is a robot of its own. The rules that are about the real one add its shifts up."""

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.roster import Roster


def number_shifts(roster: Roster, robots: Array) -> None:
    robots["owner"] = roster.owners
    robots["shifts"] = np.bincount(robots["owner"])[robots["owner"]]


def likeness(robots: Array) -> list[int]:
    """One of several shifts is like no other, and nor is a unit of a resource."""
    is_apart = (robots["shifts"] > 1) | (robots["odometer"] == 0)
    return np.where(is_apart, np.arange(len(robots)), -1).tolist()
