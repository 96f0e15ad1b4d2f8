"""From an old plan, an edited scenario and a log, to what a new plan takes as given."""

from collections.abc import Sequence
from contextlib import suppress

from muster.files.errors import InputError
from muster.problems.measured import units_of
from muster.problems.plan import misreported
from muster.problems.schedule.checker import check
from muster.problems.schedule.day import Day, Impossible
from muster.problems.schedule.differences import former_of
from muster.problems.schedule.events import Event, in_order
from muster.problems.schedule.following import Follower, inferred
from muster.problems.schedule.history import history_of, places_of
from muster.problems.schedule.orders import Orders
from muster.problems.schedule.past import Past
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.playing import Playback
from muster.problems.schedule.records import blank_day, events_of, known_position
from muster.problems.schedule.rules.future import foreseen
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Entry, Visit
from muster.progress import notice

MOST_NAMED = 5


def carried_over(
    scenario: ScheduleScenario, old: SchedulePlan | None, log: Sequence[Event] | None, now: float | None
) -> Past:
    """The day at `now`, with what is left of the old plan. That may break rules."""
    if old is None and log is None:
        return Past(scenario)
    old = old or SchedulePlan(routes={})
    now = _moment(scenario, old, log, now)
    _notice_what_is_gone(scenario, old, log or ())
    scenario = foreseen(scenario, now)
    if now is None:
        day = Day(scenario)
        former = former_of(scenario, old, day.work).model_copy(update={"is_binding": _is_outdated(scenario, old)})
        return Past(scenario, SchedulePlan(routes=_remainder(day, old), former=former), day)

    day = _played(scenario, old, now) if log is None else _reported(scenario, old, log, now)
    history, remainder = history_of(day, now, old), _remainder(day, old)
    routes = {name: (*history.get(name, ()), *remainder.get(name, ())) for name in day.tracks}
    plan = SchedulePlan(
        now=now,
        routes={name: route for name, route in routes.items() if route or day.tracks[name].robot},
        events=in_order(day.events),
        former=former_of(scenario, old, day.work).model_copy(update={"is_binding": True}),
        places=places_of(day),
    )
    return Past(scenario, plan, day)


def _moment(
    scenario: ScheduleScenario, old: SchedulePlan, log: Sequence[Event] | None, now: float | None
) -> float | None:
    if now is not None and old.now is not None and now < old.now:
        at = units_of(scenario).exactly_at
        raise InputError(f"`now` is {at(now)}, but the plan to start from was made later, at {at(old.now)}")
    if now is not None or log is None:
        return old.now if now is None else now
    if not log and old.now is None:
        raise InputError("the log has no events, so it does not say what time it is; give `now`")
    return max([old.now or 0, *(event.time for event in log)])


def _notice_what_is_gone(scenario: ScheduleScenario, old: SchedulePlan, log: Sequence[Event]) -> None:
    robots = {robot.name for robot in scenario.robots}
    tasks = {task.name for task in scenario.tasks} | {event.task_name for event in (*old.events, *log)}
    gone = {
        "robots": [name for name, route in old.routes.items() if route and name not in robots],
        "tasks": [name for name in old.teams() if name not in tasks],
    }
    for what, names in gone.items():
        if names:
            more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
            listed = ", ".join(names[:MOST_NAMED]) + more
            notice(f"notice: the plan to start from has {what} that the scenario lacks: {listed}")


def _is_outdated(scenario: ScheduleScenario, old: SchedulePlan) -> bool:
    """Whether it needs a repair, and is not only there to be improved."""
    verdict = check(scenario, old)
    known = {*old.teams(), *old.unassigned}
    has_new_tasks = bool(old.metrics) and any(task.name not in known for task in scenario.tasks)
    return bool(verdict.problems or verdict.warnings or misreported(old, verdict) or has_new_tasks)


def _remainder(day: Day, old: SchedulePlan) -> dict[str, tuple[Entry, ...]]:
    orders = Orders.of(old)
    return {name: tuple(orders.left_to_do(day, name)) for name, track in day.tracks.items() if track.robot}


def _played(scenario: ScheduleScenario, old: SchedulePlan, now: float) -> Day:
    try:
        day = _followed(scenario, old, events_of(scenario, old), [], None)
    except Impossible:  # an earlier release took history on trust, so that is played too
        old = old.model_copy(update={"now": None, "events": (), "underway": {}})
        day = _followed(scenario, old, [], [], None)
    played = Playback(Past(scenario, old, day), now).play()
    return _followed(scenario, old, day.events, played, now)


def _reported(scenario: ScheduleScenario, old: SchedulePlan, log: Sequence[Event], now: float) -> Day:
    """What was only inferred gives way to what is reported."""
    if later := [event for event in log if event.time > now]:
        notice(f"notice: {len(later)} of the events are after `now`, and have not happened yet")
    stored = events_of(scenario, old)
    known = {event.key for event in stored if not event.inferred}
    news = [event for event in log if event.time <= now and event.key not in known]
    told: set[object] = {event.task_name or (event.team, event.subject) for event in news if event.event == "started"}
    told |= {event.task_name for event in news if event.event == "finished" and event.time <= (old.now or 0)}
    kept = [each for each in stored if not each.inferred or (each.task_name or (each.team, each.subject)) not in told]
    with suppress(Impossible):
        return _followed(scenario, old, _without_overtaken_guesses(kept, news, old), news, now)
    return _followed(scenario, old, [event for event in stored if not event.inferred], news, now)


def _without_overtaken_guesses(stored: Sequence[Event], news: Sequence[Event], old: SchedulePlan) -> list[Event]:
    """Where a robot was thought to be no longer counts, once there is news of it from before."""
    teams, first_news = old.teams(), dict[str, float]()
    for event in news:
        for robot in event.team or teams.get(event.task_name or "", ()) if event.event != "cancelled" else ():
            first_news[robot] = min(first_news.get(robot, event.time), event.time)
    return [
        event
        for event in stored
        if not (event.inferred and event.event == "at" and first_news.get(str(event.robot), event.time) < event.time)
    ]


def _followed(
    scenario: ScheduleScenario, old: SchedulePlan, stored: Sequence[Event], news: Sequence[Event], now: float | None
) -> Day:
    day = blank_day(scenario, old, knows_its_routes=True)
    follower = Follower(day, Orders.of(old))
    for event in in_order([*stored, *news]):
        follower.take(follower.with_its_team(event))
    if now is not None:
        _pass_unknown_places(day, old)
        follower.catch_up(now)
    return day


def _pass_unknown_places(day: Day, old: SchedulePlan) -> None:
    """A robot that has last been at a task whose place nobody knows any more arrives at its next one as planned."""
    for name, track in day.tracks.items():
        last = str(track.tasks[-1].cause.task) if track.tasks and track.robot else None
        if last not in day.gone or known_position(day.scenario, old, str(last)) or track.since > track.tasks[-1].until:
            continue
        visits = (each for each in old.routes.get(name, ()) if isinstance(each, Visit) and each.task in day.open)
        ahead = next(visits, None)
        if ahead and ahead.arrive is not None and not track.work:
            position = day.open[ahead.task].position or ahead.task
            day.apply(inferred(max(ahead.arrive, track.since), "at", robot=name, position=position))
        else:
            notice(f"notice: it is not known where {last!r} was, so {name!r} is taken to have stayed where it was")
