"""A schedule scenario as users write it, put together from the fields of its rules."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from muster.files.matrix import Matrix
from muster.files.schema import Invalid, Many, Name, Positive, unstated
from muster.problems.measured import Measured
from muster.problems.scenario import MAX_ROBOTS, Point
from muster.problems.schedule import vda5050
from muster.problems.schedule.fields import Site, Station, Task, Unit
from muster.problems.schedule.lanes.layout import Layout
from muster.problems.schedule.roads.server import Server
from muster.problems.schedule.rules import (
    appointments,
    batteries,
    breaks,
    carries,
    changes,
    durations,
    duty,
    fleet,
    future,
    lags,
    lanes,
    lateness,
    loads,
    makespan,
    overtime,
    pairs,
    pins,
    prizes,
    ranges,
    resources,
    response,
    rota,
    setups,
    shifts,
    skills,
    ties,
    travel,
    ways,
    windows,
    workload,
)
from muster.problems.schedule.vda5050 import Vda5050
from muster.problems.schedule.visits import Charge, Reload

MAX_PROFILES = 16
MAX_STATIONS = 200
Counts = resources.Counts

if TYPE_CHECKING:
    Distances = Mapping[str, Mapping[str, float | None]]  # from, then to
else:
    Distances = Matrix


def _as_profile(given: Any, read_matrix: ValidatorFunctionWrapHandler) -> Any:
    """A matrix, or a routing server. That may stand under `roads`, as it does in a scenario."""
    server = given.get("roads", given) if isinstance(given, dict) else None
    if isinstance(server, dict) and any(isinstance(server.get(name), str) for name in ("osrm", "valhalla")):
        return Server.model_validate(server)
    return given if isinstance(given, Server) else read_matrix(given)


def _as_saved(profile: Any) -> Any:
    return profile.model_dump() if isinstance(profile, Server) else dict(profile)


if TYPE_CHECKING:
    Profile = Distances | Server
else:
    Profile = Annotated[Matrix, WrapValidator(_as_profile), PlainSerializer(_as_saved)]


# The fields of the last base are saved first.
class Objective(
    overtime.Weights,
    response.Weights,
    workload.Weights,
    duty.Weights,
    changes.Weights,
    fleet.Weights,
    lateness.Weights,
    travel.Weights,
    makespan.Weights,
):
    """The weights of a plan's cost, beside the prizes of the tasks that it leaves out."""


class ScheduleRobot(
    lanes.RobotFields,
    future.RobotFields,
    duty.RobotFields,
    batteries.RobotFields,
    loads.RobotFields,
    ways.RobotFields,
    ranges.RobotFields,
    overtime.RobotFields,
    rota.RobotFields,
    breaks.RobotFields,
    shifts.RobotFields,
    skills.RobotFields,
):
    returns: bool = unstated(True)

    @model_validator(mode="after")
    def _check_end(self) -> Self:
        if self.end is not None and not self.returns:
            raise Invalid("a robot with `returns: false` ends at its last task; leave out one of the two", "end")
        return self


class ScheduleTask(
    vda5050.TaskFields,
    setups.TaskFields,
    resources.TaskFields,
    loads.TaskFields,
    ties.TaskFields,
    appointments.TaskFields,
    future.TaskFields,
    durations.TaskFields,
    pins.TaskFields,
    carries.TaskFields,
    prizes.TaskFields,
    lateness.TaskFields,
    windows.TaskFields,
    pairs.TaskFields,
    lags.TaskFields,
    Task,
    skills.TaskFields,
):
    """A job for a robot or a team."""


LEAST_MAKESPAN = Objective(makespan=1)


def _as_sites(given: Any) -> Any:
    """Each may be a name, coordinates, or an entry with both."""

    def as_site(each: Any, number: int) -> Any:
        if isinstance(each, str | int):
            return {"name": each, "position": each}
        return {"name": f"parking-{number}", "position": each} if isinstance(each, list | tuple) else each

    if isinstance(given, dict):
        return [{"name": name, "position": position} for name, position in given.items()]
    listed = [given] if isinstance(given, str) else given
    return [as_site(each, n) for n, each in enumerate(listed, 1)] if isinstance(listed, list | tuple) else given


class ScheduleEntries(Measured):
    """Each is valid by itself. `ScheduleScenario` sees that they fit together."""

    world: Literal["schedule"] = "schedule"
    coordinates: Literal["xy", "latlon"] = "xy"
    distances: Distances | None = Field(default=None, description="From, then to.")
    limit: Positive | None = None
    objective: Objective = unstated(LEAST_MAKESPAN)
    places: dict[Name, Point] = unstated({})
    profiles: dict[Name, Profile] = unstated({}, max_length=MAX_PROFILES)
    roads: Server | None = unstated(None)
    layout: Layout | None = unstated(None)
    following: bool = unstated(False, description="A robot gives up a node of the layout as it sets off from it.")
    vda5050: Vda5050 | None = unstated(None, description="How to talk to real robots.")
    resources: Counts = unstated({})
    chargers: Many[batteries.Charger] = unstated((), max_length=MAX_STATIONS)
    depots: Many[loads.ScheduleDepot] = unstated((), max_length=MAX_STATIONS)
    parking: Annotated[Many[Site], BeforeValidator(_as_sites)] = unstated((), max_length=MAX_ROBOTS)
    robots: Many[ScheduleRobot]
    tasks: Many[ScheduleTask]

    @property
    def stations(self) -> dict[tuple[str, str], Station]:
        """By the `key` of a call at them."""
        tables = {Charge.sort: self.chargers, Reload.sort: self.depots}
        return {(sort, station.name): station for sort, table in tables.items() for station in table}


def fields_in(unit: Unit) -> tuple[str, ...]:
    """Their names, in any sort of entry."""
    entries = (ScheduleRobot, ScheduleTask, breaks.Break, lags.Lag)
    names = (name for entry in entries for name, field in entry.model_fields.items() if unit in field.metadata)
    return tuple(dict.fromkeys(names))
