"""The kinds of problem, each with its files, its checker and its metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from muster.arithmetic import Array
from muster.files.errors import InputError
from muster.problems.delivery import checker as delivery_checker
from muster.problems.delivery.itinerary import programme as delivery_programme
from muster.problems.delivery.scenario import DeliveryPlan, DeliveryScenario
from muster.problems.delivery.timeline import timeline as delivery_timeline
from muster.problems.grid import checker as grid_checker
from muster.problems.grid.scenario import MAX_LEVEL, GridPlan, GridScenario
from muster.problems.grid.timeline import timeline as grid_timeline
from muster.problems.itinerary import Programme
from muster.problems.plan import Plan, Verdict
from muster.problems.scenario import Scenario
from muster.problems.schedule import checker as schedule_checker
from muster.problems.schedule.hidden_future import timed
from muster.problems.schedule.itinerary import programme as schedule_programme
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timeline import timeline as schedule_timeline
from muster.problems.schedule.timetable import METRICS as SCHEDULE_METRICS
from muster.problems.timeline import Timeline


@dataclass(frozen=True)
class ProblemKind:
    """What the rest of Muster needs to know of one world's scenarios and plans."""

    name: str
    scenario_type: type[Scenario]
    plan_type: type[Plan]
    check: Callable[[Any, Any], Verdict]
    timeline: Callable[[Any, Any], Timeline]
    metrics: tuple[str, ...]  # the metrics that every plan has, the main one first
    counts: tuple[str, ...] = ()  # metrics that only some scenarios have, and that are 0 in the others
    costs: tuple[str, ...] = ()  # metrics that only some scenarios have, and that the checker cannot recompute
    maximised: tuple[str, ...] = ()  # the metrics of which more is better
    programme: Callable[[Any, Any], Programme] | None = None
    timed: Callable[[Any, Any], Plan] = lambda scenario, plan: plan  # fills in the times that follow from an edit

    def tabulate(self, episodes: Sequence[Mapping[str, float]]) -> dict[str, Array]:
        """Returns a column for each metric, in the declared order. Those that a user's world adds come last."""
        found = dict.fromkeys(name for episode in episodes for name in episode)
        columns = {}
        for name in dict.fromkeys([*self.metrics, *(count for count in self.counts if count in found), *found]):
            if name not in (*self.counts, *self.costs) and any(name not in episode for episode in episodes):
                raise RuntimeError(f"a result in the {self.name} world lacks the metric {name!r}")
            # A delivery without prices costs its makespan.
            columns[name] = np.array([each.get(name, each.get("makespan", 0) * (name == "cost")) for each in episodes])
        return columns


def _refuse(scenario: Scenario, _: Plan) -> NoReturn:
    raise InputError(f"the {scenario.world} world has no plans to check or to draw")


WITHOUT_FILES = ProblemKind("", Scenario, Plan, _refuse, _refuse, ())  # the kind of a user's own world
DELIVERY = ProblemKind(
    "delivery",
    DeliveryScenario,
    DeliveryPlan,
    delivery_checker.check,
    delivery_timeline,
    ("makespan", "success", "task_completion_ratio", "sent_percentage", "travel_dist", "waiting_time", "switches"),
    counts=("delivered_a", "delivered_b"),
    costs=("bytes", "belief_age", "wasted_trips", "network_calls", "cost"),
    maximised=("success", "task_completion_ratio", "sent_percentage"),
    programme=delivery_programme,
)
SCHEDULE = ProblemKind(
    "schedule",
    ScheduleScenario,
    SchedulePlan,
    schedule_checker.check,
    schedule_timeline,
    SCHEDULE_METRICS,
    maximised=("success", "success_rate"),
    programme=schedule_programme,
    timed=timed,
)
GRID = ProblemKind(
    "grid",
    GridScenario,
    GridPlan,
    grid_checker.check,
    grid_timeline,
    ("return",),
    counts=tuple(f"pickups_{level}" for level in range(1, MAX_LEVEL + 1)),
)
KINDS = {kind.name: kind for kind in (DELIVERY, SCHEDULE, GRID)}
