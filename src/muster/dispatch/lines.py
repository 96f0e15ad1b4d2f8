"""The lines and answers of a schedule's dispatcher, as models from which their JSON Schema is made."""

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
    """A request to the dispatcher, with all that has happened since the last one."""

    id: str | int | None = Field(
        default=None, description="A name or number of your choice, which comes back in the answer."
    )
    time: float | str | None = Field(
        default=None,
        description="The present time, as a number in the scenario's unit or as a clock time. A line that is a "
        "little earlier than the last counts as held up on its way. One that is earlier by more than "
        "30 minutes, or by more than 120 units of time, sets the clock back.",
    )
    events: list[Event] = Field(
        default_factory=list,
        description="What has happened since the last line. An event without a `time` has the time of its line. A "
        "line without events only asks for the next stops.",
    )


class Rejection(Schema):
    """An event that does not count, with the reason."""

    index: int = Field(description="The place of the event in its line, counted from 0.")
    event: Any = Field(
        description="Enough of the event to recognise it, such as its `event`, `id`, `task` and `robot`."
    )
    reason: str = Field(description="Why the event does not count.")


class Reply(Schema):
    """The dispatcher's answer to a line, which has either an `error` or all the fields from `time` to `alerts`."""

    id: str | int | None = Field(default=None, description="The `id` of the line, if it had one.")
    time: float | None = Field(
        default=None, description="The time on the dispatcher's clock after the line, in the scenario's unit."
    )
    next: dict[str, Stop | None] | None = Field(
        default=None,
        description="For every robot, the stop to head for once it is free, or null if it should stay. A robot is "
        "taken to set off at the stop's `leave`, and a later answer may turn it round.",
    )
    changed: list[Change] | None = Field(
        default=None,
        description="The tasks whose team or start has changed since the earlier answers, or since the plan that "
        "you gave as `start`.",
    )
    unassigned: dict[str, str] | None = Field(
        default=None,
        description="The tasks that are left out, each with the reason. It also lists the last 200 tasks whose "
        "windows have closed.",
    )
    robots: dict[str, RobotView] | None = Field(
        default=None, description="The state of each robot, as the dispatcher believes it to be."
    )
    alerts: list[Alert] | None = Field(
        default=None, description="What a person should look at. Each alert stays for as long as its cause does."
    )
    rejected: list[Rejection] | None = Field(
        default=None,
        description="The events that do not count, each with its reason. They change nothing, and the rest of the "
        "line counts. The field is there only if an event was rejected.",
    )
    error: str | None = Field(
        default=None, description="Why the line could not be read or written down. Such a line changes nothing."
    )


def json_schema() -> dict[str, Any]:
    """Returns the JSON Schema of a line. The schema of an answer is in it, at `#/$defs/Reply`."""
    _, parts = models_json_schema([(Line, "validation"), (Reply, "validation")])
    definitions = parts["$defs"]
    event = definitions["Event"]
    event["required"].remove("time")
    event["properties"] = {name: each for name, each in event["properties"].items() if name != "era"}
    task_fields = definitions["ScheduleTask"]["properties"]
    event["properties"] = {name: task_fields[name] for name in EDITABLE} | event["properties"]
    event["properties"]["task"] = {
        "anyOf": [
            event["properties"]["task"],
            {"type": "object", "required": ["name"], "properties": task_fields, "additionalProperties": False},
        ]
    }
    for field in ("battery", "breaks", "shifts"):  # these have short forms, such as `45 min`
        robot_fields = definitions["ScheduleRobot"]["properties"]
        robot_fields[field] = {"anyOf": [robot_fields[field], {"type": "array", "items": {"type": "string"}}]}
    for name in WRITTEN_BY_PEOPLE:
        definitions[name] = _as_people_write(definitions[name])
    definitions["Line"]["properties"]["events"] = {
        "anyOf": [definitions["Line"]["properties"]["events"], {"type": "null"}]
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "#/$defs/Line", **parts}


def _as_people_write(schema: Any) -> Any:
    """Loosens a schema, so that it accepts what the readers accept from people.

    Text may stand for any number, list or mapping, and one item for a list. A name may be a number, and null means the
    default.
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
