"""Reads one event as it is written, and converts its times and quantities to the scenario's numbers."""

from collections.abc import Mapping
from typing import Any

from muster.files.cells import as_cell
from muster.files.documents import Document
from muster.files.errors import InputError, brief
from muster.files.schema import Invalid, error_at, validate
from muster.problems.reading import short_forms
from muster.problems.reading.conversion import convert_entries
from muster.problems.reading.log_times import read_after, undated_seconds
from muster.problems.reading.times import TimeReader
from muster.problems.scenario import MAX_SKILLS, ValidationContext
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.day.events import COMMON_FIELDS, Event, Source
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.place_validation import PlaceValidator
from muster.problems.schedule.rules.breaks import Breaks
from muster.problems.schedule.rules.resources import Resources
from muster.problems.schedule.scenario import ScheduleScenario

NO_GOODS = ("none", "nothing", "empty", "-")  # the words for an empty load; a blank cell says nothing of the goods


class EventReader:
    def __init__(self, scenario: ScheduleScenario) -> None:
        self.scenario, self.times = scenario, TimeReader.of(scenario)
        self.skills = set(scenario.skills)

    def time(self, given: Any, place: str, reached: float, field: str = "time") -> float:
        try:
            if isinstance(given, bool | dict | list):
                raise ValueError(f"found {brief(given)}; expected a number or a clock time")
            # A program counts as a plan's JSON does. It is typed text that may be a clock time without its colon.
            is_a_number = isinstance(given, int | float)
            return float(given) if is_a_number else read_after(self.times, str(as_cell(given)), reached)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{place}: {field}: {error}") from None

    def event(self, record: Any, place: str, time: float | None = None, reached: float = 0.0) -> Event:
        """Reads and validates one record. If it has no time, it gets `time`.

        Clock times without a date are on the day of `reached`, the time that the log has got to.
        """
        if isinstance(record, Event):
            return record
        if not isinstance(record, Mapping):
            raise InputError(f"{place}: found {brief(record)}; expected an object with `time` and `event`")
        data = dict(record)
        data["time"] = time if data.get("time") is None else self.time(data["time"], place, reached)
        if data.get("until") is not None:
            data["until"] = self.time(data["until"], place, data["time"] or reached, "until")
        if str(data.get("event")).strip().casefold() == "edited":
            data = _with_its_changes(data)
        document = Document(self._with_numbers(self._with_lists(data), place), place)
        event = validate(Event, document, ValidationContext(self.times.units))
        if task := self.probe_for(event, document):
            self._require_a_fit_task(task, document)
        if isinstance(event.robot, ScheduleRobot):
            self._require_a_fit_robot(event.robot, document)
        event._source = Source(place)
        return event

    def _with_lists(self, data: dict[str, Any]) -> dict[str, Any]:
        if self._is_a_team(data.get("robot")) and not data.get("robots"):
            data["robots"] = short_forms.items(data.pop("robot"))
        if isinstance(data.get("stock"), str):
            data["stock"] = short_forms.by_name(data["stock"])
        if isinstance(goods := data.get("goods"), str):
            data["goods"] = [] if goods.strip().casefold() in NO_GOODS else short_forms.items(goods)
        return data

    def _is_a_team(self, cell: Any) -> bool:
        """Whether a `robot` cell lists several robots, as it does in a log with one column for who did the work."""
        return isinstance(cell, str) and "|" in cell and all(robot.name != cell for robot in self.scenario.robots)

    def _with_numbers(self, data: dict[str, Any], place: str) -> dict[str, Any]:
        """Converts the units in an event's position, in its changes, and in the task or the robot that it adds."""
        position = data.get("position")
        has_text = isinstance(position, list | tuple) and any(isinstance(each, str) for each in position)
        if not (has_text or any(isinstance(data.get(key), dict) for key in ("task", "changes", "robot"))):
            return data
        robots, tasks = [{"position": position}, data.get("robot")], [data.get("task"), data.get("changes")]
        entries = Document({"robots": robots, "tasks": tasks}, place)
        reached = data["time"] if isinstance(data["time"], float) else 0.0
        convert_entries(entries, _OnTheDay(self.times, reached), self.scenario.coordinates == "latlon")
        (seen, robot), (task, changes) = entries.data["robots"], entries.data["tasks"]
        return data | {"position": seen["position"], "robot": robot, "task": task, "changes": changes}

    def probe_for(self, event: Event, document: Document | None = None) -> ScheduleTask | None:
        """Returns a task to validate: the one that the event adds, or a dummy with the fields that it changes."""
        if isinstance(event.task, ScheduleTask) or not event.changes:
            return event.task if isinstance(event.task, ScheduleTask) else None
        atlas, robot = Atlas(self.scenario), self.scenario.robots[0]
        somewhere = atlas.trip(robot)[0]
        position = somewhere.label if somewhere.point is None or atlas.layout else somewhere.point
        stated = {name: value for name, value in event.changes.items() if value is not None}
        fields = {"name": event.task, "duration": 0, "position": position} | stated
        return validate(
            ScheduleTask, Document(fields, document.origin if document else ""), ValidationContext(self.times.units)
        )

    def _require_a_fit_task(self, task: ScheduleTask, document: Document) -> None:
        if len(self.skills | task.needs.keys()) > MAX_SKILLS:
            raise error_at(document, ("task", "needs"), f"with it there would be more than {MAX_SKILLS} skills")
        changes = document.data.get("changes")
        try:
            alone = self.scenario.with_tasks([task])
            if changes is None or changes.get("position") or changes.get("end"):
                PlaceValidator(alone).require_complete(notices=False, is_under_way=True)
            elif "position" in changes:
                raise Invalid("its `position` cannot be cleared")
            Resources().require_consistent(alone)
        except Invalid as error:
            raise error_at(document, ("task",), str(error)) from None
        self.skills |= task.needs.keys()

    def _require_a_fit_robot(self, robot: ScheduleRobot, document: Document) -> None:
        if len(self.skills | robot.skills.keys()) > MAX_SKILLS:
            raise error_at(document, ("robot", "skills"), f"with it there would be more than {MAX_SKILLS} skills")
        try:
            joined = self.scenario.model_copy(update={"robots": (*self.scenario.robots, *robot.robots())})
            PlaceValidator(joined).require_complete(notices=False, is_under_way=True)
            Breaks().require_consistent(joined)
        except Invalid as error:
            raise error_at(document, ("robot",), str(error)) from None
        self.skills |= robot.skills.keys()


class _OnTheDay(TimeReader):
    """Reads the times of an added task or robot. Those without a date are on the day on which it is added."""

    def __init__(self, reader: TimeReader, reached: float) -> None:
        super().__init__(reader.units, reader.takes_bare_times, reader.hours)
        self.plain, self.reached = TimeReader(reader.units, reader.takes_bare_times, reader.hours), reached

    def read(self, text: str, is_closing: bool = True) -> float:
        since = self.units.on_the_clock(self.reached)
        if undated_seconds(text) is None or not (since and since.days):
            return self.plain.read(text, is_closing)
        return read_after(self.plain, text, self.reached)


def _with_its_changes(data: dict[str, Any]) -> dict[str, Any]:
    """Gathers the edited fields under `changes`. They may stand beside the task's name, or inside `task`."""
    own = {name: value for name, value in data.items() if name in COMMON_FIELDS or name in ("task", "changes")}
    changes = {name: value for name, value in data.items() if name not in own}
    if "robot" in changes and "robots" not in changes:  # a sheet has one column for who
        changes["robots"] = short_forms.items(changes.pop("robot"))
    if isinstance(own.get("task"), Mapping):
        changes |= own["task"]
        own["task"] = changes.pop("name", None)
    stated = own.get("changes") or {}
    return own | {"changes": stated | changes if isinstance(stated, dict) else stated}
