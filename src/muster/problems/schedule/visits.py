"""The entries of a route."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from muster.files.schema import Name, Schema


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
