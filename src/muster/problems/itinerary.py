"""A plan as crews and dispatchers read it: what each robot does, and what becomes of each job."""

from dataclasses import dataclass, field
from typing import Literal

Point = tuple[float, float]  # a position in the scenario's coordinates


@dataclass
class Item:
    """One line of a robot's itinerary."""

    activity: Literal["job", "load", "travel", "break", "home", "out", "turn", "abandoned", "charge", "depot"]
    name: str = ""
    place: str = ""
    points: tuple[Point, ...] = ()  # its position and, for a job that ends elsewhere, that end
    course: tuple[Point, ...] = ()  # on roads, the points along the streets to it and on to its end
    leave: float | None = None  # when the robot leaves the place before
    arrive: float | None = None
    start: float | None = None
    finish: float | None = None
    leave_by: float | None = None  # the latest departure that keeps the start
    teammates: tuple[str, ...] = ()
    distance: float | None = None
    late: float | None = None
    loaded: float | None = None
    unloaded: float | None = None
    on_board: float | None = None  # the load on board afterwards
    cargo: str = ""  # a schedule's goods on board afterwards, in words
    battery: float | None = None  # the share of the battery that is left afterwards
    note: str = ""
    status: str = ""  # in a replan, a remark that it is history or on how it has changed
    is_history: bool = False

    @property
    def begins(self) -> float:
        """The first of its times that is set, which decides the day that it is listed under."""
        return next((time for time in (self.start, self.leave, self.arrive, self.finish) if time is not None), 0.0)


@dataclass
class Itinerary:
    """All that one robot does, in order."""

    robot: str
    about: str
    origin: Point | None
    items: list[Item] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # in a replan, the jobs that it no longer has, in words

    @property
    def is_used(self) -> bool:
        return any(item.activity not in ("break", "out") for item in self.items)

    @property
    def ends(self) -> float | None:
        """The time at which the robot is home, or has done its last job."""
        items = (item for item in self.items if item.activity in ("job", "home"))
        return max((time for item in items for time in (item.arrive, item.finish) if time is not None), default=None)


@dataclass
class Job:
    """What becomes of one task."""

    name: str
    place: str
    point: Point | None
    needs: str
    note: str
    is_required: bool = True
    opens: float = 0
    closes: float | None = None  # the latest time at which it may start
    due: float | None = None
    windows: tuple[tuple[float, float], ...] = ()
    after: tuple[str, ...] = ()
    lags: tuple[str, ...] = ()  # its lags, in words
    pickup: str | None = None  # the task whose goods it delivers
    team: tuple[str, ...] = ()
    last_to_arrive: str | None = None  # the member that the rest of its team waits for
    last_break: tuple[str, str] | None = None  # a robot and its break, if the work waits for that
    queue: tuple[str, str, float] | None = None  # the resource that it waits for, who has it, and for how long
    start: float | None = None
    finish: float | None = None
    estimate: float | None = None  # its estimated duration, once it has begun
    late: float = 0
    was: str = ""  # its team and its start in the plan before, if it has lost them
    reason: str | None = None  # why it is left out, or unfinished
    status: str = ""
    is_history: bool = False


@dataclass(frozen=True)
class Amendment:
    """How a job differs from the plan before."""

    job: str
    change: str
    was: str
    now: str
    words: str
    robots: tuple[str, ...]  # the robots that have to be told


@dataclass(frozen=True)
class Programme:
    """A whole plan for people. Every table and page about a plan is made from this."""

    itineraries: list[Itinerary]
    jobs: list[Job]
    changes: list[Amendment] = field(default_factory=list)
    news: list[tuple[float, str]] = field(default_factory=list)  # the surprises of the day so far, with their times

    @property
    def left_out(self) -> list[Job]:
        return [job for job in self.jobs if job.reason is not None]

    @property
    def last_robots(self) -> list[str]:
        """The names of the robots that finish last."""
        ends = {each.robot: time for each in self.itineraries if (time := each.ends) is not None}
        latest = max(ends.values(), default=None)
        return [robot for robot, time in ends.items() if time == latest]


def describe_place(position: Point | str | None) -> str:
    return ", ".join(f"{axis:.7g}" for axis in position) if isinstance(position, tuple) else position or ""


def describe_robot(kind: str | None, name: str, skills: str, note: str) -> str:
    return "; ".join(filter(None, ["" if kind == name else kind, skills, note]))
