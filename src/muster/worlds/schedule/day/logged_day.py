"""Plays a single day with a log of all that happens, to make its plan or to test a dispatcher that gives orders."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from muster.arithmetic import Array
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.events import Event, in_order
from muster.problems.schedule.day.history import history_of, places_of
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.scenario import ScheduleScenario
from muster.worlds.contract import Outcome
from muster.worlds.schedule.day import kernel, packing, tables
from muster.worlds.schedule.day.tables import FIRST_CHARGER, HOLD, HOME, DayEpisode, Timing

NOBODY = np.zeros(0, np.int64)


class LoggedDay:
    """One day in the simulator, with the events that have happened in it so far."""

    def __init__(self, scenario: ScheduleScenario, timing: Timing) -> None:
        self.scenario = scenario
        self.tables = tables.blank(1, packing.sizes_of(scenario, len(scenario.skills)))
        self.map = packing.write(self.tables, 0, scenario, scenario.skills, ())
        self.map.write(self.tables, 0)
        packing.prepare(self.tables)
        self.day = DayEpisode.of(self.tables, timing, keeps_a_log=True)
        self.events: list[Event] = []
        stops = [("charge", each.name) for each in scenario.chargers] + [("task", each.name) for each in scenario.tasks]
        self.rows = {key: row for row, key in enumerate(stops, FIRST_CHARGER)}

    @property
    def now(self) -> float:
        return float(self.tables.episodes["now"][0])

    @property
    def is_over(self) -> bool:
        return bool(self.tables.episodes["is_over"][0])

    def replay(self, choices: Array) -> None:
        """Plays the day with these choices, each of which is a robot and a row."""
        self._advance(kernel.PLAY, NOBODY, NOBODY)
        for slot, row in choices:
            self._advance(kernel.PLAY, np.array([slot]), np.array([row]))

    def obey(self, stops: Mapping[str, Mapping[str, Any] | None]) -> list[Event]:
        """Takes a dispatcher's `next`, plays on until there is news, and returns those events without the positions."""
        slots, rows = [], []
        for slot, (robot, state) in enumerate(zip(self.scenario.robots, self.tables.robots[0])):
            stop = stops.get(robot.name)
            if stop and state["is_busy"]:  # for a busy robot, an order matters only at a charger
                is_the_same = self._row_of(stop) == state["target"]
                state["unplugs_at"] = max(stop.get("finish", np.inf) if is_the_same else stop["leave"], self.now)
            if state["is_busy"] or state["is_out"]:
                continue
            slots.append(slot)
            rows.append(self._row_of(stop))
            if stop:
                # On a matrix, the robot may have a leg to finish.
                free = max(state["since"], self.tables.shifts["begins"][0, slot, state["shift"]])
                state["leaves"], state["unplugs_at"] = max(stop["leave"], free), stop.get("finish") or np.inf
        news = self._advance(kernel.REPORT, np.array(slots, np.int64), np.array(rows, np.int64))
        return [event for event in news if event.event != "at"]

    def _row_of(self, stop: Mapping[str, Any] | None) -> int:
        for sort in ("task", "charge"):
            if stop and sort in stop:
                return self.rows[sort, stop[sort]]
        return HOME if stop and "home" in stop else HOLD

    def _advance(self, mode: int, slots: Array, rows: Array) -> list[Event]:
        kernel.advance(self.day, mode, np.zeros(len(slots), np.int64), slots, rows, Outcome.blank(1))
        assert self.day.logged < len(self.day.log), "the log has room for all that happens between two calls"
        news = list(self._events(self.day.log[: self.day.logged]))
        self.events += (event for event in news if event.event != "added")
        self.day.logged = 0
        return news

    def _events(self, entries: Array) -> Iterator[Event]:
        """Turns the kernel's log entries into events."""
        scenario = self.scenario
        for (kind, time, subject), group in groupby(entries, lambda each: each[["event", "time", "subject"]].item()):
            own = list(group)
            robots = tuple(scenario.robots[entry["robot"]].name for entry in own)
            if kind == tables.STARTED:
                yield Event(time=time, event="started", task=scenario.tasks[subject].name, robots=robots)
            elif kind == tables.FINISHED:
                yield Event(time=time, event="finished", task=scenario.tasks[subject].name)
            elif kind == tables.ADDED:
                yield Event(time=time, event="added", task=scenario.tasks[subject].as_it_is_known())
            else:
                yield from self._robot_events(kind, time, subject, robots, own)

    def _robot_events(
        self, kind: int, time: float, subject: int, robots: Sequence[str], entries: Sequence[Any]
    ) -> Iterator[Event]:
        for robot, entry in zip(robots, entries):
            if kind == tables.AT:
                yield Event(time=time, event="at", robot=robot, position=self.map.position(entry))
            elif kind in (tables.OUT, tables.BACK):
                yield Event(time=time, event="out" if kind == tables.OUT else "back", robot=robot)
            elif kind in (tables.PLUGGED_IN, tables.UNPLUGGED):
                event = "started" if kind == tables.PLUGGED_IN else "finished"
                yield Event.model_validate(
                    {"time": time, "event": event, "robot": robot, "charge": self.scenario.chargers[subject].name}
                )

    def fields(self) -> dict[str, Any]:
        """Returns the fields of a finished day's plan, apart from its metrics. All of its visits lie in the past."""
        starts = {(event.time, robot) for event in self.events if event.event == "started" for robot in event.team}
        events = in_order(each for each in self.events if each.event != "at" or (each.time, each.robot) not in starts)
        facts = DayState(self.scenario)
        for event in events:
            apply(facts, event)
        now, at = max([self.now, *(event.time for event in events)]), facts.units.exactly_at
        unassigned = {
            name: f"it had to start by {at(task.closes)}, and nobody did" if task.closes < now else "nobody took it"
            for name, task in facts.open.items()
        }
        routes = history_of(facts, now, SchedulePlan(routes={}))
        history = {"now": now, "events": events, "played": True, "working_day": True}
        return {"routes": routes, "unassigned": unassigned, "places": places_of(facts), **history}
