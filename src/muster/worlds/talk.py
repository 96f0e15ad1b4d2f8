"""How a method uses a radio."""

from collections.abc import Sequence
from typing import Self

from pydantic import model_validator

from muster.files.schema import Invalid, Many, Number, Schema, unstated

MOST_STEPS = 10**6
GATE_INPUTS = 10
FIRST_SEND_LOGIT = -2.0  # the bias of an untrained send gate, which then sends in about one step of eight


class Talk(Schema):
    """The settings that say when a robot with a radio sends and reconsiders; by default it sends at every step."""

    send_every: int | None = unstated(
        None,
        ge=1,
        le=MOST_STEPS,
        description="A robot sends when this many steps have passed since its last message. This is one of the three "
        "triggers for sending. With neither a trigger nor a send gate, a robot sends at every step.",
    )
    send_on_change: bool = unstated(
        False, description="A robot sends when it changes its target, or sees that a task is finished."
    )
    send_on_contact: bool = unstated(False, description="A robot sends when it hears somebody after a silence.")
    learned: bool = unstated(
        False,
        description="A send gate decides when a robot sends, and is trained together with the policy. Only `mappo` "
        "trains it. It cannot be combined with the triggers for sending.",
    )
    send_gate: Many[Number] = unstated(
        (),
        description="The ten weights of the send gate, which is a logistic function of ten inputs. A checkpoint that "
        "was trained with `learned` brings its own.",
    )
    reconsider_every: int | None = unstated(
        None, ge=1, le=MOST_STEPS, description="A robot decides again after this many steps."
    )
    reconsider_on_contact: bool = unstated(
        False, description="A robot decides again when it hears somebody after a silence. `pretrained-radio` does this."
    )
    silence: int = unstated(
        5,
        ge=1,
        le=MOST_STEPS,
        description="How many steps a robot must go without a message for that to count as a silence.",
    )
    memory: int | None = unstated(
        None,
        ge=1,
        le=MOST_STEPS,
        description="A teammate counts as out of service when its record is older than this many steps. By default, "
        "the number follows from the radio's settings.",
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
        """The weights of the send gate, or those of an untrained one."""
        return self.send_gate or (FIRST_SEND_LOGIT,) + (0.0,) * (GATE_INPUTS - 1)

    def changed(self, stated: "Talk") -> "Talk":
        """Returns these settings, overridden by those that `stated` sets explicitly.

        If `stated` names a way of sending, that replaces all of the present triggers and the gate.
        """
        sending = ("send_every", "send_on_change", "send_on_contact", "learned", "send_gate")
        turns_the_gate_off = "learned" in stated.model_fields_set and not stated.learned and self.has_a_send_gate
        is_replaced = stated.has_a_send_trigger or bool(stated.send_gate) or turns_the_gate_off
        is_replaced |= stated.learned and self.has_a_send_trigger
        kept = {name: value for name, value in self if not (is_replaced and name in sending)}
        return Talk.model_validate(kept | {name: getattr(stated, name) for name in stated.model_fields_set})
