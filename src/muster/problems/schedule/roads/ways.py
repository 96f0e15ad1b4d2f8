"""Looks up ways on real roads: in memory, then in the cache on disk, and else from the server."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TypeVar

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.problems.schedule.roads.protocols import NoWay, Osrm, TooLarge, Unanswered, Valhalla
from muster.problems.schedule.roads.server import Server
from muster.problems.schedule.roads.store import WAY, Store, cache_folder, key_of, point_of
from muster.problems.schedule.travel import GreatCircleWays, Place, Point, Ways
from muster.progress import notice, notice_once

MAX_PLACES = 2_500
RETRY_AFTER = 20  # seconds for which a server that has failed is left alone, so that no live answer waits for it twice
MAX_ORIGINS_IN_MEMORY = 3 * MAX_PLACES  # a limit is needed, since each reading of a robot is a new origin
SAMPLED = 4  # the number of places between which cached times are compared with the server's
# A guessed way is `DETOUR` times as long as the straight line, and is driven at `METRES_A_SECOND`.
DETOUR, METRES_A_SECOND = 1.5, 8.0
NO_WAYS = np.zeros(0, WAY)

Answer = TypeVar("Answer")


class RoadMap:
    """All that is known of one server's roads. Points are identified by `key_of`."""

    def __init__(self, server: Server) -> None:
        self.server, self.store = server, Store(server)
        self.protocol = Osrm(server) if server.osrm else Valhalla(server)
        self.tile, self.lock = self.protocol.tile, threading.RLock()
        self._ways: dict[int, Array] = {}
        self._offsets: dict[int, float] = {}
        self._failure: tuple[float, Unanswered] | None = None

    def _ask_with_backoff(self, question: Callable[[], Answer]) -> Answer:
        if self._failure and time.monotonic() < self._failure[0] + RETRY_AFTER:
            raise Unanswered(str(self._failure[1]))
        try:
            self._failure = None
            return question()
        except Unanswered as error:
            self._failure = None if isinstance(error, TooLarge | NoWay) else (time.monotonic(), error)
            raise

    def _in_tiles(self, work: Callable[[], None]) -> None:
        """Runs `work`, and halves the tile size and tries again as long as the server finds a request too large."""
        while True:
            try:
                return work()
            except TooLarge:
                if self.tile == 1:
                    raise
                self.tile //= 2

    @property
    def failure(self) -> str | None:
        """The error of the last request, if it failed."""
        return str(self._failure[1]) if self._failure else None

    def in_memory(self, origin: int, goal: int) -> tuple[float, float] | None:
        ways = self._ways.get(origin, NO_WAYS)
        found = ways["goal"].searchsorted(goal)
        return ways[found].item()[1:] if found < len(ways) and ways["goal"][found] == goal else None

    def kept(self, origins: Sequence[int], goals: Sequence[int]) -> Array:
        """Returns the cached ways as [origins, goals]. Their metres are NaN where none is known yet."""
        if unread := [origin for origin in origins if origin not in self._ways]:
            self._ways |= dict.fromkeys(unread, NO_WAYS) | self.store.ways(unread)
        table, wanted = np.zeros((len(origins), len(goals)), WAY), np.array(goals, np.int64)
        table["metres"] = np.nan
        for row, origin in zip(table, origins):
            if len(ways := self._ways[origin]):
                found = ways[ways["goal"].searchsorted(wanted).clip(max=len(ways) - 1)]
                row[found["goal"] == wanted] = found[found["goal"] == wanted]
            row[wanted == origin] = origin, 0.0, 0.0
        return table

    def table(self, origins: Sequence[int], goals: Sequence[int]) -> Array:
        with self.lock:
            if len(self._ways) > MAX_ORIGINS_IN_MEMORY:
                self._ways = {}
            table = self.kept(origins, goals)
            if not np.isnan(table["metres"]).any():
                return table
            try:
                self._in_tiles(lambda: self._fetch(origins, goals))
            finally:
                lacked = np.isnan(table["metres"]).any(1)
                self.store.keep_ways({origin: self._ways[origin] for origin, each in zip(origins, lacked) if each})
            return self.kept(origins, goals)

    def _fetch(self, origins: Sequence[int], goals: Sequence[int]) -> None:
        """Fetches the missing ways. Origins that lack the same goals are asked about together."""
        groups: dict[bytes, list[int]] = {}
        for origin, is_missing in zip(origins, np.isnan(self.kept(origins, goals)["metres"])):
            is_new = not len(self._ways[origin])
            groups.setdefault((is_missing | is_new).tobytes(), []).append(origin)
        for mask, group in groups.items():
            missing = [*dict.fromkeys(np.array(goals)[np.frombuffer(mask, bool)].tolist())]
            for some_origins in _chunks([*dict.fromkeys(group)], self.tile):
                for some_goals in _chunks(missing, self.tile):
                    self._fetch_tile(some_origins, some_goals)

    def _fetch_tile(self, origins: list[int], goals: list[int]) -> None:
        table = self._ask_with_backoff(lambda: self.protocol.table([*map(point_of, origins)], [*map(point_of, goals)]))
        has_no_way = np.isinf(table.metres + table.seconds)
        for number, origin in enumerate(origins):
            ways = np.zeros(len(goals), WAY)
            ways["goal"], ways["metres"], ways["seconds"] = goals, table.metres[number], table.seconds[number]
            ways["metres"][has_no_way[number]] = ways["seconds"][has_no_way[number]] = np.inf
            ways = np.r_[self._ways[origin], ways]
            self._ways[origin] = ways[np.unique(ways["goal"], return_index=True)[1]]

    def fetch(self, places: dict[str, Point]) -> None:
        """Fetches the ways among these places. Their keys describe them, for error messages."""
        self._require_near_roads(places)
        keys = [*dict.fromkeys(map(key_of, places.values()))]
        self.table(keys, keys)

    def _require_near_roads(self, places: dict[str, Point]) -> None:
        """Raises `InputError` for a place that is far from any road, since a server answers for any point."""
        keys = {what: key_of(point) for what, point in places.items()}
        if len(set(keys.values())) > MAX_PLACES:
            raise InputError(f"found {len(set(keys.values())):,} places on roads; the limit is {MAX_PLACES:,}")
        with self.lock:
            self._offsets |= self.store.offsets({*keys.values()} - self._offsets.keys())
            self._in_tiles(lambda: self._measure_offsets(sorted({*keys.values()} - self._offsets.keys())))
        for what, key in keys.items():
            if (offset := self._offsets[key]) > self.server.snap:
                away = f"{offset / 1000:,.1f} km from the nearest road" if offset < math.inf else "near no road"
                advice = "a position is [latitude, longitude]; if it is right, raise `snap`"
                raise InputError(f"{what}, at {list(places[what])}, is {away} of {self.server}; {advice}")

    def _measure_offsets(self, keys: list[int]) -> None:
        for some in _chunks(keys, self.tile):
            points = [*map(point_of, some)]
            nearest = self._ask_with_backoff(partial(self.protocol.nearest, points))
            offsets = [
                GreatCircleWays().length(Place("", own), Place("", other)) for own, other in zip(points, nearest)
            ]
            self._offsets |= zip(some, offsets)
            self.store.keep_offsets(dict(zip(some, offsets)))

    def renew(self, points: Sequence[Point]) -> bool:
        """Clears the cache if the server's times for a sample differ from the cached ones. Returns whether it did."""
        keys = [*dict.fromkeys(map(key_of, points))]
        keys = keys[:: max(len(keys) // SAMPLED, 1)][:SAMPLED]
        with self.lock, suppress(Unanswered):
            self._failure, kept = None, self.kept(keys, keys)
            is_known = ~np.isnan(kept["metres"]) & ~np.eye(len(keys), dtype=bool)
            if not is_known.any():
                return False
            sample = [*map(point_of, keys)]
            fresh = self._ask_with_backoff(lambda: self.protocol.table(sample, sample))
            if not np.allclose(fresh.seconds[is_known], kept["seconds"][is_known], rtol=0.01, atol=1):
                notice(f"{self.server} has other times than it had, so all are fetched anew")
                self.store.forget()
                self._ways, self._offsets = {}, {}
                return True
        return False

    def course(self, origin: Point, goal: Point) -> list[Point]:
        keys = key_of(origin), key_of(goal)
        if keys[0] == keys[1]:
            return [origin, goal]
        if (points := self.store.course(*keys)) is None:
            try:
                points = self._ask_with_backoff(lambda: self.protocol.course(*map(point_of, keys)))
            except Unanswered as error:
                notice_once(f"some ways are drawn as straight lines, since {error}")
                return [origin, goal]
            self.store.keep_course(*keys, points)
        return [origin, *points, goal]


def _chunks(keys: list[int], size: int) -> Iterable[list[int]]:
    return (keys[first : first + size] for first in range(0, len(keys), size))


def road_map(server: Server) -> RoadMap:
    """Returns the server's `RoadMap`, which all scenarios with that server share."""
    return _road_map(server, cache_folder())


@cache
def _road_map(server: Server, _: object) -> RoadMap:
    return RoadMap(server)


class RoadWays(Ways):
    """The travel model on roads.

    A scenario's own ways are fetched when it is read. A way that comes up later is guessed if the server fails.
    """

    is_metric = False

    def __init__(self, server: Server, metres_a_second: float) -> None:
        """`metres_a_second` is the speed that timed lengths are for."""
        self.map, self.speed = road_map(server), metres_a_second

    def length(self, origin: Place, goal: Place) -> float:
        return self._way(origin, goal)[0]

    def timed_length(self, origin: Place, goal: Place) -> float:
        return self._way(origin, goal)[1] * self.speed

    def _way(self, origin: Place, goal: Place) -> tuple[float, float]:
        if not (origin.point and goal.point):
            return math.inf, math.inf
        known = self.map.in_memory(key_of(origin.point), key_of(goal.point))
        return known or self._between([origin.point], [goal.point])[0, 0].item()[1:]

    def lengths(self, places: Sequence[Place]) -> Array:
        return self._among(places)["metres"].copy()

    def timed_lengths(self, places: Sequence[Place]) -> Array:
        return self._among(places)["seconds"] * self.speed

    def course(self, origin: Place, goal: Place) -> list[Point]:
        return self.map.course(origin.point, goal.point) if origin.point and goal.point else []

    def _among(self, places: Sequence[Place]) -> Array:
        """Returns the ways among the places. One without a label is where a robot was seen, so no way leads to it."""
        origins = {number: place.point for number, place in enumerate(places) if place.point}
        goals = {number: point for number, point in origins.items() if places[number].label}
        table = np.zeros((len(places), len(places)), WAY)
        table["metres"] = table["seconds"] = np.where(np.eye(len(places)), 0.0, np.inf)
        table[np.ix_([*origins], [*goals])] = self._between([*origins.values()], [*goals.values()])
        return table

    def _between(self, origins: Sequence[Point], goals: Sequence[Point]) -> Array:
        keys = [*map(key_of, origins)], [*map(key_of, goals)]
        try:
            return self.map.table(*keys)
        except Unanswered as error:
            notice_once(f"some ways are guessed from the straight line, since {error}")
        table = self.map.kept(*keys)
        for row, column in np.argwhere(np.isnan(table["metres"])).tolist():
            metres = DETOUR * GreatCircleWays().length(Place("", origins[row]), Place("", goals[column]))
            table[row, column] = 0, metres, metres / METRES_A_SECOND
        return table
