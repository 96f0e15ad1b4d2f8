"""A stand-in for the real world and its radio channel, in which to try agents. It shares no code with the kernel."""

import math
from collections import defaultdict
from collections.abc import Iterator

from muster.arithmetic import need_less_rounding
from muster.files.errors import InputError, unknown
from muster.problems.delivery import wire
from muster.problems.delivery.checker import Carrier, Replay, split_mix
from muster.problems.delivery.plane import Point, on_globe
from muster.problems.delivery.readings import Reading, Sighting
from muster.problems.delivery.scenario import DeliveryPlan, DeliveryScenario, DeliveryTask
from muster.problems.delivery.stops import played
from muster.problems.plan import Plan
from muster.problems.reading.loading import ScenarioLike, load_scenario

BLACKOUT, LOSS = 1, 2  # the purposes of random draws


class RadioField:
    """Simulates the world and the radio of a delivery scenario, so that you can try agents without robots.

    In each step, go through `robots` in order: take the robot's `reading` and what it has `heard`, and then `play` its
    move. The step passes after the last robot's move. The messages that arrive are those that would in the simulator.
    `bytes` counts all that the robots have sent.
    """

    def __init__(self, scenario: ScenarioLike) -> None:
        scenario = load_scenario(scenario)
        if not (isinstance(scenario, DeliveryScenario) and scenario.radio):
            raise InputError(f"{scenario.name} has no `radio`; add one to a delivery scenario, as in `radio: true`")
        self.scenario, self.radio = scenario, scenario.radio
        self.robots = [robot.name for robot in scenario.robots]
        self.bytes = 0
        self._world = Replay(scenario, DeliveryPlan(decisions=()))
        self._carriers = [*self._world.carriers.values()]
        self._turn = 0  # the number of the robot that is next
        self._cut_off = [False] * len(self.robots)
        self._on_the_air: dict[tuple[int, int], tuple[bytes, Point]] = {}  # messages by arrival step and sender
        self._inboxes: defaultdict[str, list[bytes]] = defaultdict(list)
        self._decisions: list[tuple[int, str, str | None]] = []
        self._begin_a_step()

    @property
    def step(self) -> int:
        """The number of the present step, counted from 0."""
        return self._world.step

    @property
    def is_over(self) -> bool:
        """Whether every task is done, or the scenario's `limit` is reached."""
        return self._world.over

    def reading(self, robot: str) -> Reading:
        """Returns what the robot senses in this step. It has to be that robot's turn."""
        carrier = self._whose_turn(robot)
        is_out = carrier.is_out(self.step)
        return Reading(
            step=self.step,
            position=self._as_given(carrier.position),
            load=max(carrier.load, 0),
            arrived=carrier.has_arrived(),
            out=is_out,
            sightings=() if is_out else [*self._sightings(carrier)],
        )

    def heard(self, robot: str) -> list[bytes]:
        """Returns the messages that have reached the robot since the last call. It has to be that robot's turn."""
        self._whose_turn(robot)
        return self._inboxes.pop(robot, [])

    def play(self, robot: str, target: str | None, message: bytes | None = None) -> None:
        """Gives the robot its target, broadcasts its message, and passes the turn to the next robot.

        The target is the name of a task or a depot, or None to hold.
        """
        carrier, world = self._whose_turn(robot), self._world
        if target is not None and target not in world.targets:
            raise InputError(f"{robot!r} is given an {unknown('target', target, world.targets)}")
        if self.step < getattr(world.targets.get(target or ""), "release", 0):
            raise InputError(f"{robot!r} is given {target!r} before that has come in")
        if target != (carrier.target and carrier.target.name) and not carrier.is_out(self.step):
            self._decisions.append((self.step, robot, target))
            world.choose(carrier, world.targets.get(target or ""))
        self.bytes += len(message or b"")
        if message and not self._cut_off[carrier.number]:
            self._on_the_air[self.step + self.radio.delay, carrier.number] = message, carrier.position
        self._deliver(carrier.number)
        self._turn = (self._turn + 1) % len(self.robots)
        if self._turn == 0:
            world.play_step()
            self._begin_a_step()

    def plan(self) -> Plan:
        """Returns what the robots have done as a plan, for `muster.check` and `muster.show`."""
        about = {"world": "delivery", "scenario": self.scenario.name, "method": "agents"}
        return played(self.scenario, self._decisions).model_copy(update=about)

    def _whose_turn(self, robot: str) -> Carrier:
        if self.is_over:
            raise InputError(f"the episode is over, after {self.step} steps")
        if robot != self.robots[self._turn]:
            raise InputError(f"it is the turn of {self.robots[self._turn]!r}, and not of {robot!r}")
        return self._carriers[self._turn]

    def _as_given(self, point: Point) -> Point:
        """Converts a point on the plane to the scenario's own coordinates."""
        return point if self.scenario.coordinates == "xy" else on_globe(point, self.scenario.depots[0].position)

    def _sightings(self, carrier: Carrier) -> Iterator[Sighting]:
        world = self._world
        near = [
            depot for depot in world.scenario.depots if _is_within(self.radio.sensing, depot.position, carrier.position)
        ]
        for depot in near:
            if depot.stock is not None:
                yield Sighting(name=depot.name, left=world.stock[depot.name])
        for task, given in zip(world.scenario.tasks, self.scenario.tasks):
            if task.release > self.step:
                continue
            about = {"position": given.position, "needs": task.needs} if task.release else {}
            if _is_within(self.radio.sensing, task.position, carrier.position):
                yield Sighting(name=task.name, left=world.left.get(task.name, 0), **about)
            elif near and task.release:
                yield Sighting(name=task.name, left=task.amount, posted=task.release, **about)

    def _begin_a_step(self) -> None:
        self._cut_off = [self._is_cut_off_next(number) for number in range(len(self.robots))]
        first_task = 1 + len(self.scenario.depots)
        late = [
            self._record_of(task, row)
            for row, task in enumerate(self._world.scenario.tasks, first_task)
            if 0 < task.release <= self.step
        ]
        announcement = wire.encode(wire.Message(wire.THE_BASE, [], late))
        base = self._world.scenario.depots[0].position
        self._on_the_air[self.step + self.radio.delay, wire.THE_BASE] = announcement, base
        self._deliver(wire.THE_BASE)

    def _record_of(self, task: DeliveryTask, row: int) -> wire.SiteRecord:
        levels = [task.needs.get(skill, 0) for skill in self.scenario.skills]
        needs = [(number, need_less_rounding(level)) for number, level in enumerate(levels) if level]
        return wire.SiteRecord(task.amount, task.release, row, task.position, needs)

    def _is_cut_off_next(self, robot: int) -> bool:
        """Draws whether a robot is in a blackout in this step, from a Markov chain with two states."""
        share, steps = self.radio.blackout_share, self.radio.blackout_steps
        if self.step == 0 or share == 1:
            chance = share
        elif self._cut_off[robot]:
            chance = 1 - 1 / steps
        else:
            chance = share / (1 - share) / steps
        return self._draw(BLACKOUT, robot, 0) < chance

    def _deliver(self, sender: int) -> None:
        if not (sent := self._on_the_air.pop((self.step, sender), None)):
            return
        message, origin = sent
        for listener in self._carriers:
            is_deaf = listener.number == sender or self._cut_off[listener.number] or listener.is_out(self.step)
            is_in_range = _is_within(self.radio.range or math.inf, origin, listener.position)
            if is_in_range and not is_deaf and self._draw(LOSS, sender, listener.number) >= self.radio.loss:
                self._inboxes[listener.robot.name].append(message)

    def _draw(self, purpose: int, robot: int, other: int) -> float:
        """Returns a uniform number in [0, 1) that depends only on the seed, the step and the arguments."""
        link = split_mix(self.scenario.noise_seed << 32 | robot << 16 | other)
        return (split_mix(link + (self.step << 2 | purpose)) >> 11) / 2**53


def _is_within(reach: float, one: Point, other: Point) -> bool:
    return (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2 <= reach**2
