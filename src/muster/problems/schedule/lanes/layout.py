"""A layout as users write it: nodes, the lanes between them, and stations of several nodes."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from muster.files.errors import unknown
from muster.files.schema import Invalid, Many, Name, NonNegative, OneOrMany, Positive, Schema, unstated
from muster.problems.scenario import Point

if TYPE_CHECKING:
    from muster.problems.schedule.lanes.network import Network

MAX_NODES, MAX_LANES = 20_000, 80_000
MAX_STEPS = 1_000_000  # the most nodes in one robot's path

Names = Annotated[Many[Name], OneOrMany]
Angle = Annotated[float, Field(ge=-7, le=7)]


class Lane(Schema):
    """A lane between two nodes, which may be written as just their names, as in `[a, b]`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    from_: Annotated[Name, Field(alias="from", description="The node at which the lane begins.")]
    to: Name = Field(description="The node at which the lane ends.")
    name: Name | None = unstated(None, description="The `edgeId` by which real robots know the lane.")
    one_way: bool = unstated(False, description="Whether robots may drive only from `from` to `to`.")
    length: Positive | None = unstated(
        None, description="The length of the lane. By default it is that of the straight line between its nodes."
    )
    speed_limit: Positive | None = unstated(
        None, description="The speed to which a faster robot slows down on this lane."
    )
    allowed: Names = unstated((), description="The robots or kinds that may use the lane. By default all may.")
    zone: Name | None = unstated(
        None, description="The name of a zone. Only one robot at a time may be on the lanes of that zone."
    )

    def __str__(self) -> str:
        return f"the lane from {self.from_!r} to {self.to!r}"


def lane_name(one: str, other: str) -> str:
    """Returns a name for the lane between two nodes that is the same in both directions."""
    return " | ".join(sorted((one, other)))


def _as_lane(given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return given
    if len(given) != 2:
        raise Invalid(f"found {len(given)} nodes; a lane joins two, as in [a, b]")
    return {"from": given[0], "to": given[1]}


class Layout(Schema):
    """A network of nodes and lanes on which robots drive and wait for each other."""

    nodes: dict[Name, Point] = Field(
        description="The coordinates of each node, by name. There may be 20,000 nodes, and a scenario may use 5,000 "
        "places."
    )
    lanes: Many[Annotated[Lane, BeforeValidator(_as_lane)]] = Field(
        description="The lanes between the nodes, of which there may be 80,000."
    )
    stations: dict[Name, Names] = unstated(
        {},
        description="Named groups of nodes, which may serve as a `position` or an `end`. The members of a team stand "
        "on different nodes of a station, and so do the robots at a charger with several plugs. Robots that start at "
        "a station take its nodes in turn.",
    )
    parking: Names = unstated(
        (),
        description="The nodes or stations where robots may stay. By default these are where robots start, and any "
        "dead end at which there is no work. A robot stays elsewhere only if it can reach no free parking.",
    )
    levels: dict[Name, Name] = unstated(
        {}, description="The floor of each node, where floors lie above each other, as in `{a: ground, z: first}`."
    )
    orientations: dict[Name, Angle] = unstated(
        {},
        description="The direction, in radians, that a robot faces on each of these nodes. Real robots get it as the "
        "node's `theta`.",
    )

    @model_validator(mode="before")
    @classmethod
    def _check_size(cls, data: Any) -> Any:
        for table, most in (("nodes", MAX_NODES), ("lanes", MAX_LANES)):
            entries = data.get(table) if isinstance(data, dict) else None
            if isinstance(entries, dict | list | tuple) and len(entries) > most:
                raise Invalid(f"found {len(entries):,} {table}; the limit is {most:,}", table)
        return data

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if not self.nodes:
            raise Invalid("found no nodes; at least one is needed", "nodes")
        for number, lane in enumerate(self.lanes):
            self._require_nodes([lane.from_, lane.to], "lanes", number)
            if lane.from_ == lane.to:
                raise Invalid(f"{lane} leads nowhere; it has to join two nodes", "lanes", number)
            if lane.length is None and self.nodes[lane.from_] == self.nodes[lane.to]:
                raise Invalid(f"{lane} has both ends at one point; give it a `length`", "lanes", number)
        for name, nodes in self.stations.items():
            self._require_nodes(nodes, "stations", name)
            if len(set(nodes)) < len(nodes) or not nodes:
                raise Invalid("name at least one node, and each only once", "stations", name)
            if name in self.nodes and tuple(nodes) != (name,):
                raise Invalid(f"{name!r} is also the name of a node; give the station another", "stations", name)
        self._require_nodes([node for name in self.parking for node in self.nodes_at(name)], "parking")
        self._require_nodes([*self.levels], "levels")
        self._require_nodes([*self.orientations], "orientations")
        return self

    def _require_nodes(self, names: Sequence[str], *location: str | int) -> None:
        for name in (name for name in names if name not in self.nodes):
            raise Invalid(unknown("node", name, self.nodes), *location)

    def has(self, position: object) -> bool:
        return position in self.nodes or position in self.stations

    def nodes_at(self, position: str) -> Sequence[str]:
        """Returns the nodes of a station, or the node itself."""
        return self.stations.get(position, (position,))

    @cached_property
    def network(self) -> "Network":
        from muster.problems.schedule.lanes.network import Network  # SciPy takes a while to import

        return Network(self)


class Stay(NamedTuple):
    """One node of a robot's path, with the times at which the robot is there."""

    node: Annotated[Name, Field(description="The name of the node.")]
    arrive: Annotated[NonNegative, Field(description="When the robot reaches the node.")]
    leave: Annotated[NonNegative | None, Field(description="When the robot sets off. On its last node, null.")] = None


Path = Annotated[Many[Stay], Field(max_length=MAX_STEPS), PlainSerializer(lambda path: [*map(Stay._asdict, path)])]
