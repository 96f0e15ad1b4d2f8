"""Orders and instant actions as each version writes them. The models refuse what its schemas would."""

import math
import re
from datetime import UTC, datetime
from itertools import pairwise
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel

from muster.problems.schedule.entries import ScheduleRobot
from muster.service.vda5050.orders import Action, Order
from muster.service.vda5050.site import Site

Count = Annotated[int, Field(ge=0, lt=2**32)]


class Address(NamedTuple):
    """The levels of a robot's topics."""

    interface: str
    major: str
    manufacturer: str
    serial_number: str


class Sent(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, extra="forbid", allow_inf_nan=False)


class Parameter(Sent):
    key: str
    value: bool | int | float | str | list[JsonValue] | dict[str, JsonValue]


class SentAction(Sent):
    action_type: str
    action_id: str
    blocking_type: Literal["NONE", "HARD"]
    action_parameters: list[Parameter] | None = None


class NodePosition(Sent):
    x: float
    y: float
    map_id: str
    theta: Annotated[float, Field(ge=-math.pi, le=math.pi)] | None = None
    deviation: float | dict[str, float] | None = Field(default=None, alias="allowedDeviationXY")


class Node(Sent):
    node_id: str
    sequence_id: Count
    released: bool
    node_position: NodePosition
    actions: list[SentAction] = []


class Edge(Sent):
    edge_id: str
    sequence_id: Count
    released: bool
    actions: list[SentAction] = []
    # The next three fields are for version 2, and `maximum_speed` is for version 3.
    start_node_id: str | None = None
    end_node_id: str | None = None
    max_speed: float | None = None
    maximum_speed: float | None = None


class Header(Sent):
    header_id: Count
    timestamp: str
    version: str
    manufacturer: str
    serial_number: str

    @property
    def is_of_version_3(self) -> bool:
        return self.version.startswith("3")

    def encoded(self) -> bytes:
        return self.model_dump_json(by_alias=True, exclude_none=True).encode()


class OrderMessage(Header):
    order_id: str
    order_update_id: Count
    nodes: Annotated[list[Node], Field(min_length=1)]
    edges: list[Edge]


class InstantMessage(Header):
    actions: list[SentAction]


def version_for(address: Address, reported: str, stated: str | None) -> str:
    """A robot reads only the topics of its own major version, so a `stated` version counts only within that."""
    major = "3" if address.major.lower() == "v3" else "2"
    candidates = (stated or "", reported, f"{major}.0.0")
    return next(each for each in candidates if re.fullmatch(rf"{major}\.\d{{1,3}}\.\d{{1,3}}", each))


def header(address: Address, version: str, number: int) -> Header:
    return Header(
        header_id=number % 2**32,
        timestamp=datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        version=version,
        manufacturer=address.manufacturer,
        serial_number=address.serial_number,
    )


def instant_message(head: Header, actions: list[Action]) -> bytes:
    return InstantMessage(**dict(head), actions=[_action(action, "NONE") for action in actions]).encoded()


def order_message(head: Header, order: Order, site: Site, robot: ScheduleRobot, own_map: str) -> bytes:
    """Encodes an order.

    Only an order of one node has an action, and it is never updated, so no stitching node has one.
    """
    nodes = [_node(head, order, step, site, own_map) for step in range(len(order.nodes))]
    edges = []
    for ends, (origin, goal) in zip(pairwise(order.nodes), pairwise(nodes)):
        name, speed_limit = site.edge(robot, *ends)
        fields: dict[str, Any] = {
            "start_node_id": origin.node_id,
            "end_node_id": goal.node_id,
            "max_speed": speed_limit,
        }
        if head.is_of_version_3:
            fields = {"maximum_speed": speed_limit}
        edges.append(Edge(edge_id=name, sequence_id=goal.sequence_id - 1, released=goal.released, **fields))
    return OrderMessage(
        **dict(head), order_id=order.id, order_update_id=order.update, nodes=nodes, edges=edges
    ).encoded()


def _node(head: Header, order: Order, step: int, site: Site, own_map: str) -> Node:
    name = order.nodes[step]
    x, y = site.points[name]
    position = NodePosition(x=x, y=y, map_id=site.map_of(name, own_map))
    if order.first + step > 0:
        position.theta = site.orientation_at(name)  # at the start, a robot that faces another way would refuse it
    elif order.start:
        name = f"start-{order.id}"
        position.x, position.y = order.start
    elif order.deviation:
        circle = {"a": order.deviation, "b": order.deviation, "theta": 0.0}
        position.deviation = circle if head.is_of_version_3 else order.deviation
    return Node(
        node_id=name,
        sequence_id=2 * (order.first + step),
        released=step <= order.released,
        node_position=position,
        actions=[_action(order.action, "HARD")] if order.action else [],
    )


def _action(action: Action, blocking: Literal["NONE", "HARD"]) -> SentAction:
    parameters = [Parameter(key=key, value=value) for key, value in action.parameters.items()]
    return SentAction(
        action_type=action.type, action_id=action.id, blocking_type=blocking, action_parameters=parameters or None
    )
