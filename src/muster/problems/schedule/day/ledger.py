"""The one owner of a day's state. It keeps what was reported and ordered, and works the state out from that alone.

Records count in the order of their times, whenever they came. So a late report is put in its place, and all that was
inferred after it is inferred anew. Checkpoints only save the time of starting from the morning again.
"""

import bisect
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from muster.files.errors import InputError
from muster.problems.schedule.day.archive import Archive
from muster.problems.schedule.day.chapters import Chapter, IdIndex
from muster.problems.schedule.day.corrections import Corrections, Record
from muster.problems.schedule.day.events import CORRECTIONS, Event, in_order
from muster.problems.schedule.day.orders import Order
from muster.problems.schedule.day.reports import Reports
from muster.problems.schedule.day.state import DayState, Premature, RefusedEvent

CHAPTER_SIZE = 50
RECENT_CHAPTERS = 8  # how many recent chapters stay unpacked and keep their checkpoints; older checkpoints thin out


class Ledger:
    def __init__(self, morning: DayState, is_live: bool, chapter_size: int | None = None) -> None:
        """With a `chapter_size`, the history that cannot affect later events moves from states to the archive."""
        self._is_live, self._chapter_size = is_live, chapter_size
        self._chapters = [Chapter(0.0, state=morning)]
        self.archive, self._ids = Archive(), IdIndex()
        self.corrections = Corrections()

    def add(self, records: Iterable[Record]) -> None:
        for record in records:
            self._chapter_at(record.time).add(record)
            if isinstance(record, Event) and record.id:
                self._ids.add(record.id, record.time)
            self._revise(record, [*self.corrections.events, record])

    def remove(self, records: Iterable[Record]) -> None:
        """Removes these records, as if they had never come."""
        for record in records:
            self._chapter_at(record.time).remove(record)
            self._revise(record, [each for each in self.corrections.events if each is not record])

    def events_at(self, time: float) -> list[Event]:
        return [each for each in self._events_in(self._chapter_at(time)) if each.time == time]

    def events_after(self, time: float) -> Iterator[Event]:
        """Yields the reported events after this time that count."""
        for chapter in self._chapters[self._index_at(time) :]:
            later = (each for each in self._events_in(chapter) if each.time > time and not each.inferred)
            yield from (each for each in later if each.event != "clock" and self.corrections.counts(each))

    def all_events(self) -> Iterator[Event]:
        """Yields all events that are not void, with those that have been undone."""
        return (event for chapter in self._chapters for event in self._events_in(chapter))

    def named(self, name: str) -> Event | None:
        """Returns the event with this `id`, even if it has been undone."""
        return next(
            (each for time in self._ids.times_of(name) for each in self.events_at(time) if each.id == name), None
        )

    def has_begun(self, day: DayState, task: str) -> bool:
        """Whether a task has begun. `day` is the state last asked for, which may lack a task that is long done."""
        return task in day.work or (task not in day.tasks and self.archive.is_done(task))

    def state_at(self, now: float) -> DayState:
        """Returns the state at `now`, with the robots moved on by their orders.

        The caller may change it. Reports that cannot be true are in its `set_aside`.
        """
        day = self.settled_at(now)
        Reports(day, self._is_live).catch_up(now)
        return day

    def settled_at(self, now: float) -> DayState:
        """Returns the state after all records until `now`, with each robot as it was at its last report."""
        chapters = self._chapters
        first = next(n for n in range(self._index_at(now), -1, -1) if chapters[n].state)
        self._drop_checkpoints_after(chapters[first].since)
        checkpoint = chapters[first].state
        assert checkpoint
        day, number = checkpoint.copy(), first
        self.archive.rewind(chapters[first].since)
        while True:
            if self._chapter_size:
                chapters[number + 1 : number + 1] = chapters[number].cut(self._chapter_size)
            self._play(day, chapters[number].records, now)
            number += 1
            if number == len(chapters) or chapters[number].since > now:
                return day
            self._keep_checkpoint(day, number)

    def _keep_checkpoint(self, day: DayState, number: int) -> None:
        chapters = self._chapters
        self.archive.file_away(day, chapters[number].since)
        chapters[number].state = day.copy()
        age = RECENT_CHAPTERS
        while age < number:  # each time that the age doubles, half of the checkpoints are dropped
            chapters[number - age].pack()
            if (number - age) % (2 * age // RECENT_CHAPTERS * 2):
                chapters[number - age].state = None
            age *= 2

    def _play(self, day: DayState, records: Sequence[Record], now: float) -> None:
        reports = Reports(day, self._is_live)
        due = sorted((each for each in records if each.time <= now and self.corrections.counts(each)), key=_time)
        for _, group in groupby(due, _time):
            moment = list(group)
            orders = {each.robot: each for each in moment if isinstance(each, Order)}.values()
            for order in (each for each in orders if each.time == 0 and not each.is_live):  # the morning's plan
                reports.give(order)
            events = [each for each in moment if isinstance(each, Event) and each.event not in CORRECTIONS]
            for _, turn in groupby(self._in_order(events), lambda each: each.turn):
                self._take(reports, list(turn))
            for order in (each for each in orders if each.time > 0 or each.is_live):
                reports.give(order)

    def _in_order(self, events: list[Event]) -> list[Event]:
        """Sorts the events of one moment, and drops repeats.

        The order in which a live fleet's messages arrived does not matter, except for tasks that take no time.
        """
        if len(events) < 2:
            return events
        once: dict[tuple[bool, object], Event] = {}
        for event in events:
            once.setdefault((event.inferred, event.key), event)
        if not self._is_live:
            return in_order(once.values())
        started, finished = ({each.task for each in events if each.event == kind} for kind in ("started", "finished"))
        instants = (started & finished) - {None}
        return in_order(
            once[key] for key in sorted(once, key=lambda key: () if once[key].task_name in instants else key)
        )

    def _take(self, reports: Reports, events: list[Event]) -> None:
        """Applies the events of one moment. One whose cause is among the others is tried again after those."""
        refused: list[RefusedEvent] = []
        events.sort(key=lambda event: not _ends_an_earlier_call(reports.day, event))
        while events:
            waiting, refused = [], [each for each in refused if not isinstance(each.error, Premature)]
            for event in events:
                self.archive.fetch(reports.day, event)
                try:
                    if not reports.take(event) and event.event in ("abandoned", "back"):
                        waiting.append(event)
                except InputError as error:
                    refused.append(RefusedEvent(event, error.with_traceback(None)))
                    waiting += [event] if isinstance(error, Premature) else []
            events = waiting if len(waiting) < len(events) else []
        reports.day.set_aside += refused

    def _revise(self, record: Record, corrections: Iterable[Record]) -> None:
        """Drops the checkpoints that adding or removing a record makes stale.

        If the record is a correction, `corrections` are those that hold afterwards.
        """
        since = record.time
        if isinstance(record, Event) and record.event in CORRECTIONS:
            before, self.corrections = self.corrections, Corrections(corrections)
            changed = before.undone ^ self.corrections.undone
            since = min([since, *(time for name in changed for time in self._ids.times_of(name))])
            since = 0.0 if record.event == "clock" and record.until is None else since
        self._drop_checkpoints_after(since)

    def _drop_checkpoints_after(self, time: float) -> None:
        for chapter in self._chapters[self._index_at(time) + 1 :]:
            chapter.state = None

    def _events_in(self, chapter: Chapter) -> Iterator[Event]:
        return (each for each in chapter.peek() if isinstance(each, Event) and not self.corrections.is_void(each))

    def _index_at(self, time: float) -> int:
        return bisect.bisect_right(self._chapters, time, key=lambda chapter: chapter.since) - 1

    def _chapter_at(self, time: float) -> Chapter:
        return self._chapters[self._index_at(time)]


def _ends_an_earlier_call(day: DayState, event: Event) -> bool:
    """Whether the event ends a reported call. It then comes before a `started` of its moment, which begins another."""
    track = day.tracks.get(event.team[0]) if event.event == "finished" and event.subject else None
    return bool(track and track.call and track.call.cause.subject == event.subject and not track.call.cause.inferred)


def _time(record: Record) -> float:
    return record.time
