"""From an old plan and an edited scenario, to what a new plan takes as given."""

import math
from collections.abc import Sequence

from muster.files.errors import InputError
from muster.problems.measured import units_of
from muster.problems.schedule.atlas import Atlas, Place
from muster.problems.schedule.checker import check
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.plan import Entry, Former, Rest, SchedulePlan, Underway, Visit
from muster.problems.schedule.rules.breaks import Trip, in_order
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.timetable import timed
from muster.progress import notice

MOST_NAMED = 5


def carried_over(scenario: ScheduleScenario, old: SchedulePlan, now: float | None) -> SchedulePlan:
    """The old plan as it stands at `now`, without what the scenario no longer has. Its future may break rules."""
    if now is not None and old.now is not None and now < old.now:
        at = units_of(scenario).exactly_at
        raise InputError(f"`now` is {at(now)}, but the plan to start from was made later, at {at(old.now)}")
    now = old.now if now is None else now
    old = old if now is None else _timed(scenario, old)
    robots, tasks = {robot.name: robot for robot in scenario.robots}, {task.name for task in scenario.tasks}
    teams = old.teams()
    _notice_gone("robots", [name for name, route in old.routes.items() if route and name not in robots])
    _notice_gone("tasks", [name for name in teams if name not in tasks])
    routes, underway, journeys = {}, {}, Journeys(scenario, old)
    for name in robots | old.routes:
        robot, route = robots.get(name), old.routes.get(name, ())
        known: set[tuple[type, str]] = {
            (Visit, task) for task in tasks.intersection(each.task for each in route if isinstance(each, Visit))
        }
        known |= {(Rest, pause.name) for pause in (robot.breaks if robot else ())}
        kept = list({key: each for each in route if (key := _key(each)) in known}.values())
        history = [each for each in kept if now is not None and (each.start or 0) < now]
        if robot and now is not None:
            underway[name] = journeys.by(robot, now)
            history += journeys.idle_breaks(robot, underway[name], history, now)
            passed = set(map(_key, history))
            routes[name] = [*history, *(each for each in kept if _key(each) not in passed)]
        elif robot or history:
            routes[name] = kept if robot else history
    begun = {
        each.task
        for route in old.routes.values()
        for each in route
        if isinstance(each, Visit) and now is not None and (each.start or 0) < now
    }
    former = Former(teams={task: tuple(team) for task, team in teams.items() if task in tasks and task not in begun})
    return SchedulePlan.model_validate({"now": now, "routes": routes, "underway": underway, "former": former})


def _key(entry: Entry) -> tuple[type, str]:
    return (Visit, entry.task) if isinstance(entry, Visit) else (Rest, entry.name)


def _notice_gone(what: str, names: Sequence[str]) -> None:
    if names:
        more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
        notice(
            f"notice: the plan to start from has {what} that the scenario lacks: {', '.join(names[:MOST_NAMED])}{more}"
        )


def _timed(scenario: ScheduleScenario, old: SchedulePlan) -> SchedulePlan:
    """Stated starts count. A plan without them is timed, which takes a scenario that it fits."""
    if any(each.start is None for route in old.routes.values() for each in route):
        done = old.teams()
        old = old.model_copy(update={"unassigned": {task.name: "" for task in scenario.tasks if task.name not in done}})
        if problems := check(scenario, old).problems:
            raise InputError(
                f"the plan to start from does not state all its starts, and cannot be timed: {problems[0]}"
            )
        return timed(scenario, old)
    starts: dict[str, float | None] = {}
    for robot, route in old.routes.items():
        if (times := [each.start or 0 for each in route]) != sorted(times):
            raise InputError(f"in the plan to start from, the starts of {robot!r} are not in order")
        for visit in (each for each in route if isinstance(each, Visit)):
            if starts.setdefault(visit.task, visit.start) != visit.start:
                raise InputError(f"in the plan to start from, the team of {visit.task!r} disagrees on its start")
    return old


class Journeys:
    """Follows robots through an old plan. Each sets off as soon as it is free, as the plan's `arrive` has it."""

    def __init__(self, scenario: ScheduleScenario, old: SchedulePlan) -> None:
        self.atlas, self.old, self.tasks = Atlas(scenario), old, {task.name: task for task in scenario.tasks}

    def by(self, robot: ScheduleRobot, now: float) -> Underway:
        atlas, old = self.atlas, self.old
        (place, goal), since, travelled, used = atlas.trip(robot), robot.available_from, 0.0, False
        route, began = old.routes.get(robot.name, ()), 0.0
        if old.now is not None and (was := old.underway.get(robot.name)):
            place, since, travelled, used, began = (
                atlas.place(was.position, ""),
                was.since,
                was.travelled,
                was.used,
                old.now,
            )
        for visit in (each for each in route if isinstance(each, Visit)):
            start, (site, exit) = visit.start or 0.0, self._places(robot, visit.task)
            if start >= now:
                goal = site
                break
            task = self.tasks.get(visit.task)
            # A task that has got shorter frees its robots at `now`, and no sooner than was planned.
            since = max(since, start + task.duration if task else start, min(visit.finish or 0, now))
            if start >= began and site and exit:
                legs = atlas.distance(robot, place, site), atlas.distance(robot, site, exit)
                place, travelled = exit, travelled + sum(leg for leg in legs if leg < math.inf)
            used = True
        leaves, length = max(since, began), atlas.distance(robot, place, goal)
        if goal and robot.name in old.routes and leaves < now and 0 < length < math.inf:
            place, since, length = self._on_the_way(robot, (place, goal), leaves, now)
            travelled += length
        position = place.label if robot.profile in atlas.matrices or place.point is None else place.point
        return Underway(position=position, since=since, travelled=travelled, used=used)

    def _places(self, robot: ScheduleRobot, name: str) -> tuple[Place | None, Place | None]:
        """Where a task began and ended, as the old plan knew it. None if nobody knows any more."""
        task, stated = self.tasks.get(name), self.old.places
        site = self.atlas.place(stated.get(name, task.position if task else None), name)
        end = stated.get(f"{name}:end", task.end if task else None)
        exit = site if end is None else self.atlas.place(end, f"{name}:end")
        if self.atlas.knows(robot, site) and self.atlas.knows(robot, exit):
            return site, exit
        notice(
            f"notice: it is not known where {name!r} was, so {robot.name!r} is taken to have stayed where it was before"
        )
        return None, None

    def _on_the_way(
        self, robot: ScheduleRobot, leg: tuple[Place, Place], leaves: float, now: float
    ) -> tuple[Place, float, float]:
        """Where it is, since when, and how far it has come. A matrix knows no places in between."""
        (origin, goal), length = leg, self.atlas.distance(robot, *leg)
        breaks = {pause.name: pause for pause in robot.breaks}
        rests = [each for each in self.old.routes[robot.name] if isinstance(each, Rest) and each.name in breaks]
        spans = [
            (each.start or 0, (each.start or 0) + breaks[each.name].duration)
            for each in rests
            if (each.start or 0) < now
        ]
        arrives = leaves + length / robot.speed
        for begins, ends in spans:
            arrives += max(ends - max(begins, leaves), 0) if begins < arrives else 0
        must_stop = robot.available_until is not None and robot.available_until <= now
        if arrives <= now or (robot.profile in self.atlas.matrices and not must_stop):
            return goal, arrives, length
        moved = robot.speed * (
            now - leaves - sum(max(min(ends, now) - max(begins, leaves), 0) for begins, ends in spans)
        )
        if robot.profile in self.atlas.matrices or not (origin.point and goal.point):
            return origin, now, moved
        return Place("", self.atlas.between(origin.point, goal.point, moved / length)), now, moved

    def idle_breaks(self, robot: ScheduleRobot, at: Underway, history: Sequence[Entry], now: float) -> list[Rest]:
        """Those whose windows have closed while it stood at its end. It has had them, should it be called out again."""
        taken, place = {each.name for each in history if isinstance(each, Rest)}, self.atlas.place(at.position, "")
        if self.atlas.distance(robot, place, self.atlas.trip(robot)[1]) or (robot.available_until or math.inf) <= now:
            return []
        passed = [pause for pause in robot.breaks if pause.name not in taken and at.since <= pause.latest_start < now]
        return [rest for rest in Trip.of(at.since, 0, in_order(passed, at.since)).rests() if (rest.start or 0) < now]
