"""A robot's `battery` never falls below its `reserve`. It is charged, or swapped, at `chargers`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from muster.arithmetic import ROUNDING, is_late, leeway
from muster.files.quantities import is_bare
from muster.files.schema import Invalid, Many, Name, NonNegative, OneOrMany, Positive, Schema, unstated
from muster.problems.scenario import MAX_ROBOTS, require_unique
from muster.problems.schedule.fields import Robot, Station, Task, require_robots
from muster.problems.schedule.rules.rule import At, Hold, Hurdle, Journey, Outcome, RoundTrips, Rule, Step, crowds

PERCENT = re.compile(r"(\d+(?:\.\d+)?)\s*%")


def level_in(given: Any, capacity: float) -> Any:
    """Converts a percentage such as `80%` to a level of charge. Returns anything else as it is."""
    share = PERCENT.fullmatch(given.strip()) if isinstance(given, str) else None
    return float(share[1]) * capacity / 100 if share else given


class Drain(NamedTuple):
    """The charge that a robot uses for each unit of travel and of work. Waiting uses nothing."""

    distance: float = 0.0
    carrying: float = 0.0  # for each unit of the distance that is travelled during a task
    work: float = 0.0

    def of_task(self, duration: float, carried: float) -> float:
        return self.work * duration + self.carrying * carried


class Battery(Schema):
    """A robot's battery, which travel and work drain, and waiting does not."""

    capacity: Positive = Field(
        description="The charge of a full battery. If you give neither `per_distance` nor `per_work`, the charge is "
        "counted in running time, which travel and work both use up."
    )
    charge: NonNegative | None = unstated(
        None, description="The charge at the start, as a number or as in `80%`. By default the battery is full."
    )
    reserve: NonNegative = unstated(
        0, description="The level that the charge never falls below, as a number or as in `10%`."
    )
    per_distance: NonNegative | None = unstated(None, description="The charge that is used for each unit of distance.")
    per_work: NonNegative | None = unstated(
        None, description="The charge that is used for each unit of time on a task."
    )

    @model_validator(mode="before")
    @classmethod
    def _read_shares(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not is_bare(str(data.get("capacity"))):
            return data
        return data | {name: level_in(data.get(name), float(data["capacity"])) for name in ("charge", "reserve")}

    @model_validator(mode="after")
    def _check_levels(self) -> Self:
        for name in ("charge", "reserve"):
            if (level := getattr(self, name) or 0) > self.capacity:
                raise Invalid(f"found {level:.10g}, which is more than its `capacity` of {self.capacity:.10g}", name)
        return self

    @property
    def is_timed(self) -> bool:
        return self.per_distance is None and self.per_work is None

    def drain(self, speed: float) -> Drain:
        if self.is_timed:
            return Drain(distance=1 / speed, work=1.0)
        per_distance = self.per_distance or 0.0
        return Drain(per_distance, per_distance, self.per_work or 0.0)


class MeasuredBattery(Battery):
    """A battery whose drain has been measured, and differs from the stated one."""

    measured: Drain

    def drain(self, speed: float) -> Drain:
        return self.measured


def _as_battery(given: Any) -> Any:
    return given if given is None or isinstance(given, dict | Battery) else {"capacity": given}


class RobotFields(Robot):
    battery: Annotated[Battery | None, BeforeValidator(_as_battery)] = unstated(
        None,
        description="The robot's battery, which it refills at `chargers`. A duration alone, such as `45 min`, is the "
        "time for which it can travel or work.",
    )

    @property
    def drain(self) -> Drain:
        return self.battery.drain(self.speed) if self.battery else Drain()

    @property
    def full_charge(self) -> float:
        return self.battery.capacity if self.battery else math.inf

    @property
    def first_charge(self) -> float:
        return self.full_charge if self.battery is None or self.battery.charge is None else self.battery.charge

    @property
    def reserve(self) -> float:
        return self.battery.reserve if self.battery else 0.0


class Charger(Station):
    """A place where robots charge or swap their batteries."""

    rate: Positive | None = unstated(
        None,
        description="The charge that a robot gains in each unit of time beyond the `duration`. Without a rate the "
        "battery is swapped, which fills it in `duration`.",
    )
    plugs: Annotated[int, Field(ge=1, le=MAX_ROBOTS)] | None = unstated(
        None, description="How many robots can charge at once. By default any number can."
    )
    allowed: Annotated[Many[Name], OneOrMany] = unstated(
        (), description="The robots or kinds that may charge here. By default all may."
    )

    def serves(self, robot: RobotFields) -> bool:
        return robot.battery is not None and (not self.allowed or robot.is_among(self.allowed))

    def charged(self, level: float, stay: float, full: float) -> float:
        if self.rate is None:
            return level if is_late(self.duration, stay) else full
        return min(level + self.rate * max(stay - self.duration, 0), full)

    def time_to_fill(self, level: float, full: float) -> float:
        return self.duration + (max(full - level, 0) / self.rate if self.rate and full < math.inf else 0)


def levels(robot: RobotFields, level: float, step: Step) -> tuple[float, float]:
    """Returns the battery level on arriving and on finishing, given the `level` on setting off."""
    level -= robot.drain.distance * step.length
    if isinstance(step.station, Charger):
        return level, step.station.charged(level, step.finish - step.start, robot.full_charge)
    return level, level - (robot.drain.of_task(step.task.duration, step.carried) if step.task else 0)


def _shortfalls(robot: RobotFields, journey: Journey) -> Iterator[tuple[str, float]]:
    """Yields the first stop at which the battery is below its reserve, with the level there.

    Times are rounded, so each charge adds to the error that is tolerated.
    """
    level, floor = journey.state.charge, journey.state.lowest_charge
    rounding = 0.0
    for step in journey.steps if robot.battery else ():
        arrival, level = levels(robot, level, step)
        if is_late(floor - rounding, min(arrival, level)):
            stop = step.task or step.station
            yield f"at {stop.name!r}" if stop else "at its end", min(arrival, level)
            return
        if isinstance(step.station, Charger):
            floor = robot.reserve
            rounding += (step.station.rate or 0) * leeway(step.finish)


class Batteries(Rule):
    robot_fields = RobotFields
    other_features = ("chargers", *(f"chargers.{name}" for name in Charger.model_fields))

    def require_consistent(self, scenario: Any) -> None:
        require_unique([(("chargers", number), each.name) for number, each in enumerate(scenario.chargers)])

    def require_staffed(self, scenario: Any) -> None:
        for number, charger in enumerate(scenario.chargers):
            require_robots(charger.allowed, scenario.robots, "chargers", number, "allowed")

    def check_journey(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        for step in journey.steps:
            if isinstance(step.station, Charger) and not step.station.serves(robot):
                why = "it is not `allowed` there" if robot.battery else "it has no `battery`"
                yield f"{robot.name!r} charges at {step.station.name!r}, but {why}"
        for where, level in _shortfalls(robot, journey):
            below = f"below its `reserve` of {robot.reserve:g}"
            yield f"the battery of {robot.name!r} is down to {level:.10g} {where}, {below}"

    def check_way_home(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        if any(_shortfalls(robot, journey)):
            yield "cannot reach its end on what is in its battery"

    def check_whole(self, outcome: Outcome, at: At) -> Iterator[str]:
        holds = _plugged_in(outcome)
        for charger in outcome.scenario.chargers:
            back = outcome.closures.get(("charger", charger.name), 0.0)
            for hold in holds[charger.name]:
                if not hold.is_history and is_late(back, hold.start):
                    yield f"{hold.holder} charges at {charger.name!r} at {at(hold.start)}, while that is out"
        for charger in (charger for charger in outcome.scenario.chargers if charger.plugs):
            for crowd in crowds(holds[charger.name], charger.plugs):
                robots = ", ".join(hold.holder for hold in crowd)
                yield f"at {at(crowd[-1].start)}, {robots} share {charger.name!r}, whose `plugs` are {charger.plugs}"

    def hurdles(self, task: Task, trips: RoundTrips) -> Iterator[Hurdle]:
        column, has_a_way = trips.fleet.column, trips.length < math.inf
        there, carried, back = (np.where(has_a_way, leg, 0.0) for leg in (trips.there, trips.carried, trips.back))
        per_distance, has_a_charger = column(_per_distance), trips.to_charger < math.inf
        may_charge_first = (trips.from_charger < math.inf) & (column(_is_flat) == 0)
        charged = column(_full_charge) - per_distance * np.where(may_charge_first, trips.from_charger, 0.0)
        arrives = np.maximum(column(_charge) - per_distance * there, np.where(may_charge_first, charged, -math.inf))
        needs_a_charger = has_a_charger & (column(_needs_a_charger) > 0)
        needs = per_distance * np.where(needs_a_charger, trips.to_charger, np.minimum(back, trips.to_charger))
        needs += column(_per_work) * trips.duration + column(_per_carrying) * carried + column(_lowest_charge)
        is_able = ~has_a_way | (needs <= arrives + leeway(0.0) + ROUNDING * needs)
        yield "get there, do it and get to a charger or home on one charge of its battery", is_able


_charge, _lowest_charge, _is_flat = attrgetter("charge"), attrgetter("lowest_charge"), attrgetter("is_flat")
_per_distance, _per_carrying, _per_work = (attrgetter(f"robot.drain.{name}") for name in Drain._fields)
_full_charge = attrgetter("robot.full_charge")


def _needs_a_charger(state: Any) -> bool:
    """Returns whether the robot has to be able to reach a charger after its last task."""
    return bool(state.keeps_a_way_back and not state.end)


def _plugged_in(outcome: Outcome) -> dict[str, list[Hold]]:
    """Returns the uses of the plugs, by charger."""
    holds: dict[str, list[Hold]] = defaultdict(list)
    for journey in outcome.journeys:
        name = repr(journey.state.robot.name)
        if journey.state.plugged_in:
            holds[journey.state.plugged_in].append(Hold(0.0, journey.state.since, 1, name, True))
        for step in (step for step in journey.steps if isinstance(step.station, Charger)):
            holds[step.station.name].append(Hold(step.start, step.finish, 1, name, False))
    return holds
