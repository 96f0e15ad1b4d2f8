"""Gives each robot that has a new stop a path to it, and each idle one a path out of the way."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from muster.dispatch.traffic.courses import Course
from muster.planning.traffic.fleet_paths import homes_of
from muster.planning.traffic.floor import Floor
from muster.planning.traffic.intervals import ANYWHERE
from muster.planning.traffic.paths import Cut, Goal, Paths
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History
from muster.problems.schedule.rules import added_time

SOON = 3  # how long before its `leave` a robot gets its path, in times for a typical lane
ALWAYS = (0.0, math.inf)


def set_goals(
    past: History, courses: Sequence[Course], stops: Mapping[str, Stop | None], memory: Mapping[str, Any]
) -> None:
    """Sets the `goal` and the `errand` of each course whose robot should set off soon, or has set off already.

    A robot is not sent where it would wait for one that is not on its way, since it could block that one.
    """
    assert past.atlas.layout
    network, now = past.atlas.layout.network, past.plan.now or 0.0
    soon = SOON * network.typical_length / past.scenario.robots[0].speed
    for course in courses:
        stop, old = stops[course.name], memory.get(course.name, {})
        if stop is None or stop.park is not None or course.ready == math.inf:
            continue
        target = network.targets[str(stop.position)]
        errand = " ".join([*stop.key, str(target) * (not stop.break_), *stop.team])
        # A team sets off together, since the member that has furthest to go is not sent alone.
        mates = (other for member in stop.team if (other := stops.get(member)) and other.task == stop.task)
        if stop.leave <= max(course.ready, now) + soon or any(other.leave <= now + soon for other in mates):
            course.due = stop.start
        elif old.get("errand") == errand and stop.start <= old.get("due", -math.inf) + soon:
            course.due = old["due"]  # it is ahead of its time, and to turn back and park could make it late
        else:
            continue
        course.goal = _goal_of(past, course.name, stop, stops, target)
        course.errand = errand if course.goal else None
    wanted = {course.name for course in courses if course.goal}
    for course in courses:
        if (stop := stops[course.name]) and not wanted.issuperset(stop.team):
            course.errand = course.goal = None


def _goal_of(past: History, name: str, stop: Stop, stops: Mapping[str, Stop | None], target: int) -> Goal | None:
    """Returns the goal for a robot's stop, or None for a task that waits for its team or for another task."""
    if stop.task:
        task = past.tasks[stop.task]
        has_its_team = all((other := stops.get(member)) and other.task == stop.task for member in stop.team)
        if not has_its_team or any(earlier not in past.starts for earlier in task.predecessors):
            return None
        duration = task.done_by(past.day.robots_of(stop.team or [name])).duration
        return Goal(target, task.next_start(past.window(task)[0]), lead=added_time(task), duration=duration)
    if stop.break_:
        state = past.states[name]
        pause = next(each for each in (*state.breaks, *state.robot.breaks) if each.name == stop.break_)
        return Goal(ANYWHERE, duration=pause.duration)
    stay = stop.finish - stop.start if stop.finish else 0.0
    opens = past.day.stations[stop.key].opens if stop.depot else 0.0
    return Goal(target, opens, duration=stay, is_last=bool(stop.home))


class Steering:
    def __init__(self, past: History, paths: Paths, courses: Sequence[Course], parking: Collection[int]) -> None:
        self.past, self.paths, self.courses, self.parking = past, paths, courses, parking
        hours = [[ALWAYS] if each.ready < math.inf else [] for each in courses]
        self.floor = Floor(paths, parking, hours, homes_of(past))
        self.now = past.plan.now or 0.0
        self.numbers = {course.name: robot for robot, course in enumerate(courses)}
        self.failed: list[int] = []

    def steer(self, stops: Mapping[str, Stop | None]) -> None:
        teams = {robot: self._team_of(robot, stops) for robot, course in enumerate(self.courses) if course.goal}
        for robot, team in teams.items():
            if any(self.courses[member].meets_at is None for member in team):
                self.courses[robot].meets_at = None
        for robot in range(len(self.courses)):
            self._set_its_cut(robot, is_in_a_team=len(teams.get(robot, ())) > 1)
        old = [robot for robot, team in teams.items() if self.courses[robot].meets_at is not None and len(team) == 1]
        for robot in sorted(teams, key=lambda robot: self.floor.cuts[robot].time):
            if self.courses[robot].meets_at is None and robot not in self.failed:
                self._send(teams[robot])
        for robot in old:
            self._reroute_if_faster(robot)
        for robot, course in enumerate(self.courses):
            if course.meets_at is None and robot not in self.floor.pinned:
                self._park(robot)

    def _team_of(self, robot: int, stops: Mapping[str, Stop | None]) -> list[int]:
        stop = stops[self.courses[robot].name]
        return [self.numbers[name] for name in stop.team] if stop and stop.team else [robot]

    def _free_cut(self, robot: int) -> Cut:
        """Returns the cut at the robot's last released node, from which its path may be changed."""
        step = self.courses[robot].released
        return Cut(step, float(self.paths.steps[robot]["arrive"][step]))

    def _set_its_cut(self, robot: int, is_in_a_team: bool) -> None:
        """Sets the step from which a robot's path may be changed.

        The members of a team stay until it has begun, since nobody knows how long they will wait for each other.
        """
        course, steps = self.courses[robot], self.paths.steps[robot]
        self.floor.cuts[robot] = self._free_cut(robot)
        if course.goal and course.meets_at is not None:
            start = max(float(steps["arrive"][course.meets_at]) + course.goal.lead, course.goal.earliest)
            self.floor.cuts[robot] = Cut(
                course.meets_at, min(start + course.goal.duration, steps["leave"][course.meets_at])
            )
            self.floor.pinned |= {robot} if is_in_a_team else set()

    def _send(self, team: list[int]) -> None:
        floor, goals = self.floor, {robot: goal for robot in team if (goal := self.courses[robot].goal)}
        if len(team) > 1:
            sent = floor.gather({robot: [[goal]] for robot, goal in goals.items()}, dict.fromkeys(team, ALWAYS))
            floor.pinned.update(sent or ())
        else:
            [(robot, goal)] = goals.items()
            sent = {robot: each} if (each := floor.send(robot, [[goal]], ALWAYS)) else None
        self.failed += [] if sent else team
        for robot, each in (sent or {}).items():
            self.courses[robot].meets_at = each.meetings[-1].step

    def _reroute_if_faster(self, robot: int) -> None:
        """Gives a robot that is held up a new path, if a faster one is free by now."""
        course, floor, cut = self.courses[robot], self.floor, self._free_cut(robot)
        assert course.goal and course.meets_at is not None
        if course.goal.target == ANYWHERE or course.meets_at == cut.step:
            return
        arrives = float(self.paths.steps[robot]["arrive"][course.meets_at])
        soonest = cut.time + self.paths.time_to(robot, self.paths.node_at(robot, cut.step), course.goal.target)
        if arrives > max(soonest, course.goal.earliest) + self.paths.lane_time / 2:
            old, floor.cuts[robot] = floor.cuts[robot], cut
            sooner = course.goal._replace(latest=arrives + course.goal.lead - self.paths.lane_time / 2)
            if sent := floor.send_if_free(robot, [[sooner]], ALWAYS):
                course.meets_at = sent.meetings[-1].step
            else:
                floor.cuts[robot] = old

    def _park(self, robot: int) -> None:
        """Sends a robot to park, unless its path already ends at a place where it may stay."""
        node, course = self.paths.node_at(robot), self.courses[robot]
        if node not in self.parking and node not in self.floor.homes[robot] and not course.stays:
            self.floor.park(robot)
