"""A robot carries no more than its `capacity`. The members of a team that can carry some goods share them evenly."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, TypeAdapter, ValidationInfo, model_validator

from muster.arithmetic import is_late
from muster.files.errors import unknown
from muster.files.schema import Invalid, NonNegative, unstated
from muster.problems.measured import Measured
from muster.problems.scenario import MAX_SKILLS, Skills, ValidationContext, overnight_advice, require_unique
from muster.problems.schedule.fields import Robot, Station, Task, Unit
from muster.problems.schedule.rules.resources import Counts
from muster.problems.schedule.rules.rule import At, Hurdle, Journey, Outcome, RoundTrips, Rule, Step

GOODS = "goods"  # the kind of goods that a plain number stands for
Amounts = Mapping[str, float]  # amounts by kind of goods

_NUMBER, _BY_KIND = TypeAdapter[float](NonNegative), TypeAdapter[Amounts](Skills)


def _as_amount(given: Any) -> Any:
    if isinstance(given, bool):
        raise Invalid(f"expected a number, found {given}")
    if isinstance(given, dict):
        return _BY_KIND.validate_python(given)
    return None if given is None else _NUMBER.validate_python(given)


Amount = Annotated[float | dict[str, float] | None, BeforeValidator(_as_amount)]


def by_kind(amount: float | Amounts | None) -> Amounts:
    if isinstance(amount, Mapping):
        return amount
    return {GOODS: amount} if amount else {}


def total(parts: Iterable[Amounts]) -> dict[str, float]:
    summed: Counter[str] = Counter()
    for amounts in parts:
        summed.update(amounts)
    return dict(summed)


class ScheduleDepot(Station):
    """A place where robots load what they are to deliver, and unload the pickups that no task delivers."""

    available_from: Annotated[NonNegative, Unit.OPENING] = unstated(
        0, description="When the depot opens. A robot that comes sooner waits."
    )
    available_until: Annotated[NonNegative | None, Unit.CLOSING] = unstated(
        None, description="When the depot closes. Each visit has to be over by then."
    )
    uses: Counts = unstated(
        {},
        description="The `resources` that a visit holds for its `duration`, as names or with counts, such as `dock`.",
    )

    @model_validator(mode="after")
    def _check_hours(self, info: ValidationInfo) -> Self:
        if is_late(self.opens + self.duration, self.closes):
            at = ValidationContext.of(info).units.exactly_at
            problem = (
                f"found {at(self.closes)}, but its first call cannot be over before {at(self.opens + self.duration)}"
            )
            raise Invalid(problem + overnight_advice(info), "available_until")
        return self

    @property
    def opens(self) -> float:
        return self.available_from

    @property
    def closes(self) -> float:
        return math.inf if self.available_until is None else self.available_until

    @property
    def holds(self) -> Mapping[str, float]:
        return self.uses if self.duration else {}


class RobotFields(Robot):
    capacity: Amount = unstated(
        None,
        description="The most that the robot has on board at any time, as a number or by kind of goods, as in "
        "`{totes: 3}`. A robot without a capacity carries nothing.",
    )

    def room_for(self, kind: str) -> float:
        return by_kind(self.capacity).get(kind, 0.0)

    def share_of(self, amount: float | Amounts | None, team: Sequence["RobotFields"]) -> Amounts:
        carried = {kind: whole for kind, whole in by_kind(amount).items() if self.room_for(kind)}
        return {kind: whole / sum(each.room_for(kind) > 0 for each in team) for kind, whole in carried.items()}


class TaskFields(Task):
    pickup: Amount = unstated(
        None,
        description="The goods that come on board here, as a number or by kind. They leave at the task that "
        "`delivers` them, or else at the next depot or the robot's end. The members of a team that have room for "
        "them share them evenly.",
    )
    delivery: Amount = unstated(
        None,
        description="The goods that leave the robot here, as a number or by kind. They are on board from the robot's "
        "start or its last depot.",
    )

    @property
    def goods(self) -> Amounts:
        """The most of each kind of goods that is on board at once for this task."""
        both = by_kind(self.pickup), by_kind(self.delivery)
        return {kind: max(each.get(kind, 0) for each in both) for kind in (*both[0], *both[1])}


@dataclass(frozen=True)
class Cargo:
    """What one robot has on board."""

    picked: Mapping[str, Amounts] = field(default_factory=dict)  # goods by the task that picked them up
    stock: Amounts | None = None  # goods for deliveries; None until they are loaded, so a plan may choose them

    @property
    def amounts(self) -> Amounts:
        return total([*self.picked.values(), self.stock or {}])

    def after(self, task: Any, robot: RobotFields, team: Sequence[RobotFields]) -> "Cargo":
        if not robot.capacity:
            return self
        picked = {name: amounts for name, amounts in self.picked.items() if name != task.delivers}
        if task.pickup:
            picked[task.name] = robot.share_of(task.pickup, team)
        handed = {kind: -amount for kind, amount in robot.share_of(task.delivery, team).items()}
        return Cargo(picked, None if self.stock is None else total([self.stock, handed]))

    def unloaded(self, awaited: Collection[str]) -> "Cargo":
        """Returns the cargo after unloading at a depot. The `awaited` pickups, which a task delivers, stay on board."""
        return Cargo({name: amounts for name, amounts in self.picked.items() if name in awaited})

    def stocked(self, robot: RobotFields, steps: Sequence[Step]) -> "Cargo":
        """Returns the cargo with the stock for the deliveries until the next depot, unless it has a stock already."""
        if self.stock is not None:
            return self
        shares = []
        for step in steps:
            if isinstance(step.station, ScheduleDepot):
                break
            if step.task:
                shares.append(robot.share_of(step.task.delivery, step.team))
        return Cargo(self.picked, total(shares))


def cargoes(outcome: Outcome) -> Iterator[tuple[Journey, list[Cargo]]]:
    """Yields each journey of a robot that has a capacity, with its cargo at the start and after each step."""
    awaited = {task.delivers for task in outcome.scenario.tasks}
    left_on_board: dict[str, Cargo] = {}
    for journey in (journey for journey in outcome.journeys if journey.state.robot.capacity):
        robot, steps = journey.state.robot, journey.steps
        along = [left_on_board.get(robot.name, journey.state.cargo).stocked(robot, steps)]
        for number, step in enumerate(steps):
            if isinstance(step.station, ScheduleDepot):
                along.append(along[-1].unloaded(awaited).stocked(robot, steps[number + 1 :]))
            else:
                along.append(along[-1].after(step.task, robot, step.team) if step.task else along[-1])
        left_on_board[robot.name] = along[-1].unloaded(awaited)
        yield journey, along


def kinds_of(scenario: Measured) -> list[str]:
    """Returns the kinds of goods that some task picks up or delivers."""
    return sorted({kind for task in scenario.tasks if task.pickup or task.delivery for kind in task.goods})


def fewest_carriers(rooms: Iterable[float], amount: float) -> int | None:
    """Returns the fewest robots of these capacities that can share the amount evenly, or None if no team can."""
    teams = enumerate(sorted(rooms, reverse=True), 1)
    return next((size for size, least in teams if not is_late(amount / size, least)), None)


class Loads(Rule):
    robot_fields = RobotFields
    task_fields = TaskFields
    other_features = ("depots", *(f"depots.{name}" for name in ScheduleDepot.model_fields))

    def require_consistent(self, scenario: Any) -> None:
        require_unique([(("depots", number), depot.name) for number, depot in enumerate(scenario.depots)])
        if len(kinds := kinds_of(scenario)) + len(scenario.skills) + len(scenario.resources) > MAX_SKILLS:
            raise Invalid(f"skills, resources and the {len(kinds)} kinds of goods are more than {MAX_SKILLS} in all")

    def require_staffed(self, scenario: Measured) -> None:
        known = dict.fromkeys(kind for robot in scenario.robots for kind in by_kind(robot.capacity))
        for number, task in enumerate(scenario.tasks):
            for name in ("pickup", "delivery"):
                for kind in by_kind(getattr(task, name)).keys() - known.keys():
                    raise Invalid(_unknown_kind(kind, known), "tasks", number, name)

    def check_team(self, task: TaskFields, team: Sequence[RobotFields], planned: Collection[str]) -> Iterator[str]:
        for kind in task.goods if team and (task.pickup or task.delivery) else ():
            if not any(robot.room_for(kind) for robot in team):
                yield f"task {task.name!r} has {kind} to carry, but nobody in its team has a `capacity` for that"

    def check_journey(self, robot: RobotFields, journey: Journey, at: At) -> Iterator[str]:
        for step in (step for step in journey.steps if step.station and is_late(step.finish, step.station.closes)):
            depot = step.station
            yield f"{robot.name!r} is at {depot.name!r} until {at(step.finish)}, but that closes at {at(depot.closes)}"

    def check_whole(self, outcome: Outcome, at: At) -> Iterator[str]:
        for journey, along in cargoes(outcome):
            robot, given = journey.state.robot, journey.state.cargo.amounts
            for step, cargo in zip([None, *journey.steps], along):
                where = _where(step)
                for kind, amount in cargo.amounts.items():
                    if is_late(amount, max(robot.room_for(kind), given.get(kind, 0))):
                        beyond = f"beyond its `capacity` of {robot.room_for(kind):.10g}"
                        yield f"{robot.name!r} has {amount:.10g} {kind} on board {where}, {beyond}"
                for kind, amount in (cargo.stock or {}).items():
                    if is_late(-amount, 0) and step and step.task and kind in by_kind(step.task.delivery):
                        yield f"{robot.name!r} has loaded {-amount:.10g} {kind} too few for task {step.task.name!r}"

    def hurdles(self, task: TaskFields, trips: RoundTrips) -> Iterator[Hurdle]:
        for kind, amount in task.goods.items():
            robots = {state.robot.name: state.robot for state in trips.fleet.states}
            if fewest_carriers((robot.room_for(kind) for robot in robots.values()), amount) is None:
                yield f"carry its {amount:g} {kind}, even in a team", np.zeros(len(trips.fleet.states), bool)


def _where(step: Step | None) -> str:
    stop = step and (step.task or step.station)
    return f"after {stop.name!r}" if stop else "at its end" if step else "at its start"


def _unknown_kind(kind: str, known: Collection[str]) -> str:
    if not known:
        return "no robot has a `capacity`, so none can carry this"
    if GOODS in (kind, *known):
        named = min({kind, *known} - {GOODS})
        return f"some amounts are plain numbers, and others are of kinds such as {named!r}; name the kind in all"
    return f"{unknown('kind of goods', kind, known)} No robot has a `capacity` for it"
