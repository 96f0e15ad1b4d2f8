"""The chargers and depots by number, and what their calls have to share."""

from collections.abc import Iterator

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import inner, records
from muster.kernels.structs import Struct
from muster.planning.schedule.draft import Draft
from muster.planning.schedule.roster import Roster
from muster.problems.schedule.rules.batteries import Charger

STATION = records(
    duration="f8",  # the fixed time of a call
    pace="f8",  # the time for each unit of charge; 0 for a depot or a battery swap
    opens="f8",
    closes="f8",
    place="u4",
    pools=("u4", 2),  # the range of pool numbers that holds all the pools which a call needs
    is_charger="?",
    is_booked="?",  # whether a call needs a pool, and so is held to its booked time
)
# A pool is the plugs of one charger, or a resource that some depot uses. When the plan begins, `count` of its units may
# be taken `until` some time, by what is going on or by an outage.
TAKEN = records(until="f8", pool="i8", count="i8")
GRACE = 1e-10  # the time by which a robot may miss its booking, since times are rounded
# A route has room for so many calls for each task of its share, and for some spare ones, up to a limit.
CALLS_FOR_A_TASK, SPARE_CALLS, MOST_CALLS = 8, 24, 4000

Pool = tuple[str, str]  # a pool's sort, "charger" or "resource", and its name


class Stations(Struct):
    table: Array
    is_open_to: Array  # [R, stations] whether a robot may call at a station
    rooms: Array  # [pools] the number of units in each pool
    needs: Array  # [stations, pools] the units that a call holds
    task_needs: Array  # [T, pools] the units that a task holds
    users: Array  # the tasks that need some pool
    taken: Array
    is_uniform: bool  # whether all chargers are equally fast, and nothing is booked

    @staticmethod
    def of(roster: Roster, places: Array) -> "Stations":
        rooms = _capacities(roster)
        table, needs = np.zeros(len(roster.stations), STATION), np.zeros((len(roster.stations), len(rooms)), np.int64)
        is_open_to = np.zeros((len(roster.states), len(table)), bool)
        for number, station in enumerate(roster.stations):
            needs[number] = [_need(station, pool) for pool in rooms]
            pace = 1 / station.rate if isinstance(station, Charger) and station.rate else 0.0
            hours = station.opens - roster.origin, roster.latest(station.closes)
            is_charger, is_booked = isinstance(station, Charger), needs[number].any()
            pools = np.flatnonzero(needs[number])
            span = (pools[0], pools[-1] + 1) if is_booked else (0, 0)
            table[number] = station.duration, pace, *hours, places[number], span, is_charger, is_booked
            is_open_to[:, number] = roster.who_may_call_at(station)
        task_needs = np.zeros((len(roster.tasks), len(rooms)), np.int64)
        for column, (sort, name) in enumerate(rooms):
            if sort == "resource":
                task_needs[:, column] = [task.uses.get(name, 0) if task.longest else 0 for task in roster.tasks]
        return Stations(
            table=table,
            is_open_to=is_open_to,
            rooms=np.array([*rooms.values()], np.int64),
            needs=needs,
            task_needs=task_needs,
            users=np.flatnonzero(task_needs.any(1)),
            taken=np.array([*_taken(roster, rooms)], TAKEN),
            is_uniform=len(set(table["pace"][table["is_charger"]])) <= 1 and not rooms,
        )

    def most_calls(self, tasks: int) -> int:
        if not len(self.table):
            return 0
        share = -(-tasks // max(self.is_open_to.any(1).sum(), 1))
        return int(min(CALLS_FOR_A_TASK * share + SPARE_CALLS, MOST_CALLS))

    def allows(self, draft: Draft) -> bool:
        """Says whether a draft's calls are legal, as far as that can be told without the times of its tasks."""
        for call in draft.calls:
            station = self.table[call.station]
            is_in_its_hours = station["opens"] - GRACE <= call.booked <= station["closes"] - call.duration
            if not self.is_open_to[call.robot, call.station] or (station["is_booked"] and not is_in_its_hours):
                return False
        return all(self._has_room(pool, draft) for pool in range(len(self.rooms)))

    def _has_room(self, pool: int, draft: Draft) -> bool:
        needs, taken = self.needs[:, pool].tolist(), self.taken[self.taken["pool"] == pool]
        calls = [each for each in draft.calls if needs[each.station] and each.duration > 5 * GRACE]
        changes = [(each.booked + 5 * GRACE, needs[each.station]) for each in calls]
        changes += [(each.booked + each.duration, -needs[each.station]) for each in calls]
        changes += zip(taken["until"].tolist(), (-taken["count"]).tolist())
        steps = np.array([step for _, step in sorted(changes)], np.int64)
        return bool((taken["count"].sum() + steps.cumsum() <= self.rooms[pool])[steps > 0].all())


def _capacities(roster: Roster) -> dict[Pool, int]:
    rooms: dict[Pool, int] = {}
    for station in roster.stations:
        rooms |= {("resource", name): int(roster.scenario.resources[name]) for name in station.holds}
        is_out = roster.past.day.back_in_service("charger", station.name) > roster.origin
        if isinstance(station, Charger) and (station.plugs or is_out):
            rooms["charger", station.name] = station.plugs or len(roster.past.states)
    return rooms


def _need(station: object, pool: Pool) -> int:
    sort, name = pool
    if isinstance(station, Charger):
        return int(pool == ("charger", station.name))
    return int(getattr(station, "holds", {}).get(name, 0)) if sort == "resource" else 0


def _taken(roster: Roster, rooms: dict[Pool, int]) -> Iterator[tuple[float, int, int]]:
    past = roster.past
    callers = [state for state in past.states.values() if state.calling_at]
    for number, (pool, room) in enumerate(rooms.items()):
        holds = [(state.since, _need(state.calling_at, pool)) for state in callers]
        holds.append((past.day.back_in_service(*pool), room))
        if pool[0] == "resource":
            begun = ((past.tasks[name], start) for name, start in past.starts.items())
            holds += [(start + task.duration, int(task.uses.get(pool[1], 0))) for task, start in begun]
        yield from ((until - roster.origin, number, count) for until, count in holds if count and until > roster.origin)


@inner
def exist(stations: Stations) -> bool:
    return len(stations.table) > 0
