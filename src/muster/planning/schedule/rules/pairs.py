"""A pickup and its delivery go into the routes together, and come out together.

They have no link: the delivery is only offered the gaps after the pickup, in the same routes.
"""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.instance import is_task
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, is_planned, preceding

NONE = -1


class Pairs(Struct):
    """The pickups and deliveries that belong together. The arrays are empty if there are no pairs."""

    pickups: Array  # [T] the pickup of each delivery, or `NONE`
    deliveries: Array  # [T] the delivery of each pickup, or `NONE`

    @staticmethod
    def of(roster: Roster) -> "Pairs":
        pickups = np.array([roster.task_numbers.get(task.delivers or "", NONE) for task in roster.tasks], np.int64)
        deliveries = np.full(len(pickups), NONE)
        deliveries[pickups[pickups != NONE]] = np.flatnonzero(pickups != NONE)
        return Pairs(pickups, deliveries) if (pickups != NONE).any() else Pairs(pickups[:0], deliveries[:0])

    def listed(self) -> list[tuple[int, int]]:
        return [(pickup, task) for task, pickup in enumerate(self.pickups.tolist()) if pickup != NONE]

    def narrow(self, tasks: Array) -> None:
        """Delays the opening of each delivery until its pickup can have finished."""
        for pickup, delivery in self.listed():
            tasks["opens"][delivery] = max(tasks["opens"][delivery], tasks["opens"][pickup] + tasks["duration"][pickup])

    def allows(self, draft: Draft, is_real: Sequence[bool]) -> bool:
        for route in (route for route, real in zip(draft.routes, is_real) if real and len(self.pickups)):
            positions = {task: position for position, task in enumerate(route) if task >= 0}
            for task, position in positions.items():
                if self.pickups[task] != NONE and positions.get(self.pickups[task], position) >= position:
                    return False
                if self.deliveries[task] != NONE and self.deliveries[task] not in positions:
                    return False
        return True


@inner
def exist(rule: Pairs) -> bool:
    return len(rule.pickups) > 0


@inner
def pickup_of(rule: Pairs, task: int) -> int:
    return rule.pickups[task] if exist(rule) else NONE


@inner
def delivery_of(rule: Pairs, task: int) -> int:
    return rule.deliveries[task] if exist(rule) else NONE


@inner
def is_missing(routes: Routes, partner: int) -> bool:
    return partner != NONE and not is_planned(routes, partner)


@routine
def is_under_way(rule: Pairs, routes: Routes, gap: int) -> bool:
    """Whether some pickup before a gap is delivered after it."""
    on_board = 0
    while is_task(routes.instance, routes.visits[gap].stop):
        task = routes.visits[gap].stop
        on_board += 1 if rule.deliveries[task] != NONE else 0
        on_board -= 1 if rule.pickups[task] != NONE else 0
        gap = preceding(routes, gap)
    return on_board != 0
