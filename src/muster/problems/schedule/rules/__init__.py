"""The constraints and costs of a schedule, one to a module.

Begin with `rule.py`, which has the base class `Rule` and the facts that a rule is shown. Then read `ranges.py` as the
model of a limit, `overtime.py` as that of a cost, and `setups.py` as that of an added time. A module declares its
fields in `RobotFields`, `TaskFields` or `Weights`, which `../entries.py` puts together. `RULES` lists the rules in the
order in which they are asked.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from muster.problems.schedule.rules.appointments import Appointments
from muster.problems.schedule.rules.batteries import Batteries
from muster.problems.schedule.rules.breaks import Breaks
from muster.problems.schedule.rules.carries import Carries
from muster.problems.schedule.rules.changes import Changes
from muster.problems.schedule.rules.durations import Durations
from muster.problems.schedule.rules.duty import Duty
from muster.problems.schedule.rules.eligibility import Eligibility
from muster.problems.schedule.rules.fleet import FleetSize
from muster.problems.schedule.rules.future import Future
from muster.problems.schedule.rules.lags import Lags
from muster.problems.schedule.rules.lanes import Lanes
from muster.problems.schedule.rules.lateness import Lateness
from muster.problems.schedule.rules.loads import Loads
from muster.problems.schedule.rules.makespan import Makespan
from muster.problems.schedule.rules.overtime import Overtime
from muster.problems.schedule.rules.pairs import Pairs
from muster.problems.schedule.rules.pins import Pins
from muster.problems.schedule.rules.prizes import Prizes
from muster.problems.schedule.rules.ranges import Range
from muster.problems.schedule.rules.resources import Resources
from muster.problems.schedule.rules.response import Response
from muster.problems.schedule.rules.roads import Roads
from muster.problems.schedule.rules.rota import Rota
from muster.problems.schedule.rules.rule import Rule
from muster.problems.schedule.rules.setups import Setups
from muster.problems.schedule.rules.shifts import Shifts
from muster.problems.schedule.rules.skills import SkillsAndNeeds
from muster.problems.schedule.rules.ties import Ties
from muster.problems.schedule.rules.travel import Travel
from muster.problems.schedule.rules.ways import Ways
from muster.problems.schedule.rules.windows import Windows
from muster.problems.schedule.rules.workload import Workload

RULES: tuple[Rule, ...] = (
    SkillsAndNeeds(),
    Durations(),
    Eligibility(),
    Loads(),
    Ways(),
    Roads(),
    Lanes(),
    Carries(),
    Setups(),
    Range(),
    Batteries(),
    Windows(),
    Appointments(),
    Pairs(),
    Ties(),
    Lags(),
    Pins(),
    Prizes(),
    Shifts(),
    Rota(),
    Overtime(),
    Breaks(),
    Duty(),
    Resources(),
    Future(),
    Makespan(),
    Travel(),
    Lateness(),
    Response(),
    Workload(),
    FleetSize(),
    Changes(),
)


@cache
def rules_overriding(hook: Callable[..., Any]) -> list[Rule]:
    """Returns the rules that override this method of `Rule`. Asking only these saves time in a loop over tasks."""
    return [rule for rule in RULES if getattr(type(rule), hook.__name__) is not hook]


def added_time(task: Any, head_start: float = 0.0) -> float:
    """Returns the sum of `Rule.added_time` over all rules."""
    return sum(rule.added_time(task, head_start) for rule in rules_overriding(Rule.added_time))
