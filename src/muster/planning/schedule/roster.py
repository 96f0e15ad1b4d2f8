"""The robots and tasks that are left to plan, and the numbers that planners know them by."""

import copy
import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property

from muster.arithmetic import leeway
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.history_ties import blocked_tasks, teams_of_history
from muster.planning.schedule.instance import Lists
from muster.problems.schedule.entries import ScheduleRobot, ScheduleTask
from muster.problems.schedule.fields import Station
from muster.problems.schedule.history import History
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.loads import total
from muster.problems.schedule.states import StartState
from muster.problems.schedule.travel import Way
from muster.problems.schedule.visits import Visit


class Roster:
    """The shifts and open tasks of a day.

    Planners treat each shift as a robot with its own start state and number. The units of the resources are numbered
    after the shifts.
    """

    def __init__(self, past: History, hopeful: bool = False, stranded: Collection[StartState] = ()) -> None:
        """A `hopeful` roster keeps the robots that cannot get home in time, if their old routes may be short cuts."""
        self.past, self.scenario = past, past.scenario
        working = [state for states in past.shifts.values() for state in states if _can_work(state)]
        at_risk = [] if past.plan.now is None else [state for state in working if state.obstacle_but_charge(past.units)]
        self.bound_to_work = {state for state in at_risk if hopeful and _may_have_a_short_cut(past, state)}
        # On a day that is under way, a robot that would break a rule whatever it does only goes home.
        self.shifts = [
            state
            for state in working
            if state not in stranded and (state not in at_risk or state in self.bound_to_work)
        ]
        self.lacks_a_robot = len(self.shifts) < len(working)  # a short cut by some task might have saved that one
        self.robot_numbers: dict[str, int] = {}  # the number of each robot's first shift
        for number, state in enumerate(self.shifts):
            self.robot_numbers.setdefault(state.robot.name, number)
        self.origin = float(min((state.free for state in self.shifts), default=0))
        self.stations = [
            station
            for station in past.day.stations.values()
            if any(self.is_open_to(station, each) for each in self.shifts)
        ]
        self.unheeded = frozenset[str]()  # the followers that are ignored when their leader's team is chosen
        self.teams_of_history = teams_of_history(past)
        self.blocked = blocked_tasks(past, self.teams_of_history)
        still_open = [self._pinned_or_barred(task) for task in past.scenario.tasks if task.name not in past.starts]
        self._set_tasks(still_open or self._dummy_tasks())

    def _pinned_or_barred(self, task: ScheduleTask) -> ScheduleTask:
        """Pins a task to the team that history ties it to, or bars all robots from it if it is blocked."""
        if task.name in self.blocked:
            return task.model_copy(update={"robots": (), "barred": tuple(self.past.states)})
        tie = self.teams_of_history.get(task.name)
        return task.model_copy(update={"robots": tie[0].team}) if tie else task

    def _set_tasks(self, tasks: list[ScheduleTask]) -> None:
        self.tasks, self._callers = tasks, dict[object, list[bool]]()
        self.task_numbers = {task.name: number for number, task in enumerate(tasks)}
        self.units = [unit for name in self.scenario.resources if self.shifts for unit in self._units_of(name)]
        self.states = [*self.shifts, *(state for _, state in self.units)]

    def _dummy_tasks(self) -> list[ScheduleTask]:
        """Returns a task that no robot may do, if all that is left is to charge on the way home.

        Planners need at least one task.
        """
        if not (self.stations and self.low_on_charge):
            return []
        place = self.stations[0].model_dump(include={"name", "position"})
        return [ScheduleTask(**place, duration=0, prize=0, barred=tuple(self.robot_numbers))]

    def _units_of(self, resource: str) -> list[tuple[str, StartState]]:
        """Returns the units of a resource, or none if there are enough even when every robot uses it at once."""
        past, count = self.past, int(self.scenario.resources[resource])
        uses = sorted(task.uses.get(resource, 0) for task in past.tasks.values())
        if sum(uses[-len(past.states) :]) <= count:
            return []
        begun = (past.tasks[name] for name in past.starts)
        finishes = [
            past.starts[task.name] + task.duration for task in begun for _ in range(int(task.uses.get(resource, 0)))
        ]
        return [(resource, self._unit(free)) for free in sorted([self.origin] * count + finishes)[-count:]]

    def _unit(self, free: float) -> StartState:
        first = self.shifts[0]
        robot = ScheduleRobot(name="unit", speed=first.robot.speed, profile=first.robot.profile)
        return StartState(robot, first.place, free, free, (), first.place, Way(), False, math.inf, 0.0)

    def is_open_to(self, station: Station, state: StartState) -> bool:
        if isinstance(station, Charger):
            return station.serves(state.robot) and self.past.day.back_in_service("charger", station.name) < math.inf
        return bool(state.robot.capacity)

    def who_may_call_at(self, station: Station) -> list[bool]:
        """Returns whether each robot may use a station.

        The answer is cached for stations that admit the same robots.
        """
        is_out = self.past.day.back_in_service("charger", station.name) == math.inf
        key = (station.allowed, is_out) if isinstance(station, Charger) else None
        if key not in self._callers:
            self._callers[key] = [self.is_open_to(station, state) for state in self.states]
        return self._callers[key]

    @property
    def low_on_charge(self) -> list[StartState]:
        """The shifts that cannot go straight home, or would arrive with less charge than they must keep."""
        units = self.past.units
        powered = (each for each in self.shifts if each.robot.battery and each.to_end < math.inf)
        return [each for each in powered if self._less_return_charge(each).obstacle(units)]

    def _less_return_charge(self, state: StartState) -> StartState:
        """Returns the state without the charge that it must keep for getting from its end to a charger."""
        if not (state.keeps_a_way_back and state.end):
            return state
        use = state.robot.drain.distance * self.past.day.way_to_a_charger(state.robot, state.end)
        return replace(state, charge=state.charge - use - 2 * leeway(use))

    @property
    def owners(self) -> list[int]:
        """For each shift, the number of its robot's first shift. A unit of a resource has its own number."""
        shifts = [self.robot_numbers[state.robot.name] for state in self.shifts]
        return [*shifts, *range(len(shifts), len(self.states))]

    def latest(self, time: float | None) -> float:
        """Converts a deadline to a time from the origin.

        It adds half the checker's leeway, so that rounding cannot make the two disagree.
        """
        return math.inf if time is None else time - self.origin + leeway(time) / 2

    def robot_lists(self, teams: Iterable[Iterable[str]]) -> Lists:
        """Returns the robot numbers of each team. The list is empty for a team that has lost a member."""
        return Lists.of_numbers([self.numbers_of(team) or [] for team in teams])

    def reduced_to(self, wanted: Iterable[str], prize: float, left_out: Collection[str] = ()) -> "Roster":
        """Returns a roster with only the `wanted` tasks and those that they depend on.

        Each optional task gets the `prize`. Goods stay on board if they are for another task that is `left_out`.
        """
        deliverers = {each.delivers: each.name for each in self.tasks if each.delivers}
        names, waiting = set[str](), list(wanted)
        while waiting:
            if (name := waiting.pop()) in self.task_numbers and name not in names:
                names.add(name)
                needed = self.tasks[self.task_numbers[name]]
                waiting += filter(None, [*needed.predecessors, needed.same_team_as, deliverers.get(name)])
        kept = (self.tasks[self.task_numbers[name]] for name in sorted(names))
        tasks = [each if each.is_required else each.model_copy(update={"prize": prize}) for each in kept]
        undeliverable = [pickup for pickup, name in deliverers.items() if name in left_out and name not in names]
        return self.but(tasks, [_stuck_with(state, undeliverable) for state in self.shifts])

    def not_heeding(self, followers: Collection[str]) -> "Roster":
        """Returns a copy in which these followers are also ignored when their leader's team is chosen."""
        other = copy.copy(self)
        other.unheeded = self.unheeded | set(followers)
        return other

    def but(self, tasks: list[ScheduleTask], shifts: list[StartState] | None = None) -> "Roster":
        """Returns a copy with other tasks and, if given, other states for the same shifts."""
        other = copy.copy(self)
        if shifts:
            new = dict(zip(self.shifts, shifts))
            by_robot = {name: [new.get(each, each) for each in states] for name, states in self.past.shifts.items()}
            other.shifts, other.past = shifts, self.past.with_shifts(by_robot)
            other.bound_to_work = {new[state] for state in self.bound_to_work if state in new}
        vars(other).pop("absentees", None)
        other._set_tasks(tasks)
        return other

    @property
    def sent_home(self) -> list[StartState]:
        """The robots that can do no more, and still have a way to go."""
        return [state for state in self.sidelined if 0 < state.to_end < math.inf]

    @property
    def sidelined(self) -> list[StartState]:
        """The shifts that can take no more work."""
        kept = set(self.shifts)
        return [state for states in self.past.shifts.values() for state in states if state not in kept]

    @cached_property
    def absentees(self) -> list[StartState]:
        """The robots that are out or flat, that can take no more work, or whose chargers may be out."""
        day, now = self.past.day, self.past.plan.now or 0
        return [
            state
            for name, state in self.past.states.items()
            if day.closures or state.is_flat or day.tracks[name].back_at > now or name not in self.robot_numbers
        ]

    def leaves_one_stranded(self, draft: Draft) -> bool:
        """Whether a robot that could only get home by way of some tasks has got none."""
        return any(state in self.bound_to_work and not route for state, route in zip(self.states, draft.routes))

    def numbers_of(self, team: Iterable[str]) -> list[int] | None:
        """Returns the numbers of a team's robots, or None if one of them can take no more work."""
        numbers = [self.robot_numbers.get(name, -1) for name in team]
        return None if -1 in numbers else numbers


def _stuck_with(state: StartState, pickups: Collection[str]) -> StartState:
    """Returns the state with the goods of these pickups as a dead load, which no depot takes."""
    goods = [amounts for pickup, amounts in state.cargo.picked.items() if pickup in pickups]
    return replace(state, dead_load=total([state.dead_load, *goods])) if goods else state


def _can_work(state: StartState) -> bool:
    """Whether a shift can take work. A battery's reserve is only for reaching a charger, and never for work."""
    return not state.is_retired and not (state.is_flat and state.charge <= state.robot.reserve)


def _may_have_a_short_cut(past: History, state: StartState) -> bool:
    has_tasks = any(isinstance(entry, Visit) for entry in past.ahead[state.robot.name])
    is_hopeless = replace(state, way_home=Way()).obstacle(past.units)
    return has_tasks and not past.atlas.ways_of(state.robot).is_metric and state.end is not None and not is_hopeless
