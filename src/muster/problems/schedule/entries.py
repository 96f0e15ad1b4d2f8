"""The robots, tasks and objective of a schedule scenario, as users write them."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationInfo, model_validator

from muster.arithmetic import leeway
from muster.files.schema import Invalid, Many, Name, NonNegative, OneOrMany, Positive, Schema, unstated
from muster.problems.scenario import (
    MAX_ROBOTS,
    Counted,
    Named,
    Point,
    Reading,
    Skills,
    overnight_advice,
    require_unique,
)

MAX_BREAKS = 20

_POINT, _NAME = TypeAdapter(Point), TypeAdapter(Name)


def _as_position(given: Any) -> Any:
    return _NAME.validate_python(str(given).strip()) if isinstance(given, str | int) else _POINT.validate_python(given)


Position = Annotated[Point | str, BeforeValidator(_as_position)]  # coordinates, or the name of a place


class Objective(Schema):
    """The weights of a plan's cost, beside the prizes of the tasks that it leaves out."""

    makespan: NonNegative = 0
    travel: NonNegative = 0
    lateness: NonNegative = 0
    max_lateness: NonNegative = 0
    robots: NonNegative = 0
    changes: NonNegative | None = None  # replanning has a default for it


class Break(Schema):
    name: Name = "break"
    duration: NonNegative
    release: NonNegative = 0
    latest_start: NonNegative

    @model_validator(mode="after")
    def _check_window(self, info: ValidationInfo) -> Self:
        at = Reading.of(info).units.exactly_at
        if self.latest_start < self.release:
            raise Invalid(
                f"found {at(self.latest_start)}, which is before its `release` at {at(self.release)}", "latest_start"
            )
        return self


class ScheduleRobot(Counted):
    position: Position | None = None
    end: Position | None = None
    speed: Annotated[Positive, Field(ge=1e-12)] = 1.0  # required, unless it travels by a matrix
    skills: Skills = Field(default_factory=dict)
    available_from: NonNegative = 0
    available_until: NonNegative | None = unstated(None)
    breaks: Many[Break] = unstated((), max_length=MAX_BREAKS)
    range: NonNegative | None = unstated(None)
    returns: bool = unstated(True)
    profile: Name | None = unstated(None)

    @model_validator(mode="after")
    def _check_day(self, info: ValidationInfo) -> Self:
        at = Reading.of(info).units.exactly_at
        begins = f"before its `available_from` at {at(self.available_from)}"
        if self.available_until is not None and self.available_until < self.available_from:
            raise Invalid(
                f"found {at(self.available_until)}, which is {begins}{overnight_advice(info)}", "available_until"
            )
        require_unique([(("breaks", index), pause.name) for index, pause in enumerate(self.breaks)])
        for index, pause in enumerate(self.breaks):
            if pause.latest_start < self.available_from:
                raise Invalid(
                    f"this break has to start by {at(pause.latest_start)}, {begins}{overnight_advice(info)}",
                    "breaks",
                    index,
                )
        if self.end is not None and not self.returns:
            raise Invalid("a robot with `returns: false` ends at its last task; leave out one of the two", "end")
        return self


class Lag(Schema):
    """A task starts `min` to `max` after the finish, or the start, of this `task`. In a file, `from_` is `from`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    task: Name
    min: NonNegative = 0
    max: NonNegative | None = None
    from_: Annotated[Literal["finish", "start"], Field(alias="from")] = "finish"

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise Invalid(
                f"found {self.max:.10g}, which is less than the `min` of {self.min:.10g} after {self.task!r}", "max"
            )
        return self

    def between_starts(self, duration: float) -> tuple[float, float]:
        """The least and the most from start to start, given the duration of the earlier task."""
        offset = duration if self.from_ == "finish" else 0
        return offset + self.min, math.inf if self.max is None else offset + self.max


def _as_lag(given: Any) -> Any:
    """A lag that says no more than a name is kept as that name."""
    if not isinstance(given, dict | Lag):
        return _NAME.validate_python(str(given).strip() if isinstance(given, str | int | float) else given)
    lag = Lag.model_validate(given)
    return lag.task if lag == Lag(task=lag.task) else lag


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | dict | Lag) else given


class ScheduleTask(Named):
    position: Position | None = None
    needs: Skills = Field(default_factory=dict)
    duration: NonNegative
    after: Annotated[Many[Annotated[str | Lag, BeforeValidator(_as_lag)]], BeforeValidator(_as_list)] = ()
    release: NonNegative = 0
    latest_start: NonNegative | None = unstated(None)
    deadline: NonNegative | None = unstated(None)
    due: NonNegative | None = unstated(None)
    prize: NonNegative | None = unstated(None)
    team_size: int = unstated(1, ge=1, le=MAX_ROBOTS)
    end: Position | None = unstated(None)
    robots: Annotated[Many[Name], OneOrMany] = unstated(())
    start: NonNegative | None = unstated(None)

    @model_validator(mode="after")
    def _check_window(self, info: ValidationInfo) -> Self:
        at = Reading.of(info).units.exactly_at
        opens = f"its `release` at {at(self.release)}"
        if self.latest_start is not None and self.latest_start < self.release:
            raise Invalid(
                f"found {at(self.latest_start)}, which is before {opens}{overnight_advice(info)}", "latest_start"
            )
        if self.deadline is not None and self.deadline + leeway(self.deadline) < self.release + self.duration:
            hint = overnight_advice(info) if self.deadline < self.release else ""
            raise Invalid(
                f"found {at(self.deadline)}, but it takes {self.duration:.10g} from {opens}{hint}", "deadline"
            )
        if self.start is not None and self.start < self.release:
            raise Invalid(f"found {at(self.start)}, which is before {opens}{overnight_advice(info)}", "start")
        if self.start is not None and self.start > self.closes + leeway(self.start):
            raise Invalid(f"found {at(self.start)}, but it has to start by {at(self.closes)}", "start")
        if len(set(self.robots)) < len(self.robots):
            raise Invalid(f"found {', '.join(self.robots)}; name each robot once", "robots")
        if self.robots and len(self.robots) < self.team_size:
            raise Invalid(
                f"it is pinned to {', '.join(self.robots)}, but its `team_size` is {self.team_size}", "robots"
            )
        return self

    @property
    def lags(self) -> list[Lag]:
        return [Lag(task=entry) if isinstance(entry, str) else entry for entry in self.after]

    @property
    def predecessors(self) -> list[str]:
        return [entry if isinstance(entry, str) else entry.task for entry in self.after]

    @property
    def closes(self) -> float:
        """The latest start that its own limits allow."""
        by_finish = None if self.deadline is None else self.deadline - self.duration
        return min((time for time in (self.latest_start, by_finish, self.start) if time is not None), default=math.inf)
