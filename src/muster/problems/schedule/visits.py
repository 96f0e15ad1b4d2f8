"""The entries of a route."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field

from muster.files.schema import Name, Schema


class Visit(Schema):
    """A task in a robot's route."""

    task: Name = Field(description="The name of the task.")
    arrive: float | None = Field(
        default=None,
        description="When the robot arrives if it sets off as soon as it is free. This follows from the starts, so "
        "editing it moves nothing.",
    )
    start: float | None = Field(
        default=None,
        description="When the task starts. It starts no sooner than a stated time, and as early as it can without one.",
    )
    finish: float | None = Field(default=None, description="When the task finishes.")
    leave: float | None = Field(
        default=None, description="The latest time at which the robot can set off for the task and keep its start."
    )

    @property
    def key(self) -> tuple[str, str]:
        return "task", self.task


class _Named(Schema):
    """A route entry other than a task. In a file its name stands under its `sort`, as in `{"break": "lunch"}`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)
    sort: ClassVar[str]

    name: Name
    start: float | None = Field(
        default=None,
        description="When it starts. It starts no sooner than a stated time, and as early as it can without one.",
    )
    finish: float | None = Field(
        default=None, description="When it finishes. A charge without a `finish` lasts until the battery is full."
    )

    @property
    def key(self) -> tuple[str, str]:
        return self.sort, self.name


class Rest(_Named):
    """A break in a robot's route."""

    sort = "break"
    name: Annotated[Name, Field(alias="break", description="The name of one of the robot's `breaks`.")]


class Call(_Named):
    """A stop at a charger or a depot."""

    arrive: float | None = Field(
        default=None, description="When the robot arrives if it sets off as soon as it is free."
    )
    leave: float | None = Field(
        default=None, description="The latest time at which the robot can set off for this stop and keep its start."
    )


class Charge(Call):
    """A visit to a charger in a robot's route."""

    sort = "charge"
    name: Annotated[Name, Field(alias="charge", description="The name of the charger.")]


class Reload(Call):
    """A visit to a depot in a robot's route."""

    sort = "depot"
    name: Annotated[Name, Field(alias="depot", description="The name of the depot.")]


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


def stated_starts(routes: Iterable[Iterable[Entry]]) -> dict[str, float]:
    """Returns the start that the routes state for each task. Where a team's routes disagree, the latest counts."""
    starts: dict[str, float] = {}
    for visit in (each for route in routes for each in route if isinstance(each, Visit)):
        if visit.start is not None:
            starts[visit.task] = max(visit.start, starts.get(visit.task, 0))
    return starts
