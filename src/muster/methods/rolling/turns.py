"""A rule or a policy on a live day. The simulator's own code says who is asked, and what each sees."""

from collections.abc import Collection
from typing import Any

import numpy as np

from muster.arithmetic import is_late
from muster.methods.players import TurnByTurn
from muster.methods.rolling.outlook import Direction, Directions, Outlook
from muster.problems.scenario import require_features
from muster.problems.schedule.day import Day
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Charge, Entry, Visit
from muster.worlds.contract import Player
from muster.worlds.schedule.day.engine import Days
from muster.worlds.schedule.day.mirror import TO_ITS_END, Mirror, Stop
from muster.worlds.schedule.day.tables import HOLD, UNDER_WAY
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
        self.decide(Day(scenario), min(robot.available_from for robot in scenario.robots), (), Outlook())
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
            _let_them_choose(world, player)
            mirror.tables, mirror.episode = world.tables, world.tables.episodes[0]
            self.memory = mirror.memory() | {"states": states.tolist()}
            directions = {name: _direction(mirror, slot, now) for slot, name in enumerate(mirror.tracks)}
            _unplug_those_called_away(mirror)
            directions |= _later_directions(mirror, world, player)
        self.memory["homeward"] = {
            name: each.homeward for name, each in directions.items() if each.homeward is not None
        }
        routes = {name: tuple(direction.entries) for name, direction in directions.items()}
        time, length, pace = (float(mirror.episode[unit]) for unit in ("time", "length", "pace"))
        return Outlook(routes, {}, now, length * pace, time), directions

    def _targets(self, last: Outlook, now: float) -> dict[str, Stop]:
        """A robot that has not set off yet still holds."""
        targets = {name: TO_ITS_END for name, leave in self.memory.get("homeward", {}).items() if leave <= now}
        for name, route in last.routes.items():
            stop = next((each for each in route if isinstance(each, Visit | Charge)), None)
            if stop and (stop.leave or 0) <= now:
                targets[name] = stop.key
        return targets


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


def _later_directions(mirror: Mirror, world: ScheduleWorld, player: Player) -> dict[str, Direction]:
    """For the robots that hold: what they would choose, and when, if there is no news before some task starts."""
    robots, tasks = mirror.tables.robots[0], mirror.tables.tasks[0]
    holding = {slot: name for slot, name in enumerate(mirror.tracks) if robots["target"][slot] == HOLD}
    holding = {slot: name for slot, name in holding.items() if not robots["is_out"][slot]}
    under_way, directions = np.sum(tasks["state"] == UNDER_WAY), {}
    for _ in range(MOST_WAITS):
        if not holding or mirror.episode["is_over"]:
            break
        world.step(NOBODY)
        has_begun = np.sum(tasks["state"] == UNDER_WAY) > under_way
        if has_begun:
            break
        _let_them_choose(world, player)
        for slot in [slot for slot in holding if robots["target"][slot] != HOLD]:
            directions[holding.pop(slot)] = _direction(mirror, slot, float(mirror.episode["now"]))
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
