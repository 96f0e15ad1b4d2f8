"""Stores the tasks that a long day is done with, in a few bytes each. They come back when an event names them."""

from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.day.diary import Diary, Pause, TaskRecord, guesses_of, pauses_among
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.visits import Visit

MAX_LAPSED = 200  # how many tasks whose windows have closed stay in the state
MAX_SET_ASIDE = 200  # how many refused events stay in the state


_Work = tuple[float, float, tuple[str, ...], bool, bool]  # the last five fields of a `TaskRecord`


class _Filed(NamedTuple):
    time: float
    task: str  # the task as JSON
    is_open: bool
    work: _Work | None
    partners: tuple[str, ...]  # the tasks tied to it by a dependency, which are restored with it
    earlier: "_Filed | None"  # the entry that this one replaced, for `rewind`


class Archive:
    """Holds the tasks and pauses that were taken out of the state. That changes nothing for any later event."""

    def __init__(self) -> None:
        self._tasks: dict[str, _Filed] = {}
        self._names: list[str] = []  # the names of the tasks, in the order of filing
        self._pauses: list[tuple[float, Pause]] = []  # each pause, with the time of its filing

    def is_done(self, name: str) -> bool:
        return name in self._tasks and self._tasks[name].work is not None

    def count_done(self, but_for: Container[str]) -> int:
        return sum(filed.work is not None and name not in but_for for name, filed in self._tasks.items())

    def diary(self, most: int | None) -> Diary:
        """Returns the filed tasks and pauses: all of them, or only the last `most` of each."""
        first = -most if most else 0
        records = {name: _record_of(self._tasks[name][1:4]) for name in self._names[first:]}
        return Diary(records, [pause for _, pause in self._pauses[first:]])

    def rewind(self, time: float) -> None:
        """Forgets what was filed after that time."""
        while self._pauses and self._pauses[-1][0] > time:
            self._pauses.pop()
        while self._names and self._tasks[self._names[-1]].time > time:
            filed = self._tasks.pop(name := self._names.pop())
            if filed.earlier:
                self._tasks[name] = filed.earlier

    def file_away(self, day: DayState, time: float) -> None:
        """Moves all that no longer matters at this time out of the state, and into the archive."""
        day.events, day.set_aside = [], day.set_aside[-MAX_SET_ASIDE:]
        for robot, track in day.tracks.items():
            self._pauses += ((time, pause) for pause in pauses_among(robot, track.forget(), time))
        wanted = _still_wanted(day, time)
        spent = {name: task for name, task in day.tasks.items() if name not in wanted and name not in day.gone}
        partners: dict[str, tuple[str, ...]] = {}
        for name, other in ((name, other) for name, task in spent.items() for other in _depended_on(task)):
            partners[name] = (*partners.get(name, ()), other)
            partners[other] = (*partners.get(other, ()), name)
        for name, task in spent.items():
            work = day.work.pop(name, None)
            done = (work.start, work.until, work.team, *guesses_of(work)) if work and work.ended_by else None
            is_open, text = day.open.pop(name, None) is not None, task.model_dump_json(exclude_defaults=True)
            self._tasks[name] = _Filed(time, text, is_open, done, partners.get(name, ()), self._tasks.get(name))
            self._names.append(name)
            for table in (day.tasks, day.added_at, day.retry_at, day.carriers, day.deliverers):
                table.pop(name, None)

    def fetch(self, day: DayState, event: Event) -> None:
        """Restores into the state all filed tasks that an event is about."""
        names = [event.task_name or "", *(event.goods or ())]
        names += _depended_on(event.task) if isinstance(event.task, ScheduleTask) else ()
        for name in names:
            if name not in day.tasks and (filed := self._tasks.get(name)):
                _restore(day, filed)
                names += filed.partners


@lru_cache(1024)
def _record_of(filed: tuple[str, bool, _Work | None]) -> TaskRecord:
    text, is_open, work = filed
    task = ScheduleTask.model_validate_json(text)
    return TaskRecord(task, "done", *work) if work else TaskRecord(task, "open" if is_open else "cancelled")


def _restore(day: DayState, filed: _Filed) -> None:
    task = ScheduleTask.model_validate_json(filed.task)
    day.tasks[task.name] = task
    if task.delivers and (filed.is_open or filed.work):
        day.deliverers[task.delivers] = task.name
    if filed.is_open:
        day.open[task.name] = task
    if filed.work:
        start, until, team, is_inferred, _ = filed.work
        cause = Event(time=start, event="started", task=task.name, robots=team)
        end = Event(time=until, event="finished", task=task.name, inferred=is_inferred)
        day.work[task.name] = Interval(cause, start, until, end, team)


def _depended_on(task: ScheduleTask) -> list[str]:
    return [*task.predecessors, *filter(None, [task.same_team_as])]


def _still_wanted(day: DayState, time: float) -> set[str]:
    """Returns the tasks that are in play, and those that they depend on. A pickup goes with its delivery."""
    lapsed = lapsed_tasks(day, time)
    wanted = {name for name in day.open if name not in lapsed} | {*[*lapsed][-MAX_LAPSED:]} | {*_named_by_robots(day)}
    wanted |= {other for name in wanted if name in day.tasks for other in _depended_on(day.tasks[name])}
    wanted |= {name for name, task in day.tasks.items() if task.delivers in wanted}
    return wanted | {day.tasks[name].delivers or name for name in wanted if name in day.tasks}


def _named_by_robots(day: DayState) -> Iterator[str]:
    for track in day.tracks.values():
        yield from track.cargo.picked
        yield from (str(work.cause.task) for work in track.recent_tasks)
        for order in track.orders:
            yield from (entry.task for entry in order.route or () if isinstance(entry, Visit))


def lapsed_tasks(day: DayState, now: float, withheld: Mapping[str, str] = {}) -> dict[str, str]:
    """Returns the open tasks that can no longer be done or are `withheld`, with reasons, in the order of lapsing."""
    closed = sorted((closes, name) for name, task in day.open.items() if is_late(now, closes := task.closes))
    if not (closed or withheld):
        return {}
    dependants: dict[str, list[ScheduleTask]] = {}
    for task in day.open.values():
        for name in _depended_on(task):
            dependants.setdefault(name, []).append(task)
    reasons: dict[str, str] = {}
    for closes, name in closed:
        reasons.pop(name, None)
        reasons[name] = f"it had to start by {day.units.exactly_at(closes)}, and nobody did"
        if tries := day.broken_off.get(name):
            reasons[name] += f" again after it was broken off, or nobody was home, at {day.units.at(tries[-1])}"
        _lose_dependants(day, [name], dependants, reasons)
    for name in (name for name in withheld if name in day.open):
        reasons[name] = withheld[name]
        _lose_dependants(day, [name], dependants, reasons)
    return reasons


def _lose_dependants(
    day: DayState, names: list[str], dependants: dict[str, list[ScheduleTask]], reasons: dict[str, str]
) -> None:
    """Adds to `reasons` the open tasks that cannot be done without these, directly or through others."""

    def lose(others: Iterable[str | None], why: str) -> None:
        for other in (each for each in others if each and each in day.open and each not in reasons):
            reasons[other] = why
            names.append(other)

    for name in names:
        lose([day.open[name].delivers], f"its goods are for {name!r}, which is left out")
        lose((task.name for task in dependants.get(name, ())), f"it depends on {name!r}, which is left out")
