"""Turns the several ways to say what to evaluate on (a world, a family, files or a config) into one `Testbed`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from muster.evaluation.evaluate import Protocol, Testbed
from muster.files.errors import InputError
from muster.problems.reading.loading import Scenarios, files_of, load_scenarios
from muster.runs.config import Config, ConfigLike, flatten, given_settings, stated_in
from muster.training.presets import with_presets
from muster.training.worlds import require_world

FOR_SCENARIOS = ("world", "family", "env")  # the config fields that choose scenarios; all others go to the methods


class Setup(NamedTuple):
    testbed: Testbed
    config: Config
    stated: dict[str, Any]  # the settings that the user gave, in the config or as flags
    for_methods: list[str]  # the names of the methods' settings that were given as flags
    files: list[Path]  # the config and scenario files that were read


def set_up(config: ConfigLike, settings: Mapping[str, Any], scenarios: Scenarios | None, protocol: Protocol) -> Setup:
    sections = {name: name.split(".")[0] for name, value in flatten(settings).items() if value is not None}
    if scenarios is not None and {"family", "env"} & set(sections.values()):
        raise InputError("give either scenarios or a family with its settings, not both")
    given = given_settings(config, settings)
    scenarios = given.data.get("scenarios") if scenarios is None else scenarios
    loaded = None if scenarios is None else load_scenarios(scenarios)
    if loaded:
        require_world(loaded, given.data.setdefault("world", loaded[0].world))
    if "world" not in given.data:
        raise InputError("say what to evaluate on: give --world, --scenarios or --config")
    resolved, for_methods = (
        with_presets(given, loaded),
        [name for name in sections if sections[name] not in FOR_SCENARIOS],
    )
    files = [*given.files, *files_of(*loaded or ())]
    return Setup(Testbed.of(resolved, loaded, protocol), resolved, stated_in(resolved, given), for_methods, files)
