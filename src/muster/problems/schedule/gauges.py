"""Each robot's battery level and load along a plan, for itineraries and charts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from muster.problems.schedule.rules.batteries import Charger, levels
from muster.problems.schedule.rules.loads import GOODS, Amounts, Cargo, cargoes
from muster.problems.schedule.sightings import Sighting
from muster.problems.schedule.states import StartState
from muster.problems.schedule.timetable import Timetable
from muster.problems.timeline import Levels, step_to
from muster.problems.units import rounded


class Reading(NamedTuple):
    """A robot's battery level and load after one step of its journey."""

    battery: float | None  # the charge, as a share of the battery's capacity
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
    def __init__(self, times: Timetable) -> None:
        self.times = times
        self.journeys = {journey.state: journey for journey in times.outcome.journeys}
        self.loads = {journey.state: along for journey, along in cargoes(times.outcome)}

    def after_each_step(self, state: StartState) -> Iterator[Reading]:
        robot, level = state.robot, state.charge
        for number, step in enumerate(self.journeys[state].steps, 1):
            level = levels(robot, level, step)[1]
            load = self.loads[state][number].amounts if state in self.loads else None
            yield Reading(max(level, 0) / robot.full_charge if robot.battery else None, load)

    def charge_over_time(self, name: str, history: Sequence[Sighting]) -> Levels:
        """Returns the battery level over time, in per cent, for a robot that sets off as soon as it is free."""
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
        if points:
            points = [*((each.time, each.charge) for each in history if each.time <= points[0][0]), *points]
        full = self.times.past.states[name].robot.full_charge
        return [(time, 100 * max(level, 0) / full) for time, level in points]

    def load_over_time(self, name: str, history: Sequence[Sighting]) -> Levels:
        """Returns the load over time, summed over all kinds of goods.

        A log need not say what was loaded for deliveries, so the history is left out on a day that has any.
        """
        points: Levels = []
        for time, cargo in self._cargoes(name, () if self.times.past.day.has_deliveries else history):
            step_to(points, time, sum(cargo.amounts.values()))
        return points

    def goods_over_time(self, name: str, history: Sequence[Sighting]) -> list[tuple[float, list[str]]]:
        goods: list[tuple[float, list[str]]] = []
        for time, cargo in self._cargoes(name, history):
            if [*cargo.picked] != (goods[-1][1] if goods else []):
                goods.append((time, [*cargo.picked]))
        return goods

    def _cargoes(self, name: str, history: Sequence[Sighting]) -> Iterator[tuple[float, Cargo]]:
        """Yields the cargo at each time. Goods count as loaded or unloaded when their task is over."""
        states = [state for state in self.times.past.shifts[name] if state in self.loads]
        if states:
            yield from ((each.time, each.cargo) for each in history if each.time <= states[0].free)
        for state in states:
            times = [state.free, *(step.finish for step in self.journeys[state].steps)]
            yield from zip(times, self.loads[state])
