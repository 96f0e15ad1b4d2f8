"""When a charger has had a plug free, as far as anyone knows."""

import math

from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.fields import Station
from muster.problems.schedule.rules.batteries import Charger


def free_span(day: DayState, station: Station, robot: str, time: float) -> tuple[float, float]:
    """Returns the first span, from `time` on, in which a station is in service and has a plug for this robot."""
    if not isinstance(station, Charger):
        outages = (day.back_in_service("resource", name) for name in station.holds)
        return max(time, station.opens, *outages), math.inf
    time = max(time, day.back_in_service("charger", station.name))
    if station.plugs is None:
        return time, math.inf
    others = (track for name, track in day.tracks.items() if name != robot)
    holds = [
        (call.start, _released_at(track, call))
        for track in others
        for call in track.recent_calls
        if call.cause.charge is not None and call.cause.subject == ("charge", station.name)
    ]

    def is_free(moment: float) -> bool:
        return sum(begins <= moment < ends - 1e-9 for begins, ends in holds) < (station.plugs or 0)

    start = next(each for each in sorted([time, *(ends for _, ends in holds if ends > time)]) if is_free(each))
    taken = (begins for begins, _ in holds if begins > start and not is_free(begins))
    return start, min(taken, default=math.inf)


def _released_at(track: Track, call: Interval) -> float:
    """Returns when a call frees its plug. One that was reported holds it until a report shows that it has ended."""
    if call.cause.inferred:
        return call.until
    is_confirmed = call.ended_by and (not call.ended_by.inferred or track.seen_unplugged_at >= call.until)
    return call.until if is_confirmed else math.inf
