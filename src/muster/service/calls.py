"""What customers have been told, and whom somebody has to ring because that no longer holds."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from muster.arithmetic import is_late
from muster.files.errors import InputError
from muster.files.writing import write_atomic
from muster.problems.reading.journals import MARK, JournalFiles
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.plan import Assignment, SchedulePlan

FORMAT = 1


class CustomerCall(NamedTuple):
    """A customer who has to be rung."""

    task: str
    why: Literal["new", "again", "moved", "dropped", "cancelled"]
    told: float | None  # the start that the customer was told
    to_tell: float | None


def has_a_customer(task: ScheduleTask) -> bool:
    """Nobody is rung about a plain move of goods."""
    return bool(task.note) or not (task.pickup or task.delivers or task.end)


class CallList:
    """The promised starts and the first plan of the day, which are kept in a file beside the journal."""

    def __init__(self, log: Path, is_a_new_day: bool) -> None:
        self.path = JournalFiles(log).claim("calls")
        self.planned: dict[str, Assignment] = {}
        self.told: dict[str, float] = {}
        self.turned_away: set[str] = set()  # the tasks whose customers were told that nobody will come
        self.is_open = self.path.exists() and not is_a_new_day
        if self.is_open:
            self._read()

    def _read(self) -> None:
        try:
            data = json.loads(self.path.read_bytes())
            if data["format"] > FORMAT:
                raise InputError(f"{self.path} is in format {data['format']}, which takes a newer Muster")
            self.planned = {name: Assignment.model_validate(each) for name, each in data["planned"].items()}
            self.told = {name: float(start) for name, start in data["told"].items()}
            self.turned_away = set(data["turned away"])
        except (KeyError, TypeError, AttributeError, json.JSONDecodeError):
            raise InputError(f"{self.path} is damaged; move it, and the present plan counts as promised") from None

    def open_with(self, plan: SchedulePlan, tasks: Mapping[str, ScheduleTask]) -> None:
        """Records the day's first plan, whose starts count as promised."""
        starts = plan.starts()
        self.planned = {name: Assignment(robots=team, start=starts.get(name)) for name, team in plan.teams().items()}
        told = {name: start for name, start in starts.items() if name in tasks and has_a_customer(tasks[name])}
        self._keep(told, set())
        self.is_open = True

    def tell(self, task: str, start: float | None, is_planned: bool) -> None:
        """Records a promised start.

        None says that nobody will come or, if the task `is_planned`, undoes the promise.
        """
        turned_away = self.turned_away - {task} if start is not None or is_planned else self.turned_away | {task}
        others = {name: time for name, time in self.told.items() if name != task}
        self._keep(others if start is None else others | {task: start}, turned_away)

    def _keep(self, told: dict[str, float], turned_away: set[str]) -> None:
        planned = {name: each.model_dump() for name, each in self.planned.items()}
        write_atomic(
            self.path,
            json.dumps(MARK | {"format": FORMAT, "planned": planned, "told": told, "turned away": sorted(turned_away)}),
        )
        self.told, self.turned_away = told, turned_away

    def calls(self, day: DayState, starts: Mapping[str, float], tolerance: float) -> list[CustomerCall]:
        """Returns the calls to make, the most urgent first. `starts` has the starts that are expected now."""
        calls = self._calls(day, starts, tolerance)
        return sorted(calls, key=lambda call: min(time for time in call[2:] if time is not None))

    def _calls(self, day: DayState, starts: Mapping[str, float], tolerance: float) -> Iterator[CustomerCall]:
        for name in (name for name in {**self.told, **starts} if name in day.tasks and name not in day.work):
            told, start = self.told.get(name), starts.get(name)
            if start is None:
                yield CustomerCall(name, "dropped" if name in day.open else "cancelled", told, None)
            elif told is None and has_a_customer(day.tasks[name]):
                yield CustomerCall(name, "again" if name in self.turned_away else "new", None, start)
            elif told is not None and is_late(abs(start - told), tolerance):
                yield CustomerCall(name, "moved", told, start)
