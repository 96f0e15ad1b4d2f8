"""A scenario may hold a future that is hidden until it happens: when tasks come in, what they take, and outages.

Planners and the checker see it `foreseen`. The simulator and the dispatcher show a method only the past.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Self

from pydantic import ValidationInfo, model_validator

from muster.arithmetic import is_late
from muster.files.schema import Invalid, Many, NonNegative, unstated
from muster.problems.scenario import ValidationContext, overnight_advice
from muster.problems.schedule.fields import Unit
from muster.problems.schedule.rules import durations, rota, windows
from muster.problems.schedule.rules.breaks import Break
from muster.problems.schedule.rules.rule import At, Begun, Rule

OUTAGE = "outage"  # the name of the breaks that stand for outages
MAX_OUTAGES = 100
HIDDEN = frozenset({"tasks.known_at", "tasks.takes", "robots.outages"})


class TaskFields(durations.TaskFields, windows.TaskFields):
    known_at: Annotated[NonNegative, Unit.OPENING] = unstated(
        0, description="When the task comes in. On a simulated or live day, nobody knows of it sooner."
    )
    takes: Annotated[NonNegative | None, Unit.DURATION] = unstated(
        None,
        description="How long the task really takes on a simulated day; `duration` is then the estimate. The "
        "dispatcher ignores this, since your events say when work finishes.",
    )

    @property
    def opens(self) -> float:
        return max(super().opens, self.known_at)

    def foreseen(self) -> Self:
        """Returns the task with its true duration."""
        return self if self.takes is None else self.lasting(self.takes).model_copy(update={"takes": None})

    def as_it_is_known(self) -> Self:
        """Returns the task as a method sees it once it has come in, without `known_at` and `takes`."""
        return (
            self.model_copy(update={"known_at": 0, "takes": None}) if self.known_at or self.takes is not None else self
        )


class RobotFields(rota.RobotFields):
    outages: Annotated[Many[tuple[NonNegative, NonNegative]], Unit.OPENING] = unstated(
        (),
        max_length=MAX_OUTAGES,
        description="The times at which the robot is out of service on a simulated day, as a list of `[from, until]`. "
        "Neither time is known in advance. The dispatcher ignores this, since your events say when a robot is out.",
    )

    @model_validator(mode="after")
    def _check_outages(self, info: ValidationInfo) -> Self:
        at = ValidationContext.of(info).units.exactly_at
        for index, (begins, ends) in enumerate(self.outages):
            if ends < begins:
                raise Invalid(
                    f"it ends at {at(ends)}, before it begins at {at(begins)}{overnight_advice(info)}", "outages", index
                )
        return self

    @property
    def times_out(self) -> list[tuple[float, float]]:
        """The robot's outages in order, with those that overlap merged."""
        merged: list[tuple[float, float]] = []
        for begins, ends in sorted(span for span in self.outages if span[0] < span[1]):
            if merged and begins <= merged[-1][1]:
                begins, earlier = merged.pop()
                ends = max(ends, earlier)
            merged.append((begins, ends))
        return merged

    def foreseen(self, now: float) -> Self:
        """Returns the robot with each future outage as a break at a fixed time, in each shift that it falls in."""
        if not self.outages:
            return self
        shifts = [shift._with_breaks_for(self.times_out, now) for shift in self.in_each_shift]
        if not self.shifts:
            return shifts[0]
        fields = ({name: getattr(shift, name) for name in rota.Shift.model_fields} for shift in shifts)
        own = tuple(rota.Shift.model_construct(**each) for each in fields)
        return self.model_copy(update={"shifts": own, "breaks": (), "outages": ()})

    def _with_breaks_for(self, outages: list[tuple[float, float]], now: float) -> Self:
        breaks = list(self.breaks)
        for number, (begins, ends) in enumerate(outages, 1):
            start = max(begins, self.available_from)
            if now <= begins and start < ends and not self.is_retired_at(start):
                name = OUTAGE if number == 1 else f"{OUTAGE} {number}"
                breaks.append(Break(name=name, duration=ends - start, release=start, latest_start=start))
        return self.model_copy(update={"breaks": tuple(breaks), "outages": ()})


def is_an_outage(pause: Break) -> bool:
    return pause.name.split()[0] == OUTAGE and pause.release == pause.latest_start


def foreseen(scenario: Any, now: float | None) -> Any:
    """Returns the scenario as a planner with foresight sees it: with true durations, and with outages as breaks."""
    if not any(robot.outages for robot in scenario.robots) and all(task.takes is None for task in scenario.tasks):
        return scenario
    robots = tuple(robot.foreseen(now or 0) for robot in scenario.robots)
    return scenario.with_tasks([task.foreseen() for task in scenario.tasks]).model_copy(update={"robots": robots})


def has_a_future(scenario: Any) -> bool:
    return scenario.world == "schedule" and not HIDDEN.isdisjoint(scenario._features())


class Future(Rule):
    robot_fields = RobotFields
    task_fields = TaskFields

    def check_start(self, task: TaskFields, start: float, begun: Mapping[str, Begun], at: At) -> Iterator[str]:
        if is_late(task.known_at, start):
            yield f"task {task.name!r} starts at {at(start)}, but nobody knows of it until {at(task.known_at)}"
