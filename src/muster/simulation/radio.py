"""Carries a fleet's reports to the dispatcher: late, twice, or never."""

import heapq
import math
from typing import Any

import numpy as np

from muster.simulation.misbehaviour import Misbehaviour

Report = dict[str, Any]
# No dispatcher could do without these, so their senders repeat them until they are heard.
ESSENTIAL = ("added", "out", "back")


class Radio:
    def __init__(self, misbehaviour: Misbehaviour, random: np.random.Generator, delay: float) -> None:
        """`delay` is the mean delay of a report that is late."""
        self.settings, self.random, self.delay = misbehaviour, random, delay
        self.sent = 0
        self._on_the_air: list[tuple[float, int, Report]] = []
        self._lost: dict[str, list[Report]] = {}  # the lost reports, by their task or else their robot
        self._unheard: set[str] = set()  # the ids of the reports, other than readings, that have not arrived

    @property
    def is_up_to_date(self) -> bool:
        """Whether the dispatcher has had every report, apart from readings."""
        return not self._unheard

    @property
    def next_arrival(self) -> float:
        return self._on_the_air[0][0] if self._on_the_air else math.inf

    @property
    def next_news(self) -> float:
        """The time at which the next report arrives that is not a reading."""
        return min((time for time, _, report in self._on_the_air if report["event"] != "at"), default=math.inf)

    def send(self, now: float, report: Report) -> None:
        self.sent += 1
        report = {"time": now, "id": f"e{self.sent}"} | report
        if report["event"] != "at":
            self._unheard.add(str(report["id"]))
        is_lost, is_late, is_repeated = self.random.random(3) < (
            self.settings.lost,
            self.settings.late,
            self.settings.repeated,
        )
        if is_lost and report["event"] not in ESSENTIAL:
            if report["event"] != "at":
                self._lost.setdefault(str(report.get("task") or report["robot"]), []).append(report)
            return
        self._put_on_the_air(now + (self._delay() if is_late or is_lost else 0.0), report)
        if is_repeated:
            self._put_on_the_air(now + self._delay(), report)

    def send_again(self, now: float, subject: str) -> None:
        """Sends the lost reports about a task or a robot again, once an answer has shown that they are missing."""
        for report in self._lost.pop(subject, ()):
            self._put_on_the_air(now, report)

    def receive(self, now: float) -> list[Report]:
        reports = []
        while self._on_the_air and self._on_the_air[0][0] <= now:
            reports.append(heapq.heappop(self._on_the_air)[2])
        self._unheard.difference_update(report["id"] for report in reports)
        if self.random.random() < self.settings.shuffled:
            reports = [reports[number] for number in self.random.permutation(len(reports))]
        return reports

    def _delay(self) -> float:
        return float(self.random.exponential(self.delay))

    def _put_on_the_air(self, time: float, report: Report) -> None:
        self.sent += 1
        heapq.heappush(self._on_the_air, (time, self.sent, report))
