"""The dispatcher's log on disk, and beside it a note of what the robots were last told."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from muster.files.errors import InputError
from muster.files.writing import write_atomic
from muster.problems.reading.logs import JSON_LINES, json_lines
from muster.problems.schedule.events import Event
from muster.progress import notice

MARK = "muster dispatch"  # in the note, which is replaced only if it has this


class Journal:
    def __init__(self, path: Path) -> None:
        if path.suffix.lower() in (".csv", ".xlsx", ".xlsm", ".json"):
            raise InputError(f"{path}: the dispatcher keeps its log as JSON lines; call it {path.stem}{JSON_LINES[0]}")
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.note_path = path, path.with_name(f"{path.name}.next")
        try:
            self._lock = FileLock(path.with_name(f".{path.name}.lock")).acquire(blocking=False).lock
        except Timeout:
            raise InputError(f"{path} is in use by another dispatcher") from None
        self.count = 0  # of the events in it
        self._needs_a_line_break = False
        self._torn_at: int | None = None

    def records(self) -> list[tuple[str, Any]]:
        """A last line that a crash has cut short was never answered, and is left out."""
        content = self.path.read_bytes() if self.path.exists() else b""
        whole, _, last = content.rpartition(b"\n")
        if last.startswith(b'{"time":') and not _is_json(last):
            notice(f"{self.path}: its last line was cut short before it was answered, and does not count")
            self._torn_at = len(content) - len(last)
            content = whole
        self._needs_a_line_break = bool(last) and self._torn_at is None
        records = json_lines(content.decode("utf-8-sig", "replace"), str(self.path))
        self.count = len(records)
        return records

    def append(self, events: Sequence[Event]) -> None:
        """They are on the disk when it returns."""
        if not events:
            return
        lines = "".join(event.model_dump_json(exclude_none=True) + "\n" for event in events)
        with self.path.open("ab") as file:
            if self._torn_at is not None:
                file.truncate(self._torn_at)
            file.write(b"\n" * self._needs_a_line_break + lines.encode())
            file.flush()
            os.fsync(file.fileno())
        self._torn_at, self._needs_a_line_break = None, False
        self.count += len(events)

    def note(self) -> dict[str, Any] | None:
        """None if there is none, or if it belongs to a log that has been removed or cut since."""
        if not self.note_path.exists():
            return None
        content = self.note_path.read_bytes()
        note = json.loads(content) if _is_json(content) else None
        if not isinstance(note, dict) or note.get("written by") != MARK:
            raise InputError(f"{self.note_path}: the dispatcher needs this name, and did not write that file; move it")
        return note if self.path.exists() and note["events"] <= self.count else None

    def write_note(self, fields: dict[str, Any]) -> None:
        self.path.touch()
        write_atomic(self.note_path, json.dumps({"written by": MARK, "events": self.count, **fields}))

    def close(self) -> None:
        self._lock.release()


def _is_json(content: bytes) -> bool:
    try:
        json.loads(content)
    except (ValueError, RecursionError):
        return False
    return True
