"""A robot that runs low goes to a charger and fills up, whatever its route says.

Giving way costs energy that no plan foresees. With the short charges of a plan, robots at a busy charger could use up
more in making room for each other than they gain.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.states import StartState

# A robot is low if its charge above the reserve is less than `TRIP_FACTOR` times the use on the way to a charger,
# plus `SPARE_SHARE` of its usable battery.
TRIP_FACTOR, SPARE_SHARE = 1.3, 0.03
FILLED = 0.8  # the share of its usable battery to which a low robot charges


def with_refuelling(
    past: History,
    stops: Mapping[str, Stop | None],
    bound_for: Mapping[str, str],
    unreachable: Mapping[tuple[str, str], str],
) -> tuple[dict[str, Stop | None], dict[str, str]]:
    """Returns the stops with the low robots sent to chargers, and the new `bound_for`: the charger of each."""
    stops, still = dict(stops), {}
    for name, state in past.states.items():
        if state.robot.battery is None or state.is_retired:
            continue
        chargers = [
            each for each in past.day.chargers_for(state.robot) if (name, str(each.position)) not in unreachable
        ]
        chosen = [each for each in chargers if each.name == (state.plugged_in or bound_for.get(name))]
        charger = min(chosen or chargers, key=lambda each: _use_to(past, state, each), default=None)
        if charger and _is_low(past, state, charger, name in bound_for):
            stops[name], still[name] = _stop_at(past, state, charger), charger.name
    return stops, still


def as_refuelled(past: History, bound_for: Mapping[str, str]) -> History:
    """Returns the day for the search, in which the low robots start from their chargers once they are nearly full."""

    def filled(state: StartState, charger: Charger) -> StartState:
        robot, site = state.robot, past.atlas.site(charger)
        level = robot.reserve + FILLED * (robot.full_charge - robot.reserve)
        on_arrival = max(state.charge - _use_to(past, state, charger), 0)
        free = _stop_at(past, state, charger).start + charger.time_to_fill(on_arrival, level)
        way_home = past.atlas.way(robot, site, state.end)
        later = replace(state, place=site, since=free, free=free, charge=max(level, on_arrival), way_home=way_home)
        later = replace(later, plugged_in=None, calling_at=None, head_start=0.0)
        return state if max(free, later.to_end) == math.inf or later.obstacle(past.units) else later

    chargers = {charger.name: charger for charger in past.day.scenario.chargers}
    changed = {
        name: [filled(shifts[0], chargers[bound_for[name]]), *shifts[1:]]
        for name, shifts in past.shifts.items()
        if bound_for.get(name) in chargers
    }
    return past.with_shifts({**past.shifts, **changed}) if changed else past


def _use_to(past: History, state: StartState, charger: Charger) -> float:
    return state.robot.drain.distance * past.atlas.distance(state.robot, state.place, past.atlas.site(charger))


def _is_low(past: History, state: StartState, charger: Charger, was_low: bool) -> bool:
    robot, use = state.robot, _use_to(past, state, charger)
    usable, left = robot.full_charge - robot.reserve, state.charge - robot.reserve
    if use > state.charge or left >= FILLED * usable:
        return False
    return was_low or left < min(TRIP_FACTOR * use + SPARE_SHARE * usable, usable / 2)


def _stop_at(past: History, state: StartState, charger: Charger) -> Stop:
    robot, opens = state.robot, past.day.back_in_service("charger", charger.name)
    start = max(state.free + past.atlas.time(robot, state.place, past.atlas.site(charger)), opens)
    stay = charger.time_to_fill(max(state.charge - _use_to(past, state, charger), 0), robot.full_charge)
    leave = max(state.free, opens)
    return Stop(charge=charger.name, position=charger.position, leave=leave, start=start, finish=start + stay)
