"""Learns a robot's pace and drain from its readings, and the day's trends from its tasks."""

from muster.problems.schedule.day.estimates import BatteryReading
from muster.problems.schedule.day.movement import Heading
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.travel import Place

MIN_USE = 0.03  # the share of a battery between two compared readings; gauges round to whole per cent
MIN_GAIN = 0.25  # the share of the expected gain below which a robot counts as unplugged
MAX_OVERRUN = 3.0  # the cap on the ratio of a task's real duration to its stated one


def note_position(day: DayState, track: Track, heading: Heading | None, place: Place, time: float) -> None:
    """Learns the pace from two readings in a row on the way to one goal. Call it before the robot is moved."""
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
    """Learns the drain from two readings with no charging in between. Call it after the robot has been moved."""
    assert track.robot
    working = track.robot.drain.work * (time - track.work.start) if track.work else 0.0
    cycle = 2 * track.calls_begun - bool(track.call), track.robot.available_from
    now, calibration = BatteryReading(time, level, track.spent + working, cycle), track.calibration
    earlier, drain = calibration.gauged, calibration.drain
    if track.work and day.task_in(track.work).end and earlier:  # nobody knows how much of its carry is done
        return
    if earlier and earlier.cycle == cycle:
        stated = now.spent - earlier.spent
        if max(stated, _expected_gain(day, track, earlier, time)) < MIN_USE * track.robot.full_charge:
            return
        drain = drain.with_plausible((earlier.level - level) / stated, stated) if stated > 0 else drain
    track.calibration = calibration._replace(drain=drain, gauged=now)


def has_stopped_charging(day: DayState, track: Track, level: float, time: float) -> bool:
    """Whether a reading has risen far less since an earlier one than its charger would have made it."""
    assert track.robot
    earlier = track.calibration.gauged
    if not (track.call and earlier and earlier.time >= track.call.start):
        return False
    due = _expected_gain(day, track, earlier, time)
    return due >= MIN_USE * track.robot.full_charge and level - earlier.level < MIN_GAIN * due


def _expected_gain(day: DayState, track: Track, earlier: BatteryReading, time: float) -> float:
    """Returns the charge that the robot's charger should have added since an earlier reading."""
    charger = track.call and day.station_of(track.call)
    if not (track.robot and track.call and isinstance(charger, Charger) and charger.rate):
        return 0.0
    charging = time - max(earlier.time, track.call.start + charger.duration)
    return min(charger.rate * charging, track.robot.full_charge - earlier.level)


def note_work(day: DayState, work: Interval) -> None:
    """Learns the trend of durations from a task whose start and finish were both reported."""
    stated = day.task_in(work).done_by(day.robots_of(work.team)).duration
    if stated > 0 and work.cause.event == "started" and not work.cause.inferred:
        ratio = min((work.until - work.start) / stated, MAX_OVERRUN)
        day.trends = day.trends._replace(durations=day.trends.durations.with_sample(ratio, stated))
