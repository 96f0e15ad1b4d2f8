"""Decides which events and orders count, after `undo` and after corrections of the clock."""

import math
from collections.abc import Iterable

from muster.problems.schedule.day.events import CORRECTIONS, Event
from muster.problems.schedule.day.orders import Order

Record = Event | Order


class Corrections:
    """The `undo` and `clock` events of a day. Each `clock` event ends an era, and each record belongs to one.

    A `clock` event with `until` sets the clock back from then to its `time`, which voids the earlier records that have
    a later time. One without `until` says that the last setting back was itself the mistake: it voids the era since
    then, and the records that were voided count again.
    """

    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.events = [each for each in records if isinstance(each, Event) and each.event in CORRECTIONS]
        self.clocks = sorted((each for each in self.events if each.event == "clock"), key=lambda each: each.era)
        self._limits = self._latest_times()
        self.undone = self._undone_ids()

    @property
    def era(self) -> int:
        return len(self.clocks)

    def counts(self, record: Record) -> bool:
        return not self.is_void(record) and not (isinstance(record, Event) and record.id in self.undone)

    def is_void(self, record: Record) -> bool:
        return record.era < len(self._limits) and record.time > self._limits[record.era]

    def _latest_times(self) -> list[float]:
        """Returns, for each era that is over, the latest time at which its records still count."""
        limits: list[float] = []
        limit, is_withdrawn = math.inf, False
        for number, clock in reversed([*enumerate(self.clocks)]):
            if clock.until is not None and not is_withdrawn:
                limit = min(limit, clock.time)
            # The setting back is withdrawn, unless a later line has gone back to that time again.
            is_withdrawn = clock.until is None and limit > (clock.time + self.clocks[number - 1].time) / 2
            limits.append(-math.inf if is_withdrawn else limit)
        return limits[::-1]

    def _undone_ids(self) -> set[str]:
        """Returns the ids of the events that are undone. An `undo` may itself be undone."""
        undos = [each for each in self.events if each.event == "undo" and not self.is_void(each)]
        undone: set[str] = set()
        for _ in undos:
            before, undone = undone, {str(each.of) for each in undos if each.id not in undone}
            if undone == before:
                break
        return undone


def effective_records(records: Iterable[Record]) -> list[Record]:
    """Returns the records that count, without the corrections themselves."""
    records = list(records)
    corrections = Corrections(records)
    kept = (each for each in records if corrections.counts(each))
    return [each for each in kept if isinstance(each, Order) or each.event not in CORRECTIONS]
