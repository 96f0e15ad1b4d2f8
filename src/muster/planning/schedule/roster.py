"""The robots and tasks that are left to plan, and the numbers that planners know them by."""

import copy
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from muster.arithmetic import leeway
from muster.planning.schedule.draft import NEXT_PHASE, Draft
from muster.planning.schedule.instance import Lists
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.past import Past, StartState
from muster.problems.schedule.plan import Former
from muster.problems.schedule.rules.breaks import way_home
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.visits import Entry, Rest, Visit


class Roster:
    def __init__(self, past: Past, hopeful: bool = False) -> None:
        """A `hopeful` one keeps the robots that cannot get home in time, if their old routes may be short cuts."""
        self.past, self.scenario = past, past.scenario
        at_risk = (
            [] if past.plan.now is None else [name for name, state in past.states.items() if state.obstacle(past.units)]
        )
        self.bound_to_work = {name for name in at_risk if hopeful and _may_have_a_short_cut(past, name)}
        # On a day that is under way, a robot that would break a rule whatever it does only goes home.
        self.states = [
            state
            for name, state in past.states.items()
            if not state.is_retired and (name not in at_risk or name in self.bound_to_work)
        ]
        self.tasks = [task for task in past.scenario.tasks if task.name not in past.starts]
        self.robot_numbers = {state.robot.name: number for number, state in enumerate(self.states)}
        self.task_numbers = {task.name: number for number, task in enumerate(self.tasks)}
        self.origin = float(min((state.free for state in self.states), default=0))

    def latest(self, time: float | None) -> float:
        """A limit, from the origin. It has half the checker's leeway, so that no rounding makes the two disagree."""
        return math.inf if time is None else time - self.origin + leeway(time) / 2

    def robot_lists(self, teams: Iterable[Iterable[str]]) -> Lists:
        """A team that has lost a member is empty."""
        return Lists.of_numbers([self.numbers_of(team) or [] for team in teams])

    def leading_to(self, task: ScheduleTask, prize: float) -> "Roster":
        """With only this task and those that it follows. Each that is optional gets the `prize`."""
        names, waiting = set[str](), [task.name]
        while waiting:
            if (name := waiting.pop()) in self.task_numbers and name not in names:
                names.add(name)
                waiting += self.past.tasks[name].predecessors
        part, kept = copy.copy(self), (self.past.tasks[name] for name in sorted(names))
        part.tasks = [each if each.is_required else each.model_copy(update={"prize": prize}) for each in kept]
        part.task_numbers = {each.name: number for number, each in enumerate(part.tasks)}
        return part

    @property
    def sent_home(self) -> list[StartState]:
        """The robots that can do no more, and still have a way to go."""
        others = (state for name, state in self.past.states.items() if name not in self.robot_numbers)
        return [state for state in others if 0 < state.to_end < math.inf]

    @property
    def lacks_a_robot(self) -> bool:
        """Whether it lacks a robot that is still on its shift. A short cut by some task might have saved that one."""
        return len(self.states) < sum(not state.is_retired for state in self.past.states.values())

    def leaves_one_stranded(self, draft: Draft) -> bool:
        """Whether a robot that could only get home by way of some tasks has got none."""
        return any(
            state.robot.name in self.bound_to_work and not route for state, route in zip(self.states, draft.routes)
        )

    def numbers_of(self, team: Iterable[str]) -> list[int] | None:
        """None if one of the robots can do no more."""
        numbers = [self.robot_numbers.get(name, -1) for name in team]
        return None if -1 in numbers else numbers

    def old_draft(self) -> Draft:
        """What the plan to start from has after `now`."""
        routes = []
        for name in self.robot_numbers:
            entries = (
                each for each in self.past.ahead[name] if isinstance(each, Rest) or each.task in self.task_numbers
            )
            routes.append([self.task_numbers[each.task] if isinstance(each, Visit) else NEXT_PHASE for each in entries])
        return Draft(routes)

    def timetable(self, draft: Draft, former: Former, floors: Mapping[int, float] = {}) -> Timetable:
        """Of the whole day: its history, the draft with any `floors` for its starts, and the breaks on the way home."""
        starts = {task: self.origin + floor for task, floor in floors.items()}
        routes = {name: list(history) for name, history in self.past.history.items()}
        for state, route in zip(self.states, draft.routes):
            breaks = (Rest(name=pause.name) for pause in state.breaks)
            routes[state.robot.name] += (
                next(breaks) if task == NEXT_PHASE else Visit(task=self.tasks[task].name, start=starts.get(task))
                for task in route
            )
        plan = self.past.plan.model_copy(update={"routes": routes, "former": former})
        times = Timetable(self.past.with_plan(plan))
        last_breaks = {name: _last_breaks(times, state) for name, state in self.past.states.items() if state.breaks}
        if not any(last_breaks.values()):
            return times
        routes = {name: route + last_breaks.get(name, []) for name, route in routes.items()}
        return Timetable(self.past.with_plan(plan.model_copy(update={"routes": routes})))


def _may_have_a_short_cut(past: Past, name: str) -> bool:
    state = past.states[name]
    has_tasks = any(isinstance(entry, Visit) for entry in past.ahead[name])
    is_hopeless = replace(state, to_end=0.0).obstacle(past.units)
    return has_tasks and state.robot.profile in past.atlas.matrices and state.end is not None and not is_hopeless


def _last_breaks(times: Timetable, state: StartState) -> list[Entry]:
    *earlier, last = times.legs[state.robot.name]
    if last.earlier:
        left = state.breaks[sum(len(leg.breaks) for leg in earlier) :]
        trip = way_home(times.finish(last.earlier), last.length / state.robot.speed, left)
    else:
        trip = state.idle_trip()
    return [Rest(name=pause.name) for pause in trip.breaks if trip.travel < math.inf]
