"""One robot's orders, as its crew reads them."""

from collections.abc import Iterator
from typing import Any

from muster.problems.itinerary import describe_place
from muster.problems.reading.task_sheet import own_columns
from muster.problems.schedule.day.event_wording import in_words
from muster.problems.schedule.jobs import job_of
from muster.problems.schedule.visits import Entry, Rest, Visit
from muster.problems.units import Units
from muster.report.scene import clock_of, window_of, with_weekdays
from muster.service.bulletin import Bulletin, Moment
from muster.service.expected_routes import expected_route

MOST_STOPS = 50


def orders_of(bulletin: Bulletin, name: str) -> dict[str, Any]:
    moment = bulletin.moment
    route = moment.snapshot.routes.get(name, ())
    last = max([moment.snapshot.time, *(entry.start or 0.0 for entry in route)])
    units = with_weekdays(moment.day.units, last)
    entries = [*_going_on(moment, name), *expected_route(moment.day, moment.snapshot, name)]
    own = [event for event in [*bulletin.by_people] if (event.id or "").startswith(prefix_of(name))]
    return {
        "name": name,
        "time": moment.snapshot.time,
        "next": moment.answer["next"].get(name),
        "robot": moment.answer["robots"][name],
        "stops": [_stop(moment, name, entry, units) for entry in entries[:MOST_STOPS]],
        "last": {"id": own[-1].id, "words": in_words(own[-1], units)} if own and own[-1].event != "undo" else None,
        "clock": clock_of(units, last),
    }


def prefix_of(robot: str) -> str:
    """Returns the prefix of the ids of the events that this robot's crew sends."""
    return f"crew/{robot}/"


def _going_on(moment: Moment, name: str) -> Iterator[Entry]:
    track, now = moment.day.tracks[name], moment.snapshot.time
    if work := track.work:
        yield Visit(task=str(work.cause.task), start=work.start, finish=work.finish_by(now))


def _stop(moment: Moment, name: str, entry: Entry, units: Units) -> dict[str, Any]:
    day, (sort, subject) = moment.day, entry.key
    stop: dict[str, Any] = {"sort": sort, "name": subject, "start": entry.start, "finish": entry.finish}
    if isinstance(entry, Rest):
        return stop
    site = day.tasks[subject] if isinstance(entry, Visit) else day.stations[entry.key]
    point = day.atlas.site(site).point if day.scenario.coordinates == "latlon" else None
    stop |= {"place": describe_place(site.position), "latlon": point}
    if not isinstance(entry, Visit):
        return stop
    task, work = day.tasks[subject], day.work.get(subject)
    team = work.team if work else moment.snapshot.teams[subject]
    return {
        **stop,
        "is_under_way": work is not None,
        "team": team,
        "window": window_of(job_of(task, day.atlas, units), units),
        "takes": units.lasting(task.done_by(day.robots_of(team)).duration),
        "columns": own_columns(day.scenario, task),
    }
