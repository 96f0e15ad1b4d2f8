"""A played plan in a form that pictures can draw without knowing the world."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Activity = Literal["travel", "wait", "work", "load", "break", "out"]


class Span(NamedTuple):
    start: float
    end: float
    activity: Activity
    target: str


@dataclass
class Track:
    """A robot moves in a straight line from each (time, x, y) of `path` to the next."""

    name: str
    group: str  # robots of one group share a colour
    path: list[tuple[float, float, float]] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)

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
    name: str
    x: float
    y: float
    is_task: bool
    note: str = ""
    appears: float = 0
    done: float | None = None


@dataclass(frozen=True)
class Timeline:
    duration: float
    tracks: list[Track]
    sites: list[Site]
    cells: int = 0  # on each side, if the map is a grid; finished tasks then leave it


def describe_needs(needs: dict[str, float]) -> str:
    return ", ".join(f"{skill} {need:g}" for skill, need in needs.items())
