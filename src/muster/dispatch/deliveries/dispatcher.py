"""A delivery method on a real fleet, with no episode and no time limit."""

from collections.abc import Iterable

import numpy as np

from muster.arithmetic import Array
from muster.dispatch.deliveries.fleet import FleetState, usable_part
from muster.dispatch.deliveries.moment import FleetHistory, Moment, RobotHistory
from muster.files.errors import InputError, unknown
from muster.methods.exported import graph_inputs
from muster.methods.method import Method
from muster.methods.players import TurnByTurn
from muster.progress import notice
from muster.runs.guards import require_columns
from muster.worlds.delivery.tables import DUE, HOLD, NOT_ASKED
from muster.worlds.delivery.world import DeliveryWorld


class DeliveryDispatcher:
    """It compares each state of the fleet with the last, in order to notice events."""

    def __init__(self, found: Method) -> None:
        if not isinstance(found, TurnByTurn):
            raise InputError(f"{found.label} plans a whole scenario; a dispatcher runs a rule, a policy or `lookahead`")
        if found.needs.notes:
            raise InputError(f"{found.label} sends messages over a radio, and a dispatcher has none; see `Agent`")
        if columns := getattr(found, "base", found).columns:
            require_columns(found.label, columns, found.needs, DeliveryWorld)
        self._method = found
        self._histories: dict[str, RobotHistory] = {}
        self._tasks: set[str] = set()
        self._out: set[str] = set()
        self._answers = 0
        self._fleet = FleetHistory()
        self.unservable: dict[str, str] = {}
        self._reported: dict[str, str] = {}

    def due(self, state: FleetState) -> list[str]:
        """The robots that should decide now. They stay due until `decide` has answered for them."""
        state = self._usable(state)
        self._take_in(state)
        return [robot.name for robot in state.robots if self._histories[robot.name].asked]

    def decide(self, state: FleetState, robots: str | Iterable[str] | None = None) -> dict[str, str | None]:
        """The target of each robot that is due, or of each of `robots`: a task, a depot, or None to hold."""
        everyone, state = [robot.name for robot in state.robots], self._usable(state)
        moment = self._take_in(state)
        slots = {robot.name: slot for slot, robot in enumerate(state.robots)}
        due = [name for name in slots if self._histories[name].asked]
        names = due if robots is None else [robots] if isinstance(robots, str) else list(robots)
        self._report({name: unknown("robot", name, everyone) for name in set(names) - set(everyone)})
        held = dict.fromkeys(name for name in names if name not in slots and name in everyone)
        names = [name for name in names if name in slots]
        for name in names if robots is not None else ():
            self._histories[name].due = True
        asked = sorted({slots[name] for name in names if name not in self._out})
        rows = self._choose(moment, asked) if asked and self._tasks else {}
        # The choices may have made others think again. Those that were not asked for are due next time.
        for name in (moment.robots[slot] for slot in rows if moment.robots[slot] not in names):
            self._histories[name].due = True
            names += [name] if robots is None else []
        answers = {name: moment.targets[rows.get(slots[name], HOLD)] for name in names}
        for name in names:
            moment.note_choice(self._histories[name], self._fleet, slots[name], rows.get(slots[name], HOLD))
        return answers | held

    def inputs(self, state: FleetState, robot: str) -> dict[str, Array]:
        """What the policy's ONNX graph takes for this robot's decision. Its action is an index into `targets`."""
        if not (columns := self._method.columns):
            raise InputError(f"{self._method.label} is not a policy, so it has no graph")
        moment, slot = self._find(state, robot)
        if not self._tasks:
            raise InputError("there is no task that can be served, so every robot holds")
        world, memory = self._world(moment, [slot]), self._histories[robot].memory
        return graph_inputs(columns.taken_from(world.columns, world.turn.observation), memory[None])

    def targets(self, state: FleetState) -> list[str | None]:
        """What each row of `inputs` stands for: None to hold, then the depots and the tasks that can be served."""
        return self._take_in(self._usable(state)).targets

    def record(self, state: FleetState, robot: str, target: str | None, memory: Array | None = None) -> None:
        """Takes note of a choice that was made elsewhere, with a recurrent graph's `next_memory`."""
        moment, slot = self._find(state, robot)
        if target not in moment.rows:
            raise InputError(unknown("target", str(target), [*filter(None, moment.targets)]))
        history = self._histories[robot]
        if memory is not None:
            history.memory = np.reshape(memory, history.memory.shape)
        moment.note_choice(history, self._fleet, slot, moment.rows[target])

    def _find(self, state: FleetState, robot: str) -> tuple[Moment, int]:
        moment = self._take_in(self._usable(state))
        if robot not in moment.robots:
            raise InputError(self.unservable.get(robot) or unknown("robot", robot, moment.robots))
        if robot in self._out:
            raise InputError(f"{robot!r} is out, and has nothing to decide")
        return moment, moment.robots.index(robot)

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
                notice(f"dispatcher: {name!r}: {fault}")
        self.unservable |= faults

    def _choose(self, moment: Moment, asked: list[int]) -> dict[int, int]:
        """Plays the turns of this moment: those of the robots that are asked, and of any that have to think again."""
        method, rows = self._method, dict[int, int]()
        histories = [self._histories[name] for name in moment.robots]
        self._answers += 1
        world = self._world(moment, asked)
        memory, turn = np.array([[history.memory for history in histories]]), world.turn
        act = method.player(world, memory)
        with method.one_thread_each():
            while len(turn.robot):
                actions = act(turn)
                rows |= dict(zip(turn.robot.tolist(), actions.tolist()))
                turn = world.step_in_place(actions)
        moment.note_rescue(self._fleet, world.tables)
        for slot in asked:
            histories[slot].memory = memory[0, slot]
        return rows

    def _world(self, moment: Moment, asked: list[int]) -> DeliveryWorld:
        """In which only these robots have to decide."""
        robots = moment.tables.robots[0]
        robots["asked"] = NOT_ASKED
        robots["asked"][asked] = [self._histories[moment.robots[slot]].asked or DUE for slot in asked]
        return DeliveryWorld.from_state(moment.tables, self._method.needs, self._method.cadence, seed=self._answers)

    def _take_in(self, state: FleetState) -> Moment:
        """Has the world's own rules say what follows from all that has changed since the last call."""
        names, tasks = [robot.name for robot in state.robots], {task.name for task in state.tasks}
        out = {robot.name for robot in state.robots if robot.out}
        has_news = out != self._out or bool(tasks - self._tasks) or set(names) != self._histories.keys()
        self._tasks, self._out = tasks, out
        self._histories = {
            name: self._histories.get(name) or RobotHistory(np.zeros(self._method.memory_width)) for name in names
        }
        moment = Moment(state, self._method.needs)
        moment.catch_up(list(self._histories.values()), self._fleet, has_news, self._method.cadence)
        return moment
