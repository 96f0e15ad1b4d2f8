"""Adds paths to a plan of who does what. A task that traffic leaves no room for is left out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from muster.files.errors import InputError
from muster.planning.traffic.fleet_paths import empty_paths, homes_of
from muster.planning.traffic.floor import Floor
from muster.planning.traffic.intervals import ANYWHERE
from muster.planning.traffic.routing import Routing
from muster.planning.traffic.stops import Meeting, Miss
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.checks import hours_of
from muster.problems.schedule.lanes.parking import parking_of
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules import rules_overriding
from muster.problems.schedule.rules.rule import Rule
from muster.problems.schedule.states import StartState
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.visits import Entry, Rest, Visit


@dataclass(frozen=True)
class RoutedPlan:
    """A plan with paths, the routing that made them, and the tasks that it had to leave out."""

    plan: SchedulePlan
    routing: Routing
    missed: Mapping[str, Miss]

    @property
    def rank(self) -> tuple[int, float]:
        """The sort key: the number of required tasks that are left out, and then the cost."""
        tasks = self.routing.past.tasks
        return sum(tasks[name].is_required for name in self.plan.unassigned), self.plan.cost


class PathPlanner:
    """Finds the paths for plans of one day."""

    def __init__(self, past: History, nodes: Mapping[str, str], seed: int, is_out_of_time: Callable[[], bool]) -> None:
        """`nodes` holds the node that each robot stands on, by the robot's name."""
        self.past, self.nodes, self.seed, self.is_out_of_time = past, nodes, seed, is_out_of_time

    def of(self, allocation: SchedulePlan) -> RoutedPlan:
        """Routes a plan, again and again until no robot breaks a rule.

        A robot that breaks one first does without its parking at the end, and then without ever more of its last tasks.
        """
        missed, pinned, unparked, strikes = dict[str, Miss](), set[str](), set[str](), Counter[StartState]()
        while True:
            plan = self._without(allocation, missed)
            routing = Routing(Timetable(self.past.with_plan(plan)), self._floor(pinned)).run(self.is_out_of_time)
            missed |= routing.missed
            if (more := self._with_what_depends_on(missed, allocation)).keys() & routing.spans.keys():
                missed = more
                continue
            missed, faults = more, dict(routing.stranded)
            for name in unparked:
                _stay_put(routing, name)
            if not faults:
                plan, faults = self.written(routing, self._without(allocation, missed))
            if not faults:
                return RoutedPlan(plan, routing, missed)
            for state, miss in faults.items():
                name, tasks = state.robot.name, _tasks_of(routing, state)
                if name not in unparked and not state.end:
                    unparked.add(name)
                elif tasks:
                    missed |= dict.fromkeys(tasks[-(2 ** strikes[state]) :], miss)
                    strikes[state] += 1
                elif name not in pinned:
                    pinned.add(name)
                else:
                    raise InputError(f"{self.past.scenario.name}: even with no task, {miss.words}")
            missed = self._with_what_depends_on(missed, allocation)

    def _floor(self, pinned: Collection[str]) -> Floor:
        past, layout = self.past, self.past.atlas.layout
        assert layout
        paths = empty_paths(past, (self.nodes[name] for name in past.states), self.seed)
        paths.close(past.day.closed_lanes, past.plan.now or 0.0)
        parking = [layout.network.targets[node] for node in parking_of(past.day.scenario)]
        floor = Floor(paths, parking, [hours_of(past, name) for name in past.states], homes_of(past))
        floor.pinned |= {number for number, name in enumerate(past.states) if name in pinned}
        return floor

    def _with_what_depends_on(self, missed: Mapping[str, Miss], allocation: SchedulePlan) -> dict[str, Miss]:
        """Adds to the missed tasks those that depend on them, and the pickups of missed deliveries."""
        missed, planned = dict(missed), allocation.teams().keys() - self.past.starts.keys()
        dependants: dict[str, list[str]] = {}
        for task in (self.past.tasks[name] for name in self.past.tasks if name in planned and missed):
            for name in filter(None, [*task.predecessors, task.same_team_as]):
                dependants.setdefault(name, []).append(task.name)
        for name in (names := [*missed]):
            lost = dict.fromkeys(dependants.get(name, ()), f"it depends on {name!r}, which is left out")
            if (pickup := self.past.tasks[name].delivers) in planned:
                lost[str(pickup)] = f"its goods are for {name!r}, which is left out"
            for other in (other for other in lost if other not in missed):
                missed[other] = Miss(lost[other])
                names.append(other)
        return missed

    def _without(self, plan: SchedulePlan, missed: Mapping[str, Miss]) -> SchedulePlan:
        """Removes the missed tasks from a plan. A robot that has lost all its tasks loses its calls too."""
        past, routes = self.past.with_plan(plan), dict(plan.routes)
        for name, ahead in past.ahead.items() if missed else ():
            kept = [each for each in ahead if not (isinstance(each, Visit) and each.task in missed)]
            has_lost_all = len(kept) < len(ahead) and not any(isinstance(each, Visit) for each in kept)
            routes[name] = (*past.history[name], *(() if has_lost_all else kept))
        reasons = {name: miss.words for name, miss in missed.items()}
        return plan.model_copy(update={"routes": routes, "unassigned": plan.unassigned | reasons, "paths": {}})

    def written(self, routing: Routing, plan: SchedulePlan) -> tuple[SchedulePlan, dict[StartState, Miss]]:
        """Returns the plan with the routing's paths and times, and the shifts that break some rule with those."""
        past, paths = self.past, routing.floor.paths
        routes = {name: tuple(history) for name, history in past.history.items()}
        for name, number in routing.numbers.items():
            routes[name] += tuple(_entries(routing.meetings[number]))
        stays = {name: paths.stays(number) for name, number in routing.numbers.items()}
        times = Timetable(past.with_plan(plan := plan.model_copy(update={"routes": routes, "paths": stays})))
        faults = {}
        for journey in times.outcome.journeys:
            state, is_idle = journey.state, len(journey.steps) == 1
            is_excused = is_idle and past.plan.now is not None and (not state.to_end or state.obstacle(past.units))
            for rule in () if is_excused else rules_overriding(Rule.check_journey):
                for fault in rule.check_journey(state.robot, journey, past.units.exactly_at):
                    faults[state] = Miss(f"with the traffic, {fault}")
        return plan.model_copy(update=times.metrics() | times.fields()), faults


def _entries(meetings: list[Meeting]) -> Iterator[Entry]:
    for each in meetings:
        if each.entry:
            times = {"start": each.at.time, "finish": each.at.time + each.lasts}
            yield each.entry.model_copy(update=times if isinstance(each.entry, Rest) else times | {"arrive": None})


def _tasks_of(routing: Routing, state: StartState) -> list[str]:
    meetings = routing.meetings[routing.numbers[state.robot.name]]
    return [each.entry.task for each in meetings if isinstance(each.entry, Visit) and each.state is state]


def _stay_put(routing: Routing, name: str) -> None:
    """Leaves a robot where it has done its last task, or as near to that as it can stay."""
    floor, robot = routing.floor, routing.numbers[name]
    floor.move(robot, ANYWHERE)
