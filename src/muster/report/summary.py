"""A checked plan, with the few key facts that sum it up."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from muster.files.errors import BrokenPlan, first_few
from muster.problems.itinerary import Programme
from muster.problems.kinds import ProblemKind
from muster.problems.measured import units_of
from muster.problems.plan import Plan
from muster.problems.scenario import Scenario
from muster.problems.schedule.day.events import Event
from muster.problems.units import Units, rounded

MOST_WITHDRAWN = 20


@dataclass(frozen=True)
class PlanSummary:
    """A valid plan with its metrics, units and itineraries. Every output for people is made from one."""

    scenario: Scenario
    plan: Plan
    metrics: Mapping[str, float]
    units: Units
    programme: Programme | None  # the itineraries and jobs, or None on the grid

    @staticmethod
    def of(kind: ProblemKind, scenario: Scenario, plan: Plan, is_checked: bool = False) -> "PlanSummary":
        verdict = None if is_checked else kind.check(scenario, plan)
        if verdict and not verdict.valid:
            raise BrokenPlan(f"the plan is not valid: {verdict.problems[0]}")
        programme = kind.programme(scenario, plan) if kind.programme else None
        return PlanSummary(scenario, plan, verdict.metrics if verdict else plan.metrics, units_of(scenario), programme)

    @property
    def title(self) -> str:
        day = f", {self.units.midnight.date()}" if self.units.midnight else ""
        return self.scenario.name + day + (f", planned by {self.plan.method}" if self.plan.method else "")

    def facts(self) -> dict[str, str]:
        """Returns the key facts as text, by their headings."""
        metrics, units, programme = self.metrics, self.units, self.programme
        if programme is None:
            return {name: rounded(value) for name, value in metrics.items()}
        used = sum(each.is_used for each in programme.itineraries)
        finish = (units.at if units.has_clock else units.lasting)(metrics["makespan"])
        finish += f" (last: {first_few(programme.last_robots)})" if programme.last_robots else ""
        # The checker cannot recompute the cost of a radio, which depends on the messages.
        has_a_cost = getattr(self.scenario, "has_own_cost", False) and "cost" in metrics
        facts = {
            "Tasks": self._tasks(programme),
            "Late": self._lateness(programme) if "lateness" in metrics else "",
            "Travel": f"{units.length(metrics['travel_dist'])}, by {used} of {len(programme.itineraries)} robots",
            "Finish" if units.time else "Makespan": finish,
            "Overtime": f"{units.lasting(metrics['overtime'])} in all" if metrics.get("overtime") else "",
            "Cost": rounded(metrics["cost"], ",") if has_a_cost else "",
        }
        if self.plan.statistics.proved_optimal:
            facts["Proof"] = "no plan is better"
        elif self.plan.statistics.lower_bound is not None:
            facts["Bound"] = f"no plan is better than {rounded(self.plan.statistics.lower_bound, ',')}"
        now = getattr(self.plan, "now", None)
        if getattr(self.plan, "played", False):
            facts["Played"] = "in the simulator, to the end of the day"
        elif now is not None:
            facts["Replanned"] = f"from {units.at(now)}"
        if withdrawn := getattr(self.plan, "withdrawn", ()):
            facts["Withdrawn"] = first_few([_withdrawal(event, units) for event in withdrawn], MOST_WITHDRAWN, "; ")
        if "Replanned" in facts or programme.changes:
            facts["Changed"] = self._changes(programme)
        return {name: text for name, text in facts.items() if text}

    def _tasks(self, programme: Programme) -> str:
        total, left = len(programme.jobs), len(programme.left_out)
        if "sent_percentage" in self.metrics:
            goods = f", {left:,} unfinished; {rounded(self.metrics['sent_percentage'])}% of the goods delivered"
            return f"{total - left:,} of {total:,} done" + (goods if left else "")
        overdue = total - left - round(self.metrics["success_rate"] * total)
        statuses = Counter(job.status for job in programme.jobs if job.is_history)
        counts = {"done": statuses["done"], "under way": statuses["under way"]}
        counts["planned"] = total - left - statuses.total()
        parts = [f"{count:,} {words}" for words, count in counts.items() if count]
        after = f"; {overdue:,} finish after the limit" if overdue else ""
        return f"{total:,} in all: {', '.join([*parts, f'{left:,} left out'])}{after}"

    def _changes(self, programme: Programme) -> str:
        counts = Counter(change.change for change in programme.changes)
        words = {sort: sort for sort in ("new", "cancelled", "dropped", "moved")} | {"team": "with another team"}
        return ", ".join(f"{counts[sort]:,} {text}" for sort, text in words.items() if counts[sort]) or "nothing"

    def _lateness(self, programme: Programme) -> str:
        late, lasting = [job.late for job in programme.jobs if job.late], self.units.lasting
        if len(late) < 2:
            return f"1 task, by {lasting(late[0])}" if late else "none"
        return f"{len(late):,} tasks, by {lasting(sum(late))} in all and {lasting(max(late))} at most"


def _withdrawal(event: Event, units: Units) -> str:
    return event.describe(units) + (f", so {event.task_name} is back" if event.event == "cancelled" else "")
