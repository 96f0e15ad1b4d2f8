"""Projects latitudes and longitudes to metres on the plane in which the delivery world's robots move."""

import math

from muster.arithmetic import EARTH_RADIUS

# Up to here, in metres, distances on the plane are within 0.5% of those on the globe. Up to 100 km, within 0.005%.
MAX_DISTANCE = 1_000_000

Point = tuple[float, float]


def on_plane(degrees: Point, centre: Point) -> Point:
    """Returns the metres east and north of the centre, by the azimuthal equidistant projection."""
    lat, lat_0, turn = math.radians(degrees[0]), math.radians(centre[0]), math.radians(degrees[1] - centre[1])
    haversine = math.sin(turn / 2) ** 2
    east = math.cos(lat) * math.sin(turn)
    north = math.sin(lat - lat_0) + 2 * math.sin(lat_0) * math.cos(lat) * haversine
    up, aside = math.cos(lat - lat_0) - 2 * math.cos(lat_0) * math.cos(lat) * haversine, math.hypot(east, north)
    length = EARTH_RADIUS * math.atan2(aside, up)
    return (length * east / aside, length * north / aside) if aside else (0.0, length)


def on_globe(point: Point, centre: Point) -> Point:
    """Returns the latitude and longitude of a point. It is the inverse of `on_plane`."""
    angle, bearing, lat_0 = math.hypot(*point) / EARTH_RADIUS, math.atan2(*point), math.radians(centre[0])
    sine = math.sin(lat_0) * math.cos(angle) + math.cos(lat_0) * math.sin(angle) * math.cos(bearing)
    turn = math.atan2(math.sin(bearing) * math.sin(angle) * math.cos(lat_0), math.cos(angle) - math.sin(lat_0) * sine)
    return math.degrees(math.asin(max(-1, min(sine, 1)))), (centre[1] + math.degrees(turn) + 180) % 360 - 180


def fault_in(degrees: Point, centre: Point) -> str | None:
    """Says what is wrong with a position in degrees, or returns None."""
    if abs(degrees[0]) > 90 or abs(degrees[1]) > 180:
        return f"found {list(degrees)}; a position is [latitude, longitude], in that order, within 90 and 180 degrees"
    if (length := math.hypot(*on_plane(degrees, centre))) > MAX_DISTANCE:
        return (
            f"{list(degrees)} is {length / 1000:,.0f} km from the first depot; the limit is {MAX_DISTANCE // 1000:,} km"
        )
    return None
