"""Turns an old plan, an edited scenario and a log into the history that a new plan takes as given."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from muster.files.errors import InputError, first_few, unknown
from muster.problems.measured import units_of
from muster.problems.plan import misreported
from muster.problems.schedule.checker import check
from muster.problems.schedule.day.corrections import Record, effective_records
from muster.problems.schedule.day.effects import apply
from muster.problems.schedule.day.events import Event, inferred
from muster.problems.schedule.day.history import history_of, places_of
from muster.problems.schedule.day.ledger import Ledger
from muster.problems.schedule.day.orders import Order, left_to_do
from muster.problems.schedule.day.playback import Playback, delays_in
from muster.problems.schedule.day.reports import Reports
from muster.problems.schedule.day.revisions import EventsAre, revised
from muster.problems.schedule.day.rewinding import as_last_planned, rewound
from muster.problems.schedule.day.state import DayState, Impossible
from muster.problems.schedule.day.stored_plans import (
    as_played,
    blank_day,
    events_of,
    known_position,
    orders_in,
    records_of,
)
from muster.problems.schedule.differences import former_of
from muster.problems.schedule.entries import ScheduleRobot
from muster.problems.schedule.history import History
from muster.problems.schedule.plan import SchedulePlan
from muster.problems.schedule.rules.future import foreseen
from muster.problems.schedule.scenario import ScheduleScenario
from muster.problems.schedule.visits import Entry, Visit
from muster.progress import notice

MAX_NAMED = 5  # how many names a notice lists


class _DaySoFar(NamedTuple):
    """How the day has gone: its state, the orders that led there, and the events that no longer count."""

    day: DayState
    orders: Sequence[Order]
    withdrawn: Sequence[Event] = ()


def history_for_replan(
    scenario: ScheduleScenario,
    old: SchedulePlan | None,
    log: Sequence[Record] | None,
    now: float | None,
    events_are: EventsAre | None = None,
) -> History:
    """Returns the day at `now`, with what is left of the old plan. That remainder may break rules."""
    if old is None and log is None:
        return History(scenario)
    old = old or SchedulePlan(routes={})
    if log and _has_its_time_from_a_typo(scenario, old, log, events_are):
        old = rewound(old, _replanning_time(scenario, SchedulePlan(routes={}), log, now) or 0.0)
    now = _replanning_time(scenario, old, log, now)
    _notice_what_is_gone(scenario, old, [each for each in log or () if isinstance(each, Event)])
    stated, scenario = scenario, foreseen(scenario, now)
    if now is None:
        day = DayState(scenario)
        former = former_of(scenario, old, day.work).model_copy(update={"is_binding": _is_outdated(scenario, old)})
        return _with_its_delays(History(scenario, SchedulePlan(routes=_remainder(day, old), former=former), day))

    if log is None:
        course = _day_from_plan(scenario, old, now)
    else:
        course = _day_from_log(scenario, old, _without_foreseen_tasks(stated, log), now, events_are)
    day = course.day
    history, remainder = history_of(day, now, old), _remainder(day, old)
    routes = {name: (*history.get(name, ()), *remainder.get(name, ())) for name in day.tracks}
    former = as_last_planned(former_of(scenario, old, day.work), old, course.withdrawn)
    plan = SchedulePlan(
        now=now,
        routes={name: route for name, route in routes.items() if route or day.tracks[name].robot},
        events=day.events,
        orders=[order.model_copy(update={"era": 0}) if order.era else order for order in course.orders],
        withdrawn=course.withdrawn,
        former=former.model_copy(update={"is_binding": True}),
        places=places_of(day),
    )
    return _with_its_delays(History(scenario, plan, day))


def _has_its_time_from_a_typo(
    scenario: ScheduleScenario, old: SchedulePlan, log: Sequence[Record], events_are: EventsAre | None
) -> bool:
    """Whether the old plan's `now` is the time of a report that no longer counts, and later than all that do."""
    reports = [each for each in old.events if not each.inferred]
    if not any(each.time == old.now for each in reports):
        return False
    logged = [each for each in log if isinstance(each, Event)]
    counted = effective_records(revised(reports, logged, events_are, units_of(scenario)).events)
    return bool(counted) and all(each.time < (old.now or 0) for each in counted)


def _with_its_delays(past: History) -> History:
    former = past.plan.former
    if not (former.is_binding and former.starts):
        return past
    former = former.model_copy(update={"delayed": delays_in(past)})
    return past.with_plan(past.plan.model_copy(update={"former": former}))


def _replanning_time(
    scenario: ScheduleScenario, old: SchedulePlan, log: Sequence[Record] | None, now: float | None
) -> float | None:
    """Returns the time of the replan: `now` if it is given, or else the latest that the log and the old plan reach."""
    if now is not None and old.now is not None and now < old.now:
        at = units_of(scenario).exactly_at
        raise InputError(
            f"`now` is {at(now)}, but the plan to start from was made later, at {at(old.now)}; use an earlier one"
        )
    if now is not None or log is None:
        return old.now if now is None else now
    records = effective_records(log)
    times = [each.time for each in records if isinstance(each, Event) and not each.inferred]
    times = times or [each.time for each in records or log]
    if not times and old.now is None:
        raise InputError("the log has no events, so it does not say what time it is; give `now`")
    return max([old.now or 0, *times])


def _notice_what_is_gone(scenario: ScheduleScenario, old: SchedulePlan, log: Sequence[Event]) -> None:
    events = (*old.events, *log)
    robots = {robot.name for robot in scenario.robots}
    added = (event.robot for event in events if isinstance(event.robot, ScheduleRobot))
    robots |= {robot.name for entry in added for robot in entry.robots()}
    tasks = {task.name for task in scenario.tasks} | {event.task_name for event in events}
    gone = {
        "robots": [name for name, route in old.routes.items() if route and name not in robots],
        "tasks": [name for name in old.teams() if name not in tasks],
    }
    for what, names in gone.items():
        if names:
            listed = first_few(names, MAX_NAMED)
            notice(f"notice: the plan to start from has {what} that the scenario lacks: {listed}")


def _is_outdated(scenario: ScheduleScenario, old: SchedulePlan) -> bool:
    """Whether the old plan needs a repair, and is not only there to be improved."""
    verdict = check(scenario, old)
    known = {*old.teams(), *old.unassigned}
    has_new_tasks = bool(old.metrics) and any(task.name not in known for task in scenario.tasks)
    return bool(verdict.problems or verdict.warnings or misreported(old, verdict) or has_new_tasks)


def _remainder(day: DayState, old: SchedulePlan) -> dict[str, tuple[Entry, ...]]:
    present = {name: track for name, track in day.tracks.items() if track.robot}
    return {
        name: tuple(left_to_do(day, track, old.routes.get(name, ()), old.now or 0.0)) for name, track in present.items()
    }


def _without_foreseen_tasks(scenario: ScheduleScenario, log: Sequence[Record]) -> list[Record]:
    """Drops the `added` events of the tasks that a scenario hides, since a planner knows those already."""
    hidden = {task.name for task in scenario.tasks if task.known_at}
    hidden |= {
        task.name for task in scenario.tasks if hidden.intersection([*task.predecessors, task.same_team_as or ""])
    }
    return [each for each in log if isinstance(each, Order) or each.event != "added" or each.task_name not in hidden]


def _day_from_plan(scenario: ScheduleScenario, old: SchedulePlan, now: float) -> _DaySoFar:
    """Works the day out without a log, by playing the old plan until `now`."""
    day = blank_day(scenario, old, knows_its_routes=True)
    try:
        for event in events_of(scenario, old):
            apply(day, as_played(event))
    except Impossible:  # an earlier release took history on trust, so that is played too
        old = old.model_copy(update={"now": None, "events": (), "underway": {}})
        day = blank_day(scenario, old, knows_its_routes=True)
    played = [*map(as_played, Playback(History(scenario, old, day.copy()), now).play())]
    orders = orders_in(old, played=True)
    return _DaySoFar(_replay_records(scenario, old, day, [*orders, *played], now), orders)


def _day_from_log(
    scenario: ScheduleScenario, old: SchedulePlan, log: Sequence[Record], now: float, events_are: EventsAre | None
) -> _DaySoFar:
    """Works the day out from a log.

    A dispatcher's own orders take the place of the plan's, and events that were only played give way to reported ones.
    """
    stored = records_of(scenario, old)
    reports = [each for each in stored if isinstance(each, Event) and not each.inferred]
    played = [each for each in stored if isinstance(each, Event) and each.inferred]
    logged = [each for each in log if isinstance(each, Event)]
    revision = revised(reports, logged, events_are, units_of(scenario))
    _require_known_ids(revision.events, scenario)

    records = effective_records([*revision.events, *(each for each in log if isinstance(each, Order))])
    if later := [each for each in records if isinstance(each, Event) and each.time > now and not each.inferred]:
        notice(f"notice: {len(later)} of the events are after `now`, and have not happened yet")
    teams = old.teams()
    events = [_with_its_team(each, teams) for each in records if isinstance(each, Event)]
    orders = [each for each in records if isinstance(each, Order)] or [
        each for each in stored if isinstance(each, Order)
    ]
    orders = [each for each in orders if each.time <= now]
    counted = {event.id for event in events}
    withdrawn = [*revision.withdrawn, *(each for each in reports if each.id and each.id not in counted)]

    def course(guesses: Sequence[Event]) -> _DaySoFar:
        morning = blank_day(scenario, old, knows_its_routes=True)
        day = _replay_records(scenario, old, morning, [*orders, *guesses, *events], now)
        return _DaySoFar(day, orders, [*{id(each): each for each in withdrawn}.values()])

    with suppress(Impossible):
        return course(_not_overtaken(played, revision.news, old))
    return course([])


def _require_known_ids(events: Sequence[Event], scenario: ScheduleScenario) -> None:
    """Refuses an `undo` of an unknown or ambiguous `id`. The dispatcher has checked the events that it heard."""
    units, named = units_of(scenario), dict[str, Event]()
    undone = {event.of for event in events if event.of}
    for event in (event for event in events if event.id in undone and event.heard is None):
        if (first := named.setdefault(str(event.id), event)).key != event.key:
            raise InputError(f"{event.describe(units)}: its `id` is also that of {first.describe(units)}")
    known = dict.fromkeys(event.id for event in events if event.id)
    for event in (each for each in events if each.of and each.of not in known and each.heard is None):
        raise InputError(f"{event.describe(units)}: {unknown('id', str(event.of), known)}")


def _with_its_team(event: Event, teams: dict[str, list[str]]) -> Event:
    """Gives an event that names no robots the old plan's team, in case no order names one."""
    names_no_team = event.event in ("started", "finished") and event.task and not event.crew
    return event.model_copy(update={"planned": tuple(teams.get(str(event.task), ()))}) if names_no_team else event


def _not_overtaken(played: Sequence[Event], news: Sequence[Event], old: SchedulePlan) -> list[Event]:
    """Returns the played events that no new report overtakes.

    A report overtakes an event about the same thing, and any later position of its robots.
    """
    started = {each.about for each in news if each.event == "started"}
    started |= {each.about for each in news if each.event == "finished" and each.task and each.time <= (old.now or 0)}
    ended = started | {each.about for each in news if each.event in ("finished", "abandoned") and each.task}
    teams, first_news = old.teams(), dict[str, float]()
    for event in (event for event in news if event.event != "cancelled"):
        for robot in event.team or teams.get(event.task_name or "", ()):
            first_news[robot] = min(first_news.get(robot, event.time), event.time)

    def is_overtaken(event: Event) -> bool:
        if event.event == "at":
            return first_news.get(str(event.robot), event.time) < event.time
        return event.about in (started if event.event == "started" else ended)

    return [event for event in played if not is_overtaken(event)]


def _replay_records(
    scenario: ScheduleScenario, old: SchedulePlan, day: DayState, records: Sequence[Record], now: float
) -> DayState:
    """Plays the records on `day` until `now`, and returns the state.

    A log that was kept by hand is refused if it cannot be true, whereas a dispatcher has already set such reports
    aside.
    """
    is_live = any(each.is_live if isinstance(each, Order) else each.heard is not None for each in records)
    ledger = Ledger(day, is_live)
    ledger.add(records)
    day = ledger.settled_at(now)
    for event, error in day.set_aside:
        if not is_live and (isinstance(error, Impossible) or not event.inferred):
            raise error
        if not event.inferred:
            notice(f"notice: an event does not count: {error}")
    _pass_unknown_places(day, old)
    Reports(day, is_live).catch_up(now)
    return day


def _pass_unknown_places(day: DayState, old: SchedulePlan) -> None:
    """Lets a robot whose last task has no known place any more arrive at its next task as planned."""
    for name, track in day.tracks.items():
        last = str(track.tasks[-1].cause.task) if track.tasks and track.robot else None
        if last not in day.gone or known_position(day.scenario, old, str(last)) or track.since > track.tasks[-1].until:
            continue
        visits = (each for each in old.routes.get(name, ()) if isinstance(each, Visit) and each.task in day.open)
        ahead = next(visits, None)
        if ahead and ahead.arrive is not None and not track.work:
            position = day.open[ahead.task].position or ahead.task
            apply(day, as_played(inferred(max(ahead.arrive, track.since), "at", robot=name, position=position)))
        else:
            notice(f"notice: it is not known where {last!r} was, so {name!r} is taken to have stayed where it was")
