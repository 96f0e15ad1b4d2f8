"""A method turns scenarios into plans. Rules, policies and planners all look alike from here."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from muster.methods.options import AllOptions, Options
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario
from muster.progress import notice

if TYPE_CHECKING:  # a planner needs neither
    from muster.runs.checkpoint import Description
    from muster.worlds.benchmark import Benchmark

Curve = Sequence[tuple[float, float]]  # (seconds of training, the main metric on validation)


@dataclass(frozen=True)
class Solved:
    """A method's result on one scenario."""

    metrics: dict[str, float]
    plan: Plan | None
    calls: int = 0  # decisions that a rule or a network made


class Method(ABC):
    label: str
    options: Options
    is_anytime = False  # it can be halted, and then has a plan
    origin: Description | None = None  # of a trained policy
    loaded_step: int | None = None  # its update, or the steps that it had played
    parameters: int | None = None  # of its actor
    curve: Curve = ()
    files: tuple[Path, ...] = ()  # that it was read from

    def uses(self, name: str) -> bool:
        """Whether an option or a config field means anything to it."""
        return name in type(self.options).model_fields

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What a reader needs to know of how it played."""

    @abstractmethod
    def require_fit(self, benchmark: Benchmark) -> None:
        """Refuses scenarios with features that it does not support, before any work starts."""

    def warm_up(self, benchmark: Benchmark) -> None:  # noqa: B027
        """Loads or compiles what `require_fit` has not, so that this is not timed."""

    @abstractmethod
    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        """A result for each scenario, in order. So many of the first come with their plans."""

    @abstractmethod
    def prepare(self, scenario: Scenario) -> None:
        """As `require_fit`, for `plan`."""

    @abstractmethod
    def plan(self, scenario: Scenario, seed: int, halted: Callable[[], bool]) -> Plan:
        """One scenario alone. An anytime method asks now and then whether it is `halted`."""


def notice_unused(methods: Sequence[Method], names: Iterable[str]) -> None:
    """Takes the options and config fields that a user gave."""
    for name in names:
        if idle := [method.label for method in methods if not method.uses(name)]:
            notice(f"notice: `{name}` is not used by {', '.join(idle)}")


Makers = Mapping[str, Callable[[AllOptions], Method]]  # by the names that users give
