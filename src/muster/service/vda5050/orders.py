"""An order as Muster remembers it, independent of the version of VDA 5050."""

import secrets
from typing import Any

from pydantic import BaseModel

HORIZON = 10  # the most nodes beyond the base that a robot is told of


def fresh_id() -> str:
    return secrets.token_hex(6)


class Action(BaseModel):
    type: str
    id: str
    parameters: dict[str, Any] = {}


class Order(BaseModel):
    """The newest message of an order. It either has nodes to drive through, or one node with an `action`."""

    id: str
    update: int = 0
    nodes: tuple[str, ...]
    first: int = 0  # how many nodes of the whole order come before these
    released: int = 0  # how many of these nodes after the first are released
    action: Action | None = None
    start: tuple[float, float] | None = None  # its position in metres, if it starts on the lane beyond the first node
    deviation: float = 0.0  # the allowed deviation in metres, if it starts a little beside the first node
    ahead: int = 0  # the released nodes that the robot has yet to report
    is_acknowledged: bool = False
    is_withdrawn: bool = False  # whether it is no longer sent, though it may have arrived

    @property
    def last_released(self) -> int:
        """The index of the last released node in the whole order."""
        return self.first + self.released

    @property
    def horizon(self) -> tuple[str, ...]:
        return self.nodes[self.released + 1 :]

    def extended(self, nodes: tuple[str, ...], released: int) -> "Order":
        """Returns the update that goes on through these nodes. The first of them is the last node of the base."""
        return Order(
            id=self.id,
            update=self.update + 1,
            nodes=nodes,
            first=self.last_released,
            released=released,
            ahead=self.ahead + released,
        )
