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
from muster.training.own import with_own_settings
from muster.training.presets import with_presets
from muster.worlds.registry import parent_of

MAX_RUNS = 10_000
# Equal for all cells, so that the comparison is fair.
SHARED = (*BUDGETS, "seed", "threads", "device")

Settings = dict[str, Any]


class Trial(Protocol):
    scenarios: str | None = Field(
        default=None, description="A file or folder. The default is the base config's family."
    )
    family: str | None = unstated(None)
    env: Settings = unstated({}, description="Settings of the family, on top of the base config's if it is the same.")

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.scenarios and (self.family or self.env):
            raise Invalid("give either scenarios or a family with its settings, not both", "scenarios")
        return self

    def beside(self, folder: Path) -> Self:
        return self.model_copy(update={"scenarios": self.scenarios and str(folder / self.scenarios)})


class Design(Schema):
    """An axis lists values of one setting, or maps names to sets of settings. Every combination is a cell."""

    format: int = Field(default=1, ge=1, le=1)
    name: Name = "study"
    base: Settings | str = Field(description="A config, or the path of one.")
    axes: dict[Name, list[Any] | dict[Name, Settings | None]] = Field(min_length=1)
    seeds: tuple[Seed, ...] = Field(default=(0, 1, 2), min_length=1)
    evaluate: Trial = Trial()
    tests: dict[Name, Trial] = Field(default_factory=dict, description="Further trials that every run is played on.")
    baselines: Annotated[tuple[Name, ...], OneOrMany] = Field(
        default=(), description="Built-in methods to play beside them."
    )
    metric: Name | None = unstated(None, description="That cells are compared by; by default as in `evaluate`.")
    reference: Name | None = Field(
        default=None, description="The cell that the rest are compared with; by default the first."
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
        """What each cell changes, by its label."""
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
    design: Design
    base: Config
    cells: dict[str, Config]
    files: list[Path]  # that it was read from

    def played_on(self, trial: Trial) -> dict[str, Any]:
        """A trial as `play_trial` takes it, in the base config's world."""
        played = trial.model_dump() | {"world": self.base.world}
        if trial.scenarios or trial.family not in (None, self.base.family):
            return played
        return played | {"family": self.base.family, "env": self.base.env | trial.env}


def read_design(source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> Blueprint:
    """`overrides` change the base config. Paths in a file count from its folder."""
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
    # A fault in a base that has a file of its own is that file's.
    blamed = {name: given.place(tuple(name.split("."))) for name in given.data} if given.files else {}

    def config(label: str, changes: Settings) -> Config:
        places: dict[Location, str] = {
            tuple(name.split(".")): place for name, place in blamed.items() if name not in changes
        }
        try:
            stated = Document(given_settings(settings, beside(changes, folder)).data, "", places)
            return with_own_settings(with_presets(stated).holding_out())
        except InputError as error:
            raise InputError(f"{document.origin}: {label}: {str(error).removeprefix(': ')}") from None

    cells = {label: config(f"cell {label!r}", changes) for label, changes in design.variants().items()}
    # The base alone need not be a whole config: a switch in it may wait for a policy from an axis.
    played = {name: value for name, value in settings.items() if name.split(".")[0] in ("world", "family", "env")}
    common = with_presets(Document({"world": parent_of(next(iter(cells.values())).world)} | played, document.origin))
    for label in (label for label, cell in cells.items() if parent_of(cell.world) != parent_of(common.world)):
        raise InputError(
            f"{document.origin}: cell {label!r}: world is the same for every cell, but for variants of it; "
            f"found {cells[label].world!r} beside {common.world!r}"
        )
    return Blueprint(design, common, cells, document.files + given.files)
