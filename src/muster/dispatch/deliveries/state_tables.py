"""A real fleet's state as an episode of the delivery world, at its step 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from muster.arithmetic import Array
from muster.dispatch.deliveries.fleet import FleetState, skill_tables
from muster.problems.scenario import kind_of
from muster.worlds.contract import Cadence, Needs
from muster.worlds.delivery import events, kernel, supervision
from muster.worlds.delivery.tables import ASKED_BY_GATE, DUE, HOLD, NOT_ASKED, Tables, blank

# The kernel counts time in whole steps, so the user's time is cut into this many for each typical trip.
STEPS_IN_A_TRIP = 1000
PAR_IN_TRIPS = 20  # the time, in typical trips, that a rollout counts as being as bad as delivering nothing
LONGEST_WAIT = 10**9  # steps
GONE = -1  # the row of a target that is no longer there


@dataclass
class RobotHistory:
    """What is remembered of a robot from one moment to the next, by name and in the user's time."""

    memory: Array
    due: bool = True
    asked_by_gate: bool = False
    target: str | None = None
    present: bool = False
    load: float = 0.0
    last_task: str | None = None  # the task at which it last stood
    idle_since: float = 0.0  # the later of its arrival and its last unloading
    asked_at: float = 0.0
    chosen_at: float = 0.0
    chosen_from: float = 0.0  # how far off the target was then
    changes_seen: int = 0

    @property
    def asked(self) -> int:
        return DUE if self.due else ASKED_BY_GATE if self.asked_by_gate else NOT_ASKED


@dataclass
class FleetHistory:
    """What is remembered of the whole fleet from one moment to the next."""

    delivered_at: float = -math.inf  # the time of the last delivery, in the user's unit
    amounts: dict[str, float] = field(default_factory=dict)
    rescue: str | None = None
    changes: int = 0  # the count of changed targets and finished tasks


class StateTables:
    """One state of the fleet as the simulator's tables, with the names that their rows stand for."""

    def __init__(self, state: FleetState, needs: Needs) -> None:
        self.time, self.robots = state.time, [robot.name for robot in state.robots]
        self.targets = [None, *(depot.name for depot in state.depots), *(task.name for task in state.tasks)]
        self.rows = {name: row for row, name in enumerate(self.targets)}
        self.tables, self.tick = _tabulate(state, needs)
        robots = self.tables.robots[0]
        robots["target"] = [HOLD if robot.out else self.rows.get(robot.target, HOLD) for robot in state.robots]
        goals, arrived = self.tables.rows[0][robots["target"]], [robot.arrived for robot in state.robots]
        is_there = arrived | (robots["x"] == goals["x"]) & (robots["y"] == goals["y"])
        robots["present"] = (robots["target"] != HOLD) & is_there
        for axis in "xy":
            robots[axis] = np.where(robots["present"], goals[axis], robots[axis])

    def catch_up(self, histories: Sequence[RobotHistory], past: FleetHistory, has_news: bool, cadence: Cadence) -> None:
        """Brings the robots' past into the tables, applies the event rules, and brings the histories up to date."""
        robots = self.tables.robots[0]
        robots[["asked", "last_task", "chosen_from", "changes_seen"]] = [
            (each.asked, self.rows.get(each.last_task, HOLD), each.chosen_from, each.changes_seen) for each in histories
        ]
        robots["asked_at"] = self._steps([each.asked_at for each in histories])
        robots["idle_since"] = self._steps([each.idle_since for each in histories])
        robots["chosen_at"] = self._steps([each.chosen_at for each in histories])
        before = robots.copy()
        before[["target", "present", "load"]] = [
            (self.rows.get(each.target, GONE), each.present, each.load) for each in histories
        ]
        patience, interval = self._wait(cadence.patience), self._wait(cadence.gate_interval)
        timing = events.Timing.of(cadence)._replace(patience=patience, gate_interval=interval)
        events.apply_observed_changes(self.tables, before, has_news, timing)
        self._supervise(past)
        fields = ["asked", "target", "present", "load", "last_task"]
        is_busy = robots["idle_since"] != before["idle_since"]
        for history, (asked, target, present, load, last_task), busy in zip(
            histories, robots[fields].tolist(), is_busy
        ):
            history.due, history.target, history.present, history.load = (
                asked == DUE,
                self.targets[target],
                present,
                load,
            )
            history.asked_by_gate, history.last_task = asked == ASKED_BY_GATE, self.targets[last_task]
            history.idle_since = self.time if busy else history.idle_since

    def _supervise(self, past: FleetHistory) -> None:
        amounts = dict(zip(self.targets, self.tables.rows["amount"][0].tolist()))
        has_delivered = any(amounts.get(name, 0) < amount for name, amount in past.amounts.items())
        if has_delivered or not any(past.amounts.values()):
            past.delivered_at = self.time
        past.changes += sum(not amounts.get(name) for name in past.amounts)
        past.amounts = {name: amount for name, amount in amounts.items() if name and amount}
        fleet = self.tables.fleets[0, 0]
        fleet["changes"] = past.changes
        fleet["lull_since"], fleet["rescue"] = self._steps([past.delivered_at])[0], self.rows.get(past.rescue, HOLD)
        supervision.review(self.tables, supervision.Workspace.of(self.tables))
        self.note_rescue(past, self.tables)

    def note_rescue(self, past: FleetHistory, tables: Tables) -> None:
        past.rescue = self.targets[tables.fleets["rescue"][0, 0]]
        if past.rescue:
            past.delivered_at = self.time

    def note_choice(self, history: RobotHistory, past: FleetHistory, slot: int, row: int) -> None:
        only_kept = history.asked == ASKED_BY_GATE and self.targets[row] == history.target
        history.asked_by_gate, history.asked_at = False, self.time
        if only_kept:
            return
        robot, site = self.tables.robots[0, slot], self.tables.rows[0, row]
        history.due, history.chosen_at = False, self.time
        history.chosen_from = float(np.hypot(robot["x"] - site["x"], robot["y"] - site["y"]))
        if self.targets[row] != history.target:
            history.target, history.present, history.idle_since = self.targets[row], False, self.time
            past.changes += 1
        history.changes_seen = past.changes

    def _wait(self, time: int | None) -> int:
        """Converts a wait from the user's time into steps. The result 0 stands for the default."""
        return max(1, round(min(time / self.tick, LONGEST_WAIT))) if time else 0

    def _steps(self, times: Sequence[float]) -> Array:
        return np.clip((np.array(times) - self.time) / self.tick, -LONGEST_WAIT, 0)


def _tabulate(state: FleetState, needs: Needs) -> tuple[Tables, float]:
    """Returns the state's tables, without the robots' targets and history, and the user's time for one step."""
    tasks, first_task, (skills, wanted) = state.tasks, 1 + len(state.depots), skill_tables(state, needs.skills)
    tables = blank(1, len(state.robots), first_task + len(tasks), skills.shape[1], outages=1)
    episode, robots, rows = tables.episodes, tables.robots[0], tables.rows[0]
    episode[["robots", "first_task", "rows", "limit"]] = len(robots), first_task, len(rows), LONGEST_WAIT
    tables.skills[0], tables.needs[0, first_task:] = skills, wanted
    robots["x"], robots["y"] = np.array([robot.position for robot in state.robots], float).T
    rows["x"][1:], rows["y"][1:] = np.array([d.position for d in state.depots] + [t.position for t in tasks], float).T
    rows["can_run_out"][1:first_task] = [depot.stock is not None for depot in state.depots]
    rows["stock"][1:first_task] = [depot.stock or 0 for depot in state.depots]
    rows["amount"][first_task:] = [task.amount for task in tasks]
    robots[["speed", "rate", "capacity"]] = [(robot.speed, robot.rate, robot.capacity) for robot in state.robots]
    robots["kind"] = [needs.kinds.index(kind_of(robot)) for robot in state.robots] if needs.kinds else 0
    kernel.prepare(tables)
    onward = rows["onward"][first_task:].mean() if tasks else 0.0
    tick = float(onward / robots["speed"].mean() + (robots["capacity"] / robots["rate"]).mean()) / STEPS_IN_A_TRIP
    robots["speed"] *= tick
    robots["rate"] *= tick
    episode["par"] = PAR_IN_TRIPS * STEPS_IN_A_TRIP
    kernel.update_units(episode[0], robots, rows)
    robots["load"] = np.minimum([robot.load for robot in state.robots], robots["capacity"])
    robots["out"], robots["asked"] = [robot.out for robot in state.robots], NOT_ASKED
    return tables, tick
