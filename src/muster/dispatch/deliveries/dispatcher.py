"""A delivery method on a real fleet, with no episode and no time limit."""

from collections.abc import Iterable

import numpy as np

from muster.arithmetic import Array
from muster.dispatch.deliveries.fleet import FleetState, usable_part
from muster.dispatch.deliveries.state_tables import FleetHistory, RobotHistory, StateTables
from muster.files.errors import InputError, unknown
from muster.methods.exported import graph_inputs
from muster.methods.method import Method
from muster.methods.players import TurnByTurn
from muster.progress import notice
from muster.runs.guards import require_columns
from muster.worlds.delivery.tables import DUE, HOLD, NOT_ASKED
from muster.worlds.delivery.world import DeliveryWorld


class DeliveryDispatcher:
    """Gives the robots of a delivery fleet their targets.

    It compares each state of the fleet with the last in order to notice events, so keep one dispatcher for each fleet.

    Attributes:
        unservable: The robots, tasks and depots that the last call passed over, each with the reason.
    """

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
        """Returns the names of the robots that should decide now. They stay due until `decide` answers for them."""
        state = self._usable(state)
        self._take_in(state)
        return [robot.name for robot in state.robots if self._histories[robot.name].asked]

    def decide(self, state: FleetState, robots: str | Iterable[str] | None = None) -> dict[str, str | None]:
        """Chooses targets. Call it whenever the state changes, and every so often in between.

        Args:
            state: The fleet as it is now.
            robots: The robot or robots to answer for. By default these are the robots that are due.

        Returns:
            The target of each of those robots, which is the name of a task or a depot, or None to hold.
        """
        everyone, state = [robot.name for robot in state.robots], self._usable(state)
        current = self._take_in(state)
        slots = {robot.name: slot for slot, robot in enumerate(state.robots)}
        due = [name for name in slots if self._histories[name].asked]
        names = due if robots is None else [robots] if isinstance(robots, str) else list(robots)
        self._report({name: unknown("robot", name, everyone) for name in set(names) - set(everyone)})
        held = dict.fromkeys(name for name in names if name not in slots and name in everyone)
        names = [name for name in names if name in slots]
        for name in names if robots is not None else ():
            self._histories[name].due = True
        asked = sorted({slots[name] for name in names if name not in self._out})
        rows = self._choose(current, asked) if asked and self._tasks else {}
        # The choices may have made others think again. Those that were not asked for are due next time.
        for name in (current.robots[slot] for slot in rows if current.robots[slot] not in names):
            self._histories[name].due = True
            names += [name] if robots is None else []
        answers = {name: current.targets[rows.get(slots[name], HOLD)] for name in names}
        for name in names:
            current.note_choice(self._histories[name], self._fleet, slots[name], rows.get(slots[name], HOLD))
        return answers | held

    def inputs(self, state: FleetState, robot: str) -> dict[str, Array]:
        """Returns the inputs of the policy's ONNX graph for this robot's decision, so that you can run it yourself.

        The graph's action is an index into `targets`. Pass the chosen target to `record`.
        """
        if not (columns := self._method.columns):
            raise InputError(f"{self._method.label} is not a policy, so it has no graph")
        current, slot = self._find(state, robot)
        if not self._tasks:
            raise InputError("there is no task that can be served, so every robot holds")
        world, memory = self._world(current, [slot]), self._histories[robot].memory
        return graph_inputs(columns.taken_from(world.columns, world.turn.observation), memory[None])

    def targets(self, state: FleetState) -> list[str | None]:
        """Returns what each action stands for: None to hold, then the depots and the tasks that can be served."""
        return self._take_in(self._usable(state)).targets

    def record(self, state: FleetState, robot: str, target: str | None, memory: Array | None = None) -> None:
        """Tells the dispatcher of a choice that was made elsewhere, as by running the ONNX graph.

        Args:
            state: The state in which the choice was made.
            robot: The name of the robot that chose.
            target: The name of a task or a depot, or None to hold.
            memory: The graph's `next_memory`, if the policy is recurrent.
        """
        current, slot = self._find(state, robot)
        if target not in current.rows:
            raise InputError(unknown("target", str(target), [*filter(None, current.targets)]))
        history = self._histories[robot]
        if memory is not None:
            history.memory = np.reshape(memory, history.memory.shape)
        current.note_choice(history, self._fleet, slot, current.rows[target])

    def _find(self, state: FleetState, robot: str) -> tuple[StateTables, int]:
        current = self._take_in(self._usable(state))
        if robot not in current.robots:
            raise InputError(self.unservable.get(robot) or unknown("robot", robot, current.robots))
        if robot in self._out:
            raise InputError(f"{robot!r} is out, and has nothing to decide")
        return current, current.robots.index(robot)

    def _usable(self, state: FleetState) -> FleetState:
        """Returns the part of the state that can be dispatched. A robot whose target is gone or unknown holds."""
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

    def _choose(self, current: StateTables, asked: list[int]) -> dict[int, int]:
        """Plays the turns of this moment: those of the robots that are asked, and of any that have to think again."""
        method, rows = self._method, dict[int, int]()
        histories = [self._histories[name] for name in current.robots]
        self._answers += 1
        world = self._world(current, asked)
        memory, turn = np.array([[history.memory for history in histories]]), world.turn
        act = method.player(world, memory)
        with method.one_thread_each():
            while len(turn.robot):
                actions = act(turn)
                rows |= dict(zip(turn.robot.tolist(), actions.tolist()))
                turn = world.step_in_place(actions)
        current.note_rescue(self._fleet, world.tables)
        for slot in asked:
            histories[slot].memory = memory[0, slot]
        return rows

    def _world(self, current: StateTables, asked: list[int]) -> DeliveryWorld:
        """Builds a world from this state, in which only the `asked` robots have to decide."""
        robots = current.tables.robots[0]
        robots["asked"] = NOT_ASKED
        robots["asked"][asked] = [self._histories[current.robots[slot]].asked or DUE for slot in asked]
        return DeliveryWorld.from_state(current.tables, self._method.needs, self._method.cadence, seed=self._answers)

    def _take_in(self, state: FleetState) -> StateTables:
        """Applies the world's own event rules to all that has changed since the last call."""
        names, tasks = [robot.name for robot in state.robots], {task.name for task in state.tasks}
        out = {robot.name for robot in state.robots if robot.out}
        has_news = out != self._out or bool(tasks - self._tasks) or set(names) != self._histories.keys()
        self._tasks, self._out = tasks, out
        self._histories = {
            name: self._histories.get(name) or RobotHistory(np.zeros(self._method.memory_width)) for name in names
        }
        current = StateTables(state, self._method.needs)
        current.catch_up(list(self._histories.values()), self._fleet, has_news, self._method.cadence)
        return current
