"""What is sent and answered over HTTP, for `/openapi.json`."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from muster.dispatch.lines import Reply
from muster.dispatch.snapshot import Alert, RobotView
from muster.problems.schedule.day.orders import Stop

Number = Annotated[float, Field(allow_inf_nan=False)]
EVENTS = "Events as `muster dispatch --schema` describes them. Each that cannot count is listed under `rejected`."


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Line(Request):
    id: str | int | float | None = Field(
        default=None, description="A name or number of your choice, which comes back in the answer."
    )
    time: Number | str | None = Field(
        default=None, description="A number in the scenario's unit of time, or a clock time. Null means now."
    )
    events: list[Any] | None = Field(default=None, description=EVENTS)


class Told(Request):
    task: str
    start: Annotated[Number, Field(ge=0, le=1e10)] | None = Field(
        description="The start that the customer has been told. Null says that nobody will come."
    )


class Pause(Request):
    robot: str | None = Field(default=None, description="The name of a robot. Null means all robots.")
    paused: bool = Field(default=True, description="True pauses, and false resumes.")


class Retry(Request):
    task: str


class Error(BaseModel):
    error: str


class Health(BaseModel):
    status: str


class Answer(Reply):
    id: str | int | float | None = None  # type: ignore[assignment]


class Forecast(Answer):
    whom: list[str] = Field(description="The robots whose work would change.")
    calls: list[str] = Field(description="The tasks whose customers would be added to the call list.")
    cost_difference: float | None
    differences: dict[str, float] = Field(
        description="The changes in `cost`, `travel_dist`, `lateness` and `overtime`."
    )
    summary: list[str] = Field(description="The changes and their cost, in words.")


class State(BaseModel):
    time: float = Field(description="The present time on the service's clock.")
    answered: float = Field(description="The time of the last line, to which all the rest belongs.")
    next: dict[str, Stop | None]
    robots: dict[str, RobotView]
    routes: dict[str, list[dict[str, Any]]]
    open: list[str]
    unassigned: dict[str, str]
    alerts: list[Alert]


class Orders(BaseModel):
    name: str
    time: float
    next: Stop | None
    robot: RobotView
    stops: list[dict[str, Any]] = Field(description="The task that the robot is working on, and the stops ahead of it.")
