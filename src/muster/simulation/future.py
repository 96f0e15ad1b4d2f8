"""What a simulated day has in store: the tasks that come in, the outages, and how long each task really takes."""

import math
from typing import Any, NamedTuple

import numpy as np

from muster.arithmetic import merged_spans
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.scenario import ScheduleScenario
from muster.simulation.misbehaviour import Misbehaviour

BREAKDOWN_LENGTHS = (0.5, 3.0)  # the shortest and the longest breakdown, in typical tasks


class FutureEvent(NamedTuple):
    time: float
    event: dict[str, Any]


def typical_task(scenario: ScheduleScenario) -> float:
    """Returns the mean time for a task, including the way to it from the first robot's start."""
    atlas, robot, tasks = Atlas(scenario), scenario.robots[0], scenario.tasks[:200]
    ways = [atlas.time(robot, atlas.trip(robot)[0], atlas.site(task)) for task in tasks]
    return (
        float(np.mean([task.duration + (way if way < math.inf else 0) for task, way in zip(tasks, ways)] or [0])) or 1.0
    )


class Future:
    def __init__(self, scenario: ScheduleScenario, misbehaviour: Misbehaviour, random: np.random.Generator) -> None:
        self.typical = typical_task(scenario)
        factors = misbehaviour.overrun * np.exp(misbehaviour.spread * random.standard_normal(len(scenario.tasks)))
        self.factors = {task.name: float(factor) for task, factor in zip(scenario.tasks, factors)}
        self.known_at = _arrival_times(scenario)
        hidden = [task for task in scenario.tasks if self.known_at[task.name] > scenario.first_available]
        # Tasks that are to have one team may each name the other, so they cannot be sent one by one.
        sent = [] if any(task.same_team_as for task in scenario.tasks) else hidden
        self.at_first = _without(scenario, sent)
        self.events = [
            FutureEvent(self.known_at[task.name], {"event": "added", "task": _as_data(task)} if sent else {})
            for task in hidden
        ]
        for robot in scenario.robots:
            for begins, ends in merged_spans([*robot.times_out, *self._breakdowns(scenario, misbehaviour, random)]):
                self.events.append(FutureEvent(begins, {"event": "out", "robot": robot.name}))
                self.events.append(FutureEvent(ends, {"event": "back", "robot": robot.name}))
        self.events.sort(key=lambda each: each.time)

    def _breakdowns(
        self, scenario: ScheduleScenario, misbehaviour: Misbehaviour, random: np.random.Generator
    ) -> list[tuple[float, float]]:
        begins = scenario.first_available
        busy_until = begins + self.typical * len(scenario.tasks) / len(scenario.robots)
        ends = max([busy_until, *(task.opens for task in scenario.tasks)])
        times = random.uniform(begins, ends, random.poisson(misbehaviour.breakdowns)).tolist()
        return [(time, time + self.typical * random.uniform(*BREAKDOWN_LENGTHS)) for time in times]

    def takes(self, task: ScheduleTask) -> float:
        """Returns how long a task really takes. Pass the task with the duration that its team gives it."""
        return (task.duration if task.takes is None else task.takes) * self.factors[task.name]


def _arrival_times(scenario: ScheduleScenario) -> dict[str, float]:
    times: dict[str, float] = {}
    for task in (scenario.tasks[number] for number in scenario.task_order):
        times[task.name] = max([task.known_at, *(times[name] for name in task.predecessors)])
    return times


def _without(scenario: ScheduleScenario, hidden: list[ScheduleTask]) -> ScheduleScenario:
    names = {task.name for task in hidden}
    known = scenario.with_tasks([task for task in scenario.tasks if task.name not in names])
    return known.model_copy(update={"objective": scenario.objective}) if hidden else scenario


def _as_data(task: ScheduleTask) -> dict[str, Any]:
    return task.as_it_is_known().model_dump(mode="json", exclude_defaults=True)
