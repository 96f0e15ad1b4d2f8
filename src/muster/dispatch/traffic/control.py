"""Adds to each robot's next stop the nodes on its way, and how many of them it may enter now."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from muster.dispatch.deciders.outlook import TRAFFIC, Decision, Situation
from muster.dispatch.deciders.replanner import Replanner
from muster.dispatch.snapshot import Alert
from muster.dispatch.traffic.blockages import Blocked, cut_off
from muster.dispatch.traffic.courses import Course, resumed
from muster.dispatch.traffic.steering import Steering, note_errands
from muster.dispatch.traffic.whereabouts import Whereabouts, whereabouts
from muster.files.errors import InputError
from muster.planning.traffic.allowances import with_margins, with_scarce_places, without_blocked_ways
from muster.planning.traffic.paths import Paths
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.lanes.parking import parking_of
from muster.problems.schedule.past import Past

AHEAD = (
    2  # nodes that are released to a robot. With more, paths could be changed less; with one, it would stop at each.
)
OF_TIME, OF_TRAVEL = 0.1, 0.2  # the shares that the search adds to each way, for traffic


class TrafficControl:
    """A line with nothing but readings is answered without a search, unless the last is a typical trip ago."""

    def __init__(self, replanner: Replanner) -> None:
        self.replanner = replanner
        self._spent: Paths | None = None

    def require_fit(self, scenario: Any) -> None:
        for task in (task for task in scenario.tasks if task.end not in (None, task.position)):
            advice = "write it as two tasks, one with a `pickup` and one that `delivers` it"
            raise InputError(f"task {task.name!r} has an `end`, which a live day on a `layout` cannot drive; {advice}")

    def decide(self, situation: Situation) -> Decision:
        began, day, last = time.perf_counter(), situation.day, situation.last
        memory = last.memory.get(TRAFFIC, {})
        robots = memory.get("robots", {})
        found = {name: whereabouts(day, name, robots.get(name)) for name, track in day.tracks.items() if track.robot}
        outages = [sorted(name for name in found if day.tracks[name].back_at > situation.now), len(day.closures)]
        impasses = memory.get("impasses", []) if memory.get("outages") == outages else []
        blocked: Blocked = {(name, position): words for name, position, words in impasses}

        def shown(past: Past) -> Past:
            blocked.update(cut_off(past, {name: each.holds for name, each in found.items()}))
            return with_margins(without_blocked_ways(with_scarce_places(past), blocked), OF_TIME, OF_TRAVEL)

        known = [len(day.open) + len(day.work), len(impasses)]
        is_stale = situation.now > last.since + last.typical_trip or memory.get("known") != known
        is_due = is_stale or situation.has_news or memory.get("outages") != outages
        decision, past = self.replanner.decide_on(situation, shown if is_due else None, began)
        courses = [_course(past, name, found[name], decision.stops[name]) for name in past.states]
        steering = self._steered(past, courses, decision.stops, robots, last.memory.get("lines", 0))
        alerts = [*_release(past, steering.paths, courses), *_failures(steering)]
        data = {each.name: each.as_data(steering.paths, robot, past) for robot, each in enumerate(courses)}
        memory = {
            "robots": data,
            "outages": outages,
            "known": known,
            "impasses": impasses + _impasses(steering, impasses),
        }
        outlook = replace(decision.outlook, memory={**decision.outlook.memory, TRAFFIC: memory})
        outlook = replace(
            outlook, unassigned=_with_true_reasons(past, outlook.unassigned, blocked) if is_due else outlook.unassigned
        )
        stops = {
            each.name: _told(past, steering.paths, robot, each, decision.stops[each.name])
            for robot, each in enumerate(courses)
        }
        return Decision(outlook, stops, {name: tuple(each["holds"]) for name, each in data.items()}, alerts)

    def _steered(
        self,
        past: Past,
        courses: Sequence[Course],
        stops: Mapping[str, Stop | None],
        memory: Mapping[str, Any],
        seed: int,
    ) -> Steering:
        assert past.atlas.layout
        network = past.atlas.layout.network
        note_errands(past, courses, stops, network.typical_length / past.scenario.robots[0].speed)
        paths = self._spent = resumed(past, courses, memory, seed, self._spent)
        parking = {network.targets[node] for node in parking_of(past.day.scenario)}
        steering = Steering(past, paths, courses, parking)
        steering.steer(stops)
        return steering


def _course(past: Past, name: str, where: Whereabouts, stop: Stop | None) -> Course:
    state, track, now = past.states[name], past.day.tracks[name], past.plan.now or 0.0
    ready = max(state.free, track.back_at, now)
    if track.call:  # it may have been told to go on charging
        ready = max(
            ready,
            track.call.until
            if stop is None
            else stop.finish or 0
            if stop.key == track.call.cause.subject
            else stop.leave,
        )
    is_awaited_here = bool(
        stop
        and stop.task
        and stop.leave <= ready
        and past.day.is_near(track, state.place, past.atlas.place(stop.position, ""))
    )
    return Course(name, where, ready, len(where.holds) - 1, stays=is_awaited_here and not stop.team)


def _release(past: Past, paths: Paths, courses: Sequence[Course]) -> Iterator[Alert]:
    """The next nodes of each robot, as far as nobody comes before it. Gives alerts for those that wait for a repair."""
    now = past.plan.now or 0.0
    for robot, course in enumerate(courses):
        steps = paths.steps[robot]
        last = min(len(steps) - 1 if course.meets_at is None else course.meets_at, AHEAD)
        while (
            course.released < last
            and course.ready <= now
            and steps["node"][course.released + 1] not in steps["node"][: course.released + 1]
        ):
            if before := paths.before(robot, course.released + 1):
                out = [
                    each.name
                    for number, each in enumerate(courses)
                    if number in before and past.day.tracks[each.name].back_at > now
                ]
                if out:
                    node = paths.network.names[steps["node"][course.released + 1]]
                    message = f"{course.name!r} waits for {node!r}, which {out[0]!r} holds while it is out."
                    yield Alert(kind="traffic", subject=course.name, message=message)
                break
            course.released += 1


def _failures(steering: Steering) -> Iterator[Alert]:
    """Of the robots that have no way to their stops, unless a team that is gathering is to blame."""
    names, courses = steering.paths.network.target_names, steering.courses
    for robot in steering.failed:
        goal = courses[robot].goal
        if goal and goal.target >= 0:
            found = steering.floor.obstacle(robot, goal.target)
            why = f"{courses[found[0]].name!r} stands at {names[found[1]]!r}" if found else "no lane is free"
            if not found or courses[found[0]].meets_at is None:
                message = f"{courses[robot].name!r} cannot get to {names[goal.target]!r} for now, since {why}."
                yield Alert(kind="traffic", subject=courses[robot].name, message=message)


def _impasses(steering: Steering, known: list[list[str]]) -> list[list[str]]:
    """Where a robot could never get, though all others may move."""
    floor, names, found = steering.floor, steering.paths.network.target_names, []
    for robot in () if floor.pinned else steering.failed:
        name, goal = steering.courses[robot].name, steering.courses[robot].goal
        if goal and goal.target >= 0 and not any(each[:2] == [name, names[goal.target]] for each in known):
            found.append(
                [
                    name,
                    names[goal.target],
                    floor.impasse(robot, goal.target)
                    or f"no way was found for {name!r} and its team to {names[goal.target]!r}",
                ]
            )
    return found


def _with_true_reasons(past: Past, reasons: Mapping[str, str], blocked: Blocked) -> dict[str, str]:
    """The search blames what it was shown."""
    by_position = {position: words for (_, position), words in blocked.items()}
    return {
        name: by_position.get(str(past.tasks[name].position), why) if name in past.tasks else why
        for name, why in reasons.items()
    }


def _told(past: Past, paths: Paths, robot: int, course: Course, stop: Stop | None) -> Stop | None:
    """A robot that has to drive, but not yet to its stop, is told to park."""
    steps, names, now = paths.steps[robot], paths.network.names, past.plan.now or 0.0
    if past.day.tracks[course.name].back_at > now:
        return None
    last = len(steps) - 1 if course.meets_at is None else course.meets_at
    path = tuple(names[node] for node in steps["node"][1 : last + 1].tolist())
    driving = {"path": path, "released": course.released}
    if stop and course.meets_at is not None:
        position = names[steps["node"][last]] if stop.break_ else stop.position
        start = max(stop.start, float(steps["arrive"][last]))
        finish = stop.finish and stop.finish + start - stop.start
        leave = max(course.ready, now) if path else stop.leave
        return stop.model_copy(
            update=driving | {"position": position, "leave": leave, "start": start, "finish": finish}
        )
    if path:
        return Stop(
            park=path[-1], position=path[-1], leave=max(course.ready, now), start=float(steps["arrive"][-1]), **driving
        )
    if stop and stop.park is not None:
        return stop.model_copy(update=driving | dict.fromkeys(["park", "position"], course.where.holds[0]))
    return stop and stop.model_copy(update=driving)
