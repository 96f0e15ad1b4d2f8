"""A played plan in a form that pictures can draw without knowing the world."""

import bisect
import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Activity = Literal["travel", "wait", "work", "load", "charge", "break", "out"]

Levels = list[tuple[float, float]]  # (time, amount) points, linear in between and constant after the last


def record_level(levels: Levels, step: int, amount: float) -> None:
    """Records the amount after a step. Steps with the same slope are merged into one segment."""
    before = levels[-1][1]
    if amount == before:
        return
    if levels[-1][0] < step:
        levels.append((step, before))
    elif len(levels) > 1 and math.isclose(amount - before, (before - levels[-2][1]) / (step - levels[-2][0])):
        levels.pop()
    levels.append((step + 1, amount))


def step_to(levels: Levels, time: float, amount: float) -> None:
    """Records a jump to an amount, as when goods come on board all at once."""
    if not levels or levels[-1][1] != amount:
        levels += [*((time, before) for _, before in levels[-1:]), (time, amount)]


def level_at(levels: Levels, time: float) -> float:
    after = bisect.bisect_right(levels, (time, math.inf))
    if after == len(levels):
        return levels[-1][1]
    (earlier, before), (later, amount) = levels[after - 1], levels[after]
    return before + (amount - before) * (time - earlier) / (later - earlier)


class Span(NamedTuple):
    start: float
    end: float
    activity: Activity
    target: str


@dataclass
class Track:
    """What one robot does. It moves in a straight line from each (time, x, y) of `path` to the next."""

    name: str
    group: str  # robots of one group share a colour
    path: list[tuple[float, float, float]] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    load: Levels = field(default_factory=list)
    goods: list[tuple[float, list[str]]] = field(default_factory=list)  # the pickups on board, from each time on
    charge: Levels = field(default_factory=list)  # the battery level, in per cent
    planned: list[Span] = field(default_factory=list)  # its work, as it was first planned
    waits: list[tuple[float, float, str]] = field(default_factory=list)  # each wait's start, end and awaited robot

    def record(self, span: Span, x: float, y: float) -> None:
        """Adds what the robot did and where that left it. More of the same extends the last entry."""
        if span.end <= span.start:
            return
        last = self.spans[-1] if self.spans else None
        if last and (last.end, last.activity, last.target) == (span.start, span.activity, span.target):
            self.spans[-1] = last._replace(end=span.end)
            if self.path[-2][1:] == self.path[-1][1:] == (x, y):
                self.path.pop()
        else:
            self.spans.append(span)
            self.path.append((span.start, *self.path[-1][1:]))
        self.path.append((span.end, x, y))


@dataclass
class Site:
    """A task or another place on the map."""

    name: str
    x: float
    y: float
    is_task: bool
    note: str = ""
    appears: float = 0
    done: float | None = None
    left: Levels = field(default_factory=list)  # the amount that is left to deliver
    is_landmark: bool = False  # whether it is a named place that is nobody's base
    known: float = 0  # when the task came in
    leads_to: tuple[float, float] | None = None  # where its goods go


class Use(NamedTuple):
    """One use of a plug or a resource. From `ready` until `start`, the robots queue for it."""

    ready: float
    start: float
    end: float
    robots: tuple[str, ...]
    task: str  # empty for a call at a station
    amount: float
    behind: str = ""  # the last holder that it has to wait for

    @property
    def holder(self) -> str:
        return self.task or self.robots[0]


@dataclass
class Pool:
    """The plugs of a charger, or a resource such as a dock."""

    name: str
    sort: Literal["charger", "resource"]
    room: float | None
    uses: list[Use] = field(default_factory=list)


@dataclass(frozen=True)
class Timeline:
    duration: float
    tracks: list[Track]
    sites: list[Site]
    cells: int = 0  # the cells on each side, if the map is a grid; finished tasks then disappear from it
    is_to_scale: bool = True  # false if places are only laid out to resemble a matrix
    lanes: list[tuple[float, float, float, float, bool]] = field(default_factory=list)  # x, y, x, y, is one-way
    pools: list[Pool] = field(default_factory=list)

    @property
    def begins(self) -> float:
        """The time at which a time axis starts: 0, unless nothing happens for a long while."""
        first = min((span.start for track in self.tracks for span in track.spans if span.activity != "out"), default=0)
        return first if 0.1 * self.duration < first < self.duration else 0


def describe_needs(needs: dict[str, float]) -> str:
    return ", ".join(skill if need == 1 else f"{skill} {need:g}" for skill, need in needs.items())
