"""A robot, a charger, a resource or a lane goes out of service, and comes back."""

import math

from muster.files.errors import unknown
from muster.problems.scenario import skill_name
from muster.problems.schedule.day.effects.work import give_up
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval, Track


def take_out(day: DayState, event: Event) -> bool:
    until = math.inf if event.until is None else event.until
    if event.equipment:
        return _close(day, event, until)
    track = day.track_of(event, event.robot_name)
    if track.back_at > event.time:
        is_news = track.back_at != until
        track.outages[-1].until = until
        return is_news
    if track.work:
        give_up(day, event, str(track.work.cause.task))
    _cut_its_call_short(day, event, track)
    track.outages.append(Interval(event, event.time, until))
    return True


def bring_back(day: DayState, event: Event) -> bool:
    """Ends an outage. A robot may also come back later than was expected, unless it has worked since."""
    if event.equipment:
        return day.closures.pop(equipment_in(day, event), None) is not None
    track = day.track_of(event, event.robot_name)
    outage = track.outages[-1] if track.outages else None
    if outage is None or outage.ended_by or (track.tasks and track.tasks[-1].start >= outage.until):
        return False
    outage.end(event)
    return True


def _close(day: DayState, event: Event, until: float) -> bool:
    """Takes equipment out of service. Work that holds a resource goes on, but a charger stops charging."""
    sort, name = key = equipment_in(day, event)
    is_news = day.closures.get(key) != until
    day.closures[key] = until
    for track in day.tracks.values() if sort == "charger" else ():
        if track.call and track.call.cause.subject == ("charge", name):
            _cut_its_call_short(day, event, track)
    return is_news


def _cut_its_call_short(day: DayState, event: Event, track: Track) -> None:
    if track.call:
        day.end_call(track, event, max(min(track.call.until, event.time), track.call.start))


def equipment_in(day: DayState, event: Event) -> tuple[str, str]:
    sort, name = event.equipment or ("", "")
    if event.lane:
        lanes = day.scenario.layout.lanes if day.scenario.layout else ()
        if not any({lane.from_, lane.to} == set(event.lane) for lane in lanes):
            day.refuse(event, f"the scenario has no lane between {event.lane[0]!r} and {event.lane[1]!r}")
        day.lanes_named[name] = event.lane
        return sort, name
    known = [each.name for each in day.scenario.chargers] if sort == "charger" else list(day.scenario.resources)
    name = name if sort == "charger" else skill_name(name)
    if name not in known:
        day.refuse(event, unknown(sort, name, known))
    return sort, name
