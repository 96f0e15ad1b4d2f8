"""A plan as GeoJSON (RFC 7946): a line for each robot, and a point for each stop and each job that is left out."""

from typing import Any

from muster.problems.itinerary import Point, Programme
from muster.problems.units import Units
from muster.report.itineraries import left_out_line, line, shown


def geojson(programme: Programme, units: Units) -> dict[str, Any]:
    features = []

    def add(sort: str, points: list[Point], properties: dict[str, Any]) -> None:
        positions = [[longitude, latitude] for latitude, longitude in points]
        shape = ("LineString", positions) if len(positions) > 1 else ("Point", positions[0]) if positions else None
        geometry = shape and {"type": shape[0], "coordinates": shape[1]}
        given = {name: shown(cell, units) for name, cell in properties.items() if cell not in (None, "")}
        features.append({"type": "Feature", "geometry": geometry, "properties": {"feature": sort} | given})

    for each in (each for each in programme.itineraries if each.items):
        route = [point for point in (each.origin, *(point for item in each.items for point in item.points)) if point]
        add("route", route, {"robot": each.robot, "about": each.about})
        for order, item in enumerate(each.items, 1):
            add("stop", [*item.points[:1]], {"order": order} | line(each.robot, item, units))
    for job in programme.left_out:
        add("unassigned", [job.point] if job.point else [], {"name": job.name} | left_out_line(job))
    return {"type": "FeatureCollection", "features": features}
