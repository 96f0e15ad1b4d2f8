"""What has become of each task so far, and the times that robots have spent on other things."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval
from muster.problems.schedule.entries import ScheduleTask

Progress = Literal["open", "under way", "done", "cancelled"]


class TaskRecord(NamedTuple):
    task: ScheduleTask
    progress: Progress
    start: float | None = None
    finish: float | None = None  # the expected finish, while the task is under way
    team: tuple[str, ...] = ()
    is_end_guessed: bool = False  # whether the finish was inferred, not reported
    is_start_guessed: bool = False


class Pause(NamedTuple):
    """A time that a robot has spent on anything but a task that is done or under way."""

    robot: str
    sort: str  # break, charge, depot, out or abandoned
    name: str
    start: float
    until: float

    @staticmethod
    def of(robot: str, interval: Interval, now: float) -> "Pause":
        cause = interval.cause
        sort, name = ("abandoned", str(cause.task)) if cause.task else cause.subject or ("out", "")
        until = interval.stay_by(now) if sort in ("charge", "depot") else interval.until
        return Pause(robot, sort, name, interval.start, until)


class Diary(NamedTuple):
    tasks: dict[str, TaskRecord]
    pauses: list[Pause]


def diary_of(day: DayState, now: float, filed: Diary | None = None) -> Diary:
    """Returns the tasks and pauses so far. Pass the archive's as `filed`, since a live day's state lacks them."""
    earlier = filed or Diary({}, [])
    records = {name: record_of(day, name, now) for name in day.tasks if name not in day.gone or name in day.work}
    pauses = [
        pause
        for robot, track in day.tracks.items()
        for pause in pauses_among(robot, [*track.tasks, *track.pauses, *track.outages], now)
    ]
    return Diary(earlier.tasks | records, [*earlier.pauses, *pauses])


def record_of(day: DayState, name: str, now: float) -> TaskRecord:
    task, work = day.tasks[name], day.work.get(name)
    if work is None:
        return TaskRecord(task, "open" if name in day.open else "cancelled")
    return TaskRecord(
        task, "done" if work.is_done else "under way", work.start, work.finish_by(now), work.team, *guesses_of(work)
    )


def guesses_of(work: Interval) -> tuple[bool, bool]:
    """Returns whether the work's end is only a guess, and whether its start is."""
    return bool(work.ended_by and work.ended_by.inferred), work.cause.inferred or work.cause.event != "started"


def pauses_among(robot: str, intervals: Iterable[Interval], now: float) -> Iterator[Pause]:
    for interval in intervals:
        if not interval.cause.task or (interval.ended_by and not interval.is_done):
            yield Pause.of(robot, interval, now)
