"""The lines of a live day, as their JSON Schema describes them."""

from typing import Any

from pydantic import Field
from pydantic.json_schema import models_json_schema

from muster.dispatch.snapshot import Alert, RobotView
from muster.files.schema import Schema
from muster.problems.schedule.day.events import EDITABLE, Event
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.plan import Change

WRITTEN_BY_PEOPLE = ("Event", "ScheduleTask", "ScheduleRobot", "Lag", "Break", "Shift", "Battery")
OTHER_TYPES = {
    "number": ["number", "string"],
    "integer": ["number", "string"],
    "boolean": ["boolean", "string", "number"],
    "string": ["string", "number"],
    "array": ["array", "string"],
    "object": ["object", "string", "array"],
}


class Line(Schema):
    """What has happened since the last. A line without events just asks."""

    id: str | int | None = Field(default=None, description="Comes back in the answer.")
    time: float | str | None = Field(default=None, description="A number in the scenario's units, or a clock time.")
    events: list[Event] = Field(default_factory=list, description="One without a `time` has the line's.")


class Rejection(Schema):
    index: int = Field(description="Of the event in its line, from 0.")
    event: Any
    reason: str


class Reply(Schema):
    """It has either an `error`, or all from `time` to `alerts`."""

    id: str | int | None = None
    time: float | None = None
    next: dict[str, Stop | None] | None = Field(
        default=None, description="For each robot, once it is free. Null is to stay."
    )
    changed: list[Change] | None = Field(default=None, description="Since the answers before.")
    unassigned: dict[str, str] | None = Field(default=None, description="Why each task is left out.")
    robots: dict[str, RobotView] | None = Field(default=None, description="As the dispatcher believes them to be.")
    alerts: list[Alert] | None = Field(default=None, description="What a person should look at.")
    rejected: list[Rejection] | None = Field(default=None, description="The events that do not count.")
    error: str | None = None


def json_schema() -> dict[str, Any]:
    """Of a line. That of an answer is `#/$defs/Reply`."""
    _, parts = models_json_schema([(Line, "validation"), (Reply, "validation")])
    definitions = parts["$defs"]
    event = definitions["Event"]
    event["required"].remove("time")
    event["properties"] = {name: each for name, each in event["properties"].items() if name != "era"}
    of_a_task = definitions["ScheduleTask"]["properties"]
    event["properties"] = {name: of_a_task[name] for name in EDITABLE} | event["properties"]
    event["properties"]["task"] = {
        "anyOf": [
            event["properties"]["task"],
            {"type": "object", "required": ["name"], "properties": of_a_task, "additionalProperties": False},
        ]
    }
    for field in ("battery", "breaks", "shifts"):  # these have short forms, such as `45 min`
        of_a_robot = definitions["ScheduleRobot"]["properties"]
        of_a_robot[field] = {"anyOf": [of_a_robot[field], {"type": "array", "items": {"type": "string"}}]}
    for name in WRITTEN_BY_PEOPLE:
        definitions[name] = _as_people_write(definitions[name])
    definitions["Line"]["properties"]["events"] = {
        "anyOf": [definitions["Line"]["properties"]["events"], {"type": "null"}]
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "#/$defs/Line", **parts}


def _as_people_write(schema: Any) -> Any:
    """Text may stand for any number, list or mapping, and one item for a list.

    A name may be a number, and null is the default.
    """
    if not isinstance(schema, dict):
        return schema
    loose = dict(schema)
    for key in ("items", "additionalProperties"):
        loose |= {key: _as_people_write(schema[key])} if key in schema else {}
    if "patternProperties" in schema:
        loose["patternProperties"] = {key: _as_people_write(each) for key, each in schema["patternProperties"].items()}
    for key in ("anyOf", "prefixItems"):
        loose |= {key: [*map(_as_people_write, schema[key])]} if key in schema else {}
    if "properties" in schema:
        fields = schema["properties"].items()
        loose["properties"] = {name: {"anyOf": [_as_people_write(each), {"type": "null"}]} for name, each in fields}
        loose["required"] = [name for name in schema.get("required", ()) if name in ("name", "event", "task")]
    if "enum" in schema:
        return {"type": "string", "description": f"One of {', '.join(schema['enum'])}, in any letter case."} | {
            "pattern": _any_case(schema["enum"])
        }
    if "type" in schema and "properties" not in schema:
        loose["type"] = OTHER_TYPES.get(schema["type"], schema["type"])
    if schema.get("type") == "array" and "items" in schema:
        return {"anyOf": [loose, loose["items"]]}
    return loose


def _any_case(words: list[str]) -> str:
    spellings = ("".join(f"[{letter}{letter.upper()}]" for letter in word) for word in words)
    return rf"^\s*({'|'.join(spellings)})\s*$"
