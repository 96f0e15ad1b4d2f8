"""Compares a log with the old plan's copy of it, to tell whether it corrects that copy or continues it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from muster.files.errors import InputError
from muster.problems.schedule.day.events import Event
from muster.problems.units import Units

EventsAre = Literal["all", "new"]


class Revision(NamedTuple):
    events: list[Event]  # the events of the plan and the log that count, each once
    news: list[Event]  # the events of the log that the plan lacks
    withdrawn: list[Event]  # the events of the plan that the log no longer has


def revised(stored: Sequence[Event], log: Sequence[Event], events_are: EventsAre | None, units: Units) -> Revision:
    """Merges a log with the reports that the old plan has `stored`. Where both have one, the log's version counts."""
    copies: dict[object, list[Event]] = {}
    for event in stored:
        copies.setdefault(_matching_key(event), []).append(event)
    events, news, matched = [], [], set[int]()
    for event in log:
        twins = [each for each in copies.get(_matching_key(event), ()) if _may_be_one_team(each, event)]
        matched.update(map(id, twins))
        news += [] if twins else [event]
        events.append(event.model_copy(update={"planned": twins[0].crew}) if twins and not event.team else event)
    missing = [event for event in stored if id(event) not in matched]
    if missing and (events_are or _tell_apart(missing, news, log, units)) == "all":
        return Revision(events, news, missing)
    return Revision([*missing, *events], news, [])


def _matching_key(event: Event) -> object:
    """Returns a key that is equal for an event and its stored copy.

    It leaves out what Muster fills in: the team of a task, the end of a call, and the goods that a cancellation leaves.
    """
    until, goods = None if event.subject else event.until, event.goods if event.event == "at" else None
    return (
        event.time,
        event.event,
        event.about,
        str((until, goods, event.position, event.charge, event.stock, event.changes, event.entry_as_text)),
    )


def _may_be_one_team(one: Event, other: Event) -> bool:
    return not (one.team and other.team) or set(one.team) == set(other.team)


def _tell_apart(missing: Sequence[Event], news: Sequence[Event], log: Sequence[Event], units: Units) -> EventsAre:
    """A log that shares events with the plan and goes as far back corrects it. One that shares none continues it."""
    is_shared, begins = len(news) < len(log), min((event.time for event in log), default=0.0)
    unexplained = [event for event in missing if not any(_may_correct(each, event) for each in news)]
    if is_shared and all(event.time >= begins for event in unexplained):
        return "all"
    finished = {event.task for event in news if event.event == "finished" and event.task}
    finished_twice = [event for event in missing if event.event == "finished" and event.task in finished]
    if not is_shared and unexplained and not finished_twice:
        return "new"
    doubtful = (finished_twice or unexplained or missing)[0].describe(units)
    raise InputError(
        f"the plan to start from has an event that this log lacks: {doubtful}. Is the log corrected, or continued? "
        "Give `--events-are all` if it is the whole day's, so that the events it lacks are withdrawn, "
        "or `--events-are new` to keep them"
    )


def _may_correct(new: Event, old: Event) -> bool:
    """Whether the two differ as they would by one typo. A reading or an `until` may well be sent anew."""
    if new.time == old.time:
        return new.event == old.event or (new.about == old.about and {new.event, old.event} != {"started", "finished"})
    is_the_same = (new.event, new.about, new.until) == (old.event, old.about, old.until)
    return is_the_same and new.event in ("started", "finished") and new.task is not None
