"""The clients for OSRM and Valhalla. Points are latitudes and longitudes, and answers are in metres and seconds."""

import json
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError, brief
from muster.problems.schedule.roads.server import Server
from muster.problems.schedule.travel import Point

MOST_BYTES = 64 * 2**20
TOO_LARGE_CODES = ("TooBig", 150, 154)  # the codes by which the servers say that a request is too large
NO_WAY_CODES = ("NoRoute", 170, 171, 442, 443)  # the codes by which they say that there is no way


class Unanswered(InputError):
    """The server is down or too slow, refuses a request, or gives an answer that cannot be read."""


class TooLarge(Unanswered):
    """The server refuses a request as too large, and may answer a smaller one."""


class NoWay(Unanswered):
    """The server knows no road between the points."""


class Table(NamedTuple):
    """The distances and times from each origin to each goal. Both are infinite where there is no way."""

    metres: Array
    seconds: Array


def _ask(server: Server, path: str, body: object = None) -> Any:
    """Sends one request straight to the server, and returns its JSON. It uses no proxy, and follows no redirect."""
    address = urlsplit(server.address)
    connect = HTTPSConnection if address.scheme == "https" else HTTPConnection
    try:
        with closing(connect(address.netloc, timeout=server.timeout)) as connection:
            content = None if body is None else json.dumps(body)
            connection.request("GET" if body is None else "POST", address.path + path, content)
            response = connection.getresponse()
            text = response.read(MOST_BYTES).decode(errors="replace")
    except TimeoutError:
        raise Unanswered(f"{server} has not answered in {server.timeout:g} s; see to it, or raise `timeout`") from None
    except (OSError, HTTPException) as error:
        raise Unanswered(f"{server} cannot be reached: {error}") from None
    if response.status == 429:
        raise Unanswered(f"{server} limits how often it may be asked; wait, or run a server of your own")
    if response.status == 414:
        raise TooLarge(f"{server} refuses even the smallest request as too long")
    with _parsing_answer(server, f"{response.status} {brief(text)}"):
        answer = json.loads(text)
        refusal = {} if response.status == 200 else answer
        code, words = refusal.get("code", refusal.get("error_code")), refusal.get("message", refusal.get("error"))
    if response.status != 200:
        sort = TooLarge if code in TOO_LARGE_CODES else NoWay if code in NO_WAY_CODES else Unanswered
        raise sort(f"{server} refuses a request: {brief(words or text)}")
    return answer


@contextmanager
def _parsing_answer(server: Server, what: str = "in an unknown form") -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        raise Unanswered(f"{server} has answered {what}; is it that sort of server?") from None


def _numbers(rows: Any, origins: int, goals: int) -> Array:
    """Returns the rows as an array, with infinity for null. OSRM's few distances just below zero become zero."""
    return np.nan_to_num(np.array(rows, float).reshape(origins, goals), nan=np.inf, posinf=np.inf).clip(min=0)


class Osrm:
    tile = 100  # how many origins, and as many goals, a server takes in one request by default

    def __init__(self, server: Server) -> None:
        self.server = server

    def _get(self, service: str, points: Sequence[Point], query: str) -> Any:
        listed = ";".join(f"{longitude:.6f},{latitude:.6f}" for latitude, longitude in points)
        return _ask(self.server, f"/{service}/v1/driving/{listed}?{query}&generate_hints=false")

    def table(self, origins: Sequence[Point], goals: Sequence[Point]) -> Table:
        sources = ";".join(map(str, range(len(origins))))
        destinations = ";".join(map(str, range(len(origins), len(origins) + len(goals))))
        query = f"sources={sources}&destinations={destinations}&annotations=duration,distance"
        answer = self._get("table", [*origins, *goals], query)
        with _parsing_answer(self.server):
            return Table(*(_numbers(answer[name], len(origins), len(goals)) for name in ("distances", "durations")))

    def nearest(self, points: Sequence[Point]) -> list[Point | None]:
        """Returns the nearest point on a road for each point."""
        answer = self._get("table", [*points, points[0]], f"destinations={len(points)}")
        with _parsing_answer(self.server):
            found = (answer["sources"][number]["location"] for number in range(len(points)))
            return [(float(latitude), float(longitude)) for longitude, latitude in found]

    def course(self, origin: Point, goal: Point) -> list[Point]:
        answer = self._get("route", [origin, goal], "overview=full&geometries=polyline6")
        with _parsing_answer(self.server):
            return decoded(answer["routes"][0]["geometry"])


class Valhalla:
    tile = 50

    def __init__(self, server: Server) -> None:
        self.server = server

    def _post(self, service: str, **lists: Sequence[Point]) -> Any:
        body = {name: [{"lat": lat, "lon": lon} for lat, lon in points] for name, points in lists.items()}
        return _ask(self.server, f"/{service}", body | {"costing": self.server.costing, "units": "kilometers"})

    def table(self, origins: Sequence[Point], goals: Sequence[Point]) -> Table:
        answer = self._post("sources_to_targets", sources=origins, targets=goals)
        with _parsing_answer(self.server):
            cells = [cell for row in answer["sources_to_targets"] for cell in row]
            kilometres, seconds = ([cell[name] for cell in cells] for name in ("distance", "time"))
            shape = len(origins), len(goals)
            return Table(1000 * _numbers(kilometres, *shape), _numbers(seconds, *shape))

    def nearest(self, points: Sequence[Point]) -> list[Point | None]:
        answer = self._post("locate", locations=points)
        with _parsing_answer(self.server):
            edges = (answer[number]["edges"] for number in range(len(points)))
            return [
                (float(each[0]["correlated_lat"]), float(each[0]["correlated_lon"])) if each else None for each in edges
            ]

    def course(self, origin: Point, goal: Point) -> list[Point]:
        answer = self._post("route", locations=[origin, goal])
        with _parsing_answer(self.server):
            return decoded(answer["trip"]["legs"][0]["shape"])


def decoded(polyline: str) -> list[Point]:
    """Decodes a polyline6, which has the steps between points in millionths of a degree, five bits to a character."""
    steps, number, shift = [], 0, 0
    for character in polyline:
        bits = ord(character) - 63
        number, shift = number | (bits & 31) << shift, shift + 5
        if bits < 32:
            steps.append(~(number >> 1) if number & 1 else number >> 1)
            number = shift = 0
    return [(lat / 1e6, lon / 1e6) for lat, lon in zip(accumulate(steps[::2]), accumulate(steps[1::2]))]
