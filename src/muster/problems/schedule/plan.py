"""A schedule plan, as JSON and as the rows of a sheet."""

import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from muster.files.errors import InputError, brief
from muster.files.schema import Name, NonNegative, Schema, unstated
from muster.files.sheets import Row
from muster.problems.plan import Plan
from muster.problems.schedule.fields import Position
from muster.progress import notice

# In a sheet, these stand where a robot would, and a break's mark before its name.
UNASSIGNED, NOW, UNDERWAY, FORMER, BREAK = "(unassigned)", "(now)", "(underway)", "(former)", "(break) "


class Visit(Schema):
    task: Name
    arrive: float | None = None
    start: float | None = None
    finish: float | None = None
    leave: float | None = None  # the latest departure that keeps the start


class Rest(Schema):
    """A break, as it is taken. In a file, `name` is `break`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    name: Annotated[Name, Field(alias="break")]
    start: float | None = None
    finish: float | None = None


def _as_entry(given: Any) -> Any:
    if isinstance(given, Visit | Rest):
        return given
    if isinstance(given, dict) and "break" in given:
        return Rest.model_validate(given)
    return Visit.model_validate({"task": given} if isinstance(given, str | int) else given)


Entry = Visit | Rest
Route = Annotated[tuple[Annotated[Entry, BeforeValidator(_as_entry)], ...], BeforeValidator(lambda route: route or ())]


class Underway(Schema):
    """Where the plan before had put a robot by `now`."""

    position: Position
    since: NonNegative  # when it got there, which may be later than `now`
    travelled: NonNegative
    used: bool


class Former(Schema):
    """The teams that `changes` is counted from, and its weight unless the objective has one."""

    weight: NonNegative = 0
    teams: dict[Name, tuple[Name, ...]] = Field(default_factory=dict)


class SchedulePlan(Plan):
    sheet_columns = ("robot", "task", "arrive", "start", "finish")
    sheet_keys = ("robot", "task")
    sheet_extras = ("leave", "note")

    now: NonNegative | None = unstated(None, description="What starts before it is history.")
    routes: dict[Name, Route]
    unassigned: dict[Name, str] = Field(default_factory=dict, description="Why each task is left out.")
    underway: dict[Name, Underway] = unstated({})
    former: Former = unstated(Former())
    places: dict[str, Position] = unstated({}, description="Of its tasks, for a replan after one of them is dropped.")
    working_day: bool = unstated(False, description="Its sheet has the columns `leave` and `note`.")

    def task_names(self) -> dict[str, list[str]]:
        return {robot: [each.task for each in route if isinstance(each, Visit)] for robot, route in self.routes.items()}

    def teams(self) -> dict[str, list[str]]:
        teams: dict[str, list[str]] = {}
        for robot, tasks in self.task_names().items():
            for task in tasks:
                teams.setdefault(task, []).append(robot)
        return teams

    def sheet_header(self) -> tuple[str, ...]:
        return (*self.sheet_columns, *self.sheet_extras) if self.working_day or self.unassigned else self.sheet_columns

    def sheet_rows(self) -> list[Sequence[object]]:
        header = self.sheet_header()
        return [[cells.get(column) for column in header] for cells in self._rows()]

    def _rows(self) -> Iterator[dict[str, Any]]:
        for robot, route in self.routes.items():
            for entry in route:
                yield {"robot": robot, **dict(entry)} | (
                    {"task": BREAK + entry.name} if isinstance(entry, Rest) else {}
                )
        yield from ({"robot": UNASSIGNED, "task": task, "note": reason} for task, reason in self.unassigned.items())
        if self.now is not None:
            yield {"robot": NOW, "start": self.now}
        for robot, underway in self.underway.items():
            yield {"robot": UNDERWAY, "task": robot, "note": underway.model_dump_json()}
        if self.working_day and self.former.teams:
            yield {"robot": FORMER, "note": self.former.weight}
            for task, team in self.former.teams.items():
                yield {"robot": FORMER, "task": task, "note": json.dumps(team, ensure_ascii=False)}

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        fields: dict[str, Any] = {"routes": {}, "unassigned": {}, "underway": {}, "former": {"teams": {}}}
        for row in rows:
            cells = dict(row.cells)
            if "robot" not in cells:
                raise InputError(f"{row.place}: the robot is missing; name it in every row")
            robot, note, task = cells.pop("robot"), cells.pop("note", ""), cells.get("task", "")
            mark = robot.casefold()
            if mark == UNASSIGNED and task:
                fields["unassigned"][task] = note
            elif mark == NOW:
                fields["now"] = cells.get("start", "")
            elif mark == UNDERWAY:
                fields["underway"][task] = _parsed(note, row)
            elif mark == FORMER and task:
                fields["former"]["teams"][task] = _parsed(note, row)
            elif mark == FORMER:
                fields["former"]["weight"] = note.replace(",", ".")
            elif task.casefold().startswith(BREAK):
                fields["routes"].setdefault(robot, []).append({"break": cells.pop("task")[len(BREAK) :]} | cells)
            else:
                fields["routes"].setdefault(robot, []).extend([cells] if cells else [])
        fields["routes"] = {robot: _in_order(robot, route, rows) for robot, route in fields["routes"].items()}
        fields["working_day"] = any(row.cells.keys() & cls.sheet_extras for row in rows)
        return fields


def _in_order(robot: str, route: list[dict[str, Any]], rows: list[Row]) -> list[dict[str, Any]]:
    """People sort a sheet by any column, so the starts give the order. Without them, the rows do."""
    starts = [entry["start"] for entry in route if "start" in entry]
    if starts == sorted(starts):
        return route
    place = next(row.place for row in rows if row.cells["robot"] == robot)
    if len(starts) < len(route):
        advice = "give every row of that robot its start, or clear them all so that the rows give the order"
        raise InputError(f"{place}: the starts of {robot!r} are out of order, and some are missing; {advice}")
    notice(f"{place}: the rows of {robot!r} are taken in the order of their starts; without starts, the rows count")
    return sorted(route, key=lambda entry: (entry["start"], entry.get("finish", 0)))


def _parsed(note: str, row: Row) -> Any:
    try:
        return json.loads(note)
    except (ValueError, RecursionError):
        raise InputError(f"{row.place}: note: found {brief(note)}; expected the JSON that Muster wrote there") from None
