"""Reads signed amounts. Other tools write one for each stop: positive at a pickup, and negative at its drop-off."""

from collections.abc import Sequence
from typing import Any

from muster.files.errors import InputError
from muster.files.sheets import Row
from muster.problems.reading.short_forms import SKILL_SEPARATOR
from muster.progress import notice

MINUS = ("-", "\N{MINUS SIGN}")


def read_signed_amounts(tasks: Sequence[dict[str, Any]], rows: Sequence[Row]) -> None:
    """Removes negative amounts from the tasks.

    On a task that `delivers`, one has to match the pickup, and on any other it becomes a `delivery`.
    """
    pickups = {task.get("name"): _by_kind(task.get("pickup")) for task in tasks}
    unpaired = []
    for task, row in zip(tasks, rows):
        for field in ("pickup", "delivery") if task.get("delivers") else ("pickup",):
            dropped = _take_negative(task, field)
            if dropped and task.get("delivers"):
                _require_the_same(dropped, pickups.get(task["delivers"]), task["delivers"], row)
            elif dropped and task.get("delivery"):
                raise InputError(f"{row.place}: found both a negative `pickup` and a `delivery`; keep one")
            elif dropped:
                task["delivery"] = dropped.get("", dropped)
                unpaired.append(row.place)
    if unpaired:
        advice = "if its goods come from a pickup, name that under `delivers`"
        notice(f"{unpaired[0]}: a negative `pickup` is read as a `delivery` from the start or a depot; {advice}")


def _by_kind(amount: Any) -> dict[str, str]:
    """Splits an amount by kind of goods. A plain amount has the empty name as its kind."""
    if isinstance(amount, str) and "=" in amount:
        amount = dict(part.partition("=")[::2] for part in SKILL_SEPARATOR.split(amount) if part.strip())
    parts = amount.items() if isinstance(amount, dict) else [] if amount is None else [("", amount)]
    return {str(kind).strip().casefold(): str(value).strip() for kind, value in parts}


def _take_negative(task: dict[str, Any], field: str) -> dict[str, str]:
    """Removes the negative parts from a task's field, and returns them without their signs."""
    parts = _by_kind(task.get(field))
    dropped = {kind: text[1:].strip() for kind, text in parts.items() if text.startswith(MINUS)}
    if dropped:
        task[field] = {kind: text for kind, text in parts.items() if kind not in dropped} or None
    return dropped


def _require_the_same(dropped: dict[str, str], picked: dict[str, str] | None, pickup: str, row: Row) -> None:
    def value(text: str) -> object:
        try:
            return float(text)
        except ValueError:
            return text.replace(" ", "")

    if picked is None:
        return
    for kind in dropped | picked:
        text, whole = dropped.get(kind, "0"), picked.get(kind, "0")
        if value(text) != value(whole):
            advice = "a drop-off leaves all that its pickup took, so give each part a pickup of its own"
            amount = f"{text} of {kind}" if kind else text
            raise InputError(f"{row.place}: it drops {amount}, but {pickup!r} picks up {whole}; {advice}")
