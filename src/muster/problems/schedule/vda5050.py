"""What a scenario says about the robots that it drives by VDA 5050. None of it has a say in a plan."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from muster.files.errors import InputError, brief
from muster.files.schema import Invalid, Name, Positive, Schema, unstated
from muster.problems.schedule.fields import Task

VERSIONS = ("2.0.0", "2.1.0", "3.0.0")


def _as_version(given: Any) -> str:
    """YAML reads `2.1` as a number."""
    parts = [*str(given).strip().lower().removeprefix("v").split("."), "0", "0"]
    version = ".".join(parts[:3])
    if version not in VERSIONS:
        raise Invalid(f"found {brief(given)}; accepted: {', '.join(VERSIONS)}")
    return version


def _without_empty_values(given: Any) -> Any:
    """The standard has no null, so a parameter that is left empty is not sent."""
    if given is None:
        return {}
    return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


Parameters = Annotated[dict[Name, JsonValue], BeforeValidator(_without_empty_values)]
Version = Annotated[Literal["2.0.0", "2.1.0", "3.0.0"], BeforeValidator(_as_version)]
TopicLevel = Annotated[Name, Field(pattern=r"^[^/+#]+$")]


class Vda5050(Schema):
    version: Version | None = unstated(None, description="By default, each robot gets the version that it speaks.")
    map: Name | None = unstated(None, description="The `mapId` of all nodes. By default it is the robot's own.")
    interface: TopicLevel | None = unstated(None, description="The first level of topics, if not uagv or vda5050.")
    actions: dict[Name, Parameters] = unstated({}, description="The parameters of each type of action.")
    tolerance: Positive = unstated(0.5, description="How many metres a robot may stand beside a node or a lane.")
    silence: Positive = unstated(35.0, description="After so many seconds without a state, a robot is out.")


class Action(Schema):
    """A name alone stands for the `type`. Any other key is a parameter."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    type: Name

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return {"type": given} if isinstance(given, str) else _without_empty_values(given)


class TaskFields(Task):
    action: Action | None = unstated(None, description="What a robot is told to do there, by VDA 5050.")


def require_one_action(task: Any) -> None:
    if task.pickup and (task.delivers or task.delivery) and not task.action:
        problem = f"task {task.name!r} both picks goods up and drops some"
        raise InputError(f"{problem}; name its `action`, or write it as two tasks")
