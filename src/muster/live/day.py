"""A schedule's dispatcher: it takes what has happened, and says what each robot should do next."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from muster.arithmetic import is_late
from muster.files.errors import InputError, brief, unknown
from muster.files.schema import LARGEST, Positive, Schema, checked
from muster.live.journal import Journal
from muster.methods.rolling.day import RollingDay
from muster.methods.rolling.deciders import REPLAN, decider_for
from muster.methods.rolling.outlook import Outlook
from muster.problems.kinds import SCHEDULE
from muster.problems.reading.loading import ScenarioLike, read_scenario
from muster.problems.reading.logs import LogReader
from muster.problems.reading.plan_files import PlanLike, load_plan
from muster.problems.scenario import MAX_TASKS
from muster.problems.schedule.differences import changes_from, tolerance_of
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.events import Event, Source, in_order
from muster.problems.schedule.orders import Orders
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Entry, Route

KEYS = ("id", "time", "events")
MOST_NOTED = 40  # of each robot's breaks and calls that nobody has reported


class _Budget(Schema):
    seconds: Positive | None = None


class LiveDay:
    """Runs a day. Call `update` whenever something has happened, and every so often in between."""

    def __init__(
        self,
        scenario: ScenarioLike,
        start: PlanLike | None = None,
        *,
        method: Any = REPLAN,
        seconds: float | None = None,
        log: str | Path | None = None,
        allow_code: bool = False,
    ) -> None:
        loaded = read_scenario(scenario, under_way=True)
        if not isinstance(loaded, ScheduleScenario):
            raise InputError(f"{loaded.name}: a live day is a schedule; a delivery fleet sends its whole state instead")
        plan = SchedulePlan(routes={}) if start is None else load_plan(start, SCHEDULE, loaded)
        assert isinstance(plan, SchedulePlan)
        self.scenario, self.time = loaded, plan.now or 0.0
        self._reader = LogReader(loaded)
        decider = decider_for(loaded, method, checked(_Budget, seconds=seconds).seconds, allow_code)
        self._day = RollingDay(loaded, plan, decider)
        self._facts = self._day.facts
        self._told = plan.teams(), plan.starts()
        self._tolerance = tolerance_of(loaded, plan) if self._facts.day.units.has_clock else None
        self._journal = None if log is None else Journal(Path(log))
        if self._journal:
            self._resume(self._journal)

    def update(self, time: Any = None, events: Iterable[Mapping[str, Any] | Event] = ()) -> dict[str, Any]:
        """Gives `time`, `next`, `changed` and `unassigned`; and `rejected`, if some of the events do not count."""
        given = None if time is None else self._reader.time(time, "the line")
        if given is not None and not 0 <= given <= LARGEST:
            raise InputError(f"the line: time: found {brief(time)}; accepted: 0 to {LARGEST:g}")
        taken, rejected = self._take(list(events), given)
        if self._journal:
            self._journal.append(taken)
        self.time = max([self.time, given or 0.0, *(event.time for event in taken)])
        answer = {
            "time": self.time,
            "next": self._day.decide(self.time),
            "changed": self._news(),
            "unassigned": self._day.lost | self._day.outlook.unassigned,
        }
        if self._journal:
            self._journal.write_note(self._note())
        return answer | ({"rejected": rejected} if rejected else {})

    def answer(self, line: Mapping[str, Any]) -> dict[str, Any]:
        """As `update`, for a line as `muster dispatch` reads it."""
        if strays := [key for key in line if key not in KEYS]:
            raise InputError(f"the line has an {unknown('key', str(strays[0]), KEYS)}")
        events = [] if line.get("events") is None else line["events"]
        if not isinstance(events, list):
            raise InputError(f"the line: events: found {brief(events)}; expected a list")
        return self.update(line.get("time"), events)

    def close(self) -> None:
        """Lets another dispatcher have the log."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self, records: Sequence[Any], time: float | None) -> tuple[list[Event], list[dict[str, Any]]]:
        """The events that count, and why the others do not."""
        read, faults, taken = {}, {}, list[Event]()
        for index, record in enumerate(records):
            try:
                read[index] = self._read(record, f"event {index + 1}", time)
            except InputError as error:
                faults[index] = str(error)
        latest = max([self.time, time or 0.0, *(event.time for event in read.values())])
        announced = {event.task_name for event in read.values() if event.event == "added"}
        taken += filter(None, map(self._facts.take, self._day.arrivals(latest, announced)))
        indices = {id(event): index for index, event in read.items()}
        for event in in_order(read.values()):
            index = indices[id(event)]
            try:
                taken += [] if self._is_resent(records[index], event) else filter(None, [self._facts.take(event)])
            except InputError as error:
                faults[index] = str(error)
        return taken, [
            {"index": index, "event": _echo(records[index]), "reason": faults[index]} for index in sorted(faults)
        ]

    def _read(self, record: Any, place: str, time: float | None) -> Event:
        event = self._reader.event(record, place, self.time if time is None else time)
        if time is not None and is_late(event.time, max(time, self.time)):
            self._facts.day.refuse(event, "that is later than its line's `time`")
        if isinstance(event.task, ScheduleTask) and len(self._facts.day.open) >= MAX_TASKS:
            self._facts.day.refuse(event, f"there would be more than the limit of {MAX_TASKS:,} open tasks")
        if isinstance(event.task, ScheduleTask):
            self._day.decider.require_fit(self.scenario.with_tasks([event.task.model_copy(update={"after": ()})]))
            event = event.model_copy(update={"task": event.task.as_it_is_known()})
        event._source = Source()  # a later line has another first event
        return event

    def _is_resent(self, record: Any, event: Event) -> bool:
        """An event without a time has a new one whenever it is sent."""
        work = self._facts.day.work.get(event.task_name or "")
        has_no_time = isinstance(record, Mapping) and record.get("time") is None
        return has_no_time and event.event in ("started", "finished") and bool(work and work.is_done)

    def _news(self) -> list[dict[str, Any]]:
        """Against what has been told, so that a start cannot creep away in small steps."""
        plan, work = self._day.outlook.as_a_plan(), self._facts.day.work
        teams, starts = plan.teams(), plan.starts()
        told_teams = {task: tuple(team) for task, team in self._told[0].items() if task not in work}
        tolerance = self._day.outlook.typical_trip if self._tolerance is None else self._tolerance
        former = Former.model_construct(teams=told_teams, starts=self._told[1], tolerance=tolerance)
        changes = changes_from(former, teams, starts)
        changed = {change.task for change in changes}
        self._told = (
            teams,
            {task: start if task in changed else self._told[1].get(task, start) for task, start in starts.items()},
        )
        return [change.model_dump(mode="json") for change in changes]

    def _note(self) -> dict[str, Any]:
        orders, tracks = self._facts.follower.orders, self._facts.day.tracks.values()
        breaks = (spell.cause for track in tracks for spell in track.pauses[-MOST_NOTED:] if spell.cause.inferred)
        return {
            "time": self.time,
            "whereabouts": self._facts.whereabouts(),
            "breaks": [event.model_dump() for event in breaks],
            "routes": _dumped(self._day.outlook.routes),
            "orders": _dumped(orders.routes),
            "homeward": orders.homeward,
            "told": self._told,
            "memory": self._day.decider.memory,
        }

    def _resume(self, journal: Journal) -> None:
        """A crash may have come between the log's last events and the note."""
        events = [self._reader.event(record, place) for place, record in journal.records()]
        note = journal.note()
        noted = note["events"] if note else len(events)
        for event in events[:noted] if note else in_order(events):
            self._facts.take(event)
        if note:
            for event in note["breaks"]:
                self._facts.take(Event.model_validate(event))
            self._facts.restore(note["whereabouts"], by_all_means=True)
            self._day.outlook = Outlook(_loaded(note["routes"]), since=note["time"])
            orders = Orders(
                _loaded(note["orders"]), note["homeward"], note["time"], True, self._day.outlook.as_a_plan().teams()
            )
            self._facts.follow(orders)
            self._told = note["told"][0], note["told"][1]
            self._day.decider.memory = note["memory"]
            self.time = note["time"]
        for event in events[noted:]:
            self._facts.take(event)
        self.time = max([self.time, *(event.time for event in events)])


def _echo(record: Any) -> Any:
    """Enough of a rejected event to know it by."""
    if not isinstance(record, Mapping):
        return record.event if isinstance(record, Event) else brief(record)
    task = record.get("task")
    named = {
        "event": record.get("event"),
        "task": task.get("name") if isinstance(task, dict) else task,
        "robot": record.get("robot"),
    }
    return {key: value if isinstance(value, str) else brief(value) for key, value in named.items() if value is not None}


def _dumped(routes: Mapping[str, Sequence[Entry]]) -> dict[str, list[Any]]:
    return {robot: [entry.model_dump(exclude_none=True) for entry in route] for robot, route in routes.items()}


def _loaded(routes: Any) -> dict[str, Route]:
    return SchedulePlan(routes=routes).routes
