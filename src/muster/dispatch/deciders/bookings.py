"""Keeps track of which robot is to have a plug of which charger, and when."""

import math
from typing import NamedTuple

from muster.arithmetic import is_late
from muster.problems.schedule.history import History
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.visits import Charge


class Booking(NamedTuple):
    robot: str
    start: float
    finish: float


class Bookings:
    def __init__(self, past: History) -> None:
        """Begins with the charges in the plan's routes, and those that are going on and cannot be cut short."""
        self.day, self._by_charger = past.day, dict[str, list[Booking]]()
        for name, route in past.ahead.items():
            for call in (each for each in route if isinstance(each, Charge)):
                self._by_charger.setdefault(call.name, []).append(Booking(name, call.start or 0, call.finish or 0))
        for name, state in past.states.items():
            if state.plugged_in:
                self._by_charger.setdefault(state.plugged_in, []).append(Booking(name, 0.0, state.since))

    def book(self, charger: Charger, robot: str, start: float, finish: float) -> None:
        self._by_charger.setdefault(charger.name, []).append(Booking(robot, start, finish))

    def others_at(self, charger: Charger, robot: str) -> list[Booking]:
        return [each for each in self._by_charger.get(charger.name, ()) if each.robot != robot]

    def free_until(self, charger: Charger, robot: str, time: float) -> float:
        """Returns until when the others leave this robot a plug, from `time` on. That is `time` if they leave none."""
        if self.day.back_in_service("charger", charger.name) > time:
            return time
        others = self.others_at(charger, robot) if charger.plugs else []
        for moment in sorted([time, *(each.start for each in others if each.start > time)]):
            holders = {each.robot for each in others if each.start <= moment and is_late(each.finish, moment)}
            if charger.plugs and len(holders) >= charger.plugs:
                return moment
        return math.inf
