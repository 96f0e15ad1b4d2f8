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
    """What a real robot says of itself."""

    connection: str = Field(description="One of online, offline, broken, silent, hibernating and unheard.")
    mode: str | None = Field(description="Its `operatingMode`.")
    is_paused: bool
    errors: tuple[str, ...]


class RobotView(Schema):
    position: Position
    charge: float | None = Field(description="Null without a battery.")
    goods: tuple[str, ...] = Field(description="The pickups that are on board.")
    status: Status
    task: str | None = unstated(None, description="The one that it is working on.")
    condition: Condition | None = unstated(None, description="With a broker.")


class Alert(Schema):
    """Something that a person should look at. It stays for as long as its cause does."""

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
    ]
    subject: str = Field(description="The name of a robot, a task, a charger or a resource; or `clock`.")
    message: str


class FleetStatus(NamedTuple):
    """What a link to real robots knows, and no event says."""

    conditions: Mapping[str, Condition] = {}
    alerts: tuple[Alert, ...] = ()
    withheld: Mapping[str, str] = {}  # the tasks that no robot is to be sent to for now, with the reasons


@dataclass(frozen=True)
class Snapshot:
    time: float
    robots: Mapping[str, RobotView]
    next: Mapping[str, Stop | None]
    routes: Mapping[str, Route]  # what each robot is expected to do for the rest of the day
    open: frozenset[str]  # the tasks that have not begun
    unassigned: Mapping[str, str]
    alerts: tuple[Alert, ...]

    def __post_init__(self) -> None:
        for name in ("robots", "next", "routes", "unassigned"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    @cached_property
    def teams(self) -> Mapping[str, list[str]]:
        return self.as_a_plan().teams()

    def as_a_plan(self) -> SchedulePlan:
        return SchedulePlan.model_construct(routes=dict(self.routes))

    def as_an_answer(self) -> dict[str, Any]:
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
