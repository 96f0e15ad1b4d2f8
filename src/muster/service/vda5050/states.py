"""What robots send, in any version. Only what Muster needs is read, and most of that may be missing."""

from functools import cached_property
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

LONGEST_TEXT = 200
UNDER_CONTROL = ("AUTOMATIC", "SEMIAUTOMATIC")
ENDED = ("FINISHED", "FAILED")
INSTANT = "instant-"  # the ids of Muster's instant actions begin with this
CONNECTIONS = {"ONLINE": "online", "OFFLINE": "offline", "CONNECTIONBROKEN": "broken", "HIBERNATING": "hibernating"}


def _as_word(text: str) -> str:
    """Normalises a constant, since the versions differ in their underscores, and makers in their letter case."""
    return text.strip().upper().replace("_", "").replace("-", "")[:LONGEST_TEXT]


def _as_connection(word: str) -> str:
    if word not in CONNECTIONS:
        raise ValueError(f"{word} is no state of a connection")
    return CONNECTIONS[word]


Word = Annotated[str, AfterValidator(_as_word)]
Metres = Annotated[float, Field(ge=-1e9, le=1e9)]
Text = Annotated[str, AfterValidator(lambda text: text[:LONGEST_TEXT])]


def _aliased_field(*names: str, default: Any) -> Any:
    """Declares a field that has another name in version 3 than in version 2."""
    return Field(default=default, validation_alias=AliasChoices(*names))


class Received(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class Connection(Received):
    connection_state: Annotated[Word, AfterValidator(_as_connection)]
    version: str = ""


class Position(Received):
    x: Metres
    y: Metres
    map_id: str = ""
    is_known: bool = _aliased_field("positionInitialized", "localized", default=True)


class NodeState(Received):
    node_id: str
    sequence_id: int
    released: bool = False


class ActionState(Received):
    action_id: str
    action_status: Word
    result: Text = _aliased_field("resultDescription", "actionResult", default="")


class Battery(Received):
    percent: float | None = _aliased_field("batteryCharge", "stateOfCharge", default=None)
    charging: bool = False


class Reference(Received):
    reference_value: str = ""


class Error(Received):
    error_type: Text = "error"
    error_level: Word = "WARNING"
    error_description: Text = ""
    error_references: tuple[Reference, ...] = ()

    def refers_to(self, name: str) -> bool:
        return any(each.reference_value == name for each in self.error_references)

    def __str__(self) -> str:
        return f"{self.error_type}: {self.error_description}" if self.error_description else self.error_type


class Safety(Received):
    emergency_stop: Word = _aliased_field("eStop", "activeEmergencyStop", default="NONE")
    field_violation: bool = False


class State(Received):
    header_id: int = 0
    timestamp: str = ""
    version: str = ""
    order_id: str = ""
    order_update_id: int = 0
    last_node_id: str = ""
    node_states: tuple[NodeState, ...] = ()
    action_states: tuple[ActionState, ...] = ()
    instant_action_states: tuple[ActionState, ...] = ()
    position: Position | None = _aliased_field("agvPosition", "mobileRobotPosition", default=None)
    battery: Battery = _aliased_field("batteryState", "powerSupply", default=Battery())
    loads: tuple[Any, ...] | None = None
    driving: bool = False
    paused: bool = False
    operating_mode: Word
    errors: tuple[Error, ...] = ()
    safety_state: Safety = Safety()

    def action(self, action_id: str) -> ActionState | None:
        return next((each for each in self.action_states if each.action_id == action_id), None)

    @cached_property
    def is_stuck(self) -> bool:
        """Whether the robot cannot go on with its order, but could take another."""
        return self.has_an_active_order and any(error.error_level == "CRITICAL" for error in self.errors)

    @cached_property
    def trouble(self) -> str:
        """What puts the robot out of service, in words that follow its name."""
        if not self.is_under_control:
            return f"is in the mode {self.operating_mode}"
        if self.safety_state.emergency_stop != "NONE":
            return "has an emergency stop"
        return next((f"has a fatal error ({error})" for error in self.errors if error.error_level == "FATAL"), "")

    @cached_property
    def is_under_control(self) -> bool:
        return self.operating_mode in UNDER_CONTROL

    @cached_property
    def has_an_instant_action_going_on(self) -> bool:
        actions = (*self.action_states, *self.instant_action_states)
        return any(each.action_id.startswith(INSTANT) and each.action_status not in ENDED for each in actions)

    @cached_property
    def has_an_active_order(self) -> bool:
        """Whether nodes or actions are left.

        Muster's instant actions do not count, though version 2 lists them here.
        """
        actions = (each for each in self.action_states if not each.action_id.startswith(INSTANT))
        return bool(self.node_states) or any(each.action_status not in ENDED for each in actions)
