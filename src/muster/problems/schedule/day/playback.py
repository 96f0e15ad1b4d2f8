"""The log that a plan gives when it is played on a scenario that may have been edited since."""

import graphlib
import math
from contextlib import suppress
from itertools import pairwise

from muster.arithmetic import is_late
from muster.files.errors import InputError
from muster.problems.schedule.day.events import Event, inferred
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.history import History
from muster.problems.schedule.rules import added_time, rules_overriding
from muster.problems.schedule.rules.breaks import Trip
from muster.problems.schedule.rules.rule import Begun, Rule
from muster.problems.schedule.visits import Entry, Rest, Visit


def delays_in(past: History) -> dict[str, float]:
    """Returns the starts that the plan's tasks have slipped to, if every robot keeps to its route."""
    told, playback = past.plan.former.starts, Playback(past, math.inf)
    with suppress(InputError):  # its routes wait for each other
        playback.play()
    starts = {name: begun.start for name, begun in playback.begun.items() if name in told}
    return {name: start for name, start in starts.items() if past.plan.former.is_moved(name, start)}


class Playback:
    """Plays a plan until `now`, and collects the events that this gives.

    No task begins before its stated start. One that can no longer be done as planned is passed over, and stays open.
    """

    def __init__(self, past: History, now: float) -> None:
        self.past, self.day, self.now = past, past.day, now
        self.begun = dict(past.begun)
        self.places = {name: state.place for name, state in past.states.items()}
        self.head_starts = {name: state.head_start for name, state in past.states.items()}
        self.free = dict.fromkeys(past.ahead, past.plan.now or 0.0)
        self.free |= {name: state.free for name, state in past.states.items()}
        self.stopped = {name for name, state in past.states.items() if state.is_retired}
        self.states = dict(past.states)  # each robot's state in the shift that it has got to
        self.rests: dict[str, list[Entry]] = {name: [] for name in past.ahead}  # breaks and calls before the next task
        self.events: list[Event] = []

    def play(self) -> list[Event]:
        for name, work in self.day.work.items():
            if not work.ended_by:
                self._end(name, work.team, work.finish_by(self.past.plan.now or 0))
        visits: dict[str, dict[str, tuple[list[Entry], Visit]]] = {}
        for robot, route in self.past.ahead.items():
            rests: list[Entry] = []
            for entry in route:
                if not isinstance(entry, Visit):
                    rests.append(entry)
                else:
                    visits.setdefault(entry.task, {})[robot] = rests, entry
                    rests = []
        for name in self._order():
            if name in visits and name in self.day.tasks:
                self._visit(self.past.tasks.get(name) or self.day.tasks[name], visits[name])
        return self.events

    def _order(self) -> list[str]:
        """Sorts the tasks by the routes and, unless an edit has set it against them, by `after`."""
        routes = ([each.task for each in route if isinstance(each, Visit)] for route in self.past.ahead.values())
        by_routes = [pair for route in routes for pair in pairwise(["", *route])]
        by_lags = [(earlier, task.name) for task in self.day.open.values() for earlier in task.predecessors]
        with suppress(graphlib.CycleError):
            return _sorted(by_routes + by_lags)
        try:
            return _sorted(by_routes)
        except graphlib.CycleError as error:
            circle = " before ".join(map(repr, error.args[1]))
            raise InputError(f"the plan to start from cannot be played: its routes have {circle}") from None

    def _visit(self, task: ScheduleTask, members: dict[str, tuple[list[Entry], Visit]]) -> None:
        task = task.done_by(self.day.robots_of(members))
        for robot, (rests, visit) in members.items():
            self.rests[robot] += rests
            self._change_shifts(robot, visit.start or 0)
        trips = {robot: self._trip(robot, task) for robot in members}
        opens, closes = zip(*(rule.window(task, self.begun) for rule in rules_overriding(Rule.window)))
        stated = (visit.start or 0 for _, visit in members.values())
        start = task.next_start(max(*opens, *stated, *(trip.ready for trip in trips.values())))
        if is_late(start, min(closes)) or start == math.inf or not self._can_do(task, list(members), start):
            return
        if start >= self.now:
            self.stopped.update(members)
            return
        for robot, trip in trips.items():
            self.events += [
                inferred(begins, "started", robot=robot, break_=pause.name)
                for pause, begins in zip(trip.breaks, trip.begins)
            ]
            self.rests[robot], self.head_starts[robot] = [], math.inf
            self.places[robot] = self.day.atlas.exit(task)
        self.events.append(inferred(start, "started", task=task.name, robots=tuple(members)))
        self.begun[task.name] = Begun(start, task.duration)
        self._end(task.name, tuple(members), start + task.duration)

    def _change_shifts(self, name: str, time: float) -> None:
        for state in self.past.shifts.get(name, ())[1:]:
            if self.states[name].robot.available_from < state.robot.available_from <= time:
                self.states[name], self.places[name] = state, state.place
                self.free[name], self.head_starts[name] = max(self.free[name], state.free), 0.0
                self.rests[name] = [each for each in self.rests[name] if (each.start or time) >= state.free]
                if state.free < self.now:
                    self.stopped.discard(name)

    def _trip(self, name: str, task: ScheduleTask) -> Trip:
        if name not in self.past.states:
            return Trip.of(self.free[name], 0, ())
        state, atlas = self.states[name], self.day.atlas
        owed = {pause.name: pause for pause in state.breaks}
        rests = (rest for rest in self.rests[name] if isinstance(rest, Rest) and rest.name in owed)
        breaks = [
            owed[rest.name].model_copy(update={"release": max(rest.start or 0, owed[rest.name].release)})
            for rest in rests
        ]
        place, busy = self.places[name], 0.0
        for call in (each for each in self.rests[name] if each.key in self.day.stations):
            site = atlas.site(self.day.stations[call.key])
            busy += atlas.time(state.robot, place, site) + (call.finish or 0) - (call.start or 0)
            place = site
        travel = 0.0 if task.name in self.day.gone else atlas.time(state.robot, place, atlas.site(task))
        is_there = not busy and place.spot == atlas.site(task).spot
        busy += added_time(task, self.head_starts[name] if is_there else 0.0)
        return Trip.of(self.free[name], busy + travel, breaks)

    def _can_do(self, task: ScheduleTask, team: list[str], start: float) -> bool:
        robots = [self.states[name].robot for name in team if name in self.states]
        if self.stopped.intersection(team) or any(robot.is_retired_at(start) and task.duration for robot in robots):
            return False
        if any(name not in self.begun for name in task.predecessors if name in self.past.tasks):
            return False
        faults = (
            fault
            for rule in rules_overriding(Rule.check_team)
            for fault in rule.check_team(task, robots, self.day.tasks)
        )
        return len(robots) < len(team) or not any(faults)

    def _end(self, name: str, team: tuple[str, ...], finish: float) -> None:
        """Ends a task. It is abandoned if a member's shift ends first, or if a member has left the scenario."""
        stops = [self._stops_at(robot) for robot in team]
        if is_late(finish, first := min(stops)) and first <= self.now < math.inf:
            finish = max(first, self.begun[name].start, self.past.plan.now or 0)
            self.events.append(inferred(finish, "abandoned", task=name))
            del self.begun[name]
        elif finish <= self.now:
            self.events.append(inferred(finish, "finished", task=name))
        self.free |= dict.fromkeys(team, finish)

    def _stops_at(self, name: str) -> float:
        if name not in self.past.states:
            return self.now
        until = self.states[name].robot.latest_end
        return math.inf if until is None else until


def _sorted(pairs: list[tuple[str, str]]) -> list[str]:
    sorter: graphlib.TopologicalSorter[str] = graphlib.TopologicalSorter()
    for earlier, later in pairs:
        sorter.add(later, earlier)
    return list(sorter.static_order())
