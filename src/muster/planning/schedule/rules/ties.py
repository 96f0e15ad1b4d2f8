"""Tasks that have to have the same team form a group. Once one of them is planned, the others get its team."""

from collections.abc import Callable, Sequence

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, routine
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import is_unit
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import Routes, is_planned, visits_at
from muster.problems.schedule.entries import ScheduleTask

NONE = -1


class Ties(Struct):
    """The groups of tasks that share a team, including pairs. The arrays are empty if there are no groups."""

    ring: Array  # [T] the next task of the same group; the last one points to the first
    leaders: Array  # [T] the task that each is `same_team_as`, and so cannot be done without; or `NONE`
    awaits_its_leader: Array  # [T] whether the leader is planned first; not so if it depends on this task
    has_leaders: bool

    @staticmethod
    def of(roster: Roster) -> "Ties":
        numbers = roster.task_numbers
        if not any(task.delivers in numbers or task.same_team_as in numbers for task in roster.tasks):
            return Ties(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, bool), False)
        leaders = np.array([numbers.get(task.same_team_as or "", NONE) for task in roster.tasks], np.int64)
        ring = np.arange(len(leaders))
        for group in groups(roster):
            ring[group] = np.roll(group, -1)
        awaits = [leader != NONE and not _depends_on(roster, leader, task) for task, leader in enumerate(leaders)]
        return Ties(ring, leaders, np.array(awaits), bool((leaders != NONE).any()))

    def listed(self) -> list[tuple[int, int]]:
        """Returns the pairs of a leader and a task that awaits it."""
        return [(int(self.leaders[task]), int(task)) for task in np.flatnonzero(self.awaits_its_leader)]

    def allows(self, crews: Sequence[set[int]]) -> bool:
        """Whether planned tasks have their leaders' crews.

        `crews` holds the real robots of each task. A task whose leader is left out is dropped when the routes are
        timed.
        """
        return all(not (crews[a] and crews[b]) or crews[a] == crews[b] for a, b in enumerate(self.leaders) if b != NONE)


def groups(roster: Roster, counts: Callable[[ScheduleTask], bool] = lambda _: True) -> list[list[int]]:
    """Returns the groups of several tasks, joined by all pairs and by each `same_team_as` that `counts`."""
    numbers, found = roster.task_numbers, dict[int, list[int]]()
    for number, task in enumerate(roster.tasks):
        leader = task.same_team_as if task.same_team_as and counts(task) else None
        for other in (numbers[name] for name in (task.delivers, leader) if name and name in numbers):
            merged = sorted({*found.get(number, [number]), *found.get(other, [other])})
            found |= dict.fromkeys(merged, merged)
    return [group for number, group in found.items() if number == group[0]]


def heeded_groups(roster: Roster, for_certain: bool = False) -> list[list[int]]:
    """Returns the groups for which one team is chosen. `for_certain` ignores an optional task's tie to its leader."""
    return groups(roster, lambda task: task.name not in roster.unheeded and (task.is_required or not for_certain))


def _depends_on(roster: Roster, task: int, other: int) -> bool:
    seen, waiting = {task}, [task]
    for number in waiting:
        entry = roster.tasks[number]
        deliveries = (each.name for each in roster.tasks if each.delivers == entry.name) if entry.pickup else ()
        needed = {
            roster.task_numbers.get(name or "") for name in (*entry.predecessors, entry.same_team_as, *deliveries)
        }
        waiting += (each for each in needed - seen if each is not None)
        seen.update(waiting)
    return other in seen


@inner
def exist(rule: Ties) -> bool:
    return len(rule.ring) > 0


@inner
def planned_mate(rule: Ties, routes: Routes, task: int) -> int:
    """Returns another task of the same group that has a team, or `NONE`."""
    if not exist(rule):
        return NONE
    mate = rule.ring[task]
    while mate != task and not is_planned(routes, mate):
        mate = rule.ring[mate]
    return NONE if mate == task else mate


@inner
def lacks_its_leader(rule: Ties, routes: Routes, task: int) -> bool:
    return rule.has_leaders and rule.leaders[task] != NONE and not is_planned(routes, rule.leaders[task])


@routine
def count_crew(routes: Routes, task: int) -> int:
    """Returns the number of real robots in a task's team."""
    count = 0
    for visit in visits_at(routes, task):
        count += not is_unit(routes.instance, routes.visits[visit].robot)
    return count
