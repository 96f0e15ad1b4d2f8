"""Works out the times and metrics of a plan whose names are valid. Nothing begins before its stated start."""

import graphlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.day.history import places_in
from muster.problems.schedule.differences import changes_from
from muster.problems.schedule.earliest import Gap, earliest_starts
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.history import History
from muster.problems.schedule.legs import Leg, Stint, stints_of
from muster.problems.schedule.plan import Change
from muster.problems.schedule.rules import RULES, lags
from muster.problems.schedule.rules.breaks import Trip
from muster.problems.schedule.rules.duty import is_duty_tracked
from muster.problems.schedule.rules.rule import Journey, Outcome, Step
from muster.problems.schedule.states import StartState
from muster.problems.schedule.visits import Charge, Entry, Rest, Visit, stated_starts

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
    "duty",
    "max_workload",
    "response",
    "overtime",
)


class Passage(NamedTuple):
    """A leg with its times."""

    leg: Leg
    leaves: float  # when the robot is free to set off
    trip: Trip
    start: float  # when the task or the call at the leg's goal starts
    finish: float

    @property
    def leaves_by(self) -> float:
        """The latest departure that keeps the start or, on a layout, the departure in the path."""
        if self.leg.drive and self.leg.drive.sets_off is not None:
            return self.leg.drive.sets_off
        return max(self.trip.latest_departure(self.start), self.leaves)


class Segment(NamedTuple):
    """The legs to a task or home, from the task before or from the start."""

    state: StartState
    earlier: ScheduleTask | None
    legs: list[Leg]


def _segments(stint: Stint) -> Iterator[Segment]:
    earlier, legs = None, []
    for leg in stint.legs:
        legs.append(leg)
        if not leg.station:
            yield Segment(stint.state, earlier, legs)
            earlier, legs = leg.task, []


def tasks_as_planned(past: History) -> dict[str, ScheduleTask]:
    """Returns the tasks that are in a route, with the durations that their teams give them."""
    teams = past.plan.teams()
    tasks = {name: task.done_by(past.day.robots_of(teams[name])) for name, task in past.tasks.items() if name in teams}
    visits = (each for route in past.ahead.values() for each in route if isinstance(each, Visit))
    for visit in visits if past.plan.paths else ():
        # Traffic may lengthen a task that ends at another place.
        if tasks[visit.task].end and visit.start is not None and visit.finish is not None:
            tasks[visit.task] = tasks[visit.task].lasting(max(tasks[visit.task].duration, visit.finish - visit.start))
    return tasks


def reasons_to_wait(past: History) -> dict[str, dict[str, str]]:
    """Returns, for each task that is still to do, the tasks that must come first, and why."""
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


class Timetable:
    """The earliest times of all stops of a plan.

    Making one raises `graphlib.CycleError` for a deadlock, and `Contradiction` if no times obey the lags.
    """

    def __init__(self, past: History) -> None:
        self.past, self.starts, self.teams = past, dict(past.starts), past.plan.teams()
        self.tasks = {name: past.tasks[name] for name in past.starts} | tasks_as_planned(past)
        self.stints = {name: stints_of(past, name, self.tasks) for name in past.states}
        self._inbound: dict[str, list[Segment]] = {}
        for stint in itertools.chain(*self.stints.values()):
            for segment in _segments(stint):
                if task := segment.legs[-1].task:
                    self._inbound.setdefault(task.name, []).append(segment)
        order = [self.tasks[name] for name in graphlib.TopologicalSorter(reasons_to_wait(past)).static_order()]
        self._time(order, stated_starts(past.ahead.values()))
        if any(lag.max is not None for task in order for lag in task.lags):
            self._keep_max_lags(order)
        self.passages = {
            stint.state: [passage for segment in _segments(stint) for passage in self._along(segment)]
            for stint in itertools.chain(*self.stints.values())
        }

    def _time(self, order: list[ScheduleTask], floors: Mapping[str, float]) -> None:
        """Sets each start in one pass. That obeys all rules but the lags' `max`, which the `floors` have to ensure."""
        for task in order:
            times = [task.opens, floors.get(task.name, 0)]
            times += (self._along(segment)[-1].trip.ready for segment in self._inbound[task.name])
            times += (self.starts[lag.task] + lag.between_starts(self.tasks[lag.task].duration)[0] for lag in task.lags)
            self.starts[task.name] = task.next_start(max(times))

    def _keep_max_lags(self, order: list[ScheduleTask]) -> None:
        """Delays tasks until the `max` of each lag holds.

        That takes several rounds, since a delayed task may fall into a later window or behind a break, and delay others
        again.
        """
        gaps = self._gaps(order)
        for _ in range(1 + sum(len(task.windows) for task in order)):
            floors = earliest_starts(self.starts, gaps)[0]
            self._time(order, floors)
            if self.starts == floors:
                break

    def _gaps(self, order: list[ScheduleTask]) -> list[Gap]:
        """Returns the gaps between the tasks ahead: forward ones in order, then backward ones reversed."""
        gaps = lags.gaps([task for task in self.tasks.values() if task.name in self._inbound])
        for task in order:
            for _, earlier, legs in self._inbound[task.name]:
                if earlier:
                    busy = earlier.duration + sum(leg.travel + leg.added + leg.stay for leg in legs)
                    resting = sum(pause.duration for leg in legs for pause in leg.breaks)
                    gaps.append((earlier.name, task.name, busy + resting))
        place = {task.name: number for number, task in enumerate(order)}
        return sorted(
            gaps, key=lambda gap: place[gap[0]] if place[gap[0]] < place[gap[1]] else 2 * len(place) - place[gap[0]]
        )

    def _along(self, segment: Segment) -> list[Passage]:
        passages, leaves = [], self.finish(segment.earlier) if segment.earlier else segment.state.free
        for leg in segment.legs:
            trip = leg.trip(leaves)
            if leg.task:
                start = self.starts.get(leg.task.name, trip.ready)
                finish = start + leg.task.duration
            else:
                start = max(trip.ready, (leg.call and leg.call.start) or 0, leg.station.opens if leg.station else 0)
                has_only_a_finish = isinstance(leg.call, Charge) and leg.call.start is None
                finish = max(start + leg.stay, (has_only_a_finish and leg.call and leg.call.finish) or 0)
            passages.append(Passage(leg, leaves, trip, start, finish))
            leaves = finish
        return passages

    def finish(self, task: ScheduleTask) -> float:
        return self.starts[task.name] + self.tasks[task.name].duration

    def home_at(self, state: StartState) -> float:
        *stops, last = self.passages[state]
        return last.finish if stops or last.leg.length else state.since

    def routes(self) -> dict[str, list[Entry]]:
        """Returns the routes with all their times. History keeps its stated times, but for the finishes of tasks."""
        routes: dict[str, list[Entry]] = {}
        for robot, history in self.past.history.items():
            routes[robot] = [
                each.model_copy(update={"finish": self.finish(self.tasks[each.task])})
                if isinstance(each, Visit)
                else each
                for each in history
            ]
            for state in self.past.shifts.get(robot, ()):
                routes[robot] += self.entries(state)
        return routes

    def entries(self, state: StartState) -> Iterator[Entry]:
        """Yields the timed entries of one shift that come after its history."""
        for passage in self.passages[state]:
            leg, trip = passage.leg, passage.trip
            yield from trip.rests()
            times = {
                "arrive": trip.arrive,
                "start": passage.start,
                "finish": passage.finish,
                "leave": passage.leaves_by,
            }
            if leg.task:
                yield Visit(task=leg.task.name, **times)
            elif leg.call:
                yield leg.call.model_copy(update=times)

    def as_driven(self, state: StartState) -> tuple[float, list[Entry]]:
        """Returns when a robot sets off on what is left of a shift, and its `entries` with the arrivals that follow.

        It sets off as soon as it is free, unless that would begin a duty that counts sooner than it has to.
        """
        entries, first = [*self.entries(state)], self.passages[state][0]
        saves_duty = is_duty_tracked(self.past.scenario, state) and state.left_at is None
        if not (saves_duty and entries) or first.leg.drive or isinstance(entries[0], Rest):
            return state.free, entries
        arrive = first.trip.arrive + (first.leaves_by - first.leaves)
        return first.leaves_by, [entries[0].model_copy(update={"arrive": arrive}), *entries[1:]]

    def fields(self) -> dict[str, Any]:
        """Returns the plan's `routes`, `places` and `changed`, as they are stored."""
        past, routes = self.past, self.routes()
        places = past.plan.places | places_in(task for task in past.scenario.tasks if task.name in self.starts)
        routes_as_stored = {robot: tuple(route) for robot, route in routes.items()}
        return {"routes": routes_as_stored, "places": places, "changed": tuple(self.changed())}

    def changed(self) -> list[Change]:
        """Returns the changes since the former plan. A plan that was made from scratch has none."""
        plan, begun = self.past.plan, self.past.starts
        if not (plan.former.teams or plan.now is not None):
            return []
        teams = {task: team for task, team in plan.teams().items() if task not in begun}
        return changes_from(plan.former, teams, self.starts)

    def _journeys(self, name: str) -> Iterator[Journey]:
        odometer = 0.0
        for state in self.past.shifts[name]:
            passages = self.passages[state]
            travelled = state.travelled + sum(each.leg.length + each.leg.carried for each in passages)
            odometer += travelled
            has_stops = len(passages) > 1
            yield Journey(
                state=state,
                steps=[*map(self._step, passages)],
                leaves=passages[0].leaves_by if has_stops and state.left_at is None else state.left_at,
                home=self.home_at(state),
                travelled=travelled,
                odometer=odometer,
                is_used=state.used or has_stops,
                breaks_taken=[pair for each in passages for pair in zip(each.trip.breaks, each.trip.begins)],
                breaks_left=state.breaks,
            )

    def _step(self, passage: Passage) -> Step:
        leg = passage.leg
        has_goods = leg.task and (leg.task.pickup or leg.task.delivery)
        team = self.past.day.robots_of(self.teams[leg.task.name]) if leg.task and has_goods else ()
        return Step(leg.length, passage.start, passage.finish, leg.task, team, leg.carried, leg.station, leg.travel)

    @cached_property
    def outcome(self) -> Outcome:
        past = self.past
        journeys = [journey for name in past.states for journey in self._journeys(name)]
        done = {name: self.tasks[name] for name in past.tasks if name in self.starts}
        history = past.starts, past.day.carriers, past.day.closures
        return Outcome(past.scenario, done, self.starts, self.teams, journeys, past.plan, *history)

    def metrics(self) -> dict[str, float]:
        metrics = self._heteromrta_metrics(self.teams)
        for rule in RULES:
            metrics |= rule.measure(self.outcome)
        metrics["cost"] = sum((rule.cost(self.outcome, metrics) for rule in RULES), 0.0)
        return {name: metrics[name] for name in METRICS}

    def _heteromrta_metrics(self, teams: Mapping[str, Sequence[str]]) -> dict[str, float]:
        """Returns the metrics of the HeteroMRTA paper that belong to no rule and have no weight in the cost."""
        scenario, states = self.past.scenario, self.past.states
        done = [task for task in scenario.tasks if task.name in self.starts]
        too_late = {task.name for task in done if task.is_required and is_late(self.finish(task), scenario.limit)}
        finished = self.starts.keys() - too_late
        supply = {name: sum(state.robot.skills.values()) for name, state in states.items()}
        ratios = [
            sum(supply.get(robot, 0) for robot in teams.get(task.name, ())) / sum(task.needs.values())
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
            elif isinstance(entry, Visit) and entry.arrive is not None:
                resting = sum(
                    (each.finish or 0) - (each.start or 0) for each in rests if (each.start or 0) >= entry.arrive
                )
                waited += max(self.starts[entry.task] - entry.arrive - resting, 0)
        ahead = (passage for state in self.past.shifts[robot] for passage in self.passages[state])
        return waited + sum(each.trip.waited(each.start) - each.leg.added for each in ahead if each.leg.task)
