"""A rule or a policy on a live day. The simulator's own code says who is asked, and what each sees."""

from collections.abc import Collection
from typing import Any

import numpy as np

from muster.arithmetic import is_late
from muster.methods.players import TurnByTurn
from muster.methods.rolling.outlook import Direction, Directions, Outlook
from muster.problems.scenario import require_features
from muster.problems.schedule.day import Day
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Charge, Entry, Visit
from muster.worlds.contract import Player
from muster.worlds.schedule.day.engine import Days
from muster.worlds.schedule.day.mirror import TO_ITS_END, Mirror, Stop
from muster.worlds.schedule.day.tables import UNDER_WAY
from muster.worlds.schedule.world import ScheduleWorld
from muster.worlds.source import Source

MOST_WAITS = 200  # moments for which a fleet that holds is asked in advance
NOBODY = np.zeros(0, np.int64)


class TurnTaker:
    def __init__(self, method: TurnByTurn, scenario: ScheduleScenario) -> None:
        self.method, self.memory = method, dict[str, Any]()
        self.past = method.past_days([scenario])
        self.require_fit(scenario)
        # A rehearsal, which leaves nothing behind.
        began, first = min(robot.available_from for robot in scenario.robots), scenario.robots[0]
        errand = ScheduleTask(name=first.name, position=first.position, duration=1, prize=1)
        self.decide(Day(scenario.with_tasks([errand])), began, (), Outlook())
        self.memory = {}

    def require_fit(self, scenario: Any) -> None:
        require_features(scenario, Days.simulated, self.method.label, "; use the method `replan`")

    def decide(self, day: Day, now: float, tasks: Collection[str], last: Outlook) -> tuple[Outlook, Directions]:
        mirror = Mirror(day, now, sorted({*day.scenario.skills, *_skills_needed(day)}), self.method.needs.kinds)
        mirror.recall(self.memory, self._targets(last, now))
        source = Source([mirror.scenario], state=mirror.tables, past=self.past, skills=tuple(mirror.skills))
        world = ScheduleWorld(source, 1, self.method.needs, self.method.cadence)
        states = np.array(self.memory.get("states", self.method.blank_memory(world)))
        with self.method.one_thread_each():
            player = self.method.player(world, states)
            world.reset()
            mirror.tables = world.tables
            _let_them_choose(world, player)
            self.memory = mirror.memory() | {"states": states.tolist()}
            directions = {name: _direction(mirror, slot, now) for slot, name in enumerate(mirror.tracks)}
            _unplug_those_called_away(mirror)
            later = _later_directions(mirror, world, player, directions)
        directions |= later
        self.memory["homeward"] = [name for name, each in directions.items() if each.homeward is not None]
        self.memory["holds_until"] = {name: each.stop["leave"] for name, each in later.items() if each.stop}
        routes = {name: tuple(direction.entries) for name, direction in directions.items()}
        time, length, pace = (float(mirror.episode[unit]) for unit in ("time", "length", "pace"))
        return Outlook(routes, {}, now, length * pace, time), directions

    def _targets(self, last: Outlook, now: float) -> dict[str, Stop]:
        """Without those that a robot was told in advance, if it has not set off yet."""
        targets = dict.fromkeys(self.memory.get("homeward", ()), TO_ITS_END)
        for name, route in last.routes.items():
            if stop := next((each for each in route if isinstance(each, Visit | Charge)), None):
                targets[name] = stop.key
        holds_until = self.memory.get("holds_until", {})
        return {name: stop for name, stop in targets.items() if is_late(now, holds_until.get(name, -1))}


def _skills_needed(day: Day) -> set[str]:
    return {skill for task in day.open.values() for skill in task.needs}


def _let_them_choose(world: ScheduleWorld, player: Player) -> None:
    while len(world.turn.episode):
        world.step(player(world.turn))


def _unplug_those_called_away(mirror: Mirror) -> None:
    """Of the calls that nobody reports."""
    for track, row in zip(mirror.tracks.values(), mirror.tables.robots[0]):
        if track.call and track.call.cause.inferred and not row["is_busy"]:
            track.call.until = max(min(track.call.until, mirror.now), track.call.start)


def _later_directions(mirror: Mirror, world: ScheduleWorld, player: Player, now: Directions) -> dict[str, Direction]:
    """For the idle robots: what they would choose, and when, if there is no news before some task starts."""
    robots, tasks = mirror.tables.robots[0], mirror.tables.tasks[0]
    is_idle = ~(robots["is_busy"] | robots["is_out"])
    idle = {slot: name for slot, name in enumerate(mirror.tracks) if is_idle[slot] and not now[name].stop}
    under_way, directions = np.sum(tasks["state"] == UNDER_WAY), {}
    for _ in range(MOST_WAITS):
        if not idle or mirror.episode["is_over"]:
            break
        world.step(NOBODY)
        if np.sum(tasks["state"] == UNDER_WAY) > under_way:
            break
        _let_them_choose(world, player)
        for slot in list(idle):
            if (direction := _direction(mirror, slot, float(mirror.episode["now"]))).stop:
                directions[idle.pop(slot)] = direction
    return directions


def _direction(mirror: Mirror, slot: int, now: float) -> Direction:
    if (stop := mirror.stop_of(slot)) is None:
        return Direction(None)
    (sort, name), row, robot = stop, mirror.tables.robots[0, slot], mirror.scenario.robots[slot]
    atlas, leave = mirror.facts.atlas, max(now, float(row["leaves"]))
    if stop == TO_ITS_END:
        site = atlas.trip(robot)[1]
    else:
        site = atlas.site(mirror.facts.tasks[name] if sort == "task" else mirror.facts.stations[stop])
    start = leave + atlas.distance(robot, mirror.tracks[robot.name].place, site) / robot.speed
    if site is None or (stop == TO_ITS_END and not is_late(start, leave)):
        return Direction(None)
    if sort == "task":
        task = mirror.tables.tasks[0, row["target"] - len(mirror.stops) + len(mirror.scenario.tasks)]
        start = max(start, float(task["ready"]), float(task["opens"]))
    position = site.label if robot.profile in atlas.matrices or not site.point else list(site.point)
    told = {sort: name or True, "position": position, "leave": leave, "start": start}
    if stop == TO_ITS_END:
        return Direction(told, (), leave)
    entry: Entry = (
        Visit(task=name, start=start, leave=leave) if sort == "task" else Charge(name=name, start=start, leave=leave)
    )
    return Direction(told, (entry,))
