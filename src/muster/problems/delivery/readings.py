"""What goes into an `Agent` at each step, and what comes out. Positions are in the scenario's coordinates."""

from dataclasses import dataclass

from pydantic import Field

from muster.files.schema import Many, Name, NonNegative, Number, Schema
from muster.problems.scenario import Point, Skills, Step


class Sighting(Schema):
    """A task, or a depot that can run out. Only a late task needs its `position` and `needs`."""

    name: Name
    left: NonNegative = Field(description="What the task still lacks, or the depot's stock.")
    position: Point | None = None
    needs: Skills = Field(default_factory=dict)
    posted: Step | None = Field(default=None, description="For a notice at a depot: the step at which the task came.")


class Reading(Schema):
    """All that a robot finds out by itself in one step."""

    step: Step
    position: Point
    load: Number = Field(description="A little below 0 or above the capacity is taken for noise.")
    arrived: bool = Field(default=False, description="It is at its target, even if its position is not exactly there.")
    out: bool = Field(default=False, description="It has broken down. It then neither chooses nor sends.")
    sightings: Many[Sighting] = ()


@dataclass(frozen=True)
class Move:
    target: str | None  # a task or a depot; None to hold
    position: tuple[float, float] | None  # of that target
    message: bytes | None  # to broadcast now
    has_decided: bool  # in this step, even if it has kept its target
    rejected: tuple[str, ...] = ()  # for each message that could not be read, why not
