"""Breaks cut a robot's day into phases. A leg from one phase to a later one has the breaks between them on the way."""

import numpy as np

from muster.arithmetic import Array
from muster.kernels.compiled import Record, fmax, fmin, inner, randint, records, routine, uniform
from muster.kernels.structs import Struct
from muster.planning.schedule.instance import is_task
from muster.planning.schedule.roster import Roster
from muster.planning.schedule.routes import (
    EARLIEST,
    LATEST,
    TAIL,
    Arc,
    Routes,
    first_visit,
    following,
    leaving,
    preceding,
)
from muster.problems.schedule.rules.breaks import Trip, could_swap

# A robot is spared a break, and those after it, if it is at its end by `home_by`.
BREAK = records(duration="f8", release="f8", latest_start="f8", home_by="f8")


class Breaks(Struct):
    table: Array  # the breaks of all robots, robot by robot
    first: Array  # [R + 1] the row of each robot's first break

    @staticmethod
    def of(roster: Roster) -> "Breaks":
        rows = []
        for state in roster.states:
            latest = [roster.latest(pause.latest_start) for pause in state.breaks]
            soonest = Trip.of(state.free, 0, state.breaks).begins
            for number, pause in enumerate(state.breaks):
                rows.append((pause.duration, soonest[number] - roster.origin, latest[number], min(latest[number:])))
        return Breaks(np.array(rows, BREAK), np.cumsum([0, *(len(state.breaks) for state in roster.states)]))

    def of_robot(self, robot: int) -> Array:
        return self.table[self.first[robot] : self.first[robot + 1]]

    @property
    def counts(self) -> Array:
        return np.diff(self.first)

    def twin_keys(self) -> list[tuple[float, ...]]:
        return [tuple(self.of_robot(robot)["latest_start"].tolist()) for robot in range(len(self.counts))]


def hides_plans(roster: Roster) -> bool:
    """Whether some robot could take its breaks in another order, which no planner tries."""
    return any(could_swap(state.breaks) for state in roster.states)


@routine
def cross(rule: Breaks, side: int, arc: Arc, leaves: float) -> float:
    """Returns when a robot that leaves one end of an arc can start at the other."""
    first = rule.first[arc.robot] + arc.first_phase
    last = rule.first[arc.robot] + arc.last_phase
    if side == TAIL:
        for number in range(first, first if arc.leads_home else last):
            leaves += rule.table[number].duration
        return leaves + arc.travel
    if not arc.leads_home:
        return _arrival_with_breaks(rule, first, last, side, arc.travel, leaves)
    # The robot takes some number of them, and is home in time to be spared the next.
    soonest = np.inf
    for spared in range(first, last + 1):
        home_by = rule.table[spared].home_by if spared < last else np.inf
        if side == EARLIEST:
            time = _arrival_with_breaks(rule, first, spared, side, arc.travel, leaves)
            is_possible = time <= home_by
        else:
            home_by = fmin(home_by, -leaves)
            time = _arrival_with_breaks(rule, first, spared, side, arc.travel, -home_by)
            is_possible = spared == first or _soonest_end(rule.table[spared - 1]) <= home_by
        if is_possible:
            soonest = fmin(soonest, time)
    return soonest


@inner
def _soonest_end(pause: Record) -> float:
    return pause.release + pause.duration


@inner
def _arrival_with_breaks(rule: Breaks, first: int, last: int, side: int, travel: float, time: float) -> float:
    """Returns the arrival time on a leg with the breaks from `first` up to, but not including, `last`.

    Each break begins as soon as it may, and the robot travels on while it waits for that.
    """
    for step in range(last - first):
        pause = rule.table[first + step if side == EARLIEST else last - 1 - step]
        opens = pause.release if side == EARLIEST else -(pause.latest_start + pause.duration)
        begins = fmax(time, opens)
        travel = fmax(travel - (begins - time), 0.0)
        time = begins + pause.duration
    return time + travel


@inner
def latest_departure(rule: Breaks, arc: Arc, start: float) -> float:
    """Returns the latest departure on a robot's first leg to arrive by `start`. Breaks begin as soon as they may."""
    time, travel = start, arc.travel
    for phase in range(arc.last_phase - 1, -1, -1):
        pause = rule.table[rule.first[arc.robot] + phase]
        if time - travel >= _soonest_end(pause):
            break
        travel -= time - _soonest_end(pause)
        time = pause.release
    return time - travel


@inner
def admits(rule: Breaks, arc: Arc, leaves: float) -> bool:
    """Whether the robot sets off in time for the first break on an arc."""
    if arc.first_phase == arc.last_phase:
        return True
    return leaves <= rule.table[rule.first[arc.robot] + arc.first_phase].latest_start


@routine
def move_one(rule: Breaks, routes: Routes, robot: int, stream: Array) -> int:
    """Moves a random break to the other side of an adjacent task, if its window seems to allow that.

    Returns the visit at that task, or -1 if nothing has moved.
    """
    count = rule.first[robot + 1] - rule.first[robot]
    if count == 0:
        return -1
    phase = randint(stream, 0, count - 1)
    pause = rule.table[rule.first[robot] + phase]
    is_brought_forward = uniform(stream) < 0.5
    number = first_visit(routes, robot)
    while routes.visits[number].phase <= phase:
        number = following(routes, number)
    if is_brought_forward:
        number = preceding(routes, number)
    visit = routes.visits[number]
    if not is_task(routes.instance, visit.stop) or visit.phase != (phase if is_brought_forward else phase + 1):
        return -1
    if is_brought_forward and _soonest_end(pause) + leaving(routes, LATEST, visit.stop) > 0:
        return -1
    if not is_brought_forward and leaving(routes, EARLIEST, visit.stop) - pause.duration > pause.latest_start:
        return -1
    visit.phase = phase + 1 if is_brought_forward else phase
    return number
