"""Writes the facts of a real day into the simulator's tables, so that a method sees there what it saw in training."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules.batteries import Charger
from muster.worlds.schedule.day import packing, tables
from muster.worlds.schedule.day.tables import FIRST_CHARGER, HOLD, HOME, MEMORY, OPEN, SEEN, UNDER_WAY

Memory = Mapping[str, Any]  # what the event rules carry from one moment to the next, as plain data
Target = tuple[str, str]  # a row's sort ("hold", "home", "charge" or "task") and its name
HOME_TARGET: Target = ("home", "")


class LiveTables:
    """The simulator's tables for one moment of a real day."""

    def __init__(self, day: DayState, now: float, skills: Sequence[str], kinds: Sequence[str]) -> None:
        self.day, self.now, self.skills = day, now, skills
        self.scenario = scenario = day.scenario.with_tasks(_tasks_in_play(day))
        self.tracks = {robot.name: day.tracks[robot.name] for robot in scenario.robots}
        self.targets: list[Target] = [("hold", ""), HOME_TARGET]
        self.targets += [("charge", each.name) for each in scenario.chargers]
        self.targets += [("task", each.name) for each in scenario.tasks]
        self.rows = {stop: row for row, stop in enumerate(self.targets)}

        self.tables = tables.blank(1, packing.sizes_of(scenario, len(skills))._replace(outages=1))
        self.map = packing.write(self.tables, 0, scenario, skills, kinds)
        self.map.spots |= dict(zip(self.tables.robots["spot"][0], (track.place for track in self.tracks.values())))
        self.map.write(self.tables, 0)
        packing.prepare(self.tables)
        for number, charger in enumerate(scenario.chargers):
            self.tables.is_open_to[0, :, number] &= day.back_in_service("charger", charger.name) <= now
        self.episode["now"], self.episode["is_live"] = now, True

    @property
    def episode(self) -> Any:
        return self.tables.episodes[0]

    def recall(self, memory: Memory, targets: Mapping[str, Target]) -> None:
        """Writes into the tables the `memory` of the last moment, and the targets that the robots have been sent to."""
        for name in SEEN.keys() & memory.keys():
            self.episode[name] = memory[name]
        self.episode["changes"] = memory.get("changes", 0)
        self.episode["has_news"] = memory.get("out", []) != self._who_is_out()
        self.tables.flows[0] = [memory.get("flows", {}).get(skill, 0.0) for skill in ("", *self.skills)]
        for slot, (name, track) in enumerate(self.tracks.items()):
            self._write_robot(slot, track, memory.get("robots", {}).get(name, {}), targets.get(name))
        for row, task in zip(self.tables.tasks[0], self.scenario.tasks):
            self._write_task(row, task, memory.get("tasks", {}).get(task.name))

    def memory(self) -> dict[str, Any]:
        """Returns what `recall` will need at the next moment."""
        robots, tasks = self.tables.robots[0], self.tables.tasks[0]
        return {name: self.episode[name].item() for name in (*SEEN, "changes")} | {
            "flows": dict(zip(("", *self.skills), self.tables.flows[0].tolist())),
            "out": self._who_is_out(),
            "robots": {
                # JSON has no infinity.
                name: {field: row[field].item() for field in (*MEMORY, "shift") if np.isfinite(row[field])}
                | {"ended": _activities_ended(track), "is_plugged_in": track.call is not None}
                for (name, track), row in zip(self.tracks.items(), robots)
            },
            "tasks": {
                task.name: {
                    "known_at": row["known_at"].item(),
                    "formed_at": row["formed_at"].item(),
                    "was_ready": bool(row["state"] == OPEN and not task.after),
                }
                for task, row in zip(self.scenario.tasks, tasks)
            },
        }

    def _who_is_out(self) -> list[str]:
        return [name for name, track in self.tracks.items() if track.back_at > self.now]

    def _write_task(self, row: np.void, task: ScheduleTask, known: Mapping[str, Any] | None) -> None:
        work = self.day.work.get(task.name)
        row["state"], row["start"] = (UNDER_WAY, work.start) if work else (OPEN, 0.0)
        row["takes"] = np.inf
        if work:
            row["duration"] = work.until - work.start
        row["is_seen"] = known is not None
        row["is_new"] = not known or not (known["was_ready"] or work or task.after)
        row["known_at"] = known["known_at"] if known else self.day.added_at.get(task.name, 0.0)
        row["members"] = known is not None  # so that its team is not taken for a new one
        row["formed_at"] = known["formed_at"] if known else self.now

    def _write_robot(self, slot: int, track: Track, own: Mapping[str, Any], target: Target | None) -> None:
        row, robot = self.tables.robots[0, slot], track.robot
        assert robot
        shift = len(self.scenario.robots[slot].in_each_shift) - 1 - len(track.later_shifts)
        for field in own.keys() & MEMORY.keys() if own.get("shift") == shift else ():
            row[field] = own[field]
        row["shift"], row["is_used"], row["travelled"] = shift, track.used, track.travelled
        row["since"], row["charge"] = track.since, track.charge
        row["pace"] = 1 / robot.speed
        row["per_distance"], row["per_carrying"], row["per_work"] = robot.drain
        row["leaves"] = max(robot.available_from, track.since if track.since > self.now else 0.0)
        ended = _activities_ended(track) - own.get("ended", 0)
        was_called_away = ended == 1 and own.get("is_plugged_in") and target is not None and target[0] != "charge"
        self._write_target(row, target, has_finished=ended > 0 and not was_called_away)
        row["is_freed"] |= row["asked_at"] < robot.available_from <= self.now
        if track.back_at > self.now:
            row["is_out"], row["is_homeward"], row["target"] = True, False, HOLD
            self.tables.outages[0, slot, 0] = track.outages[-1].start, track.back_at
        elif track.work:
            row["is_busy"], row["target"] = True, self.rows["task", str(track.work.cause.task)]
        elif track.call:
            self._write_call(row, track)

    def _write_target(self, row: np.void, target: Target | None, has_finished: bool) -> None:
        """Writes a robot's target. The robot is freed if it has just finished something, or its target is gone."""
        sort, name = target or ("hold", "")
        is_taken = sort == "task" and name in self.day.work
        is_closed = sort == "charge" and self.day.back_in_service("charger", name) > self.now
        if (sort, name) not in self.rows or is_taken or is_closed or (sort == "charge" and has_finished):
            row["is_freed"] = True
        else:
            row["target"] = self.rows[sort, name]
        if has_finished:
            row["is_freed"], row["turns"], row["asks"] = True, 0, 0

    def _write_call(self, row: np.void, track: Track) -> None:
        """Writes the state of a robot that is at a charger."""
        call, robot = track.call, track.robot
        assert call and robot
        charger, at = self.day.station_of(call), self.rows[call.cause.subject or ("", "")]
        assert isinstance(charger, Charger)
        since = max(call.start, track.gauged_at - charger.duration)
        if row["target"] == at or row["chosen_at"] < call.start:
            row["is_busy"], row["target"], row["since"] = True, at, since
        else:  # it has been called away
            row["charge"] = charger.charged(track.charge, self.now - since, robot.full_charge)

    def target_of(self, slot: int) -> Target | None:
        """Returns a robot's target, or None if it holds or is working on a task."""
        row = self.tables.robots[0, slot]
        is_working = row["is_busy"] and row["target"] >= FIRST_CHARGER + len(self.scenario.chargers)
        return None if is_working or row["target"] < HOME else self.targets[row["target"]]


def _activities_ended(track: Track) -> int:
    """Returns the number of tasks and charger visits that a robot has ended."""
    return track.tasks_begun + track.calls_begun - bool(track.work) - bool(track.call)


def _tasks_in_play(day: DayState) -> list[ScheduleTask]:
    """Returns the tasks that are under way or open, with their `after` cut down to each other."""
    going_on = {str(track.work.cause.task) for track in day.tracks.values() if track.work}
    tasks = {name: day.tasks[name] for name in (*sorted(going_on), *day.open)}
    held = {name: time for name, time in day.retry_at.items() if name in day.open and time > tasks[name].release}
    tasks |= {name: tasks[name].model_copy(update={"release": time}) for name, time in held.items()}
    return [
        task.model_copy(update={"after": tuple(name for name in task.predecessors if name in tasks)})
        if task.after
        else task
        for task in tasks.values()
    ]
