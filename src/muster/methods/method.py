"""The protocol that rules, policies and planners share: a method turns scenarios into plans."""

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

if TYPE_CHECKING:  # A planner needs neither module at run time.
    from muster.runs.checkpoint import Description
    from muster.worlds.benchmark import Benchmark

Curve = Sequence[tuple[float, float]]  # (seconds of training, the main metric on validation)


@dataclass(frozen=True)
class Solved:
    """A method's result on one scenario."""

    metrics: dict[str, float]
    plan: Plan | None
    calls: int = 0  # the number of decisions that a rule or a network made


class Method(ABC):
    """Anything that solves scenarios: many at once by `solve`, or a single one by `plan`."""

    label: str
    options: Options
    is_anytime = False  # whether it can be halted early and still return a plan
    origin: Description | None = None  # the description in a trained policy's checkpoint
    loaded_step: int | None = None  # the checkpoint's update, or its count of environment steps
    parameters: int | None = None  # the number of weights in a policy's actor
    curve: Curve = ()
    files: tuple[Path, ...] = ()  # the files that the method was read from

    def uses(self, name: str) -> bool:
        """Returns whether an option or a config field has any effect on this method."""
        return name in type(self.options).model_fields

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Returns the settings that it plays with, for the record of an evaluation."""

    @abstractmethod
    def require_fit(self, benchmark: Benchmark) -> None:
        """Refuses scenarios with features that it does not support, before any work starts."""

    def warm_up(self, benchmark: Benchmark) -> None:  # noqa: B027
        """Loads or compiles what `require_fit` has not, so that this is not timed."""

    @abstractmethod
    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        """Yields a result for each scenario, in order. The first `plans` of them come with their plans."""

    @abstractmethod
    def prepare(self, scenario: Scenario) -> None:
        """Does for a single scenario what `require_fit` does for a benchmark. It is called before `plan`."""

    @abstractmethod
    def plan(self, scenario: Scenario, seed: int, halted: Callable[[], bool]) -> Plan:
        """Plans a single scenario. An anytime method asks now and then whether it is `halted`."""


def notice_unused(methods: Sequence[Method], names: Iterable[str]) -> None:
    """Prints a notice for each option or config field in `names` that some of the methods ignore."""
    for name in names:
        if idle := [method.label for method in methods if not method.uses(name)]:
            notice(f"notice: `{name}` is not used by {', '.join(idle)}")


MethodFactories = Mapping[str, Callable[[AllOptions], Method]]  # factories of methods, by the names that users give
