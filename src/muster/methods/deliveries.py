"""The search of the delivery world, as a method."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from muster.files.errors import InputError
from muster.methods.options import DeliveryOptions
from muster.methods.planners import Planner
from muster.methods.players import TurnByTurn
from muster.planning.budget import Budget, Watch
from muster.planning.delivery.first import meetings_of
from muster.planning.delivery.orders import decisions
from muster.planning.delivery.problem import Problem
from muster.planning.delivery.search import DeliverySearch
from muster.planning.delivery.tuning import Tuning
from muster.problems.delivery.checker import check
from muster.problems.delivery.scenario import FEATURES, DeliveryPlan, DeliveryScenario
from muster.problems.delivery.stops import played
from muster.progress import notice

# The rules and policies that give the first plans may play for half the budget plus `GRACE_SECONDS`.
# However long they take, the search then still gets `LEAST_SHARE` of the budget.
GRACE_SECONDS, LEAST_SHARE = 6.0, 0.5

_PLACE = {"name": "a", "position": (0, 0)}
TINY = {
    "depots": [_PLACE],
    "robots": [_PLACE | {"speed": 1, "capacity": 1}],
    "tasks": [_PLACE | {"name": "b", "amount": 2}],
}


@cache
def compile_kernels() -> None:
    DeliverySearch(Problem.of(DeliveryScenario.model_validate(TINY)), Watch(Budget(0, iterations=10)), 0, Tuning()).run(
        []
    )


def rank(plan: DeliveryPlan) -> tuple[float, float, float]:
    """Returns a sort key, best first: the most goods sent, then the shortest makespan, then the least travel."""
    return -round(plan.sent_percentage, 7), plan.makespan, round(plan.travel_dist, 7)


class DeliveryPlanner(Planner):
    """Plays some rules and policies for first plans, and improves the best of them by search."""

    label = "search"
    features = FEATURES
    options_type = DeliveryOptions
    options: DeliveryOptions
    has_foresight = True
    starts_from = (("dispatch", True), ("pretrained", False), ("pretrained", True), ("nearest", True))
    _is_ready = False

    def prepare(self, scenario: Any) -> None:
        super().prepare(scenario)
        if len(scenario.fleets) == 2:
            raise InputError(f"{scenario.name}: search plans for one fleet, not for two rivals; use `pretrained`")
        if isinstance(start := self.options.start, DeliveryPlan) and (problems := check(scenario, start).problems):
            raise InputError(f"the plan to start from is not valid: {problems[0]}")
        if not self._is_ready:
            compile_kernels()
            for player in self.players:
                player.plan(DeliveryScenario.model_validate(TINY), 0, lambda: False)
            self._is_ready = True

    def work(self, scenario: DeliveryScenario, budget: Budget, seed: int) -> DeliveryPlan:
        watch, problem = Watch(budget), Problem.of(scenario)
        plans = self._first_plans(scenario, self.players, watch)
        search = DeliverySearch(problem, watch, seed, Tuning())
        search.seconds = max(budget.seconds, watch.seconds + LEAST_SHARE * budget.seconds)
        known = [meetings_of(scenario, min(plans, key=rank), problem.seats)] if plans else []
        agenda = search.run(known, self.options.slack)
        own = (played(scenario, decisions(scenario, problem, agenda, patient)) for patient in (False, True))
        best = self._best([*own, *plans])
        return DeliveryPlan.model_validate(
            dict(best) | {"world": "delivery", "scenario": scenario.name, "method": self.label}
        )

    def _best(self, plans: Sequence[DeliveryPlan]) -> DeliveryPlan:
        """Returns the plan with the least travel, among those within `slack` of the best makespan."""
        sent, makespan, _ = min(map(rank, plans))
        allowed = (sent, (1 + self.options.slack) * makespan + 1e-9)
        return min((plan for plan in plans if rank(plan)[:2] <= allowed), key=lambda plan: rank(plan)[2])

    def _first_plans(self, scenario: DeliveryScenario, players: Sequence[TurnByTurn], watch: Watch) -> list[Any]:
        start, budget = self.options.start, watch.budget
        plans: list[Any] = [played(scenario, start.decisions)] if start else []
        latest = math.inf if budget.iterations is not None else budget.seconds / 2 + GRACE_SECONDS
        for number, player in enumerate(players):
            if plan := player.plan_unless(scenario, lambda: watch.should_stop() or watch.seconds > latest):
                plans.append(plan)
                watch.best_cost = min(plans, key=rank).makespan
                scenario = scenario.model_copy(update={"limit": watch.best_cost})  # The next player may stop there.
                continue
            if not watch.stopped:
                others = ", ".join(each.label for each in players[number:])
                notice(f"notice: {scenario.name} is too large to play with {others} in this time; search may do worse")
            break
        return plans
