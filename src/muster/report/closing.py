"""The end of a day: what was planned against what was done, for each job and crew, and what is left for tomorrow."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from muster.arithmetic import is_late
from muster.files.errors import InputError
from muster.problems.reading.task_sheet import own_columns
from muster.problems.schedule.day.archive import lapsed_tasks
from muster.problems.schedule.day.diary import Diary, Pause, TaskRecord, diary_of
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.history import History
from muster.problems.schedule.jobs import lateness_of
from muster.problems.schedule.plan import Assignment, SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.units import MINUTE
from muster.report.itineraries import Sheet, time_cell
from muster.report.tomorrow import tomorrow_sheet
from muster.report.workbook import book_of

TOMORROW = "Tomorrow"


class WorkedShift(NamedTuple):
    hours: ScheduleRobot  # the robot as it is in that shift
    leaves: float  # the latest departure for its first task
    home: float  # when its last task and the way home were over

    @property
    def duty(self) -> float:
        return self.home - self.leaves


@dataclass(frozen=True)
class Closing:
    """A day at its end, from which the closing workbook is written."""

    scenario: ScheduleScenario  # the scenario as the user wrote it, without the day's events
    day: DayState
    now: float
    diary: Diary
    planned: Mapping[str, Assignment]  # each task's crew and start in the day's first plan
    reasons: Mapping[str, str]  # the reason why each unassigned or lapsed task is not done

    @staticmethod
    def of(scenario: ScheduleScenario, past: History, first: SchedulePlan | None) -> "Closing":
        """Gathers the day from its history. Without a `first` plan, it takes the earliest one on record."""
        plan = past.plan
        if plan.now is None:
            raise InputError("the plan does not say what has happened; give the day's log as `events`, or a replan")
        reasons = plan.unassigned | lapsed_tasks(past.day, plan.now)
        # A plan also holds the scenario's hidden future, which the dispatcher never knew. That is left out here.
        diary, stated = (
            diary_of(past.day, plan.now),
            {task.name: task for task in scenario.tasks if task.takes is not None},
        )
        records = {name: each._replace(task=stated.get(name, each.task)) for name, each in diary.tasks.items()}
        known = {name: each for name, each in records.items() if each.task.known_at <= plan.now}
        return Closing(
            scenario, past.day, plan.now, diary._replace(tasks=known), _first_planned(first or plan), reasons
        )

    @property
    def left_over(self) -> list[TaskRecord]:
        return [each for each in self.diary.tasks.values() if each.progress in ("open", "under way")]

    def facts(self) -> dict[str, str]:
        units, records = self.day.units, self.diary.tasks.values()
        counts = Counter(each.progress for each in records)
        words = {"done": "done", "under way": "still under way", "open": "not done", "cancelled": "cancelled"}
        late = [time for each in records if each.start is not None and (time := lateness_of(each.task, each.start))]
        overtime = [time for robot in self.day.scenario.robots if (time := self.overtime_of(robot))]
        excesses = {robot.name: time for robot in self.day.scenario.robots if (time := self.excess_duty_of(robot))}
        too_long = ", ".join(f"{name} by {units.lasting(time)}" for name, time in excesses.items())
        return {
            "Closed": f"{self.scenario.name}, at {units.at(self.now, dated=True)}",
            "Tasks": ", ".join(f"{count:,} {text}" for key, text in words.items() if (count := counts[key])) or "none",  # type: ignore[index]
            "Planned": f"{len(self.planned):,} at first",
            "Late": f"{len(late):,}, by {units.lasting(sum(late))} in all" if late else "none",
            "Overtime": f"{units.lasting(sum(overtime))}, by {len(overtime):,} of the crews" if overtime else "none",
            **({"Duty": f"over the limit: {too_long}"} if too_long else {}),
            "Travel": units.length(sum(track.travelled for track in self.day.tracks.values())),
            TOMORROW: f"{len(self.left_over):,} left over, on the sheet {TOMORROW}",
        }

    def work_of(self, robot: str) -> list[TaskRecord]:
        """Returns the tasks that a robot has worked on, in the order of their starts."""
        return sorted(
            (each for each in self.diary.tasks.values() if robot in each.team), key=lambda each: each.start or 0
        )

    def shifts_of(self, robot: ScheduleRobot) -> Iterator[WorkedShift]:
        """Yields each shift that has work, also if that was broken off."""
        atlas, shifts, (base, end) = self.day.atlas, robot.in_each_shift, self.day.atlas.trip(robot)
        visits = [(each.start or 0.0, each.finish or 0.0, each.task) for each in self.work_of(robot.name)]
        visits += [(each.start, each.until, self.diary.tasks[each.name].task) for each in self.broken_off_by(robot)]
        visits.sort(key=lambda visit: visit[0])
        for shift, later in zip(shifts, [*(each.available_from for each in shifts[1:]), math.inf]):
            own = [visit for visit in visits if visit[0] < later]
            visits = visits[len(own) :]
            if own:
                (start, _, first), (_, finish, last) = own[0], own[-1]
                ways = atlas.time(shift, base, atlas.site(first)), atlas.time(shift, atlas.exit(last), end)
                there, back = (way if way < math.inf else 0.0 for way in ways)
                leaves = max(start - there, min(shift.available_from, start))
                yield WorkedShift(shift, leaves, min(finish, self.now) + back)

    def broken_off_by(self, robot: ScheduleRobot) -> list[Pause]:
        return [each for each in self.diary.pauses if (each.robot, each.sort) == (robot.name, "abandoned")]

    def overtime_of(self, robot: ScheduleRobot) -> float:
        """Returns the time that a robot worked past the ends of its shifts, whether that was allowed or not."""
        ends = ((each.hours.available_until, each.home) for each in self.shifts_of(robot))
        return sum(max(end - until, 0.0) for until, end in ends if until is not None)

    def excess_duty_of(self, robot: ScheduleRobot) -> float:
        """Returns the time for which a robot was on duty beyond its `max_duty`."""
        most = math.inf if robot.max_duty is None else robot.max_duty
        return sum(each.duty - most for each in self.shifts_of(robot) if is_late(each.duty, most))


def _first_planned(plan: SchedulePlan) -> dict[str, Assignment]:
    """Returns each task's crew and start in the earliest plan that this plan remembers."""
    routes = [order for order in plan.orders if order.route is not None]
    if routes and not any(order.is_live for order in plan.orders):
        plan = SchedulePlan(routes={order.robot: order.route or () for order in routes if order.time == routes[0].time})
    teams, starts = (plan.teams(), plan.starts()) if plan.now is None else (plan.former.teams, plan.former.starts)
    return {name: Assignment(robots=tuple(team), start=starts.get(name)) for name, team in teams.items()}


def closing_workbook(closing: Closing) -> bytes:
    units, robots = closing.day.units, closing.day.scenario.robots
    records = sorted(closing.diary.tasks.values(), key=lambda each: math.inf if each.start is None else each.start)
    jobs = [_job(closing, record) for record in records]
    header = [*dict.fromkeys(name for job in jobs for name in job)]
    sheets = {
        "Summary": Sheet(["The day", ""], [*map(list, closing.facts().items())]),
        "Tasks": Sheet.of([dict.fromkeys(header) | job for job in jobs], ("task", "status")),
        "Crews": Sheet.of([_crew(closing, robot) for robot in robots], ("crew",)),
        TOMORROW: tomorrow_sheet(closing.scenario, [each.task for each in closing.left_over], units),
    }
    return book_of(sheets, units)


def _durations(closing: Closing, values: Mapping[str, float | None]) -> dict[str, float | None]:
    """Returns durations as numbers, so that a sheet can add them up. They are minutes if the scenario has units."""
    units = closing.day.units
    suffix, factor = (" (min)", float(units.seconds) / MINUTE) if units.time or units.has_clock else ("", 1.0)
    return {name + suffix: None if value is None else round(value * factor, 1) for name, value in values.items()}


def _job(closing: Closing, record: TaskRecord) -> dict[str, Any]:
    task, start, finish = record.task, record.start, record.finish
    planned = closing.planned.get(task.name) or Assignment(robots=())
    tries = [*map(closing.day.units.at, closing.day.broken_off.get(task.name, ()))]
    remarks = [f"broken off, or nobody was home, at {' and '.join(tries)}"] if tries else []
    remarks += ["its start is a guess"] * record.is_start_guessed + ["its finish is a guess"] * record.is_end_guessed
    remarks += ["added during the day"] * (task.name in closing.day.added_at)
    is_measured = record.progress == "done" and not (record.is_start_guessed or record.is_end_guessed)
    remarks += (
        [closing.reasons[task.name]] if record.progress == "open" and task.name in closing.reasons and not tries else []
    )
    if task.delivers and record.progress == "open" and closing.diary.tasks[task.delivers].progress == "done":
        remarks.append(f"the goods of {task.delivers} have been picked up, and are not delivered")
    durations = {
        "start moved by": None if start is None or planned.start is None else start - planned.start,
        "estimate": task.done_by(closing.day.robots_of(record.team or planned.robots)).duration,
        "took": None if start is None or finish is None or not is_measured else finish - start,
        "late": None if start is None else lateness_of(task, start) or None,
    }
    row = {
        "task": task.name,
        "status": "not done" if record.progress == "open" else record.progress,
        "planned crew": ", ".join(planned.robots),
        "crew": ", ".join(record.team),
        "planned start": time_cell(planned.start),
        "start": time_cell(start),
        "finish": time_cell(finish if record.progress == "done" else None),
        **_durations(closing, durations),
        "remarks": "; ".join(remarks),
    }
    return row | {
        f"{title} (yours)" if title in row else title: cell for title, cell in own_columns(closing.scenario, task)
    }


def _crew(closing: Closing, robot: ScheduleRobot) -> dict[str, Any]:
    work, shifts = closing.work_of(robot.name), [*closing.shifts_of(robot)]
    unit, factor = closing.day.units.shown_distance
    planned = {
        name: each
        for name, each in closing.planned.items()
        if robot.name in each.robots and name in closing.diary.tasks
    }
    estimates = {
        name: closing.diary.tasks[name].task.done_by(closing.day.robots_of(each.robots)).duration
        for name, each in planned.items()
    }
    planned_ends = [each.start + estimates[name] for name, each in planned.items() if each.start is not None]
    in_vain = sum(each.until - each.start for each in closing.broken_off_by(robot))
    done = [each for each in work if each.progress == "done"]
    durations = {
        "planned work": sum(estimates.values(), 0.0),
        "work": sum((min(each.finish or 0, closing.now) - (each.start or 0) for each in work), 0.0) + in_vain,
        "overtime": closing.overtime_of(robot),
        "duty": sum((each.duty for each in shifts), 0.0),
    }
    return {
        "crew": robot.name,
        "tasks planned": len(planned),
        "tasks done": len(done),
        "planned last finish": time_cell(max(planned_ends, default=None)),
        "last finish": time_cell(done[-1].finish if done else None),
        "home, by estimate": time_cell(shifts[-1].home if shifts and done == work else None),
        "shift ends": time_cell((shifts[-1].hours if shifts else robot.in_each_shift[-1]).available_until),
        **_durations(closing, durations),
        f"travel ({unit})" if unit else "travel": round(closing.day.tracks[robot.name].travelled * factor, 1),
    }
