"""What each event does to a day's state. Nothing here looks at orders, so a plan's events alone give its history.

Begin with `apply` below, which picks the function for an event. `work.py` starts and ends tasks, `pauses.py` has breaks
and calls at stations, `readings.py` has `at`, and `outages.py` has `out` and `back`. `additions_and_edits.py` adds,
edits and cancels, and `goods.py` moves goods between robots.
"""

from collections.abc import Callable

from muster.problems.schedule.day.effects import additions_and_edits, outages, pauses, readings, work
from muster.problems.schedule.day.events import Event
from muster.problems.schedule.day.state import DayState

Effect = Callable[[DayState, Event], bool]  # an effect returns whether the event was news

EFFECTS: dict[str, Effect] = {
    "added": additions_and_edits.add,
    "edited": additions_and_edits.edit,
    "cancelled": additions_and_edits.cancel,
    "started": work.start,
    "finished": work.finish,
    "abandoned": work.abandon,
    "at": readings.read,
    "out": outages.take_out,
    "back": outages.bring_back,
}


def apply(day: DayState, event: Event) -> bool:
    """Applies an event, and returns whether it was news. An event that raises `InputError` has changed nothing."""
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
