"""The rules of the delivery world in plain Python. It shares no code with the kernel."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from muster.arithmetic import TOLERANCE, meets
from muster.files.errors import unknown
from muster.problems.delivery.scenario import (
    NOISE_SPELL,
    DeliveryPlan,
    DeliveryRobot,
    DeliveryScenario,
    DeliveryTask,
    Depot,
)
from muster.problems.measured import units_of
from muster.problems.plan import Verdict


@dataclass
class Carrier:
    """The state of one robot during a replay."""

    robot: DeliveryRobot
    position: tuple[float, float]
    load: float
    number: int
    target: Depot | DeliveryTask | None = None

    def is_out(self, step: int) -> bool:
        return any(start <= step < until for start, until in self.robot.outages)

    def has_arrived(self) -> bool:
        return self.target is not None and self.position == self.target.position


def check(scenario: DeliveryScenario, plan: DeliveryPlan) -> Verdict:
    if problems := tuple(_problems(scenario, plan)):
        return Verdict(problems, {})
    replay = Replay(scenario, plan)
    while not replay.over:
        replay.take_choices()
        replay.play_step()
    return Verdict((), replay.metrics())


def _problems(scenario: DeliveryScenario, plan: DeliveryPlan) -> Iterator[str]:
    robots = dict.fromkeys(robot.name for robot in scenario.robots)
    releases = {depot.name: 0 for depot in scenario.depots} | {task.name: task.release for task in scenario.tasks}
    units = units_of(scenario)
    for step, robot, target in plan.decisions:
        if robot not in robots:
            yield f"step {step}: {unknown('robot', robot, robots)}"
        elif target is not None and target not in releases:
            yield f"step {step}: robot {robot!r} is given an {unknown('target', target, releases)}"
        elif target is not None and step < releases[target]:
            release = f"step {releases[target]}" + (f", {units.at(releases[target])}" if units.has_clock else "")
            yield f"step {step}: robot {robot!r} chooses {target!r} before its release at {release}"


def split_mix(bits: int) -> int:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits %= 2**64
        bits = (bits ^ bits >> shift) * factor
    return bits


class Replay:
    """Plays a plan whose names are all known, one step at a time."""

    def __init__(self, scenario: DeliveryScenario, plan: DeliveryPlan) -> None:
        self.scenario = scenario = scenario.flattened()
        self.stock = {depot.name: math.inf if depot.stock is None else depot.stock for depot in scenario.depots}
        self.carriers = {
            robot.name: Carrier(robot, robot.position, robot.capacity, number)
            for number, robot in enumerate(scenario.robots)
        }
        self.targets: dict[str, Depot | DeliveryTask] = {depot.name: depot for depot in scenario.depots}
        self.targets |= {task.name: task for task in scenario.tasks}
        self.left = {task.name: task.amount for task in scenario.tasks}  # what each unfinished task lacks
        self.choices = defaultdict(list)
        for step, robot, target in plan.decisions:
            self.choices[step].append((robot, target))
        self.step = self.waiting = self.switches = 0
        self.travelled = 0.0
        self.delivered: dict[str | None, float] = dict.fromkeys(scenario.fleets or [None], 0.0)

    @property
    def over(self) -> bool:
        return not self.left or self.step >= self.scenario.limit

    def take_choices(self) -> None:
        for robot, target in self.choices.get(self.step, ()):
            self.choose(self.carriers[robot], self.targets.get(target or ""))

    def play_step(self) -> None:
        present = defaultdict(list)
        for carrier in self.carriers.values():
            if carrier.is_out(self.step):
                carrier.target = None
            elif carrier.target is None:
                continue
            elif not carrier.has_arrived():
                self._move(carrier, carrier.target.position)
            elif isinstance(carrier.target, Depot):
                self._load(carrier, carrier.target.name)
            elif carrier.target.name not in self.left:
                self.waiting += 1
            else:
                present[carrier.target.name].append(carrier)
        for name, team in present.items():
            self._unload(name, team)
        for carrier in self.carriers.values():
            if self._is_withdrawn(carrier.target):
                carrier.target = None
        self.step += 1

    def _is_done(self, target: Depot | DeliveryTask | None) -> bool:
        return isinstance(target, DeliveryTask) and target.name not in self.left

    def _is_withdrawn(self, target: Depot | DeliveryTask | None) -> bool:
        """With a radio, a robot keeps a finished task as its target until it chooses another."""
        return self._is_done(target) and not self.scenario.radio

    def choose(self, carrier: Carrier, target: Depot | DeliveryTask | None) -> None:
        if carrier.is_out(self.step):
            return
        if self._is_withdrawn(target):
            target = None
        is_under_way = carrier.target is not None and not carrier.has_arrived()
        if is_under_way and target is not carrier.target and not self._is_done(carrier.target):
            self.switches += 1
        carrier.target = target

    def _move(self, carrier: Carrier, goal: tuple[float, float]) -> None:
        (x, y), speed = carrier.position, carrier.robot.speed * self._pace(carrier)
        dx, dy = goal[0] - x, goal[1] - y
        length = math.sqrt(dx * dx + dy * dy)
        carrier.position = goal if length <= speed else (x + dx / length * speed, y + dy / length * speed)
        self.travelled += min(length, speed)

    def _pace(self, carrier: Carrier) -> float:
        """Returns the factor on a robot's speed in this step, which `travel_noise` draws."""
        if not self.scenario.travel_noise:
            return 1
        luck = split_mix(split_mix(self.scenario.noise_seed << 32 | carrier.number) + self.step // NOISE_SPELL)
        return 1 + self.scenario.travel_noise * (2 * (luck >> 11) / 2**53 - 1)

    def _load(self, carrier: Carrier, depot: str) -> None:
        load = min(carrier.robot.capacity, carrier.load + min(carrier.robot.rate, self.stock[depot]))
        self.stock[depot], carrier.load = max(self.stock[depot] - (load - carrier.load), 0), load

    def _unload(self, name: str, present: list[Carrier]) -> None:
        offers = {
            fleet: self._offer(name, [carrier for carrier in present if carrier.robot.fleet == fleet])
            for fleet in self.delivered
        }
        parts = {fleet: offer and self.left[name] * (offer / sum(offers.values())) for fleet, offer in offers.items()}
        for carrier in present:
            fleet = carrier.robot.fleet
            given = min(carrier.robot.rate, carrier.load, parts[fleet])
            carrier.load -= given
            parts[fleet] -= given
            self.left[name] -= given
            self.delivered[fleet] += given
            self.waiting += given <= TOLERANCE
        if self.left[name] <= TOLERANCE:
            del self.left[name]

    def _offer(self, name: str, team: list[Carrier]) -> float:
        """Returns what a team could unload at a task in this step, which is 0 if it lacks the skills."""
        task = self.targets[name]
        is_open = isinstance(task, DeliveryTask) and all(
            meets(sum(carrier.robot.skills.get(skill, 0) for carrier in team), need)
            for skill, need in task.needs.items()
        )
        return sum(min(carrier.robot.rate, carrier.load) for carrier in team) if is_open else 0

    def metrics(self) -> dict[str, float]:
        tasks = self.scenario.tasks
        total = sum(task.amount for task in tasks)
        return {
            "makespan": self.step,
            "success": int(not self.left),
            "task_completion_ratio": (len(tasks) - len(self.left)) / len(tasks),
            "sent_percentage": 100 * (total - sum(self.left.values())) / total,
            "travel_dist": self.travelled,
            "waiting_time": self.waiting / len(self.carriers),
            "switches": self.switches,
        } | (dict(zip(("delivered_a", "delivered_b"), self.delivered.values())) if len(self.delivered) == 2 else {})
