"""A schedule scenario as users write it, put together from the fields of its rules."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from muster.files.matrix import Matrix
from muster.files.schema import Invalid, Many, Name, Positive, unstated
from muster.problems.measured import Measured
from muster.problems.scenario import Point
from muster.problems.schedule.fields import Task, Unit
from muster.problems.schedule.rules import (
    breaks,
    carries,
    changes,
    fleet,
    lags,
    lateness,
    makespan,
    pins,
    prizes,
    ranges,
    shifts,
    skills,
    travel,
    ways,
    windows,
)

MAX_PROFILES = 16

if TYPE_CHECKING:
    Distances = Mapping[str, Mapping[str, float | None]]  # from, then to
else:
    Distances = Matrix


# The fields of the last base are saved first.
class Objective(changes.Weights, fleet.Weights, lateness.Weights, travel.Weights, makespan.Weights):
    """The weights of a plan's cost, beside the prizes of the tasks that it leaves out."""


class ScheduleRobot(ways.RobotFields, ranges.RobotFields, breaks.RobotFields, shifts.RobotFields, skills.RobotFields):
    returns: bool = unstated(True)

    @model_validator(mode="after")
    def _check_end(self) -> Self:
        if self.end is not None and not self.returns:
            raise Invalid("a robot with `returns: false` ends at its last task; leave out one of the two", "end")
        return self


class ScheduleTask(
    pins.TaskFields,
    carries.TaskFields,
    prizes.TaskFields,
    lateness.TaskFields,
    windows.TaskFields,
    lags.TaskFields,
    Task,
    skills.TaskFields,
):
    """A job for a robot or a team."""


LEAST_MAKESPAN = Objective(makespan=1)


class ScheduleEntries(Measured):
    """Each is valid by itself. `ScheduleScenario` sees that they fit together."""

    world: Literal["schedule"] = "schedule"
    coordinates: Literal["xy", "latlon"] = "xy"
    distances: Distances | None = Field(default=None, description="From, then to.")
    limit: Positive | None = None
    objective: Objective = unstated(LEAST_MAKESPAN)
    places: dict[Name, Point] = unstated({})
    profiles: dict[Name, Distances] = unstated({}, max_length=MAX_PROFILES)
    robots: Many[ScheduleRobot]
    tasks: Many[ScheduleTask]


def fields_in(unit: Unit) -> tuple[str, ...]:
    """Their names, in any sort of entry."""
    entries = (ScheduleRobot, ScheduleTask, breaks.Break, lags.Lag)
    names = (name for entry in entries for name, field in entry.model_fields.items() if unit in field.metadata)
    return tuple(dict.fromkeys(names))
