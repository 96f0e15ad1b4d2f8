"""Puts events into words for people."""

from muster.problems.itinerary import describe_place
from muster.problems.schedule.day.events import Event
from muster.problems.units import Units


def in_words(event: Event, units: Units) -> str:
    """Describes an event, without its time."""
    who = ", ".join(event.crew)
    until = "" if event.until is None else f" until {units.at(event.until)}"
    subject = event.task_name or (f"{event.equipment[0]} {event.equipment[1]}" if event.equipment else event.robot_name)
    if event.subject:
        subject = {"break": "{}", "charge": "charging at {}", "depot": "loading at {}"}[event.subject[0]]
        subject = subject.format(event.subject[1])
    edits = (name.replace("_", " ") + " cleared" * (value is None) for name, value in (event.changes or {}).items())
    words = {
        "started": f"{who} started {subject}" + (until and f", to last{until}"),
        "finished": f"{who} finished {subject}",
        "abandoned": f"{subject} was broken off, or nobody was home" + (until and f"; it has to wait{until}"),
        "cancelled": f"{subject} was cancelled",
        "added": f"{subject} was added",
        "edited": f"{subject} was edited: {', '.join(edits)}",
        "out": f"{subject} is out{until}",
        "back": f"{subject} is back",
        "at": f"{subject} reported" + (f" from {describe_place(event.position)}" if event.position else ""),
        "undo": "An event was undone",
        "clock": "The clock was corrected",
    }[event.event].strip()
    return f"{words} ({event.note})" if event.note else words


def is_a_surprise(event: Event) -> bool:
    """Whether a reported event is more than routine, as an overrun, an outage or a new task is."""
    is_an_overrun = event.event == "started" and event.task is not None and event.until is not None
    return not event.inferred and (is_an_overrun or event.event not in ("started", "finished", "at", "undo", "clock"))
