"""What the plans of all kinds have in common, and the checker's answer about one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, NamedTuple

from pydantic import BeforeValidator, ConfigDict, Field

from muster.files.schema import Schema, unstated
from muster.files.sheets import Row
from muster.problems.scenario import Scenario
from muster.problems.units import BARE, Units


class Statistics(NamedTuple):
    """What a planner knows about its plan. Unlike metrics, these cannot be recomputed from the plan."""

    proved_optimal: bool | None = None
    lower_bound: float | None = None  # a lower bound on the cost
    gap: float | None = None  # the cost minus the bound, as a share of the cost

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


@dataclass(frozen=True)
class PlannedScenario:
    """The scenario that a plan has just been made for. It makes no difference to equality."""

    scenario: Scenario | None = field(default=None, compare=False, repr=False)


class Plan(Schema):
    """What the robots do in one scenario, with the world's metrics as extra fields."""

    model_config = ConfigDict(extra="allow")
    sheet_columns: ClassVar[tuple[str, ...]] = ("step", "robot", "target")
    sheet_keys: ClassVar[tuple[str, ...]] = sheet_columns  # the columns that cannot be left out
    sheet_extras: ClassVar[tuple[str, ...]] = ()  # the columns that only some plans have

    format: Annotated[Literal[1], BeforeValidator(lambda number: 1 if number == "1" else number)] = Field(
        default=1, description="The version of the plan's file format."
    )
    world: str | None = Field(
        default=None, description="The world that the plan is for: `delivery`, `schedule` or `grid`."
    )
    scenario: str | None = Field(default=None, description="The name of the scenario that the plan was made for.")
    method: str | None = Field(default=None, description="The name of the method that made the plan.")
    date: str | None = unstated(
        None,
        description="The scenario's date, from whose midnight the plan's times count. A plan for another date than "
        "the scenario's is refused.",
    )
    _subject: PlannedScenario = PlannedScenario()

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Returns a metric, or a field of one kind of plan, such as `routes`."""

    @property
    def metrics(self) -> dict[str, Any]:
        """The metrics that the plan states, by name. `muster.check` recomputes them."""
        return {name: value for name, value in (self.model_extra or {}).items() if name not in Statistics._fields}

    @property
    def statistics(self) -> Statistics:
        """What the planner knows about the plan: `proved_optimal`, `lower_bound` and `gap`. Each may be None."""
        return Statistics(*((self.model_extra or {}).get(name) for name in Statistics._fields))

    def sheet_header(self) -> tuple[str, ...]:
        """Returns the names of the columns of the plan's CSV file."""
        return self.sheet_columns

    def sheet_rows(self) -> list[Sequence[object]]:
        """Returns the rows of the plan's CSV file, in the columns of `sheet_header`."""
        raise NotImplementedError

    @classmethod
    def from_sheet(cls, rows: list[Row]) -> dict[str, Any]:
        """Returns the fields of the plan that the rows of a CSV file stand for."""
        raise NotImplementedError


@dataclass(frozen=True)
class Verdict:
    """The answer of `muster.check`: the rules that a plan breaks or, if none, its recomputed metrics.

    `problems` has a message for each broken rule, and `warnings` has remarks that leave the plan valid. If the plan was
    checked against an earlier one, `changed` lists the tasks that differ, and `cost_difference` is the new cost minus
    the old, if that is known.
    """

    problems: tuple[str, ...]
    metrics: Mapping[str, float]
    warnings: tuple[str, ...] = ()
    changed: tuple[Any, ...] | None = None
    cost_difference: float | None = None
    _units: Units = field(default=BARE, compare=False, repr=False)

    @property
    def valid(self) -> bool:
        """Whether the plan breaks no rule."""
        return not self.problems


def misreported(plan: Plan, verdict: Verdict) -> list[str]:
    """Describes the metrics that a plan states wrongly. They break no rule, since a user may have edited the plan."""
    return [
        f"the plan states {name} {stated}, but it is {value:.10g}"
        for name, value in verdict.metrics.items()
        if isinstance(stated := plan.metrics.get(name), int | float)
        and not math.isclose(stated, value, rel_tol=1e-9 if value > 1e8 else 1e-6, abs_tol=1e-6)
    ]
