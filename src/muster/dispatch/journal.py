"""Keeps a dispatcher's day on disk. A line's entry is written whole, or not at all."""

import heapq
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from muster.files.errors import InputError
from muster.files.writing import write_atomic
from muster.problems.reading.event_reader import EventReader
from muster.problems.reading.journals import FORMAT, MARK, JournalFiles, date_of, is_torn
from muster.problems.reading.logs import JSON_LINES, json_lines
from muster.problems.schedule.day.corrections import Record
from muster.problems.schedule.day.events import Event, Source
from muster.problems.schedule.scenario import ScheduleScenario
from muster.progress import notice

HEADER = (json.dumps(MARK) + "\n").encode()  # the first line of the orders file


class Journal:
    """The three files of a day: the log of events, the orders, and a note whose writing completes each entry."""

    def __init__(self, path: Path, scenario: ScheduleScenario) -> None:
        if path.suffix.lower() in (".csv", ".xlsx", ".xlsm", ".json"):
            raise InputError(f"{path}: the dispatcher keeps its log as JSON lines; call it {path.stem}{JSON_LINES[0]}")
        self.path, self.files, self.scenario = path, JournalFiles(path), scenario
        self.files.log.parent.mkdir(parents=True, exist_ok=True)
        with ExitStack() as opening:
            self._lock_it(opening)
            self._look_at_the_files()
            self._held = opening.pop_all()

    def _lock_it(self, held: ExitStack) -> None:
        log = self.files.log
        try:
            held.enter_context(FileLock(log.with_name(f".{log.name}.lock"), thread_local=False).acquire(blocking=False))
            self.files.claim("next")
            self.files.claim("orders")
            self.note = self.files.read_note(self.scenario) if log.exists() else None
            file = held.enter_context(log.open("ab"))
            if sys.platform != "win32":  # a hard link has another name, and so another lock file
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (Timeout, BlockingIOError):
            raise InputError(f"{self.path} is in use by another dispatcher") from None

    def _look_at_the_files(self) -> None:
        self._log_size, self._lines, self._needs_a_line_break = 0, 0, False
        self.kept_out: dict[object, Event] = {}  # the waiting events that are not in the log, by their keys
        with self.files.log.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n") and is_torn(line):
                    notice(f"{self.path}: its last line was cut short before it was answered, and does not count")
                else:
                    self._log_size += len(line)
                    self._lines += bool(line.strip())
                    self._needs_a_line_break = not line.endswith(b"\n")
        if self.note and self.note["events"] and not self._lines:  # the log has been emptied, for a new day
            self.note = None
        is_there = self.note and self.files.orders.exists()
        self._orders_size = (
            min(self.note["size of orders"], self.files.orders.stat().st_size) if self.note and is_there else 0
        )
        self._unsaved: list[Record] = (
            [*self.files.companions(self.note)] if self.note and "records" in self.note else []
        )

    @property
    def is_as_it_was_left(self) -> bool:
        """Whether the log still has all the events that the note counts."""
        return self.note is not None and self._lines >= self.note["events"]

    def lacks(self, event: Event) -> bool:
        """Whether this event was kept out of the log because it did not count yet."""
        return event.key in self.kept_out

    def records(self, reader: EventReader, is_checked: bool) -> Iterator[Record]:
        """Yields the events and orders, roughly in the order in which they came.

        `is_checked` says that the events have been checked against this very scenario, so they can be read faster.
        """
        return heapq.merge(self._events(reader, is_checked), self._companions(), key=_heard)

    def _companions(self) -> Iterator[Record]:
        """Yields the records of the orders file: the orders, the waiting events, and those of the starting plan."""
        for record in self.files.companions(self.note) if self.note else ():
            if isinstance(record, Event) and record.heard is not None:
                self.kept_out[record.key] = record
            yield record

    def _events(self, reader: EventReader, is_checked: bool) -> Iterator[Event]:
        era, size, reached = 0, 0, 0.0
        with self.files.log.open("rb") as file:
            for number, line in enumerate(file, 1):
                if (size := size + len(line)) > self._log_size:
                    return
                for place, record in json_lines(line.decode("utf-8-sig", "replace"), str(self.path), number):
                    event = _as_it_was_written(record) if is_checked else None
                    event = event or reader.event(record, place, reached=reached)
                    event._source, reached = Source(), event.time
                    yield event.model_copy(update={"era": era}) if era else event
                    era += event.event == "clock"

    def write(self, events: Sequence[Event], companions: Sequence[Record], note: dict[str, Any]) -> None:
        """Writes one line's entry. All of it is on the disk when this returns, and none of it counts if this raises."""
        for_the_log = b"\n" * (self._needs_a_line_break and bool(events)) + _as_lines(events, with_eras=False)
        for_the_orders = HEADER * (not self._orders_size) + _as_lines([*self._unsaved, *companions], with_eras=True)
        sizes = {"events": self._lines + len(events), "size of orders": self._orders_size + len(for_the_orders)}
        try:
            _write_from(self.files.log, self._log_size, for_the_log)
            _write_from(self.files.orders, self._orders_size, for_the_orders)
            head = MARK | {"format": FORMAT, "date": date_of(self.scenario)}
            write_atomic(self.files.note, json.dumps(head | sizes | note))
        except BaseException:
            with suppress(OSError):  # the next entry tries again
                os.truncate(self.files.log, self._log_size)
            raise
        self._log_size += len(for_the_log)
        self._lines, self._orders_size = sizes["events"], sizes["size of orders"]
        self._needs_a_line_break &= not events
        self._unsaved = []

    def close(self) -> None:
        self._held.close()


def _heard(record: Record) -> float:
    return record.heard if isinstance(record, Event) and record.heard is not None else record.time


def _as_it_was_written(record: Any) -> Event | None:
    """Reads an event that the dispatcher wrote. Returns None for a line that needs the reader for people's input."""
    try:
        return Event.model_validate(record) if isinstance(record, dict) and "heard" in record else None
    except ValueError:
        return None


def _as_lines(records: Iterable[Record], with_eras: bool) -> bytes:
    """Encodes records as JSON lines. The log needs no eras, since they follow from the order of its events."""
    lines = []
    for record in records:
        text = record.model_dump_json(exclude_none=True)
        has_an_era = with_eras and isinstance(record, Event) and record.era
        lines.append(f'{text[:-1]},"era":{record.era}}}' if has_an_era else text)
    return "".join(line + "\n" for line in lines).encode()


def _write_from(path: Path, offset: int, content: bytes) -> None:
    """Writes the content at this offset, in place of whatever a failed entry has left there."""
    if content or (path.exists() and path.stat().st_size > offset):
        with path.open("ab") as file:
            file.truncate(offset)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
