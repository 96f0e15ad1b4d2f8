"""Delivery scenarios and plans, as users write them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from muster.files.schema import Invalid, Many, Name, NonNegative, Positive
from muster.files.sheets import Row
from muster.problems.plan import Plan
from muster.problems.scenario import (
    MAX_STEPS,
    Counted,
    Named,
    Point,
    Scenario,
    Skills,
    Step,
    require_coverable,
    require_unique,
)

DEFAULT_LIMIT = 750
MAX_DEPOTS = 1_000
MAX_OUTAGES = 100


def _forwards(outage: tuple[int, int]) -> tuple[int, int]:
    if outage[0] >= outage[1]:
        raise Invalid(f"found {list(outage)}; an outage is [from, until], and must end after it starts")
    return outage


class Depot(Named):
    position: Point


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


class DeliveryScenario(Scenario):
    world: Literal["delivery"] = "delivery"
    limit: int = Field(default=DEFAULT_LIMIT, ge=1, le=MAX_STEPS)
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
        return self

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

    def team_of(self, robot: DeliveryRobot) -> int:
        return self.fleets.index(robot.fleet) if robot.fleet else 0


class DeliveryPlan(Plan):
    decisions: tuple[tuple[Step, Name, Name | None], ...]

    def sheet_rows(self) -> list[Sequence[object]]:
        return list(self.decisions)

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        return {"decisions": [[row.cells.get(column) for column in cls.sheet_columns] for row in rows]}
