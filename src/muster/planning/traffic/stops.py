"""The stops of a plan that has no paths yet, and what becomes of each."""

import graphlib
import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from muster.planning.traffic.paths import Cut, Goal
from muster.problems.schedule.states import StartState
from muster.problems.schedule.timetable import Passage, Timetable
from muster.problems.schedule.visits import Entry


@dataclass
class Meeting:
    """A goal that a robot's path meets."""

    goal: Goal  # the goal, with the widest window that leaves the other robots' times as they are
    at: Cut
    state: StartState
    entry: Entry | None = None  # the plan's entry without its times; None for the end of a shift or of a carry
    lasts: float = 0.0


@dataclass(frozen=True)
class Miss:
    """Why a task is left out."""

    words: str
    blocked: tuple[str, str] | None = None  # a robot, and a position that it cannot get to


@dataclass(frozen=True, eq=False)
class Stop:
    """A task with its team, or one robot's call or way home."""

    planned: float  # the start time in the plan without paths
    members: list[tuple[StartState, Passage]]


def in_order(times: Timetable) -> Iterator[Stop]:
    """Yields the stops in the order of their planned times, but each after all that it has to follow."""
    stops: dict[object, Stop] = {}
    sorter: graphlib.TopologicalSorter[Stop] = graphlib.TopologicalSorter()
    for states in times.past.shifts.values():
        before: list[Stop] = []
        for state, passage in ((shift, each) for shift in states for each in times.passages[shift]):
            key = passage.leg.task.name if passage.leg.task else len(stops)
            stop = stops.setdefault(key, Stop(passage.start, []))
            stop.members.append((state, passage))
            sorter.add(stop, *before)
            before = [stop]
    for task in (task for task in times.tasks.values() if task.name in stops):
        sorter.add(stops[task.name], *(stops[name] for name in task.predecessors if name in stops))
    sorter.prepare()
    numbers, ready = {stop: number for number, stop in enumerate(stops.values())}, list[tuple[float, int, Stop]]()
    while sorter.is_active():
        for stop in sorter.get_ready():
            heapq.heappush(ready, (stop.planned, numbers[stop], stop))
        yield (stop := heapq.heappop(ready)[2])
        sorter.done(stop)
