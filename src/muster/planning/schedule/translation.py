"""Converts between the entries of a plan's routes and the numbers of a draft."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from muster.planning.schedule.draft import NEXT_PHASE, Draft, DraftCall
from muster.planning.schedule.problem import Problem
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import EARLIEST, Routes
from muster.planning.schedule.search.loading import routes_of
from muster.problems.schedule.legs import by_shift
from muster.problems.schedule.plan import Former
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.breaks import Break, way_home
from muster.problems.schedule.states import StartState
from muster.problems.schedule.timetable import Timetable
from muster.problems.schedule.visits import Call, Charge, Entry, Reload, Rest, Visit

Entries = dict[StartState, list[Entry]]


def old_draft(roster: Roster) -> Draft:
    """Returns, as a draft, what the plan to start from has after `now`."""
    past = roster.past
    ahead: Entries = {}
    for name in roster.robot_numbers:
        ahead |= zip(past.shifts[name], by_shift(past, name, past.tasks))
    stations = {id(station): number for number, station in enumerate(roster.stations)}
    routes, calls = [], []
    for robot, state in enumerate(roster.shifts):
        route, last = list[int](), len(roster.tasks) + robot
        for entry in ahead[state]:
            station = past.day.stations.get(entry.key)
            if isinstance(entry, Rest):
                route.append(NEXT_PHASE)
            elif isinstance(entry, Visit) and entry.task in roster.task_numbers:
                route.append(last := roster.task_numbers[entry.task])
            elif station and id(station) in stations and entry.start is not None:
                stay = (entry.finish or 0) - entry.start if isinstance(station, Charger) else 0
                booked = entry.start - roster.origin
                calls.append(DraftCall(robot, last, stations[id(station)], max(stay, station.duration), booked))
        routes.append(route)
    return Draft(routes + _routes_of_units(roster), calls)


def _routes_of_units(roster: Roster) -> list[list[int]]:
    """Rebuilds the routes of resource units.

    In the order of their old starts, tasks take the units that have been free for longest.
    """
    routes: list[list[int]] = [[] for _ in roster.units]
    free = [state.free for _, state in roster.units]
    teams, starts = (roster.past.plan.teams(), roster.past.plan.starts()) if routes else ({}, {})
    users = [task for task in roster.tasks if task.uses and task.longest and task.name in teams]
    for task in sorted(users, key=lambda task: starts.get(task.name, 0)):
        duration = task.done_by(roster.past.day.robots_of(teams[task.name])).duration
        for resource, count in task.uses.items():
            units = [number for number, (name, _) in enumerate(roster.units) if name == resource]
            for unit in sorted(units, key=free.__getitem__)[: int(count)]:
                routes[unit].append(roster.task_numbers[task.name])
                free[unit] = max(free[unit], starts.get(task.name, 0)) + duration
    return routes


def timed_routes(problem: Problem, draft: Draft) -> Routes:
    roomy = problem.with_seats_for(draft)
    routes = routes_of(roomy, draft)
    assert routes, "planners give legal plans"
    if problem.duty.counts and not problem.duty.weight:
        return _with_time_in_hand(roomy, draft, routes) or routes
    return routes


def _with_time_in_hand(problem: Problem, draft: Draft, routes: Routes) -> Routes | None:
    """Puts work off less far than the search does, since the shortest duty gains nothing where duty is only limited.

    Each robot may set off sooner by half of the duty that it has to spare, and the other half is left for overruns.
    All work then starts as early as it can. Returns None if that breaks a rule, as a break before setting off may.
    """
    instance, most, robots = problem.instance.copy(), problem.duty.most, routes.robots
    is_limited = (most < math.inf) & (problem.duty.left_at == math.inf) & (robots["tasks"] > 0)
    limited, opens = robots[is_limited], instance.starts["opens"]
    opens[is_limited] = np.maximum(opens[is_limited], limited["leaves"] - (most[is_limited] - limited["duty"]) / 2)
    sooner = routes_of(problem.but(instance=instance), draft)
    if not sooner or (sooner.is_planned != routes.is_planned).any():
        return None
    starts = sooner.stops["times"][:, EARLIEST]
    sets_off, homes = np.split(starts[instance.task_count :], 2)
    if (homes[is_limited] - sets_off[is_limited] > most[is_limited]).any():
        return None
    sooner.postponed[:], sooner.robots["leaves"] = starts, sets_off
    return sooner


def planned_starts(problem: Problem, routes: Routes) -> dict[int, float]:
    starts = routes.postponed if problem.duty.counts else routes.stops["times"][:, EARLIEST]
    return dict(enumerate(starts[: problem.instance.task_count].tolist()))


def entries_of(roster: Roster, draft: Draft, starts: Mapping[int, float], routes: Routes | None = None) -> Entries:
    """Returns each shift's entries for a draft. `starts` count from the origin. Calls need the draft's `routes`."""
    entries: Entries = {}
    calls = _calls(roster, routes, starts) if routes and draft.calls else {}
    for robot, (state, route) in enumerate(zip(roster.shifts, draft.routes)):
        breaks = (_rest(roster, state, pause) for pause in state.breaks)
        entries[state] = [*calls.get((robot, len(roster.tasks) + robot), ())]
        for task in route:
            if task == NEXT_PHASE:
                entries[state].append(next(breaks))
            else:
                start = roster.origin + starts[task] if task in starts else None
                entries[state] += [Visit(task=roster.tasks[task].name, start=start), *calls.get((robot, task), ())]
    return entries


def _rest(roster: Roster, state: StartState, pause: Break) -> Rest:
    """Returns the entry for a break. If the robot has several shifts, a start time tells which one it belongs to."""
    has_several = len(roster.past.shifts[state.robot.name]) > 1
    return Rest(name=pause.name, start=max(pause.release, state.free) if has_several else None)


def _calls(roster: Roster, routes: Routes, starts: Mapping[int, float]) -> dict[tuple[int, int], list[Call]]:
    """Returns the entries of the calls, by robot and by the stop that they follow."""
    calls: dict[tuple[int, int], list[Call]] = {}
    for robot, route in enumerate(routes.robots):
        time = 0.0
        for row in (row for row in routes.calls[robot, : route["call_rows"]] if row["station"] >= 0):
            after = int(routes.visits["stop"][row["visit"]])
            if (robot, after) not in calls:
                stop = routes.stops[after]
                is_first = after >= len(roster.tasks)
                time = max(stop["times"][EARLIEST], route["leaves"] if is_first else starts[after]) + stop["duration"]
            begins = float(max(time + row["travel"], row["booked"]))
            time = begins + float(row["duration"])
            station = roster.stations[row["station"]]
            sort = Charge if isinstance(station, Charger) else Reload
            call = sort(name=station.name, start=roster.origin + begins, finish=roster.origin + time)
            calls.setdefault((robot, after), []).append(call)
    return calls


def timetable(roster: Roster, entries: Entries, former: Former) -> Timetable:
    """Returns the timetable of the whole day: its history, these entries, and the breaks on the way home."""
    past = roster.past

    def timed(ahead: Entries) -> Timetable:
        routes = {
            name: (*history, *_in_order(ahead, past.shifts.get(name, ()))) for name, history in past.history.items()
        }
        return Timetable(past.with_plan(past.plan.model_copy(update={"routes": routes, "former": former})))

    times = timed(entries)
    last_breaks = {state: _last_breaks(roster, times, state) for state in times.passages if state.breaks}
    if not any(last_breaks.values()):
        return times
    return timed({state: [*entries.get(state, ()), *last_breaks.get(state, ())] for state in times.passages})


def _in_order(entries: Entries, shifts: Sequence[StartState]) -> Iterator[Entry]:
    return (entry for state in shifts for entry in entries.get(state, ()))


def _last_breaks(roster: Roster, times: Timetable, state: StartState) -> list[Entry]:
    *earlier, last = times.passages[state]
    if earlier:
        left = state.breaks[sum(len(passage.leg.breaks) for passage in earlier) :]
        trip = way_home(last.leaves, last.trip.travel, left)
    else:
        trip = state.idle_trip()
    return [_rest(roster, state, pause) for pause in trip.breaks if trip.travel < math.inf]
