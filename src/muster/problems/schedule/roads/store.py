"""Caches a routing server's answers on disk, so that a check, a page or a restart needs no server."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.problems.schedule.roads.server import Server
from muster.problems.schedule.travel import Point
from muster.progress import notice_once

# One way from an origin. Each origin's ways are stored as one array, sorted by goal.
WAY = np.dtype([("goal", "i8"), ("metres", "f8"), ("seconds", "f8")])
TABLES = """
CREATE TABLE IF NOT EXISTS ways (origin INTEGER PRIMARY KEY, ways BLOB);
CREATE TABLE IF NOT EXISTS offsets (point INTEGER PRIMARY KEY, metres REAL);
CREATE TABLE IF NOT EXISTS courses (origin INTEGER, goal INTEGER, points TEXT, PRIMARY KEY (origin, goal));
"""
MILLIONTHS, LONGITUDES = 1_000_000, 400_000_000


def key_of(point: Point) -> int:
    """Packs a point into one integer, to the six decimals of a degree that servers take."""
    return round((point[0] + 90) * MILLIONTHS) * LONGITUDES + round((point[1] + 180) * MILLIONTHS)


def point_of(key: int) -> Point:
    latitude, longitude = divmod(key, LONGITUDES)
    return round(latitude / MILLIONTHS - 90, 6), round(longitude / MILLIONTHS - 180, 6)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "muster", "roads")


class Store:
    """One server's SQLite file. If the file cannot be used, nothing is kept, and the server is asked again."""

    def __init__(self, server: Server) -> None:
        name = hashlib.sha256(f"{server} {server.costing}".encode()).hexdigest()[:16]
        self.path = cache_folder() / f"{name}.sqlite"

    def _run(self, statement: str, rows: Iterable[tuple[object, ...]]) -> list[Any]:
        """Runs the statement once for each row of parameters, and returns all rows that it selects."""
        try:
            with self._opened() as database:
                return [found for row in rows for found in database.execute(statement, row)]
        except (OSError, sqlite3.Error) as error:
            notice_once(f"{self.path}: what the routing server says cannot be kept here: {error}")
            return []

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # private, since it says where customers live
        with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
            database.executescript(TABLES)
            yield database

    def ways(self, origins: Iterable[int]) -> dict[int, Array]:
        found = self._run("SELECT * FROM ways WHERE origin = ?", zip(origins))
        return {origin: np.frombuffer(blob, WAY) for origin, blob in found}

    def keep_ways(self, ways: Mapping[int, Array]) -> None:
        self._run("REPLACE INTO ways VALUES (?, ?)", ((origin, each.tobytes()) for origin, each in ways.items()))

    def offsets(self, points: Iterable[int]) -> dict[int, float]:
        """Returns how many metres each cached point is from a road."""
        return dict(self._run("SELECT * FROM offsets WHERE point = ?", zip(points)))

    def keep_offsets(self, offsets: Mapping[int, float]) -> None:
        self._run("REPLACE INTO offsets VALUES (?, ?)", offsets.items())

    def course(self, origin: int, goal: int) -> list[Point] | None:
        found = self._run("SELECT points FROM courses WHERE origin = ? AND goal = ?", [(origin, goal)])
        return [(latitude, longitude) for latitude, longitude in json.loads(found[0][0])] if found else None

    def keep_course(self, origin: int, goal: int, points: list[Point]) -> None:
        self._run("REPLACE INTO courses VALUES (?, ?, ?)", [(origin, goal, json.dumps(points))])

    def forget(self) -> None:
        for table in ("ways", "offsets", "courses"):
            self._run(f"DELETE FROM {table}", [()])
