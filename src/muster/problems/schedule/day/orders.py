"""What a robot has been told, and how much of it is left to do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import ConfigDict, Field

from muster.files.schema import Many, Name, NonNegative, Schema, unstated
from muster.problems.schedule.fields import Position
from muster.problems.schedule.lanes.layout import Stay
from muster.problems.schedule.rules.loads import Amount
from muster.problems.schedule.visits import Call, Entry, Rest, Route, Visit

if TYPE_CHECKING:
    from muster.problems.schedule.day.state import DayState
    from muster.problems.schedule.day.tracks import Track


class Stop(Schema):
    """Where a robot should go next. It has one of `task`, `charge`, `depot`, `break`, `park` and `home`."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    task: Name | None = unstated(None, description="The task to do there.")
    charge: Name | None = unstated(None, description="The charger to use there.")
    depot: Name | None = unstated(None, description="The depot at which to load and unload.")
    break_: Annotated[Name | None, Field(alias="break")] = unstated(None, description="The break to take.")
    park: Position | None = unstated(None, description="The place at which to wait, out of the way.")
    home: Literal[True] | None = unstated(None, description="The robot should go to its `end`.")
    position: Position = Field(description="Where the stop is.")
    leave: float = Field(description="When to set off, or to unplug.")
    start: float = Field(description="When the work or the break should begin, or the robot be there.")
    finish: float | None = unstated(None, description="When to leave a charger or a depot.")
    team: Many[Name] = unstated((), description="All who are to do the task, if that is more than one robot.")
    stock: Amount = unstated(None, description="What to load for deliveries before setting off.")
    path: Many[Name] | None = unstated(None, description="On a layout, the nodes ahead.")
    released: int | None = unstated(None, description="How many of them it may enter now.")

    @property
    def key(self) -> tuple[str, str]:
        """The stop's sort and name, like the `key` of a route's entry."""
        named = ("task", self.task), ("charge", self.charge), ("depot", self.depot), ("break", self.break_)
        return next(((sort, name) for sort, name in named if name), ("home" if self.home else "park", ""))


class Order(Schema):
    """What one robot is told at one time.

    A dispatcher gives it its `next` stop, or none. A plan gives it a whole `route`, and then sends it home.
    """

    time: NonNegative = Field(description="When the order was given.")
    robot: Name = Field(description="The robot that was given it.")
    next: Stop | None = unstated(None, description="The stop that a dispatcher has named.")
    route: Route | None = unstated(None, description="The route that a plan has given.")
    path: Many[Stay] = unstated((), description="On a layout, the path that goes with its route.")
    holds: Many[Name] = unstated((), description="On a layout, its node and those that have been released to it.")
    played: bool = unstated(False, description="No log was kept, so the robot stops where its shift ends.")
    era: int = unstated(0, description="How often the clock had been corrected when the order was given.")

    @property
    def is_live(self) -> bool:
        """Whether a dispatcher gave the order, and not a plan."""
        return self.route is None

    def stop_for(self, track: "Track") -> Stop | None:
        """Returns the order's `next` stop, or None if the robot has already begun or done it."""
        if self.next is None:
            return None
        sort, name = key = self.next.key
        if sort == "task":
            own = (work for work in track.recent_tasks if work.cause.task == name)
            is_spent = any(work.is_done or not work.ended_by or work.until > self.time for work in own)
        elif sort == "break":
            is_spent = name in track.breaks
        else:
            own = (call for call in track.calls[-1:] if call.cause.subject == key)
            is_spent = any(not call.ended_by or call.until > self.time or call.start >= self.time for call in own)
        return None if is_spent else self.next


def left_to_do(day: "DayState", track: "Track", route: Sequence[Entry], since: float) -> Iterator[Entry]:
    """Yields what is left of a route that was given at `since`.

    That is its open tasks, the breaks that are owed, and the calls that have not been made or passed.
    """
    assert track.robot
    owed = Counter((Rest.sort, pause.name) for shift in (track.robot, *track.later_shifts) for pause in shift.breaks)
    owed.subtract((Rest.sort, pause) for pause in track.breaks)
    made, seen = _calls_since_its_last_task(track, since), set()
    begun = (number for number, each in enumerate(route) if isinstance(each, Visit) and each.task in day.work)
    last_begun = max(begun, default=-1)
    for number, entry in enumerate(route):
        if isinstance(entry, Visit):
            is_left = entry.task in day.open and entry.task not in seen
            seen.add(entry.task)
        elif isinstance(entry, Rest):
            is_left = owed[entry.key] > 0 and not _is_over(track, entry, since)
            owed[entry.key] -= is_left
        else:
            is_left = number > last_begun and entry.key in day.stations and not _is_over(track, entry, since)
            made[entry.key] -= is_left
            is_left = is_left and made[entry.key] < 0
        if is_left:
            yield entry


def _is_over(track: "Track", entry: Rest | Call, since: float) -> bool:
    """Whether, by its planned time, a break or a call belongs to an earlier shift or was history at `since`."""
    assert track.robot
    if entry.start is None:
        return False
    if isinstance(entry, Call):
        return entry.start < since or (bool(track.duty_before) and entry.start < track.robot.available_from)
    is_taken = entry.name in track.breaks and all(entry.start < each.available_from for each in track.later_shifts)
    return is_taken or (bool(track.earlier_breaks) and entry.start < track.robot.available_from)


def _calls_since_its_last_task(track: "Track", since: float) -> Counter[tuple[str, str] | None]:
    since = max([since, *(work.start for work in track.tasks[-1:])])
    return Counter(call.cause.subject for call in takewhile(lambda call: call.start >= since, reversed(track.calls)))
