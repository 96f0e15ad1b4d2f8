"""The entries of a route."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field

from muster.files.schema import Name, Schema


class Visit(Schema):
    task: Name
    arrive: float | None = None
    start: float | None = None
    finish: float | None = None
    leave: float | None = None  # the latest departure that keeps the start

    @property
    def key(self) -> tuple[str, str]:
        return "task", self.task


class _Named(Schema):
    """In a file, its `name` stands under its `sort`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)
    sort: ClassVar[str]

    name: Name
    start: float | None = None
    finish: float | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.sort, self.name


class Rest(_Named):
    """A break, as it is taken."""

    sort = "break"
    name: Annotated[Name, Field(alias="break")]


class Call(_Named):
    """A stop at a charger or a depot."""

    arrive: float | None = None
    leave: float | None = None


class Charge(Call):
    """Without a `finish`, it lasts until the battery is full."""

    sort = "charge"
    name: Annotated[Name, Field(alias="charge")]


class Reload(Call):
    sort = "depot"
    name: Annotated[Name, Field(alias="depot")]


CALLS: dict[str, type[Charge | Reload]] = {each.sort: each for each in (Charge, Reload)}
SORTS: dict[str, type[Rest | Charge | Reload]] = {Rest.sort: Rest, **CALLS}


def _as_entry(given: Any) -> Any:
    if isinstance(given, Visit | _Named):
        return given
    for sort, entry in SORTS.items():
        if isinstance(given, dict) and sort in given:
            return entry.model_validate(given)
    return Visit.model_validate({"task": given} if isinstance(given, str | int) else given)


Entry = Visit | Rest | Charge | Reload
Route = Annotated[tuple[Annotated[Entry, BeforeValidator(_as_entry)], ...], BeforeValidator(lambda route: route or ())]
