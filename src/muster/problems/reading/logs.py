"""Logs of events, from sheets, JSON lines and records."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from muster.files.cells import as_cell, is_frame, is_missing
from muster.files.documents import Document, read_text
from muster.files.errors import InputError, brief
from muster.files.schema import Invalid, blamed, validate
from muster.files.sheets import Sought, column_name, open_table, table_of
from muster.problems.reading import short_forms
from muster.problems.reading.conversion import convert_entries
from muster.problems.reading.sheet_columns import AXES, SheetSource, Vocabulary
from muster.problems.reading.sheet_entries import entry_of, fill_in, rows_by_field
from muster.problems.reading.times import TimeReader
from muster.problems.scenario import MAX_SKILLS, Reading, Scenario
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.events import MAX_EVENTS, Event, Source
from muster.problems.schedule.rules import concerned_with
from muster.problems.schedule.rules.resources import Resources
from muster.problems.schedule.rules.rule import Rule
from muster.problems.schedule.scenario import ScheduleScenario

JSON_LINES = (".jsonl", ".ndjson", ".json", ".log")
COLUMNS = ("time", "event", "task", "robot", "robots", "until", "position", "break", "charge", "depot", "stock", "note")

EventsLike = str | Path | Sequence[Mapping[str, Any] | Event] | Mapping[str, Any] | Any  # the last for a DataFrame


class _Columns(Vocabulary):
    key = "event"


class LogReader:
    def __init__(self, scenario: ScheduleScenario) -> None:
        self.scenario, self.times = scenario, TimeReader.of(scenario)
        self.skills = set(scenario.skills)

    def log(self, given: EventsLike) -> list[Event]:
        """A mapping says how to read a sheet, as for a scenario's tables."""
        if isinstance(given, str | Path) and Path(given).suffix.lower() in JSON_LINES:
            records = json_lines(read_text(Path(given)), str(given))
        elif isinstance(given, list | tuple) and not any(map(_is_a_row, given)):
            records = [(f"event {number}", record) for number, record in enumerate(given, 1)]
        else:
            records = self._rows(given)
        if len(records) > MAX_EVENTS:
            raise InputError(f"the log has {len(records):,} events; the limit is {MAX_EVENTS:,}")
        return [self.event(record, place) for place, record in records]

    def _rows(self, given: Any) -> list[tuple[str, Any]]:
        fields = given if isinstance(given, dict) else {"file" if isinstance(given, str | Path) else "rows": given}
        source = validate(SheetSource, Document(fields, "events"))
        columns = _Columns(COLUMNS, source)
        sought = Sought(columns.header_of, f"header with an {columns.name_title!r} column", MAX_EVENTS)
        if isinstance(source.file, str | Path):
            table = open_table(Path(source.file), sought, source, usual="events")
        elif is_frame(source.rows) or isinstance(source.rows, list | tuple):
            table = table_of(source.rows, "events", sought)
        else:
            raise InputError(f"events: found {brief(given)}; expected a file, a DataFrame or a list of records")
        rows = rows_by_field(table, columns.columns(table, "events.columns"))
        fill_in(rows, columns.defaults("events.defaults"))
        return [(row.place, entry_of(row, AXES[self.scenario.coordinates])) for row in rows]

    def time(self, given: Any, place: str, field: str = "time") -> float:
        try:
            if isinstance(given, bool | dict | list):
                raise ValueError(f"found {brief(given)}; expected a number or a clock time")
            # A program counts as a plan's JSON does. It is typed text that may be a clock time without its colon.
            return float(given) if isinstance(given, int | float) else self.times.read(str(as_cell(given)))
        except (ValueError, OverflowError) as error:
            raise InputError(f"{place}: {field}: {error}") from None

    def event(self, record: Any, place: str, time: float | None = None) -> Event:
        """An event without a time gets this one."""
        if isinstance(record, Event):
            return record
        if not isinstance(record, Mapping):
            raise InputError(f"{place}: found {brief(record)}; expected an object with `time` and `event`")
        data = dict(record)
        for field in ("time", "until"):
            if data.get(field) is not None:
                data[field] = self.time(data[field], place, field)
        if data.get("time") is None:
            data["time"] = time
        if self._is_a_team(data.get("robot")) and not data.get("robots"):
            data["robots"] = short_forms.items(data.pop("robot"))
        if isinstance(data.get("stock"), str):
            data["stock"] = short_forms.by_name(data["stock"])
        entries = Document({"robots": [{"position": data.get("position")}], "tasks": [data.get("task")]}, place)
        convert_entries(entries, self.times, self.scenario.coordinates == "latlon")
        data |= {"position": entries.data["robots"][0]["position"], "task": entries.data["tasks"][0]}
        document = Document(data, place)
        event = validate(Event, document, Reading(self.times.units))
        if isinstance(event.task, ScheduleTask):
            self._require_known_places(event.task, document)
        event._source = Source(place)
        return event

    def _is_a_team(self, cell: Any) -> bool:
        """A log with one column for who did it has whole teams under `robot`."""
        return isinstance(cell, str) and "|" in cell and all(robot.name != cell for robot in self.scenario.robots)

    def _require_known_places(self, task: ScheduleTask, document: Document) -> None:
        if len(self.skills | task.needs.keys()) > MAX_SKILLS:
            raise blamed(document, ("task", "needs"), f"with it there would be more than {MAX_SKILLS} skills")
        try:
            alone = self.scenario.with_tasks([task.model_copy(update={"prize": 0, "robots": ()})])
            Atlas(alone).require_complete(notices=False)
            Resources().require_consistent(alone)
            for rule in concerned_with(Rule.require_staffed):
                rule.require_staffed(alone)
        except Invalid as error:
            raise blamed(document, ("task",), str(error)) from None
        self.skills |= task.needs.keys()


def _is_a_row(record: Any) -> bool:
    """Whether something in a record is written as only a sheet's row would be."""
    if not isinstance(record, Mapping) or isinstance(record.get("task"), Mapping):
        return False
    axes = {axis for pair in AXES.values() for axis in pair}
    is_a_cell = (key != column_name(str(key)) or key in axes or _is_blank(value) for key, value in record.items())
    return any(is_a_cell) or "|" in str(record.get("robots"))


def _is_blank(value: Any) -> bool:
    return not value if isinstance(value, str) else isinstance(value, float) and is_missing(value)


def json_lines(text: str, origin: str) -> list[tuple[str, Any]]:
    """Each record with its place. A line may also be one that the dispatcher reads, and the whole a list."""
    if text.lstrip().startswith("["):
        return [(f"{origin}, event {n}", each) for n, each in enumerate(_parsed(text, origin), 1)]
    records = []
    for number, line in enumerate(text.split("\n"), 1):
        place = f"{origin}, line {number}"
        record = _parsed(line, place) if line.strip() else {"events": []}
        if isinstance(record, dict) and "event" not in record and record.keys() <= {"id", "time", "events"}:
            events = record.get("events") or []
            timed = ({"time": record.get("time")} | each if isinstance(each, dict) else each for each in events)
            records += [(place, each) for each in timed]
        else:
            records.append((place, record))
    return records


def _parsed(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place}: not valid JSON: {error}") from None


def read_log(scenario: Scenario, given: EventsLike) -> list[Event]:
    if not isinstance(scenario, ScheduleScenario):
        raise InputError("`events` are for schedules; a delivery that is under way is for the dispatcher")
    return LogReader(scenario).log(given)
