"""Decides whether robots at their stop may begin it now. This goes by facts, since a plan's times are estimates."""

import math
from collections.abc import Collection, Mapping

from muster.arithmetic import is_late
from muster.problems.schedule.day.orders import Stop
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules import added_time
from muster.problems.schedule.rules.batteries import Charger
from muster.problems.schedule.rules.loads import total

Key = tuple[str, str]  # the sort and the name of a stop, as in `Stop.key`


def may_begin(
    day: DayState, stop: Stop, now: float, there_for: float, under_way: Collection[Key], head_start: float
) -> bool:
    """Whether the robots that stand at this stop may begin it now.

    `there_for` is how long the whole team has been there, and `under_way` has the stops that other robots have been
    told to begin. A task that has to start on the dot gets a `head_start`, or it would lapse before its robots have
    heard.
    """
    if stop.task:
        task = day.open.get(stop.task)
        if task is None or task.position != stop.position or added_time(task, there_for) > 0:
            return False
        return _is_time_for(day, task, stop, now, head_start) and _has_free(day, task.uses, now, under_way)
    if stop.break_:
        return now >= stop.leave
    station = day.stations.get(stop.key)
    if station is None or now < max(stop.leave, station.opens) or is_late(now + station.duration, station.closes):
        return False
    if isinstance(station, Charger):
        has_a_plug = station.plugs is None or sum(key == stop.key for key in under_way) < station.plugs
        return has_a_plug and day.back_in_service("charger", station.name) <= now
    return _has_free(day, station.holds, now, under_way)


def _is_time_for(day: DayState, task: ScheduleTask, stop: Stop, now: float, head_start: float) -> bool:
    opens = max(min(max(task.opens, task.next_start(now)), task.closes - head_start), day.held_until(task))
    for lag in task.lags:
        earlier = day.work.get(lag.task)
        if lag.task in day.open or (earlier and lag.from_ == "finish" and not earlier.is_done):
            return False
        if earlier:
            opens = max(opens, earlier.start + lag.between_starts(earlier.until - earlier.start)[0])
    if now < opens or is_late(now, task.closes):
        return False
    # To start sooner than planned could leave a task that has to follow closely too little time.
    followed_closely = (lag.task for other in day.open.values() for lag in other.lags if lag.max is not None)
    return now >= stop.start - head_start or task.name not in followed_closely


def _has_free(day: DayState, wanted: Mapping[str, float], now: float, under_way: Collection[Key]) -> bool:
    if not wanted:
        return True
    tasks = {str(track.work.cause.task) for track in day.tracks.values() if track.work}
    tasks |= {name for sort, name in under_way if sort == "task" and name in day.tasks}
    calls = [day.stations[key].holds for key in under_way if key in day.stations]
    in_use = total([*(day.tasks[name].uses for name in tasks), *calls])
    return all(
        day.back_in_service("resource", name) <= now and in_use.get(name, 0) + count <= day.scenario.resources[name]
        for name, count in wanted.items()
    )


def unplugs_at(day: DayState, charger: str, stop: Stop | None, now: float) -> float:
    """Returns when a robot at this charger should unplug, by its next stop. Without a stop, it may fill its battery."""
    if day.back_in_service("charger", charger) > now:
        return now
    if stop is None:
        return math.inf
    return (stop.finish or math.inf) if stop.charge == charger else stop.leave
