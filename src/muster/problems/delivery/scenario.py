"""Delivery scenarios and plans, as users write them."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from muster.arithmetic import meets
from muster.files.schema import Invalid, Many, Name, NonNegative, Positive, Schema, Share, unstated
from muster.files.sheets import Row
from muster.problems.delivery.plane import fault_in, on_plane
from muster.problems.delivery.radio import OptionalRadio
from muster.problems.measured import Measured
from muster.problems.plan import Plan
from muster.problems.scenario import (
    MAX_STEPS,
    Named,
    Point,
    RobotEntry,
    Skills,
    Step,
    ValidationContext,
    feature_set,
    overnight_advice,
    require_coverable,
    require_unique,
)
from muster.progress import notice

DEFAULT_LIMIT = 750
MAX_DEPOTS = 1_000
MAX_OUTAGES = 100
# These are the fields that both the simulator and the search honour.
FEATURES = feature_set(
    scenario="world name coordinates limit depots robots tasks",
    depots="name position stock",
    robots="name kind position speed capacity rate fleet skills outages",
    tasks="name position needs amount release",
)
# Only the simulator honours these: the search takes travel for certain, and plans for all robots at once.
SIMULATED = FEATURES | feature_set(scenario="travel_noise noise_seed communication_range radio")
NOISE_SPELL = 25  # the number of steps for which a robot keeps its pace under `travel_noise`


def _check_outage(outage: tuple[int, int], info: ValidationInfo) -> tuple[int, int]:
    if outage[0] >= outage[1]:
        found = ", ".join(map(ValidationContext.of(info).units.exactly_at, outage))
        raise Invalid(
            f"found [{found}]; an outage is [from, until], and must end after it starts{overnight_advice(info)}"
        )
    return outage


class Depot(Named):
    """A place in a delivery scenario where robots load goods."""

    position: Point = Field(description="Where the depot is, as `[x, y]` or `[latitude, longitude]`.")
    stock: NonNegative | None = unstated(
        None,
        description="The amount of goods that the depot has. By default it never runs out. With too little stock, a "
        "plan delivers what it can, and a notice says how much is short.",
    )


class DeliveryRobot(RobotEntry):
    """A robot that carries goods from depots to tasks, and brings its skills to them."""

    position: Point = Field(description="Where the robot starts, as `[x, y]` or `[latitude, longitude]`.")
    speed: Positive = Field(
        description="The distance that the robot moves in a step. With `coordinates: latlon`, it is in metres."
    )
    capacity: NonNegative = Field(description="The amount of goods that the robot can carry. It starts full.")
    rate: Positive = Field(default=1, description="The amount of goods that the robot loads or unloads in a step.")
    fleet: Annotated[Name, AfterValidator(str.casefold)] | None = Field(
        default=None,
        description="The robot's fleet, such as `a` or `b`, in a game between two fleets. Give one to every robot, or "
        "to none. A task opens for each fleet by that fleet's own skills, and both draw on one amount.",
    )
    skills: Skills = Field(
        default_factory=dict,
        description="The robot's skills with their levels, as in `{lift: 2}`. Letter case does not matter in the "
        "names of skills.",
    )
    outages: Many[Annotated[tuple[Step, Step], AfterValidator(_check_outage)]] = Field(
        default=(),
        max_length=MAX_OUTAGES,
        description="The times at which the robot is broken down, each as `[from, until]` in steps. It then loses its "
        "target and does nothing. No rule or policy sees an outage before it starts.",
    )


class DeliveryTask(Named):
    """A site that takes an amount of goods while the robots at it have the skills that it needs."""

    position: Point = Field(description="Where the task is, as `[x, y]` or `[latitude, longitude]`.")
    needs: Skills = Field(
        default_factory=dict,
        description="The skills that the task needs, with their levels, as in `{lift: 3}`. It takes goods only while "
        "the skills of the robots at it, empty ones included, add up to these.",
    )
    amount: Positive = Field(description="The amount of goods to deliver.")
    release: Step = Field(
        default=0, description="The step at which the task appears. No rule or policy sees it before then."
    )


class DeliveryScenario(Measured):
    """A problem in which a mixed fleet carries goods from depots to sites, and forms teams to unload them."""

    _has_steps: ClassVar[bool] = True

    world: Literal["delivery"] = Field(default="delivery", description="The kind of problem, which is `delivery`.")
    coordinates: Literal["xy", "latlon"] = unstated(
        "xy",
        description="With `xy`, positions are points on a plane. With `latlon`, they are `[latitude, longitude]`, and "
        "speeds are metres in a step. The world is then a plane around the first depot, true to 0.005% within 100 km, "
        "and a place more than 1,000 km away is refused.",
    )
    limit: int = Field(
        default=DEFAULT_LIMIT,
        ge=1,
        le=MAX_STEPS,
        description="The number of steps after which the episode ends. No policy sees it. A scenario with clock times "
        "and no `limit` ends 750 steps after the last of them.",
    )
    travel_noise: Share = unstated(
        0.0,
        description="With noise n, a robot moves at its speed times a pace that is drawn evenly from 1 - n to 1 + n, "
        "anew every 25 steps. No method sees the paces, and `search` refuses noise.",
    )
    noise_seed: int = unstated(
        0,
        ge=0,
        lt=2**32,
        description="The seed of the travel noise and of the radio's losses and blackouts. All methods therefore meet "
        "the same chance, and a plan can be checked.",
    )
    communication_range: Positive | None = unstated(
        None,
        description="Beyond this distance, a robot sees no other robot: not its place, its load or its target. Tasks "
        "and what they still need are known to all. `search` and `lookahead` refuse a range.",
    )
    radio: OptionalRadio = unstated(
        None,
        description="With a radio, a robot knows only what it has sensed and heard. Give the radio's settings, or "
        "`true` for one on which every message arrives at once. It cannot be combined with two fleets or a "
        "`communication_range`, and `search` and `lookahead` refuse it.",
    )
    depots: Many[Depot] = Field(
        max_length=MAX_DEPOTS,
        description="The depots, of which there must be at least one. A depot and a task cannot share a name.",
    )
    robots: Many[DeliveryRobot] = Field(
        description="The robots, of which there may be up to 2,000. At least one must have a capacity above 0."
    )
    tasks: Many[DeliveryTask] = Field(description="The sites to deliver to, of which there may be from 1 to 10,000.")

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        tables: dict[str, Sequence[Named]] = {"depots": self.depots, "tasks": self.tasks}
        for table, entries in tables.items():
            if not entries:
                raise Invalid(f"found no {table}; at least one is needed", table)
        # A plan names its targets, so a depot and a task cannot share a name.
        require_unique([((table, i), e.name) for table, entries in tables.items() for i, e in enumerate(entries)])
        if not any(robot.capacity for robot in self.robots):
            raise Invalid("every capacity is 0; at least one robot has to carry goods", "robots")
        self._check_fleets()
        if self.radio:
            rows = len(self.depots) + len(self.tasks)
            self.radio.require_fit(len(self.robots), rows, len(self.fleets) == 2, self.communication_range)
        if self.coordinates == "latlon":
            self._check_degrees()
        if self.shortfall:
            notice(
                f"{self.name}: too little stock: with the robots' loads, it is {self.shortfall:g} short of the tasks"
            )
        return self

    def _check_degrees(self) -> None:
        for table in ("depots", "robots", "tasks"):
            for index, entry in enumerate(getattr(self, table)):
                if fault := fault_in(entry.position, self.depots[0].position):
                    # Robots have been multiplied by their counts, so they are named here, not pointed at.
                    raise Invalid(f"{entry.name!r}: {fault}", *((table,) if table == "robots" else (table, index)))

    def _check_fleets(self) -> None:
        if len(self.fleets) > 2:
            raise Invalid(f"found {len(self.fleets)} fleets ({', '.join(self.fleets)}); accepted: one or two", "robots")
        if self.fleets and (strays := [robot.name for robot in self.robots if robot.fleet is None]):
            raise Invalid(f"robot {strays[0]!r} has no `fleet`; give one to every robot, or to none", "robots")
        tasks = dict(enumerate(self.tasks))
        require_coverable(self.robots, tasks)
        for fleet in self.fleets:
            require_coverable([robot for robot in self.robots if robot.fleet == fleet], tasks, f"fleet {fleet!r}")

    @cached_property
    def fleets(self) -> tuple[str, ...]:
        """The names of the fleets, sorted. It is empty if the robots have no `fleet`."""
        return tuple(sorted({robot.fleet for robot in self.robots if robot.fleet}))

    @property
    def has_own_cost(self) -> bool:
        """Whether methods are ranked by the metric `cost`, as they are if the radio has prices."""
        return bool(self.radio and self.radio.has_prices)

    @property
    def shortfall(self) -> float:
        """By how much the depots' stocks and the robots' first loads fall short of the tasks' amounts, or 0."""
        stock = sum(math.inf if depot.stock is None else depot.stock for depot in self.depots)
        goods, wanted = stock + sum(robot.capacity for robot in self.robots), sum(task.amount for task in self.tasks)
        return 0.0 if meets(goods, wanted) else wanted - goods

    def flattened(self) -> Self:
        """Returns the same scenario on a plane. Latitudes and longitudes become metres from the first depot."""
        if self.coordinates == "xy":
            return self
        centre = self.depots[0].position
        tables = {
            table: tuple(
                each.model_copy(update={"position": on_plane(each.position, centre)}) for each in getattr(self, table)
            )
            for table in ("depots", "robots", "tasks")
        }
        return self.model_copy(update=tables | {"coordinates": "xy"})

    def team_of(self, robot: DeliveryRobot) -> int:
        """Returns the index of the robot's fleet in `fleets`, or 0 if it has none."""
        return self.fleets.index(robot.fleet) if robot.fleet else 0


class Stop(Schema):
    """A robot's stay at a depot or a task, in steps."""

    place: Name = Field(description="The name of the depot or the task.")
    arrive: int = Field(description="The step at which the robot gets there.")
    start: int | None = Field(
        default=None, description="The step at which it begins to load or unload, or null if it does neither."
    )
    depart: int = Field(description="The step at which its stay ends.")
    loaded: float = Field(default=0, description="The amount that it loads there.")
    unloaded: float = Field(default=0, description="The amount that it unloads there.")


class DeliveryPlan(Plan):
    """The targets that the robots of a delivery scenario choose, step by step."""

    decisions: tuple[tuple[Step, Name, Name | None], ...] = Field(
        description="Each decision is `[step, robot, target]`, where the target is a depot, a task, or `null` for "
        "hold. A plan may set any target at any step, except a task before its release."
    )
    stops: dict[Name, tuple[Stop, ...]] = unstated(
        {}, description="Each robot's stays at depots and tasks, for people to read. They follow from the decisions."
    )

    def sheet_rows(self) -> list[Sequence[object]]:
        """Returns the rows of the plan's CSV file: `step`, `robot` and `target` for each decision."""
        return list(self.decisions)

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        """Returns the fields of the plan that the rows of a CSV file stand for."""
        return {"decisions": [[row.cells.get(column) for column in cls.sheet_columns] for row in rows]}
