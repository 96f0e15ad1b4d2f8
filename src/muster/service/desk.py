"""One thread owns the dispatcher. It answers together all the lines that have come in during its last search."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, TypeVar

from muster.dispatch.intake import Sent
from muster.dispatch.served import Preview, ServedDispatcher
from muster.files.errors import InputError
from muster.problems.measured import units_of
from muster.problems.schedule.day.events import Event
from muster.problems.units import DAY, MINUTE
from muster.progress import notice_once
from muster.service.board import Board
from muster.service.bulletin import BY_A_PERSON, Bulletin
from muster.service.calls import CallBook
from muster.service.clock import RunningClock

T = TypeVar("T")
Answer = dict[str, Any]

SKEW = 5.0  # seconds, by which a sender's clock may be ahead
ASKS_EVERY = 15.0  # seconds on its clock, when no line comes,
ASKS_WITHIN = 0.5, 5.0  # but within these real seconds
FIRST_SEARCHES = 12  # at most, before the first plan counts as promised
MOST_WAITING = 5000  # lines


class Overloaded(Exception):
    """Too many lines are waiting."""


@dataclass
class Line:
    events: Sequence[Any]
    stated_time: Any
    may_set_the_clock: bool
    time: float  # when it came, until its own has been read
    answer: Future[Answer] = field(default_factory=Future)

    @property
    def sent(self) -> list[Sent]:
        return [Sent(record, self.time, number) for number, record in enumerate(self.events)]


class Desk:
    def __init__(self, dispatcher: ServedDispatcher, clock: RunningClock, calls: CallBook) -> None:
        self.dispatcher, self.clock, self.calls = dispatcher, clock, calls
        self.units, self.bulletin = units_of(dispatcher.scenario), Bulletin()
        self.board = Board(dispatcher, calls, self.bulletin)
        self.observers: list[Callable[[Sequence[Event]], None]] = []  # get the events of each line, in its thread
        self._lines, self._jobs = deque[Line](), deque[Callable[[], None]]()
        self._wanted, self._is_closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="desk", daemon=True)
        self._unanswered: dict[Future[Answer], Sequence[Any]] = {}
        self._answered_at = 0.0
        self.pause = min(max(ASKS_EVERY / clock.speed, ASKS_WITHIN[0]), ASKS_WITHIN[1])
        self.asks_by_itself = True

    def open(self, has_a_plan: bool) -> None:
        """Answers a first line. Without a plan to start from, it searches on until its own has settled."""
        now = self.clock.now()
        self.bulletin.remember([event for event in self.dispatcher.events() if event.event != "at"])
        if not self.calls.is_open:
            for _ in range(0 if has_a_plan else FIRST_SEARCHES):
                if not self.dispatcher.update_at(now, [])["changed"]:
                    break
            self.calls.open_with(self.dispatcher.snapshot().as_a_plan(), self.dispatcher.day.tasks)
        self._bind_the_search()
        self._post(self.dispatcher.update_at(now, []))
        self.board.draw()
        self.clock.set(self.dispatcher.time)
        self._thread.start()

    def close(self) -> None:
        self._is_closing = True
        self._wanted.set()
        if self._thread.is_alive():
            self._thread.join()

    def now(self) -> float:
        return max(self.clock.now(), self.dispatcher.time)

    def send(self, events: Sequence[Any], time: Any = None, may_set_the_clock: bool = False) -> Future[Answer]:
        """The answer comes once the events are on the disk."""
        if len(self._lines) >= MOST_WAITING:
            raise Overloaded(f"{MOST_WAITING:,} lines are waiting already; send this one again later")
        line = Line(events, time, may_set_the_clock and not self.clock.is_fixed, self.now())
        self._unanswered[line.answer] = events
        line.answer.add_done_callback(self._unanswered.pop)
        self._lines.append(line)
        self._wanted.set()
        return line.answer

    def tasks_in_question(self) -> set[str]:
        """Those that a line names which has come, and has not been answered yet."""
        records = (record for events in self._unanswered.copy().values() for record in events)
        return {str(record["task"]).strip() for record in records if isinstance(record, Mapping) and "task" in record}

    def do(self, job: Callable[[], T]) -> Future[T]:
        """Between two lines."""
        result = Future[T]()

        def run() -> None:
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(job())
                except Exception as error:
                    result.set_exception(error)

        self._jobs.append(run)
        self._wanted.set()
        return result

    def preview(self, events: Sequence[Any], time: Any) -> Preview:
        """Only for a job that the desk does."""
        self._read_its_time(line := Line(events, time, not self.clock.is_fixed, self.now()))
        return self.dispatcher.preview(line.time, line.sent)

    def tell(self, task: str, start: float | None) -> Future[None]:
        """A customer has been rung."""

        def tick() -> None:
            self.calls.tell(task, start, task in self.dispatcher.snapshot().teams)
            self._bind_the_search()
            self.board.draw()

        return self.do(tick)

    def _bind_the_search(self) -> None:
        """Times that people are told by the minute are worth keeping. Robots on lanes are not told any."""
        is_for_people = self.units.has_clock and self.units.grain == MINUTE and not self.dispatcher.scenario.layout
        self.dispatcher.told = self.calls.told if is_for_people else {}

    def _run(self) -> None:
        while not self._is_closing:
            pause = self.pause if self.asks_by_itself else DAY
            self._wanted.wait(min(self._answered_at + pause, self.board.due_at) - time.monotonic())
            self._wanted.clear()
            for _ in range(len(self._jobs)):
                self._jobs.popleft()()
            lines = [self._lines.popleft() for _ in range(len(self._lines))]
            if not lines and time.monotonic() >= self._answered_at + pause:
                lines = [Line([], None, False, self.now())]
            self._answer_all([line for line in lines if line.answer.set_running_or_notify_cancel()])
            if time.monotonic() >= self.board.due_at:
                self._draw_the_board()

    def _draw_the_board(self) -> None:
        """The robots must get their orders even if it fails."""
        try:
            self.board.draw()
        except Exception as error:
            self._note_a_fault("The board cannot be drawn", error)

    def _answer_all(self, lines: list[Line]) -> None:
        together: list[Line] = []
        for line in lines:
            try:
                sets_the_clock = self._read_its_time(line)
            except InputError as error:
                line.answer.set_exception(error)
                continue
            if sets_the_clock:
                self._answer(together)
                self._answer([line], sets_the_clock=True)
            together = [] if sets_the_clock else [*together, line]
        self._answer(together)

    def _read_its_time(self, line: Line) -> bool:
        """Says whether that sets the clock."""
        now = self.now()
        latest = now + SKEW * self.clock.rate
        if line.stated_time is None:
            own = (record.get("time") for record in line.events if isinstance(record, Mapping))
            line.time = max([line.time, *(time for time in own if isinstance(time, int | float) and time <= latest)])
            return False
        line.time = self.dispatcher.read_time(line.stated_time, now)
        if line.may_set_the_clock:
            return line.time > latest or self.dispatcher.is_corrected_by(line.time)
        if line.time > latest:
            at = self.units.exactly_at
            raise InputError(f"the line: time: found {at(line.time)}, but it is only {at(now)}; leave it out for now")
        return False

    def _answer(self, lines: list[Line], sets_the_clock: bool = False) -> None:
        if not lines:
            return
        try:
            if sets_the_clock:
                answer = self.dispatcher.update(lines[0].time, lines[0].events)
                self.clock.set(self.dispatcher.time)
            else:
                sent = [each for line in lines for each in line.sent]
                answer = self.dispatcher.update_at(max(line.time for line in lines), sent)
        except Exception as error:
            self._answered_at = time.monotonic()
            self._fail(lines, error)
            return
        rejected = answer.pop("rejected", [])
        self._post(answer)
        for line, own in zip(lines, _share_out(answer, rejected, lines)):
            line.answer.set_result(own)

    def _fail(self, lines: list[Line], error: Exception) -> None:
        """Nothing has changed. One line that cannot be answered must not take the others with it."""
        if len(lines) > 1 and not isinstance(error, OSError):
            for line in lines:
                self._answer([line])
            return
        for line in lines:
            line.answer.set_exception(error)
        if isinstance(error, OSError) or not lines[0].events:
            self._note_a_fault("The dispatcher cannot go on", error)

    def _note_a_fault(self, what: str, error: Exception) -> None:
        self.bulletin.fault = f"{what}: {error}"
        notice_once(f"error: {what}: {error!r}")
        self.bulletin.ring()

    def _post(self, answer: Answer) -> None:
        dispatcher, self._answered_at = self.dispatcher, time.monotonic()
        self.bulletin.post(dispatcher.snapshot(), dispatcher.day, answer, dispatcher.last_events)
        self.board.outdate(at_once=any((event.id or "").startswith(BY_A_PERSON) for event in dispatcher.last_events))
        for observe in self.observers:
            observe(dispatcher.last_events)


def _share_out(answer: Answer, rejections: list[dict[str, Any]], lines: list[Line]) -> list[Answer]:
    """Each line gets only its own rejections."""
    answers = []
    for line, first in zip(lines, accumulate((len(line.events) for line in lines), initial=0)):
        own = (each for each in rejections if first <= each["index"] < first + len(line.events))
        rejected = [each | {"index": each["index"] - first} for each in own]
        answers.append(answer | {"rejected": rejected} if rejected else answer)
    return answers
