"""Finds the alerts that follow from the state of the day."""

import math
from collections.abc import Iterator, Sequence

from muster.arithmetic import is_late
from muster.dispatch.snapshot import Alert
from muster.files.errors import first_few
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.ledger import Ledger
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Track
from muster.problems.schedule.roads.upkeep import failures_of
from muster.problems.schedule.states import is_flat
from muster.problems.units import rounded

MOST_WAITING = 20  # the most alerts for events that do not count; the newest are shown
MOST_VOID_NAMED = 50
OVERDUE = 0.5  # the overrun that makes a task or a call overdue, as a share of its expected duration
HIGH_DRAIN = 1.15  # the drain that gets an alert, as a multiple of the stated one


def alerts_of(day: DayState, now: float, ledger: Ledger) -> list[Alert]:
    alerts = [*_event_alerts(day, ledger), *_goods_alerts(day, now), *_road_alerts(day)]
    for (sort, name), until in day.closures.items():
        if until > now:
            alerts.append(Alert(kind="out", subject=name, message=f"The {sort} {name!r} is out {_until(day, until)}."))
    for name, track in day.tracks.items():
        if track.robot:
            alerts += [*_robot_alerts(day, now, name, track), *_battery_alerts(day, now, name, track)]
    return list({(alert.kind, alert.message): alert for alert in alerts}.values())


def alert_for_the_clock(day: DayState, clock: Event, void: Sequence[Event]) -> Alert:
    at = day.units.exactly_at
    if clock.until is None:
        message = f"The line before had a wrong time, so the clock is at {at(clock.time)} again."
        message += " What that line had voided counts."
    else:
        message = f"The clock was set back from {at(clock.until)} to {at(clock.time)}."
    if void:
        named = first_few([event.describe(day.units) for event in void], MOST_VOID_NAMED, "; ")
        message += f" These events are void, so send again those that are true: {named}."
    return Alert(kind="clock", subject="clock", message=message)


def _until(day: DayState, time: float) -> str:
    return "until further notice" if time == math.inf else f"until {day.units.exactly_at(time)}"


def _event_alerts(day: DayState, ledger: Ledger) -> Iterator[Alert]:
    for event, error in [each for each in day.set_aside if not each.event.inferred][-MOST_WAITING:]:
        if not (event.event == "started" and ledger.has_begun(day, event.task_name or "") and _is_done(day, event)):
            subject = (
                event.task_name or event.robot_name or event.crew[0] if event.task or event.robot or event.crew else ""
            )
            yield Alert(kind="waiting", subject=subject, message=f"An event does not count yet: {error}.")
    for undo in [each for each in ledger.corrections.events if each.of][-MOST_WAITING:]:
        if ledger.corrections.counts(undo) and ledger.named(str(undo.of)) is None:
            message = f"An `undo` is of the `id` {undo.of!r}, which no event has had so far."
            yield Alert(kind="waiting", subject=str(undo.of), message=message)


def _is_done(day: DayState, start: Event) -> bool:
    """Whether the task was finished after this start, so that the start no longer makes a difference."""
    work = day.work.get(start.task_name or "")
    return work is None or (work.is_done and work.until >= start.time)


def _road_alerts(day: DayState) -> Iterator[Alert]:
    for profile, failure in failures_of(day.atlas).items():
        message = f"Ways that are not known yet are guessed, and tasks at new places are refused, since {failure}."
        yield Alert(kind="roads", subject=profile or "roads", message=message)


def _goods_alerts(day: DayState, now: float) -> Iterator[Alert]:
    for name, track in day.tracks.items():
        for pickup in track.cargo.picked:
            if pickup in day.orphans:
                advice = "Add a task that `delivers` them, or take them off and say so by `goods`"
                message = f"{name!r} has the goods of {pickup!r} on board, and their delivery is cancelled. {advice}."
                yield Alert(kind="goods", subject=pickup, message=message)
            elif track.back_at == math.inf and day.deliverer_of(pickup) in day.open:
                advice = "If another robot takes them over, say so by `goods`"
                yield Alert(
                    kind="goods", subject=pickup, message=f"{name!r} is out with the goods of {pickup!r}. {advice}."
                )
            elif (delivery := day.open.get(day.deliverer_of(pickup) or "")) and is_late(now, delivery.closes):
                message = (
                    f"{name!r} has the goods of {pickup!r} on board, and the window of {delivery.name!r} has closed."
                )
                yield Alert(kind="goods", subject=pickup, message=message)
    for pickup in (name for name, team in day.carriers.items() if not team and day.deliverer_of(name) in day.open):
        message = f"The goods of {pickup!r} are on no robot, so {day.deliverer_of(pickup)!r} cannot be done."
        yield Alert(kind="goods", subject=pickup, message=message)


def _robot_alerts(day: DayState, now: float, name: str, track: Track) -> Iterator[Alert]:
    at = day.units.exactly_at
    if track.back_at > now:
        yield Alert(kind="out", subject=name, message=f"{name!r} is out {_until(day, track.back_at)}.")
    busy = track.work or track.call
    if busy and not busy.cause.inferred and is_late(now, busy.until + OVERDUE * (busy.until - busy.start)):
        subject = busy.cause.task_name or name
        what = f"Task {subject!r}" if track.work else f"The call of {name!r} at {day.station_of(busy).name!r}"
        yield Alert(
            kind="overdue",
            subject=subject,
            message=f"{what} was to end at {day.units.at(busy.until)}, and nobody has said so.",
        )
    for work in track.tasks[-2:]:
        if work.ended_by and work.ended_by.inferred and not work.ended_by.played:
            message = f"Nobody reported the end of {work.cause.task!r}."
            message += f" Later reports show it done, by about {at(work.until)}."
            yield Alert(kind="unreported", subject=str(work.cause.task), message=message)


def _battery_alerts(day: DayState, now: float, name: str, track: Track) -> Iterator[Alert]:
    robot = track.robot
    if robot is None or robot.battery is None:
        return
    charge = day.charge_at(track, now)
    if is_flat(day, robot, track.place, charge):
        message = f"The battery of {name!r} is too flat to reach a charger, at {rounded(charge)}; fetch or charge it."
        yield Alert(kind="flat", subject=name, message=message)
    elif is_late(robot.reserve, charge) and not track.call:
        message = f"The battery of {name!r} is at {rounded(charge)}, below its reserve of {rounded(robot.reserve)}."
        yield Alert(kind="reserve", subject=name, message=message)
    if (drain := track.calibration.drain).mean >= HIGH_DRAIN and drain.samples > 1:
        message = f"{name!r} uses {drain.mean - 1:.0%} more of its battery than the scenario says."
        yield Alert(kind="drain", subject=name, message=message)
