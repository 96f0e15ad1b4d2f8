"""A schedule plan, as JSON and as the rows of a sheet."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import ConfigDict, Field

from muster.arithmetic import is_late
from muster.files.errors import InputError, brief
from muster.files.schema import Many, Name, NonNegative, Schema, unstated
from muster.files.sheets import Row
from muster.problems.plan import Plan
from muster.problems.schedule.day.events import MAX_EVENTS, Event
from muster.problems.schedule.day.orders import Order
from muster.problems.schedule.fields import Position
from muster.problems.schedule.lanes.layout import Path
from muster.problems.schedule.visits import SORTS, Route, Visit, stated_starts
from muster.progress import notice

# In a sheet, these marks stand in the `robot` column of the rows that hold the plan's other fields.
UNASSIGNED, NOW, EVENT, UNDERWAY, FORMER = "(unassigned)", "(now)", "(event)", "(underway)", "(former)"
ORDER, WITHDRAWN, PATH = "(order)", "(withdrawn)", "(path)"
STAYS_IN_A_ROW = 100  # a whole path would not fit a workbook's cell
MARKED = re.compile(rf"\(({'|'.join(SORTS)})\) (.*)", re.IGNORECASE)  # a break or a call, as in "(charge) bay"


class Underway(Schema):
    """Where a robot was at `now`, in a stored replan that has no `events`."""

    position: Position = Field(description="Where the robot was.")
    since: NonNegative = Field(description="When the robot got there, which may be later than `now`.")
    travelled: NonNegative = Field(description="The distance that the robot had travelled by then.")
    used: bool = Field(description="Whether the robot had already had a task.")


class Former(Schema):
    """The earlier plan that `changes` and `moves` are counted from, with the weights that Muster chose for them."""

    weight: NonNegative = Field(
        default=0, description="The cost of a change of team, unless the `objective` states `changes`."
    )
    teams: dict[Name, tuple[Name, ...]] = Field(
        default_factory=dict, description="Each task's team in the earlier plan."
    )
    move_weight: NonNegative = unstated(
        0, description="The cost of a moved start, unless the `objective` states `moves`."
    )
    tolerance: NonNegative = unstated(0, description="How far a start may shift before it counts as moved.")
    starts: dict[Name, float] = unstated({}, description="Each task's start in the earlier plan.")
    move_scale: NonNegative = unstated(
        0,
        description="The length of a move that costs exactly the weight. A move that is `h` times as long costs `(1 + "
        "h²) / 2` times as much. With 0, every move costs the weight.",
    )
    delayed: dict[Name, float] = unstated(
        {},
        description="The starts that events have forced on tasks if no route changes. Such a delay costs the same in "
        "every plan.",
    )
    is_binding: bool = Field(
        default=False,
        exclude=True,
        description="Whether people have been told the earlier plan, so that the weights get defaults. It is not "
        "saved.",
    )

    def is_moved(self, task: str, start: float) -> bool:
        return task in self.starts and is_late(abs(start - self.starts[task]), self.tolerance + 1e-12 * abs(start))


class Assignment(Schema):
    """A task's team and start in one plan."""

    robots: tuple[Name, ...] = Field(description="The robots of the team.")
    start: float | None = Field(default=None, description="When the task starts, if the plan states it.")


class Change(Schema):
    """How one task differs between an earlier plan and this one."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    task: Name = Field(description="The name of the task.")
    change: Literal["new", "dropped", "moved", "team"] = Field(
        description="Whether the task is `new`, has been `dropped`, has `moved` in time, or has another `team`."
    )
    was: Assignment | None = Field(
        default=None, description="The task's team and start in the earlier plan. A new task has none."
    )
    is_: Assignment | None = Field(
        default=None, alias="is", description="The task's team and start in this plan. A dropped task has none."
    )

    @property
    def soonest(self) -> float:
        return min(each.start or 0 for each in (self.was, self.is_) if each)


class SchedulePlan(Plan):
    """A plan for a schedule scenario, which says what each robot does and when."""

    sheet_columns = ("robot", "task", "arrive", "start", "finish")
    sheet_keys = ("robot", "task")
    sheet_extras = ("leave", "note", "place")

    now: NonNegative | None = unstated(None, description="The time of a replan. What has begun by then is history.")
    routes: dict[Name, Route] = Field(
        description="Each robot's tasks, breaks, charges and visits to depots, in order; a task may be given by its "
        "name alone. A stated `start` is the earliest that the entry may begin, and an entry without one begins as "
        "early as it can. Routes that wait for each other in a circle are a deadlock, which makes the plan invalid."
    )
    paths: dict[Name, Path] = unstated(
        {},
        description="On a layout, the nodes that each robot drives through, with their times. A path begins at the "
        "robot's position, and its last `leave` is null.",
    )
    unassigned: dict[Name, str] = Field(
        default_factory=dict, description="The tasks that are left out, each with the reason."
    )
    changed: Many[Change] = unstated(
        (), description="The tasks that differ from the plan that this one was started from."
    )
    events: Many[Event] = unstated((), max_length=MAX_EVENTS, description="What has happened by `now`.")
    orders: Many[Order] = unstated(
        (), max_length=MAX_EVENTS, description="What the robots were told to do until `now`."
    )
    withdrawn: Many[Event] = unstated(
        (), description="The events of the earlier plan that no longer count, since the log has been corrected."
    )
    played: bool = unstated(
        False,
        description="Whether a simulator made the plan by playing the scenario. Its history then has to agree with "
        "the scenario's `known_at`, `takes` and `outages`.",
    )
    underway: dict[Name, Underway] = unstated(
        {}, description="Where each robot was at `now`, in a stored replan that has no `events`."
    )
    former: Former = unstated(Former(), description="The earlier plan that `changes` and `moves` are counted from.")
    places: dict[str, Position] = unstated(
        {},
        description="The positions of the plan's tasks, which a replan needs if one of them has been deleted from the "
        "scenario.",
    )
    working_day: bool = unstated(
        False, description="Whether the plan's sheet has the columns `leave`, `note` and `place`."
    )

    def task_names(self) -> dict[str, list[str]]:
        return {robot: [each.task for each in route if isinstance(each, Visit)] for robot, route in self.routes.items()}

    def teams(self) -> dict[str, list[str]]:
        teams: dict[str, list[str]] = {}
        for robot, tasks in self.task_names().items():
            for task in tasks:
                teams.setdefault(task, []).append(robot)
        return teams

    def starts(self) -> dict[str, float]:
        """Returns the stated start of each task. Where a team's routes disagree, the latest counts."""
        return stated_starts(self.routes.values())

    def sheet_header(self) -> tuple[str, ...]:
        return (*self.sheet_columns, *self.sheet_extras) if self.working_day or self.unassigned else self.sheet_columns

    def sheet_rows(self) -> list[Sequence[object]]:
        header = self.sheet_header()
        return [[cells.get(column) for column in header] for cells in self._rows()]

    def _rows(self) -> Iterator[dict[str, Any]]:
        for robot, route in self.routes.items():
            for entry in route:
                if isinstance(entry, Visit):
                    yield {"robot": robot, **dict(entry), "place": self._place_cell(entry.task)}
                else:
                    yield {"robot": robot, **dict(entry), "task": f"({entry.sort}) {entry.name}"}
        yield from ({"robot": UNASSIGNED, "task": task, "note": reason} for task, reason in self.unassigned.items())
        for robot, path in self.paths.items():
            for first in range(0, len(path), STAYS_IN_A_ROW):
                stays = path[first : first + STAYS_IN_A_ROW]
                yield {"robot": PATH, "task": robot, "note": json.dumps(stays, ensure_ascii=False)}
        if self.now is not None:
            yield {"robot": NOW, "start": self.now}
        for mark, events in ((EVENT, self.events), (WITHDRAWN, self.withdrawn)):
            for event in events:
                yield {"robot": mark, "task": event.task_name, "note": event.model_dump_json(exclude_none=True)}
        for order in self.orders:
            # A long route would not fit a workbook's cell, so each of its entries has a row.
            bare = order.model_copy(update={"route": (), "path": ()}) if order.route is not None else order
            for part in (bare, *(order.route or ())):
                yield {"robot": ORDER, "task": order.robot, "note": part.model_dump_json(exclude_none=True)}
            for first in range(0, len(order.path), STAYS_IN_A_ROW):
                stays = order.path[first : first + STAYS_IN_A_ROW]
                yield {"robot": ORDER, "task": order.robot, "note": json.dumps(stays, ensure_ascii=False)}
        for robot, underway in self.underway.items():
            yield {"robot": UNDERWAY, "task": robot, "note": underway.model_dump_json()}
        if self.working_day and self.former.teams:
            yield {"robot": FORMER, "note": self.former.model_dump_json(exclude={"teams", "starts", "delayed"})}
            for task, team in self.former.teams.items():
                note = json.dumps(team, ensure_ascii=False)
                times = {"start": self.former.starts.get(task), "finish": self.former.delayed.get(task)}
                yield {"robot": FORMER, "task": task, **times, "note": note}

    def _place_cell(self, task: str) -> str | None:
        """Returns the task's position and any end, as a JSON list without its brackets."""
        places = [self.places[name] for name in (task, f"{task}:end") if name in self.places]
        return json.dumps(places, ensure_ascii=False)[1:-1] if task in self.places else None

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        fields: dict[str, Any] = {name: {} for name in ("routes", "unassigned", "underway", "places", "paths")}
        fields |= {"events": [], "withdrawn": [], "orders": [], "former": {"teams": {}, "starts": {}, "delayed": {}}}
        for row in rows:
            cells = dict(row.cells)
            if "robot" not in cells:
                raise InputError(f"{row.place}: the robot is missing; name it in every row")
            robot, note, task = cells.pop("robot"), cells.pop("note", ""), cells.get("task", "")
            mark, places = robot.casefold(), _parsed(f"[{cells.pop('place', '')}]", row, "place")
            fields["places"] |= dict(zip((task, f"{task}:end"), places))
            if mark == UNASSIGNED and task:
                fields["unassigned"][task] = note
            elif mark == NOW:
                fields["now"] = cells.get("start", "")
            elif mark in (EVENT, WITHDRAWN):
                fields["events" if mark == EVENT else "withdrawn"].append(_parsed(note, row))
            elif mark == ORDER and note.startswith("[") and fields["orders"] and isinstance(fields["orders"][-1], dict):
                fields["orders"][-1].setdefault("path", []).extend(_stays_in(note, row))
            elif mark == ORDER:
                _add_to_orders(fields["orders"], _parsed(note, row))
            elif mark == PATH:
                fields["paths"].setdefault(task, []).extend(_stays_in(note, row))
            elif mark == UNDERWAY:
                fields["underway"][task] = _parsed(note, row)
            elif mark == FORMER and task:
                fields["former"]["teams"][task] = _parsed(note, row)
                fields["former"]["starts"] |= {task: cells["start"]} if "start" in cells else {}
                fields["former"]["delayed"] |= {task: cells["finish"]} if "finish" in cells else {}
            elif mark == FORMER:
                fields["former"] |= _parsed(note, row) if note.startswith("{") else {"weight": note.replace(",", ".")}
            elif marked := MARKED.fullmatch(task):
                del cells["task"]
                fields["routes"].setdefault(robot, []).append({marked[1].lower(): marked[2]} | cells)
            else:
                fields["routes"].setdefault(robot, []).extend([cells] if cells else [])
        fields["routes"] = {robot: _in_order(robot, route, rows) for robot, route in fields["routes"].items()}
        for path in fields["paths"].values():  # people sort a sheet by any column
            path.sort(key=lambda stay: stay["arrive"])
        fields["working_day"] = any(row.cells.keys() & cls.sheet_extras for row in rows)
        return fields


def _stays_in(note: str, row: Row) -> list[dict[str, Any]]:
    try:
        return [{"node": node, "arrive": float(arrive), "leave": leave} for node, arrive, leave in _parsed(note, row)]
    except (TypeError, ValueError):
        raise InputError(f"{row.place}: note: found {brief(note)}; expected the path that Muster wrote") from None


def _add_to_orders(orders: list[Any], part: Any) -> None:
    """Appends a row's content: either a new order, or the next entry in the route of the last order."""
    is_an_entry = isinstance(part, dict) and "robot" not in part
    route = orders[-1].get("route") if orders and isinstance(orders[-1], dict) else None
    (route if is_an_entry and isinstance(route, list) else orders).append(part)


def _in_order(robot: str, route: list[dict[str, Any]], rows: list[Row]) -> list[dict[str, Any]]:
    """Sorts a route by its starts, since people sort a sheet by any column. Without starts, the rows give the order."""
    starts = [entry["start"] for entry in route if "start" in entry]
    if starts == sorted(starts):
        return route
    place = next(row.place for row in rows if row.cells["robot"] == robot)
    if len(starts) < len(route):
        advice = "give every row of that robot its start, or clear them all so that the rows give the order"
        raise InputError(f"{place}: the starts of {robot!r} are out of order, and some are missing; {advice}")
    notice(f"{place}: the rows of {robot!r} are taken in the order of their starts; without starts, the rows count")
    return sorted(route, key=lambda entry: (entry["start"], entry.get("finish", 0)))


def _parsed(note: str, row: Row, column: str = "note") -> Any:
    try:
        return json.loads(note)
    except (ValueError, RecursionError):
        raise InputError(f"{row.place}: {column}: found {brief(note)}; expected the JSON that Muster wrote") from None
