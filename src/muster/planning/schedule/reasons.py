"""Explains why a task is left out, in words that say what to change, and refuses pins that cannot hold."""

import itertools
import math
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial

import numpy as np

from muster.arithmetic import Array, is_late, meets
from muster.files.errors import InputError
from muster.planning.schedule.absences import absences_for
from muster.planning.schedule.causes import HUGE_PRIZE, cause_for, fits
from muster.planning.schedule.openings import Openings, arrangements, openings
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.remedies import Remedies
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.search.chain import Chain
from muster.planning.schedule.search.construction import idle_routes, insertion_chain
from muster.planning.schedule.stages import Result
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules import added_time, rules_overriding
from muster.problems.schedule.rules.prizes import unprofitable_reason
from muster.problems.schedule.rules.rule import Fleet, Hurdle, RoundTrips, Rule

# Tasks that follow others are tried alone by a short search. A trial takes time in proportion to the number of tasks,
# so `TRIALS` is divided by that number.
TRIALS = 20_000
TRIALS_FOR_A_CAUSE = 4  # how many trials the search for a cause counts as
REMEDY_WORK = 100_000  # divided by the number of tasks, how many of the most valuable get remedies
UNTRIED = "time ran out before it was tried; give more `seconds`"
UNEXPLAINED = "no room was found for it, and time ran out before the cause was; give more `seconds`"
WITH_CHANGES = "; that counts the price of changing the old plan"
LEFT_OUT = "which is left out"  # the end of a reason that points to another task, whose own reason names the cause

Legs = tuple[Array, Array, Array]  # each robot's distances to a task, during it, and on to its end


def reasons_without_robots(roster: Roster) -> dict[str, str]:
    """Returns a reason for each open task, for a day on which no robot can take work."""
    past, reasons = roster.past, {}
    for task in (task for task in roster.tasks if task.name in past.tasks and task.name not in past.starts):
        reason = _by_history(roster, task) or absences_for(roster, task)
        reasons[task.name] = reason or "no robot of the scenario could do it; add one"
    return reasons


def _by_history(roster: Roster, task: ScheduleTask) -> str | None:
    """Returns the reason if what has happened rules a task out of every plan, or else None."""
    past, at = roster.past, roster.past.units.exactly_at
    opens, closes = past.window(task)
    if is_late(past.plan.now or 0, closes):
        by_a_lag = closes < task.closes
        advice = "raise the `max` of its lag" if by_a_lag else "give it a new window"
        return f"it had to start by {at(closes)}, which is before `now`; {advice}"
    if is_late(opens, closes) and opens == past.day.held_until(task):
        why = "it was abandoned" if opens == past.day.retry_at.get(task.name) else "what it `uses` is out"
        return f"{why} until {at(opens)}, and it has to start by {at(closes)}; give it a new window"
    if task.name in roster.blocked:
        return roster.blocked[task.name]
    if task.robots and roster.numbers_of(task.robots) is None:
        return f"{_tie_of(roster, task)}, but {absences_for(roster, task) or 'the scenario lacks that robot'}"
    return None


def _tie_of(roster: Roster, task: ScheduleTask) -> str:
    """Explains why a task can only be done by its `robots`."""
    ties = roster.teams_of_history.get(task.name)
    return ties[0].words if ties else f"it is pinned to {', '.join(task.robots)}"


class Diagnosis:
    """Finds the reasons for the tasks that a plan leaves out."""

    def __init__(
        self,
        roster: Roster,
        problem: Problem,
        doubts: dict[str, str | None] | None = None,
        is_out_of_time: Callable[[], bool] = lambda: False,
    ) -> None:
        """`doubts` caches the outcome of trying each task alone, so that a caller can reuse it."""
        self.doubts = {} if doubts is None else doubts
        self.roster, self.problem, self.at = roster, problem, roster.past.units.exactly_at
        self.fleet, self.is_out_of_time = Fleet(roster.states), is_out_of_time
        self.trials_left = max(TRIALS // len(roster.tasks), 5)

    @cached_property
    def _arrangements(self) -> dict[bool, Array]:
        return {with_breaks: arrangements(self.problem, with_breaks) for with_breaks in (False, True)}

    @cached_property
    def _empty_day(self) -> Chain:
        """A chain with idle routes. It tells whether a task fits much faster than `obstacle`, but gives no reason."""
        return insertion_chain(self.problem, idle_routes(self.problem))

    def reasons(self, result: Result, with_remedies: bool = True) -> dict[str, str]:
        """Returns a reason for each task that a search has left out, by the task's name."""
        tasks, draft = self.roster.tasks, result.draft
        left_out = [number for number, team in enumerate(draft.teams(len(tasks))) if not team]
        left_out = [number for number in left_out if self._is_wanted(tasks[number])]
        names = {tasks[number].name for number in left_out}
        reasons = {number: self._reason(number, names, result) for number in left_out}
        remedies = Remedies(self.roster, self.problem, draft, self.is_out_of_time)
        pressing = set(left_out).difference(result.losses, result.untried) if with_remedies else ()
        for number in sorted(pressing, key=lambda number: -self.problem.prizes.prizes[number])[: self._most_remedied]:
            if found := remedies.of(number):
                reasons[number] += f". It would {'; or '.join(found)}"
        return {tasks[number].name: reason for number, reason in reasons.items()}

    @property
    def _most_remedied(self) -> int:
        return max(REMEDY_WORK // len(self.roster.tasks), 5)

    def _is_wanted(self, task: ScheduleTask) -> bool:
        """Whether a task is a real, open one, and not the roster's dummy task."""
        return task.name in self.roster.past.tasks and task.name not in self.roster.past.starts

    def _reason(self, number: int, left_out: Collection[str], result: Result) -> str:
        task = self.roster.tasks[number]
        if number in result.losses and not task.is_required:
            is_priced = self.roster.past.plan.former.is_binding and self.problem.changes.weight > 0
            return unprofitable_reason(task, result.losses[number]) + is_priced * WITH_CHANGES
        if reason := _by_history(self.roster, task):
            return reason
        if self.is_out_of_time():
            return UNTRIED if number in result.untried else UNEXPLAINED
        reason, absences = self._by_the_rules(number, left_out), absences_for(self.roster, task)
        if reason is None and number in result.untried:
            return UNTRIED
        if reason is None and not task.is_required and not any(result.draft.routes):
            return "no way was found to do it for less than its `prize`"
        robots = ", ".join(task.robots) or (f"the robots with {', '.join(task.needs)}" if task.needs else "the robots")
        reason = reason or f"other work leaves {robots} no room for it"
        is_explained = absences in reason or reason.endswith(LEFT_OUT)
        return reason if is_explained else f"{reason} ({absences})"

    def _by_the_rules(self, number: int, left_out: Collection[str]) -> str | None:
        """Returns the rule that keeps a task out, or None if only the other tasks are in its way."""
        task = self.roster.tasks[number]
        fits_alone = self._empty_day.has_room_for(number)
        may_need_company = self.problem.instance.has_short_cuts  # its followers came along, and may be its way home
        if (not fits_alone or may_need_company) and (obstacle := self.obstacle(number)):
            return obstacle
        if awaited := [name for name in task.predecessors if name in left_out]:
            relation = "delivers the goods of" if awaited[0] == task.delivers else "comes after"
            return f"it {relation} {awaited[0]!r}, {LEFT_OUT}"
        if task.same_team_as in left_out and self.problem.ties.awaits_its_leader[number]:
            return f"it is to have the same team as {task.same_team_as!r}, {LEFT_OUT}"
        delivery = self.problem.pairs.deliveries[number] if len(self.problem.pairs.deliveries) else -1
        if not fits_alone and delivery >= 0 and (obstacle := self.obstacle(delivery)):
            return f"its goods are for {self.roster.tasks[delivery].name!r}, where {obstacle}"
        return None if fits_alone else self._reason_when_alone(task, left_out)

    def _reason_when_alone(self, task: ScheduleTask, left_out: Collection[str]) -> str | None:
        """Returns why a task does not fit into a day with only the tasks that it depends on, or None if it fits."""
        earlier = [name for name in task.predecessors if name in self.roster.task_numbers]
        if not (earlier or self.problem.has_commitments or task.windows or task.durations):
            return None
        where = f" after {earlier[0]!r}" if earlier else ""
        if task.name not in self.doubts:
            if self.trials_left <= 0:
                return f"no room was found for it{where}, and there was no time to find out why"
            self.trials_left -= 1
            self.doubts[task.name] = self._try_alone(task, where, left_out)
        return self.doubts[task.name]

    def _try_alone(self, task: ScheduleTask, where: str, left_out: Collection[str]) -> str | None:
        alone = self.roster.reduced_to([task.name], HUGE_PRIZE, left_out)
        if fits(alone):
            return None
        self.trials_left -= TRIALS_FOR_A_CAUSE
        cause = cause_for(alone) or "no one team has all that it and the tasks that it depends on need"
        return f"no room was found for it{where}, even on a day with nothing else to do: {cause}"

    def obstacle(self, number: int) -> str | None:
        """Returns what rules a task out even on an empty day, if robots go straight there and back, or else None."""
        task, able = self.roster.tasks[number], self.problem.instance.is_real
        if reason := _by_history(self.roster, task) or self._too_long_a_ride(task):
            return reason
        if task.robots:
            able = np.isin(self.roster.owners, self.roster.numbers_of(task.robots) or ())
        admitted = able & [task.admits(state.robot) for state in self.roster.states]
        if self._lacking(task, admitted) and (absences := absences_for(self.roster, task)):
            return absences
        if lacking := self._lacking(task, able):
            return (
                f"it is pinned to {', '.join(task.robots)}, and among them is {lacking}"
                if task.robots
                else f"{lacking} can take work"
            )
        for ability, passes in self._hurdles(number):
            if passes[able].all():
                continue
            are_flat = all(state.is_flat for state, fails in zip(self.roster.states, able & ~passes) if fails)
            able = able & passes
            if lacking := self._lacking(task, able):
                return (
                    are_flat and "battery" in ability and absences_for(self.roster, task)
                ) or f"{lacking} can {ability}"
        return self._clash_of_times(number, able)

    def _too_long_a_ride(self, task: ScheduleTask) -> str | None:
        """Returns a reason if the task's team has to come from an earlier task sooner than any robot could."""
        past, lasting = self.roster.past, self.roster.past.units.lasting
        for lag in task.lags if self.problem.instance.is_metric else ():
            if lag.max is None or lag.task not in (task.delivers, task.same_team_as) or lag.task in past.starts:
                continue
            earlier = past.tasks[lag.task]
            origin, goal = past.atlas.exit(earlier), past.atlas.site(task)
            ride = min(past.atlas.time(each.robot, origin, goal) for each in self.roster.shifts)
            ride += earlier.shortest if lag.from_ == "start" else 0.0
            if is_late(ride, lag.max):
                return f"the ride from {lag.task!r} takes {lasting(ride)}, longer than its `max` of {lasting(lag.max)}"
        return None

    def _clash_of_times(self, number: int, able: Array) -> str | None:
        """Returns a reason if breaks or shifts keep the `able` robots from doing a task together."""
        task, stop = self.roster.tasks[number], self.problem.instance.tasks[number]
        (there, back), added = self._travel_times(number), self._added_times(task)

        def spans(with_breaks: bool) -> Openings:
            return openings(self._arrangements[with_breaks], stop, there + added, back, able)

        if self._can_meet(task, resting := spans(with_breaks=True)):
            return None
        team = f"the robots with {', '.join(task.needs)}" if task.needs and not task.robots else "its robots"
        working = spans(with_breaks=False)
        if self._lacking(task, np.isin(np.arange(len(able)), working.robots)):
            return None  # a task that is tied to it has narrowed its window
        if not self._can_meet(task, working):
            return f"the shifts of {team} do not overlap for long enough to do it together; move or lengthen one"
        states = (state for state, is_able in zip(self.roster.states, able) if is_able)
        names = ", ".join([*dict.fromkeys(repr(pause.name) for state in states for pause in state.breaks)][:3])
        advice = f"work cannot pause for one, so move the break ({names}) or split the task"
        if lacking := self._lacking(task, np.isin(np.arange(len(able)), resting.robots)):
            return f"{lacking} can do it and take its break; {advice}"
        return f"the breaks of {team} leave them no time to do it together; {advice}"

    def _can_meet(self, task: ScheduleTask, spans: Openings) -> bool:
        fleet_size = len(self.roster.states)
        return any(not self._lacking(task, spans.able_at(time, fleet_size)) for time in np.unique(spans.opens))

    def _added_times(self, task: ScheduleTask) -> Array:
        """Returns the time that rules add to each robot's way to a task."""
        spot = self.roster.past.atlas.site(task).spot
        head_starts = (each.head_start if each.place.spot == spot else 0.0 for each in self.roster.states)
        return np.array([added_time(task, head_start) for head_start in head_starts])

    def _legs(self, number: int) -> Legs:
        instance = self.problem.instance
        stop, between = instance.tasks[number], partial(instance.roads.between, instance.robots["profile"])
        there = between(instance.starts["place"], stop["place"])
        return there, between(stop["place"], stop["exit"]), between(stop["exit"], instance.ends["place"])

    def _travel_times(self, number: int) -> tuple[Array, Array]:
        """Returns each robot's travel times to a task, and from it to the robot's end."""
        instance = self.problem.instance
        stop, timed = instance.tasks[number], partial(instance.roads.timed_between, instance.robots["profile"])
        there, back = timed(instance.starts["place"], stop["place"]), timed(stop["exit"], instance.ends["place"])
        return there * instance.robots["pace"], back * instance.robots["pace"]

    def _lacking(self, task: ScheduleTask, able: Array) -> str | None:
        """Returns the subject of a sentence on what is lacking, if the `able` robots make no team for a task."""
        if task.robots and able.sum() < len(task.robots):
            return f"{_tie_of(self.roster, task)}, but {'not all of them' if able.any() else 'no such robot'}"
        for skill, need in task.needs.items():
            if not meets(level := float(self.fleet.levels(skill) @ able), need):
                return f"too few robots with {skill}" if level else f"no robot with {skill}"
        if able.sum() < task.team_size:
            return f"fewer robots than its `team_size` of {task.team_size}" if able.any() else "no robot"
        return None

    def _hurdles(self, number: int) -> Iterator[Hurdle]:
        """Yields the conditions that the rules set for a round trip to a task, each with the robots that meet it."""
        roster, instance = self.roster, self.problem.instance
        task, (way_there, way_back) = roster.tasks[number], self._travel_times(number)
        there, carry, back = (np.where(leg < instance.roads.no_way, leg, np.inf) for leg in self._legs(number))
        way_there, way_back = np.where(there < np.inf, way_there, np.inf), np.where(back < np.inf, way_back, np.inf)
        opens, closes = roster.past.window(task)
        start = np.maximum(roster.origin + instance.starts["opens"] + way_there + self._added_times(task), opens)
        duration = (
            np.array([task.duration_for(state.robot) for state in roster.states])
            if task.durations
            else np.full(len(there), task.duration)
        )
        home = start + duration + way_back
        times, chargers = (way_there + way_back, duration, start, home), self._nearest_chargers(number)
        trips = RoundTrips(self.fleet, there, carry, back, *times, *chargers, closes, roster.scenario.limit, self.at)
        for rule in rules_overriding(Rule.hurdles):
            yield from rule.hurdles(task, trips)

    def _nearest_chargers(self, number: int) -> tuple[Array, Array]:
        """Returns each robot's shortest distance from a charger to a task, and from the task to a charger."""
        instance, stations = self.problem.instance, self.problem.stations
        stop, places, profiles = instance.tasks[number], stations.table["place"], instance.robots["profile"][:, None]
        is_usable = stations.is_open_to & stations.table["is_charger"]

        def nearest(ways: Array) -> Array:
            return np.where(is_usable & (ways < instance.roads.no_way), ways, np.inf).min(1, initial=np.inf)

        between = instance.roads.between
        return nearest(between(profiles, places, stop["place"])), nearest(between(profiles, stop["exit"], places))

    def require_pins_hold(self, numbers: Collection[int]) -> None:
        """Raises `InputError` if the pin of one of these tasks cannot hold.

        Where there are short cuts, pass only the tasks that a planner has left out.
        """
        tasks = self.roster.tasks
        for number in (number for number in numbers if tasks[number].is_pinned and self._is_wanted(tasks[number])):
            if obstacle := self.obstacle(number):
                self._refuse(tasks[number], obstacle)
        names, appointments = {tasks[number].name for number in numbers}, dict[str, list[ScheduleTask]]()
        for task in sorted(
            (task for task in tasks if task.start is not None), key=lambda task: (task.start, task.duration)
        ):
            for robot in task.robots:
                appointments.setdefault(robot, []).append(task)
        atlas = self.roster.past.atlas
        for name, fixed in appointments.items():
            unit = self.roster.past.states[name].robot
            for earlier, later in itertools.pairwise(fixed):
                travel = atlas.time(unit, atlas.exit(earlier), atlas.site(later))
                travel += added_time(later, math.inf if atlas.exit(earlier).spot == atlas.site(later).spot else 0.0)
                arrives = (earlier.start or 0) + earlier.shortest + travel
                if names & {earlier.name, later.name} and is_late(arrives, later.start):
                    self._refuse(
                        later, f"{name!r} is pinned to {earlier.name!r} too, and arrives at {self.at(arrives)}"
                    )

    def _refuse(self, task: ScheduleTask, why: str) -> None:
        raise InputError(f"{self.roster.scenario.name}: the pin of task {task.name!r} cannot hold: {why}")
