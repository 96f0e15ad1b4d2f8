"""What each robot has in its battery and on board, for people to read."""

from collections.abc import Iterator
from typing import NamedTuple

from muster.problems.schedule.rules.batteries import Charger, levels
from muster.problems.schedule.rules.loads import GOODS, Amounts, cargoes
from muster.problems.schedule.states import StartState
from muster.problems.schedule.timetable import Timetable
from muster.problems.timeline import Levels
from muster.problems.units import rounded


class Reading(NamedTuple):
    """After a step of a journey."""

    battery: float | None  # as a share of its capacity
    load: Amounts | None

    @property
    def cargo(self) -> str:
        parts = (
            rounded(amount) + ("" if kind == GOODS else f" {kind}")
            for kind, amount in (self.load or {}).items()
            if amount > 1e-9
        )
        return "" if self.load is None else ", ".join(parts) or "nothing"


class Gauges:
    """From the plan's `now` on, since a log need not say how they stood before."""

    def __init__(self, times: Timetable) -> None:
        self.times = times
        self.journeys = {journey.state: journey for journey in times.outcome.journeys}
        self.loads = {journey.state: [each.amounts for each in along] for journey, along in cargoes(times.outcome)}

    def after_each_step(self, state: StartState) -> Iterator[Reading]:
        robot, level = state.robot, state.charge
        for number, step in enumerate(self.journeys[state].steps, 1):
            level = levels(robot, level, step)[1]
            load = self.loads[state][number] if state in self.loads else None
            yield Reading(max(level, 0) / robot.full_charge if robot.battery else None, load)

    def charge_over_time(self, name: str) -> Levels:
        """In percent. The robot sets off as soon as it is free."""
        points: Levels = []
        for state in (state for state in self.times.past.shifts[name] if state.robot.battery):
            robot, level = state.robot, state.charge
            points += [(state.free, points[-1][1])] if points else []
            points.append((state.free, level))
            for step, passage in zip(self.journeys[state].steps, self.times.passages[state]):
                arrival, level = levels(robot, level, step)
                lead = step.station.duration if isinstance(step.station, Charger) else 0
                points += [
                    (passage.trip.arrive, arrival),
                    (min(step.start + lead, step.finish), arrival),
                    (step.finish, level),
                ]
        full = self.times.past.states[name].robot.full_charge
        return [(time, 100 * max(level, 0) / full) for time, level in points]

    def load_over_time(self, name: str) -> Levels:
        """Of all kinds together."""
        points: Levels = []
        for state in (state for state in self.times.past.shifts[name] if state in self.loads):
            totals = [sum(amounts.values()) for amounts in self.loads[state]]
            points += [(state.free, points[-1][1])] if points else []
            points.append((state.free, totals[0]))
            for step, before, after in zip(self.journeys[state].steps, totals, totals[1:]):
                points += [(step.start, before), (step.finish, after)] if after != before else []
        return points
