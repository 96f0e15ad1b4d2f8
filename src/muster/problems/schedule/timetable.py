"""The times and metrics of a plan whose names are known. A stated start is a floor for the earliest one."""

import graphlib
import itertools
import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.atlas import Place
from muster.problems.schedule.differences import changes_from
from muster.problems.schedule.earliest import Gap, earliest_starts
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.history import places_in
from muster.problems.schedule.past import Past, StartState
from muster.problems.schedule.plan import Change, SchedulePlan
from muster.problems.schedule.rules import RULES, lags
from muster.problems.schedule.rules.breaks import Break, Trip
from muster.problems.schedule.rules.rule import Journey, Outcome
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Entry, Rest, Visit

METRICS = (
    "makespan",
    "success",
    "success_rate",
    "time_cost",
    "waiting_time",
    "travel_dist",
    "efficiency",
    "cost",
    "lateness",
    "max_lateness",
    "robots_used",
    "changes",
    "moves",
)


class Leg(NamedTuple):
    """The way to a task, or home."""

    earlier: ScheduleTask | None
    task: ScheduleTask | None
    origin: Place
    goal: Place | None
    length: float
    breaks: list[Break]


def legs_ahead(past: Past, state: StartState) -> list[Leg]:
    atlas, robot, breaks = past.atlas, state.robot, {pause.name: pause for pause in state.robot.breaks}
    breaks |= {pause.name: pause for pause in state.breaks}
    legs, earlier, place, taking = [], None, state.place, []
    for entry in past.ahead[robot.name]:
        if isinstance(entry, Rest):
            pause = breaks[entry.name]
            is_put_off = entry.start is not None and entry.start > pause.release
            taking.append(pause.model_copy(update={"release": entry.start}) if is_put_off else pause)
            continue
        task = past.tasks[entry.task]
        legs.append(Leg(earlier, task, place, atlas.site(task), atlas.distance(robot, place, atlas.site(task)), taking))
        earlier, place, taking = task, atlas.exit(task), []
    length = atlas.distance(robot, place, state.end)
    if earlier is None and past.plan.now is not None and length == math.inf:
        length = 0.0  # it is cut off, and stays
    return [*legs, Leg(earlier, None, place, state.end, length, taking)]


def reasons_to_wait(past: Past) -> dict[str, dict[str, str]]:
    """For each task that is still to do, those that must come first, and why."""
    routes = {robot: [each.task for each in route if isinstance(each, Visit)] for robot, route in past.ahead.items()}
    planned = {name for route in routes.values() for name in route}
    reasons = {
        name: {earlier: "`after` puts" for earlier in task.predecessors if earlier in planned}
        for name, task in past.tasks.items()
        if name in planned
    }
    for robot, route in sorted(routes.items()):
        for earlier, later in itertools.pairwise(route):
            reasons[later][earlier] = f"the route of {robot!r} has"
    return reasons


def _stated_starts(past: Past) -> dict[str, float]:
    """Where a team's routes disagree, the latest."""
    starts: dict[str, float] = {}
    for visit in (each for route in past.ahead.values() for each in route if isinstance(each, Visit)):
        if visit.start is not None:
            starts[visit.task] = max(visit.start, starts.get(visit.task, 0))
    return starts


class Timetable:
    """Raises `graphlib.CycleError` for a deadlock, and `Contradiction` if no times obey the lags."""

    def __init__(self, past: Past) -> None:
        self.past, self.starts = past, dict(past.starts)
        self.legs = {name: legs_ahead(past, state) for name, state in past.states.items()}
        self._inbound: dict[str, list[tuple[StartState, Leg]]] = {}
        for name, legs in self.legs.items():
            for leg in legs:
                if leg.task:
                    self._inbound.setdefault(leg.task.name, []).append((past.states[name], leg))
        order = [past.tasks[name] for name in graphlib.TopologicalSorter(reasons_to_wait(past)).static_order()]
        self._time(order, _stated_starts(past))
        if any(lag.max is not None for task in order for lag in task.lags):
            self._time(order, earliest_starts(self.starts, self._gaps(order))[0])
        self.trips = {name: [self._trip(past.states[name], leg) for leg in legs] for name, legs in self.legs.items()}

    def _time(self, order: list[ScheduleTask], floors: dict[str, float]) -> None:
        """One pass obeys all rules but the lags' `max`, which the `floors` have to stand for."""
        for task in order:
            times = [task.opens, floors.get(task.name, 0)]
            times += (self._trip(state, leg).ready for state, leg in self._inbound[task.name])
            times += (
                self.starts[lag.task] + lag.between_starts(self.past.tasks[lag.task].duration)[0] for lag in task.lags
            )
            self.starts[task.name] = max(times)

    def _gaps(self, order: list[ScheduleTask]) -> list[Gap]:
        """Between the tasks that are still to do: forward ones in order, then backward ones from the last."""
        gaps = [
            gap for gap in lags.gaps(self.past.scenario.tasks) if gap[0] in self._inbound and gap[1] in self._inbound
        ]
        for task in order:
            for state, leg in self._inbound[task.name]:
                if leg.earlier:
                    busy = (
                        leg.earlier.duration
                        + leg.length / state.robot.speed
                        + sum(each.duration for each in leg.breaks)
                    )
                    gaps.append((leg.earlier.name, task.name, busy))
        place = {task.name: number for number, task in enumerate(order)}
        return sorted(
            gaps, key=lambda gap: place[gap[0]] if place[gap[0]] < place[gap[1]] else 2 * len(place) - place[gap[0]]
        )

    def _trip(self, state: StartState, leg: Leg) -> Trip:
        return Trip.of(
            self.finish(leg.earlier) if leg.earlier else state.free, leg.length / state.robot.speed, leg.breaks
        )

    def finish(self, task: ScheduleTask) -> float:
        return self.starts[task.name] + task.duration

    def is_used(self, robot: str) -> bool:
        return self.past.states[robot].used or len(self.legs[robot]) > 1

    def home_at(self, robot: str) -> float:
        stays = len(self.legs[robot]) == 1 and not self.legs[robot][0].length
        return self.past.states[robot].since if stays else self.trips[robot][-1].ready

    def travelled(self, robot: str) -> float:
        atlas, state, legs = self.past.atlas, self.past.states[robot], self.legs[robot]
        carried = (
            atlas.distance(state.robot, atlas.site(leg.task), atlas.exit(leg.task))
            for leg in legs
            if leg.task and leg.task.end
        )
        return state.travelled + sum(leg.length for leg in legs) + sum(carried)

    def routes(self) -> dict[str, list[Entry]]:
        """With all their times. Those of history are as stated, but for the finish of work that is going on."""
        tasks, routes = self.past.tasks, dict[str, list[Entry]]()
        for robot, history in self.past.history.items():
            route = routes[robot] = [
                each.model_copy(update={"finish": self.finish(tasks[each.task])}) if isinstance(each, Visit) else each
                for each in history
            ]
            for leg, trip in zip(self.legs.get(robot, ()), self.trips.get(robot, ())):
                route += trip.rests()
                if leg.task:
                    start, finish = self.starts[leg.task.name], self.finish(leg.task)
                    free = self.finish(leg.earlier) if leg.earlier else self.past.states[robot].free
                    leave = max(trip.latest_departure(start), free)
                    route.append(Visit(task=leg.task.name, arrive=trip.arrive, start=start, finish=finish, leave=leave))
        return routes

    def fields(self) -> dict[str, Any]:
        """Of the plan, beside its metrics."""
        past, routes = self.past, self.routes()
        places = past.plan.places | places_in(task for task in past.scenario.tasks if task.name in self.starts)
        return {"routes": routes, "places": places, "changed": self.changed()}

    def changed(self) -> list[Change]:
        """Nothing, for a plan that was made from scratch."""
        plan, begun = self.past.plan, self.past.starts
        if not (plan.former.teams or plan.now is not None):
            return []
        teams = {task: team for task, team in plan.teams().items() if task not in begun}
        return changes_from(plan.former, teams, self.starts)

    def journey(self, robot: str) -> Journey:
        state = self.past.states[robot]
        return Journey(
            home=self.home_at(robot),
            travelled=self.travelled(robot),
            is_used=self.is_used(robot),
            is_retired=state.is_retired,
            breaks_taken=[each for trip in self.trips[robot] for each in zip(trip.breaks, trip.begins)],
            breaks_left=state.breaks,
        )

    def metrics(self) -> dict[str, float]:
        scenario, plan = self.past.scenario, self.past.plan
        journeys = [self.journey(robot) for robot in self.past.states]
        outcome = Outcome(scenario, self.starts, plan.teams(), journeys, plan.former)
        metrics = self._of_the_papers(outcome.teams)
        for rule in RULES:
            metrics |= rule.measure(outcome)
        metrics["cost"] = sum((rule.cost(outcome, metrics) for rule in RULES), 0.0)
        return {name: metrics[name] for name in METRICS}

    def _of_the_papers(self, teams: Mapping[str, Sequence[str]]) -> dict[str, float]:
        """The metrics that no rule costs."""
        scenario, states = self.past.scenario, self.past.states
        done = [task for task in scenario.tasks if task.name in self.starts]
        too_late = {task.name for task in done if task.is_required and is_late(self.finish(task), scenario.limit)}
        finished = self.starts.keys() - too_late
        supply = {name: sum(state.robot.skills.values()) for name, state in states.items()}
        ratios = [
            sum(supply.get(robot, 0) for robot in teams[task.name]) / sum(task.needs.values())
            for task in done
            if task.needs
        ]
        return {
            "success": int(all(task.name in finished for task in scenario.tasks if task.is_required)),
            "success_rate": len(finished) / len(scenario.tasks) if scenario.tasks else 1.0,
            "time_cost": fmean(self.starts.values() or [0]),
            "waiting_time": sum(map(self._waited, states)) / len(states),
            "efficiency": fmean(ratios or [1]),
        }

    def _waited(self, robot: str) -> float:
        waited, rests = 0.0, list[Rest]()
        for entry in self.past.history[robot]:
            if isinstance(entry, Rest):
                rests.append(entry)
            elif entry.arrive is not None:
                resting = sum(
                    (each.finish or 0) - (each.start or 0) for each in rests if (each.start or 0) >= entry.arrive
                )
                waited += max(self.starts[entry.task] - entry.arrive - resting, 0)
        ahead = zip(self.legs[robot], self.trips[robot])
        return waited + sum(trip.waited(self.starts[leg.task.name]) for leg, trip in ahead if leg.task)


def timed(scenario: ScheduleScenario, plan: SchedulePlan) -> SchedulePlan:
    return plan.model_copy(update={"routes": Timetable(Past(scenario, plan)).routes()})
