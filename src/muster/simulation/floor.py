"""The tasks as they really are, and whether a team that has gathered can start one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from muster.arithmetic import is_late, meets
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules.loads import by_kind, total
from muster.problems.schedule.scenario import ScheduleScenario
from muster.simulation.robot import Robot

GRACE = 1e-6  # the amount by which a start may miss its window, since times are rounded


@dataclass
class Work:
    team: list[Robot]
    start: float
    finish: float
    is_done: bool = False


class Floor:
    def __init__(self, scenario: ScheduleScenario) -> None:
        self.scenario, self.tasks = scenario, {task.name: task for task in scenario.tasks}
        self.work: dict[str, Work] = {}
        self.under_way: dict[str, Work] = {}
        self.calls: dict[str, Mapping[str, float]] = {}  # what each robot holds at a depot
        self.awaited = {task.delivers for task in scenario.tasks}
        # Starting one of these sooner than it was told could leave its follower no time.
        self.punctual = {lag.task for task in scenario.tasks for lag in task.lags if lag.max is not None}

    def earliest_start(self, task: ScheduleTask, team: Sequence[Robot], now: float) -> float:
        """Returns the earliest time at which this team can start the task, or infinity if more than time is lacking."""
        if task.name in self.work or self.fault_of(task, team) or not self.has_free(task.uses):
            return math.inf
        opens, closes = max(now, task.opens, *(robot.ready_at(task) for robot in team)), task.closes
        if task.name in self.punctual:
            opens = max(opens, *(robot.stop["start"] for robot in team if robot.stop))
        for lag in task.lags:
            if not (earlier := self.work.get(lag.task)) or (lag.from_ == "finish" and not earlier.is_done):
                return math.inf
            least, most = lag.between_starts(earlier.finish - earlier.start)
            opens, closes = max(opens, earlier.start + least), min(closes, earlier.start + most)
        start = task.next_start(max(opens - GRACE, now)) if task.windows else opens
        return math.inf if start > closes + GRACE else max(start, opens)

    def fault_of(self, task: ScheduleTask, team: Sequence[Robot]) -> str | None:
        """Returns why this team could not do the task at any time, or None if it could."""
        stated = [robot.stated for robot in team]
        for skill, need in task.needs.items():
            if not meets(sum(robot.skills.get(skill, 0) for robot in stated), need):
                return f"lacks {skill!r}"
        if len(team) < task.team_size or not all(map(task.admits, stated)):
            return "is too small, or may not do it"
        if task.robots and set(task.robots) != {robot.name for robot in team}:
            return "is not the one that it is pinned to"
        if task.delivers and not any(task.delivers in robot.goods for robot in team):
            return "does not have its goods"
        return self._fault_of_loads(task, team)

    def _fault_of_loads(self, task: ScheduleTask, team: Sequence[Robot]) -> str | None:
        stated = [robot.stated for robot in team]
        if not all(any(robot.room_for(kind) for robot in stated) for kind in task.goods):
            return "cannot carry its goods"
        for robot in team if task.goods else ():
            stock = robot.to_load if robot.stock is None else robot.stock
            handed = robot.stated.share_of(task.delivery, stated)
            if any(is_late(amount - GRACE, stock.get(kind, 0)) for kind, amount in handed.items()):
                return "has too little stock"
            kept = (amounts for pickup, amounts in robot.goods.items() if pickup != task.delivers)
            after = total([*kept, stock, robot.stated.share_of(task.pickup, stated)])
            for kind in by_kind(task.pickup):
                if is_late(after.get(kind, 0) - handed.get(kind, 0) - GRACE, robot.stated.room_for(kind)):
                    return "has no room for its goods"
        return None

    def has_free(self, uses: Mapping[str, float]) -> bool:
        in_use = total([*(self.tasks[name].uses for name in self.under_way), *self.calls.values()]) if uses else {}
        return all(in_use.get(name, 0) + count <= self.scenario.resources[name] for name, count in uses.items())

    def hand_goods_over(self, task: ScheduleTask, team: Sequence[Robot]) -> None:
        stated = [robot.stated for robot in team]
        for robot in (robot for robot in team if robot.stated.capacity):
            robot.goods.pop(task.delivers or "", None)
            if task.pickup:
                robot.goods[task.name] = robot.stated.share_of(task.pickup, stated)
            for kind, amount in robot.stated.share_of(task.delivery, stated).items():
                robot.stock = (robot.stock or {}) | {kind: max((robot.stock or {}).get(kind, 0) - amount, 0.0)}

    def unload(self, robot: Robot) -> None:
        """Unloads the stock, and the goods that no task delivers. That happens at a depot, and between two shifts."""
        robot.goods = {pickup: amounts for pickup, amounts in robot.goods.items() if pickup in self.awaited}
        robot.stock = None
        self.calls.pop(robot.name, None)
