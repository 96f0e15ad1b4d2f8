"""Books the plugs and resources that stops use, at the times that their paths give them."""

import math
from collections.abc import Mapping

from muster.arithmetic import is_late
from muster.problems.schedule.fields import Station
from muster.problems.schedule.history import History
from muster.problems.schedule.rules.batteries import Charger

Pool = tuple[str, str]  # "charger" or "resource" and its name, as in an `out` event
Needs = Mapping[Pool, float]


def needs_of(uses: Mapping[str, float]) -> Needs:
    return {("resource", name): count for name, count in uses.items()}


def needs_at(station: Station) -> Needs:
    return {("charger", station.name): 1} if isinstance(station, Charger) else needs_of(station.holds)


class Pools:
    def __init__(self, past: History) -> None:
        scenario = past.scenario
        self.rooms = {**needs_of(scenario.resources)}
        self.rooms |= {("charger", each.name): each.plugs or len(scenario.robots) for each in scenario.chargers}
        self.holds = {pool: [(0.0, past.day.back_in_service(*pool), room)] for pool, room in self.rooms.items()}
        for name, start in past.starts.items():
            self.take(needs_of(past.tasks[name].uses), start, start + past.tasks[name].duration)
        for state in past.states.values():
            if state.calling_at:
                self.take(needs_at(state.calling_at), 0.0, state.since)

    def take(self, needs: Needs, start: float, finish: float) -> None:
        for pool, count in needs.items():
            self.holds[pool].append((start, finish, count))

    def free_from(self, needs: Needs, start: float, duration: float) -> float:
        """Returns the first time from `start` on at which all the needs can be met for `duration`."""
        while duration and start < math.inf:
            later = max((self._wait(pool, count, start, duration) for pool, count in needs.items()), default=start)
            if later == start:
                break
            start = later
        return start

    def _wait(self, pool: Pool, count: float, start: float, duration: float) -> float:
        """Returns `start` if a pool has room for the whole duration, or else the first end of a hold in the way."""
        rivals = [hold for hold in self.holds[pool] if is_late(hold[1], start) and is_late(start + duration, hold[0])]
        for moment in (start, *(begins for begins, _, _ in rivals if begins > start)):
            present = [(ends, held) for begins, ends, held in rivals if begins <= moment and is_late(ends, moment)]
            if sum(held for _, held in present) + count > self.rooms[pool]:
                return min(ends for ends, _ in present)
        return start
