"""A schedule's dispatcher: it takes what has happened, and says what each robot should do next."""

import hashlib
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from muster.dispatch.alerts import alert_for_the_clock, alerts_of
from muster.dispatch.clock import Clock, Timekeeper
from muster.dispatch.deciders.outlook import Decider, Decision, Outlook, Situation
from muster.dispatch.hidden_future import without_its_future
from muster.dispatch.intake import Context, Intake
from muster.dispatch.journal import Journal
from muster.dispatch.promises import Promises
from muster.dispatch.snapshot import Alert, FleetStatus, Snapshot, views_of
from muster.files.errors import InputError, brief, unknown
from muster.problems.reading.event_reader import EventReader
from muster.problems.schedule.day.archive import lapsed_tasks
from muster.problems.schedule.day.corrections import Record, effective_records
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.ledger import CHAPTER_SIZE, Ledger
from muster.problems.schedule.day.orders import Order, Stop
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.stored_plans import blank_day, records_of
from muster.problems.schedule.differences import tolerance_of
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario

KEYS = ("id", "time", "events")
RESTART_BATCH = 2000  # the most records that a restart reads at once
MOST_WAITING = 100  # the most waiting events that are watched, to be written to the log once they count


@dataclass(frozen=True)
class _Carryover:
    """What the dispatcher carries from one line to the next, apart from the ledger."""

    clock: Clock
    outlook: Outlook
    promises: Promises
    waiting: Sequence[Event] = ()
    unsaved: Sequence[Record] = field(default=(), repr=False)  # the starting plan's records, until they are saved


class DayDispatcher:
    """The dispatcher of a schedule, which takes events and answers with each robot's next stop.

    Call `update` whenever something has happened, and every so often in between. Several threads may share it. As a
    context manager, it closes its log at the end.

    Attributes:
        scenario: The scenario with which the day began.
    """

    def __init__(
        self, scenario: ScheduleScenario, decider: Decider, start: SchedulePlan | None = None, log: Path | None = None
    ) -> None:
        plan = start or SchedulePlan(routes={})
        self.scenario, self._decider, self._lock = scenario, decider, threading.RLock()
        self.told: Mapping[str, float] = {}  # the starts that customers have been promised, which it tries to keep
        self.fleet_status = FleetStatus()  # a link to real robots replaces it, from its own thread
        self.day: DayState  # the state after the last line
        self.last_events: Sequence[Event] = ()  # the events that came to count with the last line
        self._reader, self._timekeeper = EventReader(scenario), Timekeeper(scenario)
        self._tolerance = tolerance_of(scenario, plan) if self._timekeeper.units.has_clock else None
        known, arrivals = without_its_future(scenario, scenario.first_available)
        self._ledger = Ledger(blank_day(known, plan, knows_its_routes=True), is_live=True, chapter_size=CHAPTER_SIZE)
        self._ledger.add(arrivals)
        inherited = [*map(_as_inherited, records_of(known, plan))] if start else []
        outlook = Outlook(plan.routes, since=plan.now or 0.0)
        self._carryover = _Carryover(Clock(plan.now or 0.0), outlook, Promises.of(plan), unsaved=inherited)
        self._digests = {"scenario": _digest(scenario), "start": start and _digest(start)} if log else {}
        self._journal, self._is_closed = None if log is None else Journal(log, scenario), False
        try:
            self._resume()
        except BaseException:
            self.close()
            raise

    @property
    def time(self) -> float:
        """The time of the last answer, in the scenario's unit of time."""
        return self._snapshot.time

    def snapshot(self) -> Snapshot:
        """Returns the day as it was after the last line.

        The snapshot never changes, and this call does not wait for a line that is being answered.
        """
        return self._snapshot

    def update(self, time: Any = None, events: Iterable[Mapping[str, Any] | Event] = ()) -> dict[str, Any]:
        """Takes what has happened since the last call, and returns each robot's next stop.

        If it raises, as on a full disk, nothing has changed, and the same call can be made again.

        Args:
            time: The present time, as a number in the scenario's unit or as a clock time such as "8:15". Without it,
                the clock moves on only as far as the latest event.
            events: The events, as dicts or as `Event` objects. An event without a `time` has that of the call.

        Returns:
            A dict with `time`, `next`, `changed`, `unassigned`, `robots` and `alerts`. If some events do not count, it
            also lists them under `rejected`.
        """
        records = list(events)
        with self._lock:
            clock, correction = self._carryover.clock, None
            given = None if time is None else self._reader.time(time, "the line", clock.time)
            if given is not None:
                self._timekeeper.require_plausible(clock, given, "the line")
                clock, correction = self._timekeeper.after_a_line(clock, given)
            return self._take(Intake(self._ledger, self._context, clock, given), records, correction)

    def answer(self, line: Mapping[str, Any]) -> dict[str, Any]:
        """Does the same as `update`, for a dict with `time` and `events`, which is a line of `muster dispatch`."""
        if strays := [key for key in line if key not in KEYS]:
            raise InputError(f"the line has an {unknown('key', str(strays[0]), KEYS)}")
        events = [] if line.get("events") is None else line["events"]
        if not isinstance(events, list):
            raise InputError(f"the line: events: found {brief(events)}; expected a list")
        return self.update(line.get("time"), events)

    def close(self) -> None:
        """Closes the log, so that another dispatcher can go on from it. Without a log, it does nothing."""
        with self._lock:
            self._is_closed = True
            if self._journal:
                self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _context(self) -> Context:
        return Context(self._reader, self._timekeeper, self._decider, self._carryover.promises)

    def _take(self, intake: Intake, records: Sequence[Any], correction: Event | None) -> dict[str, Any]:
        """Answers a line. If that fails, it takes all of the line's records out of the ledger again."""
        if self._is_closed and self._journal:
            raise InputError(f"{self._journal.path}: this dispatcher is closed")
        others: list[Record] = []
        try:
            return self._answer(intake, records, correction, others)
        except BaseException:
            self._ledger.remove(reversed([*others, *intake.events]))
            raise

    def _outlook_to_go_on_from(self, outlook: Outlook, events: Sequence[Event]) -> Outlook:
        """Returns the outlook from which the decider starts. A subclass may choose another than the last."""
        return outlook

    def _answer(
        self, intake: Intake, records: Sequence[Any], correction: Event | None, added: list[Record]
    ) -> dict[str, Any]:
        """Appends to `added` all that it puts into the ledger besides the intake's events, for `_take` to undo."""
        carryover, void = self._carryover, list[Event]()
        if correction:
            correction, void = self._correct_the_clock(correction, added)
            carryover = replace(carryover, outlook=carryover.outlook.forgotten())
        day = intake.take(records)
        now = intake.now
        lapsed = lapsed_tasks(day, now, self.fleet_status.withheld)
        has_news = bool(correction) or any(event.event != "at" for event in intake.events)
        last = self._outlook_to_go_on_from(carryover.outlook, intake.events)
        decision = self._decider.decide(Situation.of(day, now, lapsed, last, has_news, self.told))
        orders = _new_orders(day, decision, now, self._ledger.corrections.era)
        tolerance = decision.outlook.typical_trip if self._tolerance is None else self._tolerance
        promises, changes = carryover.promises.after(
            decision.outlook.as_a_plan(), lambda task: self._ledger.has_begun(day, task), tolerance
        )
        clock_alerts = [alert_for_the_clock(day, correction, void)] if correction else []
        snapshot = self._snapshot_of(day, now, decision, lapsed, clock_alerts)

        set_aside = {each.event.key for each in day.set_aside}
        set_aside |= {each.key for each in carryover.waiting if self._ledger.corrections.is_void(each)}
        counted = [each for each in (*carryover.waiting, *intake.events) if not (set_aside and each.key in set_aside)]
        waiting = [each for each in (*carryover.waiting, *intake.waiting) if each.key in set_aside][-MOST_WAITING:]
        after = _Carryover(intake.clock._replace(time=now), decision.outlook, promises, waiting)
        self._ledger.add(orders)
        added += orders
        if self._journal:
            companions = [*carryover.unsaved, *intake.waiting, *orders]
            self._journal.write([*filter(None, [correction]), *counted], companions, self._note(after))
        self._carryover, self._snapshot, self._reader.scenario = after, snapshot, day.scenario
        self.day, self.last_events = day, [*filter(None, [correction]), *counted]

        answer = snapshot.as_an_answer()
        head = {name: answer.pop(name) for name in ("time", "next")}
        rejected = {"rejected": intake.rejections(records)} if intake.faults else {}
        return head | {"changed": [change.model_dump(mode="json") for change in changes]} | answer | rejected

    def _correct_the_clock(self, correction: Event, added: list[Record]) -> tuple[Event, list[Event]]:
        """Adds a correction of the clock to the ledger. Returns it as stored, with the events that it voids."""
        ledger = self._ledger
        since = correction.time if correction.until is not None else -1.0
        counted = [
            each for each in ledger.events_after(since) if correction.until or each.era == ledger.corrections.era
        ]
        correction = correction.model_copy(update={"era": ledger.corrections.era, "heard": correction.time})
        ledger.add([correction])
        added.append(correction)
        return correction, counted

    def _snapshot_of(
        self, day: DayState, now: float, decision: Decision, lapsed: Mapping[str, str], alerts: Sequence[Alert] = ()
    ) -> Snapshot:
        return Snapshot(
            time=now,
            robots=views_of(day, now, self.fleet_status.conditions),
            next=decision.stops,
            routes=decision.outlook.routes,
            open=frozenset(day.open),
            unassigned={**lapsed, **decision.outlook.unassigned},
            alerts=(*alerts, *self.fleet_status.alerts, *decision.alerts, *alerts_of(day, now, self._ledger)),
        )

    def _note(self, carryover: _Carryover) -> dict[str, Any]:
        clock = {"time": carryover.clock.time, "set back from": carryover.clock.set_back_from}
        return clock | {"digests": self._digests, "told": carryover.promises} | carryover.outlook.as_data()

    def _resume(self) -> None:
        """Restores the day from the journal, if any. A crash may have come between its last events and its note."""
        journal, carryover = self._journal, self._carryover
        note = journal.note if journal else None
        digests = note.get("digests", {}) if note else {}
        has_a_new_plan = bool(digests and self._digests["start"] and digests["start"] != self._digests["start"])
        if note and not has_a_new_plan:
            self._digests["start"] = digests.get("start", self._digests["start"])
            carryover = replace(carryover, unsaved=() if digests else carryover.unsaved)
            if journal and journal.is_as_it_was_left:
                carryover = replace(carryover, outlook=Outlook.from_data(note), promises=Promises(*note["told"]))
        self._ledger.add(carryover.unsaved)
        last_event = self._replay(journal, digests.get("scenario") == self._digests["scenario"]) if journal else 0.0
        clock = Clock(max(carryover.clock.time, last_event))
        if note and journal and journal.is_as_it_was_left and note["time"] >= clock.time:
            clock = Clock(note["time"], note.get("set back from"))
        day = self.day = self._ledger.state_at(clock.time)
        waiting = [each.event for each in day.set_aside if journal and journal.lacks(each.event)]
        waiting += filter(self._ledger.corrections.is_void, journal.kept_out.values() if journal else ())
        self._carryover, self._reader.scenario = (
            replace(carryover, clock=clock, waiting=waiting[-MOST_WAITING:]),
            day.scenario,
        )
        stops = {name: _stop_in_force(day, name) for name, track in day.tracks.items() if track.robot}
        self._snapshot = self._snapshot_of(
            day, clock.time, Decision(carryover.outlook, stops), lapsed_tasks(day, clock.time)
        )

    def _replay(self, journal: Journal, is_checked: bool) -> float:
        """Puts the journal's records into the ledger, and returns the time of the last event that counts."""
        records, latest = journal.records(self._reader, is_checked), dict[int, Event]()
        while batch := list(islice(records, RESTART_BATCH)):
            self._ledger.add(batch)
            for event in (each for each in batch if isinstance(each, Event) and not each.inferred):
                latest[event.era] = max(latest.get(event.era, event), event, key=lambda each: each.time)
            self._reader.scenario = self._ledger.settled_at(batch[-1].time).scenario
        return max(
            (each.time for each in effective_records([*latest.values(), *self._ledger.corrections.events])), default=0.0
        )


def _as_inherited(record: Record) -> Record:
    """Clears `heard` on an event of the starting plan, so that the journal does not take it for a waiting report."""
    return record.model_copy(update={"heard": None}) if isinstance(record, Event) else record


def _digest(model: ScheduleScenario | SchedulePlan) -> str:
    return hashlib.sha256(model.model_dump_json().encode()).hexdigest()[:16]


def _stop_in_force(day: DayState, robot: str) -> Stop | None:
    track = day.tracks[robot]
    stop, holds = (track.orders[-1].stop_for(track), track.orders[-1].holds) if track.orders else (None, ())
    return stop.model_copy(update={"path": holds[1:], "released": len(holds) - 1}) if stop and holds else stop


def _new_orders(day: DayState, decision: Decision, now: float, era: int) -> list[Order]:
    """Returns the orders to record, without those that are already in force. Of a path, they keep the released part."""
    orders = []
    for name, told in decision.stops.items():
        last, holds = next(reversed(day.tracks[name].orders), None), decision.holds.get(name, ())
        stop = told.model_copy(update={"path": None, "released": None}) if told and holds else told
        is_in_force = last and last.is_live and (last.next is None or _stop_in_force(day, name))
        if not (last and is_in_force and last.holds == holds and _means_the_same(last.next, stop, now)):
            orders.append(Order(time=now, robot=name, next=stop, holds=holds, era=era))
    return orders


def _means_the_same(old: Stop | None, new: Stop | None, now: float) -> bool:
    """Whether two stops send a robot the same way. The expected start of a task makes no difference to that."""
    if old is None or new is None:
        return old is new
    has_left = old.leave <= now and new.leave <= now
    differences = {
        "leave": old.leave if has_left else new.leave,
        "start": new.start if new.finish or new.break_ else old.start,
    }
    return new.model_copy(update=differences) == old
