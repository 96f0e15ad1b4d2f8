"""A day that is under way: its facts, its outlook, and the one who decides."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

from muster.arithmetic import is_late
from muster.methods.rolling.facts import Facts
from muster.methods.rolling.outlook import Decider, Outlook, orders_of
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.events import Event
from muster.problems.schedule.orders import Orders
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.records import blank_day, events_of
from muster.problems.schedule.scenario import ScheduleScenario

MOST_LOST = 100  # tasks whose windows have closed, which `unassigned` goes on listing


class RollingDay:
    """The decider never sees the future that a scenario hides."""

    def __init__(self, scenario: ScheduleScenario, plan: SchedulePlan, decider: Decider) -> None:
        self.hidden = _hidden_tasks(scenario, plan.now or min(robot.available_from for robot in scenario.robots))
        self.scenario, self.decider = _as_it_is_known(scenario, self.hidden), decider
        self.facts = Facts(partial(blank_day, self.scenario, plan, knows_its_routes=True), Orders.of(plan))
        self.outlook = Outlook(plan.routes, since=plan.now or 0.0)
        self.lost: dict[str, str] = {}
        for event in events_of(self.scenario, plan):
            self.facts.take(event)

    def arrivals(self, now: float, announced: Collection[str | None] = ()) -> Iterator[Event]:
        """Of the hidden tasks that have come in by now, but for those that someone else has `announced`."""
        day = self.facts.day
        for name, (time, task) in list(self.hidden.items()):
            if name in announced or (name in day.tasks and name not in day.gone) or time <= now:
                del self.hidden[name]
                if name not in announced and (name not in day.tasks or name in day.gone):
                    yield Event(time=time, event="added", task=task.as_it_is_known())

    def decide(self, now: float) -> dict[str, dict[str, Any] | None]:
        """Gives each robot's next stop."""
        self.facts.catch_up(now)
        self.outlook, directions = self.decider.decide(self.facts.day, now, self._tasks_to_plan(now), self.outlook)
        self.facts.follow(orders_of(directions, self.outlook))
        return {name: direction.stop for name, direction in directions.items()}

    def _tasks_to_plan(self, now: float) -> dict[str, None]:
        """Those that are lost are set aside for good, so that they cost no more time."""
        day = self.facts.day
        for task in list(day.open.values()):
            awaited = next((name for name in (*task.predecessors, task.same_team_as) if name in self.facts.lost), None)
            if task.name not in day.open:
                continue
            if is_late(now, task.closes):
                self._lose(task.name, f"it had to start by {day.units.exactly_at(task.closes)}, and nobody did")
            elif awaited and awaited not in day.work:
                self._lose(task.name, f"it depends on {awaited!r}, which is left out")
        self.lost = {name: why for name, why in [*self.lost.items()][-MOST_LOST:] if name not in day.work}
        begun = (
            name for task in day.open.values() for name in (*task.predecessors, task.same_team_as) if name in day.work
        )
        going_on = (
            str(track.work.cause.task) for track in day.tracks.values() if track.work and day.scenario.resources
        )
        return dict.fromkeys([*day.open, *filter(None, begun), *going_on])

    def _lose(self, name: str, why: str) -> None:
        task = self.facts.day.open.pop(name)
        self.facts.lost.add(name)
        self.lost[name] = why
        if task.delivers in self.facts.day.open:
            self._lose(task.delivers, f"its goods are for {name!r}, which is left out")


def _hidden_tasks(scenario: ScheduleScenario, now: float) -> dict[str, tuple[float, ScheduleTask]]:
    """With the time at which each comes in, in order. That is not before those that it depends on."""
    if not any(task.known_at > now for task in scenario.tasks):
        return {}
    times: dict[str, float] = {}
    tasks = [scenario.tasks[number] for number in scenario.task_order]
    for task in tasks:
        earlier = (times.get(name or "", 0.0) for name in (*task.predecessors, task.same_team_as, task.delivers))
        times[task.name] = max(task.known_at, *earlier)
    tasks.sort(key=lambda task: times[task.name])
    return {task.name: (times[task.name], task) for task in tasks if times[task.name] > now}


def _as_it_is_known(scenario: ScheduleScenario, hidden: Collection[str]) -> ScheduleScenario:
    known = scenario.with_tasks([task.as_it_is_known() for task in scenario.tasks if task.name not in hidden])
    robots = (robot.model_copy(update={"outages": ()}) if robot.outages else robot for robot in scenario.robots)
    return known.model_copy(update={"robots": tuple(robots)})
