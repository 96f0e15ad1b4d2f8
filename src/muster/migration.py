"""Lets files in older formats open with their original meaning."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from muster.files.output_folder import LEDGER
from muster.files.quantities import clock_time_in
from muster.progress import notice

SET_ASIDE = "earlier-reports"


def _in_format_1(settings: Mapping[str, Any]) -> bool:
    """Returns whether a config is in format 1. The settings are not validated yet, so a flag's value is still text."""
    try:
        return float(settings.get("format", 0)) == 1
    except (TypeError, ValueError):
        return False  # Validation reports the bad value later.


def presets_added_since(settings: Mapping[str, Any]) -> set[str]:
    """Returns the groups of presets that are newer than a config's format, and that it therefore does not take."""
    return {"delivery"} if _in_format_1(settings) else set()


def with_default_gat_head(config: Any) -> Any:
    """Gives a `gat` config of format 1 the flat head. That format has no other head, and so does not name it."""
    if not (isinstance(config, dict) and _in_format_1(config) and config.get("policy") == "gat"):
        return config
    network = config.get("network", {})
    return config | {"network": {"head": "flat"} | network} if isinstance(network, dict) else config


def settings_of_study(root: Path) -> dict[str, Any]:
    """Returns the config format that an existing study was begun in, so that it continues with the same presets."""
    job = next(root.glob("cells/*/seed-*/job.json"), None)
    try:
        return {"format": json.loads(job.read_bytes())["config"]["format"]} if job else {}
    except (ValueError, KeyError, TypeError):
        return {}  # Reading the job reports the damage later.


def with_original_held_out(config: dict[str, Any], begun: Mapping[str, Any]) -> dict[str, Any]:
    """Clears `validation.held_out` if the run was `begun` without it, so that the run keeps training on all files."""
    if begun["validation"]["held_out"] is not None:
        return config
    return config | {"validation": config["validation"] | {"held_out": None}}


def set_unlisted_reports_aside(root: Path, names: Iterable[str]) -> None:
    """Moves the reports of a study of format 1 into a folder of their own, instead of overwriting them.

    Such a study has no ledger of its output files, so nobody can tell whether its reports have been edited.
    """
    if (root / LEDGER).exists() or settings_of_study(root).get("format") != 1:
        return
    found = [name for name in names if (root / name).is_file() and not (root / SET_ASIDE / name).exists()]
    for name in found:
        (root / SET_ASIDE / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).rename(root / SET_ASIDE / name)
    if found:
        notice(f"{root}: its reports are made anew, and those so far are kept in {root / SET_ASIDE}")


def uses_one_utc_offset(times: Iterable[str]) -> bool:
    """Returns whether a plan's sheet shows all times at the UTC offset of its first midnight, even if clocks change.

    A sheet that follows the change of the clocks states the offset of each time.
    """

    def has_an_offset(text: str) -> bool:
        try:
            return isinstance(given := clock_time_in(text), datetime) and given.tzinfo is not None
        except ValueError:
            return False

    return not any(map(has_an_offset, times))


def events_from_routes(plan: Mapping[str, Any], durations: Mapping[str, float]) -> list[dict[str, Any]]:
    """Infers the events of a stored replan that has no `events`.

    Such a plan has its history only in its routes, and each robot's last position under `underway`.
    """
    now, events, teams = plan["now"], [], dict[tuple[str, float], list[str]]()
    finishes = {}
    for robot, route in plan["routes"].items():
        for entry in (entry for entry in route if entry["start"] is not None and entry["start"] < now):
            if "break" in entry:
                events.append({"time": entry["start"], "event": "started", "robot": robot, "break": entry["break"]})
            elif entry["task"] in durations:
                teams.setdefault((entry["task"], entry["start"]), []).append(robot)
                finishes[entry["task"]] = entry["finish"]
    for (task, start), team in teams.items():
        events.append({"time": start, "event": "started", "task": task, "robots": team})
        finish = start + durations[task] if finishes[task] is None else max(finishes[task], start)
        if finish <= now:
            events.append({"time": finish, "event": "finished", "task": task})
    for robot, was in plan.get("underway", {}).items():
        fields = {name: was[name] for name in ("position", "travelled", "used")}
        events.append({"time": was["since"], "event": "at", "robot": robot, **fields})
    return [event | {"inferred": True} for event in events]


def note_in_format_2(note: Mapping[str, Any]) -> dict[str, Any]:
    """Converts a dispatcher's note from format 1 to format 2.

    Format 1 has only the last orders. In place of the earlier ones, it says where each robot was estimated to be.
    """
    now, records = note["time"], [*note["breaks"]]
    for event in (each for each in note["breaks"] if "break" not in each and each.get("until", now) < now):
        ended = {name: value for name, value in event.items() if name != "until"}
        records.append(ended | {"time": event["until"], "event": "finished"})
    for robot, was in note["whereabouts"].items():
        (label, point), cargo = was["place"], was.get("cargo", {})
        seen = {"time": now, "event": "at", "robot": robot, "travelled": was["travelled"], "stock": cargo.get("stock")}
        records.append(seen | {"time": was["since"], "position": label if point is None else point})
        if "charge" in was:
            records.append(
                {"time": max(was["since"], was["gauged_at"]), "event": "at", "robot": robot, "charge": was["charge"]}
            )
    records = [record | {"inferred": True, "played": True} for record in records]
    records += [{"time": was["since"], "robot": robot, "next": None} for robot, was in note["whereabouts"].items()]
    records += [{"time": now, "robot": robot, "route": route} for robot, route in note["orders"].items() if route]
    kept = {name: note[name] for name in ("events", "time", "routes", "told", "memory")}
    return kept | {"date": None, "records": records, "size of orders": 0}
