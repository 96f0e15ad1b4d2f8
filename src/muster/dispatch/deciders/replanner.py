"""The rest of a live day, planned anew from its state and from the last outlook."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from muster.dispatch.deciders.caution import Experience
from muster.dispatch.deciders.directions import stops_for
from muster.dispatch.deciders.margins import calibrate, ready_for_a_live_day
from muster.dispatch.deciders.outlook import Decider, Decision, Outlook, Situation, routes_left
from muster.methods.method import Method
from muster.planning.budget import Budget, Progress, Watch
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.hedging import Caution, Hedge
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.problem_building import build_problem
from muster.planning.schedule.reasons import Diagnosis, reasons_without_robots
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import EARLIEST, LATEST, Routes
from muster.planning.schedule.rules.prizes import HIGHEST_PRIZE
from muster.planning.schedule.stages import Result, Search
from muster.planning.schedule.translation import entries_of, old_draft, planned_starts, timed_routes
from muster.problems.schedule.differences import tolerance_of
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.remainder import as_a_scenario
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Route

ENOUGH_ITERATIONS = 40  # a search stops after this many iterations times the square of the number of tasks
FINISHING_SHARE = 0.7  # the time kept for the work after the search, as a share of the time for setting up
FALLBACK_TIME_PRICE = 0.05  # if travel is free, a typical task's time costs this share of a typical cost
TRIALS_FOR_A_LINE = 6  # the most left-out tasks that one line tries alone, to find their reasons


@dataclass
class Replanner:
    budget: Budget  # the budget for each line
    method: Method | None = None  # a policy that builds routes, in place of the search
    experience: Experience = field(default_factory=Experience)
    caution: Caution = field(default_factory=Caution)
    explains: bool = True  # whether it finds out why tasks are left out
    parks: bool = True
    # The least time for the search, as a share of the time for setting up. It holds even if the budget is used up.
    least_search: float = 0.0
    head_start: float = 0.0  # on a layout, how long before the end of a task's window its robots have to be there

    def require_fit(self, scenario: Any) -> None:
        if self.method:
            self.method.prepare(scenario)

    def decide(self, situation: Situation) -> Decision:
        return self.decide_on(situation, lambda past: past)[0]

    def decide_on(
        self, situation: Situation, shown: Callable[[History], History] | None, began: float | None = None
    ) -> tuple[Decision, History]:
        """Returns the decision, and the day's history with the new routes.

        `shown` turns the day into what the search should see. If it is None, there is no search, and the routes stay.
        """
        began = began or time.perf_counter()
        day, now, tasks, last, *_ = situation
        hedge_levels = self.experience.hedge_levels(day, now, last.typical_task or _typical_duration(situation))
        calibrate(situation)
        plan = SchedulePlan.model_construct(now=now, routes=routes_left(situation), former=_former(situation))
        past = History(day.scenario, plan.model_copy(update={"routes": {}}), day, tasks)
        past = ready_for_a_live_day(past, now).with_plan(plan, is_all_ahead=True)
        outlook, slacks = self._plan(shown(past), last, hedge_levels, began) if shown else (last, {})
        routes = outlook.routes if shown else plan.routes
        past = past.with_plan(plan.model_copy(update={"routes": routes}), is_all_ahead=True)
        return Decision(outlook, stops_for(past, outlook, slacks, self.parks, self.head_start)), past

    def _plan(
        self, past: History, last: Outlook, hedge_levels: tuple[float, float], began: float
    ) -> tuple[Outlook, dict[str, float]]:
        """Returns the new outlook, and the time by which each robot's route could be put off."""
        now, memory = past.plan.now or 0.0, {"lines": last.memory.get("lines", 0) + 1}
        for hopeful in (True, False):
            roster, unhedged = build_problem(past, hopeful)
            if unhedged is None:
                return replace(last, routes={}, unassigned=reasons_without_robots(roster), since=now, memory=memory), {}
            problem = self._hedged(roster, unhedged, *hedge_levels)
            result = self._search(roster, problem, time.perf_counter() - began, memory["lines"])
            if not roster.leaves_one_stranded(result.draft):
                break
        reasons = self._reasons(roster, problem, result, last, memory) if self.explains else {}
        timed, units = timed_routes(problem, result.draft), problem.instance.units
        routes = _routes_by_robot(roster, problem, result.draft, timed)
        outlook = Outlook(routes, reasons, now, units.step * units.pace, units.time, memory)
        return outlook, _slacks(roster, problem, result.draft, timed)

    def _hedged(self, roster: Roster, problem: Problem, arrivals: float, overruns: float) -> Problem:
        units, typical_cost = problem.instance.units, problem.typical_cost
        price_of_time = problem.travel.weight / units.pace or FALLBACK_TIME_PRICE * typical_cost / units.time
        stakes = np.minimum(problem.prizes.prizes, HIGHEST_PRIZE * typical_cost)
        caution = self.caution.scaled(arrivals, overruns)
        problem = problem.but(hedge=Hedge.of(problem.instance, stakes, problem.lateness, price_of_time, caution))
        if roster.scenario.objective.changes is not None or roster.past.plan.former.is_binding:
            return problem
        return problem.but(changes=problem.changes.but(weight=caution.steadiness * typical_cost))

    def _search(self, roster: Roster, problem: Problem, spent: float, seed: int) -> Result:
        if self.method:
            return Search(problem, Watch(Budget(0, iterations=0, chains=1)), 0).run(_by_method(roster, self.method))
        enough = ENOUGH_ITERATIONS * (len(roster.tasks) + 2) ** 2

        def has_had_enough(progress: Progress) -> bool:
            return progress.iterations >= enough

        seconds = max(self.budget.seconds - (1 + FINISHING_SHARE) * spent, self.least_search * spent)
        start = old_draft(roster)
        search = Search(problem, Watch(replace(self.budget, seconds=seconds, stop=has_had_enough)), seed)
        return search.run(start if any(start.routes) else None)

    def _reasons(
        self, roster: Roster, problem: Problem, result: Result, last: Outlook, memory: dict[str, Any]
    ) -> dict[str, str]:
        """Says why tasks are left out. A line has time to try only a few alone, so it reuses earlier lines' trials."""
        doubts = dict(last.memory.get("doubts", {}))
        for name in [*doubts][: TRIALS_FOR_A_LINE // 2]:  # the oldest
            del doubts[name]
        diagnosis = Diagnosis(roster, problem, doubts)
        diagnosis.trials_left = min(diagnosis.trials_left, TRIALS_FOR_A_LINE)
        reasons = diagnosis.reasons(result, with_remedies=False)
        memory["doubts"] = {name: doubt for name, doubt in doubts.items() if name in reasons}
        return reasons


def _typical_duration(situation: Situation) -> float:
    return float(np.mean([task.duration for task in situation.day.open.values()] or [0])) or 1.0


def _former(situation: Situation) -> Former:
    plan = situation.last.as_a_plan()
    teams = {task: tuple(team) for task, team in plan.teams().items() if task in situation.day.open}
    if situation.told:
        tolerance = tolerance_of(situation.day.scenario, plan)
        return Former.model_construct(teams=teams, starts=dict(situation.told), tolerance=tolerance, is_binding=True)
    return Former.model_construct(teams=teams, starts=plan.starts(), tolerance=situation.last.typical_trip)


def _by_method(roster: Roster, method: Method) -> Draft | None:
    scenario = as_a_scenario(roster.past, roster.states, roster.tasks)
    if not scenario.tasks:
        return None
    routes = method.plan(scenario, 0, lambda: False).task_names()
    return Draft([[roster.task_numbers[task] for task in routes.get(name, ())] for name in roster.robot_numbers])


def _routes_by_robot(roster: Roster, problem: Problem, draft: Draft, timed: Routes) -> dict[str, Route]:
    routes = dict[str, Route]()
    for state, entries in entries_of(roster, draft, planned_starts(problem, timed), timed).items():
        routes[state.robot.name] = (*routes.get(state.robot.name, ()), *entries)
    return routes


def _slacks(roster: Roster, problem: Problem, draft: Draft, timed: Routes) -> dict[str, float]:
    """Returns how long each robot's route can be put off before a task is at risk or late, or a team has to wait."""
    count, stops = problem.instance.task_count, timed.stops
    latest = -stops["times"][:count, LATEST] - stops["duration"][:count]
    if len(problem.hedge.risky_from):
        latest = np.minimum(latest, problem.hedge.risky_from[:count])
    if problem.lateness.weight or problem.lateness.worst_weight:
        latest = np.minimum(latest, problem.lateness.dues[:count])
    slack = np.maximum(latest - stops["times"][:count, EARLIEST], 0.0)
    slack[[len(crew) > 1 for crew in problem.crews(draft.teams(count))]] = 0.0
    routes = zip(reversed(roster.shifts), reversed(draft.routes[: len(roster.shifts)]))
    return {
        state.robot.name: float(min((slack[task] for task in route if task >= 0), default=math.inf))
        for state, route in routes
    }


def with_traffic_control(scenario: ScheduleScenario, replanner: Replanner) -> Decider:
    if scenario.layout is None:
        return replanner
    from muster.dispatch.traffic.control import TrafficControl  # few scenarios need SciPy

    control = TrafficControl(replace(replanner, parks=False))
    control.require_fit(scenario)
    return control
