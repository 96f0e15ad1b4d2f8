"""Plays a whole day of a simulated fleet against a dispatcher, and says how it went."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from muster.problems.measured import units_of
from muster.problems.units import BARE, Units
from muster.simulation.fleet import Fleet
from muster.simulation.judge import collisions, falsehoods
from muster.simulation.lanes import LaneRobot
from muster.simulation.misbehaviour import Misbehaviour

Line = dict[str, Any]
Ask = Callable[[Line], Mapping[str, Any]]

READING_EVERY = 0.25  # typical tasks, by default
QUIET_LINES = 3  # in a row in which nothing stirs, after which the day is over
PATIENCE = 60  # typical tasks for which a fleet may be busy without getting anything done
MOST_LINES_AT_ONCE = 500
MOST_FALSEHOODS = 100


@dataclass(frozen=True)
class Rehearsal:
    """How a simulated day went."""

    done: dict[str, float]  # with the starts
    unassigned: dict[str, str]  # with the dispatcher's reasons
    late: dict[str, float]  # by how much each started after its `due`
    false: list[str]  # what the dispatcher said that was not true, though it had been told
    stuck: list[str]  # tasks that are neither done nor unassigned, and robots that ran flat or got nowhere
    in_reserve: dict[str, float]  # how far each robot has drawn on its reserve
    gains: list[float]  # of each charge, as a share of its battery
    metrics: dict[str, float]
    lines: int
    restarts: int
    answer_seconds: float  # the median
    _units: Units = field(default=BARE, repr=False, compare=False)


class Rehearser:
    def __init__(self, fleet: Fleet, misbehaviour: Misbehaviour, ask: Ask, restart: Callable[[], None]) -> None:
        self.fleet, self.settings, self.ask, self.restart = fleet, misbehaviour, ask, restart
        self.random = np.random.default_rng([misbehaviour.seed, 1])
        self.every = misbehaviour.every or READING_EVERY * fleet.future.typical
        self.at = units_of(fleet.scenario).exactly_at
        self.false, self.stuck, self.seconds = list[str](), list[str](), list[float]()
        self.unassigned: dict[str, str] = {}
        self.restarts, self.next_line, self.next_reading = 0, fleet.now, fleet.now

    def play(self, progress: Callable[[float], None] = lambda _: None) -> Rehearsal:
        fleet, quiet, busy_for, achieved, at_once = self.fleet, 0, 0.0, -1, 0
        while quiet < QUIET_LINES:
            before, was_stirring = fleet.now, self._is_stirring()
            self._step()
            if achieved != (achieved := len(fleet.floor.work) - len(fleet.happenings)):
                busy_for = 0.0
                progress(len(fleet.floor.work) / max(len(fleet.floor.tasks), 1))
            busy_for += (fleet.now - before) * was_stirring + min(self.every, fleet.future.typical) * (
                fleet.now > before and not was_stirring
            )
            at_once = at_once + 1 if fleet.now == before else 0
            is_awaited = any(robot.stop and robot.stop.get("released") for robot in fleet.robots.values())
            quiet = quiet + 1 if min(fleet.next_moment(), fleet.radio.next_news) == math.inf and not is_awaited else 0
            if busy_for > PATIENCE * self._longest_errand() or at_once > MOST_LINES_AT_ONCE + 4 * len(
                fleet.floor.tasks
            ):
                self.stuck.append(f"by {self.at(fleet.now)} the fleet has long been kept busy, and got nothing done")
                break
        return self._outcome()

    def _is_stirring(self) -> bool:
        robots = self.fleet.robots.values()
        return any(
            robot.is_moving(self.fleet.now) or (robot.activity and robot.activity.sort != "task") for robot in robots
        )

    def _longest_errand(self) -> float:
        """A typical task or, if that takes longer, a full charge."""
        scenario = self.fleet.scenario
        fullest = max((robot.full_charge for robot in scenario.robots if robot.battery), default=0.0)
        return max([self.fleet.future.typical, *(each.time_to_fill(0, fullest) / 4 for each in scenario.chargers)])

    def _step(self) -> None:
        """To the next moment at which the fleet or the radio has something to do."""
        fleet = self.fleet
        by_itself, is_still = (
            fleet.next_moment(),
            not any(each.activity or each.is_moving(fleet.now) for each in fleet.robots.values()),
        )
        if is_still and by_itself < math.inf:  # a night passes without a reading every minute
            self.next_reading = max(self.next_reading, (fleet.now + by_itself) / 2 if self.seconds else 0)
        elif by_itself == math.inf:  # the dispatcher may yet have something to say
            self.next_reading = min(self.next_reading, fleet.now + fleet.future.typical)
        line_at = max(min(fleet.radio.next_arrival, self.next_reading), self.next_line, fleet.now)
        fleet.go_on_until(min(by_itself, line_at) if self.seconds else fleet.now)
        if self.seconds:
            fleet.act()
        if fleet.now >= self.next_reading:
            fleet.read_gauges()
        if fleet.now >= self.next_line and fleet.now >= min(fleet.radio.next_arrival, self.next_reading):
            self.next_reading = fleet.now + self.every if fleet.now >= self.next_reading else self.next_reading
            self._send_a_line()
        elif fleet.now >= self.next_reading:
            self.next_reading = fleet.now + self.every

    def _send_a_line(self) -> None:
        fleet = self.fleet
        if self.seconds and self.random.random() < self.settings.restarts:
            self.restart()
            self.restarts += 1
        line, began = {"time": fleet.now, "events": fleet.radio.receive(fleet.now)}, time.perf_counter()
        answer = self.ask(line)
        self.seconds.append(time.perf_counter() - began)
        self.next_line = fleet.now + self.settings.gap
        if len(self.false) < MOST_FALSEHOODS:
            self.false += (f"at {self.at(fleet.now)}, {each}" for each in falsehoods(fleet, line, answer))
        if "error" not in answer:
            # An answer lists only the latest of the tasks whose windows have closed.
            lapsed = {name: why for name, why in self.unassigned.items() if fleet.floor.tasks[name].closes < fleet.now}
            self.unassigned = lapsed | dict(answer["unassigned"])
            fleet.obey(answer)

    def _outcome(self) -> Rehearsal:
        fleet, tasks = self.fleet, self.fleet.floor.tasks
        done = {name: work.start for name, work in fleet.floor.work.items() if work.is_done}
        late = {name: lateness for name, start in done.items() if (lateness := tasks[name].lateness(start)) > 1e-6}
        return Rehearsal(
            done=done,
            unassigned={name: why for name, why in self.unassigned.items() if name not in done},
            late=late,
            false=[*islice(collisions(fleet), MOST_FALSEHOODS), *self.false],
            stuck=[*self.stuck, *self._stuck(done)],
            in_reserve={name: -robot.lowest for name, robot in fleet.robots.items() if robot.lowest < -1e-6},
            gains=fleet.gains,
            metrics=self._metrics(done, late),
            lines=len(self.seconds),
            restarts=self.restarts,
            answer_seconds=float(np.median(self.seconds)),
            _units=units_of(fleet.scenario),
        )

    def _stuck(self, done: Mapping[str, float]) -> Iterator[str]:
        for name in self.fleet.floor.tasks:
            if name not in done and name not in self.unassigned:
                yield f"task {name!r} is neither done nor unassigned"
        yield from (f"{name!r} has run flat" for name, robot in self.fleet.robots.items() if robot.is_flat)

    def _metrics(self, done: Mapping[str, float], late: Mapping[str, float]) -> dict[str, float]:
        """The cost has the prizes, and of the objective what a day's course tells."""
        fleet, tasks, weights = self.fleet, self.fleet.floor.tasks, self.fleet.scenario.objective
        responses = {name: fleet.floor.work[name].finish - tasks[name].release for name in done}
        metrics = {
            "makespan": max(fleet.scenario.first_available, *(robot.moved_until for robot in fleet.robots.values())),
            "travel_dist": sum(robot.travelled for robot in fleet.robots.values()),
            "lateness": sum(late.values(), 0.0),
            "max_lateness": max(late.values(), default=0.0),
            "response": sum(responses.values(), 0.0),
            "overtime": sum(
                each.overtime + each.stated.overtime_at(each.moved_until) for each in fleet.robots.values()
            ),
            "robots_used": len({robot.name for name in done for robot in fleet.floor.work[name].team}),
        }
        cost = sum(task.prize or 0 for name, task in tasks.items() if name not in done)
        cost += weights.makespan * metrics["makespan"] + weights.travel * metrics["travel_dist"]
        cost += weights.max_lateness * metrics["max_lateness"] + weights.robots * metrics["robots_used"]
        cost += weights.overtime * metrics["overtime"]
        cost += sum(
            tasks[name].weight * (weights.lateness * late.get(name, 0) + weights.response * responses[name])
            for name in done
        )
        return metrics | {"cost": cost} | self._of_traffic()

    def _of_traffic(self) -> dict[str, float]:
        """The share of the time under way and at work, in which robots had to wait for their turn."""
        robots = [robot for robot in self.fleet.robots.values() if isinstance(robot, LaneRobot)]
        working = sum((work.finish - work.start) * len(work.team) for work in self.fleet.floor.work.values())
        held_up = sum(robot.held_up for robot in robots)
        return {"held_up": held_up / (held_up + working + sum(each.driving for each in robots) or 1)} if robots else {}
