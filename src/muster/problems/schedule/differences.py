"""Finds what has changed from one plan to the next, so that a dispatcher knows whom to tell."""

from collections.abc import Collection, Mapping, Sequence
from statistics import median

from muster.problems.measured import units_of
from muster.problems.schedule.plan import Assignment, Change, Former, SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Visit
from muster.problems.units import Units

TOLERATED_SECONDS = 15 * 60


def former_of(scenario: ScheduleScenario, old: SchedulePlan, begun: Collection[str]) -> Former:
    """Returns the teams and starts that the `old` plan has promised for the tasks that have not begun."""
    teams = {task: tuple(team) for task, team in old.teams().items() if task not in begun}
    starts = {task: start for task, start in old.starts().items() if task in teams}
    return Former(teams=teams, starts=starts, tolerance=tolerance_of(scenario, old))


def tolerance_of(scenario: ScheduleScenario, plan: SchedulePlan) -> float:
    """Returns how far a start may shift before it counts as moved: 15 minutes or, without a clock, a typical trip."""
    units = units_of(scenario)
    if units.has_clock:
        return float(TOLERATED_SECONDS / units.seconds)
    trips, free = [], {robot.name: robot.available_from for robot in scenario.robots}
    for robot, route in plan.routes.items():
        time = free.get(robot, 0.0)
        for entry in route:
            if isinstance(entry, Visit) and entry.arrive is not None and entry.arrive > time:
                trips.append(entry.arrive - time)
            time = entry.finish or time
    return median(trips or [task.duration / 4 for task in scenario.tasks] or [0.0])


def changes_from(former: Former, teams: Mapping[str, Sequence[str]], starts: Mapping[str, float]) -> list[Change]:
    """Returns the changes, the soonest first. `teams` holds only the tasks that have not begun."""
    changes = []
    for task in {**former.teams, **teams}:
        old, new = former.teams.get(task), teams.get(task)
        if old is None or new is None:
            sort = "new" if old is None else "dropped"
        elif set(old) != set(new):
            sort = "team"
        elif former.is_moved(task, starts[task]):
            sort = "moved"
        else:
            continue
        was = old and {"robots": old, "start": former.starts.get(task)}
        now = new and {"robots": new, "start": starts[task]}
        changes.append(Change.model_validate({"task": task, "change": sort, "was": was, "is": now}))
    return sorted(changes, key=lambda change: (change.soonest, change.task))


def describe(assignment: Assignment | None, units: Units) -> str:
    if assignment is None:
        return ""
    return ", ".join(assignment.robots) + ("" if assignment.start is None else f" at {units.at(assignment.start)}")


def in_words(change: Change, units: Units) -> str:
    """Describes a change, without the name of its task."""
    was, now = describe(change.was, units), describe(change.is_, units)
    return f"new: {now}" if not was else f"dropped; was {was}" if not now else f"now {now}; was {was}"
