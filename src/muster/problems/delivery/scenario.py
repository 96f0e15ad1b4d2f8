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
    Counted,
    Named,
    Point,
    Reading,
    Skills,
    Step,
    feature_set,
    overnight_advice,
    require_coverable,
    require_unique,
)
from muster.progress import notice

DEFAULT_LIMIT = 750
MAX_DEPOTS = 1_000
MAX_OUTAGES = 100
# What both the simulator and the search honour.
FEATURES = feature_set(
    scenario="world name coordinates limit depots robots tasks",
    depots="name position stock",
    robots="name kind position speed capacity rate fleet skills outages",
    tasks="name position needs amount release",
)
# The search takes travel for certain, and plans for all robots at once.
SIMULATED = FEATURES | feature_set(scenario="travel_noise noise_seed communication_range radio")
NOISE_SPELL = 25  # steps for which a robot keeps its pace


def _forwards(outage: tuple[int, int], info: ValidationInfo) -> tuple[int, int]:
    if outage[0] >= outage[1]:
        found = ", ".join(map(Reading.of(info).units.exactly_at, outage))
        raise Invalid(
            f"found [{found}]; an outage is [from, until], and must end after it starts{overnight_advice(info)}"
        )
    return outage


class Depot(Named):
    position: Point
    stock: NonNegative | None = unstated(None)  # by default it never runs out


class DeliveryRobot(Counted):
    position: Point
    speed: Positive
    capacity: NonNegative
    rate: Positive = 1
    fleet: Annotated[Name, AfterValidator(str.casefold)] | None = None
    skills: Skills = Field(default_factory=dict)
    outages: Many[Annotated[tuple[Step, Step], AfterValidator(_forwards)]] = Field(default=(), max_length=MAX_OUTAGES)


class DeliveryTask(Named):
    position: Point
    needs: Skills = Field(default_factory=dict)
    amount: Positive
    release: Step = 0


class DeliveryScenario(Measured):
    _has_steps: ClassVar[bool] = True

    world: Literal["delivery"] = "delivery"
    coordinates: Literal["xy", "latlon"] = unstated("xy")
    limit: int = Field(default=DEFAULT_LIMIT, ge=1, le=MAX_STEPS)
    travel_noise: Share = unstated(0.0)  # the share by which a robot's speed may differ, either way
    noise_seed: int = unstated(0, ge=0, lt=2**32)
    communication_range: Positive | None = unstated(None)
    radio: OptionalRadio = unstated(None)
    depots: Many[Depot] = Field(max_length=MAX_DEPOTS)
    robots: Many[DeliveryRobot]
    tasks: Many[DeliveryTask]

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
        return tuple(sorted({robot.fleet for robot in self.robots if robot.fleet}))

    @property
    def has_own_cost(self) -> bool:
        return bool(self.radio and self.radio.has_prices)

    @property
    def shortfall(self) -> float:
        """Of all the goods that there are."""
        stock = sum(math.inf if depot.stock is None else depot.stock for depot in self.depots)
        goods, wanted = stock + sum(robot.capacity for robot in self.robots), sum(task.amount for task in self.tasks)
        return 0.0 if meets(goods, wanted) else wanted - goods

    def flattened(self) -> Self:
        """The same scenario on a plane."""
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
        return self.fleets.index(robot.fleet) if robot.fleet else 0


class Stop(Schema):
    """A robot's stay at a depot or a task, in steps."""

    place: Name
    arrive: int
    start: int | None = None  # of its loading or unloading
    depart: int
    loaded: float = 0
    unloaded: float = 0


class DeliveryPlan(Plan):
    decisions: tuple[tuple[Step, Name, Name | None], ...]
    stops: dict[Name, tuple[Stop, ...]] = unstated({}, description="For people. They follow from the decisions.")

    def sheet_rows(self) -> list[Sequence[object]]:
        return list(self.decisions)

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        return {"decisions": [[row.cells.get(column) for column in cls.sheet_columns] for row in rows]}
