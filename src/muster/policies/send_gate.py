"""The weights of the send gate. The world's kernel applies them, and gives back the gradient of what it has drawn."""

import torch
from torch import nn

from muster.worlds.contract import Cadence


class SendGate(nn.Module):
    def __init__(self, cadence: Cadence) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.tensor(cadence.talk.gate_weights))

    def put_into(self, cadence: Cadence) -> Cadence:
        """Returns the cadence with the gate's current weights as its `talk.send_gate`."""
        talk = cadence.talk.model_copy(update={"send_gate": tuple(self.weight.tolist())})
        return cadence.model_copy(update={"talk": talk})
