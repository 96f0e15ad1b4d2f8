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
MAX_STEPS = 1_000_000  # of one robot's path

Names = Annotated[Many[Name], OneOrMany]
Angle = Annotated[float, Field(ge=-7, le=7)]


class Lane(Schema):
    """In a file, `from_` is `from`. Two names alone stand for its ends."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    from_: Annotated[Name, Field(alias="from")]
    to: Name
    name: Name | None = unstated(None, description="The `edgeId` by which robots know it.")
    one_way: bool = unstated(False)
    length: Positive | None = unstated(None, description="By default that of the straight line.")
    speed_limit: Positive | None = unstated(None)
    allowed: Names = unstated((), description="The robots or kinds that may use it.")
    zone: Name | None = unstated(None, description="Only one robot at a time may be on the lanes of a zone.")

    def __str__(self) -> str:
        return f"the lane from {self.from_!r} to {self.to!r}"


def lane_name(one: str, other: str) -> str:
    """The same for both directions."""
    return " | ".join(sorted((one, other)))


def _as_lane(given: Any) -> Any:
    if not isinstance(given, list | tuple):
        return given
    if len(given) != 2:
        raise Invalid(f"found {len(given)} nodes; a lane joins two, as in [a, b]")
    return {"from": given[0], "to": given[1]}


class Layout(Schema):
    nodes: dict[Name, Point]
    lanes: Many[Annotated[Lane, BeforeValidator(_as_lane)]]
    stations: dict[Name, Names] = unstated({})
    parking: Names = unstated((), description="Where robots may stay. By default their starts, and unused dead ends.")
    levels: dict[Name, Name] = unstated({}, description="Of each node, where floors lie above each other.")
    orientations: dict[Name, Angle] = unstated({}, description="In radians, of robots that are sent to these nodes.")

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
        """Those of a station, or the node itself."""
        return self.stations.get(position, (position,))

    @cached_property
    def network(self) -> "Network":
        from muster.problems.schedule.lanes.network import Network  # SciPy takes a while to import

        return Network(self)


class Stay(NamedTuple):
    """One step of a path. A robot never vanishes, so the last has no `leave`."""

    node: Name
    arrive: NonNegative
    leave: NonNegative | None = None


Path = Annotated[Many[Stay], Field(max_length=MAX_STEPS), PlainSerializer(lambda path: [*map(Stay._asdict, path)])]
