"""Merges a past day's scenario with its log, so that the day can be played again with its surprises hidden."""

import re
from collections.abc import Sequence
from pathlib import Path

from muster.files.documents import Document
from muster.files.errors import InputError, unknown
from muster.files.schema import validate
from muster.problems.measured import units_of
from muster.problems.reading.logs import read_log
from muster.problems.scenario import Origin, Scenario
from muster.problems.schedule.day.corrections import effective_records
from muster.problems.schedule.day.events import Event, in_order
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.scenario import ScheduleScenario
from muster.progress import notice

LINES, SHEETS = (".jsonl", ".ndjson"), (".csv", ".xlsx")
MARK = re.compile(r"(?:^|[._ -])(?:events|log)$", re.IGNORECASE)


def logs_in(folder: Path) -> dict[str, Path]:
    """Returns a folder's logs by the stem of their scenarios. That is empty for one called `events` or `log`."""
    logs: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        suffix = path.suffix.lower()
        is_a_log = suffix in LINES or (suffix in SHEETS and MARK.search(path.stem))
        if is_a_log and not path.name.startswith((".", "~")) and logs.setdefault(MARK.sub("", path.stem), path) != path:
            raise InputError(f"{path}: {logs[MARK.sub('', path.stem)].name} is a log of the same day; keep one")
    return logs


def with_its_log(scenario: Scenario, path: Path) -> ScheduleScenario:
    """Returns the scenario with the added tasks and robots, the real durations and the outages of its log."""
    events = in_order(each for each in effective_records(read_log(scenario, path)) if isinstance(each, Event))
    assert isinstance(scenario, ScheduleScenario)
    scenario = scenario.model_copy(update={"robots": (*scenario.robots, *_added_robots(scenario, events))})
    robots = [
        robot.model_copy(update={"outages": (*robot.outages, *_outages(robot.name, events))})
        for robot in scenario.robots
    ]
    day = scenario.with_tasks(_tasks(scenario, events, path)).model_copy(update={"robots": tuple(robots)})
    day._origin = Origin((*scenario._origin.files, path.absolute()), scenario._origin.takes_bare_times)
    return day


def _added_robots(scenario: ScheduleScenario, events: Sequence[Event]) -> list[ScheduleRobot]:
    added = {
        robot.name: robot.model_copy(update={"available_from": max(robot.available_from, event.time)})
        for event in reversed(events)
        if isinstance(event.robot, ScheduleRobot)
        for robot in event.robot.robots()
    }
    return [robot for name, robot in added.items() if all(name != each.name for each in scenario.robots)]


def _tasks(scenario: ScheduleScenario, events: Sequence[Event], path: Path) -> list[ScheduleTask]:
    tasks, starts = {task.name: task for task in scenario.tasks}, dict[str, float]()
    robots, cancelled = [robot.name for robot in scenario.robots], []
    for event in events:
        name = event.task_name
        if isinstance(event.task, ScheduleTask):
            tasks.setdefault(event.task.name, event.task.model_copy(update={"known_at": event.time}))
        for what, given, known in (("task", name, tasks), *(("robot", each, robots) for each in event.team)):
            if given and given not in known and event.heard is None:
                raise InputError(f"{event.describe(units_of(scenario))}: {unknown(what, given, known)}")
        if name and name not in tasks:  # the dispatcher never got to count it
            continue
        if name and event.changes:
            fields = Document(tasks[name].model_dump() | event.changes, event.describe(units_of(scenario)))
            tasks[name] = validate(ScheduleTask, fields)
        elif name and event.event == "started":
            starts.setdefault(name, event.time)
        elif name in starts and event.event == "finished":
            tasks[name] = tasks[name].model_copy(update={"takes": event.time - starts.pop(name)})
        elif name and event.event in ("abandoned", "cancelled"):
            starts.pop(name, None)
            cancelled += [name] if event.event == "cancelled" else []
        elif event.event == "out" and event.robot:
            working = {each.task_name for each in events if each.event == "started" and event.robot in each.team}
            starts = {task: start for task, start in starts.items() if task not in working}
    if cancelled:
        notice(f"{path}: a played day has no cancellations, so it lacks {', '.join(dict.fromkeys(cancelled))}")
    kept = [task for name, task in tasks.items() if name not in cancelled]
    return [
        task.model_copy(
            update={"after": tuple(lag for lag, name in zip(task.after, task.predecessors) if name not in cancelled)}
        )
        for task in kept
    ]


def _outages(robot: str, events: Sequence[Event]) -> list[tuple[float, float]]:
    """Returns a robot's outages. One whose end the log does not tell lasts until the log's last event."""
    spans: list[tuple[float, float]] = []
    is_out = False
    for event in (event for event in events if event.robot == robot and event.event in ("out", "back")):
        goes_on = is_out and (event.event == "back" or event.time < spans[-1][1])
        if goes_on or event.event == "out":
            until = event.time if event.event == "back" else event.until or events[-1].time
            spans.append((spans.pop()[0] if goes_on else event.time, until))
        is_out = event.event == "out"
    return spans
