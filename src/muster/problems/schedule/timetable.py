"""The times and metrics of a plan whose names are known. A stated start is a floor for the earliest one."""

import graphlib
import itertools
import math
from statistics import fmean
from typing import Any, NamedTuple

from muster.problems.schedule.atlas import Place
from muster.problems.schedule.breaks import Trip, is_late
from muster.problems.schedule.earliest import Gap, earliest_starts
from muster.problems.schedule.entries import Break, Position, ScheduleTask
from muster.problems.schedule.past import Outset, Past
from muster.problems.schedule.plan import Entry, Rest, SchedulePlan, Visit
from muster.problems.schedule.scenario import ScheduleScenario


class Leg(NamedTuple):
    """The way to a task, or home."""

    earlier: ScheduleTask | None
    task: ScheduleTask | None
    origin: Place
    goal: Place | None
    length: float
    breaks: list[Break]


def legs_ahead(past: Past, outset: Outset) -> list[Leg]:
    atlas, robot, breaks = past.atlas, outset.robot, {pause.name: pause for pause in outset.robot.breaks}
    breaks |= {pause.name: pause for pause in outset.breaks}
    legs, earlier, place, taking = [], None, outset.place, []
    for entry in past.ahead[robot.name]:
        if isinstance(entry, Rest):
            pause = breaks[entry.name]
            is_put_off = entry.start is not None and entry.start > pause.release
            taking.append(pause.model_copy(update={"release": entry.start}) if is_put_off else pause)
            continue
        task = past.tasks[entry.task]
        legs.append(Leg(earlier, task, place, atlas.site(task), atlas.distance(robot, place, atlas.site(task)), taking))
        earlier, place, taking = task, atlas.exit(task), []
    length = atlas.distance(robot, place, outset.end)
    if earlier is None and past.plan.now is not None and length == math.inf:
        length = 0.0  # it is cut off, and stays
    return [*legs, Leg(earlier, None, place, outset.end, length, taking)]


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
        self.legs = {name: legs_ahead(past, outset) for name, outset in past.outsets.items()}
        self._inbound: dict[str, list[tuple[Outset, Leg]]] = {}
        for name, legs in self.legs.items():
            for leg in legs:
                if leg.task:
                    self._inbound.setdefault(leg.task.name, []).append((past.outsets[name], leg))
        order = [past.tasks[name] for name in graphlib.TopologicalSorter(reasons_to_wait(past)).static_order()]
        self._time(order, _stated_starts(past))
        if any(lag.max is not None for task in order for lag in task.lags):
            self._time(order, earliest_starts(self.starts, self._gaps(order))[0])
        self.trips = {name: [self._trip(past.outsets[name], leg) for leg in legs] for name, legs in self.legs.items()}

    def _time(self, order: list[ScheduleTask], floors: dict[str, float]) -> None:
        """One pass obeys all rules but the lags' `max`, which the `floors` have to stand for."""
        for task in order:
            times = [task.release, task.start or 0, floors.get(task.name, 0)]
            times += (self._trip(outset, leg).ready for outset, leg in self._inbound[task.name])
            times += (
                self.starts[lag.task] + lag.between_starts(self.past.tasks[lag.task].duration)[0] for lag in task.lags
            )
            self.starts[task.name] = max(times)

    def _gaps(self, order: list[ScheduleTask]) -> list[Gap]:
        """Between the tasks that are still to do: forward ones in order, then backward ones from the last."""
        gaps = [gap for gap in self.past.scenario.gaps() if gap[0] in self._inbound and gap[1] in self._inbound]
        for task in order:
            for outset, leg in self._inbound[task.name]:
                if leg.earlier:
                    busy = (
                        leg.earlier.duration
                        + leg.length / outset.robot.speed
                        + sum(each.duration for each in leg.breaks)
                    )
                    gaps.append((leg.earlier.name, task.name, busy))
        place = {task.name: number for number, task in enumerate(order)}
        return sorted(
            gaps, key=lambda gap: place[gap[0]] if place[gap[0]] < place[gap[1]] else 2 * len(place) - place[gap[0]]
        )

    def _trip(self, outset: Outset, leg: Leg) -> Trip:
        return Trip.of(
            self.finish(leg.earlier) if leg.earlier else outset.free, leg.length / outset.robot.speed, leg.breaks
        )

    def finish(self, task: ScheduleTask) -> float:
        return self.starts[task.name] + task.duration

    def is_used(self, robot: str) -> bool:
        return self.past.outsets[robot].used or len(self.legs[robot]) > 1

    def home_at(self, robot: str) -> float:
        stays = len(self.legs[robot]) == 1 and not self.legs[robot][0].length
        return self.past.outsets[robot].since if stays else self.trips[robot][-1].ready

    def travelled(self, robot: str) -> float:
        atlas, outset, legs = self.past.atlas, self.past.outsets[robot], self.legs[robot]
        carried = (
            atlas.distance(outset.robot, atlas.site(leg.task), atlas.exit(leg.task))
            for leg in legs
            if leg.task and leg.task.end
        )
        return outset.travelled + sum(leg.length for leg in legs) + sum(carried)

    def routes(self) -> dict[str, list[Entry]]:
        """With all their times. Those of history are as stated, but for a task that has got longer."""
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
                    free = self.finish(leg.earlier) if leg.earlier else self.past.outsets[robot].free
                    leave = max(trip.latest_departure(start), free)
                    route.append(Visit(task=leg.task.name, arrive=trip.arrive, start=start, finish=finish, leave=leave))
        return routes

    def fields(self) -> dict[str, Any]:
        """Of the plan, beside its metrics."""
        places: dict[str, Position] = {}
        for task in (task for task in self.past.scenario.tasks if task.name in self.starts):
            places |= {name: at for name, at in ((task.name, task.position), (f"{task.name}:end", task.end)) if at}
        return {"routes": self.routes(), "places": places}

    def metrics(self) -> dict[str, float]:
        scenario, plan, outsets = self.past.scenario, self.past.plan, self.past.outsets
        teams, done = plan.teams(), [task for task in scenario.tasks if task.name in self.starts]
        finished = {
            task.name for task in done if task.prize is not None or not is_late(self.finish(task), scenario.limit)
        }
        lateness = [max(self.starts[task.name] - task.due, 0.0) for task in done if task.due is not None]
        travelled = {robot: self.travelled(robot) for robot in outsets}
        supply = {name: sum(outset.robot.skills.values()) for name, outset in outsets.items()}
        ratios = [
            sum(supply.get(robot, 0) for robot in teams[task.name]) / sum(task.needs.values())
            for task in done
            if task.needs
        ]
        metrics = {
            "makespan": max(
                (self.home_at(robot) for robot in outsets if self.is_used(robot) or travelled[robot]),
                default=scenario.first_available,
            ),
            "success": int(all(task.name in finished for task in scenario.tasks if task.prize is None)),
            "success_rate": len(finished) / len(scenario.tasks) if scenario.tasks else 1.0,
            "time_cost": fmean(self.starts.values() or [0]),
            "waiting_time": sum(map(self._waited, outsets)) / len(outsets),
            "travel_dist": sum(travelled.values()),
            "efficiency": fmean(ratios or [1]),
            "cost": 0.0,
            "lateness": sum(lateness, 0.0),
            "max_lateness": max(lateness, default=0.0),
            "robots_used": sum(map(self.is_used, outsets)),
            "changes": sum(
                set(team) != set(teams.get(task, ()))
                for task, team in plan.former.teams.items()
                if task in self.past.tasks
            ),
        }
        weights = scenario.objective
        metrics["cost"] = (
            sum(task.prize or 0 for task in scenario.tasks if task.name not in self.starts)
            + weights.makespan * metrics["makespan"]
            + weights.travel * metrics["travel_dist"]
            + weights.lateness * metrics["lateness"]
            + weights.max_lateness * metrics["max_lateness"]
            + weights.robots * metrics["robots_used"]
            + self.past.change_weight * metrics["changes"]
        )
        return metrics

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
