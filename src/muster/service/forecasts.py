"""A preview, as data and in words."""

from collections.abc import Iterator
from typing import Any

from muster.dispatch.served import Preview
from muster.problems.schedule.differences import in_words
from muster.problems.units import Units, rounded
from muster.service.bulletin import Moment
from muster.service.calls import CallList


def forecast_of(preview: Preview, before: Moment, book: CallList, tolerance: float) -> dict[str, Any]:
    owed = {call.task for call in book.calls(before.day, before.snapshot.as_a_plan().starts(), tolerance)}
    calls = book.calls(preview.day, preview.snapshot.as_a_plan().starts(), tolerance)
    new_calls = [call.task for call in calls if call.task not in owed]
    refusals = (f"This would not count: {each['reason']}" for each in preview.rejected)
    sides = (side for change in preview.changes for side in (change.was, change.is_) if side)
    return preview.snapshot.as_an_answer() | {
        "changed": [change.model_dump(mode="json") for change in preview.changes],
        "whom": sorted({robot for side in sides for robot in side.robots}),
        "calls": new_calls,
        "cost_difference": preview.differences.get("cost"),
        "differences": preview.differences,
        "summary": [*refusals, *_changes(preview, before), *_costs(preview, len(new_calls))],
        **({"rejected": preview.rejected} if preview.rejected else {}),
    }


def _changes(preview: Preview, before: Moment) -> Iterator[str]:
    """Yields each change in words. What becomes of a new task comes first."""
    day, reasons = preview.day, preview.snapshot.unassigned
    changed = {change.task for change in preview.changes}
    for name in (name for name in reasons if name not in before.snapshot.unassigned and name not in changed):
        yield f"{name} would be left out: {reasons[name]}"
    for change in sorted(preview.changes, key=lambda change: change.task in before.day.tasks):
        if change.task not in day.open:
            yield f"{change.task}: cancelled"
        else:
            why = f"; {reasons[change.task]}" if change.task in reasons else ""
            words = in_words(change, day.units)
            yield f"{change.task}: {words.replace('new:', 'now', 1) if change.task in before.day.tasks else words}{why}"


def _costs(preview: Preview, calls: int) -> Iterator[str]:
    units: Units = preview.day.units
    measures = {"travel_dist": ("travel", units.length), "lateness": ("lateness", units.lasting)}
    measures |= {"overtime": ("overtime", units.lasting), "cost": ("cost", lambda cost: rounded(cost, ","))}
    parts = [
        f"{shown(abs(value))} {'more' if value > 0 else 'less'} {noun}"
        for name, (noun, shown) in measures.items()
        if abs(value := preview.differences.get(name, 0.0)) > 1e-3
    ]
    parts += [f"{calls} more {'customers' if calls > 1 else 'customer'} to ring"] if calls else []
    yield (
        f"In all: {', '.join(parts)}."
        if parts
        else "It would cost nothing."
        if preview.differences
        else "Its cost is not known."
    )
