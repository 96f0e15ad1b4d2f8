"""A robot takes a break, or calls at a charger or a depot."""

from muster.files.errors import unknown
from muster.problems.schedule.day.effects.work import arrive, free_tracks
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.fields import Station
from muster.problems.schedule.rules.batteries import Charger


def break_duration(day: DayState, event: Event) -> float:
    track, name = day.track_of(event, event.team[0]), str(event.break_)
    durations = {pause.name: pause.duration for pause in track.robot.breaks} if track.robot else {name: 0.0}
    if name not in durations:
        day.refuse(event, f"{event.team[0]!r} has an {unknown('break', name, durations)}")
    return durations[name]


def take_a_break(day: DayState, event: Event) -> bool:
    track, name, duration = day.track_of(event, event.team[0]), str(event.break_), break_duration(day, event)
    if track.work and track.work.start < event.time:
        raise day.contradiction(event, track.work.cause, "work cannot pause for a break")
    rest = track.breaks.get(name)
    if rest is None or rest.cause.inferred > event.inferred:
        start = event.time if event.event == "started" else max(event.time - duration, 0)
        start = min(max(start, track.free_since), event.time)
        rest = track.breaks[name] = Interval(event, start, start + duration)
    elif rest.ended_by or (event.event == "started" and event.until is None):
        return False
    if event.event == "finished":
        rest.end(event)
    elif event.until is not None:
        rest.until = event.until
    return True


def station_in(day: DayState, event: Event) -> Station:
    sort, name = event.subject or ("", "")
    if (sort, name) not in day.stations:
        known = [each for other, each in day.stations if other == sort]
        day.refuse(event, unknown("charger" if sort == "charge" else sort, name, known))
    return day.stations[sort, name]


def make_a_call(day: DayState, event: Event) -> bool:
    name, station = event.team[0], station_in(day, event)
    [track] = free_tracks(day, event, event.team)
    last = track.calls[-1] if track.calls and track.calls[-1].cause.subject == event.subject else None
    is_still_there = (
        last and last.until >= track.free_since and day.is_near(track, track.place, day.atlas.site(station))
    )
    if last and is_still_there and _was_inferred(last, event) and not event.inferred:
        last.start = event.time if event.event == "started" else min(last.start, event.time)
        last.cause, last.ended_by = event if last.cause.inferred else last.cause, None
    elif last and last.ended_by and event.event == "finished" and event.time == last.until:
        return False
    elif not last or last.ended_by:
        stay = _whole_stay(day, track, station)
        start = event.time if event.event == "started" else max(event.time - stay, min(track.free_since, event.time))
        last = Interval(event, start, start + stay)
        arrive(day, track, name, day.atlas.site(station), last)
        track.calls.append(last)
        track.calls_begun += 1
    if event.event == "finished":
        day.end_call(track, event, event.time)
    else:
        last.until = max(last.until, last.start) if event.until is None else event.until
    return True


def _was_inferred(call: Interval, report: Event) -> bool:
    """Whether the part of a call that a report is about was only inferred. The report then takes its place."""
    has_an_inferred_end = call.ended_by is not None and call.ended_by.inferred
    return call.cause.inferred or (report.event == "finished" and has_an_inferred_end)


def _whole_stay(day: DayState, track: Track, station: Station) -> float:
    """Returns how long a call is expected to last. At a charger, that is until the battery is full."""
    if not (track.robot and isinstance(station, Charger)):
        return station.duration
    way = track.robot.drain.distance * day.distance(track, track.place, day.atlas.site(station))
    return station.time_to_fill(max(track.charge - way, 0), track.robot.full_charge)
