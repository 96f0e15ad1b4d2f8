"""The files that a plan can be written as."""

from dataclasses import replace
from pathlib import Path

from muster.files.errors import InputError
from muster.files.sheets import sheet_text
from muster.files.writing import json_text
from muster.problems.kinds import ProblemKind
from muster.problems.measured import units_of
from muster.problems.plan import Plan
from muster.problems.reading.plan_files import plan_text
from muster.problems.scenario import Scenario
from muster.report.geojson import geojson
from muster.report.itineraries import itinerary_sheet
from muster.report.summary import PlanSummary

PLANS = (".json", ".csv")
ITINERARIES = (".xlsx", ".geojson")
PICTURES = (".html", ".png", ".gif")


def require_writable(path: Path, kind: ProblemKind, scenario: Scenario, itineraries: tuple[str, ...]) -> None:
    suffix = path.suffix.lower()
    if suffix in itineraries and kind.programme is None:
        raise InputError(f"{path}: the {kind.name} world has no itineraries; they are for schedules and deliveries")
    if suffix == ".geojson" and getattr(scenario, "coordinates", None) != "latlon":
        raise InputError(f"{path}: GeoJSON is for a scenario with `coordinates: latlon`, which {scenario.name} is not")


def plan_file(kind: ProblemKind, scenario: Scenario, plan: Plan, suffix: str) -> str | bytes:
    if suffix.lower() in PLANS:
        return plan_text(plan, suffix, units_of(scenario))
    return render(kind, scenario, plan, suffix)


def render(kind: ProblemKind, scenario: Scenario, plan: Plan, suffix: str) -> str | bytes:
    """Returns the contents of a file for people, by its suffix. Each library is slow to load, so it loads on demand."""
    summary, suffix = PlanSummary.of(kind, scenario, plan), suffix.lower()
    if suffix == ".html":
        from muster.report.replay import replay

        return replay(summary, kind.timeline(scenario, plan))
    if suffix in PICTURES or summary.programme is None:
        from muster.report.pictures import Picture

        picture = Picture(summary, kind.timeline(scenario, plan))
        return picture.gif() if suffix == ".gif" else picture.png()
    if suffix == ".xlsx":
        from muster.report.workbook import workbook

        return workbook(replace(summary, plan=kind.timed(scenario, plan)), summary.programme)
    if suffix == ".geojson":
        return json_text(geojson(summary.programme, summary.units))
    sheet = itinerary_sheet(summary.programme.itineraries, summary.units)
    return sheet_text(sheet.header, sheet.as_text(summary.units))
