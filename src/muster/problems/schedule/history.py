"""What a plan takes as given: its history before `now`, and where that leaves each robot."""

import copy
from collections import Counter
from collections.abc import Collection
from functools import cached_property

from muster.arithmetic import is_late
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.stored_plans import day_of
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules import rules_overriding
from muster.problems.schedule.rules.future import foreseen
from muster.problems.schedule.rules.rule import Begun, Rule
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.states import StartState, states_of
from muster.problems.schedule.visits import Entry, Visit


class History:
    """A plan split at `now` into `history` and what lies `ahead`, with each robot's state at that time.

    Without a `now` there is no history, and each robot is at its start. Most code calls an instance `past`.
    """

    def __init__(
        self,
        scenario: ScheduleScenario,
        plan: SchedulePlan | None = None,
        day: DayState | None = None,
        tasks: Collection[str] | None = None,
    ) -> None:
        """`day` defaults to the state that the plan's own events give. Raises `InputError` if they cannot be true."""
        plan = plan or SchedulePlan(routes={})
        self.day = day or day_of(foreseen(scenario, plan.now), plan)
        scenario = self.day.scenario
        self.atlas, self.units = self.day.atlas, self.day.units
        # A replan's scenario has the added tasks and the true durations, and lacks the cancelled tasks.
        self.scenario = scenario if plan.now is None else self.day.scenario_at(plan.now, tasks)
        self.tasks = {task.name: task for task in self.scenario.tasks}
        self.starts = {name: self.day.work[name].start for name in self.tasks if name in self.day.work}
        self.begun = {name: Begun(start, self.tasks[name].duration) for name, start in self.starts.items()}
        self.shifts = {robot.name: states_of(self.day, robot.name, plan.now) for robot in scenario.robots}
        self._split(plan)

    @cached_property
    def states(self) -> dict[str, StartState]:
        """The state of each robot in its present shift."""
        return {name: states[0] for name, states in self.shifts.items()}

    def with_shifts(self, shifts: dict[str, list[StartState]]) -> "History":
        other = copy.copy(self)
        other.shifts = shifts
        vars(other).pop("states", None)
        return other

    def with_plan(self, plan: SchedulePlan, is_all_ahead: bool = False) -> "History":
        """Returns a copy with the same history and the future of another plan.

        `is_all_ahead` is for the routes of a live day, which leave their history out.
        """
        other = copy.copy(self)
        if is_all_ahead:
            other.plan, other.history = plan, {robot: [] for robot in self.history}
            other.ahead = {robot: list(plan.routes.get(robot, ())) for robot in self.ahead}
        else:
            other._split(plan)
        return other

    def _split(self, plan: SchedulePlan) -> None:
        self.plan = plan
        self.history: dict[str, list[Entry]] = {}
        self.ahead: dict[str, list[Entry]] = {}
        for robot, route in (dict.fromkeys(self.states, ()) | plan.routes).items():
            self.history[robot], self.ahead[robot] = [], []
            track = self.day.tracks.get(robot)
            made = Counter(pause.cause.subject for pause in track.pauses) if track and route else Counter()
            for entry in route:
                is_history = entry.task in self.day.work if isinstance(entry, Visit) else made[entry.key] > 0
                (self.history if is_history else self.ahead)[robot].append(entry)
                if not isinstance(entry, Visit):
                    made[entry.key] -= 1

    def window(self, task: ScheduleTask) -> tuple[float, float]:
        """Returns the task's earliest and latest start, given the tasks that have begun."""
        opens, closes = zip(*(rule.window(task, self.begun) for rule in rules_overriding(Rule.window)))
        return max(opens), min(closes)

    def closes_after(self, task: ScheduleTask, start: float) -> float:
        """Returns how far a `start` can be put off without leaving the window that it lies in."""
        return min([self.window(task)[1], *(to for _, to in task.windows if not is_late(start, to))])
