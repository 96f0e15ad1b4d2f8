"""The rest of a live day, planned anew from the facts and from the last outlook."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from muster.methods.method import Method
from muster.methods.rolling.directions import direction_for
from muster.methods.rolling.outlook import Directions, Outlook
from muster.planning.budget import Budget, Progress, Watch
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.hedging import Caution, Hedge
from muster.planning.schedule.posing import posed
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.reasons import NOBODY_LEFT, Diagnosis
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.rules.prizes import HIGHEST_PRIZE
from muster.planning.schedule.search.stages import Result, Search
from muster.planning.schedule.translation import entries_of, old_draft, planned_starts, timed_routes
from muster.problems.schedule.day import Day
from muster.problems.schedule.orders import Orders
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import Former, SchedulePlan
from muster.problems.schedule.remainder import as_a_scenario
from muster.problems.schedule.visits import Route

ENOUGH_ITERATIONS = 40  # times the square of the number of tasks
FINISHING_SHARE = 0.7  # of the time that setting up has taken, which is kept for what follows the search
WITHOUT_TRAVEL = 0.05  # the price of time, as a share of a typical cost for each typical task, where travel has none


@dataclass
class Replanner:
    budget: Budget  # for each time
    method: Method | None = None  # a policy that builds routes, in place of the search
    caution: Caution = field(default_factory=Caution)
    explains: bool = True  # why tasks are left out
    memory: dict[str, Any] = field(default_factory=dict)
    calls: int = 0

    def require_fit(self, scenario: Any) -> None:
        if self.method:
            self.method.prepare(scenario)

    def decide(self, day: Day, now: float, tasks: Collection[str], last: Outlook) -> tuple[Outlook, Directions]:
        past, outlook = self._plan(day, now, tasks, last)
        past = past.with_plan(past.plan.model_copy(update={"routes": outlook.routes}), is_all_ahead=True)
        return outlook, {name: direction_for(past, name, outlook) for name in past.states}

    def _plan(self, day: Day, now: float, tasks: Collection[str], last: Outlook) -> tuple[Past, Outlook]:
        began = time.perf_counter()
        plan = SchedulePlan.model_construct(now=now, routes=_still_open(day, last), former=_former(day, last))
        past = Past(day.scenario, plan.model_copy(update={"routes": {}}), day, tasks).with_plan(plan, is_all_ahead=True)
        for hopeful in (True, False):
            roster, unhedged = posed(past, hopeful)
            if unhedged is None:
                reasons = {task.name: NOBODY_LEFT for task in roster.tasks}
                return past, replace(last, routes={}, unassigned=reasons, since=now)
            problem = self._hedged(roster, unhedged)
            result = self._search(roster, problem, time.perf_counter() - began)
            if not roster.leaves_one_stranded(result.draft):
                break
        reasons = {}
        if self.explains:
            reasons = Diagnosis(roster, problem).reasons(result.draft, result.losses, with_remedies=False)
        units = problem.instance.units
        return past, Outlook(
            _timed_routes(roster, problem, result.draft), reasons, now, units.step * units.pace, units.time
        )

    def _hedged(self, roster: Roster, problem: Problem) -> Problem:
        units, typical_cost = problem.instance.units, problem.typical_cost
        price_of_time = problem.travel.weight / units.pace or WITHOUT_TRAVEL * typical_cost / units.time
        stakes = np.minimum(problem.prizes.prizes, HIGHEST_PRIZE * typical_cost)
        problem = problem.but(hedge=Hedge.of(problem.instance, stakes, price_of_time, self.caution))
        if roster.scenario.objective.changes is not None:
            return problem
        return problem.but(changes=problem.changes.but(weight=self.caution.steadiness * typical_cost))

    def _search(self, roster: Roster, problem: Problem, spent: float) -> Result:
        self.calls += 1
        if self.method:
            return Search(problem, Watch(Budget(0, iterations=0, chains=1)), 0).run(_by_method(roster, self.method))
        enough = ENOUGH_ITERATIONS * (len(roster.tasks) + 2) ** 2

        def has_had_enough(progress: Progress) -> bool:
            return progress.iterations >= enough

        seconds = max(self.budget.seconds - (1 + FINISHING_SHARE) * spent, 0)
        start = old_draft(roster)
        search = Search(problem, Watch(replace(self.budget, seconds=seconds, stop=has_had_enough)), self.calls)
        return search.run(start if any(start.routes) else None)


def _still_open(day: Day, last: Outlook) -> dict[str, Route]:
    orders = Orders(last.routes, {}, last.since)
    robots = (robot for robot in last.routes if robot in day.tracks and day.tracks[robot].robot)
    return {robot: tuple(orders.left_to_do(day, robot)) for robot in robots}


def _former(day: Day, last: Outlook) -> Former:
    plan = last.as_a_plan()
    teams = {task: tuple(team) for task, team in plan.teams().items() if task in day.open}
    return Former.model_construct(teams=teams, starts=plan.starts(), tolerance=last.typical_trip)


def _by_method(roster: Roster, method: Method) -> Draft | None:
    scenario = as_a_scenario(roster.past, roster.states, roster.tasks)
    if not scenario.tasks:
        return None
    routes = method.plan(scenario, 0, lambda: False).task_names()
    return Draft([[roster.task_numbers[task] for task in routes.get(name, ())] for name in roster.robot_numbers])


def _timed_routes(roster: Roster, problem: Problem, draft: Draft) -> dict[str, Route]:
    timed, routes = timed_routes(problem, draft), dict[str, Route]()
    for state, entries in entries_of(roster, draft, planned_starts(problem, timed), timed).items():
        routes[state.robot.name] = (*routes.get(state.robot.name, ()), *entries)
    return routes
