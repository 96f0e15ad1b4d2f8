"""A plan as GeoJSON (RFC 7946): a line for each robot, and a point for each stop and each job that is left out."""

import math
from itertools import pairwise
from typing import Any

from muster.problems.itinerary import Point, Programme
from muster.problems.units import Units
from muster.report.itineraries import left_out_line, line, shown


def geojson(programme: Programme, units: Units) -> dict[str, Any]:
    features = []

    def add(sort: str, points: list[Point], properties: dict[str, Any]) -> None:
        geometry = _geometry([[longitude, latitude] for latitude, longitude in points])
        given = {name: shown(cell, units) for name, cell in properties.items() if cell not in (None, "")}
        features.append({"type": "Feature", "geometry": geometry, "properties": {"feature": sort} | given})

    for each in (each for each in programme.itineraries if each.items):
        route = [
            point
            for point in (each.origin, *(point for item in each.items for point in item.course or item.points))
            if point
        ]
        add("route", route, {"robot": each.robot, "about": each.about})
        for order, item in enumerate(each.items, 1):
            add("stop", [*item.points[:1]], {"order": order} | line(each.robot, item, units))
    for job in programme.left_out:
        add("unassigned", [job.point] if job.point else [], {"name": job.name} | left_out_line(job))
    return {"type": "FeatureCollection", "features": features}


def _geometry(positions: list[list[float]]) -> dict[str, Any] | None:
    if len(positions) < 2:
        return {"type": "Point", "coordinates": positions[0]} if positions else None
    if len(lines := _cut_at_the_antimeridian(positions)) > 1:
        return {"type": "MultiLineString", "coordinates": lines}
    return {"type": "LineString", "coordinates": positions}


def _cut_at_the_antimeridian(positions: list[list[float]]) -> list[list[list[float]]]:
    """Splits a line where it crosses 180 degrees of longitude. A map would draw that leg the long way round."""
    lines = [[positions[0]]]
    for (lon_a, lat_a), (lon_b, lat_b) in pairwise(positions):
        if abs(lon_b - lon_a) > 180:
            edge, across = math.copysign(180, lon_a), 360 - abs(lon_b - lon_a)
            latitude = lat_a + (lat_b - lat_a) * (abs(edge - lon_a) / across if across else 0)
            lines[-1].append([edge, latitude])
            lines.append([[-edge, latitude]])
        lines[-1].append([lon_b, lat_b])
    return lines
