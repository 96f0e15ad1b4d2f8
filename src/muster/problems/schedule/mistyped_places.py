"""Finds latitudes and longitudes that are plainly mistyped: a failed geocoding, swapped axes or a lost minus."""

from collections.abc import Sequence

import numpy as np

from muster.arithmetic import EARTH_RADIUS, Array
from muster.problems.scenario import Point

FAR = 1_000_000  # metres from the rest, beyond which a place is suspect
FAR_FOR_A_SIGN = 3_000_000  # metres; larger, since real places mirror each other across Greenwich and the equator
NEARER = 10  # how many times nearer to the centre the median place, or a corrected one, has to be


def on_unit_sphere(degrees: Array) -> Array:
    lat, lon = np.radians(degrees).T
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], 1)


def find_mistyped(points: Sequence[Point]) -> tuple[int, str] | None:
    """Returns the index of the first point that looks mistyped, and a message that says why."""
    degrees = np.array(points, float).reshape(-1, 2)
    is_zero = np.count_nonzero(degrees, 1) == 0
    if not degrees.all(1).any():  # all are on the equator or the prime meridian, as in a textbook
        return None
    known = on_unit_sphere(degrees[~is_zero])
    centre = known[np.linalg.norm(known - np.median(known, 0), axis=1).round(9).argmin()]
    distances = _metres_from(centre, degrees)
    usual = np.quantile(distances[~is_zero], 0.5, method="lower")
    for index in np.flatnonzero(distances > max(FAR, NEARER * usual)).tolist():
        (lat, lon), distance = points[index], distances[index]
        where = f"is at {lat:g}, {lon:g}, which is {distance / 1000:,.0f} km from the rest"
        if is_zero[index]:
            return index, f"{where}. A failed geocoding gives 0, 0; write its true position"
        corrections = {"Latitude and longitude look swapped": (lon, lat)}
        if distance > FAR_FOR_A_SIGN:
            corrections |= {
                "The longitude's sign looks wrong": (lat, -lon),
                "The latitude's sign looks wrong": (-lat, lon),
            }
        for fault, corrected in corrections.items():
            if NEARER * _metres_from(centre, np.array([corrected]))[0] < distance:
                return index, f"{where}. {fault}, here or there: {corrected[0]:g}, {corrected[1]:g} would be near them"
    return None


def _metres_from(centre: Array, degrees: Array) -> Array:
    return EARTH_RADIUS * np.arccos((on_unit_sphere(degrees) @ centre).clip(-1, 1))
