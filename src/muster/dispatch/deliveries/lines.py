"""The lines of a delivery fleet's dispatcher."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO, Literal

from pydantic import Field
from pydantic.json_schema import models_json_schema

from muster.dispatch.deliveries.dispatcher import DeliveryDispatcher
from muster.dispatch.deliveries.fleet import DepotState, FleetState, RobotState, TaskState, Unreadable
from muster.dispatch.stream import answers_to
from muster.files.documents import Document
from muster.files.errors import InputError
from muster.files.schema import Schema, validate

# Stand-ins for an entry that cannot be read.
BLANKS: dict[str, Callable[..., Any]] = {
    "robots": partial(RobotState, speed=1, capacity=0, load=0),
    "tasks": partial(TaskState, amount=0),
    "depots": DepotState,
}


class Request(Schema):
    """The state of the fleet as it is now."""

    id: str | int | None = Field(
        default=None, description="A name or number of your choice, which comes back in the answer."
    )
    time: float = Field(description="The present time, in the unit of time that the speeds and rates use.")
    coordinates: Literal["xy", "latlon"] = Field(
        default="xy", description="With `latlon`, positions are in degrees and speeds in metres."
    )
    robots: list[RobotState] = Field(description="All the robots. Keep a broken one in the list, with `out` set.")
    tasks: list[TaskState] = Field(description="The tasks that are known. Finished ones may be left out.")
    depots: list[DepotState] = Field(description="The depots, of which there must be at least one.")
    decide: list[str] | None = Field(
        default=None, description="The robots to answer for. By default these are the robots that are due."
    )


class Answer(Schema):
    """The answer to a request, which has either `targets` and `unservable`, or an `error`."""

    id: str | int | None = Field(default=None, description="The `id` of the request, if it had one.")
    targets: dict[str, str | None] | None = Field(
        default=None,
        description="The target of each robot that has decided, which is a task, a depot, or null to hold.",
    )
    unservable: dict[str, str] | None = Field(
        default=None, description="The robots, tasks and depots that were passed over, each with the reason."
    )
    error: str | None = Field(default=None, description="Why the request could not be answered.")


def json_schema() -> dict[str, Any]:
    """Returns the JSON Schema of a request. The schema of an answer is in it, at `#/$defs/Answer`."""
    _, parts = models_json_schema([(Request, "validation"), (Answer, "validation")])
    for name in ("RobotState", "TaskState", "DepotState"):
        parts["$defs"][name]["additionalProperties"] = False
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "$ref": "#/$defs/Request", **parts}


def answers(dispatcher: DeliveryDispatcher, stream: BinaryIO) -> Iterator[str]:
    def respond(line: dict[str, Any]) -> dict[str, Any]:
        state, robots = _read(line)
        return {"targets": dispatcher.decide(state, robots), "unservable": dispatcher.unservable}

    return answers_to(respond, stream, "time, robots, tasks and depots")


def _read(data: dict[str, Any]) -> tuple[FleetState, list[str] | None]:
    """Returns the state and the robots to answer for. An entry that cannot be read does not stop the rest."""
    tables = {table: data[table] for table in BLANKS if isinstance(data.get(table), list)}
    try:
        request = validate(Request, Document(data, ""))
        tables = {table: getattr(request, table) for table in BLANKS}
    except InputError:
        request = validate(Request, Document(data | {table: [] for table in tables}, ""))
        tables = {table: [_entry(table, given) for given in entries] for table, entries in tables.items()}
    return FleetState(time=request.time, coordinates=request.coordinates, **tables), request.decide


def _entry(table: str, given: Any) -> Any:
    """Reads one entry, or returns a stand-in with the error. It raises if the entry has no name to report it by."""
    alone = {"time": 0, **{each: [] for each in BLANKS}, table: [given]}
    try:
        return getattr(validate(Request, Document(alone, "")), table)[0]
    except InputError as error:
        if not (isinstance(given, dict) and isinstance(given.get("name"), str)):
            raise
        return BLANKS[table](name=given["name"], position=Unreadable(str(error)))
