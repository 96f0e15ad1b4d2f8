"""The rules of a schedule, one to a module, in the order in which they speak."""

from collections.abc import Callable
from functools import cache
from typing import Any

from muster.problems.schedule.rules.breaks import Breaks
from muster.problems.schedule.rules.carries import Carries
from muster.problems.schedule.rules.changes import Changes
from muster.problems.schedule.rules.fleet import FleetSize
from muster.problems.schedule.rules.lags import Lags
from muster.problems.schedule.rules.lateness import Lateness
from muster.problems.schedule.rules.makespan import Makespan
from muster.problems.schedule.rules.pins import Pins
from muster.problems.schedule.rules.prizes import Prizes
from muster.problems.schedule.rules.ranges import Range
from muster.problems.schedule.rules.rule import Rule
from muster.problems.schedule.rules.shifts import Shifts
from muster.problems.schedule.rules.skills import SkillsAndNeeds
from muster.problems.schedule.rules.travel import Travel
from muster.problems.schedule.rules.ways import Ways
from muster.problems.schedule.rules.windows import Windows

RULES: tuple[Rule, ...] = (
    SkillsAndNeeds(),
    Ways(),
    Carries(),
    Range(),
    Windows(),
    Lags(),
    Pins(),
    Prizes(),
    Shifts(),
    Breaks(),
    Makespan(),
    Travel(),
    Lateness(),
    FleetSize(),
    Changes(),
)


@cache
def concerned_with(hook: Callable[..., Any]) -> list[Rule]:
    """The rules that override a method of `Rule`. Where one is called for each task, asking only these saves time."""
    return [rule for rule in RULES if getattr(type(rule), hook.__name__) is not hook]
