"""Reads the files that a dispatcher keeps: its log of events, its orders, and a note of where it stood."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from muster.files.errors import InputError
from muster.migration import note_in_format_2
from muster.problems.measured import units_of
from muster.problems.schedule.day.corrections import Record
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.orders import Order
from muster.problems.schedule.scenario import ScheduleScenario
from muster.progress import notice

MARK = {"written by": "muster dispatch"}  # a file is replaced only if it begins with this
FORMAT = 2
LINE_BEGINS = b'{"time":'


class JournalFiles:
    def __init__(self, path: Path) -> None:
        self.log = path.resolve()  # resolved, so that a link leads to the same note and orders
        self.note, self.orders = (self.log.with_name(f"{self.log.name}.{suffix}") for suffix in ("next", "orders"))

    def is_own(self, path: Path) -> bool:
        """Whether the dispatcher wrote this file. An empty one counts, as does one that a crash has cut short."""
        head = json.dumps(MARK).encode()[:-1]
        with path.open("rb") as file:
            return head.startswith(file.read(len(head)))

    def claim(self, suffix: str) -> Path:
        """Returns the path of a file beside the log. It refuses a file there that Muster did not write."""
        path = self.log.with_name(f"{self.log.name}.{suffix}")
        if path.exists() and not self.is_own(path):
            raise InputError(f"{path}: the dispatcher needs this name, and did not write that file; move it")
        return path

    def read_note(self, scenario: ScheduleScenario) -> dict[str, Any] | None:
        """Returns the dispatcher's note, or None if there is no usable one. The note of another day is refused."""
        if not (self.note.is_file() and self.is_own(self.note) and self.log.exists()):
            return None
        try:
            note = json.loads(self.note.read_bytes())
        except (ValueError, RecursionError):
            notice(f"{self.note} is damaged, so only the events of the log count")
            return None
        if note.get("format", 1) > FORMAT:
            raise InputError(f"{self.note} is in format {note['format']}, which takes a newer Muster")
        note = note if "format" in note else note_in_format_2(note)
        if note["date"] not in (None, date_of(scenario)) and (note["events"] or note["time"]):
            own = f"is for {date_of(scenario)}" if scenario.date else "has no `date`"
            raise InputError(
                f"{self.log} is the journal of {note['date']}, but the scenario {own}; give each day its own"
            )
        return note

    def companions(self, note: dict[str, Any]) -> Iterator[Record]:
        """Yields the orders, and the events that are not in the log because they wait or came with a plan."""
        yield from map(record_in, note.get("records", ()))
        if not (self.orders.is_file() and self.is_own(self.orders)):
            return
        with self.orders.open("rb") as file:
            size = len(file.readline())
            for number, line in enumerate(file, 2):
                if (size := size + len(line)) > note["size of orders"]:  # a crash came before they were given
                    return
                try:
                    yield record_in(json.loads(line))
                except (ValueError, ValidationError, RecursionError, TypeError):
                    raise InputError(f"{self.orders}, line {number}: this is not what the dispatcher wrote") from None


def date_of(scenario: ScheduleScenario) -> str | None:
    midnight = units_of(scenario).midnight
    return f"{midnight:%Y-%m-%d}" if midnight else None


def record_in(fields: dict[str, Any]) -> Record:
    return (Event if "event" in fields else Order).model_validate(fields)


def is_torn(tail: bytes) -> bool:
    """Whether the end of a log, after its last line break, is what a crash or a full disk has left of a line."""
    written = tail.rstrip(b"\0")
    if not tail or not (written.startswith(LINE_BEGINS) or LINE_BEGINS.startswith(written)):
        return False
    try:
        json.loads(tail)
    except (ValueError, RecursionError):
        return True
    return False
