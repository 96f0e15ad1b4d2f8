"""What a log says has happened."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, PrivateAttr, ValidationInfo, model_validator

from muster.files.errors import brief
from muster.files.schema import Invalid, Many, Name, NonNegative, Note, OneOrMany, Schema, unstated
from muster.problems.scenario import Reading
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import NAME, Position
from muster.problems.schedule.lanes.layout import lane_name
from muster.problems.schedule.rules.loads import Amount
from muster.problems.units import Units

MAX_EVENTS = 1_000_000

# In the order in which those of one moment happen.
Kind = Literal["undo", "clock", "added", "edited", "finished", "abandoned", "cancelled", "back", "started", "at", "out"]
KINDS: tuple[str, ...] = get_args(Kind)
CORRECTIONS = ("undo", "clock")  # they say which other events count
SUBJECTS = ("task", "break", "charge", "depot")
EQUIPMENT = ("charger", "resource", "lane")
# What each kind may state. Of the first group it has to state one.
FIELDS = {
    "started": (SUBJECTS, ("robot", "robots", "until")),
    "finished": (SUBJECTS, ("robot", "robots")),
    "abandoned": (("task",), ("robot", "robots", "until")),
    "cancelled": (("task",), ("goods",)),
    "added": (("task", "robot"), ()),
    "edited": (("task",), ("changes",)),
    "at": (("robot",), ("position", "toward", "charge", "stock", "goods", "travelled", "used")),
    "out": (("robot", *EQUIPMENT), ("until",)),
    "back": (("robot", *EQUIPMENT), ()),
    "undo": (("of",), ()),
    "clock": (("time",), ("until",)),
}
OF_ANY_KIND = frozenset({"time", "event", "id", "note", "inferred", "played", "planned", "heard", "turn", "era"})
# The fields of a task that `edited` can change. The others tie it to other tasks, or to goods.
EDITABLE = (
    *("position", "end", "duration", "durations", "release", "latest_start", "deadline", "due", "windows"),
    *("prize", "weight", "robots", "start", "allowed", "barred", "needs", "team_size", "uses", "note", "action"),
)


def _folded(given: Any) -> Any:
    return given.strip().casefold() if isinstance(given, str) else given


def _as_ends(given: Any) -> Any:
    if isinstance(given, dict) and given.keys() == {"from", "to"}:
        return given["from"], given["to"]
    ends = given.split("|") if isinstance(given, str) else given
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise Invalid(f"found {brief(given)}; expected the two nodes of a lane, as in [a, b] or a|b")
    return ends


def _is_stated(name: str, value: object) -> bool:
    """An empty list of goods says that there are none."""
    return value is not None and value is not False and (value != () or name == "goods")


def _whole_or_named(entry: type[Schema]) -> BeforeValidator:
    def read(given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, dict):
            return entry.model_validate(given, context=info.context)
        return given if isinstance(given, entry) else NAME.validate_python(str(given).strip())

    return BeforeValidator(read)


@dataclass(frozen=True)
class Source:
    """Where an event was written. That makes no difference to equality."""

    place: str = field(default="", compare=False)


class Event(Schema):
    """In a file, `break_` is `break`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    time: NonNegative
    event: Annotated[Kind, BeforeValidator(_folded)]
    id: Name | None = unstated(None, description="The sender's own name for the event.")
    of: Name | None = unstated(None, description="The `id` of the event that never happened.")
    task: Annotated[str | ScheduleTask, _whole_or_named(ScheduleTask)] | None = unstated(None)
    robot: Annotated[str | ScheduleRobot, _whole_or_named(ScheduleRobot)] | None = unstated(None)
    robots: Annotated[Many[Name], OneOrMany] = unstated((), description="The default is the planned team.")
    until: NonNegative | None = unstated(None, description="When the work, or the outage, is expected to end.")
    position: Position | None = unstated(None)
    toward: Name | None = unstated(None, description="The node that it has set off toward from its `position`.")
    break_: Name | None = unstated(None, alias="break")
    charge: NonNegative | Name | None = unstated(None, description="What is left in a battery, or a charger.")
    depot: Name | None = unstated(None)
    charger: Name | None = unstated(None)
    resource: Name | None = unstated(None)
    lane: Annotated[tuple[Name, Name], BeforeValidator(_as_ends)] | None = unstated(None, description="Its two nodes.")
    stock: Amount = unstated(None, description="What the robot has on board for deliveries.")
    goods: Annotated[Many[Name], OneOrMany] | None = unstated(None, description="The pickups that are on board.")
    changes: dict[str, Any] | None = unstated(None, description="The task's new fields. Null clears one.")
    note: Note = unstated("")
    # Muster writes the rest.
    inferred: bool = unstated(False, description="Nobody reported it. Muster took it from what the robots were told.")
    played: bool = unstated(False, description="It comes from a plan that was played in place of a log.")
    planned: Many[Name] = unstated((), description="Members whom the event does not name.")
    heard: NonNegative | None = unstated(None, description="When the dispatcher accepted it.")
    turn: int = unstated(0, ge=0, description="Among the events of one moment that overrule each other.")
    era: int = Field(default=0, exclude=True, description="How often the clock had been corrected when it came.")
    travelled: NonNegative | None = unstated(None, description="By the robot, in all.")
    used: bool = unstated(False, description="The robot has worked.")
    _source: Source = PrivateAttr(default_factory=Source)

    @model_validator(mode="after")
    def _check_fields(self, info: ValidationInfo) -> Self:
        needed, optional = FIELDS[self.event]
        given = {name.rstrip("_") for name in self.model_fields_set if _is_stated(name, getattr(self, name))}
        if strays := sorted(given.difference(OF_ANY_KIND, needed, optional)):
            raise Invalid(f"`{self.event}` has no `{strays[0]}`; it takes {', '.join((*needed, *optional))}", strays[0])
        if len(given.intersection(needed)) != 1:
            raise Invalid(f"`{self.event}` has to name one {' or '.join(needed)}")
        self._check_subject()
        if self.until is not None and self.until < self.time:
            at = Reading.of(info).units.exactly_at
            raise Invalid(f"found {at(self.until)}, which is before the event's `time`, {at(self.time)}", "until")
        return self

    def _check_subject(self) -> None:
        for what, given in (("task", self.task), ("robot", self.robot)):
            if given is not None and self.event == "added" and isinstance(given, str):
                advice = f"With a log in a sheet, add the {what} to the scenario"
                raise Invalid(f"`added` takes a whole {what}, with its fields. {advice}", what)
            if given is not None and self.event != "added" and not isinstance(given, str):
                raise Invalid(f"`{self.event}` takes the name of a {what}", what)
        if self.event in ("started", "finished") and self.task is None and len(self.team) != 1:
            raise Invalid("name the one `robot` that this is about", "robot")
        if len(set(self.robots)) < len(self.robots):
            raise Invalid(f"found {', '.join(self.robots)}; name each robot once", "robots")
        if self.event == "edited" and not self.changes:
            raise Invalid(f"`edited` has to give a new value to one of {', '.join(EDITABLE)}")
        for name in (name for name in self.changes or () if name not in EDITABLE):
            raise Invalid(f"`{name}` cannot be edited, only {', '.join(EDITABLE)}; cancel the task, and add another")

    @property
    def task_name(self) -> str | None:
        return self.task.name if isinstance(self.task, ScheduleTask) else self.task

    @property
    def robot_name(self) -> str | None:
        return self.robot.name if isinstance(self.robot, ScheduleRobot) else self.robot

    @property
    def subject(self) -> tuple[str, str] | None:
        """The break or the call that it is about, as the `key` of a route's entry."""
        if self.task is not None or self.event not in ("started", "finished"):
            return None
        if self.charge is not None:
            return "charge", self.charge if isinstance(self.charge, str) else f"{self.charge:g}"
        return ("break", self.break_) if self.break_ else ("depot", str(self.depot))

    @property
    def equipment(self) -> tuple[str, str] | None:
        """The charger, the resource or the lane that is out of service, or back."""
        if self.lane:
            return "lane", lane_name(*self.lane)
        return ("charger", self.charger) if self.charger else ("resource", self.resource) if self.resource else None

    @property
    def team(self) -> tuple[str, ...]:
        """The robots that it names."""
        is_new = isinstance(self.robot, str) and self.robot not in self.robots
        return (*self.robots, str(self.robot)) if is_new else tuple(self.robots)

    @property
    def crew(self) -> tuple[str, ...]:
        """Its `team`, with the members that were planned."""
        return tuple(dict.fromkeys((*self.team, *self.planned))) if self.planned else self.team

    @property
    def about(self) -> str:
        """Equal for the events of one task, one break or call of a robot, one robot, or one piece of equipment."""
        return self.task_name or f"{self.team or self.robot_name} {self.subject or self.equipment or self.of}"

    @property
    def entry_as_text(self) -> str:
        """The task or the robot that it adds. It is the same after it has been saved and read again."""
        entry = self.task or self.robot
        return entry.model_dump_json() if isinstance(entry, Schema) else ""

    @property
    def content(self) -> str:
        """All that it says, but for its time."""
        values = self.until, self.position, self.charge, self.stock, self.goods, self.changes, self.entry_as_text
        return f"{self.event} {self.about} {sorted(self.team)} {values}{self.toward or ''}"

    @property
    def key(self) -> tuple[float, int, str, str]:
        """Equal for an event and its repeat."""
        return self.time, self.turn, self.content, self.id or ""

    def describe(self, units: Units) -> str:
        named = self.subject or self.equipment
        subject = repr(named[1] if named else self.task_name or self.robot_name or self.of or "the clock")
        team = f" by {', '.join(self.crew)}" if self.crew and self.event in ("started", "finished") else ""
        place = self._source.place or ("taken from the plan" if self.inferred else "")
        place = place or (f"id {self.id}" if self.id else "")
        verb = "undone" if self.event == "undo" else "seen" if self.event == "at" else self.event
        return f"{subject} {verb}{team} at {units.exactly_at(self.time)}" + (f" ({place})" if place else "")


def inferred(time: float, event: str, **fields: object) -> Event:
    return Event.model_validate({"time": time, "event": event, "inferred": True, **fields})


def in_order(events: Iterable[Event]) -> list[Event]:
    """Of one moment, ends come before starts, unless a task begins and ends then, or its robot goes out then."""
    events = list(events)
    if len(events) < 2:
        return events
    starts = {(event.time, event.about) for event in events if event.event == "started"}
    instants = starts & {(event.time, event.about) for event in events if event.event == "finished"}
    starters = {(event.time, robot) for event in events if event.event == "started" for robot in event.team or [None]}
    outs = {(event.time, event.robot_name) for event in events if event.event == "out"}
    firsts = {key: number for number, key in enumerate(dict.fromkeys((each.time, each.about) for each in events))}
    of_a_start = KINDS.index("started")

    def rank(event: Event) -> tuple[float, int, bool]:
        is_stopping = event.event in ("at", "out") and (event.time, event.robot_name) in outs
        if is_stopping and starters.isdisjoint([(event.time, event.robot), (event.time, None)]):
            return of_a_start - 0.75, 0, event.event == "out"
        if event.event in ("started", "finished") and (event.time, event.about) in instants:
            return of_a_start - 0.5, firsts[event.time, event.about], event.event == "finished"
        return KINDS.index(event.event), 0, False

    return sorted(events, key=lambda event: (event.time, event.turn, rank(event)))


def with_its_turn(event: Event, earlier: Iterable[Event], is_the_newest: bool) -> Event:
    """Takes the events of its moment, in the order in which they came. A later turn overrules an earlier one.

    An `out` that comes again after its `back` is no repeat, nor is a call that begins again after its end. An event
    that `is_the_newest` overrules any that differs.
    """
    kinds = (
        ("out", "back")
        if event.event in ("out", "back")
        else ("started", "finished")
        if event.subject
        else (event.event,)
    )
    rivals = [each for each in earlier if each.event in kinds and each.about == event.about]
    if not rivals or event.turn:
        return event
    last = max(reversed(rivals), key=lambda each: each.turn)
    if last.content == event.content:
        return event.model_copy(update={"turn": last.turn})
    comes_again = last.event != event.event and (last.turn > 0 or any(each.event == event.event for each in rivals))
    overrules = is_the_newest and set(last.team) == set(event.team) and event.event != "finished"
    return event.model_copy(update={"turn": last.turn + (comes_again or overrules)})
