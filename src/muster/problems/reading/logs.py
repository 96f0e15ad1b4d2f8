"""Reads logs of events from sheets, JSON lines and records."""

import json
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from muster.files.cells import as_cell, is_frame, is_missing
from muster.files.documents import Document, parse_yaml, read_text
from muster.files.errors import InputError, brief
from muster.files.schema import validate
from muster.files.sheets import Row, SoughtTable, column_name, open_table, table_of
from muster.problems.reading.event_reader import EventReader
from muster.problems.reading.journals import JournalFiles, is_torn
from muster.problems.reading.log_times import FAR_BEFORE_WORK, require_no_missing_pm, undated_seconds
from muster.problems.reading.sheet_columns import AXES, SheetSource, Vocabulary
from muster.problems.reading.sheet_entries import entry_of, fill_in, rows_by_field
from muster.problems.scenario import Scenario
from muster.problems.schedule.day.corrections import Record, effective_records
from muster.problems.schedule.day.events import FIELDS, MAX_EVENTS, Event, with_its_turn
from muster.problems.schedule.scenario import ScheduleScenario
from muster.progress import notice, notice_once

JSON_LINES = (".jsonl", ".ndjson", ".json", ".log")
COLUMNS = ("time", "event", "task", "robot", "robots", "until", "position", "break", "charge", "depot", "stock", "note")
# A sheet may well have columns of these names for its own ends. They count only in the rows whose events take them.
EDITS = ("duration", "release", "latest_start", "deadline", "due", "windows", "prize", "start")
OPTIONAL_COLUMNS = ("id", "of", "goods", "charger", "resource", *EDITS)

EventsLike = str | Path | Sequence[Mapping[str, Any] | Event] | Mapping[str, Any] | Any  # Any is for a DataFrame
Written = list[tuple[str, Any]]  # records as they were written, with their places


class _Columns(Vocabulary):
    key = "event"

    def _misspelt(self, name: str, taken: Collection[str]) -> str | None:
        return super()._misspelt(name, [*taken, *OPTIONAL_COLUMNS])


def read_log(scenario: Scenario, given: EventsLike, reached: float = 0.0) -> list[Record]:
    """Returns a log's events and, if it is a dispatcher's journal, the orders beside it.

    A log that names no day is on the day of the time `reached`.
    """
    if not isinstance(scenario, ScheduleScenario):
        raise InputError("`events` are for schedules; a delivery that is under way is for the dispatcher")
    companions: list[Record] = []
    if isinstance(given, str | Path) and Path(given).suffix.lower() not in (".csv", ".xlsx", ".xlsm"):
        files = JournalFiles(Path(given))
        note = files.read_note(scenario)
        companions = [*files.companions(note)] if note else []
        is_json = bool(note) or Path(given).suffix.lower() in JSON_LINES
        written = json_lines(_without_a_torn_line(Path(given)), str(given)) if is_json else _rows(scenario, given)
    elif isinstance(given, list | tuple) and not any(map(_is_a_row, given)):
        written = [(f"event {number}", record) for number, record in enumerate(given, 1)]
    else:
        written = _rows(scenario, given)
    if len(written) > MAX_EVENTS:
        raise InputError(f"the log has {len(written):,} events; the limit is {MAX_EVENTS:,}")
    events = _events(EventReader(scenario), written, reached)
    return [*events, *_without_waiting_reports(companions, events)]


def with_columns(log: EventsLike | None, columns: str | None) -> EventsLike | None:
    """Attaches the option `--columns` to a log. It reads `time=When, event=What`, or a mapping as in a scenario."""
    if columns is None:
        return log
    if not isinstance(log, str | Path) or Path(log).suffix.lower() in JSON_LINES:
        raise InputError("`columns` maps the headers of a log that is a sheet; give that as `events`")
    if columns.lstrip().startswith("{"):
        return {"file": log, "columns": parse_yaml(columns, "columns")[0]}
    pairs = [part.partition("=") for part in re.split(r"[,;]\s*(?=\w+\s*=)", columns)]
    if not all(field.strip() and header.strip() for field, _, header in pairs):
        raise InputError(
            f'columns: found {brief(columns)}; expected fields with their headers, as in "time=When, event=What"'
        )
    mapped: dict[str, list[str]] = {}
    for field, _, header in pairs:
        mapped.setdefault(field.strip(), []).append(header.strip())
    return {"file": log, "columns": mapped}


def _without_waiting_reports(companions: list[Record], logged: list[Event]) -> list[Record]:
    """Drops the reports that wait for their causes. The dispatcher logs such a report once its cause has come."""
    waiting = {each.key for each in companions if isinstance(each, Event) and each.heard is not None}
    if waiting and (count := len(waiting - {event.key for event in logged})):
        notice(f"notice: {count} of the dispatcher's reports are still waiting for their causes, and do not count")
    return [each for each in companions if not (isinstance(each, Event) and each.heard is not None)]


def last_time(log: Iterable[Record]) -> float:
    return max((each.time for each in effective_records(log)), default=0.0)


def _events(reader: EventReader, written: Written, reached: float) -> list[Event]:
    times = [str(as_cell(record.get("time"))) for _, record in written if isinstance(record, Mapping)]
    reached = 0.0 if any("-" in text or "+" in text for text in times) else reached  # the log names its own days
    events, era, toggles = list[Event](), 0, dict[float, list[Event]]()
    for place, record in written:
        event = reader.event(record, place, reached=events[-1].time if events else reached)
        if event.event in ("out", "back") and event.heard is None:
            event = with_its_turn(event, toggles.setdefault(event.time, []), is_the_newest=False)
            toggles[event.time].append(event)
        events.append(event.model_copy(update={"era": era}) if era else event)
        era += event.event == "clock"
    if len(times) == len(events) > 1 and undated_seconds(times[0]) is not None:  # sorting puts a 1:05 PM first
        try:
            require_no_missing_pm(reader.times, times[0], events[0].time, FAR_BEFORE_WORK)
        except ValueError as error:
            raise InputError(f"{written[0][0]}: time: {error}") from None
    return events


def _without_a_torn_line(path: Path) -> str:
    whole, _, tail = (text := read_text(path)).rpartition("\n")
    if not (is_torn(tail.encode()) and ('"heard":' in whole or JournalFiles(path).note.exists())):
        return text
    notice(f"{path}: its last line was cut short before it was answered, and does not count")
    return whole


def _rows(scenario: ScheduleScenario, given: Any) -> Written:
    """Reads the records of a log that is a table. A dict says how to read it, as for a scenario's tables."""
    fields = given if isinstance(given, dict) else {"file" if isinstance(given, str | Path) else "rows": given}
    source = validate(SheetSource, Document(fields, "events"))
    columns = _Columns((*COLUMNS, *OPTIONAL_COLUMNS), source)
    sought = SoughtTable(columns.header_of, f"header with an {columns.name_title!r} column", MAX_EVENTS)
    if isinstance(source.file, str | Path):
        table = open_table(Path(source.file), sought, source, usual="events")
    elif is_frame(source.rows) or isinstance(source.rows, list | tuple):
        table = table_of(source.rows, "events", sought)
    else:
        raise InputError(f"events: found {brief(given)}; expected a file, a DataFrame or a list of records")
    rows = rows_by_field(table, columns.columns(table, "events.columns"))
    fill_in(rows, columns.defaults("events.defaults"))
    for row in rows:
        _keep_strays_as_notes(row, table.place)
    return [(row.place, entry_of(row, AXES[scenario.coordinates])) for row in rows]


def _keep_strays_as_notes(row: Row, origin: str) -> None:
    kind = str(row.cells.get("event", "")).casefold()
    needed, optional = FIELDS.get(kind, ((), ()))
    taken = ("id", *needed, *optional, *(EDITS if kind == "edited" else ()))
    for name in (name for name in OPTIONAL_COLUMNS if name in row.cells and name not in taken):
        notice_once(f"{origin}: `{kind}` has no `{name}`, so that is kept as a note, without effect on the plan")
        row.cells.setdefault("note", []).append(f"{name}: {row.cells.pop(name)}")


def _is_a_row(record: Any) -> bool:
    """Whether something in a record is written as only a sheet's row would be."""
    if not isinstance(record, Mapping) or any(isinstance(record.get(key), Mapping) for key in ("task", "robot")):
        return False
    axes = {axis for pair in AXES.values() for axis in pair}
    is_a_cell = (key != column_name(str(key)) or key in axes or _is_blank(value) for key, value in record.items())
    return any(is_a_cell) or "|" in str(record.get("robots"))


def _is_blank(value: Any) -> bool:
    return not value if isinstance(value, str) else isinstance(value, float) and is_missing(value)


def json_lines(text: str, origin: str, first: int = 1) -> Written:
    """Parses JSON lines, or one JSON list, into records. A line may hold several `events`, as a dispatcher's does."""
    if text.lstrip().startswith("["):
        return [(f"{origin}, event {n}", each) for n, each in enumerate(_parsed(text, origin), 1)]
    records = []
    for number, line in enumerate(text.split("\n"), first):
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
