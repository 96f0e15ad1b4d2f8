"""Sums up a simulated day in a few key facts."""

from statistics import median

from muster.files.errors import first_few
from muster.problems.units import rounded
from muster.simulation.rehearsal import Rehearsal


def facts_of(day: Rehearsal) -> dict[str, str]:
    units, metrics = day._units, day.metrics
    in_all, at_most = (units.lasting(metrics[name]) for name in ("lateness", "max_lateness"))
    reserves = f"{first_few([*day.in_reserve])} drew on the reserve" if day.in_reserve else "nobody drew on the reserve"
    charges = f"{len(day.gains):,}, of {median(day.gains or [0]):.0%} in the median; {reserves}"
    facts = {
        "Done": f"{_count(len(day.done), 'task')}, and {len(day.unassigned):,} left out",
        "Late": f"{_count(len(day.late), 'task')}, by {in_all} in all and {at_most} at most" if day.late else "none",
        "False": _count(len(day.false), "statement") if day.false else "nothing",
        "Stuck": f"{len(day.stuck):,}" if day.stuck else "nothing",
        "Travel": units.length(metrics["travel_dist"]),
        "Traffic": f"robots waited for {metrics['held_up']:.0%} of their busy time" if "held_up" in metrics else "",
        "Charges": charges if day.gains or day.in_reserve else "",
        "Finish": (units.at if units.has_clock else units.lasting)(metrics["makespan"]),
        "Overtime": units.lasting(metrics["overtime"]) if metrics["overtime"] else "",
        "Cost": rounded(metrics["cost"], ","),
        "Lines": f"{day.lines:,}, answered in {1000 * day.answer_seconds:.0f} ms in the median; "
        + _count(day.restarts, "restart"),
    }
    return {name: text for name, text in facts.items() if text}


def _count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"
