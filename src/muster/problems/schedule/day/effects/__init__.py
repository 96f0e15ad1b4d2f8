"""What each event does to a day. Nothing here looks at orders, so a plan's events alone give its history."""

from collections.abc import Callable

from muster.problems.schedule.day.effects import catalogue, pauses, readings, service, work
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState

Effect = Callable[[DayState, Event], bool]  # says whether the event was news

EFFECTS: dict[str, Effect] = {
    "added": catalogue.add,
    "edited": catalogue.edit,
    "cancelled": catalogue.cancel,
    "started": work.start,
    "finished": work.finish,
    "abandoned": work.abandon,
    "at": readings.read,
    "out": service.take_out,
    "back": service.bring_back,
}


def apply(day: DayState, event: Event) -> bool:
    """Says whether it was news. An event that raises `InputError` has changed nothing."""
    for name in event.crew if event.event != "finished" else ():
        if name in day.tracks:
            day.change_shifts(day.tracks[name], event.time)
    effect = EFFECTS[event.event]
    if event.subject:
        effect = pauses.take_a_break if event.break_ else pauses.make_a_call
    is_news = effect(day, event)
    if is_news:
        day.events.append(event)
    return is_news
