"""Checks the history in a plan's routes against its events, and both against the scenario's constraints."""

import math
from collections.abc import Iterator
from itertools import pairwise

from muster.arithmetic import is_late
from muster.problems.schedule.history import History
from muster.problems.schedule.rules import rules_overriding
from muster.problems.schedule.rules.rule import Rule
from muster.problems.schedule.visits import Rest, Visit

TOO_FAST_SHARE = 0.5  # a trip that is reported to have taken less than this share of its time gets a warning


def history_mismatches(past: History) -> Iterator[str]:
    """Yields the ways in which the routes disagree with what the events say has happened."""
    now, at = past.plan.now, past.units.exactly_at
    if now is None:
        return
    teams = past.plan.teams()
    for name, work in past.day.work.items():
        if set(teams.get(name, ())) != set(work.team):
            members = ", ".join(teams.get(name, ())) or "nobody"
            yield f"{name!r} was started by {', '.join(work.team)}, but its team is {members}"
    for robot, route in past.plan.routes.items():
        history = past.history[robot]
        if list(route[: len(history)]) != history:
            yield f"the route of {robot!r} has something that has begun after something that has not"
        visits = [each for each in history if isinstance(each, Visit)]
        for visit in visits:
            if visit.start is None or _differ(visit.start, past.starts[visit.task]):
                yield f"{visit.task!r} started at {at(past.starts[visit.task])}, but not in the route of {robot!r}"
        for earlier, later in pairwise(visit.task for visit in visits):
            if past.starts[later] < past.starts[earlier]:
                yield f"the route of {robot!r} has {earlier!r} before {later!r}, which started sooner"
        for entry in past.ahead[robot]:
            if not isinstance(entry, Rest) and entry.start is not None and is_late(now, entry.start):
                yield f"{robot!r} is to start {entry.key[1]!r} at {at(entry.start)}, which is past, and it did not"
    if not past.plan.events:  # without a log, no report can excuse a trip that was too fast
        yield from _too_fast_trips(past, share=1 - 1e-6)


def _differ(one: float, other: float) -> bool:
    return is_late(one, other) or is_late(other, one)


def _too_fast_trips(past: History, share: float) -> Iterator[str]:
    day, lasting = past.day, past.units.lasting
    for name, track in day.tracks.items():
        for earlier, later in pairwise(track.tasks if track.robot else ()):
            one, other = (day.tasks[str(work.cause.task)] for work in (earlier, later))
            assert track.robot
            trip = day.atlas.time(track.robot, day.atlas.exit(one), day.atlas.site(other))
            is_known = (
                earlier.start >= track.robot.available_from
                and earlier.is_done
                and not day.gone & {one.name, other.name}
            )
            if is_known and is_late(earlier.until + share * trip, later.start):
                took = lasting(later.start - earlier.until)
                way = f"the way takes {lasting(trip)}" if trip < math.inf else "there is no way"
                yield f"{name!r} went from {one.name!r} to {other.name!r} in {took}, though {way}"


def soft_violations(past: History) -> Iterator[str]:
    """Yields warnings for the constraints that the history breaks. They are facts, so the plan stays valid."""
    return (f"before `now`, {fault}" for fault in _faults_of_history(past))


def _faults_of_history(past: History) -> Iterator[str]:
    at = past.units.exactly_at
    for name, start in past.starts.items():
        task, team = past.tasks[name], past.day.work[name].team
        robots = [past.states[robot].robot for robot in team if robot in past.states]
        for rule in rules_overriding(Rule.check_team) if len(robots) == len(team) else ():
            yield from rule.check_team(task, robots, past.starts)
        for rule in rules_overriding(Rule.check_start):
            yield from rule.check_start(task, start, past.begun, at)
        if is_late(opens := past.window(task)[0], start):
            yield f"task {name!r} starts at {at(start)}, though it may not until {at(opens)}"
        for robot in robots:
            hours = (each for own in past.scenario.robots if own.name == robot.name for each in own.in_each_shift)
            if all(is_late(each.available_from, start) or is_late(start, each.latest_end) for each in hours):
                yield f"{robot.name!r} starts {name!r} at {at(start)}, outside its shift"
    yield from _overtime(past)
    yield from _too_fast_trips(past, TOO_FAST_SHARE)


def _overtime(past: History) -> Iterator[str]:
    at, lasting = past.units.exactly_at, past.units.lasting
    for robot in past.scenario.robots:
        for work in (work for work in past.day.tracks[robot.name].tasks if work.ended_by):
            shifts = (each for each in robot.in_each_shift if each.available_from <= work.start)
            ends = max((each.available_until or math.inf for each in shifts), default=math.inf)
            if work.start <= ends and is_late(work.until, ends):
                overtime = f"{lasting(work.until - ends)} of overtime after its shift ended at {at(ends)}"
                yield f"{robot.name!r} works on {work.cause.task!r} until {at(work.until)}, which is {overtime}"
