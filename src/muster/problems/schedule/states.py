"""Each robot's state at the start of what is left to plan."""

import copy
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from muster.arithmetic import ROUNDING, is_late
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.fields import Station
from muster.problems.schedule.rules import RULES
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.breaks import Break, Trip, breaks_to_take, way_home
from muster.problems.schedule.rules.loads import Amounts, Cargo, total
from muster.problems.schedule.rules.rule import Journey, Step
from muster.problems.schedule.travel import Place, Way
from muster.problems.units import Units


@dataclass(frozen=True, eq=False)
class StartState:
    """A robot's state at the start of one shift's plan. That of the present shift also sums up the robot's history."""

    robot: ScheduleRobot
    place: Place
    since: float  # when the robot got to `place`, or finished what it did there
    free: float  # when the robot can set off
    breaks: Sequence[Break]  # the breaks that it has yet to take, in order
    end: Place | None  # None if the robot stays wherever it stops
    way_home: Way
    is_retired: bool  # whether its shift is over, or it is out until further notice
    charge: float
    lowest_charge: float  # the level that its battery may fall to until it is first charged
    cargo: Cargo = field(default_factory=Cargo)
    plugged_in: str | None = None  # the charger that it is at, until `since`
    keeps_a_way_back: bool = False  # whether it has to be able to reach a charger from where its route ends
    is_flat: bool = False  # whether there are chargers and it can reach none, even with its reserve
    dead_load: Amounts = field(default_factory=dict)  # goods on board whose deliveries have been cancelled
    used: bool = False
    travelled: float = 0.0
    travelled_before: float = 0.0  # for a later shift, the distance travelled in the robot's history
    ways_home_before: float = 0.0  # for a later shift, the length of the ways home in the earlier shifts, if idle
    workload: float = 0.0
    left_at: float | None = None  # when its duty began
    duty_before: float = 0.0
    overtime_before: float = 0.0
    here_since: float = 0.0  # when it got to `place`, or was last busy there; a reading does not change it
    head_start: float = 0.0  # its head start on a task at `place`, as in `Rule.added_time`
    calling_at: Station | None = None  # the charger or depot that it is at, until `since`

    @property
    def to_end(self) -> float:
        """The distance to the robot's end."""
        return self.way_home.length

    def lasts_into(self, later: "StartState") -> bool:
        """Whether the robot is not free before that later shift has begun."""
        return not is_late(later.robot.available_from, self.free)

    def idle_trip(self) -> Trip:
        """Returns the robot's trip home, if it gets no more tasks."""
        owes_breaks = self.used and 0 < self.to_end < math.inf
        trip = way_home(self.free, self.way_home.time, self.breaks if owes_breaks else ())
        return Trip.of(self.free, trip.travel, ()) if trip.late_breaks() else trip

    def obstacle(self, units: Units) -> str | None:
        """Returns why the robot would break a rule even if it went straight home, or None."""
        trip = self.idle_trip()
        journey = Journey(
            state=self,
            steps=[Step(self.to_end, trip.ready, trip.ready)],
            leaves=self.left_at,
            home=trip.ready,
            travelled=self.travelled + self.to_end,
            odometer=self.travelled_before + self.ways_home_before + self.travelled + self.to_end,
            is_used=self.used,
            breaks_taken=list(zip(trip.breaks, trip.begins)),
            breaks_left=self.breaks if self.to_end else (),
        )
        problems = (each for rule in RULES for each in rule.check_way_home(self.robot, journey, units.exactly_at))
        return next(problems, None)

    def obstacle_but_charge(self, units: Units) -> str | None:
        """Returns the `obstacle`, but ignores the battery, since the robot may yet charge on its way."""
        return (replace(self, charge=math.inf) if self.robot.battery else self).obstacle(units)


def states_of(day: DayState, name: str, now: float | None) -> list[StartState]:
    """Returns the robot's start state for its present shift, and for each later one."""
    day.change_shifts(day.tracks[name], now or 0)
    track = _once_it_is_free(day, day.tracks[name], now or 0)
    present = _present(day, track, now)
    states = [present, *_later(day, track, present.to_end)]
    # A robot that is busy or out until its next shift has begun is owed no more breaks of the one before.
    ended = [replace(state, breaks=[]) if state.lasts_into(later) else state for state, later in pairwise(states)]
    return [*ended, states[-1]]


def _once_it_is_free(day: DayState, track: Track, now: float) -> Track:
    """Returns a copy of the track as it will be after the task or the call that is going on."""
    track = copy.copy(track)
    if work := track.work:
        track.place = day.atlas.exit(day.tasks[str(work.cause.task)])
        track.since = work.finish_by(now)
        day.finish(track, work, track.since)
    elif call := track.call:
        track.stay_at(day.station_of(call), call, call.stay_by(now), day.awaited)
    return track


def _present(day: DayState, track: Track, now: float | None) -> StartState:
    robot = track.robot
    assert robot
    since = track.since if track.used or track.travelled else max(track.since, robot.available_from)
    is_retired = robot.is_retired_at(now) or track.is_out_for_good
    resting = (each.until for each in track.breaks.values())
    free = max(since, now or 0, robot.available_from, 0 if track.is_out_for_good else track.back_at, *resting)
    end = None if is_retired else day.atlas.trip(robot)[1]
    way = day.atlas.way(robot, track.place, end)
    # The robot is not owed a break whose window closed while it stood at its end.
    owed = [each for each in track.untaken_breaks if way.length or not since <= each.latest_start < free]
    station = day.station_of(track.call) if track.call else None
    lowest = (
        lowest_charge(day, robot, track.place, track.charge) if now is not None else min(robot.reserve, track.charge)
    )
    here_since = max(track.arrived_at, track.busy_until(now or 0))
    return StartState(
        robot=robot,
        place=track.place,
        since=since,
        free=free,
        breaks=breaks_to_take(owed, free),
        end=end,
        way_home=way,
        is_retired=is_retired,
        charge=track.charge,
        lowest_charge=lowest,
        keeps_a_way_back=end is None
        and 0 < lowest < robot.reserve
        and day.way_to_a_charger(robot, track.place) < math.inf,
        is_flat=now is not None and is_flat(day, robot, track.place, track.charge),
        dead_load=_dead_load(day, track),
        cargo=track.cargo,
        plugged_in=station.name if isinstance(station, Charger) else None,
        used=track.used,
        travelled=track.travelled,
        workload=track.worked + track.travelled / robot.speed + track.slowed,
        left_at=track.left_at,
        duty_before=track.duty_before,
        overtime_before=track.overtime_before,
        here_since=here_since,
        head_start=_head_start(day, track, now, here_since),
        calling_at=station,
    )


def _head_start(day: DayState, track: Track, now: float | None, here_since: float) -> float:
    assert track.robot
    work = track.tasks[-1] if track.tasks else None
    is_the_last_thing = work and work.finish_by(now or 0) >= max(here_since, track.robot.available_from)
    if work and is_the_last_thing and (work.is_done or not work.ended_by):
        return math.inf
    return max((now or 0) - max(here_since, track.back_at, track.robot.available_from), 0.0)


def lowest_charge(day: DayState, robot: ScheduleRobot, place: Place, charge: float) -> float:
    """Returns the level that the battery may fall to. A robot may draw on its reserve if it must to reach a charger."""
    way = day.way_to_a_charger(robot, place)
    used = robot.drain.distance * way * (1 + ROUNDING) if way < math.inf else 0.0
    return min(robot.reserve, max(charge - used, 0.0))


def is_flat(day: DayState, robot: ScheduleRobot, place: Place, charge: float) -> bool:
    way = day.way_to_a_charger(robot, place)
    return way < math.inf and is_late(robot.drain.distance * way, charge)


def _dead_load(day: DayState, track: Track) -> Amounts:
    return total(amounts for pickup, amounts in track.cargo.picked.items() if pickup in day.orphans)


def _later(day: DayState, track: Track, ways_home: float) -> Iterator[StartState]:
    for robot in () if track.is_out_for_good else track.later_shifts:
        (start, end), free = day.atlas.trip(robot), max(robot.available_from, track.free_since, track.since)
        way = day.atlas.way(robot, start, end)
        yield StartState(
            robot=robot,
            place=start,
            since=robot.available_from,
            free=free,
            breaks=breaks_to_take(robot.breaks, free),
            end=end,
            way_home=way,
            is_retired=False,
            charge=robot.full_charge,
            lowest_charge=robot.reserve,
            cargo=track.cargo.unloaded(day.awaited) if track.cargo.picked else Cargo(),
            dead_load=_dead_load(day, track),
            travelled_before=track.travelled,
            ways_home_before=ways_home if ways_home < math.inf else 0.0,
        )
        ways_home += way.length
