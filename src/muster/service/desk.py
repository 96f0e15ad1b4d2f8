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
from muster.service.calls import CallList
from muster.service.clock import RunningClock

T = TypeVar("T")
Answer = dict[str, Any]

SKEW = 5.0  # the seconds by which a sender's clock may be ahead
ASKS_EVERY = 15.0  # the seconds on the service's clock after which the desk asks by itself, if no line comes
ASKS_WITHIN = 0.5, 5.0  # the least and the most real seconds for that pause
FIRST_SEARCHES = 12  # the most searches before the first plan counts as promised
MOST_WAITING = 5000  # the most lines that may wait for an answer


class Overloaded(Exception):
    """Too many lines are waiting."""


@dataclass
class Line:
    """A line that waits for its answer."""

    events: Sequence[Any]
    stated_time: Any
    may_set_the_clock: bool
    time: float  # the time of its arrival, until its stated time has been read
    answer: Future[Answer] = field(default_factory=Future)

    @property
    def sent(self) -> list[Sent]:
        return [Sent(record, self.time, number) for number, record in enumerate(self.events)]


class Desk:
    """Queues the lines and jobs of other threads, and puts them to the dispatcher on its own thread."""

    def __init__(self, dispatcher: ServedDispatcher, clock: RunningClock, calls: CallList) -> None:
        self.dispatcher, self.clock, self.calls = dispatcher, clock, calls
        self.units, self.bulletin = units_of(dispatcher.scenario), Bulletin()
        self.board = Board(dispatcher, calls, self.bulletin)
        # Each observer is called with the events of each line, on the desk's thread.
        self.observers: list[Callable[[Sequence[Event]], None]] = []
        self._lines, self._jobs = deque[Line](), deque[Callable[[], None]]()
        self._wanted, self._is_closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="desk", daemon=True)
        self._unanswered: dict[Future[Answer], Sequence[Any]] = {}
        self._answered_at = 0.0
        self.pause = min(max(ASKS_EVERY / clock.speed, ASKS_WITHIN[0]), ASKS_WITHIN[1])
        self.asks_by_itself = True

    def open(self, has_a_plan: bool) -> None:
        """Answers a first line, and starts the thread. Without a starting plan, it first searches until one settles."""
        now = self.clock.now()
        self.bulletin.remember([event for event in self.dispatcher.events() if event.event != "at"])
        if not self.calls.is_open:
            for _ in range(0 if has_a_plan else FIRST_SEARCHES):
                if not self.dispatcher.update_at(now, [])["changed"]:
                    break
            self.calls.open_with(self.dispatcher.snapshot().as_a_plan(), self.dispatcher.day.tasks)
        self._pass_on_the_promises()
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
        """Queues a line. Its answer comes once the events are on the disk."""
        if len(self._lines) >= MOST_WAITING:
            raise Overloaded(f"{MOST_WAITING:,} lines are waiting already; send this one again later")
        line = Line(events, time, may_set_the_clock and not self.clock.is_fixed, self.now())
        self._unanswered[line.answer] = events
        line.answer.add_done_callback(self._unanswered.pop)
        self._lines.append(line)
        self._wanted.set()
        return line.answer

    def tasks_in_question(self) -> set[str]:
        """Returns the tasks that are named in lines which have not been answered yet."""
        records = (record for events in self._unanswered.copy().values() for record in events)
        return {str(record["task"]).strip() for record in records if isinstance(record, Mapping) and "task" in record}

    def do(self, job: Callable[[], T]) -> Future[T]:
        """Runs a job on the desk's thread, between two lines."""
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
        """Works out what a line would change. Call it only from a job that `do` runs."""
        self._read_its_time(line := Line(events, time, not self.clock.is_fixed, self.now()))
        return self.dispatcher.preview(line.time, line.sent)

    def tell(self, task: str, start: float | None) -> Future[None]:
        """Records the start that a customer has been told, which becomes the new promise."""

        def tick() -> None:
            self.calls.tell(task, start, task in self.dispatcher.snapshot().teams)
            self._pass_on_the_promises()
            self.board.draw()

        return self.do(tick)

    def _pass_on_the_promises(self) -> None:
        """Gives the search the promised starts, if people are told them by the minute.

        Robots on lanes are told none.
        """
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
        """Draws the board, and only notes a failure, since the robots must get their orders all the same."""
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
        """Sets `line.time`, and returns whether the line sets the clock."""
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
        """Handles lines that failed and changed nothing. They are tried one by one, so that a bad one fails alone."""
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
        self.bulletin.notify()

    def _post(self, answer: Answer) -> None:
        dispatcher, self._answered_at = self.dispatcher, time.monotonic()
        self.bulletin.post(dispatcher.snapshot(), dispatcher.day, answer, dispatcher.last_events)
        self.board.outdate(at_once=any((event.id or "").startswith(BY_A_PERSON) for event in dispatcher.last_events))
        for observe in self.observers:
            observe(dispatcher.last_events)


def _share_out(answer: Answer, rejections: list[dict[str, Any]], lines: list[Line]) -> list[Answer]:
    """Returns the common answer for each line, with only that line's own rejections."""
    answers = []
    for line, first in zip(lines, accumulate((len(line.events) for line in lines), initial=0)):
        own = (each for each in rejections if first <= each["index"] < first + len(line.events))
        rejected = [each | {"index": each["index"] - first} for each in own]
        answers.append(answer | {"rejected": rejected} if rejected else answer)
    return answers
