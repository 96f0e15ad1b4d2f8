"""The search says who does what, and the paths say what that really takes. Where they differ, the search tries again."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from muster.kernels.clock import working_time
from muster.planning.budget import Budget, Watch
from muster.planning.traffic.allowances import with_margins, with_scarce_places, without_blocked_ways
from muster.planning.traffic.driven import Driven, Driving
from muster.planning.traffic.polishing import Polishing
from muster.problems.schedule.lanes.parking import standing_nodes
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import SchedulePlan

# Shares of the budget: for the first search, and for each further one. The rest is for the paths.
FIRST_SHARE, LATER_SHARE = 0.6, 0.07
# Of time and of travel, as shares, in the rounds after one that has had to leave tasks out.
MARGINS = (0.05, 0.15, 0.35, 0.8)
FOR_BATTERIES = 0.03  # of travel, in the first round
MOST_ROUNDS = 10
GRACE = 2.0  # seconds beyond those that the search may take, since a plan without paths is none
CHANGES_FOR_AN_ITERATION = 0.2

Allocate = Callable[[Past, Budget], SchedulePlan]


def plan_with_paths(
    past: Past, old: SchedulePlan | None, budget: Budget, seed: int, allocate: Allocate
) -> SchedulePlan:
    watch = Watch(budget).allow_for(len(past.tasks))
    driving = Driving(past, standing_nodes(past, old), seed, lambda: _is_long_over(watch))
    best = min(_rounds(driving, watch, allocate), key=lambda driven: driven.rank)

    def should_stop(changes: int) -> bool:
        if budget.iterations is None:
            return watch.seconds > budget.seconds or watch.should_stop()
        return changes >= CHANGES_FOR_AN_ITERATION * budget.iterations or watch.should_stop()

    Polishing(best.routing, seed).run(should_stop)
    polished, faults = driving.written(best.routing, best.plan)
    plan = best.plan if faults or polished.cost > best.plan.cost else polished
    return plan.model_copy(update={"working_day": True, "lower_bound": None, "gap": None, "proved_optimal": None})


def _is_long_over(watch: Watch) -> bool:
    budget = watch.budget
    return budget.iterations is None and watch.seconds > 2 * budget.seconds + watch.gives_up_after + GRACE


def _rounds(driving: Driving, watch: Watch, allocate: Allocate) -> Iterator[Driven]:
    shown, blocked = with_scarce_places(driving.past), dict[tuple[str, str], str]()
    margins, margin, share = iter(MARGINS), (0.0, FOR_BATTERIES), FIRST_SHARE
    for _ in range(MOST_ROUNDS):
        part = replace(watch.budget, seconds=share * watch.budget.seconds, began=working_time())
        part = replace(part, seconds=part.seconds - (watch.seconds if share == FIRST_SHARE else 0))
        allocation = allocate(with_margins(without_blocked_ways(shown, blocked), *margin), part)
        yield (driven := driving.of(_with_true_reasons(allocation, driving.past, blocked, margin[0])))
        news = {miss.blocked: miss.words for miss in driven.missed.values() if miss.blocked}
        if not driven.missed or watch.should_stop() or watch.is_out_of_time(GRACE):
            return
        if news.keys() <= blocked.keys():
            if (wider := next(margins, None)) is None:
                return
            margin = wider, wider + FOR_BATTERIES
        blocked |= news
        shown, share = shown.with_plan(shown.plan.model_copy(update={"routes": allocation.routes})), LATER_SHARE


def _with_true_reasons(
    allocation: SchedulePlan, past: Past, blocked: Mapping[tuple[str, str], str], margin: float
) -> SchedulePlan:
    """The search blames what it was shown."""
    reasons = {}
    for name, reason in allocation.unassigned.items():
        task = past.tasks[name]
        ways = [words for (_, position), words in blocked.items() if position in (task.position, task.end)]
        with_traffic = f"with {margin:.0%} more time on each way for traffic, {reason}" if margin else reason
        reasons[name] = ways[0] if ways else with_traffic
    return allocation.model_copy(update={"unassigned": reasons})
