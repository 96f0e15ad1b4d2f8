"""`replan` as a method: the dispatcher runs a day of the compiled simulator as it runs a real one."""

from collections.abc import Callable, Iterator
from typing import Any

from muster.dispatch.deciders.outlook import Decider
from muster.dispatch.deciders.replanner import Replanner, with_traffic_control
from muster.dispatch.dispatcher import DayDispatcher
from muster.dispatch.traffic.simulated import ON_LANES, play_on_lanes
from muster.methods.method import Method, Solved
from muster.methods.options import ReplanOptions
from muster.planning.budget import Budget
from muster.planning.schedule.warm_ups import compile_for
from muster.problems.scenario import require_features
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.worlds.benchmark import Benchmark
from muster.worlds.contract import Cadence
from muster.worlds.schedule.day import costs
from muster.worlds.schedule.day.engine import DayEngine, timing_of
from muster.worlds.schedule.day.logged_day import LoggedDay

MOST_LINES = 500  # the limit on a day's lines, for each task and each robot


def play_by_orders(scenario: ScheduleScenario, decider: Decider, label: str) -> Solved:
    """Plays a day in the compiled simulator, and asks the dispatcher whenever the fleet has news."""
    book = LoggedDay(scenario, timing_of(Cadence(), follows_orders=True))
    dispatcher, lines = DayDispatcher(scenario, decider), 1
    most_lines = MOST_LINES * (len(scenario.tasks) + len(scenario.robots))
    news = book.obey(dispatcher.update(book.now)["next"])
    while not book.is_over:
        news = book.obey(dispatcher.update(book.now, [each for each in news if each.event != "added"])["next"])
        lines += 1
        if lines > most_lines:
            raise RuntimeError(f"{scenario.name}: {label} keeps the fleet busy without end")
    metrics = {name: values.item() for name, values in costs.metrics(book.tables).items()}
    plan = SchedulePlan(world="schedule", scenario=scenario.name, method=label, **metrics, **book.fields())
    return Solved(metrics, plan, lines)


class Replan(Method):
    options: ReplanOptions

    def __init__(self, label: str, options: ReplanOptions, default_seconds: float) -> None:
        self.label, self.options = label, options
        self.budget = Budget(options.seconds or default_seconds, options.iterations, chains=1)

    def settings(self) -> dict[str, Any]:
        iterations = self.budget.iterations
        return {"seconds": self.budget.seconds if iterations is None else None, "iterations": iterations}

    def prepare(self, scenario: Any) -> None:
        simulator, supported = (
            f"the simulator that {self.label} plays in",
            ON_LANES if scenario.layout else DayEngine.simulated,
        )
        require_features(scenario, supported, simulator, "; use the method `search`, or `muster simulate`")
        compile_for(scenario, is_live=True)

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
        """The compiled simulator's robots take up no room, so none has to park."""
        decider = with_traffic_control(scenario, Replanner(self.budget, explains=False, parks=False))
        return (play_on_lanes if scenario.layout else play_by_orders)(scenario, decider, self.label)
