"""Stores a day's records in chapters by time. Old ones are compressed, so that memory hardly grows with the day."""

import json
import zlib
from array import array
from dataclasses import dataclass, field

from muster.problems.schedule.day.corrections import Record
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.orders import Order
from muster.problems.schedule.day.state import DayState


@dataclass
class Chapter:
    """The records from `since` until the next chapter. Those of one moment are in the order of their arrival."""

    since: float
    _records: list[Record] | None = field(default_factory=list)
    _packed: bytes = b""  # the compressed records; empty if they have changed since they were packed
    state: DayState | None = None  # the checkpoint before the first record, if one is kept

    @property
    def records(self) -> list[Record]:
        if self._records is None:
            self._records = [
                _unpacked(*line.split(" ", 1)) for line in zlib.decompress(self._packed).decode().split("\n") if line
            ]
        return self._records

    def peek(self) -> list[Record]:
        """Returns the records without keeping them unpacked."""
        records = self.records
        if self._packed:
            self.pack()
        return records

    def add(self, record: Record) -> None:
        self.records.append(record)
        self._packed = b""

    def remove(self, record: Record) -> None:
        """Removes the last record that is equal to this one."""
        records = self.records
        del records[
            next(n for n in reversed(range(len(records))) if records[n] is record or _text(records[n]) == _text(record))
        ]
        self._packed = b""

    def pack(self) -> None:
        if self._records is not None:
            self._packed = self._packed or zlib.compress("\n".join(map(_text, self._records)).encode())
            self._records = None

    def cut(self, size: int) -> list["Chapter"]:
        """Keeps about `size` records, and returns new chapters with the rest. Those of one moment stay together."""
        if self._records is None or len(self._records) < 2 * size:
            return []
        parts = [Chapter(self.since)]
        for record in sorted(self._records, key=lambda each: each.time):
            if len(parts[-1].records) >= size and record.time > parts[-1].records[-1].time:
                parts.append(Chapter(record.time))
            parts[-1].add(record)
        self._records, self._packed = parts[0].records, b""
        return parts[1:]


def _text(record: Record) -> str:
    return f"{'order' if isinstance(record, Order) else record.era} {record.model_dump_json()}"


def _unpacked(mark: str, text: str) -> Record:
    fields = json.loads(text)
    return Order.model_validate(fields) if mark == "order" else Event.model_validate(fields | {"era": int(mark)})


class IdIndex:
    """A hash index from an event's `id` to the times at which it may be. It takes 16 bytes for each event."""

    BUCKETS = 4096

    def __init__(self) -> None:
        self._buckets: dict[int, array[float]] = {}

    def add(self, name: str, time: float) -> None:
        bucket, mark = self._place(name)
        self._buckets.setdefault(bucket, array("d")).extend((mark, time))

    def times_of(self, name: str) -> set[float]:
        bucket, mark = self._place(name)
        pairs = self._buckets.get(bucket, array("d"))
        return {time for each, time in zip(pairs[::2], pairs[1::2]) if each == mark}

    def _place(self, name: str) -> tuple[int, float]:
        mark, bucket = divmod(abs(hash(name)), self.BUCKETS)
        return bucket, float(mark)
