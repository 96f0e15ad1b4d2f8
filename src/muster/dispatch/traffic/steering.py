"""Gives each robot that has a new stop a path to it, and each idle one a path out of the way."""

import math
from collections.abc import Collection, Mapping, Sequence

from muster.dispatch.traffic.courses import Course
from muster.planning.traffic.fleet_paths import homes_of
from muster.planning.traffic.floor import Floor
from muster.planning.traffic.intervals import ANYWHERE
from muster.planning.traffic.paths import Cut, Paths
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History

ALWAYS = (0.0, math.inf)


class Steering:
    def __init__(self, past: History, paths: Paths, courses: Sequence[Course], parking: Collection[int]) -> None:
        self.past, self.paths, self.courses, self.parking = past, paths, courses, parking
        hours = [[ALWAYS] if each.ready < math.inf else [] for each in courses]
        self.floor = Floor(paths, parking, hours, homes_of(past), leaves_late=False)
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
        for robot in sorted(teams, key=lambda robot: (self.courses[robot].closes, self.floor.cuts[robot].time)):
            if self.courses[robot].meets_at is None and robot not in self.failed:
                self._send(teams[robot])
        for robot in old:
            self._reroute_if_faster(robot)
        for robot, course in enumerate(self.courses):
            if course.meets_at is None and robot not in self.floor.pinned:
                self._wait(robot, stops[course.name])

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

    def _wait(self, robot: int, stop: Stop | None) -> None:
        """Sends a robot without a goal to where it waits. That is a parking node, unless a deadline is near."""
        course, floor, end = self.courses[robot], self.floor, self.paths.node_at(robot)
        here = self.paths.node_at(robot, floor.cuts[robot].step)
        target = course.waits_at
        if target is None and stop and course.closes < math.inf and not self._has_time_to_park(robot, here, stop):
            target = here
        if target is not None and self._stand_at(robot, target):
            return
        may_stay = end in self.parking or end in floor.homes[robot] or course.stays
        if course.has_lost_its_goal or not may_stay:
            floor.park(robot, near=here if course.has_lost_its_goal else end)

    def _has_time_to_park(self, robot: int, here: int, stop: Stop) -> bool:
        ways = (self.paths.time_to(robot, here, node) for node in self.floor.parkings_for(robot, here))
        return self.floor.cuts[robot].time + 2 * min(ways, default=0.0) <= stop.leave

    def _stand_at(self, robot: int, target: int) -> bool:
        """Lets a robot's path end at a target, once all who are booked there have passed. Returns whether it can."""
        is_there = self.paths.node_at(robot) in self.paths.network.members[target]
        return (is_there and not self.courses[robot].has_lost_its_goal) or self.floor.move(robot, target)
