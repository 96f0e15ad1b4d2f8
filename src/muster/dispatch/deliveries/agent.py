"""Decides for one robot of a fleet with a radio, by the simulator's kernels on tables of only what it knows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from muster.arithmetic import TOLERANCE, need_less_rounding
from muster.files.errors import InputError, brief, unknown
from muster.files.schema import checked
from muster.methods.method import Method
from muster.methods.players import RuleMethod, TurnByTurn
from muster.problems.delivery import wire
from muster.problems.delivery.plane import Point, fault_in, on_globe, on_plane
from muster.problems.delivery.readings import Move, Reading, Sighting
from muster.problems.delivery.scenario import DeliveryScenario
from muster.worlds.delivery.kernel import NEVER
from muster.worlds.delivery.radio import onboard
from muster.worlds.delivery.radio.onboard import HEARD
from muster.worlds.delivery.tables import HOLD, NOT_ASKED
from muster.worlds.delivery.world import DeliveryWorld
from muster.worlds.source import Source

NEARLY_FULL = 0.9  # the share of the capacity above which a load that stops rising counts as full
ROBOT_FIELDS = list(wire.RobotRecord._fields[:-1])


class RobotAgent:
    """Decides for one robot of a delivery fleet, from its own readings and the messages that it hears.

    Attributes:
        name: The name of the robot.
    """

    def __init__(self, scenario: DeliveryScenario, robot: str, method: Method) -> None:
        names = [each.name for each in scenario.robots]
        if robot not in names:
            raise InputError(f"{scenario.name}: {unknown('robot', robot, names)}")
        self.name, self._me, self._scenario = robot, names.index(robot), scenario
        self._method = _fit_for_one_robot(method)
        self._method.prepare(scenario)
        self._world = world = DeliveryWorld(Source([scenario]), 1, self._method.needs, self._method.cadence)
        self._tables, self._radios = world.truth, world.tables.radios
        self._forget_the_future()
        self._memory = self._method.blank_memory(world)
        self._targets = [None, *(each.name for each in (*scenario.depots, *scenario.tasks))]
        self._rows = {name: row for row, name in enumerate(self._targets) if name}
        # A policy may have its own order of skills, but the wire has the scenario's.
        self._skill_columns = [[*(world.needs.skills or scenario.skills)].index(skill) for skill in scenario.skills]
        self._sizes = wire.Sizes(len(names), len(self._targets), len(scenario.skills), world.needs.notes == "bids")
        self._last_step, self._last_load = -1, 0.0
        self._capacity = self._reads_when_full = scenario.robots[self._me].capacity

    def _forget_the_future(self) -> None:
        """Erases all outages, and everything about a late task except its name."""
        rows = self._tables.rows[0]
        is_late = rows["release"] > 0
        rows[is_late] = 0
        rows["release"][is_late] = NEVER
        self._tables.needs[0, is_late] = self._tables.outages[:] = 0

    def step(self, reading: Reading | Mapping[str, Any], heard: Iterable[bytes] = ()) -> Move:
        """Takes the robot's reading and what it has heard, and returns its move. Call it once in each step.

        Args:
            reading: What the robot senses in this step, as a `Reading` or as a dict with the same fields.
            heard: The messages that have come since the last call, the oldest first.

        Returns:
            The robot's target, the position of that target, and the message to broadcast. Each may be None.
        """
        if not isinstance(reading, Reading | Mapping):
            raise InputError(f"reading: found {brief(reading)}; expected a `Reading`, or a dict with its fields")
        reading = reading if isinstance(reading, Reading) else checked(Reading, **reading)
        heard = [heard] if isinstance(heard, bytes | bytearray) else [*(heard or ())]
        self._require_sound(reading, heard)
        tables, radios, world, me = self._tables, self._radios, self._world, self._me
        tables.episodes["step"] = self._last_step = reading.step
        robot = tables.robots[0, me]
        was_present = bool(robot["present"])
        onboard.take_reading(tables, me, *self._on_the_plane(reading.position), self._load_by(reading), reading.arrived)
        robot["out"] = reading.out
        rejected = tuple(filter(None, map(self._hear, heard)))
        for sighting in reading.sightings:
            self._sense(sighting)
        self._calibrate_the_load_sensor(reading.load, was_present)
        onboard.think(tables, radios, world.timing, world.habits, me)
        if has_decided := bool(robot["asked"] != NOT_ASKED):
            with self._method.one_thread_each():
                [row] = self._method.act(world, world.turn_of(me, reading.step), self._memory)
            onboard.decide(tables, radios, me, int(row))
        onboard.speak(tables, radios, world.habits, me)
        row = robot["target"]
        return Move(self._targets[row], self._position_of(row), self._message(reading.step), has_decided, rejected)

    def _require_sound(self, reading: Reading, heard: list[bytes]) -> None:
        """Checks the input before anything changes, so that a refused step can be given again."""
        if reading.step <= self._last_step:
            raise InputError(f"step: found {reading.step}, but {self.name!r} has already had step {self._last_step}")
        is_on_earth = self._scenario.coordinates == "latlon"
        for position in (reading.position, *(each.position for each in reading.sightings if each.position)):
            if is_on_earth and (fault := fault_in(position, self._scenario.depots[0].position)):
                raise InputError(f"position: {fault}")
        for message in heard:
            if not isinstance(message, bytes | bytearray | memoryview):
                raise InputError(f"heard: found {brief(message)}; expected bytes")
        for sighting in reading.sightings:
            if sighting.name not in self._rows:
                raise InputError(f"sightings: {unknown('target', sighting.name, self._rows)}")
            if sighting.position is None and not self._knows(self._rows[sighting.name]):
                raise InputError(f"sightings: {sighting.name!r} is late and new, so give its `position` and `needs`")
            for skill in sighting.needs.keys() - self._scenario.skills:
                raise InputError(
                    f"sightings: {sighting.name!r} needs an {unknown('skill', skill, self._scenario.skills)}"
                )

    def _load_by(self, reading: Reading) -> float:
        scale = self._capacity / self._reads_when_full if self._capacity else 0.0
        return float(min(max(reading.load, 0) * scale, self._capacity))

    def _calibrate_the_load_sensor(self, load: float, was_present: bool) -> None:
        """A load that stops rising just short of the capacity is full. The robot would otherwise load for ever."""
        row = self._tables.robots[0, self._me]["target"]
        has_stock = (
            not self._tables.rows[0, row]["can_run_out"] or self._radios.sites[0, self._me, row]["left"] > TOLERANCE
        )
        is_loading = was_present and HOLD < row <= len(self._scenario.depots) and has_stock
        if is_loading and NEARLY_FULL * self._capacity < load <= self._last_load:
            self._reads_when_full = min(load, self._reads_when_full)
        self._last_load = load

    def _knows(self, row: int) -> bool:
        return self._radios.sites[0, self._me, row]["is_described"]

    def _describe(self, row: int, position: Point, needs: Iterable[tuple[int, float]]) -> None:
        if not self._knows(row):
            self._tables.rows[["x", "y"]][0, row] = position
            for skill, level in needs:
                self._tables.needs[0, row, self._skill_columns[skill]] = level

    def _sense(self, sighting: Sighting) -> None:
        row = self._rows[sighting.name]
        if sighting.position:
            needs = [
                (self._scenario.skills.index(skill), need_less_rounding(level))
                for skill, level in sighting.needs.items()
            ]
            self._describe(row, self._on_the_plane(sighting.position), needs)
        if sighting.posted is not None:
            posted = min(sighting.posted, self._last_step)
            onboard.read_a_notice(self._radios, self._me, row, float(sighting.left), posted)
        elif row > len(self._scenario.depots) or self._tables.rows[0, row]["can_run_out"]:
            onboard.sense(self._tables, self._radios, self._me, row, float(sighting.left))

    def _hear(self, data: bytes) -> str | None:
        """Takes in one message, and returns the reason if it cannot be read.

        A record from the future counts as of now.
        """
        try:
            message = wire.decode(bytes(data), self._sizes)
        except InputError as error:
            return f"a message is ignored, since {error}"
        if message.sender == self._me:  # a broadcast comes back to its sender
            return None
        radios, now = self._radios, self._last_step
        robots = {robot.robot: robot for robot in message.robots}
        sites = {site.row: site for site in message.sites if site.row != HOLD}
        for place, robot in enumerate(robots.values()):
            radios.sent_peers[ROBOT_FIELDS][0, 0, HEARD, place] = robot._replace(time=min(robot.time, now))[:-1]
            if robot.bundle:
                radios.sent_notes[0, 0, HEARD, robot.robot] = robot.bundle
        for place, site in enumerate(sites.values()):
            known_since = radios.sites[0, self._me, site.row]["time"]
            # The base knows only what a task needed at first, so it never overrules a robot.
            newest = known_since if message.sender == wire.THE_BASE and known_since >= 0 else now
            record = site.left, min(site.time, newest), site.row, site.position is not None
            radios.sent_sites[["left", "time", "row", "is_described"]][0, 0, HEARD, place] = record
            if site.position:
                self._describe(site.row, site.position, site.needs)
        onboard.hear(self._tables, radios, self._world.habits, self._me, len(robots), len(sites))
        return None

    def _message(self, step: int) -> bytes | None:
        radios = self._radios
        place = 0, step % radios.sent_heads.shape[1], self._me
        head = radios.sent_heads[place]
        if not head["is_sent"]:
            return None
        robots = [wire.RobotRecord(*each) for each in radios.sent_peers[ROBOT_FIELDS][place][: head["peers"]].tolist()]
        if self._sizes.has_bundles:
            notes = radios.sent_notes[place].tolist()
            robots = [robot._replace(bundle=_as_bundle(*notes[robot.robot])) for robot in robots]
        sites = [self._record_of(site) for site in radios.sent_sites[place][: head["sites"]]]
        return wire.encode(wire.Message(self._me, robots, sites))

    def _record_of(self, site: np.void) -> wire.SiteRecord:
        record = wire.SiteRecord(site["left"], site["time"], site["row"])
        if not site["is_described"]:
            return record
        levels = self._tables.needs[0, record.row, self._skill_columns].tolist()
        needs = [(skill, level) for skill, level in enumerate(levels) if level > 0]
        return record._replace(position=self._tables.rows[["x", "y"]][0, record.row].item(), needs=needs)

    def _on_the_plane(self, position: Point) -> Point:
        if self._scenario.coordinates == "xy":
            return float(position[0]), float(position[1])
        return on_plane(position, self._scenario.depots[0].position)

    def _position_of(self, row: int) -> Point | None:
        if row == HOLD:
            return None
        point = self._tables.rows[["x", "y"]][0, row].item()
        return point if self._scenario.coordinates == "xy" else on_globe(point, self._scenario.depots[0].position)


def _as_bundle(first: float, bid: float, second: float, second_bid: float) -> tuple[int, float, int, float]:
    return int(first), bid, int(second), second_bid


def _fit_for_one_robot(method: Method) -> TurnByTurn:
    if not isinstance(method, TurnByTurn) or not (method.columns or isinstance(method, RuleMethod)):
        raise InputError(f"{method.label} plans for the whole fleet; an agent runs a rule or a policy")
    if method.cadence.order != "in_turn":
        raise InputError(f"{method.label} has the order `{method.cadence.order}`; agents take their slots `in_turn`")
    return method
