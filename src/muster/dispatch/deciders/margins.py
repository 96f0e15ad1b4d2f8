"""Adjusts the robots' speeds and drains to their readings before planning, with a margin for what is not known yet."""

import math
from collections.abc import Sequence
from dataclasses import replace

from muster.arithmetic import is_late
from muster.dispatch.deciders.outlook import Situation
from muster.problems.schedule.atlas import Atlas
from muster.problems.schedule.day.estimates import Ratio
from muster.problems.schedule.day.orders import left_to_do
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.history import History
from muster.problems.schedule.rules.batteries import Charger, Drain, MeasuredBattery
from muster.problems.schedule.states import StartState, is_flat, lowest_charge
from muster.problems.schedule.visits import Charge, Entry, Visit

FIRST_MARGIN = 0.12  # the margin on the drain of a robot that sends readings, until they give an estimate
LEAST_MARGIN = 0.04
SPREADS = 1.5  # the further margin, in multiples of the spread of its measured drain
NEGLIGIBLE = 0.01  # the shortfall, as a share of a battery, for which no robot is turned round


def calibrate(situation: Situation) -> None:
    """Gives the robots in `situation.day` their measured speeds and drains, in place."""
    day, last = situation.day, situation.last
    is_gauged = any(track.calibration.gauged is not None for track in day.tracks.values())
    span = Atlas(day.scenario.with_tasks([*day.open.values()])).extent() if is_gauged else 0.0
    for name, track in day.tracks.items():
        if track.robot is None or (track.calibration.gauged is None and track.calibration.pace == 1):
            continue
        stated, mean = track.robot, track.calibration.drain.mean
        factor = _drain_factor(day, track, span) if stated.battery else 1.0
        track.robot = _as_measured(stated, track.speed, factor)
        track.later_shifts = tuple(_as_measured(each, track.robot.speed, factor) for each in track.later_shifts)
        track.calibration = track.calibration._replace(paces=Ratio())
        if stated.battery and not track.call:
            use = _committed_use(day, track, stated, [*left_to_do(day, track, last.routes.get(name, ()), last.since)])
            lack = factor * use - (track.charge - stated.reserve)
            if 0 < lack <= (factor - mean) * use + min(NEGLIGIBLE * stated.full_charge, stated.reserve):
                # The shortfall lies within the margin, so the robot is credited with it and keeps its course.
                track.charge = min(track.charge + lack * (1 + 1e-6), stated.full_charge)


def _as_measured(robot: ScheduleRobot, speed: float, factor: float) -> ScheduleRobot:
    if robot.battery is None:
        return robot.model_copy(update={"speed": speed})
    drain = Drain(*(factor * use for use in robot.drain))
    battery = MeasuredBattery.model_construct(**vars(robot.battery), measured=drain)
    return robot.model_copy(update={"speed": speed, "battery": battery})


def _drain_factor(day: DayState, track: Track, span: float) -> float:
    """Returns the factor on the stated drain, with as much margin as leaves all tasks and a charger in reach.

    `span` is the extent of all the places that are still in use.
    """
    robot, drain = track.robot, track.calibration.drain
    assert robot
    if track.calibration.gauged is None:
        return 1.0
    factor = drain.mean * (1 + max(FIRST_MARGIN / (1 + drain.samples), LEAST_MARGIN)) + SPREADS * drain.spread
    to_a_charger = robot.drain.distance * day.way_to_a_charger(robot, track.place)
    if 0 < to_a_charger < math.inf and not is_late(drain.mean * to_a_charger, track.charge):
        factor = min(factor, track.charge / to_a_charger * (1 - 1e-9))
    usable = (robot.full_charge if to_a_charger < math.inf else track.charge) - robot.reserve
    longest = max((task.longest for task in day.open.values()), default=0.0)
    most = robot.drain.of_task(longest, 0) + 3 * robot.drain.distance * span if day.atlas.is_all_straight else math.inf
    if factor * most < usable:
        return factor
    far = (use for use in _uses_of_single_tasks(day, track, robot) if drain.mean * use <= usable < factor * use)
    return min([factor, *(usable / use * (1 - 1e-6) for use in far if use)])


def _uses_of_single_tasks(day: DayState, track: Track, robot: ScheduleRobot) -> list[float]:
    """Returns the charge for each open task alone: from charger to charger or, without any, from here to its end."""
    has_chargers, end = bool(day.chargers_for(robot)), day.atlas.trip(robot)[1]
    uses = []
    for task in (task for task in day.open.values() if task.admits(robot)):
        site, exit = day.atlas.site(task), day.atlas.exit(task)
        there = day.way_to_a_charger(robot, site) if has_chargers else day.atlas.distance(robot, track.place, site)
        back = day.way_to_a_charger(robot, exit) if has_chargers else day.atlas.distance(robot, exit, end)
        uses.append(
            robot.drain.distance * (there + back)
            + robot.drain.of_task(task.duration_for(robot), day.carry(track, task))
        )
    return uses


def _committed_use(day: DayState, track: Track, robot: ScheduleRobot, route: Sequence[Entry]) -> float:
    """Returns the stated use for what the robot has set out to do, for delivering its goods, and on to a charger."""
    work = track.work
    place = day.atlas.exit(day.task_in(work)) if work else track.place
    use = (
        robot.drain.of_task(max(work.until - max(work.start, track.gauged_at), 0), day.carry(track, day.task_in(work)))
        if work
        else 0.0
    )
    on_board = {
        name for name in (*track.cargo.picked, work and str(work.cause.task)) if name and day.deliverer_of(name)
    }
    for number, entry in enumerate(each for each in route if isinstance(each, Visit | Charge)):
        if number and not on_board:
            break
        if isinstance(entry, Charge):
            return use + robot.drain.distance * day.distance(track, place, day.atlas.site(day.stations[entry.key]))
        task = day.open[entry.task]
        use += robot.drain.distance * day.distance(track, place, day.atlas.site(task))
        use += robot.drain.of_task(task.duration_for(robot), day.carry(track, task))
        place = day.atlas.exit(task)
        on_board = (on_board - {task.delivers}) | ({task.name} if day.deliverer_of(task.name) else set())
    way, end = day.way_to_a_charger(robot, place), day.atlas.trip(robot)[1]
    return use + robot.drain.distance * (way if way < math.inf else day.distance(track, place, end or place))


def ready_for_a_live_day(past: History, now: float) -> History:
    """Adapts the start states: a robot on a charger can be called away, and every robot keeps a charger in reach."""
    shifts = {}
    for name, (present, *later) in past.shifts.items():
        present = _free_to_unplug(past.day, _where_it_was_seen(past.day, present), now)
        shifts[name] = [_with_battery_limits(past.day, each) for each in (present, *later)]
    return past.with_shifts(shifts)


def _where_it_was_seen(day: DayState, state: StartState) -> StartState:
    """A robot that is seen elsewhere after its task should have ended has most likely left without a word."""
    track = day.tracks[state.robot.name]
    if not track.work or track.since <= track.work.until or day.task_in(track.work).end:
        return state
    return replace(state, place=track.place, way_home=day.atlas.way(state.robot, track.place, state.end))


def _free_to_unplug(day: DayState, state: StartState, now: float) -> StartState:
    track = day.tracks[state.robot.name]
    charger = track.call and day.station_of(track.call)
    if not (track.call and isinstance(charger, Charger) and charger.rate):
        return state
    since = max(now, track.call.start + charger.duration)
    free = max(since, state.robot.available_from, *(each.until for each in track.breaks.values()))
    return replace(state, since=since, free=free, charge=day.charge_at(track, since))


def _with_battery_limits(day: DayState, state: StartState) -> StartState:
    robot = state.robot
    if robot.battery is None:
        return state
    cannot_charge = is_flat(day, robot, state.place, state.charge)
    if cannot_charge or not day.chargers_for(robot):
        return replace(
            state, is_flat=cannot_charge, lowest_charge=min(robot.reserve, state.charge), keeps_a_way_back=False
        )
    # It may stay at its end if its shift ends there, or if that place is too far from any charger.
    from_its_end = robot.drain.distance * day.way_to_a_charger(robot, state.end) if state.end else 0.0
    may_stay = state.end and (robot.available_until is not None or 2 * from_its_end > robot.full_charge - robot.reserve)
    lowest = lowest_charge(day, robot, state.place, state.charge)
    return replace(state, is_flat=False, lowest_charge=lowest, keeps_a_way_back=not may_stay)
