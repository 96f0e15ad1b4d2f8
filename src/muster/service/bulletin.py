"""The latest results that the desk has published. Readers take them as they are, and so never wait for a search."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from pydantic_core import to_json

from muster.dispatch.snapshot import Snapshot
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState

MOST_KEPT, MOST_KEPT_BYTES = 500, 1 << 24  # the limits on the stream's kept messages
MOST_NEWS = 5000  # the most events, other than readings, that a client gets after a long absence
# The ids of the events that the board and a crew's page send begin with these.
BY_A_PERSON = ("desk/", "crew/")
MOST_BY_PEOPLE = 200


def encoded(data: object) -> bytes:
    return to_json(data, inf_nan_mode="null")


class Message(NamedTuple):
    number: int
    data: bytes


@dataclass(frozen=True)
class Moment:
    """The day after one line."""

    number: int  # a count that grows by one with each line, and is larger after a restart
    snapshot: Snapshot
    day: DayState  # the state, of which readers use only the plain tables
    answer: Mapping[str, Any]

    @cached_property
    def encoded_answer(self) -> bytes:
        return encoded(self.answer)

    @cached_property
    def state(self) -> bytes:
        """The JSON for `/api/state`, without its braces and without `time`, which each request adds."""
        snapshot = self.snapshot
        routes = {
            name: [each.model_dump(exclude_none=True) for each in route] for name, route in snapshot.routes.items()
        }
        lasting = {name: value for name, value in self.answer.items() if name not in ("time", "changed")}
        return encoded(lasting | {"answered": snapshot.time, "routes": routes, "open": sorted(snapshot.open)})[1:-1]


class Bulletin:
    def __init__(self) -> None:
        self.board, self.board_number = b"", 0
        self.fault = ""  # why the last line could not be answered
        self.news: deque[Event] = deque(maxlen=MOST_NEWS)
        self.by_people: deque[Event] = deque(maxlen=MOST_BY_PEOPLE)
        self.is_closed = False
        self.listeners: list[Callable[[], None]] = []
        # The moment and the messages are replaced together, so that no reader sees one without the other.
        self._latest: tuple[Moment, tuple[Message, ...]] | None = None
        self._number = time.time_ns() // 1_000_000

    @property
    def moment(self) -> Moment:
        assert self._latest
        return self._latest[0]

    def remember(self, events: Sequence[Event]) -> None:
        self.news.extend(event for event in events if event.event != "at")
        self.by_people.extend(event for event in events if (event.id or "").startswith(BY_A_PERSON))

    def post(self, snapshot: Snapshot, day: DayState, answer: Mapping[str, Any], events: Sequence[Event]) -> None:
        self._number += 1
        self.remember(events)
        message = Message(self._number, encoded({**answer, "events": _as_data(events)}))
        kept = min(MOST_KEPT, MOST_KEPT_BYTES // len(message.data) + 1)
        messages = (*(self._latest[1] if self._latest else ()), message)[-kept:]
        self._latest, self.fault = (Moment(self._number, snapshot, day, answer), messages), ""
        self.notify()

    def post_board(self, board: bytes) -> None:
        self.board = board
        self.board_number += 1
        self.notify()

    def close(self) -> None:
        """Ends all streams."""
        self.is_closed = True
        self.notify()

    def notify(self) -> None:
        for listener in [*self.listeners]:
            listener()

    def after(self, number: int | None) -> Sequence[Message]:
        """Returns the messages after this number.

        For None, or a number that is not kept, it gives the present state.
        """
        assert self._latest
        moment, messages = self._latest
        if number is not None and messages[0].number - 1 <= number <= messages[-1].number:
            return messages[number - messages[0].number + 1 :]
        missed = [] if number is None else [*self.news]
        return [Message(moment.number, encoded({**moment.answer, "changed": [], "events": _as_data(missed)}))]


def _as_data(events: Sequence[Event]) -> list[dict[str, Any]]:
    return [event.model_dump(mode="json", exclude_none=True) for event in events]
