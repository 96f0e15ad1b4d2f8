"""The fleet of `muster simulate`, as one more sender of lines. It keeps pace with the service's clock."""

import secrets
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from muster.problems.schedule.day.diary import TaskRecord, record_of
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.service.desk import Desk
from muster.simulation import overruling
from muster.simulation.fleet import Fleet
from muster.simulation.misbehaviour import Misbehaviour
from muster.simulation.rehearsal import READING_EVERY

PAUSE = 0.05  # seconds between two looks at the clock
MOST_LAG = 1.0  # the most seconds that the clock may run ahead of the fleet, if the dispatcher is slow


class SimulatedFleet:
    def __init__(self, desk: Desk, misbehaviour: Misbehaviour) -> None:
        self.desk, self.fleet = desk, Fleet(desk.dispatcher.scenario, misbehaviour)
        self.every = READING_EVERY * self.fleet.future.typical
        # The desk could otherwise see a window close just before the fleet gets to that moment.
        desk.asks_by_itself = False
        self.prefix = f"fleet/{secrets.token_hex(3)}/"  # its ids must differ from those of an earlier run
        self._overruled: deque[tuple[Sequence[Event], DayState, float]] = deque()
        self._held_out: set[str] = set()  # the robots that people have taken out of service
        self._next_reading, self._obeyed = 0.0, 0
        self._is_closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="fleet", daemon=True)

    def start(self) -> None:
        self.desk.do(self._catch_up).result()
        self._thread.start()

    def close(self) -> None:
        self._is_closing.set()
        if self._thread.is_alive():
            self._thread.join()

    def _catch_up(self) -> None:
        """Puts the fleet into the state of the dispatcher's day, which may have been resumed from a journal."""
        dispatcher, fleet, day = self.desk.dispatcher, self.fleet, self.desk.dispatcher.day
        fleet.now = dispatcher.time
        # The dispatcher lets the scenario's hidden tasks come in by itself.
        fleet.future_events = [each for each in fleet.future_events if each.time > fleet.now and "robot" in each.event]
        for record in sorted(dispatcher.diary().tasks.values(), key=lambda record: record.start or 0.0):
            self._adopt(record)
        for name, robot in fleet.robots.items():
            track, holds = day.tracks[name], next((order.holds for order in reversed(day.tracks[name].orders)), ())
            while len(robot.shifts) > 1 + len(track.later_shifts):
                robot.begin_next_shift()
            overruling.put(
                robot, day.atlas.place(holds[0], "") if holds else track.place, day.charge_at(track, fleet.now)
            )
            overruling.load(robot, track.cargo.picked, track.cargo.stock)
            self._held_out |= {name} if track.back_at > fleet.now else set()
        self.desk.observers.append(self._hear)

    def _hear(self, events: Sequence[Event]) -> None:
        if others := [event for event in events if not (event.id or "").startswith(self.prefix)]:
            undone = {event.of for event in others if event.of}
            others += [event for event in [*self.desk.bulletin.news] if event.id in undone] if undone else []
            self._overruled.append((others, self.desk.dispatcher.day, self.desk.dispatcher.time))

    def _run(self) -> None:
        fleet, desk, asked_at = self.fleet, self.desk, 0.0
        while not self._is_closing.is_set():
            self._follow()
            if not (reports := self._go_on_until(desk.now())) and time.monotonic() < asked_at + desk.pause:
                time.sleep(PAUSE)
                continue
            asked_at = time.monotonic()
            with suppress(OSError):  # the board shows the fault
                desk.send([each | {"id": self.prefix + each["id"]} for each in reports], fleet.now).result()
            desk.clock.set(min(desk.clock.now(), fleet.now + MOST_LAG * desk.clock.rate))

    def _follow(self) -> None:
        """Applies to the fleet what people have recorded, and then the newest orders."""
        moment = self.desk.bulletin.moment
        while self._overruled:
            self._be_overruled(*self._overruled.popleft())
        if moment.number != self._obeyed:
            for name in self._held_out:
                self.fleet.robots[name].is_out = moment.snapshot.robots[name].status == "out"
            self._held_out = {name for name in self._held_out if self.fleet.robots[name].is_out}
            self.fleet.obey(moment.answer)
            self._obeyed = moment.number

    def _go_on_until(self, until: float) -> list[dict[str, Any]]:
        """Runs the fleet, and returns its reports.

        On lanes it stops at the first, since robots need an answer to go on.
        """
        fleet = self.fleet
        while True:
            fleet.go_on_until(max(min(fleet.next_moment(), self._next_reading, until), fleet.now))
            has_acted = fleet.act()
            if fleet.now >= self._next_reading:
                fleet.read_gauges()
                self._next_reading = fleet.now + self.every
            if fleet.now >= until or (has_acted and fleet.scenario.layout):
                return fleet.radio.receive(fleet.now)

    def _be_overruled(self, events: Sequence[Event], day: DayState, now: float) -> None:
        robots = {name for event in events for name in event.crew if name in self.fleet.robots}
        self._held_out |= robots & {str(event.robot) for event in events if event.event in ("out", "back")}
        worked_on = {event.task_name for event in events if event.event not in ("added", "edited")}
        worked_on |= {
            activity.name for name in robots & self._held_out if (activity := self.fleet.robots[name].activity)
        }
        for name in day.tasks.keys() & {*worked_on, *(event.task_name for event in events)}:
            record = record_of(day, name, now)
            # The fleet may have begun a task that was only edited, and not yet have said so.
            if name in worked_on or record.progress != "open":
                robots.update(record.team)
                self._adopt(record)
            else:
                overruling.restate(self.fleet, record.task)
        for name in robots & self.fleet.robots.keys():
            overruling.load(self.fleet.robots[name], day.tracks[name].cargo.picked, self.fleet.robots[name].stock)

    def _adopt(self, record: TaskRecord) -> None:
        overruling.restate(self.fleet, record.task)
        if record.start is None or record.finish is None:
            overruling.undo_work(self.fleet, record.task.name)
        else:
            is_done = record.progress == "done"
            overruling.put_to_work(self.fleet, record.task.name, record.team, record.start, record.finish, is_done)
