"""A study's file, and the cells that it stands for."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from muster.evaluation.evaluate import Protocol
from muster.files.documents import Document, Location, read_document
from muster.files.errors import InputError, unknown
from muster.files.schema import Invalid, Name, OneOrMany, Schema, Seed, unstated, validate
from muster.runs.config import BUDGETS, Config, ConfigLike, beside, flatten, given_settings
from muster.training.presets import scenarios_named_in, with_presets
from muster.training.user_settings import with_own_settings
from muster.worlds.registry import parent_of

MAX_RUNS = 10_000
# No axis may change these settings, so that the comparison is fair.
SHARED = (*BUDGETS, "seed", "threads", "device")

Settings = dict[str, Any]


class Trial(Protocol):
    """The scenarios that a study's runs are evaluated on, under `evaluate` or as one of its `tests`."""

    scenarios: str | None = Field(
        default=None,
        description="A scenario file or a folder of them to play, relative to the study's file. Give either this or a "
        "`family` with `env`.",
    )
    family: str | None = unstated(
        None, description="The family to draw scenarios from. The default is the base config's."
    )
    env: Settings = unstated(
        {},
        description="The settings of the family, such as `robots`. If the family is the base config's, these come on "
        "top of its `env`.",
    )

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.scenarios and (self.family or self.env):
            raise Invalid("give either scenarios or a family with its settings, not both", "scenarios")
        return self

    def beside(self, folder: Path) -> Self:
        """Returns the trial with its `scenarios` counted from this folder."""
        return self.model_copy(update={"scenarios": self.scenarios and str(folder / self.scenarios)})


class Design(Schema):
    """A study's file, which names the settings to vary, the seeds to train, and the scenarios to compare them on."""

    format: int = Field(default=1, ge=1, le=1, description="The version of the file's format.")
    name: Name = Field(
        default="study",
        description="The title of the study's report. The default is the file's name without its suffix.",
    )
    base: Settings | str = Field(
        description="The config that all runs start from, or its path. Flags such as `--minutes` change it. Each run "
        "has one thread unless the config says otherwise."
    )
    axes: dict[Name, list[Any] | dict[Name, Settings | None]] = Field(
        min_length=1,
        description="The settings to vary. Each axis maps a setting to a list of values, or any name to named sets of "
        "settings, and every combination is a cell. No axis may change the budget, the seed, the threads "
        "or the device, or the world except to a variant of it.",
    )
    seeds: tuple[Seed, ...] = Field(
        default=(0, 1, 2), min_length=1, description="The seeds with which each cell is trained, with one run for each."
    )
    evaluate: Trial = Field(
        default=Trial(),
        description="The scenarios on which the runs are compared. The default draws them from the base config's "
        "family.",
    )
    tests: dict[Name, Trial] = Field(
        default_factory=dict,
        description="Further sets of scenarios that every run plays, by name, such as `large: {env: {robots: 32, "
        "tasks: 64}}`. Each gets its reports under `tests/NAME`, and the main report plots them against "
        "their size.",
    )
    baselines: Annotated[tuple[Name, ...], OneOrMany] = Field(
        default=(), description="The built-in methods to play beside the cells."
    )
    metric: Name | None = unstated(
        None,
        description="The metric that the cells are compared by. The default is the world's main metric, or `cost` on "
        "days. Change it and run the study again for a new report, without training.",
    )
    reference: Name | None = Field(
        default=None,
        description="The cell or baseline that the others are compared with. The default is the first cell.",
    )

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise Invalid(f"found {list(self.seeds)}; each seed may appear once", "seeds")
        if not 1 <= (runs := len(self.seeds) * math.prod(map(len, self.axes.values()))) <= MAX_RUNS:
            raise Invalid(f"these make {runs:,} runs; accepted: 1 to {MAX_RUNS:,}", "axes")
        for axis, values in self.axes.items():
            options = _options(axis, values)
            if len(options) < len(values):
                raise Invalid("a value appears twice", "axes", axis)
            if shared := {name for settings in options.values() for name in settings} & set(SHARED):
                raise Invalid(f"{min(shared)} is the same for every cell; set it under `base`", "axes", axis)
        if self.reference and self.reference not in (labels := [*self.variants(), *self.baselines]):
            raise Invalid(unknown("cell", self.reference, labels), "reference")
        return self

    def variants(self) -> dict[str, Settings]:
        """Returns the settings that each cell changes, by the cell's label."""
        combinations = itertools.product(*(_options(axis, values).items() for axis, values in self.axes.items()))
        return {
            ", ".join(label for label, _ in parts): {name: value for _, own in parts for name, value in own.items()}
            for parts in combinations
        }


def _options(axis: str, values: list[Any] | dict[str, Settings | None]) -> dict[str, Settings]:
    if isinstance(values, dict):
        return {label: flatten(settings or {}) for label, settings in values.items()}
    return {f"{axis}={value}": flatten({axis: value}) for value in values}


@dataclass(frozen=True)
class Blueprint:
    """A design with the complete config of each of its cells."""

    design: Design
    base: Config
    cells: dict[str, Config]
    files: list[Path]  # the files that the design and its base were read from

    def played_on(self, trial: Trial) -> dict[str, Any]:
        """Returns a trial in the form that `play_trial` takes, in the base config's world."""
        played = trial.model_dump() | {"world": self.base.world}
        if trial.scenarios or trial.family not in (None, self.base.family):
            return played
        return played | {"family": self.base.family, "env": self.base.env | trial.env}


def read_design(source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> Blueprint:
    """Reads and validates a study. `overrides` change the base config, and paths in a file count from its folder."""
    if isinstance(source, Mapping):
        document, folder = Document(dict(source), "study"), Path()
    else:
        document, folder = read_document(Path(source)), Path(source).parent
        document.data.setdefault("name", Path(source).stem)
    design = validate(Design, document)
    tests = {name: trial.beside(folder) for name, trial in design.tests.items()}
    design = design.model_copy(update={"evaluate": design.evaluate.beside(folder), "tests": tests})
    base: ConfigLike = folder / design.base if isinstance(design.base, str) else beside(flatten(design.base), folder)
    given = given_settings(base, overrides)
    settings = {"threads": 1} | given.data
    # If the base config has a file of its own, an error in it points into that file.
    blamed = {name: given.place(tuple(name.split("."))) for name in given.data} if given.files else {}

    def config(label: str, changes: Settings) -> Config:
        places: dict[Location, str] = {
            tuple(name.split(".")): place for name, place in blamed.items() if name not in changes
        }
        try:
            stated = Document(given_settings(settings, beside(changes, folder)).data, "", places)
            if "init_from" in stated.data:
                from muster.training.request import settings_of_a_new_run  # torch takes a while to import

                stated.data = settings_of_a_new_run(stated.data, scenarios_named_in(stated.data), allow_code=False)
            return with_own_settings(with_presets(stated).holding_out())
        except InputError as error:
            raise InputError(f"{document.origin}: {label}: {str(error).removeprefix(': ')}") from None

    cells = {label: config(f"cell {label!r}", changes) for label, changes in design.variants().items()}
    # The base alone need not be a whole config: it may have a setting for a policy that only an axis names.
    played = {name: value for name, value in settings.items() if name.split(".")[0] in ("world", "family", "env")}
    common = with_presets(Document({"world": parent_of(next(iter(cells.values())).world)} | played, document.origin))
    for label in (label for label, cell in cells.items() if parent_of(cell.world) != parent_of(common.world)):
        raise InputError(
            f"{document.origin}: cell {label!r}: world is the same for every cell, but for variants of it; "
            f"found {cells[label].world!r} beside {common.world!r}"
        )
    return Blueprint(design, common, cells, document.files + given.files)
