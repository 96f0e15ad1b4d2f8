"""What goes into an `Agent` at each step, and what comes out. Positions are in the scenario's coordinates."""

from dataclasses import dataclass

from pydantic import Field

from muster.files.schema import Many, Name, NonNegative, Number, Schema
from muster.problems.scenario import Point, Skills, Step


class Sighting(Schema):
    """A task that a robot can see, or a depot in sight whose stock is limited."""

    name: Name = Field(description="The name of the task or the depot.")
    left: NonNegative = Field(description="The amount that the task still lacks, or the depot's stock.")
    position: Point | None = Field(
        default=None, description="The task's position, in the scenario's coordinates. Only a late task needs it."
    )
    needs: Skills = Field(
        default_factory=dict,
        description="The skills that the task needs, with their levels. Only a late task needs them.",
    )
    posted: Step | None = Field(
        default=None,
        description="The step at which the task came in. Give it only if the robot has read of the task on a notice "
        "at a depot.",
    )


class Reading(Schema):
    """All that a robot finds out by itself in one step."""

    step: Step = Field(description="The number of the step, in a count that all robots share.")
    position: Point = Field(description="The robot's position, in the scenario's coordinates.")
    load: Number = Field(
        description="The amount of goods on board. A little below 0 or above the capacity is taken for noise. A load "
        "that stops rising at a depot within a tenth of the capacity counts as full."
    )
    arrived: bool = Field(
        default=False,
        description="Set this when the robot is at its target, even if its position is not exactly the target's.",
    )
    out: bool = Field(
        default=False, description="Set this while the robot is broken down. It then neither chooses nor sends."
    )
    sightings: Many[Sighting] = Field(
        default=(), description="Each task that the robot can see, and each depot in sight whose stock is limited."
    )


@dataclass(frozen=True)
class Move:
    """An agent's answer for one step: where its robot should go, and what it should broadcast.

    `target` is the name of a task or a depot, or None to hold, and `position` is where that target is. `message` has
    the bytes to broadcast in this step, or is None. `has_decided` says whether the agent chose in this step, even if it
    kept its target. `rejected` explains each message that could not be read, and that therefore changed nothing.
    """

    target: str | None
    position: tuple[float, float] | None
    message: bytes | None
    has_decided: bool
    rejected: tuple[str, ...] = ()
