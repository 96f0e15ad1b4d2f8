"""A scenario's settings for driving real robots by VDA 5050. None of them affects a plan."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, model_validator

from muster.files.errors import InputError, brief
from muster.files.schema import Invalid, Name, Positive, Schema, unstated
from muster.problems.schedule.fields import Task

VERSIONS = ("2.0.0", "2.1.0", "3.0.0")


def _as_version(given: Any) -> str:
    """Reads a version such as `v2` or `2.1`, which YAML gives as a number."""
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
    """The settings with which `muster serve --broker` drives real robots by VDA 5050."""

    version: Version | None = unstated(
        None,
        description="The version to use for the robots of that major version. By default each robot gets the version "
        "that it speaks.",
    )
    map: Name | None = unstated(
        None,
        description="The `mapId` of the nodes. By default it is the one that the robot reports. A layout with several "
        "`levels` uses those.",
    )
    interface: TopicLevel | None = unstated(
        None, description="The first level of the MQTT topics. By default Muster listens to both `uagv` and `vda5050`."
    )
    actions: dict[Name, Parameters] = unstated(
        {}, description="The parameters of each type of action, as in `pick: {stationType: floor, loadType: EPAL}`."
    )
    tolerance: Positive = unstated(0.5, description="How many metres a robot may stand beside a node or a lane.")
    silence: Positive = unstated(
        35.0, description="The number of seconds without a state after which a robot is out of service."
    )


class Action(Schema):
    """A VDA 5050 action, written as its type alone or as a mapping in which every other key is a parameter."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, JsonValue]

    type: Name = Field(description="The type of the action, such as `pick` or `weld`.")

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        return {"type": given} if isinstance(given, str) else _without_empty_values(given)


class TaskFields(Task):
    action: Action | None = unstated(
        None,
        description="The action that a real robot is sent for this task, as in `weld` or `{type: pick, height: 1.2}`. "
        "Its parameters are added to those under `vda5050.actions`. By default a pickup is a `pick`, a delivery is a "
        "`drop`, and any other task is a `noop`.",
    )


def require_one_action(task: Any) -> None:
    if task.pickup and (task.delivers or task.delivery) and not task.action:
        problem = f"task {task.name!r} both picks goods up and drops some"
        raise InputError(f"{problem}; name its `action`, or write it as two tasks")
