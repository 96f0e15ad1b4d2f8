"""Alternates the search, which decides who does what, with path finding, until the paths leave no task out."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from muster.files.errors import InputError
from muster.kernels.clock import working_time
from muster.planning.budget import Budget, Watch
from muster.planning.traffic.allowances import TaskChange, TrafficAdjustments, with_scarce_places
from muster.planning.traffic.path_planner import PathPlanner, RoutedPlan
from muster.planning.traffic.polishing import Polishing
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.parking import standing_nodes
from muster.problems.schedule.plan import SchedulePlan

# Shares of the budget: for the first search, and for each further one. The rest is for the paths.
FIRST_SHARE, LATER_SHARE = 0.6, 0.07
# The margins on time and travel, as shares, for the successive rounds after one that has had to leave tasks out.
MARGINS = (0.05, 0.15, 0.35, 0.8)
BATTERY_MARGIN = 0.03  # the margin on travel that every round has, including the first
MOST_ROUNDS = 12
GRACE = 2.0  # the seconds allowed beyond the search's own, since a plan without paths is useless
CHANGES_FOR_AN_ITERATION = 0.2  # the changes that polishing tries for each iteration of the budget

Allocate = Callable[[History, Budget], SchedulePlan]


def plan_with_paths(
    past: History, old: SchedulePlan | None, budget: Budget, seed: int, allocate: Allocate
) -> SchedulePlan:
    """Returns the best plan with paths from several rounds of `allocate`, after polishing its paths."""
    watch = Watch(budget).allow_for(len(past.tasks))
    planner = PathPlanner(past, standing_nodes(past, old), seed, lambda: _is_far_over_budget(watch))
    best = min(_rounds(planner, watch, allocate), key=lambda driven: driven.rank)

    def should_stop(changes: int) -> bool:
        if budget.iterations is None:
            return watch.seconds > budget.seconds or watch.should_stop()
        return changes >= CHANGES_FOR_AN_ITERATION * budget.iterations or watch.should_stop()

    Polishing(best.routing, seed).run(should_stop)
    polished, faults = planner.written(best.routing, best.plan)
    plan = best.plan if faults or polished.cost > best.plan.cost else polished
    return plan.model_copy(update={"working_day": True, "lower_bound": None, "gap": None, "proved_optimal": None})


def _is_far_over_budget(watch: Watch) -> bool:
    budget = watch.budget
    return budget.iterations is None and watch.seconds > 2 * budget.seconds + watch.gives_up_after + GRACE


def _rounds(planner: PathPlanner, watch: Watch, allocate: Allocate) -> Iterator[RoutedPlan]:
    """Yields a routed plan for each round of the search, which starts from the routes of the round before.

    A further round bars the ways that were blocked, or else has wider margins, or else changes the missed tasks.
    """
    past, shown, margins = with_scarce_places(planner.past), TrafficAdjustments({}, 0.0, BATTERY_MARGIN), iter(MARGINS)
    seconds, detours = FIRST_SHARE * watch.budget.seconds - watch.seconds, iter((_by_others, _sooner, _later))
    first: tuple[SchedulePlan, RoutedPlan] | None = None  # the first round since a way was last barred
    for rounds_done in range(MOST_ROUNDS):
        try:
            allocation = allocate(shown.of(past), replace(watch.budget, seconds=seconds, began=working_time()))
        except InputError:
            if rounds_done:  # a pin fails by this round's adjustments, and not by what the user wrote
                return
            raise
        reasons = shown.true_reasons(past, allocation.unassigned)
        yield (driven := planner.of(allocation.model_copy(update={"unassigned": reasons})))
        is_whole = not driven.missed and not (first and driven.rank[0] >= first[1].rank[0] > 0)
        if is_whole or watch.should_stop() or watch.is_out_of_time(GRACE):
            return
        first = first or (allocation, driven)
        blocked = shown.blocked | {miss.blocked: miss.words for miss in driven.missed.values() if miss.blocked}
        if len(blocked) > len(shown.blocked):
            shown, first = shown._replace(blocked=blocked), None
        elif margin := next(margins, None):
            shown = TrafficAdjustments(blocked, margin, margin + BATTERY_MARGIN)
        elif detour := next(detours, None):
            allocation, missed = first[0], first[1].missed
            changes = {
                name: TaskChange(detour(past.tasks[name], allocation), miss.words) for name, miss in missed.items()
            }
            shown = TrafficAdjustments(blocked, MARGINS[0], MARGINS[0] + BATTERY_MARGIN, changes)
        else:
            return
        past = past.with_plan(past.plan.model_copy(update={"routes": allocation.routes}))
        seconds = LATER_SHARE * watch.budget.seconds


def _by_others(task: ScheduleTask, allocation: SchedulePlan) -> dict[str, object]:
    """Returns the fields that bar the first member of a task's team from it, unless the task is pinned."""
    return {} if task.robots else {"barred": (*task.barred, *allocation.teams()[task.name][:1])}


def _sooner(task: ScheduleTask, allocation: SchedulePlan) -> dict[str, object]:
    """Returns the fields that make a task start at most halfway between its opening and its planned start."""
    return {"latest_start": min((task.opens + allocation.starts()[task.name]) / 2, task.closes)}


def _later(task: ScheduleTask, allocation: SchedulePlan) -> dict[str, object]:
    """Returns the fields that put a task after all the rest, as far as its window allows."""
    return {"release": min(max(task.opens, allocation.makespan), task.closes)}
