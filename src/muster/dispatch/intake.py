"""Puts the events of one line into the ledger, and says why those that do not count are rejected."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from muster.arithmetic import is_late
from muster.dispatch.clock import Clock, Timekeeper
from muster.dispatch.deciders.outlook import Decider
from muster.dispatch.promises import Promises
from muster.files.errors import InputError, brief
from muster.problems.reading.event_reader import EventReader
from muster.problems.scenario import MAX_TASKS
from muster.problems.schedule.day.events import Event, Source, with_its_turn
from muster.problems.schedule.day.ledger import Ledger
from muster.problems.schedule.day.state import DayState, Premature
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask

MAY_YET_COUNT = ". It counts only if a report of an earlier time makes it true"


class _Taken(NamedTuple):
    number: int  # the event's index in its line
    event: Event
    is_timed: bool  # whether it has a time of its own, and not just its line's


class Sent(NamedTuple):
    """An event that is answered together with the events of other lines."""

    record: Any
    time: float  # the time of its own line
    number: int  # its index in that line


class Context(NamedTuple):
    """What is needed to read and check an event."""

    reader: EventReader
    timekeeper: Timekeeper
    decider: Decider
    promises: Promises


class Intake:
    """Takes in the events of one line.

    An event with a time of its own that cannot be true yet is kept `waiting`, since its cause may be on its way.
    """

    def __init__(self, ledger: Ledger, context: Context, clock: Clock, line_time: float | None) -> None:
        self.ledger, self.context, self.clock, self.line_time = ledger, context, clock, line_time
        self.taken: list[_Taken] = []
        self.faults: dict[int, str] = {}
        self.waiting: list[Event] = []

    @property
    def events(self) -> list[Event]:
        """The events that have been put into the ledger."""
        return [each.event for each in self.taken]

    @property
    def now(self) -> float:
        return max([self.clock.time, *(each.time for each in self.events)])

    def take(self, records: Sequence[Any]) -> DayState:
        """Puts the events that count into the ledger, and returns the state of the day after them."""
        moments: dict[float, list[Event]] = {}
        for index, record in enumerate(records):
            try:
                self._take(index, record, moments)
            except InputError as error:
                self.faults[index] = str(error)
        day = self.ledger.state_at(self.now)
        while self._reject_some(day):
            day = self.ledger.state_at(self.now)
        return day

    def _take(self, index: int, record: Any, moments: dict[float, list[Event]]) -> None:
        line_time = self.clock.time if self.line_time is None else self.line_time
        record, line_time, number = record if isinstance(record, Sent) else (record, line_time, index)
        is_timed = isinstance(record, Event) or (isinstance(record, Mapping) and record.get("time") is not None)
        event = self._read(record, f"event {number + 1}", line_time)
        if event.id and (namesake := self.ledger.named(event.id)):
            self._require_a_repeat(event, namesake, is_timed)
            return
        if event.time not in moments:
            moments[event.time] = self.ledger.events_at(event.time)
        earlier = [
            each
            for each in moments[event.time]
            if (each.task_name, each.robot) == (event.task_name, event.robot) or each.robots
        ]
        if event.time >= self.clock.time:
            event = with_its_turn(event, earlier, is_the_newest=not is_timed)
        about, key = event.about, event.key
        if not any(each.about == about and each.key == key and not each.inferred for each in earlier):
            moments[event.time].append(event)
            self.taken.append(_Taken(index, event, is_timed))
            self.ledger.add([event])

    def _read(self, record: Any, place: str, line_time: float) -> Event:
        reader, timekeeper, decider, promises = self.context
        event = reader.event(record, place, line_time, line_time)
        timekeeper.require_plausible(self.clock, event.time, place)
        if event.event == "clock":
            raise InputError(f"{place}: only the dispatcher writes `clock`; a line's `time` corrects its clock")
        if self.line_time is not None and is_late(event.time, self.clock.time):
            raise InputError(f"{event.describe(timekeeper.units)}: that is later than its line's `time`")
        stamps: dict[str, Any] = {"heard": max(self.clock.time, event.time), "era": self.ledger.corrections.era}
        stamps["time"] = event.time if self.line_time is None else min(event.time, self.clock.time)
        if task := reader.probe_for(event):
            decider.require_fit(reader.scenario.with_tasks([task.model_copy(update={"after": ()})]))
        if isinstance(event.task, ScheduleTask):
            stamps["task"] = event.task.as_it_is_known()
        if isinstance(event.robot, ScheduleRobot):
            decider.require_fit(reader.scenario.model_copy(update={"robots": (event.robot,)}))
            stamps["robot"] = event.robot.model_copy(update={"outages": ()})
        if event.event in ("started", "finished") and event.task:
            team = tuple(promises.team_of(str(event.task)))
            stamps["planned"] = team if set(event.team) < set(team) else ()
        event = event.model_copy(update=stamps)
        event._source = Source()  # its place in this line would mislead in a later line's errors
        return event

    def _require_a_repeat(self, event: Event, namesake: Event, is_timed: bool) -> None:
        if event.content != namesake.content or (is_timed and event.time != namesake.time):
            other = namesake.describe(self.context.timekeeper.units)
            raise InputError(
                f"its `id` is that of another event: {other}. To correct that, `undo` it, and use a new `id`"
            )

    def _reject_some(self, day: DayState) -> bool:
        """Sorts the events that the day has set aside into waiting and rejected. Returns whether it removed any."""
        errors = {(each.event.key, each.event.inferred): each.error for each in day.set_aside}
        dropped, self.waiting = list[_Taken](), []
        for taken in self.taken if errors else ():
            index, event, is_timed = taken
            if (error := errors.get((event.key, event.inferred))) is None:
                self.faults.pop(index, None)
            elif isinstance(error, Premature) and is_timed and event.time <= self.clock.time:
                self.waiting.append(event)
                self.faults |= {index: f"{error}{MAY_YET_COUNT}"} if event.time == self.clock.time else {}
            else:
                dropped.append(taken)
                self.faults |= {} if _is_resent(event, day) else {index: str(error)}
        dropped = dropped or self._beyond_the_limit(day)
        self.ledger.remove(each.event for each in dropped)
        self.taken = [each for each in self.taken if all(each is not other for other in dropped)]
        return bool(dropped)

    def _beyond_the_limit(self, day: DayState) -> list[_Taken]:
        excess = len(day.open) - MAX_TASKS
        added = (
            [each for each in self.taken if isinstance(each.event.task, ScheduleTask)][-excess:] if excess > 0 else []
        )
        self.faults |= {
            each.number: f"there would be more than the limit of {MAX_TASKS:,} open tasks" for each in added
        }
        return added

    def rejections(self, records: Sequence[Any]) -> list[dict[str, Any]]:
        faults = sorted(self.faults.items())
        return [{"index": index, "event": _echo(records[index]), "reason": reason} for index, reason in faults]


def _is_resent(event: Event, day: DayState) -> bool:
    """Whether this start or finish repeats one of a finished task. Without a `time`, each repeat gets a new one."""
    work = day.work.get(event.task_name or "")
    return event.event in ("started", "finished") and bool(work and work.is_done and set(event.team) <= set(work.team))


def _echo(record: Any) -> Any:
    """Returns enough of a rejected event for its sender to recognise it."""
    record = record.record if isinstance(record, Sent) else record
    if not isinstance(record, Mapping):
        return record.event if isinstance(record, Event) else brief(record)
    named = {key: record.get(key) for key in ("event", "id", "task", "robot")}
    named |= {key: value.get("name") for key, value in named.items() if isinstance(value, dict)}
    return {key: value if isinstance(value, str) else brief(value) for key, value in named.items() if value is not None}
