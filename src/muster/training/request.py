"""Turns the arguments of `train` and `league` into the config of a new run, or of one to resume."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from muster.files.errors import InputError
from muster.files.references import is_given
from muster.problems.scenario import Scenario
from muster.runs.code_permission import CodePermission
from muster.runs.config import BUDGETS, PATH_SETTINGS, TRAINERS, Config, ConfigLike, flatten, given_settings, resolve
from muster.runs.folder import Run
from muster.runs.shipped import shipped, shipped_names
from muster.training.presets import scenarios_named_in, trains_on_days, with_presets
from muster.training.ranks import Ranks
from muster.training.user_settings import with_own_settings
from muster.training.warm_start import inherited_settings
from muster.worlds.registry import parent_of

MAY_CHANGE_ON_RESUME = ("threads", "device", *BUDGETS)


@dataclass(frozen=True)
class Arguments:
    """The arguments of `train` and `league`."""

    config: ConfigLike
    output: str | Path | None
    resume: str | Path | Run | None
    force: bool
    allow_code: bool
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class RunRequest:
    """A run that is ready to be trained: its folder, its complete config, and whether it is resumed."""

    run: Run
    config: Config
    resuming: bool
    force: bool
    allow_code: bool = False
    files: Sequence[Path] = ()  # the files that the config was read from
    scenarios: Sequence[Scenario] | None = None  # the config's scenarios, if they have been read already


def open_run(
    arguments: Arguments, ranks: Ranks, defaults: Mapping[str, Any] = {}, family: str | None = None
) -> RunRequest:
    """Returns the request for a new or a resumed run.

    A new run takes the `defaults`, and also the `family` unless it has scenarios.
    """
    given, output, resume = given_settings(arguments.config, arguments.settings), arguments.output, arguments.resume
    if resume is None:
        if output is None:
            raise InputError("give --output for a new run, or --resume for an old one")
        if family and "scenarios" not in given.data:
            defaults = {"family": family, **defaults}
        scenarios = scenarios_named_in(given.data)
        given.data = settings_of_a_new_run({**defaults, **given.data}, scenarios, arguments.allow_code)
        return RunRequest(
            Run(Path(output)),
            with_own_settings(with_presets(given, scenarios).holding_out()),
            False,
            arguments.force,
            arguments.allow_code,
            given.files,
            scenarios,
        )
    run = resume if isinstance(resume, Run) else Run(Path(resume))
    if output is not None and Path(output).resolve() != run.path.resolve():
        raise InputError(f"a resumed run stays in its folder {run.path}; leave out --output")
    saved = Config.model_validate_json(ranks.from_first(lambda: run.config.model_dump_json().encode()))
    CodePermission(given.data.get("policy"), arguments.allow_code).network_for(saved.policy, run.path)
    if saved.trainer not in (*TRAINERS, given.data.get("trainer")) and not (
        arguments.allow_code or is_given(saved.trainer)
    ):
        raise InputError(
            f"{run.path} has a trainer of your own, and resuming would run {saved.trainer}. "
            "If you trust that code, name it again with --trainer, or pass --allow-code"
        )
    resolved = resolve(given_settings(saved.model_dump(), given.data))
    resolved = with_own_settings(resolved)
    require_same(saved, resolved, run.path)
    return RunRequest(run, resolved, True, arguments.force, arguments.allow_code)


def settings_of_a_new_run(
    given: dict[str, Any], scenarios: Sequence[Scenario] | None, allow_code: bool
) -> dict[str, Any]:
    """Finds the checkpoint that the run starts from, and adds the settings that the run inherits from it."""
    settings = _with_absolute_paths(given, scenarios)
    return inherited_settings(settings, allow_code) | settings if "init_from" in settings else settings


def _with_absolute_paths(settings: dict[str, Any], scenarios: Sequence[Scenario] | None) -> dict[str, Any]:
    """Makes the paths among the settings absolute, so that a run can be resumed from any working folder."""
    paths = {name: Path(str(settings[name])) for name in settings.keys() & PATH_SETTINGS}
    if "world" in settings and settings.get("init_from") in shipped_names(world := parent_of(settings["world"])):
        paths["init_from"] = shipped(world, settings["init_from"], trains_on_days(settings, scenarios))
    return settings | {name: str(path.absolute()) for name, path in paths.items() if path.exists()}


def require_same(saved: Config, wanted: Config, where: Path) -> None:
    """Refuses to resume a run with other settings, except for the budget, the threads and the device."""
    if (saved.policy, saved.trainer) == (wanted.policy, wanted.trainer):
        saved = with_own_settings(saved)  # A file holds these settings as text, so they are validated first.
    old, new = flatten(saved.model_dump()), flatten(wanted.model_dump())
    for name in (old | new).keys() - MAY_CHANGE_ON_RESUME:
        if old.get(name) != new.get(name):
            raise InputError(
                f"{where} was trained with {name} {old.get(name)!r}, not {new.get(name)!r}; only "
                "the budget, threads and device may change on resuming. To build on it, start a run with --init-from"
            )
