"""What is known of each robot and of each piece of work, as the log goes on."""

import math
from dataclasses import dataclass, field

from muster.problems.schedule.atlas import Place
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.events import Event


@dataclass
class Spell:
    """A time on a task, on a break or out of service."""

    cause: Event
    start: float
    until: float  # when it is expected to end, or has
    ended_by: Event | None = None
    team: tuple[str, ...] = ()
    arrivals: dict[str, float] = field(default_factory=dict)

    @property
    def is_done(self) -> bool:
        return self.ended_by is not None and self.ended_by.event == "finished"

    def end(self, event: Event) -> None:
        self.until = event.time
        self.ended_by = event

    def finish_by(self, now: float) -> float:
        """Work that outlasts its expected finish is still going on."""
        return self.until if self.ended_by else max(self.until, now)


@dataclass
class Track:
    robot: ScheduleRobot | None  # None for one that the scenario no longer has
    place: Place
    since: float = 0.0  # when it got there, or finished its task there
    is_placed_by_a_guess: bool = False
    travelled: float = 0.0
    used: bool = False
    tasks: list[Spell] = field(default_factory=list)  # with those that were abandoned
    breaks: dict[str, Spell] = field(default_factory=dict)
    outages: list[Spell] = field(default_factory=list)

    @property
    def work(self) -> Spell | None:
        """That is going on."""
        return self.tasks[-1] if self.tasks and not self.tasks[-1].ended_by else None

    @property
    def back_at(self) -> float:
        """From its last outage. Infinite if nobody knows when."""
        return self.outages[-1].until if self.outages else 0.0

    @property
    def is_out_for_good(self) -> bool:
        return self.back_at == math.inf

    @property
    def free_since(self) -> float:
        """Of tasks and outages."""
        return max(self.tasks[-1].until if self.tasks else 0.0, self.back_at)
