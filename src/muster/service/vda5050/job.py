"""What robots have been told to do at a stop: a task, a charge, a break, or a call at a depot."""

from typing import Literal

from pydantic import BaseModel

from muster.problems.schedule.fields import Position
from muster.service.vda5050.orders import Action
from muster.service.vda5050.site import DROP, PICK

Outcome = Literal["sent", "running", "done", "failed"]


class Part(BaseModel):
    """Of one robot. Without an `action`, it only stands there."""

    action: Action | None
    outcome: Outcome = "sent"
    why: str = ""  # it has failed
    is_in_doubt: bool = False  # it counts as failed, but may have moved its goods
    loads: int | None = None  # on board before it began
    percent: float | None = None  # of its battery then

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
    parts: dict[str, Part]  # by robot
    started_at: float | None = None
    interrupted_at: float | None = None  # when a member was reported out. The dispatcher has then given the task up.
    called_off: Literal["", "cancelled", "abandoned"] = ""

    @property
    def subject(self) -> dict[str, object]:
        """As its events name it."""
        if self.sort == "task":
            return {"task": self.name, "robots": [*self.parts]}
        return {self.sort: self.name, "robot": next(iter(self.parts))}

    @property
    def still_at_it(self) -> list[str]:
        return [name for name, part in self.parts.items() if not part.is_over]

    @property
    def outcomes(self) -> set[Outcome]:
        return {part.outcome for part in self.parts.values()}

    def binds(self, robot: str) -> bool:
        """A robot waits for its team, unless the job has been interrupted."""
        return robot in self.parts and (self.interrupted_at is None or not self.parts[robot].is_over)
