"""A method's `Talk` as the kernels read it."""

from typing import NamedTuple

import numpy as np

from muster.arithmetic import Array
from muster.worlds.contract import Cadence, Needs
from muster.worlds.delivery.radio.tables import NOTES


class Habits(NamedTuple):
    """The `Talk` settings, and what the method needs of a radio. A number that is 0 means that it is not set."""

    sends_always: bool
    send_every: int
    send_on_change: bool
    send_on_contact: bool
    is_gated: bool
    gate: Array  # [GATE_INPUTS] the weights of the send gate
    reconsider_every: int
    reconsider_on_contact: bool
    silence: int
    memory: int
    notes: int
    is_supervised: bool

    @staticmethod
    def of(cadence: Cadence, needs: Needs) -> "Habits":
        talk = cadence.talk
        return Habits(
            sends_always=not (talk.has_a_send_trigger or talk.has_a_send_gate),
            send_every=talk.send_every or 0,
            send_on_change=talk.send_on_change,
            send_on_contact=talk.send_on_contact,
            is_gated=talk.has_a_send_gate,
            gate=np.array(talk.gate_weights, float),
            reconsider_every=talk.reconsider_every or 0,
            reconsider_on_contact=talk.reconsider_on_contact,
            silence=talk.silence,
            memory=talk.memory or 0,
            notes=NOTES[needs.notes],
            is_supervised=needs.supervision,
        )
