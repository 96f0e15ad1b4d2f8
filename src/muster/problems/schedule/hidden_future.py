"""Checks a plan against the scenario's hidden future: when tasks come in, how long they take, and outages."""

import graphlib
from collections.abc import Iterator
from contextlib import suppress

from muster.arithmetic import is_late
from muster.problems.schedule.earliest import Contradiction
from muster.problems.schedule.history import History
from muster.problems.schedule.lanes.driving import PathMissesStop
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules.future import is_an_outage
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.visits import Rest


def with_its_outages(past: History) -> History:
    """Inserts into the routes, as breaks, the outages that the plan does not list.

    Each goes before the first stop that would not be over when the outage begins.
    """
    unnamed = [
        (pause.release, name, state, pause)
        for name, states in past.shifts.items()
        for state in states
        for pause in state.breaks
        if is_an_outage(pause) and (Rest.sort, pause.name) not in (entry.key for entry in past.ahead[name])
    ]
    with suppress(graphlib.CycleError, Contradiction, PathMissesStop):  # the checker says what is wrong
        for begins, name, state, pause in sorted(unnamed, key=lambda each: each[:2]):
            times, route = Timetable(past), list(past.plan.routes.get(name, ()))
            if is_late(times.home_at(state), begins) and len(times.passages[state]) > 1:
                over = sum(not is_late(entry.finish or 0, begins) for entry in times.routes()[name])
                route.insert(over, Rest(name=pause.name, start=begins))
                past = past.with_plan(past.plan.model_copy(update={"routes": past.plan.routes | {name: tuple(route)}}))
    return past


def hidden_future_conflicts(scenario: ScheduleScenario, past: History) -> Iterator[str]:
    """Yields the ways in which the plan's log contradicts the scenario's `known_at`, `takes` and `outages`."""
    at, lasting = past.units.exactly_at, past.units.lasting
    for task in (task for task in scenario.tasks if task.name in past.day.work):
        work = past.day.work[task.name]
        if is_late(task.known_at, work.start):
            yield f"task {task.name!r} starts at {at(work.start)}, but nobody knows of it until {at(task.known_at)}"
        due = work.start + (task.takes or 0)
        if task.takes is not None and work.is_done and (is_late(work.until, due) or is_late(due, work.until)):
            took = lasting(work.until - work.start)
            yield f"task {task.name!r} is done in {took}, but it takes {lasting(task.takes)}"
    for robot in scenario.robots:
        for begins, ends in robot.times_out:
            for work in past.day.tracks[robot.name].tasks:
                if is_late(work.until, begins) and is_late(ends, work.start) and work.ended_by:
                    out = f"from {at(begins)} to {at(ends)}"
                    yield f"{robot.name!r} works on {work.cause.task!r} while it is out, {out}"


def timed(scenario: ScheduleScenario, plan: SchedulePlan) -> SchedulePlan:
    """Returns the plan with all times filled into its routes."""
    return plan.model_copy(update={"routes": Timetable(with_its_outages(History(scenario, plan))).routes()})
