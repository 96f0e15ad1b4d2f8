"""What the plans of all kinds have in common, and the checker's answer about one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BeforeValidator, ConfigDict

from muster.files.schema import Schema, unstated
from muster.files.sheets import Row
from muster.problems.scenario import Scenario
from muster.problems.units import BARE, Units


class Statistics(NamedTuple):
    """What a planner knows about its plan. Unlike metrics, these cannot be recomputed from the plan."""

    proved_optimal: bool | None = None
    lower_bound: float | None = None  # on the cost
    gap: float | None = None  # between the two, as a share of the cost

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


@dataclass(frozen=True)
class Subject:
    """The scenario that a plan has just been made for. It makes no difference to equality."""

    scenario: Scenario | None = field(default=None, compare=False, repr=False)


class Plan(Schema):
    """What the robots do in one scenario. The world's metrics are extra fields."""

    model_config = ConfigDict(extra="allow")
    sheet_columns: ClassVar[tuple[str, ...]] = ("step", "robot", "target")
    sheet_keys: ClassVar[tuple[str, ...]] = sheet_columns  # those that cannot be left out
    sheet_extras: ClassVar[tuple[str, ...]] = ()  # that only some plans have

    format: Annotated[Literal[1], BeforeValidator(lambda number: 1 if number == "1" else number)] = 1
    world: str | None = None
    scenario: str | None = None
    method: str | None = None
    date: str | None = unstated(None, description="The scenario's, from whose midnight its times count.")
    _subject: Subject = Subject()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """A metric, or a field of one kind of plan, such as `routes`."""

    @property
    def metrics(self) -> dict[str, Any]:
        """As the plan states them."""
        return {name: value for name, value in (self.model_extra or {}).items() if name not in Statistics._fields}

    @property
    def statistics(self) -> Statistics:
        return Statistics(*((self.model_extra or {}).get(name) for name in Statistics._fields))

    def sheet_header(self) -> tuple[str, ...]:
        return self.sheet_columns

    def sheet_rows(self) -> list[Sequence[object]]:
        """The plan as CSV rows under `sheet_header`."""
        raise NotImplementedError

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        """The fields that CSV rows stand for."""
        raise NotImplementedError


@dataclass(frozen=True)
class Verdict:
    """The checker's answer: the rules that a plan breaks or, if none, its recomputed metrics."""

    problems: tuple[str, ...]
    metrics: Mapping[str, float]
    warnings: tuple[str, ...] = ()
    changed: tuple[Any, ...] | None = None  # against an earlier plan, if one was given
    cost_difference: float | None = None  # from that plan's, if that is known
    _units: Units = field(default=BARE, compare=False, repr=False)

    @property
    def valid(self) -> bool:
        return not self.problems


def misreported(plan: Plan, verdict: Verdict) -> list[str]:
    """The metrics that a plan states wrongly. They break no rule, since a user may have edited the plan."""
    return [
        f"the plan states {name} {stated}, but it is {value:.10g}"
        for name, value in verdict.metrics.items()
        if isinstance(stated := plan.metrics.get(name), int | float)
        and not math.isclose(stated, value, rel_tol=1e-9 if value > 1e8 else 1e-6, abs_tol=1e-6)
    ]
