"""What a log says has happened."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, ValidationInfo, model_validator

from muster.files.schema import Invalid, Many, Name, NonNegative, Note, OneOrMany, Schema, unstated
from muster.problems.scenario import Reading
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.fields import NAME, Position
from muster.problems.schedule.rules.loads import Amount
from muster.problems.units import Units

MAX_EVENTS = 1_000_000

# In the order in which those of one moment happen.
Kind = Literal["added", "finished", "abandoned", "cancelled", "back", "started", "at", "out"]
KINDS: tuple[str, ...] = get_args(Kind)
SUBJECTS = ("task", "break", "charge", "depot")
# What each kind may state. Of the first group it has to state one.
FIELDS = {
    "started": (SUBJECTS, ("robot", "robots", "until")),
    "finished": (SUBJECTS, ("robot", "robots")),
    "abandoned": (("task",), ("robot", "robots")),
    "cancelled": (("task",), ()),
    "added": (("task",), ()),
    "at": (("robot",), ("position", "charge", "stock", "travelled", "used")),
    "out": (("robot",), ("until",)),
    "back": (("robot",), ()),
}


def _folded(given: Any) -> Any:
    return given.strip().casefold() if isinstance(given, str) else given


def _is_stated(value: object) -> bool:
    return value is not None and value is not False and value != ()


def _as_task(given: Any, info: ValidationInfo) -> Any:
    if isinstance(given, dict):
        return ScheduleTask.model_validate(given, context=info.context)
    return given if isinstance(given, ScheduleTask) else NAME.validate_python(str(given).strip())


@dataclass(frozen=True)
class Source:
    """Where an event was written. That makes no difference to equality."""

    place: str = field(default="", compare=False)


class Event(Schema):
    """In a file, `break_` is `break`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    time: NonNegative
    event: Annotated[Kind, BeforeValidator(_folded)]
    task: Annotated[str | ScheduleTask, BeforeValidator(_as_task)] | None = unstated(None)
    robot: Name | None = unstated(None)
    robots: Annotated[Many[Name], OneOrMany] = unstated((), description="The default is the planned team.")
    until: NonNegative | None = unstated(None, description="When the work, or the outage, is expected to end.")
    position: Position | None = unstated(None)
    break_: Name | None = unstated(None, alias="break")
    charge: NonNegative | Name | None = unstated(None, description="What is left in a battery, or a charger.")
    depot: Name | None = unstated(None)
    stock: Amount = unstated(None, description="What the robot has on board for deliveries.")
    note: Note = unstated("")
    inferred: bool = unstated(False, description="Nobody reported it. Muster took it from a plan.")
    travelled: NonNegative | None = unstated(None, description="By the robot, in all.")
    used: bool = unstated(False, description="The robot has worked.")
    _source: Source = Source()

    @model_validator(mode="after")
    def _check_fields(self, info: ValidationInfo) -> Self:
        needed, optional = FIELDS[self.event]
        given = [name.rstrip("_") for name in self.model_fields_set if _is_stated(getattr(self, name))]
        if strays := sorted(set(given) - {"time", "event", "note", "inferred", *needed, *optional}):
            raise Invalid(f"`{self.event}` has no `{strays[0]}`; it takes {', '.join((*needed, *optional))}", strays[0])
        if len(set(given) & set(needed)) != 1:
            raise Invalid(f"`{self.event}` has to name one {' or '.join(needed)}")
        if (self.event == "added") != isinstance(self.task, ScheduleTask):
            whole = "`added` takes a whole task, with its fields. With a log in a sheet, add the task to the scenario"
            raise Invalid(whole if self.event == "added" else f"`{self.event}` takes the name of a task", "task")
        if self.event in ("started", "finished") and self.task is None and len(self.team) != 1:
            raise Invalid("name the one `robot` that this is about", "robot")
        if len(set(self.team)) < len(self.team):
            raise Invalid(f"found {', '.join(self.team)}; name each robot once", "robots")
        if self.until is not None and self.until < self.time:
            at = Reading.of(info).units.exactly_at
            raise Invalid(f"found {at(self.until)}, which is before the event's `time`, {at(self.time)}", "until")
        return self

    @property
    def task_name(self) -> str | None:
        return self.task.name if isinstance(self.task, ScheduleTask) else self.task

    @property
    def subject(self) -> tuple[str, str] | None:
        """The break or the call that it is about, as the `key` of a route's entry."""
        if self.event in ("started", "finished") and self.task is None:
            names = {"break": self.break_, "charge": self.charge, "depot": self.depot}
            return next(
                (sort, name if isinstance(name, str) else f"{name:g}")
                for sort, name in names.items()
                if name is not None
            )
        return None

    @property
    def team(self) -> tuple[str, ...]:
        """The robots that it names."""
        return (*self.robots, *([self.robot] if self.robot and self.robot not in self.robots else []))

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for an event and its repeat, even if one of them has been given its planned team."""
        subject = self.task_name or (self.team, self.subject, self.position, self.charge)
        return self.time, self.event, subject, self.until

    def describe(self, units: Units) -> str:
        subject = repr(self.subject[1] if self.subject else self.task_name or self.robot)
        team = f" by {', '.join(self.team)}" if self.team and self.event in ("started", "finished") else ""
        place = self._source.place or ("taken from the plan" if self.inferred else "")
        return f"{subject} {self.event}{team} at {units.exactly_at(self.time)}" + (f" ({place})" if place else "")


def in_order(events: Iterable[Event]) -> list[Event]:
    """Of one moment, ends come before starts, unless a task begins and ends then, or its robot goes out then."""
    events = list(events)

    def about(event: Event) -> str:
        return event.task_name or f"{event.team} {event.subject}"

    starts = {(event.time, about(event)) for event in events if event.event == "started"}
    instants = starts & {(event.time, about(event)) for event in events if event.event == "finished"}
    starters = {(event.time, robot) for event in events if event.event == "started" for robot in event.team or [None]}

    firsts = {key: number for number, key in enumerate(dict.fromkeys((each.time, about(each)) for each in events))}

    def rank(event: Event) -> tuple[float, float, int, bool]:
        if event.event == "out" and starters.isdisjoint([(event.time, event.robot), (event.time, None)]):
            return event.time, KINDS.index("started") - 0.75, 0, False
        if event.event in ("started", "finished") and (event.time, about(event)) in instants:
            place = firsts[event.time, about(event)]
            return event.time, KINDS.index("started") - 0.5, place, event.event == "finished"
        return event.time, KINDS.index(event.event), 0, False

    return sorted(events, key=rank)
