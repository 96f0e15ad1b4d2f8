"""`replan` as a method: it runs a simulated day as the dispatcher runs a real one."""

from collections.abc import Callable, Iterator
from typing import Any

from muster.methods.method import Method, Solved
from muster.methods.options import ReplanOptions
from muster.methods.rolling.day import RollingDay
from muster.methods.rolling.deciders import REPLAN, SECONDS
from muster.methods.rolling.outlook import Decider
from muster.methods.rolling.replanner import Replanner
from muster.planning.budget import Budget
from muster.planning.schedule.rehearsals import rehearse_routes
from muster.problems.scenario import require_features
from muster.problems.schedule.events import in_order
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Cadence
from muster.worlds.schedule.day import costs
from muster.worlds.schedule.day.engine import Days, timing_of
from muster.worlds.schedule.day.logbook import Logbook


def play_by_orders(scenario: ScheduleScenario, decider: Decider, label: str) -> Solved:
    """The decider is asked whenever the simulated fleet has news."""
    book = Logbook(scenario, timing_of(Cadence(), follows_orders=True))
    day, lines = RollingDay(scenario, SchedulePlan(routes={}), decider), 0
    news = book.obey(day.decide(book.now))
    while not book.is_over:
        for event in in_order([*day.arrivals(book.now), *(each for each in news if each.event != "added")]):
            day.facts.take(event)
        news = book.obey(day.decide(book.now))
        lines += 1
    metrics = {name: values.item() for name, values in costs.metrics(book.tables).items()}
    plan = SchedulePlan(world="schedule", scenario=scenario.name, method=label, **metrics, **book.fields())
    return Solved(metrics, plan, lines + 1)


class Replan(Method):
    label = REPLAN
    options: ReplanOptions

    def __init__(self, options: ReplanOptions) -> None:
        self.options = options
        self.budget = Budget(options.seconds or SECONDS, options.iterations, chains=1)

    def settings(self) -> dict[str, Any]:
        iterations = self.budget.iterations
        return {"seconds": self.budget.seconds if iterations is None else None, "iterations": iterations}

    def prepare(self, scenario: Any) -> None:
        require_features(scenario, Days.simulated, f"the simulator that {REPLAN} plays in", "; use the method `search`")
        rehearse_routes()

    def require_fit(self, benchmark: Benchmark) -> None:
        for scenario in benchmark.scenarios:
            self.prepare(scenario)

    def solve(self, benchmark: Benchmark, plans: int) -> Iterator[Solved]:
        for number, scenario in enumerate(benchmark.scenarios):
            solved = self._play(scenario)
            yield solved if number < plans else Solved(solved.metrics, None, solved.calls)

    def plan(self, scenario: Any, seed: int, halted: Callable[[], bool]) -> SchedulePlan:
        plan = self._play(scenario).plan
        assert isinstance(plan, SchedulePlan)
        return plan

    def _play(self, scenario: Any) -> Solved:
        return play_by_orders(scenario, Replanner(self.budget, explains=False), self.label)
