"""Turns what has happened in a day into the entries of routes."""

from collections.abc import Iterable

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.fields import Position
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.visits import CALLS, Entry, Rest, Visit


def history_of(day: DayState, now: float, old: SchedulePlan) -> dict[str, list[Entry]]:
    """Returns each robot's route so far, without the work that was abandoned.

    A visit that began when the old plan had it keeps that plan's times for the way there.
    """
    history = {}
    for name, track in day.tracks.items():
        planned = {each.task: each for each in old.routes.get(name, ()) if isinstance(each, Visit)}
        entries = [_entry_of(pause, name, now) for pause in track.pauses]
        for work in (work for work in track.tasks if work.is_done or not work.ended_by):
            task = str(work.cause.task)
            visit = planned.get(task)
            if not visit or visit.start != work.start or visit.arrive is None:
                visit = Visit(task=task, arrive=work.arrivals[name], start=work.start)
            entries.append(visit.model_copy(update={"finish": work.finish_by(now)}))
        history[name] = sorted(entries, key=lambda entry: (entry.start, entry.finish))
    return history


def _entry_of(pause: Interval, robot: str, now: float) -> Entry:
    sort, name = pause.cause.subject or ("", "")
    if sort not in CALLS:
        return Rest(name=name, start=pause.start, finish=pause.until)
    return CALLS[sort](name=name, arrive=pause.arrivals[robot], start=pause.start, finish=pause.stay_by(now))


def places_of(day: DayState) -> dict[str, Position]:
    """Returns the positions of the tasks that robots have been to, in case they are deleted from the scenario."""
    names = dict.fromkeys(str(work.cause.task) for track in day.tracks.values() for work in track.tasks)
    return places_in(day.tasks[name] for name in names)


def places_in(tasks: Iterable[ScheduleTask]) -> dict[str, Position]:
    pairs = (pair for task in tasks for pair in ((task.name, task.position), (f"{task.name}:end", task.end)))
    return {name: position for name, position in pairs if position is not None}
