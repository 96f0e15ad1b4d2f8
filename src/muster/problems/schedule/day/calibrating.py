"""Learns a robot's pace and drain from its readings, and the day's trends from its tasks."""

from muster.problems.schedule.day.estimates import Gauged
from muster.problems.schedule.day.movement import Heading
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.travel import Place

LEAST_USE = 0.03  # of a battery, between two readings that are compared: gauges round to whole percents
LEAST_GAIN = 0.25  # of what a charger should have given, or else the robot is not plugged in
LONGEST_OVERRUN = 3.0  # times its duration: a task that took longer counts as this


def note_position(day: DayState, track: Track, heading: Heading | None, place: Place, time: float) -> None:
    """Before the robot is moved there. Two readings in a row on the way to one goal tell its pace."""
    assert track.robot
    calibration, earlier = track.calibration, track.calibration.sighted_at
    is_a_pair = earlier == track.since and not track.is_placed_by_a_guess and time > track.since
    if heading and is_a_pair and heading.leaves <= track.since and _has_been_free(track):
        before, after = (day.distance(track, each, heading.goal) for each in (track.place, place))
        if after > day.nearby and before - after > day.nearby:
            stated = max(
                day.way(track, track.place, heading.goal).time - day.way(track, place, heading.goal).time, 1e-9
            )
            calibration = calibration._replace(
                paces=calibration.paces.with_plausible((time - track.since) / stated, stated)
            )
    track.calibration = calibration._replace(sighted_at=time)


def _has_been_free(track: Track) -> bool:
    is_rested = all(each.until <= track.since for each in track.breaks.values())
    return is_rested and not (track.work or track.call) and track.free_since <= track.since


def note_charge(day: DayState, track: Track, level: float, time: float) -> None:
    """After the robot has been moved. Two readings with no charging in between tell its drain."""
    assert track.robot
    working = track.robot.drain.work * (time - track.work.start) if track.work else 0.0
    spell = 2 * track.calls_begun - bool(track.call), track.robot.available_from
    now, calibration = Gauged(time, level, track.spent + working, spell), track.calibration
    earlier, drain = calibration.gauged, calibration.drain
    if track.work and day.task_in(track.work).end and earlier:  # nobody knows how much of its carry is done
        return
    if earlier and earlier.spell == spell:
        stated = now.spent - earlier.spent
        if max(stated, _due_gain(day, track, earlier, time)) < LEAST_USE * track.robot.full_charge:
            return
        drain = drain.with_plausible((earlier.level - level) / stated, stated) if stated > 0 else drain
    track.calibration = calibration._replace(drain=drain, gauged=now)


def has_stopped_charging(day: DayState, track: Track, level: float, time: float) -> bool:
    """Whether a reading has risen far less since an earlier one than its charger would have made it."""
    assert track.robot
    earlier = track.calibration.gauged
    if not (track.call and earlier and earlier.time >= track.call.start):
        return False
    due = _due_gain(day, track, earlier, time)
    return due >= LEAST_USE * track.robot.full_charge and level - earlier.level < LEAST_GAIN * due


def _due_gain(day: DayState, track: Track, earlier: Gauged, time: float) -> float:
    charger = track.call and day.station_of(track.call)
    if not (track.robot and track.call and isinstance(charger, Charger) and charger.rate):
        return 0.0
    charging = time - max(earlier.time, track.call.start + charger.duration)
    return min(charger.rate * charging, track.robot.full_charge - earlier.level)


def note_work(day: DayState, work: Interval) -> None:
    """Of a task whose start and finish were both reported."""
    stated = day.task_in(work).done_by(day.robots_of(work.team)).duration
    if stated > 0 and work.cause.event == "started" and not work.cause.inferred:
        ratio = min((work.until - work.start) / stated, LONGEST_OVERRUN)
        day.trends = day.trends._replace(durations=day.trends.durations.with_sample(ratio, stated))
