"""A task is started, finished or abandoned."""

import math

from muster.problems.schedule.day.effects.goods import hand_over, take_off
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState
from muster.problems.schedule.day.tracks import Interval, Track
from muster.problems.schedule.entries import ScheduleTask
from muster.problems.schedule.rules.skills import SkillsAndNeeds
from muster.problems.schedule.travel import Place

ONE_TEAM = "a task keeps its team until it is finished or abandoned"


def start(day: DayState, event: Event) -> bool:
    """Starts a task. Each member may report that, and a repeat with another `until` corrects the expected end."""
    task, work = day.task_of(event), day.work.get(str(event.task))
    if work is None:
        _begin(day, event, task, event.time)
        return True
    if work.ended_by and event.time > work.until:
        why = "it would finish before it starts" if work.cause is work.ended_by else "the task was done"
        raise day.contradiction(event, work.ended_by, why)
    newcomers = tuple(name for name in event.team if name not in work.team)
    if newcomers and (work.ended_by or not takes_newcomers(day, work, event.time)):
        raise day.contradiction(event, work.cause, ONE_TEAM)
    if newcomers:
        _join(day, event, work, newcomers)
    if work.ended_by or event.until in (None, work.until):
        return bool(newcomers)
    work.until = event.until or 0.0
    return True


def takes_newcomers(day: DayState, work: Interval, time: float) -> bool:
    return time == work.start or not is_a_whole_team(day, day.task_in(work), work.team)


def is_a_whole_team(day: DayState, task: ScheduleTask, team: tuple[str, ...]) -> bool:
    has_its_skills = not any(SkillsAndNeeds().check_team(task, day.robots_of(team), ()))
    return has_its_skills and len(team) >= len(task.robots)


def _begin(day: DayState, event: Event, task: ScheduleTask, start: float) -> None:
    tracks = free_tracks(day, event, event.crew)
    until = start + task.done_by(day.robots_of(event.crew)).duration if event.until is None else event.until
    work = day.work[task.name] = Interval(event, start, until, team=event.crew)
    day.open.pop(task.name, None)
    if task.name in day.deliverers and not day.deliverer_of(task.name):  # the robot had not heard of the cancellation
        day.orphans.add(task.name)
    for name, track in zip(event.crew, tracks):
        _put_to_work(day, track, name, work)
    if task.delivers in day.work:
        hand_over(day, str(task.delivers), work.team)


def _join(day: DayState, event: Event, work: Interval, newcomers: tuple[str, ...]) -> None:
    tracks, task = free_tracks(day, event, newcomers), day.task_in(work)
    work.team += newcomers
    work.arrivals = dict(work.arrivals)
    if work.cause.until is None:
        work.until = work.start + task.done_by(day.robots_of(work.team)).duration
    for name, track in zip(newcomers, tracks):
        _put_to_work(day, track, name, work)
    work.start = max(work.start, *(each.until for track in tracks for each in track.tasks[-2:-1]), 0)
    work.until = max(work.until, work.start)
    if task.delivers in day.work:
        hand_over(day, str(task.delivers), work.team)


def _put_to_work(day: DayState, track: Track, name: str, work: Interval) -> None:
    arrive(day, track, name, day.atlas.site(day.task_in(work)), work)
    track.tasks.append(work)
    track.tasks_begun += 1


def free_tracks(day: DayState, event: Event, team: tuple[str, ...]) -> list[Track]:
    """Returns the tracks of a team, and raises `InputError` if a member is on a task or out until further notice."""
    if not team:
        day.refuse(event, "no plan gives the task a team; name its `robots`")
    tracks = [day.track_of(event, name) for name in team]
    for name, track in zip(team, tracks):
        if track.work:
            raise day.contradiction(event, track.work.cause, f"{name!r} would be on two tasks at once")
        if track.is_out_for_good:
            raise day.contradiction(event, track.outages[-1].cause, f"{name!r} is not `back`")
    return tracks


def arrive(day: DayState, track: Track, name: str, site: Place, interval: Interval) -> None:
    """Moves a robot to a task or a station, which ends any call, break or outage that it was in."""
    start = interval.start
    day.change_shifts(track, start)
    if track.call:
        day.end_call(track, interval.cause, max(min(track.call.until, start), track.call.start))
    interval.arrivals[name] = min(_earliest_arrival(day, track, site), start)
    if track.robot and track.left_at is None:
        way = day.way(track, day.atlas.trip(track.robot)[0], site).time
        track.left_at = max(start - way, min(track.robot.available_from, start))
    move(day, track, site, start, is_a_guess=False)
    for other in (*track.outages[-1:], *track.breaks.values()):
        other.until = max(min(other.until, start), other.start)
    track.used = True


def move(day: DayState, track: Track, place: Place, time: float, is_a_guess: bool) -> None:
    track.travel(way := day.way(track, track.place, place))
    track.arrived_at = time if way.length and not day.is_near(track, track.place, place) else track.arrived_at
    track.since = time
    track.place = place
    track.is_placed_by_a_guess = is_a_guess


def _earliest_arrival(day: DayState, track: Track, site: Place) -> float:
    if not track.robot:
        return math.inf
    length, travel = day.way(track, track.place, site)
    leaves = max(track.since, track.robot.available_from, track.back_at if length else 0.0)
    return track.arrival(leaves, travel)


def finish(day: DayState, event: Event) -> bool:
    task, work = day.task_of(event), day.work.get(str(event.task))
    if work is None:
        # It took its duration, unless its team was not free for so long.
        free = [min(track.free_since, event.time) for track in free_tracks(day, event, event.crew)]
        _begin(day, event, task, max(event.time - task.done_by(day.robots_of(event.crew)).duration, *free))
    elif work.ended_by:
        is_by_a_member = len(work.team) > 1 and bool(event.team) and set(event.team) < set(work.team)
        if event.time != work.until and not (is_by_a_member or work.ended_by.inferred):
            raise day.contradiction(event, work.ended_by, "a task is finished only once")
        return False
    elif newcomers := tuple(name for name in event.team if name not in work.team):
        if is_a_whole_team(day, task, work.team):
            raise day.contradiction(event, work.cause, ONE_TEAM)
        _join(day, event, work, newcomers)
    work = day.work[task.name]
    work.end(event)
    for track in (day.tracks[name] for name in work.team):
        day.finish(track, work, event.time)
        if track.since <= event.time:
            track.place = day.atlas.exit(task)
            track.since = event.time
    return True


def abandon(day: DayState, event: Event) -> bool:
    """Opens a task again. It may be one that was never reported as started, or was only inferred to be done."""
    task, work = day.task_of(event), day.work.get(str(event.task))
    if work and work.ended_by and (not work.ended_by.inferred or day.deliverer_of(task.name) in day.work):
        raise day.contradiction(event, work.ended_by, "the task was done")
    if event.until is not None:
        day.retry_at[task.name] = event.until
    if work and work.ended_by:
        _reopen(day, event, work)
    elif work:
        give_up(day, event, task.name)
    elif event.until is not None:
        day.broken_off[task.name] = (*day.broken_off.get(task.name, ()), event.time)
    return work is not None or event.until is not None


def _reopen(day: DayState, event: Event, work: Interval) -> None:
    """Takes back a finish that was only inferred."""
    task, given_up = day.task_in(work), Interval(work.cause, work.start, work.until, event, work.team, work.arrivals)
    for track in (day.tracks[member] for member in work.team):
        track.tasks = [given_up if each is work else each for each in track.tasks]
    take_off(day, task.name)
    del day.work[task.name]
    day.carriers.pop(task.name, None)
    day.open[task.name] = task
    if task.delivers in day.work:
        hand_over(day, str(task.delivers), work.team)


def give_up(day: DayState, event: Event, name: str) -> None:
    """Ends the work on a task that is under way, and opens the task again."""
    work = day.work.pop(name)
    work.end(event)
    day.broken_off[name] = (*day.broken_off.get(name, ()), event.time)
    for track in (day.tracks[member] for member in work.team):
        track.since = max(track.since, event.time)
        track.do_work(work, event.time, carried=0.0)
    day.orphans.discard(name)
    if name not in day.gone:
        day.open[name] = day.tasks[name]
