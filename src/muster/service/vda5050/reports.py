"""The events for the dispatcher. They are sent again until it has them on its disk."""

from concurrent.futures import Future
from typing import Any

from muster.progress import notice_once
from muster.service.desk import Answer, Desk, Overloaded
from muster.service.vda5050.orders import fresh_id

PREFIX = "fleet/"  # the prefix of the ids of the link's events
MOST_READINGS = 5000  # the most readings that are kept while the dispatcher cannot answer
RETRY = 1.0  # seconds

Report = dict[str, Any]


class Reports:
    def __init__(self, desk: Desk, unanswered: list[Report]) -> None:
        self.desk = desk
        self.news = unanswered  # the unanswered events other than readings
        self.has_changed = False  # whether the link's memory has to be saved again
        self._readings: list[Report] = []
        # The line that awaits its answer, with the numbers of news and of readings in it.
        self._line: tuple[Future[Answer], int, int] | None = None
        self._wants_a_line = False
        self._retry_at = 0.0

    def add(self, event: str, time: float, **fields: Any) -> str:
        """Queues an event, and returns its id."""
        self.news.append({"event": event, "time": time, "id": PREFIX + fresh_id()} | fields)
        self.has_changed = True
        return self.news[-1]["id"]

    def add_a_reading(self, robot: str, **fields: Any) -> None:
        if len(self._readings) < MOST_READINGS:
            self._readings.append(
                {"event": "at", "time": self.desk.now(), "id": PREFIX + fresh_id(), "robot": robot} | fields
            )

    def ask_for_a_line(self) -> None:
        self._wants_a_line = True

    def about(self, robot: str) -> list[str]:
        """Returns the kinds of this robot's events, other than readings, that the dispatcher has not answered yet."""
        return [each["event"] for each in self.news if each.get("robot") == robot or robot in each.get("robots", ())]

    def take_the_answer(self, now: float) -> None:
        if self._line is None or not self._line[0].done():
            return
        (answer, news, readings), self._line = self._line, None
        if answer.exception():
            self._retry_at = now + RETRY
            return
        for rejection in answer.result().get("rejected", ()):
            notice_once(f"A robot's report does not count: {rejection['reason']}")
        del self.news[:news], self._readings[:readings]

    def send(self, now: float) -> Future[Answer] | None:
        """Sends what is queued, one line at a time. All that happens during a search goes into the next line."""
        if self._line or now < self._retry_at or not (self.news or self._readings or self._wants_a_line):
            return None
        try:
            answer = self.desk.send(sorted([*self._readings, *self.news], key=lambda each: each["time"]))
        except Overloaded:
            self._retry_at = now + RETRY
            return None
        self._line, self._wants_a_line = (answer, len(self.news), len(self._readings)), False
        return answer
