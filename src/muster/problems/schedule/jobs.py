"""Turns a schedule's tasks into the jobs that itineraries and reports show."""

import math
from collections.abc import Iterable, Mapping

from muster.arithmetic import is_late
from muster.problems.itinerary import Job, describe_place
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules.lags import Lag
from muster.problems.timeline import Pool, describe_needs
from muster.problems.units import Units


def job_of(task: ScheduleTask, atlas: Atlas, units: Units) -> Job:
    """Returns the task as the scenario states it, without a team or planned times."""
    return Job(
        task.name,
        " to ".join(describe_place(position) for position in (task.position, task.end) if position),
        atlas.site(task).point,
        describe_needs(task.needs),
        task.note,
        is_required=task.is_required,
        opens=task.opens,
        closes=task.closes if task.closes < math.inf else None,
        due=task.due,
        windows=tuple(task.windows),
        after=tuple(task.predecessors),
        lags=tuple(_in_words(lag, units) for lag in task.lags if lag != Lag(task=lag.task)),
        pickup=task.delivers,
    )


def _in_words(lag: Lag, units: Units) -> str:
    least, most = units.lasting(lag.min), "" if lag.max is None else units.lasting(lag.max)
    after = f"after {lag.task} {'starts' if lag.from_ == 'start' else 'ends'}"
    if lag.max is None:
        return f"at least {least} {after}" if lag.min else after
    if lag.max == lag.min:
        return f"{least} {after}" if lag.min else after.replace("after", "just as", 1)
    return f"{least} to {most} {after}" if lag.min else f"at most {most} {after}"


def lateness_of(task: ScheduleTask, start: float) -> float:
    """Returns how long after its `due`, or after its window, the task starts. Only history can miss a window."""
    limits = [task.closes, math.inf if task.due is None else task.due]
    opened = [closes for opens, closes in task.windows if not is_late(opens, start)]
    limit = min(*limits, max(opened, default=math.inf))
    return start - limit if is_late(start, limit) else 0.0


def note_queues(jobs: Mapping[str, Job], pools: Iterable[Pool]) -> None:
    """Records, on each job that waited for a resource, which one it was, behind whom, and for how long."""
    for pool in pools:
        for use in (use for use in pool.uses if use.task and use.behind):
            jobs[use.task].queue = pool.name, use.behind, use.start - use.ready
