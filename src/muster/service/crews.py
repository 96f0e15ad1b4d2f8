"""A crew's token reaches only that crew's work."""

from collections.abc import Mapping, Sequence
from typing import Any

from muster.service.bulletin import Moment
from muster.service.orders import prefix_of

TASK_EVENTS = ("started", "finished", "abandoned")
ROBOT_EVENTS = ("at", "out", "back")
FIELDS = {
    "event",
    "id",
    "of",
    "time",
    "note",
    "task",
    "robot",
    "robots",
    "until",
    "position",
    "charge",
    "break",
    "depot",
}


class Forbidden(Exception):
    """A request goes beyond what its token allows."""


def as_crew_events(moment: Moment, crew: str, events: Sequence[Any]) -> list[dict[str, Any]]:
    """Checks that a crew may send these events. Their ids get its prefix, so that it can undo nobody else's."""
    own = []
    for event in events:
        _require_its_own(moment, crew, event)
        ids = {key: str(event[key]) for key in ("id", "of") if event.get(key) is not None}
        own.append(event | {key: prefix_of(crew) + text.removeprefix(prefix_of(crew)) for key, text in ids.items()})
    return own


def _require_its_own(moment: Moment, crew: str, event: Any) -> None:
    if (
        not isinstance(event, dict)
        or event.get("event") not in (*TASK_EVENTS, *ROBOT_EVENTS, "undo")
        or event.keys() - FIELDS
    ):
        raise Forbidden(f"a crew may only send {', '.join((*TASK_EVENTS, *ROBOT_EVENTS))} and undo, of its own work")
    task, robots = event.get("task"), event.get("robots") or []
    team = _team_of(moment, task) if isinstance(task, str) else [] if task is not None else [crew]
    named = [*(robots if isinstance(robots, list) else [robots]), *filter(None, [event.get("robot")])]
    if crew not in team or not all(name in team for name in named):
        raise Forbidden(f"that is not the work of {crew!r}, or no longer")


def _team_of(moment: Moment, task: str) -> Sequence[str]:
    work = moment.day.work.get(task)
    return work.team if work else moment.snapshot.teams.get(task, ())


def crew_part_of(answer: Mapping[str, Any], crew: str) -> dict[str, Any]:
    """Returns the part of an answer that this crew may see."""
    own = {name: {crew: answer[name][crew]} for name in ("next", "robots")}
    return {**answer, **own, "changed": [], "unassigned": {}, "alerts": []}
