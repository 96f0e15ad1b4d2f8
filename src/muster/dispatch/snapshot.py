"""The day as the dispatcher believes it to be after one line. Nothing in it ever changes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from pydantic import Field

from muster.files.schema import Schema, unstated
from muster.problems.schedule.day.movement import Mover
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.fields import Position
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.visits import Route

Status = Literal["idle", "moving", "waiting", "working", "charging", "loading", "resting", "out", "off"]


class Condition(Schema):
    """What a real robot reports about itself over VDA 5050."""

    connection: str = Field(
        description="The state of the robot's connection, which is `online`, `offline`, `broken`, `hibernating`, "
        "`silent` or `unheard`. A `silent` robot has sent no state for too long, and an `unheard` one "
        "has yet to send one."
    )
    mode: str | None = Field(
        description="The `operatingMode` that the robot reports, or null until it has sent a state."
    )
    is_paused: bool = Field(description="Whether the robot is paused. A paused robot keeps its nodes and its work.")
    errors: tuple[str, ...] = Field(
        description="The last five errors in the robot's state, in words. A violated protective field is listed too."
    )


class RobotView(Schema):
    """The state of one robot, as the dispatcher believes it to be."""

    position: Position = Field(description="Where the robot is believed to be, by its readings and its orders.")
    charge: float | None = Field(
        description="The charge that is believed to be in its battery, or null if it has no battery."
    )
    goods: tuple[str, ...] = Field(description="The names of the pickups whose goods are on board.")
    status: Status = Field(
        description="What the robot is doing. It is `waiting` at a stop that has not begun, `loading` at a depot, "
        "and `resting` on a break. It is `out` while it is out of service, and `off` before its shift "
        "or once its day is over."
    )
    task: str | None = unstated(None, description="The task that the robot is working on, if there is one.")
    condition: Condition | None = unstated(
        None,
        description="What the real robot reports about itself. It is there only when the service drives robots "
        "through a broker.",
    )


class Alert(Schema):
    """Something that a person should look at, which stays in the answers for as long as its cause does."""

    kind: Literal[
        "clock",
        "waiting",
        "unreported",
        "overdue",
        "out",
        "goods",
        "flat",
        "reserve",
        "drain",
        "roads",
        "traffic",
        "broker",
        "robot",
        "failed",
    ] = Field(
        description="What sort of trouble it is. `overdue` means that a task or a charge should have ended long "
        "ago, and nobody has said so. `unreported` means that later reports show a task to be done, "
        "but its end was never reported. `waiting` means that an event cannot be true yet, and waits "
        "for its cause. `out` means that a robot, a charger, a resource or a lane is out of service. "
        "`goods` means that goods have nowhere to go, are on a robot that is out, or are on no robot. "
        "`drain` means that a battery drains much faster than stated, `reserve` that it is in its "
        "reserve, and `flat` that the robot cannot reach a charger. `traffic` means that a robot on a "
        "layout is held up by something that is out, or has no way to its stop. `roads` means that "
        "the routing server does not answer, so some ways are guessed. With real robots, `broker` and "
        "`robot` mean that the broker or a robot has some trouble, and `failed` that a task waits for "
        "a person. `clock` means that the clock was corrected, and only that line's answer has it."
    )
    subject: str = Field(
        description="What the alert is about. This is mostly the name of a robot, a task, a charger or a "
        "resource, and otherwise a word such as `clock` or `broker`."
    )
    message: str = Field(description="What has happened, in words for a person, and often what to do about it.")


class FleetStatus(NamedTuple):
    """What a link to real robots knows beyond the events that it reports."""

    conditions: Mapping[str, Condition] = {}
    alerts: tuple[Alert, ...] = ()
    withheld: Mapping[str, str] = {}  # the tasks that no robot is to be sent to for now, with the reasons


@dataclass(frozen=True)
class Snapshot:
    """A live day as the dispatcher believes it to be after one line. A snapshot never changes.

    Attributes:
        time: The time of that line, in the scenario's unit.
        robots: Each robot's believed position, charge, goods and status.
        next: For each robot, the stop to head for once it is free, or None if it should stay.
        routes: What each robot is expected to do for the rest of the day.
        open: The names of the tasks that have not begun.
        unassigned: The tasks that are left out, each with the reason.
        alerts: What a person should look at.
    """

    time: float
    robots: Mapping[str, RobotView]
    next: Mapping[str, Stop | None]
    routes: Mapping[str, Route]
    open: frozenset[str]
    unassigned: Mapping[str, str]
    alerts: tuple[Alert, ...]

    def __post_init__(self) -> None:
        for name in ("robots", "next", "routes", "unassigned"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    @cached_property
    def teams(self) -> Mapping[str, list[str]]:
        """The robots that are to do each task in `routes`."""
        return self.as_a_plan().teams()

    def as_a_plan(self) -> SchedulePlan:
        """Returns a plan that has the `routes`, and no metrics."""
        return SchedulePlan.model_construct(routes=dict(self.routes))

    def as_an_answer(self) -> dict[str, Any]:
        """Returns `time`, `next`, `unassigned`, `robots` and `alerts` as plain data, in the form of an answer."""
        return {
            "time": self.time,
            "next": {name: stop and stop.model_dump(mode="json") for name, stop in self.next.items()},
            "unassigned": dict(self.unassigned),
            "robots": {name: view.model_dump(mode="json") for name, view in self.robots.items()},
            "alerts": [alert.model_dump() for alert in self.alerts],
        }


def views_of(day: DayState, now: float, conditions: Mapping[str, Condition] = {}) -> dict[str, RobotView]:
    views = {}
    for name, track in day.tracks.items():
        if robot := track.robot:
            views[name] = RobotView.model_construct(
                position=day.atlas.position_of(robot, track.place),
                charge=day.charge_at(track, now) if robot.battery else None,
                goods=tuple(sorted(track.cargo.picked)),
                status=_status(day, name, now),
                task=track.work.cause.task_name if track.work else None,
                condition=conditions.get(name),
            )
    return views


def _status(day: DayState, name: str, now: float) -> Status:
    track, mover = day.tracks[name], Mover(day, name)
    if track.back_at > now:
        return "out"
    if track.work:
        return "working"
    if track.call:
        return "loading" if track.call.cause.depot else "charging"
    if any(each.start <= now < each.until for each in track.breaks.values()):
        return "resting"
    heading = mover.heading() if mover.order.time < now else None
    if heading and heading.leaves < now and (track.since > now or not day.is_near(track, track.place, heading.goal)):
        return "moving"
    if now < mover.robot.available_from or mover.robot.is_retired_at(now):
        return "off"
    is_expected = heading and mover.order.next and mover.order.next.key[0] not in ("home", "park")
    return "waiting" if is_expected and heading and day.is_near(track, track.place, heading.goal) else "idle"
