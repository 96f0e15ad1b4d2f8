"""The robots of a scenario, which do as they are told as far as the world lets them, and report it."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from muster.arithmetic import is_late
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.fields import Station
from muster.problems.schedule.lanes.requirements import starting_nodes
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.loads import by_kind
from muster.problems.schedule.scenario import ScheduleScenario
from muster.simulation.floor import Floor, Work
from muster.simulation.future import Future
from muster.simulation.lanes import LaneRobot
from muster.simulation.misbehaviour import Misbehaviour
from muster.simulation.radio import Radio
from muster.simulation.robot import SAME_TIME, Activity, Robot

LATE_BY = 0.3  # the mean delay of a late report, in typical tasks
OWN_SHARES = (0.5, 1.5)  # the range of the power to which each robot raises the fleet's `drain` and `pace`


class Fleet:
    def __init__(self, scenario: ScheduleScenario, misbehaviour: Misbehaviour) -> None:
        """The robots, the future and the radio have separate random streams, so two dispatchers meet the same day."""
        robots_random, future_random, radio_random = np.random.default_rng(misbehaviour.seed).spawn(3)
        self.scenario, self.atlas, self.now = scenario, Atlas(scenario), float(scenario.first_available)
        self.floor, self.future = Floor(scenario), Future(scenario, misbehaviour, future_random)
        self.radio = Radio(misbehaviour, radio_random, LATE_BY * self.future.typical)
        self.robots = {each.name: self._built(each, misbehaviour, robots_random) for each in scenario.robots}
        self.future_events = self.future.events[::-1]  # in reverse order, so that the next can be popped
        self.has_deliveries = any(task.delivery for task in scenario.tasks)
        self.gains: list[float] = []  # the gain of each charge, as a share of the battery
        self._levels: dict[str, float] = {}  # the charge with which each robot last plugged in

    def _built(self, robot: ScheduleRobot, misbehaviour: Misbehaviour, random: np.random.Generator) -> Robot:
        drain, pace = (factor ** random.uniform(*OWN_SHARES) for factor in (misbehaviour.drain, misbehaviour.pace))
        if not (layout := self.scenario.layout):
            return Robot(robot.in_each_shift, self.atlas, drain, pace, self.atlas.trip(robot)[0], robot.first_charge)
        place = self.atlas.place(starting_nodes(layout, self.scenario.robots)[robot.name], "")
        delays = partial(random.spawn(1)[0].exponential, misbehaviour.spread)
        return LaneRobot(robot.in_each_shift, self.atlas, drain, pace, place, robot.first_charge, delay=delays)

    def obey(self, answer: Mapping[str, Any]) -> None:
        """Gives each robot its next stop, and sends again the lost reports that the answer shows to be missing."""
        for name, robot in self.robots.items():
            robot.stop = stop = answer["next"].get(name)
            if (
                stop
                and stop.get("stock")
                and (robot.stock is None or (robot.activity and robot.activity.sort == "depot"))
            ):
                robot.to_load = by_kind(stop["stock"])
            sort, subject = robot.errand or ("", "")
            if (sort == "task" and subject in self.floor.work) or (sort == "break" and subject in robot.breaks):
                self.radio.send_again(self.now, subject if sort == "task" else name)
                robot.stop = None
            robot.take_its_path()
        for task in answer["unassigned"].keys() & self.floor.work.keys():
            self.radio.send_again(self.now, task)

    def next_moment(self) -> float:
        """Returns the next time at which something happens without a new order."""
        times = [robot.next_moment(self.now) for robot in self.robots.values()]
        times += (
            robot.shifts[1].available_from for robot in self.robots.values() if robot.shifts[1:] and not robot.activity
        )
        times += (depot.opens for depot in self.scenario.depots if depot.opens > self.now + SAME_TIME)
        times += (start for start, _, _ in self._gathered())
        return max(min([*times, *(each.time for each in self.future_events[-1:])]), self.now)

    def go_on_until(self, time: float) -> None:
        for robot in self.robots.values():
            robot.pass_time(self.now, time)
        self.now = time

    def act(self) -> bool:
        """Does all that is due now, and returns whether anything was reported."""
        sent = self.radio.sent
        for robot in self.robots.values():
            if robot.activity and robot.ends_at() <= self.now + SAME_TIME:
                self._end(robot)
        while self.future_events and self.future_events[-1].time <= self.now:
            self._apply_a_future_event(self.future_events.pop().event)
        for robot in self.robots.values():
            self._change_shifts(robot)
            for reading in robot.drive(self.now):
                self._report("at", robot=robot.name, **reading)
            if robot.is_at_its_stop(self.now):
                self._begin_a_pause(robot)
        while due := next((each for each in self._gathered() if each[0] <= self.now + SAME_TIME), None):
            self._start(*due[1:])
        return self.radio.sent > sent

    def read_gauges(self) -> None:
        for robot in self.robots.values():
            self._read(robot)

    def _read(self, robot: Robot) -> None:
        stated, is_carrying = (
            robot.stated,
            robot.activity and robot.activity.sort == "task" and self.floor.tasks[robot.activity.name].end,
        )
        reading = {"position": None if is_carrying else robot.position}
        reading |= {"charge": max(robot.charge, 0.0)} if stated.battery else {}
        reading |= {"goods": list(robot.goods)} if stated.capacity else {}
        reading |= {"stock": robot.stock} if stated.capacity and self.has_deliveries else {}
        if stated.available_from <= self.now and (
            given := {name: value for name, value in reading.items() if value is not None}
        ):
            self._report("at", robot=robot.name, **given)

    def _report(self, event: str, **fields: Any) -> None:
        self.radio.send(self.now, {"event": event} | fields)

    def _apply_a_future_event(self, event: dict[str, Any]) -> None:
        if robot := self.robots.get(event.get("robot", "")):
            robot.is_out = event["event"] == "out"
            if robot.is_out and robot.activity:
                self._break_off(robot, robot.activity)
        if event:
            self.radio.send(self.now, event)

    def _break_off(self, robot: Robot, activity: Activity) -> None:
        """Breaks off the activity of a robot that has gone out.

        Its `out` tells the dispatcher so, with no other report.
        """
        if activity.sort == "task":
            del self.floor.under_way[activity.name]
            for member in self.floor.work.pop(activity.name).team:
                member.activity = None
            self.radio.send_again(self.now, activity.name)
        elif activity.sort == "depot":
            self.floor.unload(robot)
        if activity.sort != "break":
            robot.activity = None

    def _change_shifts(self, robot: Robot) -> None:
        if not (robot.shifts[1:] and robot.shifts[1].available_from <= self.now):
            return
        if robot.activity and robot.activity.sort != "task":
            self._end(robot)
        if not robot.activity:
            robot.begin_next_shift()
            self.floor.unload(robot)
            robot.to_load = by_kind(robot.stop.get("stock")) if robot.stop else {}

    def _gathered(self) -> list[tuple[float, str, list[Robot]]]:
        """The tasks whose teams are there, each with the time at which it can start."""
        bound: dict[str, list[Robot]] = {}
        for robot in self.robots.values():
            if robot.stop and robot.stop.get("task") in self.floor.tasks:
                bound.setdefault(robot.stop["task"], []).append(robot)
        gathered = []
        for name, robots in bound.items():
            team = [robot for robot in robots if robot.is_at_its_stop(self.now)]
            expected = {member for robot in team if robot.stop for member in robot.stop.get("team", ())}
            if team and expected <= {robot.name for robot in team}:
                gathered.append((self.floor.earliest_start(self.floor.tasks[name], team, self.now), name, team))
        return sorted(gathered, key=lambda each: min(robot.stop["start"] for robot in each[2] if robot.stop))

    def _start(self, name: str, team: list[Robot]) -> None:
        task = self.floor.tasks[name].done_by(robot.stated for robot in team)
        until = self.now + (duration := self.future.takes(task))
        self.floor.work[name] = self.floor.under_way[name] = Work(team, self.now, until)
        for robot in team:
            use = robot.stated.drain.of_task(duration, self._carry(robot, name)) * robot.drain
            robot.load()
            robot.activity, robot.stop = (
                Activity("task", name, self.now, until, use / duration if duration else 0.0),
                None,
            )
        self._report("started", task=name, robots=[robot.name for robot in team])

    def _carry(self, robot: Robot, name: str) -> float:
        task = self.floor.tasks[name]
        length = self.atlas.distance(robot.stated, self.atlas.site(task), self.atlas.exit(task)) if task.end else 0.0
        return length if length < math.inf else 0.0

    def _begin_a_pause(self, robot: Robot) -> None:
        (sort, name), stop = robot.errand or ("", ""), robot.stop or {}
        station = self.scenario.stations.get((sort, name)) if sort in ("charge", "depot") else None
        if sort == "break" and (pause := next((each for each in robot.stated.breaks if each.name == name), None)):
            robot.breaks.add(name)
            robot.activity = Activity(sort, name, self.now, self.now + pause.duration)
        elif isinstance(station, Charger):
            holders = (each.activity for each in self.robots.values() if each.activity)
            if sum(each.charger is station or each.charger == station for each in holders) >= (
                station.plugs or math.inf
            ):
                return
            stay = stop["finish"] - stop["start"] if station.rate else station.duration
            robot.activity = Activity(sort, name, self.now, self.now + stay, charger=station)
            self._levels[robot.name] = robot.charge
        elif station and self._admits(station):
            self.floor.calls[robot.name] = station.holds
            robot.activity = Activity(sort, name, self.now, self.now + station.duration)
        else:
            return
        robot.stop = None
        self._report("started", robot=robot.name, until=robot.activity.until, **{sort: name})

    def _admits(self, depot: Station) -> bool:
        is_open = depot.opens <= self.now + SAME_TIME and not is_late(self.now + depot.duration, depot.closes)
        return is_open and self.floor.has_free(depot.holds)

    def _end(self, robot: Robot) -> None:
        activity, robot.activity = robot.activity, None
        assert activity
        if activity.sort == "task":
            self._finish(activity.name)
            return
        if activity.sort != "break":
            robot.called_until, robot.is_set_up = self.now, False
        if activity.charger:
            robot.charge = robot.charge if activity.charger.rate else robot.stated.full_charge
            self.gains.append((robot.charge - self._levels[robot.name]) / robot.stated.full_charge)
        elif activity.sort == "depot":
            self.floor.unload(robot)
        if robot.errand == (activity.sort, activity.name):
            robot.stop = None
        self._report("finished", robot=robot.name, **{activity.sort: activity.name})

    def _finish(self, name: str) -> None:
        task, work = self.floor.tasks[name], self.floor.under_way.pop(name)
        work.is_done = True
        self.floor.hand_goods_over(task, work.team)
        for robot in work.team:
            robot.travelled += self._carry(robot, name)
            robot.activity, robot.moved_until = None, self.now
            robot.place = self.atlas.exit(task) if task.end else robot.place
            robot.is_set_up = True
        self._report("finished", task=name, robots=[robot.name for robot in work.team])
