"""Sends a robot with spare time to charge, or out of the others' way."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from muster.arithmetic import is_late
from muster.dispatch.deciders.bookings import Bookings
from muster.dispatch.deciders.outlook import Outlook
from muster.dispatch.deciders.parking import Parking
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.history import History
from muster.problems.schedule.rules import added_time
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.duty import is_duty_tracked
from muster.problems.schedule.states import StartState

# A charge has to gain this share of the usable battery, plus so many times what its detour uses.
LEAST_GAIN, GAIN_FOR_A_DETOUR = 0.15, 30.0
LOW = 0.3  # the share of the usable battery at which a long detour becomes worth it
EMPTIER = 0.15  # how much emptier a robot must be to take another's plug, as a share of a battery


class ChargeOption(NamedTuple):
    """A charge that a robot could fit in before its next stop."""

    detour: float
    charger: Charger
    start: float
    finish: float


class Idling:
    def __init__(self, past: History, outlook: Outlook, bookings: Bookings, parks: bool) -> None:
        self.past, self.day, self.bookings = past, past.day, bookings
        self.parking = Parking(past, bookings, parks)
        self.spare = outlook.typical_task  # the time that it keeps in hand before its next task

    def stops(self, planned: Mapping[str, Stop | None]) -> dict[str, Stop | None]:
        """Returns the `planned` stops with charges and parking for idle robots. The emptiest robot chooses first."""
        states = [self.past.states[name] for name in planned]
        states = [each for each in states if self._has_spare_time(each, planned[each.robot.name])]
        stops, charging = dict(planned), dict[str, ChargeOption]()
        for state in sorted((each for each in states if each.robot.battery), key=self._urgency):
            name = state.robot.name
            if option := min(
                self._charge_options(state, planned[name]), key=lambda each: self._preference(state, each), default=None
            ):
                self.bookings.book(option.charger, name, option.start, option.finish)
                charging[name] = option
        for state in states:
            name = state.robot.name
            option = charging.get(name)
            stops[name] = (
                self._to_charge(state, option, planned[name]) if option else self.parking.stop(state, planned[name])
            )
        return stops

    def _has_spare_time(self, state: StartState, planned: Stop | None) -> bool:
        now, track = self.past.plan.now or 0.0, self.day.tracks[state.robot.name]
        if state.is_retired or state.is_flat or track.back_at > now or state.robot.available_from > now:
            return False
        return planned is None or bool(planned.home) or is_late(planned.leave, state.free)

    def _current_charger(self, state: StartState) -> str | None:
        """Returns the charger at which the robot is plugged in, or to which it is on its way."""
        track = self.day.tracks[state.robot.name]
        told = track.orders[-1].stop_for(track) if track.orders else None
        return state.plugged_in or (told.charge if told else None)

    def _urgency(self, state: StartState) -> float:
        return state.charge / state.robot.full_charge - EMPTIER * bool(self._current_charger(state))

    def _preference(self, state: StartState, option: ChargeOption) -> tuple[bool, float]:
        return option.charger.name != self._current_charger(state), option.detour

    def _charge_options(self, state: StartState, planned: Stop | None) -> Iterator[ChargeOption]:
        robot, atlas, current = state.robot, self.past.atlas, self._current_charger(state)
        is_on_its_way_home = (
            planned
            and planned.home
            and (self.past.scenario.objective.makespan or is_duty_tracked(self.past.scenario, state))
        )
        goal = atlas.place(planned.position, "") if planned and not planned.break_ else state.end
        for charger in self.day.chargers_for(robot):
            site = atlas.site(charger)
            there, on = atlas.distance(robot, state.place, site), atlas.distance(robot, site, goal)
            detour = max(there + on - atlas.distance(robot, state.place, goal), 0.0)
            level = state.charge - robot.drain.distance * there
            is_current, is_plugged_in = charger.name == current, charger.name == state.plugged_in
            is_held_back = (
                robot.range is not None
                or is_duty_tracked(self.past.scenario, state)
                or (is_on_its_way_home and not is_current)
            )
            if there + on == math.inf or is_late(state.lowest_charge, level) or (is_held_back and there):
                continue
            if is_plugged_in and not charger.rate:
                continue
            start = state.free + atlas.time(robot, state.place, site)
            lead = charger.duration if is_plugged_in else 0.0  # the time for plugging in, if that is already over
            full_at = start - lead + charger.time_to_fill(level, robot.full_charge)
            latest = self._latest_arrival(state, planned) - atlas.time(robot, site, goal)
            finish = min(full_at, latest, self.bookings.free_until(charger, robot.name, start))
            gain = charger.charged(level, finish - start + lead, robot.full_charge) - level
            needs = robot.drain.distance * min(on, self.day.way_to_a_charger(robot, goal) + on if goal else 0)
            is_enough = not is_late(robot.reserve + needs, level + gain)
            if finish > start and is_enough and gain > self._least_gain(state, detour, is_current):
                yield ChargeOption(detour, charger, start, finish)

    def _least_gain(self, state: StartState, detour: float, is_current: bool) -> float:
        """A robot that has set out to charge is not turned round when the gain shrinks a little."""
        robot = state.robot
        if is_current and state.plugged_in:
            return 1e-6 * robot.full_charge
        use, usable = robot.drain.distance * detour, robot.full_charge - robot.reserve
        least = max(
            min(LEAST_GAIN * usable + GAIN_FOR_A_DETOUR * use, (1 - LOW) * usable), LEAST_GAIN * usable + 2 * use
        )
        return least / 2 if is_current else least

    def _latest_arrival(self, state: StartState, planned: Stop | None) -> float:
        """Returns the latest time at which the robot has to be at its next stop, or at its end."""
        if planned and planned.task:
            return planned.start - added_time(self.past.tasks[planned.task]) - self.spare
        if planned and not planned.home:
            return planned.start
        robot = state.robot
        ends = [robot.available_until, *(pause.latest_start for pause in state.breaks if state.used and state.end)]
        ends += [state.left_at + robot.max_duty] if state.left_at is not None and robot.max_duty is not None else []
        return min((end for end in ends if end is not None), default=math.inf)

    def _to_charge(self, state: StartState, option: ChargeOption, planned: Stop | None) -> Stop | None:
        site = self.past.atlas.site(option.charger)
        if state.plugged_in == option.charger.name:
            return self.parking.after_charging(state, planned, option.finish)
        position = self.day.atlas.position_of(state.robot, site)
        return Stop(
            charge=option.charger.name, position=position, leave=state.free, start=option.start, finish=option.finish
        )
