"""The bytes of a radio message. Numbers are little-endian, and robots and rows go by their order in the scenario."""

import math
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from muster.files.errors import InputError

VERSION = 1
THE_BASE = 0xFFFF  # the sender of the base's messages, in place of a robot's number
HEAD = struct.Struct("<BHHH")  # the version, the sender, and the counts of its robots' and its sites' records
ROBOT = struct.Struct("<fffiHHHH?")  # the fields of a `RobotRecord`, without the bundle
BUNDLE = struct.Struct("<HfHf")  # two rows with their bids, after each robot's record if the method bids
SITE = struct.Struct("<fiH?")  # what is left, the step, the row, and whether a place follows
PLACE = struct.Struct("<ddB")  # x, y and the count of needs, after the record of a late task that is not done
NEED = struct.Struct("<Bd")  # a skill's number and its level
LARGEST_NUMBER = 1e30


class RobotRecord(NamedTuple):
    """What the sender knows of a robot. Targets are rows: 0 is hold, the depots follow, and then the tasks."""

    x: float
    y: float
    load: float
    time: int
    robot: int
    target: int
    last_task: int
    waited: int
    present: bool
    bundle: tuple[int, float, int, float] | None = None


class SiteRecord(NamedTuple):
    """What the sender knows of a task, or of a depot that can run out."""

    left: float
    time: int
    row: int
    position: tuple[float, float] | None = None
    needs: Sequence[tuple[int, float]] = ()  # each skill's number, and its level


class Message(NamedTuple):
    sender: int
    robots: Sequence[RobotRecord]
    sites: Sequence[SiteRecord]


def encode(message: Message) -> bytes:
    parts = [HEAD.pack(VERSION, message.sender, len(message.robots), len(message.sites))]
    for robot in message.robots:
        parts.append(ROBOT.pack(*robot[:-1]))
        if robot.bundle:
            parts.append(BUNDLE.pack(*robot.bundle))
    for site in message.sites:
        parts.append(SITE.pack(site.left, site.time, site.row, site.position is not None))
        if site.position:
            parts.append(PLACE.pack(*site.position, len(site.needs)))
            parts.extend(NEED.pack(*need) for need in site.needs)
    return b"".join(parts)


class Sizes(NamedTuple):
    """The sizes of a scenario. No index in a message may lie beyond them."""

    robots: int
    rows: int
    skills: int
    has_bundles: bool


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.offset = data, 0

    def take(self, layout: struct.Struct) -> tuple[Any, ...]:
        if self.offset + layout.size > len(self.data):
            raise InputError(f"it ends too early, after {len(self.data)} bytes")
        values = layout.unpack_from(self.data, self.offset)
        self.offset += layout.size
        if not all(math.isfinite(value) and abs(value) < LARGEST_NUMBER for value in values):
            raise InputError("one of its numbers is too large, or is no number")
        return values


def decode(data: bytes, sizes: Sizes) -> Message:
    """Raises `InputError` for anything that no robot of this scenario can have sent."""
    reader = _Reader(data)
    version, sender, robot_count, site_count = reader.take(HEAD)
    if version != VERSION:
        raise InputError(f"its first byte is {version}, and not the version {VERSION}")
    _require_below(sizes.robots, "robot", [] if sender == THE_BASE else [sender])
    robots = [_read_a_robot(reader, sizes) for _ in range(robot_count)]
    sites = [_read_a_site(reader, sizes) for _ in range(site_count)]
    if reader.offset < len(data):
        raise InputError(f"{len(data) - reader.offset} bytes follow its last record")
    return Message(sender, robots, sites)


def _read_a_robot(reader: _Reader, sizes: Sizes) -> RobotRecord:
    fields = reader.take(ROBOT)
    robot = RobotRecord._make((*fields, reader.take(BUNDLE) if sizes.has_bundles else None))
    _require_below(sizes.robots, "robot", [robot.robot])
    _require_below(sizes.rows, "row", [robot.target, robot.last_task, *(robot.bundle or ())[::2]])
    _require_no_negative([robot.load, robot.time])
    return robot


def _read_a_site(reader: _Reader, sizes: Sizes) -> SiteRecord:
    left, time, row, has_a_place = reader.take(SITE)
    _require_below(sizes.rows, "row", [row])
    _require_no_negative([left, time])
    if not has_a_place:
        return SiteRecord(left, time, row)
    x, y, count = reader.take(PLACE)
    needs = [reader.take(NEED) for _ in range(count)]
    _require_below(sizes.skills, "skill", [skill for skill, _ in needs])
    _require_no_negative([level for _, level in needs])
    return SiteRecord(left, time, row, (x, y), needs)


def _require_below(count: int, what: str, numbers: Iterable[float]) -> None:
    if (highest := max(numbers, default=-1)) >= count:
        raise InputError(f"it names {what} {highest}, and the scenario has only {count}")


def _require_no_negative(numbers: Iterable[float]) -> None:
    if min(numbers, default=0) < 0:
        raise InputError("it has a negative time or amount")
