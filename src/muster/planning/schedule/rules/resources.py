"""Each unit of a resource is a robot that never travels. A task needs so many of them in its team, like a skill."""

import numpy as np

from muster.arithmetic import Array
from muster.planning.schedule.roster import Roster


def as_skills(roster: Roster) -> tuple[Array, Array]:
    """Returns what each robot holds and each task needs of each resource. A task that takes no time needs none."""
    names = list(dict.fromkeys(resource for resource, _ in roster.units))
    held, needs = np.zeros((len(roster.states), len(names))), np.zeros((len(roster.tasks), len(names)))
    for column, name in enumerate(names):
        held[len(roster.shifts) :, column] = [resource == name for resource, _ in roster.units]
        needs[:, column] = [task.uses.get(name, 0) if task.longest else 0 for task in roster.tasks]
    return held, needs


def set_travel(roster: Roster, robots: Array) -> None:
    robots["odometer"][: len(roster.shifts)] = 1
    robots["pace"][len(roster.shifts) :] = 0
