"""What is left of a robot's route, cut into its shifts, and each shift into legs."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.atlas import Place
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.fields import Station
from muster.problems.schedule.past import Past
from muster.problems.schedule.rules import added_time
from muster.problems.schedule.rules.batteries import Charger, levels
from muster.problems.schedule.rules.breaks import Break
from muster.problems.schedule.rules.rule import Step
from muster.problems.schedule.states import StartState
from muster.problems.schedule.visits import Charge, Entry, Reload, Rest, Visit


class Leg(NamedTuple):
    """The way to a task, to a station, or home."""

    origin: Place
    goal: Place | None
    length: float
    breaks: list[Break]
    task: ScheduleTask | None = None
    carried: float = 0.0
    call: Charge | Reload | None = None
    station: Station | None = None
    stay: float = 0.0  # at the station
    added: float = 0.0  # the time that rules add to it


class Stint(NamedTuple):
    """One shift's part of a route."""

    state: StartState
    legs: list[Leg]

    @property
    def is_idle(self) -> bool:
        return len(self.legs) == 1


def stints_of(past: Past, name: str, tasks: Mapping[str, ScheduleTask]) -> list[Stint]:
    """The `tasks` have the durations that their teams give them."""
    parts = zip(past.shifts[name], by_shift(past, name, tasks))
    return [Stint(state, _legs(past, state, entries, tasks)) for state, entries in parts]


def by_shift(past: Past, name: str, tasks: Mapping[str, ScheduleTask]) -> list[list[Entry]]:
    """An entry is in the shift of its stated start. One without goes to the first in which it fits by itself."""
    states, atlas = past.shifts[name], past.atlas
    if len(states) == 1:
        return [past.ahead[name]]
    parts: list[list[Entry]] = [[] for _ in states]
    shift, place, time = 0, states[0].place, states[0].free
    for entry in past.ahead[name]:
        task = tasks.get(entry.task) if isinstance(entry, Visit) else None
        site = task or past.day.stations.get(entry.key)
        while True:
            state, robot = states[shift], states[shift].robot
            goal, exit = (atlas.site(site), atlas.exit(task) if task else atlas.site(site)) if site else (place, place)
            added = added_time(task, math.inf if parts[shift] and goal.spot == place.spot else 0.0) if task else 0.0
            start = max(time + atlas.distance(robot, place, goal) / robot.speed + added, entry.start or 0)
            pause = next((each for each in state.breaks if (Rest.sort, each.name) == entry.key), None)
            start = task.next_start(max(start, task.opens)) if task else max(start, pause.release if pause else 0)
            finish = start + getattr(site or pause, "duration", 0)
            if shift + 1 == len(states):
                break
            if entry.start is not None:
                fits = is_late(states[shift + 1].robot.available_from, entry.start)
            elif isinstance(entry, Rest):
                fits = pause is not None and all(each.key != entry.key for each in parts[shift])
            else:
                fits = not is_late(finish + atlas.distance(robot, exit, state.end) / robot.speed, robot.latest_end)
            if fits and not state.is_retired:
                break
            shift += 1
            place, time = states[shift].place, states[shift].free
        parts[shift].append(entry)
        place, time = exit, finish
    return parts


def _legs(past: Past, state: StartState, entries: Sequence[Entry], tasks: Mapping[str, ScheduleTask]) -> list[Leg]:
    atlas, robot = past.atlas, state.robot
    breaks = {pause.name: pause for pause in (*robot.breaks, *state.breaks)}
    legs, place, charge, taking = [], state.place, state.charge, list[Break]()
    head_start = state.head_start
    for entry in entries:
        if isinstance(entry, Rest):
            pause = breaks[entry.name]
            is_put_off = entry.start is not None and entry.start > pause.release
            taking.append(pause.model_copy(update={"release": entry.start}) if is_put_off else pause)
            continue
        stop = tasks[entry.task] if isinstance(entry, Visit) else past.day.stations[entry.key]
        site = atlas.site(stop)
        leg = Leg(place, site, atlas.distance(robot, place, site), taking)
        if isinstance(entry, Visit):
            added = added_time(stop, head_start if site.spot == place.spot else 0.0)
            place = atlas.exit(tasks[entry.task])
            leg = leg._replace(task=tasks[entry.task], carried=atlas.distance(robot, site, place), added=added)
        else:
            place, station = site, past.day.stations[entry.key]
            stay = _stay(entry, station, charge - robot.drain.distance * leg.length, robot.full_charge)
            leg = leg._replace(call=entry, station=station, stay=stay)
        if robot.battery:
            charge = levels(robot, charge, Step(leg.length, 0, leg.stay, leg.task, (), leg.carried, leg.station))[1]
        legs.append(leg)
        taking, head_start = [], math.inf if leg.task else 0.0
    length = atlas.distance(robot, place, state.end)
    if not legs and past.plan.now is not None and length == math.inf:
        length = 0.0  # it is cut off, and stays
    return [*legs, Leg(place, state.end, length, taking)]


def _stay(call: Charge | Reload, station: Station, charge: float, full: float) -> float:
    """A charge that has to start later than is stated keeps its length."""
    if not isinstance(station, Charger):
        return station.duration
    if call.finish is None:
        return station.time_to_fill(max(charge, 0), full)
    return max(station.duration, 0 if call.start is None else call.finish - call.start)
