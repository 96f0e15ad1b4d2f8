"""What robots have been told to do at a stop: a task, a charge, a break, or a call at a depot."""

from typing import Literal

from pydantic import BaseModel

from muster.problems.schedule.fields import Position
from muster.service.vda5050.orders import Action
from muster.service.vda5050.site import DROP, PICK

Outcome = Literal["sent", "running", "done", "failed"]


class Part(BaseModel):
    """One robot's part in a job. Without an `action`, the robot only stands there."""

    action: Action | None
    outcome: Outcome = "sent"
    why: str = ""  # the reason for a failure, in words that follow the robot's name
    is_in_doubt: bool = False  # whether it may have moved its goods, though it counts as failed
    loads: int | None = None  # the number of loads on board when it began
    percent: float | None = None  # the battery level when it began, in per cent

    @property
    def is_over(self) -> bool:
        return self.outcome in ("done", "failed")

    @property
    def has_moved_goods(self) -> bool:
        return self.outcome == "done" and self.action is not None and self.action.type in (PICK, DROP)


class Job(BaseModel):
    sort: str
    name: str
    position: Position
    duration: float
    parts: dict[str, Part]  # the part of each robot
    started_at: float | None = None
    interrupted_at: float | None = None  # the time of a member's `out`, at which the dispatcher gives the task up
    called_off: Literal["", "cancelled", "abandoned"] = ""

    @property
    def subject(self) -> dict[str, object]:
        """The fields by which an event names this job."""
        if self.sort == "task":
            return {"task": self.name, "robots": [*self.parts]}
        return {self.sort: self.name, "robot": next(iter(self.parts))}

    @property
    def unfinished(self) -> list[str]:
        """The robots whose parts are not over."""
        return [name for name, part in self.parts.items() if not part.is_over]

    @property
    def outcomes(self) -> set[Outcome]:
        return {part.outcome for part in self.parts.values()}

    def binds(self, robot: str) -> bool:
        """Whether the job keeps this robot busy. A robot waits for its team, unless the job has been interrupted."""
        return robot in self.parts and (self.interrupted_at is None or not self.parts[robot].is_over)
