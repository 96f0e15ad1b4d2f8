"""Reads a scenario's `layout`, where it names a file or has quantities with units."""

import re
from pathlib import Path
from typing import Any

from pydantic import Field

from muster.files.documents import Document, read_document
from muster.files.errors import InputError, unknown
from muster.files.quantities import is_bare
from muster.files.schema import Name, Schema, unstated, validate
from muster.problems.reading.foreign_layouts import ForeignLayout, from_lif, from_open_rmf
from muster.problems.reading.written_values import blaming
from muster.problems.units import Units
from muster.progress import notice


class LayoutFile(Schema):
    """A file with a layout in it, and how to use it."""

    file: str = Field(
        description="The path of the file, which may be in Muster's own format, in LIF, or an Open-RMF building."
    )
    fleets: dict[Name, Name] = unstated(
        {},
        description="For each kind of robot, the Open-RMF graph or the LIF vehicle type whose lanes it uses. A robot "
        "whose name or kind is that of a vehicle type needs none.",
    )
    graph: Name | None = unstated(
        None, description="The one graph or vehicle type whose lanes all robots use, in place of `fleets`."
    )
    stations: dict[Name, Any] = unstated({}, description="Stations to add to those of the file, each with its nodes.")
    parking: Any = unstated(None, description="The parking places, in place of those of the file.")


def inline_layout(document: Document, folder: Path) -> bool:
    """Replaces the name of a layout file by its content. Returns whether that is in metres and seconds."""
    given = document.data["layout"]
    source = {"file": given} if isinstance(given, str | Path) else given
    if not (isinstance(source, dict) and "file" in source):
        return False
    place = f"{document.place(('layout',))}: layout"
    how = validate(LayoutFile, Document(source | {"file": str(source["file"])}, place))
    read = _read(folder / how.file)
    document.files.append(folder / how.file)
    document.places = {at: place for at, place in document.places.items() if at[:1] != ("layout",)}
    document.places["layout",] = read.origin
    foreign = from_lif(read) if "layouts" in read.data else from_open_rmf(read) if _is_a_building(read) else None
    if foreign:
        layout = _for_these_robots(foreign, how, document, read.origin)
        document.data["distance_unit"] = document.data.get("distance_unit") or "m"
    elif how.fleets or how.graph:
        raise InputError(f"{place}: `fleets` and `graph` are for a file of LIF or Open-RMF; use `allowed` in this one")
    else:
        layout = _own(read, document)
    if how.stations and isinstance(layout.get("stations") or {}, dict):
        layout["stations"] = (layout.get("stations") or {}) | how.stations
    document.data["layout"] = layout | ({} if how.parking is None else {"parking": how.parking})
    return foreign is not None


def _read(path: Path) -> Document:
    """Reads a layout file. One that ends in `.lif` is JSON."""
    return read_document(path, ".json" if path.suffix.lower() == ".lif" else None)


def _is_a_building(read: Document) -> bool:
    return "levels" in read.data and "nodes" not in read.data


def _own(read: Document, document: Document) -> dict[str, Any]:
    """Returns a layout in Muster's own format. The file may have it at the top, or under `layout`."""
    is_nested = read.data.keys() == {"layout"} and isinstance(read.data["layout"], dict)
    document.places |= {at if is_nested else ("layout", *at): place for at, place in read.places.items()}
    return dict(read.data["layout"] if is_nested else read.data)


def _for_these_robots(foreign: ForeignLayout, how: LayoutFile, document: Document, origin: str) -> dict[str, Any]:
    """Returns a foreign layout in Muster's format, with each lane `allowed` for the robots of its fleets."""
    known = dict.fromkeys(fleet for lane in foreign.lanes for fleet in lane["allowed"])
    for fleet in (each for each in (*how.fleets.values(), how.graph) if each is not None and each not in known):
        raise InputError(f"{origin}: {unknown(foreign.word_for_a_fleet, fleet, known)}")
    if how.fleets and how.graph is not None:
        raise InputError(f"{origin}: give either one `graph` for all robots, or `fleets`")
    fleets = dict(how.fleets) or {name: fleet for fleet in known for name in _robots_called(fleet, document)}
    lanes: list[dict[str, Any]]
    if how.graph is not None:
        lanes = [lane | {"allowed": []} for lane in foreign.lanes if how.graph in lane["allowed"]]
    elif fleets and (len(known) > 1 or how.fleets):
        lanes = [lane | {"allowed": [n for n in fleets if fleets[n] in lane["allowed"]]} for lane in foreign.lanes]
        lanes = [lane for lane in lanes if lane["allowed"]]
    else:
        lanes = [lane | {"allowed": []} for lane in foreign.lanes]
        if len(known) > 1:
            advice = f"to keep them apart, write {{file: ..., fleets: {{KIND: {next(iter(known))}}}}}"
            notice(f"{origin}: all robots may use the lanes of each {foreign.word_for_a_fleet}; {advice}")
    if foreign.unmodelled:
        notice(f"{origin}: Muster does not model its {', '.join(foreign.unmodelled)}")
    tables = {"stations": foreign.stations, "parking": foreign.parking, "levels": foreign.levels}
    return {"nodes": foreign.nodes, "lanes": lanes, "orientations": foreign.orientations} | tables


def _robots_called(fleet: str, document: Document) -> list[str]:
    robots = document.data.get("robots")
    entries = [each for each in robots if isinstance(each, dict)] if isinstance(robots, list | tuple) else []
    names = (str(entry.get(key)) for entry in entries for key in ("kind", "name") if entry.get(key) is not None)
    return [name for name in names if name.casefold() == fleet.casefold()]


def convert_layout(document: Document, units: Units, is_in_metres: bool) -> None:
    """Converts the layout to the scenario's units. Without a `time_unit`, a file's seconds stay as they are."""
    if not isinstance(layout := document.data["layout"], dict):
        return
    length = 1 / float(units.metres) if is_in_metres else 1.0
    speed = length * float(units.seconds) if is_in_metres and units.time else length
    document.data["layout"] = layout = dict(layout)
    if length != 1:
        layout["nodes"] = {name: (x * length, y * length) for name, (x, y) in layout["nodes"].items()}
    if isinstance(lanes := layout.get("lanes"), list | tuple):
        layout["lanes"] = lanes = [dict(lane) if isinstance(lane, dict) else lane for lane in lanes]
        for number, lane in ((number, lane) for number, lane in enumerate(lanes) if isinstance(lane, dict)):
            for name, read, factor in (("length", units.read_length, length), ("speed_limit", units.read_speed, speed)):
                if isinstance(value := lane.get(name), str) and not is_bare(value) and re.search(r"\d", value):
                    with blaming(document, ("layout", "lanes", number, name)):
                        lane[name] = read(value)
                elif is_in_metres and value is not None:
                    lane[name] = value * factor
