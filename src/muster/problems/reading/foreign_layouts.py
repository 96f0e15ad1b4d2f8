"""Layouts from the files of other tools: VDMA's Layout Interchange Format, and the buildings of Open-RMF."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from muster.files.documents import Document
from muster.files.errors import InputError
from muster.problems.schedule.travel import Point

MIN_LANE_LENGTH = 0.001  # the length of a lane between two nodes at one point, in metres
# These map the keys that a file may have, and that Muster does not model, to their words in the notice.
UNMODELLED_IN_LIF = {
    "actions": "actions",
    "vehicleOrientation": "orientations on edges",
    "maxRotationSpeed": "limits on turning",
    "rotationAtStartNodeAllowed": "limits on turning",
    "rotationAtEndNodeAllowed": "limits on turning",
    "loadRestriction": "load restrictions",
    "minHeight": "heights",
    "maxHeight": "heights",
    "trajectory": "curves (a lane is as long as its control points, and is drawn straight)",
}
UNMODELLED_IN_OPEN_RMF = {
    "doors": "doors",
    "human_lanes": "lanes for people",
    "orientation": "orientations",
    "dock_name": "docking",
    "is_charger": "chargers (list them under `chargers`, with their rates)",
}


@dataclass
class ForeignLayout:
    """A layout from another tool, in metres and seconds. A lane's `allowed` names the file's own fleets."""

    word_for_a_fleet: str
    nodes: dict[str, Point] = field(default_factory=dict)
    lanes: list[dict[str, Any]] = field(default_factory=list)
    stations: dict[str, list[str]] = field(default_factory=dict)
    parking: list[str] = field(default_factory=list)
    levels: dict[str, str] = field(default_factory=dict)
    orientations: dict[str, float] = field(default_factory=dict)
    unmodelled: dict[str, None] = field(default_factory=dict)

    def note(self, entry: dict[str, Any], words: dict[str, str]) -> None:
        """Records which of an entry's keys Muster does not model."""
        self.unmodelled |= {words[key]: None for key in words if entry.get(key) not in (None, "", [], {}, False)}

    def add_lane(self, origin: str, goal: str, **fields: Any) -> None:
        if origin in self.nodes and self.nodes[origin] == self.nodes.get(goal):
            fields["length"] = fields.get("length") or MIN_LANE_LENGTH
        self.lanes.append({"from": origin, "to": goal, **fields})

    def finished(self) -> "ForeignLayout":
        self.levels = self.levels if len(set(self.levels.values())) > 1 else {}
        return self


@contextmanager
def _reading(document: Document, what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{document.origin}: {what} has no {error}") from None
    except (TypeError, ValueError, AttributeError, IndexError, ZeroDivisionError) as error:
        raise InputError(f"{document.origin}: {what} is not as its format has it: {error}") from None


def from_lif(document: Document) -> ForeignLayout:
    """Reads a LIF file. It asks only for what it needs, since even the standard's examples fail its schema."""
    layout, types = ForeignLayout("vehicle type"), dict[str, set[str]]()
    with _reading(document, "a layout"):
        parts = [
            (part["nodes"], part.get("edges") or [], part.get("stations") or []) for part in document.data["layouts"]
        ]
        nodes, edges, stations = ([entry for part in parts for entry in part[table]] for table in range(3))
    for number, node in enumerate(nodes, 1):
        with _reading(document, f"node {number}"):
            if (name := str(node["nodeId"])) in layout.nodes:
                raise InputError(f"{document.origin}: two nodes have the `nodeId` {name!r}")
            layout.nodes[name] = float(node["nodePosition"]["x"]), float(node["nodePosition"]["y"])
            layout.levels[name] = str(node.get("mapId") or "map")
            for each in node.get("vehicleTypeNodeProperties") or ():
                types.setdefault(name, set()).add(str(each["vehicleTypeId"]))
                layout.note(each, UNMODELLED_IN_LIF)
            _add_orientation(layout, name, node.get("vehicleTypeNodeProperties") or [])
    for number, edge in enumerate(edges, 1):
        with _reading(document, f"edge {number}"):
            _add_edge(layout, edge, types)
    for number, station in enumerate(stations, 1):
        with _reading(document, f"station {number}"):
            layout.stations[str(station["stationId"])] = [*map(str, station["interactionNodeIds"])]
    return layout.finished()


def _add_orientation(layout: ForeignLayout, node: str, by_type: list[dict[str, Any]]) -> None:
    angles = {None if each.get("theta") in (None, "") else float(each["theta"]) for each in by_type}
    if len(angles) > 1:
        layout.unmodelled["orientations that differ by vehicle type"] = None
    elif angles and (angle := angles.pop()) is not None:
        layout.orientations[node] = math.remainder(angle, math.tau)


def _add_edge(layout: ForeignLayout, edge: dict[str, Any], types: dict[str, set[str]]) -> None:
    """Adds a one-way lane for each vehicle type, since each has its own speed limit and curve on an edge."""
    ends = str(edge["startNodeId"]), str(edge["endNodeId"])
    if ends[0] == ends[1]:
        layout.unmodelled["edges from a node to itself"] = None
        return
    for each in edge["vehicleTypeEdgeProperties"]:
        vehicle, curve = str(each["vehicleTypeId"]), (each.get("trajectory") or {}).get("controlPoints") or ()
        points = [(float(point["x"]), float(point["y"])) for point in curve]
        layout.note(each, UNMODELLED_IN_LIF)
        if all(vehicle in types.get(node, [vehicle]) for node in ends):
            length, limit = sum(map(math.dist, points, points[1:])), float(each.get("maxSpeed") or 0)
            fields: dict[str, Any] = {
                "name": edge.get("edgeId") or None,
                "length": length or None,
                "speed_limit": limit or None,
            }
            layout.add_lane(*ends, one_way=True, allowed=[vehicle], **fields)


def from_open_rmf(document: Document) -> ForeignLayout:
    """Reads an Open-RMF building.

    The vertices that have lanes become nodes, and one without a name is called by its number, as in `v12`.
    """
    layout = ForeignLayout("graph")
    system = document.data.get("coordinate_system", "reference_image")
    if system not in ("reference_image", "cartesian_meters"):
        raise InputError(f"{document.origin}: found the `coordinate_system` {system!r}; expected pixels or metres")
    with _reading(document, "`levels`"):
        levels = {str(name): level for name, level in document.data["levels"].items() if level.get("lanes")}
    for name, level in levels.items():
        with _reading(document, f"the level {name!r}"):
            scale = (
                _metres_in_a_pixel(level, f"{document.origin}: the level {name!r}")
                if system == "reference_image"
                else None
            )
            _add_level(layout, name, level, scale, has_others=len(levels) > 1)
    layout.note(document.data, {"lifts": "lifts, so no lane leads from one level to another"})
    return layout.finished()


def _metres_in_a_pixel(level: dict[str, Any], place: str) -> float:
    if not level.get("measurements"):
        raise InputError(f"{place} has no `measurements`, so its lengths are only pixels; add one in the editor")
    points = [(float(x), float(y)) for x, y, *_ in level["vertices"]]
    spans = ((points[int(a)], points[int(b)], _parameters(rest)) for a, b, *rest in level["measurements"])
    return fmean(float(stated["distance"]) / math.dist(one, other) for one, other, stated in spans)


def _parameters(rest: list[Any]) -> dict[str, Any]:
    """Returns the parameters of a vertex, a lane or a measurement. The file has each as [type, value]."""
    given = next((each for each in rest if isinstance(each, dict)), {})
    return {name: {"true": True, "false": False}.get(str(value).lower(), value) for name, (_, value) in given.items()}


def _add_level(layout: ForeignLayout, name: str, level: dict[str, Any], scale: float | None, has_others: bool) -> None:
    """Adds the nodes and lanes of one level. With a `scale`, y is flipped, since pixels count downward."""
    vertices, names = level["vertices"], dict[int, str]()
    used = sorted({int(end) for lane in level["lanes"] for end in lane[:2]})
    given = {number: str(vertices[number][3] or "") if len(vertices[number]) > 3 else "" for number in used}
    counts = Counter(given.values())
    layout.note(level, UNMODELLED_IN_OPEN_RMF)
    for number in used:
        (x, y, *rest), own = vertices[number], given[number]
        is_its_own = own and counts[own] == 1 and own not in layout.nodes
        node = names[number] = own if is_its_own else f"{f'{name}-' * has_others}{own or 'v'}{'-' * bool(own)}{number}"
        layout.nodes[node] = (float(x) * scale, -float(y) * scale) if scale else (float(x), float(y))
        layout.levels[node] = name
        layout.note(stated := _parameters(rest), UNMODELLED_IN_OPEN_RMF)
        layout.parking += [node] if stated.get("is_parking_spot") else []
        if own and counts[own] > 1:  # vertices that share a name are one station
            layout.stations.setdefault(own, []).append(node)
    for origin, goal, *rest in (lane for lane in level["lanes"] if lane[0] != lane[1]):
        layout.note(stated := _parameters(rest), UNMODELLED_IN_OPEN_RMF)
        limits = {"speed_limit": float(stated.get("speed_limit") or 0) or None, "zone": stated.get("mutex") or None}
        fleet, one_way = str(stated.get("graph_idx", 0)), not stated.get("bidirectional")
        layout.add_lane(names[int(origin)], names[int(goal)], one_way=one_way, allowed=[fleet], **limits)
