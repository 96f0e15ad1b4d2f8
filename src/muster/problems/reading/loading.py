"""Loads scenarios from files, folders and dicts, and saves them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from muster.files.documents import SUFFIXES, Document, read_document
from muster.files.errors import InputError, unknown
from muster.files.output_folder import OutputFolder
from muster.files.schema import validate
from muster.files.writing import json_text
from muster.problems.kinds import KINDS
from muster.problems.measured import Measured
from muster.problems.reading.conversion import convert_to_numbers
from muster.problems.reading.foreign import HETEROMRTA_FILE, from_heteromrta, is_heteromrta
from muster.problems.reading.layouts import convert_layout, inline_layout
from muster.problems.reading.past_days import logs_in, with_its_log
from muster.problems.reading.scenario_sheets import inline_sheets
from muster.problems.reading.times import TimeReader
from muster.problems.scenario import Origin, Scenario, ValidationContext
from muster.problems.units import BARE

ScenarioLike = str | Path | Scenario | dict[str, Any]
Scenarios = ScenarioLike | Iterable[ScenarioLike]


def load_scenario(scenario: ScenarioLike) -> Scenario:
    """Reads and validates a scenario from a YAML or JSON file, or from the same data as a dict.

    It reads the sheets that the scenario names, and turns clock times and units into numbers. A `Scenario` is returned
    as it is. Bad input raises `InputError`.
    """
    return read_scenario(scenario, under_way=False)


def read_scenario(scenario: ScenarioLike, under_way: bool) -> Scenario:
    """Loads a scenario. On a day that is `under_way`, the robots that are left need not be able to do every task."""
    if isinstance(scenario, Scenario):
        return scenario
    if isinstance(scenario, dict):
        document, folder = Document(dict(scenario), "scenario"), Path()
    else:
        path = Path(scenario)
        document, folder = read_document(path), path.parent
        if is_heteromrta(document):
            document = from_heteromrta(document, path)
        if document.data.get("name") is None:
            document.data["name"] = path.stem
    world = document.data.get("world")
    if not isinstance(world, str) or world not in KINDS:
        problem = unknown("world", str(world), KINDS) if world else f"`world` is required: {', '.join(KINDS)}"
        raise InputError(f"{document.place(('world',))}: {problem}")
    scenario_type = KINDS[world].scenario_type
    inline_sheets(document, folder, scenario_type)
    has_a_layout = "layout" in scenario_type.model_fields and document.data.get("layout") is not None
    is_in_metres = has_a_layout and inline_layout(document, folder)
    times = convert_to_numbers(document, scenario_type) if issubclass(scenario_type, Measured) else TimeReader(BARE)
    if has_a_layout:
        convert_layout(document, times.units, is_in_metres)
    loaded = validate(scenario_type, document, ValidationContext(times.units, under_way))
    loaded._origin = Origin(
        tuple(path.absolute() for path in document.files), times.takes_bare_times, document.task_sheet
    )
    return loaded


def load_scenarios(given: Scenarios) -> list[Scenario]:
    """Loads one scenario, several, or all those in a folder. They must share a world and differ in name."""
    if isinstance(given, str | Path) and Path(given).is_dir():
        sources: list[ScenarioLike] = [*_scenario_files(Path(given))]
    else:
        sources = [given] if isinstance(given, str | Path | Scenario | dict) else list(given)
    if not sources:
        raise InputError(f"{given}: found no scenario files ({', '.join(SUFFIXES)})")
    scenarios = [load_scenario(source) for source in sources]
    if isinstance(given, str | Path) and Path(given).is_dir():
        scenarios = _with_their_logs(scenarios, [Path(str(source)) for source in sources], Path(given))
    seen: dict[str, object] = {}
    for source, scenario in zip(sources, scenarios):
        origin = source if isinstance(source, str | Path) else f"scenario {len(seen) + 1}"
        if scenario.world != scenarios[0].world:
            raise InputError(f"{origin}: its world is {scenario.world}, but the first one's is {scenarios[0].world}")
        if (len(scenario.fleets) == 2) != (len(scenarios[0].fleets) == 2):
            raise InputError(f"{origin}: scenarios with one fleet and with two cannot be mixed; play them apart")
        if scenario.name in seen:
            raise InputError(f"{origin}: duplicate scenario name {scenario.name!r}, also in {seen[scenario.name]}")
        seen[scenario.name] = origin
    return scenarios


def _scenario_files(folder: Path) -> list[Path]:
    def natural(path: Path) -> list[Any]:
        return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))]

    files = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] != "."]
    days = [day for day in folder.iterdir() if day.is_dir() and day.name[0] != "." and logs_in(day)]
    files += [path for day in days for path in day.iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] != "."]
    return sorted({*files, *folder.rglob(HETEROMRTA_FILE)}, key=natural)


def _with_their_logs(scenarios: list[Scenario], paths: list[Path], root: Path) -> list[Scenario]:
    """Merges each scenario with its log, which has the same stem or shares a folder with it alone."""
    if scenarios[0].world != "schedule":
        return scenarios
    logs = {folder: logs_in(folder) for folder in {path.parent for path in paths}}
    days = []
    for scenario, path in zip(scenarios, paths):
        is_alone = sum(other.parent == path.parent for other in paths) == 1 and len(logs[path.parent]) == 1
        log = logs[path.parent].popitem()[1] if is_alone else logs[path.parent].pop(path.stem, None)
        if log and is_alone and path.parent != root:
            scenario = scenario.model_copy(update={"name": path.parent.name})
        days.append(with_its_log(scenario, log) if log else scenario)
    if strays := [log for left in logs.values() for log in left.values()]:
        raise InputError(
            f"{strays[0]}: this log has no scenario; call the two alike, as in monday.yaml and monday.jsonl"
        )
    return days


def save_scenarios(scenarios: list[Scenario], path: Path) -> None:
    folder = OutputFolder(path)
    folder.claim((f"{scenario.name}.json" for scenario in scenarios), inputs=())
    for scenario in scenarios:
        folder.write(f"{scenario.name}.json", json_text(scenario.model_dump(mode="json", exclude_none=True)))


def files_of(*inputs: object) -> list[Path]:
    """Returns the files that these arguments name, or that these scenarios were read from."""
    named = [Path(given) for given in inputs if isinstance(given, str | Path)]
    return named + [path for given in inputs if isinstance(given, Scenario) for path in given._origin.files]
