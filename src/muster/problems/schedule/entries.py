"""The schema of a schedule scenario, put together from the fields that its rules declare."""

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
    Distances = Mapping[str, Mapping[str, float | None]]  # by origin, and then by goal
else:
    Distances = Matrix


def _as_profile(given: Any, read_matrix: ValidatorFunctionWrapHandler) -> Any:
    """Reads a profile as a matrix or a routing server. A server may be nested under `roads`, as in a scenario."""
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
    """The weight of each metric in a plan's cost, which also includes the prizes of the tasks that are left out."""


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
    """A robot, vehicle or crew that travels to tasks and does them."""

    returns: bool = unstated(
        True,
        description="Whether the robot travels to its `end` after its last task. With `false`, it stays at its last "
        "task.",
    )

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
    """A piece of work for one robot or for a team, whose members are all there for its whole duration."""


LEAST_MAKESPAN = Objective(makespan=1)


def _as_sites(given: Any) -> Any:
    """Reads `parking`, in which each place may be a name, coordinates, or an entry with both."""

    def as_site(each: Any, number: int) -> Any:
        if isinstance(each, str | int):
            return {"name": each, "position": each}
        return {"name": f"parking-{number}", "position": each} if isinstance(each, list | tuple) else each

    if isinstance(given, dict):
        return [{"name": name, "position": position} for name, position in given.items()]
    listed = [given] if isinstance(given, str) else given
    return [as_site(each, n) for n, each in enumerate(listed, 1)] if isinstance(listed, list | tuple) else given


class ScheduleEntries(Measured):
    """The fields of a scenario, each validated by itself. `ScheduleScenario` validates that they fit together."""

    world: Literal["schedule"] = Field(default="schedule", description="The kind of problem, which is `schedule`.")
    coordinates: Literal["xy", "latlon"] = Field(
        default="xy",
        description="How positions are written. With `xy` they are `[x, y]` on a plane. With `latlon` they are "
        "`[latitude, longitude]` in degrees, and distances are metres along great circles.",
    )
    distances: Distances | None = Field(
        default=None,
        description="A matrix of distances or travel times from row to column, usually a CSV or `.xlsx` file, which "
        "makes coordinates optional. Its labels are the names of robots, tasks or places; counted robots may share "
        "the label of their entry or their `kind`, and a separate end is `<robot>:end`. It may be asymmetric, and a "
        "blank, null or infinite entry means that there is no way.",
    )
    limit: Positive | None = Field(
        default=None,
        description="The time by which required tasks have to finish. One that finishes later counts as unfinished, "
        "so planners finish as many as they can and list the rest under `unassigned`.",
    )
    objective: Objective = unstated(
        LEAST_MAKESPAN,
        description="The weights of the cost, each for one of the scenario's own units of time or distance. The "
        "default is `{makespan: 1}`, with `lateness: 1` if any task has a `due`. Planners first leave out as few "
        "required tasks as they can, then minimise the cost, and then the travel.",
    )
    places: dict[Name, Point] = unstated(
        {}, description="Coordinates by name. Any `position` or `end` may be one of these names."
    )
    profiles: dict[Name, Profile] = unstated(
        {},
        max_length=MAX_PROFILES,
        description="Other ways to travel, by name, for the robots that have that `profile`. Each is a matrix like "
        "`distances` or a routing server like `roads`.",
    )
    roads: Server | None = unstated(
        None,
        description="The routing server that gives all travel times and distances, for up to 2,500 places. It needs "
        "`coordinates: latlon`. Its answers are cached in `~/.cache/muster/roads`, so checking or showing a plan "
        "needs no server.",
    )
    layout: Layout | None = unstated(
        None,
        description="The lanes on which robots drive and block each other; every `position` and `end` is then one of "
        "its nodes or stations. It may also be the name of a file in this form, a LIF file, or the `building.yaml` "
        "of Open-RMF. Written as `{file: ...}`, it can choose a `graph` for all robots or `fleets` by kind of robot, "
        "add `stations`, and replace the `parking`.",
    )
    following: bool = unstated(
        False,
        description="Whether a robot on a `layout` gives up a node as soon as it sets off from it, as in the papers "
        "on path finding. By default it holds the node until it has reached the next one.",
    )
    vda5050: Vda5050 | None = unstated(
        None, description="The settings for driving real robots by VDA 5050. They have no effect on a plan."
    )
    resources: Counts = unstated(
        {},
        description="Scarce things that tasks and depots use, and how many there are of each, as in `{dock: 1}`. "
        "Travel holds no resource.",
    )
    chargers: Many[batteries.Charger] = unstated(
        (),
        max_length=MAX_STATIONS,
        description="The places where robots charge or swap their batteries. The planner decides when, where and for "
        "how long.",
    )
    depots: Many[loads.ScheduleDepot] = unstated(
        (),
        max_length=MAX_STATIONS,
        description="The places where robots load and unload goods. A robot may visit a depot any number of times.",
    )
    parking: Annotated[Many[Site], BeforeValidator(_as_sites)] = unstated(
        (),
        max_length=MAX_ROBOTS,
        description="The places where an idle robot is in nobody's way, each as a name, as coordinates, or with "
        "`name` and `position`. The dispatcher sends robots there to clear docks and plugs.",
    )
    robots: Many[ScheduleRobot] = Field(description="The fleet, of 1 to 2,000 robots.")
    tasks: Many[ScheduleTask] = Field(description="The work to do, of up to 10,000 tasks.")

    @property
    def stations(self) -> dict[tuple[str, str], Station]:
        """The chargers and depots, by the `key` of a call at them."""
        tables = {Charge.sort: self.chargers, Reload.sort: self.depots}
        return {(sort, station.name): station for sort, table in tables.items() for station in table}


def fields_in(unit: Unit) -> tuple[str, ...]:
    """Returns the names of the fields of robots, tasks, breaks and lags that are annotated with this unit."""
    entries = (ScheduleRobot, ScheduleTask, breaks.Break, lags.Lag)
    names = (name for entry in entries for name, field in entry.model_fields.items() if unit in field.metadata)
    return tuple(dict.fromkeys(names))
