"""One thread joins the broker to the desk. It never waits for the dispatcher, so robots drive on during a search."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from muster.dispatch.snapshot import Alert, FleetStatus
from muster.dispatch.traffic.control import TrafficControl
from muster.dispatch.traffic.courses import Course
from muster.dispatch.traffic.signals import Signals
from muster.files.errors import first_few
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.progress import notice_once
from muster.service.desk import Desk
from muster.service.vda5050.broker import Broker, Message
from muster.service.vda5050.jobs import Jobs
from muster.service.vda5050.memory import MemoryFile
from muster.service.vda5050.outages import Outages
from muster.service.vda5050.receiving import Receiver
from muster.service.vda5050.reports import PREFIX, Reports
from muster.service.vda5050.sending import ORDER, Sender
from muster.service.vda5050.site import Site
from muster.service.vda5050.starting import HEAD_START, JobStarter
from muster.service.vda5050.vehicle import Vehicle, VehicleRecord

TICK = 0.05  # seconds between two looks at the clock, when nothing comes
ROLL_CALL = 3.0  # the most seconds that the fleet waits at the start until every robot has been heard
# The seconds on the service's clock between two lines. A robot gets its path only shortly before it is to leave.
ASKS_EVERY = 1.0
STATUS_EVERY = 0.1  # seconds between two updates of the robots' conditions and alerts
MOST_WAITING = 10_000  # the most unread messages that are kept


class Link:
    def __init__(self, desk: Desk, traffic: TrafficControl, site: Site, broker: Broker, log: Path) -> None:
        """Make the link before the desk opens, and start it afterwards."""
        self.desk, self.site, self.broker = desk, site, broker
        self.file = MemoryFile(log)
        self.memory = memory = self.file.read(desk.dispatcher.is_new)
        self.signals = Signals(memory.courses)
        traffic.hand_over_to(self.signals, HEAD_START * desk.clock.rate)
        self.vehicles: dict[str, Vehicle] = {}
        self.senders: dict[str, Sender] = {}
        self.reports = Reports(desk, memory.unanswered)
        self.jobs = Jobs(memory.jobs, self.vehicles, self.reports, memory.failures)
        self.starter = JobStarter(self.jobs, site)
        self.outages = Outages(self.reports, self.jobs)
        self.receiver = Receiver(self.vehicles, self.reports)
        self._messages = deque[Message](maxlen=MOST_WAITING)
        self._callbacks = deque[Callable[[], None]]()  # the work that other threads have handed to this one
        self._wanted, self._is_closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._roll_call_ends, self._status_due = 0.0, 0.0
        desk.board.has_customers = False
        desk.pause = max(ASKS_EVERY / desk.clock.speed, STATUS_EVERY)
        desk.dispatcher.fleet_status = FleetStatus(withheld=self._withheld)
        broker.on_message = self._receive
        self.signals.on_adoption = self._wanted.set

    def start(self) -> None:
        self.desk.clock.set(max(self.desk.now(), self.memory.time))
        for event in [*self.desk.bulletin.news]:
            if _is_by_a_person(event):
                self.outages.note_an_event(event)
        self.desk.observers.append(self._observe)
        self._roll_call_ends = time.monotonic() + ROLL_CALL
        self._thread.start()

    def close(self) -> None:
        """Stops the thread. The robots drive to the ends of their bases, and stop there."""
        self._is_closing = True
        self._wanted.set()
        if self._thread.is_alive():
            self._thread.join()

    def pause(self, robot: str | None, should_pause: bool) -> None:
        """Pauses or resumes one robot, or all for None. A robot that is out of reach is told as soon as it is back."""

        def note() -> None:
            self.memory.are_all_paused = should_pause and (robot is None or self.memory.are_all_paused)
            for vehicle in self.vehicles.values():
                if robot in (None, vehicle.name):
                    vehicle.record.should_pause = should_pause
                    self.senders[vehicle.name].start_anew()

        self._do(note)

    def try_again(self, task: str) -> None:
        def note() -> None:
            self.jobs.forget(task)
            self.memory.failures.reset(task)

        self._do(note)

    def _do(self, callback: Callable[[], None]) -> None:
        self._callbacks.append(callback)
        self._wanted.set()

    def _receive(self, message: Message) -> None:
        self._messages.append(message)
        self._wanted.set()

    def _observe(self, events: Sequence[Event]) -> None:
        for event in filter(_is_by_a_person, events):
            self._do(partial(self._obey, event))

    def _obey(self, event: Event) -> None:
        self.jobs.note_an_event(event)
        self.outages.note_an_event(event)
        if event.task_name:
            self.memory.failures.reset(event.task_name)
        if vehicle := self.vehicles.get(event.robot_name or ""):
            if event.event == "back":
                vehicle.record.fault, vehicle.refusals = "", 0
                self.senders[vehicle.name].start_anew()
            elif event.event == "at" and event.position is not None and vehicle.is_lost:
                vehicle.place_by_hand(str(event.position), event.id)
        for each in self.vehicles.values() if event.of else ():
            each.undo_placing(str(event.of))
        self.reports.ask_for_a_line()

    def _run(self) -> None:
        while not self._is_closing:
            self._wanted.wait(TICK)
            self._wanted.clear()
            try:
                self._take_a_turn(time.monotonic())
            except Exception as error:
                notice_once(f"error: no orders can go out: {error!r}")
                self.desk.bulletin.fault = f"No orders can go out: {error}"
                self.desk.bulletin.notify()
                time.sleep(TICK)

    def _take_a_turn(self, seconds: float) -> None:
        """Runs one round of the loop. Whatever a message or an event rests on is saved before that goes out."""
        self.reports.take_the_answer(seconds)
        day = self.desk.bulletin.moment.day
        with self.signals.lock:
            self._take_in(day, seconds)
            now = self.desk.now()
            self.jobs.follow(day, now)
            if seconds > self._roll_call_ends or all(vehicle.state for vehicle in self.vehicles.values()):
                self._roll_call_ends = 0.0
                self._direct(day, now, seconds)
            outgoing = [
                message
                for name, sender in self.senders.items()
                for message in sender.due_messages([*self.jobs.instant_actions(self.vehicles[name], now)], seconds)
            ]
            self.reports.has_changed |= any(message.topic == ORDER for message in outgoing)
            if self.reports.has_changed:
                self.memory.time, self.memory.courses = now, dict(self.signals.read().courses)
        if self.reports.has_changed:
            self.file.write(self.memory)
            self.reports.has_changed = False
        for message in outgoing:
            self.broker.publish(message)
        self._post_the_status(seconds)
        if answer := self.reports.send(seconds):
            answer.add_done_callback(lambda _: self._wanted.set())

    def _take_in(self, day: DayState, seconds: float) -> None:
        for name in [name for name in self.vehicles if not (name in day.tracks and self.signals.knows(name))]:
            del self.vehicles[name], self.senders[name]  # its `added` has been undone
            if outage := self.memory.vehicles.pop(name).reported_out:
                self.reports.add("undo", self.desk.now(), of=outage)
        for robot in day.scenario.robots:
            if robot.name not in self.vehicles and self.signals.knows(robot.name):
                record = self.memory.vehicles.setdefault(
                    robot.name, VehicleRecord(should_pause=self.memory.are_all_paused or None)
                )
                self.vehicles[robot.name] = Vehicle(robot, record, self.site, self.signals)
                self.senders[robot.name] = Sender(self.vehicles[robot.name])
        for _ in range(len(self._callbacks)):
            self._callbacks.popleft()()
            self.reports.has_changed = True
        for _ in range(len(self._messages)):
            self.receiver.hear(self._messages.popleft(), seconds)

    def _direct(self, day: DayState, now: float, seconds: float) -> None:
        for vehicle in self.vehicles.values():
            vehicle.notice_silence(seconds)
            vehicle.give_up_on_a_refused_order(seconds)
            self.outages.report(vehicle, day, now)
        self.starter.begin(day, now)
        free = {name for name, vehicle in self.vehicles.items() if self._is_free_to_drive(vehicle)}
        self.signals.release(lambda course: course.name in free and self._is_ready(course, day, now))
        for name in free:
            self.vehicles[name].drive()

    def _is_free_to_drive(self, vehicle: Vehicle) -> bool:
        is_busy = vehicle.is_charging or vehicle.follows_a_stray_order or self.jobs.of(vehicle.name)
        return vehicle.takes_orders and not is_busy

    def _is_ready(self, course: Course, day: DayState, now: float) -> bool:
        """A robot that has finished its task has its path already, and need not wait for the next line."""
        if day.tracks[course.name].work:
            return "finished" in self.reports.about(course.name) and course.ready < math.inf
        return course.ready <= now

    @property
    def _withheld(self) -> dict[str, str]:
        return self.memory.failures.withheld | self.jobs.withheld

    def _post_the_status(self, seconds: float) -> None:
        dispatcher, withheld = self.desk.dispatcher, self._withheld
        if seconds < self._status_due and withheld == dispatcher.fleet_status.withheld:
            return
        self._status_due = seconds + STATUS_EVERY
        conditions = {name: vehicle.condition for name, vehicle in self.vehicles.items()}
        status = FleetStatus(conditions, tuple(self._alerts(seconds, withheld)), withheld)
        if status != dispatcher.fleet_status:
            dispatcher.fleet_status = status
            self.reports.ask_for_a_line()

    def _alerts(self, seconds: float, withheld: dict[str, str]) -> Iterator[Alert]:
        if self.broker.trouble:
            message = f"The broker at {self.broker.name} {self.broker.trouble}. No robot gets further than its base."
            yield Alert(kind="broker", subject="broker", message=message)
        for name, vehicle in self.vehicles.items():
            if vehicle.trouble and not self._roll_call_ends:
                advice = " Put that right, and bring it back into service." if vehicle.record.fault else ""
                yield Alert(kind="robot", subject=name, message=f"{name!r} {vehicle.trouble}.{advice}")
            if vehicle.is_held_up(seconds) and not self.jobs.of(name):
                yield Alert(kind="robot", subject=name, message=f"{name!r} does not move; something may be in its way.")
            for kind in sorted(self.senders[name].unheeded):
                yield Alert(kind="robot", subject=name, message=f"{name!r} does not obey `{kind}`.")
        if paused := [name for name, vehicle in self.vehicles.items() if vehicle.condition.is_paused]:
            yield Alert(kind="robot", subject=paused[0], message=f"These robots are paused: {first_few(paused)}.")
        for task, reason in withheld.items():
            yield Alert(kind="failed", subject=task, message=f"{task!r} is left out, since {reason}.")
        yield from self.memory.failures.alerts()
        yield from self.receiver.alerts(seconds)


def _is_by_a_person(event: Event) -> bool:
    """Whether the event comes from a person or another program, and not from this link."""
    return not (event.id or "").startswith(PREFIX)
