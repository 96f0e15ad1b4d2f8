"""A plan in which robots and tasks are numbers. Planners take and return plans in this form."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError
from itertools import pairwise
from typing import NamedTuple

from muster.planning.schedule.instance import Instance
from muster.planning.score import Score

NEXT_PHASE = -1


class DraftCall(NamedTuple):
    """A robot's visit to a charger or a depot."""

    robot: int
    after: int  # the stop at which the call's leg begins
    station: int
    duration: float
    booked: float  # the start time, which matters only where plugs are scarce


@dataclass(frozen=True)
class Draft:
    """Each robot's tasks in order. `NEXT_PHASE` in a route marks a break before the next task."""

    routes: list[list[int]]
    calls: Sequence[DraftCall] = ()  # the calls; those of one leg are in the order of driving

    @staticmethod
    def idle(robots: int) -> "Draft":
        return Draft([[] for _ in range(robots)])

    def teams(self, tasks: int) -> list[list[int]]:
        teams: list[list[int]] = [[] for _ in range(tasks)]
        for robot, route in enumerate(self.routes):
            for task in route:
                if task != NEXT_PHASE:
                    teams[task].append(robot)
        return teams

    def order(self, instance: Instance) -> list[int]:
        """Returns all tasks, each after those that it waits for. Raises `graphlib.CycleError` for a deadlock."""
        pairs = instance.precedence()
        for route in self.routes:
            pairs += pairwise(task for task in route if task != NEXT_PHASE)
        followers: list[list[int]] = [[] for _ in range(instance.task_count)]
        waits = [0] * instance.task_count
        for earlier, later in pairs:
            followers[earlier].append(later)
            waits[later] += 1
        order = [task for task, count in enumerate(waits) if not count]
        for task in order:
            for later in followers[task]:
                waits[later] -= 1
                if not waits[later]:
                    order.append(later)
        if len(order) < instance.task_count:
            raise CycleError
        return order


class Found(NamedTuple):
    draft: Draft
    score: Score
