"""`Dispatcher`: a delivery method on a real fleet, with no episode and no time limit."""

from collections.abc import Iterable

import numpy as np

from muster.files.errors import InputError, unknown
from muster.files.schema import checked
from muster.live.fleet import FleetState, usable_part
from muster.live.moment import History, Lull, Moment
from muster.methods.options import AllOptions
from muster.methods.players import TurnByTurn
from muster.methods.registry import PRETRAINED, MethodLike, Registry, notice_unused
from muster.progress import notice
from muster.runs.guards import require_columns
from muster.worlds.delivery.tables import DUE, HOLD, NOT_ASKED
from muster.worlds.delivery.world import DeliveryWorld

LOOKAHEAD_SECONDS = 1.0


class Dispatcher:
    """Says which robots should decide now, and gives them their targets.

    Call it with the fleet's state whenever that changes, and now and then in between. It compares each state
    with the last to notice events, so keep one dispatcher for one fleet.

    No one robot, task or depot stops the rest. After each call, `unservable` names what was passed over, and why.
    With `lookahead`, each call of `decide` looks ahead for at most about `seconds`, by default one.
    With `allow_code`, a checkpoint of your own network runs the file that it names.
    """

    def __init__(
        self, method: MethodLike = PRETRAINED, *, seconds: float | None = None, allow_code: bool = False
    ) -> None:
        options = checked(AllOptions, seconds=LOOKAHEAD_SECONDS if seconds is None else seconds)
        [found] = Registry("delivery", options, allow_code=allow_code, exact=False, supervised=True).methods([method])
        notice_unused([found], [] if seconds is None else ["seconds"])
        if not isinstance(found, TurnByTurn):
            raise InputError(f"{found.label} plans a whole scenario; a dispatcher runs a rule, a policy or `lookahead`")
        if found.cadence.reconfiguration == "learned":
            raise InputError(f"{found.label} has a learned gate; a dispatcher runs `event` and `every_step` methods")
        if trained := getattr(found, "base", found).origin:
            require_columns(found.label, trained.layout.columns, found.needs, DeliveryWorld)
        self._method = found
        self._histories: dict[str, History] = {}
        self._tasks: set[str] = set()
        self._out: set[str] = set()
        self._answers = 0
        self._lull = Lull()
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
        moment = self._take_in(state)
        slots = {robot.name: slot for slot, robot in enumerate(state.robots)}
        due = [name for name in slots if self._histories[name].due]
        names = due if robots is None else [robots] if isinstance(robots, str) else list(robots)
        self._report({name: unknown("robot", name, everyone) for name in set(names) - set(everyone)})
        held = dict.fromkeys(name for name in names if name not in slots and name in everyone)
        names = [name for name in names if name in slots]
        asked = sorted({slots[name] for name in names if name not in self._out})
        rows = self._choose(moment, asked) if asked and self._tasks else {}
        # The choices may have made others think again. Those that were not asked for are due next time.
        for name in (moment.robots[slot] for slot in rows if moment.robots[slot] not in names):
            self._histories[name].due = True
            names += [name] if robots is None else []
        answers = {name: moment.targets[rows.get(slots[name], HOLD)] for name in names}
        for name in names:
            moment.note_choice(self._histories[name], slots[name], rows.get(slots[name], HOLD))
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
                notice(f"dispatcher: {name!r}: {fault}")
        self.unservable |= faults

    def _choose(self, moment: Moment, asked: list[int]) -> dict[int, int]:
        """Plays the turns of this moment: those of the robots that are asked, and of any that have to think again."""
        tables, method, rows = moment.tables, self._method, dict[int, int]()
        histories = [self._histories[name] for name in moment.robots]
        tables.robots["asked"], self._answers = NOT_ASKED, self._answers + 1
        tables.robots["asked"][0, asked] = DUE
        world = DeliveryWorld.from_state(tables, method.needs, method.cadence, seed=self._answers)
        memory, turn = np.array([[history.memory for history in histories]]), world.turn
        act = method.player(world, memory)
        with method.one_thread_each():
            while len(turn.robot):
                actions = act(turn)
                rows |= dict(zip(turn.robot.tolist(), actions.tolist()))
                turn = world.step_in_place(actions)
        moment.note_lull(self._lull, world.tables)
        for slot in asked:
            histories[slot].memory = memory[0, slot]
        return rows

    def _take_in(self, state: FleetState) -> Moment:
        """Has the world's own rules say what follows from all that has changed since the last call."""
        names, tasks = [robot.name for robot in state.robots], {task.name for task in state.tasks}
        out = {robot.name for robot in state.robots if robot.out}
        has_news = out != self._out or bool(tasks - self._tasks) or set(names) != self._histories.keys()
        self._tasks, self._out = tasks, out
        self._histories = {
            name: self._histories.get(name) or History(np.zeros(self._method.memory_width)) for name in names
        }
        moment = Moment(state, self._method.needs)
        moment.catch_up(list(self._histories.values()), self._lull, has_news, self._method.cadence)
        return moment
