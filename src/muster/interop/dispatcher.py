"""`Dispatcher`: a delivery method on a real fleet, with no episode and no time limit."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from muster.evaluation.lookup import PRETRAINED, Lookup, MethodLike
from muster.evaluation.methods import Effort, TurnByTurn
from muster.files.errors import InputError, unknown
from muster.interop.fleet import FleetState, RobotState, skill_tables, usable_part
from muster.progress import notice
from muster.runs.config import given_settings, resolve
from muster.worlds.contract import Array, Needs
from muster.worlds.delivery import kernel
from muster.worlds.delivery.generator import DeliveryFamily
from muster.worlds.delivery.tables import DUE, HOLD, NOT_ASKED, Tables, blank
from muster.worlds.delivery.world import DeliveryWorld
from muster.worlds.scenario import TOLERANCE
from muster.worlds.world import Source, kind_of

# The kernel counts time in whole steps, so the user's time is cut into this many for each typical trip.
STEPS_IN_A_TRIP = 1000
LONGEST_WAIT = 10**9  # steps


@dataclass
class History:
    """What the dispatcher remembers of a robot."""

    memory: Array
    due: bool = True
    target: str | None = None
    present: bool = False
    load: float = 0.0
    last_task: str | None = None  # where it last stood
    idle_since: float = 0.0  # the later of its arrival and its last unloading
    chosen_at: float = 0.0
    chosen_from: float = 0.0  # how far off the target was then


class Moment(DeliveryWorld):
    """A world of one episode, which is given."""

    def __init__(self, tables: Tables, method: TurnByTurn) -> None:
        self.given = tables
        super().__init__(Source(DeliveryFamily()), 1, method.needs, method.cadence)

    def draw(self, family: DeliveryFamily, keys: Array) -> Any:
        return self.given


class Dispatcher:
    """Says which robots should decide now, and gives them their targets.

    Call it with the fleet's state whenever that changes, and now and then in between. It compares each state
    with the last to notice events, so keep one dispatcher for one fleet.

    No one robot, task or depot stops the rest. After each call, `unservable` names what was passed over, and why.
    """

    def __init__(self, method: MethodLike = PRETRAINED) -> None:
        config = resolve(given_settings(None, {"world": "delivery"}))
        [found] = Lookup(config, Effort(), exact=False).methods([method])
        if not isinstance(found, TurnByTurn) or found.cadence.reconfiguration == "learned":
            raise InputError(f"{found.label} has a learned gate; a dispatcher runs `event` and `every_step` methods")
        self._method = found
        self._histories: dict[str, History] = {}
        self._tasks: set[str] = set()
        self._out: set[str] = set()
        self._answers = 0
        self.unservable: dict[str, str] = {}
        self._reported: dict[str, str] = {}

    def due(self, state: FleetState) -> list[str]:
        """The robots that should decide now. They stay due until `decide` has answered for them."""
        state = self._usable(state)
        self._take_in(state)
        return [robot.name for robot in state.robots if self._histories[robot.name].due]

    def decide(self, state: FleetState, robots: str | Iterable[str] | None = None) -> dict[str, str | None]:
        """The target of each robot that is due, or of each of `robots`: a task, a depot, or None to hold."""
        everyone, state = [robot.name for robot in state.robots], self._usable(state)
        tables, targets = self._take_in(state)
        slots = {robot.name: slot for slot, robot in enumerate(state.robots)}
        if robots is None:
            robots = [name for name in slots if self._histories[name].due]
        names = [robots] if isinstance(robots, str) else list(robots)
        self._report({name: unknown("robot", name, everyone) for name in set(names) - set(everyone)})
        held = dict.fromkeys(name for name in names if name not in slots and name in everyone)
        names = [name for name in names if name in slots]
        asked = sorted({slots[name] for name in names if name not in self._out})
        rows = self._choose(state, tables, asked) if asked and self._tasks else {}
        answers = {name: targets[rows.get(slots[name], HOLD)] for name in names}
        for name, target in answers.items():
            history, robot, site = self._histories[name], tables.robots[0, slots[name]], rows.get(slots[name], HOLD)
            history.due, history.chosen_at = False, state.time
            history.chosen_from = float(np.hypot(*(robot[axis] - tables.rows[axis][0, site] for axis in "xy")))
            if target != history.target:
                history.target, history.present, history.idle_since = target, False, state.time
        return answers | held

    def _usable(self, state: FleetState) -> FleetState:
        """A robot whose target is gone or was never heard of is taken to hold."""
        state.require_sound()
        usable, faults = usable_part(state, self._method.needs)
        listed = {None, *(depot.name for depot in state.depots), *(task.name for task in state.tasks)}
        known = {*listed, *self._tasks, *(history.target for history in self._histories.values())}
        for robot in (robot for robot in usable.robots if robot.target not in known and not robot.out):
            faults[robot.name] = unknown("target", str(robot.target), [*filter(None, listed)])
            if robot.name in self._histories:
                self._histories[robot.name].due = True
        self._reported, self.unservable = self.unservable, {}
        self._report(faults)
        return usable

    def _report(self, faults: dict[str, str]) -> None:
        for name, fault in faults.items():
            if self._reported.get(name) != fault:
                notice(f"dispatcher: {name}: {fault}")
        self.unservable |= faults

    def _choose(self, state: FleetState, tables: Tables, asked: list[int]) -> dict[int, int]:
        tables.robots["asked"][0, asked] = DUE
        world, rows = Moment(tables, self._method), dict[int, int]()
        memory = np.array([[self._histories[robot.name].memory for robot in state.robots]])
        self._answers += 1
        turn = world.reset(np.array([self._answers]))
        with self._method.one_thread_each():
            while True:
                actions = self._method.act(world, turn, memory)
                rows |= dict(zip(turn.robot.tolist(), actions.tolist()))
                if len(rows) == len(asked):
                    break
                turn = world.step(actions)
        for slot in asked:
            self._histories[state.robots[slot].name].memory = memory[0, slot]
        return rows

    def _take_in(self, state: FleetState) -> tuple[Tables, list[str | None]]:
        """Notes what has happened since the last call. Gives the kernel's tables, and the name of each row."""
        tasks, (tables, tick) = state.tasks, _tabulate(state, self._method.needs)
        targets: list[str | None] = [None, *(depot.name for depot in state.depots), *(task.name for task in tasks)]
        rows = {name: row for row, name in enumerate(targets)}

        cadence, out = self._method.cadence, {robot.name for robot in state.robots if robot.out}
        open_tasks, names = {task.name for task in tasks}, {robot.name for robot in state.robots}
        everybody = out != self._out or bool(open_tasks - self._tasks) or names != self._histories.keys()
        everybody |= cadence.reconfiguration == "every_step"
        self._tasks, self._out = open_tasks, out
        self._histories = {
            name: self._histories.get(name) or History(np.zeros(self._method.memory_width)) for name in names
        }
        robots, sites, patience = (
            tables.robots[0],
            tables.rows[0],
            cadence.patience or kernel.PATIENCE * STEPS_IN_A_TRIP * tick,
        )
        robots["target"] = [HOLD if robot.out else rows.get(robot.target, HOLD) for robot in state.robots]
        goals, arrived = sites[robots["target"]], [robot.arrived for robot in state.robots]
        robots["present"] = (robots["target"] != HOLD) & (
            arrived | (robots["x"] == goals["x"]) & (robots["y"] == goals["y"])
        )
        for axis in "xy":
            robots[axis] = np.where(robots["present"], goals[axis], robots[axis])
        for robot, row, present in zip(state.robots, robots["target"].tolist(), robots["present"].tolist()):
            self._follow(robot, targets[row], present, state.time, patience, everybody)
        histories = [self._histories[robot.name] for robot in state.robots]
        robots[["last_task", "chosen_from"]] = [
            (rows.get(each.last_task, HOLD), each.chosen_from) for each in histories
        ]
        robots["idle_since"] = np.clip([(each.idle_since - state.time) / tick for each in histories], -LONGEST_WAIT, 0)
        return tables, targets

    def _follow(
        self, robot: RobotState, target: str | None, present: bool, now: float, patience: float, everybody: bool
    ) -> None:
        """Marks a robot as due by the rules of the `event` schedule."""
        history = self._histories[robot.name]
        at_task = present and target in self._tasks
        if target != history.target or present != history.present or robot.load < history.load:
            history.idle_since = now
        lost_target = target is None and history.target is not None
        ran_empty = at_task and robot.load <= TOLERANCE < history.load
        is_full = present and not at_task and robot.load >= robot.capacity - TOLERANCE
        waited = (at_task or target is None) and now - max(history.idle_since, history.chosen_at) >= patience
        history.due = not robot.out and (history.due or everybody or lost_target or ran_empty or is_full or waited)
        history.target, history.present, history.load = target, present, robot.load
        history.last_task = target if at_task else history.last_task


def _tabulate(state: FleetState, needs: Needs) -> tuple[Tables, float]:
    """The state at step 0 of an episode, but for the robots' targets and history. Also a step in the user's time."""
    tasks, first_task, (skills, wanted) = state.tasks, 1 + len(state.depots), skill_tables(state, needs.skills)
    tables = blank(1, len(state.robots), first_task + len(tasks), skills.shape[1], outages=0)
    episode, robots, rows = tables.episodes, tables.robots[0], tables.rows[0]
    episode[["robots", "first_task", "rows", "limit"]] = len(robots), first_task, len(rows), LONGEST_WAIT
    tables.skills[0], tables.needs[0, first_task:] = skills, wanted
    robots["x"], robots["y"] = np.array([robot.position for robot in state.robots], float).T
    rows["x"][1:], rows["y"][1:] = np.array([d.position for d in state.depots] + [t.position for t in tasks], float).T
    rows["amount"][first_task:] = [task.amount for task in tasks]
    robots[["speed", "rate", "capacity"]] = [(robot.speed, robot.rate, robot.capacity) for robot in state.robots]
    robots["kind"] = [needs.kinds.index(kind_of(robot)) for robot in state.robots] if needs.kinds else 0
    kernel.prepare(tables)
    onward = rows["onward"][first_task:].mean() if tasks else 0.0
    tick = float(onward / robots["speed"].mean() + (robots["capacity"] / robots["rate"]).mean()) / STEPS_IN_A_TRIP
    robots["speed"] *= tick
    robots["rate"] *= tick
    kernel.take_units(episode[0], robots, rows)
    robots["load"] = np.minimum([robot.load for robot in state.robots], robots["capacity"])
    robots["out"], robots["asked"] = [robot.out for robot in state.robots], NOT_ASKED
    return tables, tick
