"""Expands the shifts that are written once for several `days`."""

import re
from datetime import timedelta
from typing import Any

from muster.files.documents import Document
from muster.files.errors import brief
from muster.problems.reading.written_values import blaming, entries_of
from muster.problems.schedule.rules.rota import MAX_SHIFTS
from muster.problems.units import DAY, Units

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
TIMES = ("available_from", "available_until", "release", "latest_start")


def repeat_shifts(document: Document, units: Units) -> None:
    """Repeats each shift on its `days`, with those of the robot's own breaks that fall in it.

    Times must already be numbers.
    """
    for number, robot in entries_of(document.data, "robots"):
        shifts = []
        for index, shift in entries_of(robot, "shifts"):
            with blaming(document, ("robots", number, "shifts", index, "days")):
                shifts += [shift] if shift.get("days") is None else _repeated(robot, shift, units)
        if shifts and len(entries_of(robot, "shifts")) == len(robot["shifts"]):
            robot["shifts"] = shifts


def _repeated(robot: dict[str, Any], shift: dict[str, Any], units: Units) -> list[dict[str, Any]]:
    days = _days(shift.pop("days"), units)
    begins, ends = (float(shift.get(name) or 0) for name in ("available_from", "available_until"))
    own = [pause for _, pause in entries_of(robot, "breaks") if begins <= float(pause.get("latest_start", -1)) <= ends]
    robot["breaks"] = [pause for pause in robot.get("breaks") or () if pause not in own]
    breaks = [*(pause for _, pause in entries_of(shift, "breaks")), *own]
    first = {"available_from": begins} | shift
    return [
        _later(first, day, units) | {"breaks": [_later({"release": begins} | each, day, units) for each in breaks]}
        for day in days
    ]


def _later(entry: dict[str, Any], days: int, units: Units) -> dict[str, Any]:
    """Moves the times of a shift or a break by some days, to the same times on the clock."""

    def moved(time: float) -> float:
        before = timedelta(seconds=time * float(units.seconds))
        change = units.clock_shift(before + timedelta(days=days)) - units.clock_shift(before)
        return time + (days * DAY - change.total_seconds()) / float(units.seconds)

    return entry | {name: moved(float(entry[name])) for name in TIMES if entry.get(name) is not None}


def _days(given: Any, units: Units) -> list[int]:
    """Returns day numbers, counted from 0. It reads a count, or weekdays of the week that begins on the `date`."""
    if not units.time:
        raise ValueError("a day has no length here; write the shift in clock times, or state `time_unit`")
    text = " ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    if text.isdecimal() and not isinstance(given, list | tuple) and 1 <= int(text) <= MAX_SHIFTS:
        return list(range(int(text)))
    weekdays: set[int] = set()
    for first, last in re.findall(r"([^\s,;-]+)(?:\s*-\s*([^\s,;-]+))?", text.casefold()) or [("", "")]:
        begins, ends = _weekday(first, given), _weekday(last or first, given)
        weekdays.update((begins + step) % 7 for step in range((ends - begins) % 7 + 1))
    if units.midnight is None:
        raise ValueError(f"found {brief(given)}, but the scenario has no `date`; state it, or give a number of days")
    return [day for day in range(7) if (units.midnight.weekday() + day) % 7 in weekdays]


def _weekday(word: str, given: Any) -> int:
    found = [number for number, name in enumerate(WEEKDAYS) if len(word) > 1 and name.startswith(word)]
    if not found:
        raise ValueError(f"found {brief(given)}; expected 1 to {MAX_SHIFTS} days, or weekdays as in mon-fri")
    return found[0]
