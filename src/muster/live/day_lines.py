"""The lines of a live day, as their JSON Schema describes them."""

from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import models_json_schema

from muster.files.schema import Schema
from muster.problems.schedule.entries import fields_in
from muster.problems.schedule.events import Event
from muster.problems.schedule.fields import Position, Unit
from muster.problems.schedule.plan import Change


class Line(Schema):
    """What has happened since the last. A line without events just asks."""

    id: str | int | None = Field(default=None, description="Comes back in the answer.")
    time: float | str | None = Field(default=None, description="A number in the scenario's units, or a clock time.")
    events: list[Event] = Field(default_factory=list, description="One without a `time` has the line's.")


class Stop(Schema):
    """It has one of `task`, `charge`, `depot`, `break` and `home`."""

    task: str | None = None
    charge: str | None = None
    depot: str | None = None
    break_: str | None = Field(default=None, alias="break")
    home: Literal[True] | None = None
    position: Position
    leave: float = Field(description="When to set off.")
    start: float = Field(description="When the work or the break should begin, or the robot be home.")
    finish: float | None = Field(default=None, description="When to leave a charger or a depot.")


class Rejection(Schema):
    index: int = Field(description="Of the event in its line, from 0.")
    event: Any
    reason: str


class Reply(Schema):
    """It has either an `error`, or all from `time` to `unassigned`."""

    id: str | int | None = None
    time: float | None = None
    next: dict[str, Stop | None] | None = Field(
        default=None, description="For each robot, once it is free. Null is to stay."
    )
    changed: list[Change] | None = Field(default=None, description="Since the answers before.")
    unassigned: dict[str, str] | None = Field(default=None, description="Why each task is left out.")
    rejected: list[Rejection] | None = Field(default=None, description="The events that do not count.")
    error: str | None = None


def json_schema() -> dict[str, Any]:
    """Of a line. That of an answer is `#/$defs/Reply`."""
    _, parts = models_json_schema([(Line, "validation"), (Reply, "validation")])
    definitions = parts["$defs"]
    definitions["Event"]["required"].remove("time")
    may_be_text = {"time", "until", *(name for unit in Unit for name in fields_in(unit))}
    for fields in (definitions[entry]["properties"] for entry in ("Event", "ScheduleTask", "Lag")):
        for name in may_be_text & fields.keys():
            fields[name] = {"anyOf": [fields[name], {"type": "string", "description": "As in 8:15 or 2 h."}]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "#/$defs/Line", **parts}
