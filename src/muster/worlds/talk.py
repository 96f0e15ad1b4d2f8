"""How a method uses a radio."""

from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from muster.files.schema import Invalid, Many, Number, Schema, unstated

MOST_STEPS = 10**6
GATE_INPUTS = 10
FIRST_SEND_LOGIT = -2.0  # a new gate sends at one step in eight, whatever has happened


class Talk(Schema):
    """Without a trigger and without a gate, a robot sends at every step."""

    send_every: int | None = unstated(None, ge=1, le=MOST_STEPS, description="Steps between two messages, at most.")
    send_on_change: bool = unstated(False, description="Send on changing target, or on seeing a task finished.")
    send_on_contact: bool = unstated(False, description="Send on hearing somebody after a `silence`.")
    learned: bool = unstated(False, description="A send gate decides, and is trained with the policy.")
    send_gate: Many[Number] = unstated((), description="Its weights. A checkpoint has its own.")
    reconsider_every: int | None = unstated(None, ge=1, le=MOST_STEPS, description="Steps between two decisions.")
    reconsider_on_contact: bool = unstated(False, description="Decide again on hearing somebody after a `silence`.")
    silence: int = unstated(5, ge=1, le=MOST_STEPS, description="Steps.")
    memory: int | None = unstated(
        None, ge=1, le=MOST_STEPS, description="A teammate counts as out when its record is older than so many steps."
    )

    @model_validator(mode="after")
    def _check_sending(self) -> Self:
        if self.has_a_send_trigger and self.has_a_send_gate:
            raise Invalid("give either a send gate or triggers for sending, not both")
        if len(self.gate_weights) != GATE_INPUTS:
            raise Invalid(f"found {len(self.send_gate)} weights; expected {GATE_INPUTS}", "send_gate")
        return self

    @property
    def has_a_send_trigger(self) -> bool:
        return bool(self.send_every or self.send_on_change or self.send_on_contact)

    @property
    def has_a_send_gate(self) -> bool:
        return self.learned or bool(self.send_gate)

    @property
    def gate_weights(self) -> Sequence[float]:
        return self.send_gate or (FIRST_SEND_LOGIT,) + (0.0,) * (GATE_INPUTS - 1)

    def changed(self, stated: "Talk") -> "Talk":
        """By the settings that were stated. A way of sending among them replaces this one's."""
        sending = ("send_every", "send_on_change", "send_on_contact", "learned", "send_gate")
        turns_the_gate_off = "learned" in stated.model_fields_set and not stated.learned and self.has_a_send_gate
        is_replaced = stated.has_a_send_trigger or bool(stated.send_gate) or turns_the_gate_off
        is_replaced |= stated.learned and self.has_a_send_trigger
        kept = {name: value for name, value in self if not (is_replaced and name in sending)}
        return Talk.model_validate(kept | {name: getattr(stated, name) for name in stated.model_fields_set})
