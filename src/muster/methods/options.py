"""The options of each sort of method, with the values that they accept."""

import os
from collections.abc import Callable
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from muster.files.schema import Invalid, NonNegative, Positive, Schema
from muster.problems.plan import Plan


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Options(Schema):
    threads: int = Field(default_factory=all_cores, ge=1, le=1024)


class RuleOptions(Options):
    batch_size: int | None = Field(default=None, ge=1)


class PolicyOptions(RuleOptions):
    device: str = "cpu"
    decode: Literal["greedy", "sample"] | None = None
    samples: int = Field(default=1, ge=1, le=4096)


class LookaheadOptions(PolicyOptions):
    seconds: Positive | None = None


class ReplanOptions(Options):
    seconds: Positive | None = None
    iterations: int | None = Field(default=None, ge=0)

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.seconds is not None and self.iterations is not None:
            raise Invalid("give the budget in seconds or in iterations, not both")
        return self


class PlannerOptions(ReplanOptions):
    chains: int | None = Field(default=None, ge=1, le=1024)
    start: Plan | None = None
    stop: Callable[[Any], bool | None] | None = None


class SchedulingOptions(PlannerOptions):
    now: NonNegative | None = None
    events: list[Any] | None = None
    events_are: Literal["all", "new"] | None = None

    @model_validator(mode="after")
    def _check_now(self) -> Self:
        if self.now is not None and self.start is None and self.events is None:
            raise Invalid("`now` needs `start`, the plan that the day has followed so far, or its `events`")
        if self.events_are and self.events is None:
            raise Invalid("`events_are` says how to read `events`, and there are none")
        return self


class DeliveryOptions(PlannerOptions):
    slack: NonNegative = 0


Own = TypeVar("Own", bound=Options)


class AllOptions(PolicyOptions, SchedulingOptions, DeliveryOptions):
    """The options that a user gave, for methods of any sort."""

    def part(self, own: type[Own]) -> Own:
        """Returns just the options that one sort of method takes."""
        return own(**{name: getattr(self, name) for name in own.model_fields})

    def given(self) -> list[str]:
        """Returns the names of the options that are not at their defaults."""
        return [name for name, default in AllOptions() if getattr(self, name) != default]
