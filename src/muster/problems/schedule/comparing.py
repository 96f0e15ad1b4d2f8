"""Compares a plan with an earlier one, for `muster check --against`."""

from collections.abc import Mapping
from dataclasses import replace

from muster.files.errors import InputError
from muster.problems.plan import Plan, Verdict
from muster.problems.scenario import Scenario
from muster.problems.schedule.checker import check
from muster.problems.schedule.differences import changes_from, former_of
from muster.problems.schedule.hidden_future import timed
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable


def compared(scenario: Scenario, plan: Plan, verdict: Verdict, old: Plan) -> Verdict:
    """Adds to the verdict what has changed since the `old` plan, and the difference in cost.

    An old plan that no longer fits the scenario counts with the times and the cost that it states.
    """
    if not (
        isinstance(scenario, ScheduleScenario) and isinstance(plan, SchedulePlan) and isinstance(old, SchedulePlan)
    ):
        raise InputError(f"`against` is for schedules, not for the {scenario.world} world")
    if not verdict.valid:
        return verdict
    old_verdict = check(scenario, old)
    old_cost = _cost_of_the_work(scenario, old, old_verdict.metrics) if old_verdict.valid else old.metrics.get("cost")
    if old_verdict.valid and len(old.starts()) < len(old.teams()):
        old = timed(scenario, old)
    times = Timetable(History(scenario, plan))
    # Tasks that had begun under the old plan are skipped. Those that began since may differ from what it planned.
    settled = {name for name, start in old.starts().items() if start < (old.now or 0) and name in times.past.starts}
    teams = {task: team for task, team in plan.teams().items() if task not in settled}
    changed = changes_from(former_of(scenario, old, settled), teams, times.starts)
    difference = None if old_cost is None else _cost_of_the_work(scenario, plan, verdict.metrics) - old_cost
    return replace(verdict, changed=tuple(changed), cost_difference=difference)


def _cost_of_the_work(scenario: ScheduleScenario, plan: SchedulePlan, metrics: Mapping[str, float]) -> float:
    """Returns the cost without the penalties for changes, which each replan counts from a different earlier plan."""
    if not plan.former.teams:
        return metrics["cost"]
    return check(scenario, plan.model_copy(update={"former": Former()})).metrics["cost"]
