"""An order as Muster remembers it, in no version's words."""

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
    released: int = 0  # of these nodes, after the first
    action: Action | None = None
    start: tuple[float, float] | None = None  # in metres, if the robot stands beyond the first node, on its lane
    deviation: float = 0.0  # in metres, if it stands a little beside that node
    ahead: int = 0  # the released nodes that the robot has yet to report
    is_acknowledged: bool = False
    is_withdrawn: bool = False  # it is not sent again, though it may have arrived

    @property
    def last_released(self) -> int:
        """The number of that node in the whole order."""
        return self.first + self.released

    @property
    def horizon(self) -> tuple[str, ...]:
        return self.nodes[self.released + 1 :]

    def extended(self, nodes: tuple[str, ...], released: int) -> "Order":
        """The update that goes on through these nodes. The first of them is the last of the base."""
        return Order(
            id=self.id,
            update=self.update + 1,
            nodes=nodes,
            first=self.last_released,
            released=released,
            ahead=self.ahead + released,
        )
