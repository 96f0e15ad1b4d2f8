"""The events of a log, which say what has really happened, and the order in which they count."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, PrivateAttr, ValidationInfo, model_validator

from muster.files.errors import brief
from muster.files.schema import Invalid, Many, Name, NonNegative, Note, OneOrMany, Schema, unstated
from muster.problems.scenario import ValidationContext
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import NAME, Position
from muster.problems.schedule.lanes.layout import lane_name
from muster.problems.schedule.rules.loads import Amount
from muster.problems.units import Units

MAX_EVENTS = 1_000_000

# The kinds are listed in the order in which the events of one moment happen.
Kind = Literal["undo", "clock", "added", "edited", "finished", "abandoned", "cancelled", "back", "started", "at", "out"]
KINDS: tuple[str, ...] = get_args(Kind)
CORRECTIONS = ("undo", "clock")  # the kinds that decide which other events count
SUBJECTS = ("task", "break", "charge", "depot")
EQUIPMENT = ("charger", "resource", "lane")
# These are the fields of each kind: a group of which it states exactly one, and a group of optional ones.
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
# The manual's reference of events is generated from these sentences for users.
MEANINGS: Mapping[str, str] = {
    "started": (
        "Work on the `task` has begun, and goes on until the log says `finished`. `robots` defaults to the planned "
        "team, and each member may report its own start. `until` is when the work is expected to finish; send the "
        "event again to correct that. In place of a task, the event may name one `robot` and its `break`, its charger "
        "under `charge`, or its `depot`."
    ),
    "finished": (
        "The `task` is done, by the planned team unless you name its `robots`. If no start was reported, it took its "
        "`duration`, or as much of it as its team was free. A delivery implies its pickup. In place of a task, the "
        "event may name one `robot` and its `break`, its charger under `charge`, or its `depot`."
    ),
    "abandoned": (
        "The `task` was broken off, or nobody was home. Its team is free, and it has to be done anew. If you give "
        "`until`, it is not tried again before then."
    ),
    "cancelled": (
        "The `task` is no longer wanted, and costs nothing. Tasks that come `after` it no longer wait for it. If it "
        "was a delivery whose goods have been picked up, they stay on board until another task `delivers` them."
    ),
    "added": (
        "A new task or robot has come in. Give the whole of it, with its fields, under `task` or `robot`. If your log "
        "is a sheet, add it to the scenario instead."
    ),
    "edited": (
        "The `task` has changed. Give the new fields beside it or under `changes`: its `position`, `end`, `duration`, "
        "window, `due`, `prize`, `needs`, `action` or pin, for example. A new `note` has to stand under `changes`. "
        "Goods on board go with the task."
    ),
    "at": (
        "The `robot` reports how things stand, and any of the other fields may be left out. `position` is where it "
        "really is, which on a matrix is a label. `charge` is what is left in its battery, as a number or as in `40%`. "
        "`stock` is what it has on board for deliveries, and `goods` names the pickups whose goods it really has. On a "
        "layout, `toward` is the node that it has set off for."
    ),
    "out": (
        "A `robot`, a `charger`, a `resource` or a `lane` is out of service until it is `back`, or until the time that "
        "you give as `until`. A robot stops where it is, and its task is abandoned."
    ),
    "back": "The `robot`, `charger`, `resource` or `lane` that was `out` is in service again.",
    "undo": "The event whose `id` you give under `of` never happened. An `undo` may itself be undone.",
    "clock": (
        "The dispatcher writes this event itself when its clock is corrected. With `until`, the clock was set back "
        "from then to `time`, and the events that it had heard of after `time` are void. Without `until`, setting it "
        "back was the mistake, and those events count again."
    ),
}
COMMON_FIELDS = frozenset({"time", "event", "id", "note", "inferred", "played", "planned", "heard", "turn", "era"})
# These are the fields of a task that `edited` can change. The others tie it to other tasks, or to goods.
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
    """Whether a field has a value. An empty list of `goods` counts, since it says that none are on board."""
    return value is not None and value is not False and (value != () or name == "goods")


def _whole_or_named(entry: type[Schema]) -> BeforeValidator:
    def read(given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, dict):
            return entry.model_validate(given, context=info.context)
        return given if isinstance(given, entry) else NAME.validate_python(str(given).strip())

    return BeforeValidator(read)


@dataclass(frozen=True)
class Source:
    """Where an event was written. It makes no difference to equality."""

    place: str = field(default="", compare=False)


class Event(Schema):
    """One thing that has really happened during the day, as a log or a robot reports it.

    The field `break_` is called `break` in a file.
    """

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    time: NonNegative = Field(description="When it happened, as a clock time or a number in the scenario's units.")
    event: Annotated[Kind, BeforeValidator(_folded)] = Field(
        description="The kind of event, which decides the other fields that it takes."
    )
    id: Name | None = unstated(
        None, description="A name of your own choosing for the event, by which an `undo` can refer to it."
    )
    of: Name | None = unstated(None, description="For `undo`, this is the `id` of the event that never happened.")
    task: Annotated[str | ScheduleTask, _whole_or_named(ScheduleTask)] | None = unstated(
        None, description="The name of the task. For `added`, it is the whole task with its fields."
    )
    robot: Annotated[str | ScheduleRobot, _whole_or_named(ScheduleRobot)] | None = unstated(
        None, description="The name of the robot. For `added`, it is the whole robot with its fields."
    )
    robots: Annotated[Many[Name], OneOrMany] = unstated(
        (), description="The team that does the task, separated by `|` in a sheet. The default is the planned team."
    )
    until: NonNegative | None = unstated(
        None,
        description="For `started` and `out`, this is when the work or the outage is expected to end. For "
        "`abandoned`, it is the time before which the task is not tried again.",
    )
    position: Position | None = unstated(
        None,
        description="Where the robot really is. If it travels by a matrix, this is a label, and on a layout it is a "
        "node.",
    )
    toward: Name | None = unstated(
        None, description="On a layout, this is the node that the robot has set off for from its `position`."
    )
    break_: Name | None = unstated(
        None, alias="break", description="The name of the break that the robot has started or finished."
    )
    charge: NonNegative | Name | None = unstated(
        None,
        description="For `at`, this is what is left in the battery, as a number or as in `40%`. For `started` and "
        "`finished`, it is the name of the charger.",
    )
    depot: Name | None = unstated(
        None, description="The name of the depot at which the robot has started or finished loading."
    )
    charger: Name | None = unstated(None, description="The name of the charger that is `out` or `back`.")
    resource: Name | None = unstated(None, description="The name of the resource that is `out` or `back`.")
    lane: Annotated[tuple[Name, Name], BeforeValidator(_as_ends)] | None = unstated(
        None, description="The lane that is `out` or `back`, given by its two nodes, as in `[a, b]` or `a|b`."
    )
    stock: Amount = unstated(None, description="What the robot has on board for deliveries.")
    goods: Annotated[Many[Name], OneOrMany] | None = unstated(
        None,
        description="The names of the pickups whose goods the robot really has on board. An empty list, or `none` in "
        "a sheet, says that it has none.",
    )
    changes: dict[str, Any] | None = unstated(
        None,
        description="For `edited`, these are the task's new fields, and `null` clears one. Except for `note`, they "
        "may also stand beside `task`.",
    )
    note: Note = unstated("", description="Any text for people. It has no effect on the plan.")
    # Muster itself writes the fields from here on.
    inferred: bool = unstated(
        False,
        description="Muster sets this on an event that nobody reported, and that it took from what the robots were "
        "told. Such an event gives way to what you report.",
    )
    played: bool = unstated(
        False, description="Muster sets this on an event that comes from a plan which was played in place of a log."
    )
    planned: Many[Name] = unstated(
        (), description="Muster fills in the members of the planned team here, if the event does not name them all."
    )
    heard: NonNegative | None = unstated(
        None, description="The dispatcher writes here the time at which it accepted the event."
    )
    turn: int = unstated(
        0,
        ge=0,
        description="Muster numbers the events of one moment that contradict each other. A later turn overrules an "
        "earlier one.",
    )
    era: int = Field(
        default=0,
        exclude=True,
        description="Muster counts here how often the clock had been corrected when the event came. It is not saved.",
    )
    travelled: NonNegative | None = unstated(
        None,
        description="Muster writes here the total distance that the robot has travelled, where its positions do not "
        "show that.",
    )
    used: bool = unstated(
        False, description="Muster sets this if the robot has already worked, where no other event shows that."
    )
    _source: Source = PrivateAttr(default_factory=Source)

    @model_validator(mode="after")
    def _check_fields(self, info: ValidationInfo) -> Self:
        needed, optional = FIELDS[self.event]
        given = {name.rstrip("_") for name in self.model_fields_set if _is_stated(name, getattr(self, name))}
        if strays := sorted(given.difference(COMMON_FIELDS, needed, optional)):
            raise Invalid(f"`{self.event}` has no `{strays[0]}`; it takes {', '.join((*needed, *optional))}", strays[0])
        if len(given.intersection(needed)) != 1:
            raise Invalid(f"`{self.event}` has to name one {' or '.join(needed)}")
        self._check_subject()
        if self.until is not None and self.until < self.time:
            at = ValidationContext.of(info).units.exactly_at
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
        """The name of the task that the event is about, also if it adds a whole one, or None."""
        return self.task.name if isinstance(self.task, ScheduleTask) else self.task

    @property
    def robot_name(self) -> str | None:
        """The name of the event's `robot`, also if it adds a whole one, or None."""
        return self.robot.name if isinstance(self.robot, ScheduleRobot) else self.robot

    @property
    def subject(self) -> tuple[str, str] | None:
        """The break or the call that is started or finished, such as `("charge", "bay")`, or None.

        It equals the `key` of that entry in a route.
        """
        if self.task is not None or self.event not in ("started", "finished"):
            return None
        if self.charge is not None:
            return "charge", self.charge if isinstance(self.charge, str) else f"{self.charge:g}"
        return ("break", self.break_) if self.break_ else ("depot", str(self.depot))

    @property
    def equipment(self) -> tuple[str, str] | None:
        """The charger, the resource or the lane that is out or back, such as `("charger", "bay")`, or None."""
        if self.lane:
            return "lane", lane_name(*self.lane)
        return ("charger", self.charger) if self.charger else ("resource", self.resource) if self.resource else None

    @property
    def team(self) -> tuple[str, ...]:
        """The robots that the event names, under `robots` or `robot`."""
        is_new = isinstance(self.robot, str) and self.robot not in self.robots
        return (*self.robots, str(self.robot)) if is_new else tuple(self.robots)

    @property
    def crew(self) -> tuple[str, ...]:
        """The event's `team`, together with the members that were `planned`."""
        return tuple(dict.fromkeys((*self.team, *self.planned))) if self.planned else self.team

    @property
    def about(self) -> str:
        """A text that is equal for all events about one task, robot, piece of equipment, or break or call."""
        return self.task_name or f"{self.team or self.robot_name} {self.subject or self.equipment or self.of}"

    @property
    def entry_as_text(self) -> str:
        """The added task or robot as JSON, or an empty text. It is the same after saving and reading again."""
        entry = self.task or self.robot
        return entry.model_dump_json() if isinstance(entry, Schema) else ""

    @property
    def content(self) -> str:
        """A text of all that the event says, except for its time, for comparing it with others."""
        values = self.until, self.position, self.charge, self.stock, self.goods, self.changes, self.entry_as_text
        return f"{self.event} {self.about} {sorted(self.team)} {values}{self.toward or ''}"

    @property
    def key(self) -> tuple[float, int, str, str]:
        """A value that is equal for an event and its repeat."""
        return self.time, self.turn, self.content, self.id or ""

    def describe(self, units: Units) -> str:
        """Returns the event in words for a message, with its time in these units and where it was written."""
        named = self.subject or self.equipment
        subject = repr(named[1] if named else self.task_name or self.robot_name or self.of or "the clock")
        team = f" by {', '.join(self.crew)}" if self.crew and self.event in ("started", "finished") else ""
        place = self._source.place or ("taken from the plan" if self.inferred else "")
        place = place or (f"id {self.id}" if self.id else "")
        verb = "undone" if self.event == "undo" else "seen" if self.event == "at" else self.event
        return f"{subject} {verb}{team} at {units.exactly_at(self.time)}" + (f" ({place})" if place else "")


def inferred(time: float, event: str, **fields: object) -> Event:
    """Returns an event that nobody has reported."""
    return Event.model_validate({"time": time, "event": event, "inferred": True, **fields})


def in_order(events: Iterable[Event]) -> list[Event]:
    """Sorts events by time, and those of one moment in the order of `KINDS`, so that ends come before starts.

    There are two exceptions. A task that begins and ends at one moment begins first. And a robot that goes out does so
    before the starts of that moment, unless it may be part of one.
    """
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
    """Returns the event with its `turn` among the `earlier` events of its moment, given in the order of arrival.

    A later turn overrules an earlier one. An `out` that comes again after its `back` is no repeat, nor is a call that
    begins again after its end. An event that `is_the_newest` overrules any that differs.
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
