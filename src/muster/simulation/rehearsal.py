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
from muster.simulation.judge import collisions, false_claims
from muster.simulation.lanes import LaneRobot
from muster.simulation.misbehaviour import Misbehaviour

Line = dict[str, Any]
Ask = Callable[[Line], Mapping[str, Any]]

READING_EVERY = 0.25  # the default time between readings, in typical tasks
QUIET_LINES = 3  # the steps in a row with nothing left to happen, after which the day is over
PATIENCE = 60  # how long a fleet may be busy without getting anything done, in typical tasks
MOST_LINES_AT_ONCE = 500
MOST_FALSE_CLAIMS = 100


@dataclass(frozen=True)
class Rehearsal:
    """How a simulated day went, as `simulate` returns it.

    Attributes:
        done: The tasks that were finished, each with the time at which it started.
        unassigned: The tasks that were left out, each with the dispatcher's reason.
        late: The tasks that were late for their `due`, each with its lateness.
        false: What the dispatcher said that was not true, though it had been told. Collisions are listed here too.
        stuck: The tasks that are neither done nor unassigned, and the robots that ran flat, in words. It also says if
            the fleet was long kept busy without getting anything done.
        in_reserve: The robots that drew on the reserve of their battery, each with the most that it drew.
        gains: What each charge gained, as a share of the robot's battery.
        metrics: The day's `cost`, `makespan`, `travel_dist`, `lateness`, `max_lateness`, `response`, `overtime` and
            `robots_used`. On a layout, `held_up` is the share of their busy time in which robots waited for their turn.
        lines: The number of lines that the dispatcher was sent.
        restarts: How often the dispatcher was restarted.
        answer_seconds: The median time that an answer took, in seconds.
    """

    done: dict[str, float]
    unassigned: dict[str, str]
    late: dict[str, float]
    false: list[str]
    stuck: list[str]
    in_reserve: dict[str, float]
    gains: list[float]
    metrics: dict[str, float]
    lines: int
    restarts: int
    answer_seconds: float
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
            before, was_active = fleet.now, self._is_active()
            self._step()
            if achieved != (achieved := len(fleet.floor.work) - len(fleet.future_events)):
                busy_for = 0.0
                progress(len(fleet.floor.work) / max(len(fleet.floor.tasks), 1))
            busy_for += (fleet.now - before) * was_active + min(self.every, fleet.future.typical) * (
                fleet.now > before and not was_active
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

    def _is_active(self) -> bool:
        robots = self.fleet.robots.values()
        return any(
            robot.is_moving(self.fleet.now) or (robot.activity and robot.activity.sort != "task") for robot in robots
        )

    def _longest_errand(self) -> float:
        """Returns the time for a typical task or, if that is longer, for a quarter of a full charge."""
        scenario = self.fleet.scenario
        fullest = max((robot.full_charge for robot in scenario.robots if robot.battery), default=0.0)
        return max([self.fleet.future.typical, *(each.time_to_fill(0, fullest) / 4 for each in scenario.chargers)])

    def _step(self) -> None:
        """Advances to the next moment at which the fleet or the radio has something to do."""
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
        if len(self.false) < MOST_FALSE_CLAIMS:
            self.false += (f"at {self.at(fleet.now)}, {each}" for each in false_claims(fleet, line, answer))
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
            false=[*islice(collisions(fleet), MOST_FALSE_CLAIMS), *self.false],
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
        """Returns the day's metrics.

        The cost has the lost prizes, and those terms of the objective that are measured here.
        """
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
        return metrics | {"cost": cost} | self._traffic_metrics()

    def _traffic_metrics(self) -> dict[str, float]:
        """Returns `held_up`: the share of the time under way and at work in which robots had to wait for their turn."""
        robots = [robot for robot in self.fleet.robots.values() if isinstance(robot, LaneRobot)]
        working = sum((work.finish - work.start) * len(work.team) for work in self.fleet.floor.work.values())
        held_up = sum(robot.held_up for robot in robots)
        return {"held_up": held_up / (held_up + working + sum(each.driving for each in robots) or 1)} if robots else {}
