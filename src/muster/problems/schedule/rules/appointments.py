"""A task with several `windows` starts within one of them."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ValidationInfo, model_validator

from muster.arithmetic import is_late, merged_spans
from muster.files.schema import Invalid, Many, NonNegative, unstated
from muster.problems.scenario import ValidationContext, overnight_advice
from muster.problems.schedule.fields import Unit
from muster.problems.schedule.rules import windows
from muster.problems.schedule.rules.rule import At, Begun, Rule

MAX_WINDOWS = 400

Window = tuple[NonNegative, NonNegative]


def _as_windows(given: Any) -> Any:
    """Accepts a single window without a list around it."""
    is_one = isinstance(given, list | tuple) and given and not isinstance(given[0], list | tuple)
    return [given] if is_one else given


def _merged(given: tuple[Window, ...], info: ValidationInfo) -> tuple[Window, ...]:
    """Sorts the windows, and merges those that overlap."""
    at = ValidationContext.of(info).units.exactly_at
    for opens, closes in sorted(given):
        if closes < opens:
            raise Invalid(f"the window from {at(opens)} ends before that, at {at(closes)}{overnight_advice(info)}")
    return tuple(merged_spans(given))


class TaskFields(windows.TaskFields):
    windows: Annotated[Many[Window], Unit.OPENING, BeforeValidator(_as_windows), AfterValidator(_merged)] = unstated(
        (), description="Several time windows, as a list of up to 400 `[from, to]`. The task starts within one of them."
    )

    @model_validator(mode="after")
    def _check_windows(self) -> Self:
        if len(self.windows) > MAX_WINDOWS:
            raise Invalid(f"found {len(self.windows):,} windows; the limit is {MAX_WINDOWS}", "windows")
        is_shut = self.windows and is_late(self.windows[0][0], super().closes)
        if is_shut or (self.windows and is_late(self.next_start(self.opens), self.closes)):
            raise Invalid("none of these fits its `release`, `latest_start`, `deadline` or `start`", "windows")
        return self

    @property
    def opens(self) -> float:
        return self.next_start(super().opens)

    @property
    def closes(self) -> float:
        closes = super().closes
        return max((min(to, closes) for since, to in self.windows if since <= closes), default=closes)

    def next_start(self, time: float) -> float:
        """Returns the first time from `time` on that lies in a window, or `time` itself if it is past the last one."""
        return next((max(time, since) for since, to in self.windows if not is_late(time, to)), time)


class Appointments(Rule):
    task_fields = TaskFields

    def check_start(self, task: TaskFields, start: float, begun: Mapping[str, Begun], at: At) -> Iterator[str]:
        is_within = (not is_late(since, start) and not is_late(start, to) for since, to in task.windows)
        if task.windows and not any(is_within):
            spans = ", ".join(f"{at(since)} to {at(to)}" for since, to in task.windows[-3:])
            yield f"task {task.name!r} starts at {at(start)}, in none of its `windows`, which end with {spans}"
