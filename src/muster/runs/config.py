"""Everything that defines a training run. Each setting is declared once, here or in the section that it belongs to."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from muster.files.documents import Document, read_document
from muster.files.errors import InputError, unknown
from muster.files.references import REFERENCE, absolute_reference, reference_to
from muster.files.schema import Invalid, Positive, Schema, Seed, unstated, validate
from muster.migration import with_default_gat_head
from muster.policies.config import POLICIES, SWITCH_OWNERS, NetworkConfig
from muster.runs.league import LeagueConfig
from muster.runs.trainer_configs import MappoConfig, QmixConfig, ReinforceConfig
from muster.worlds.contract import Cadence
from muster.worlds.registry import name_of, world_type
from muster.worlds.source import Family
from muster.worlds.world import World

FORMAT = 2
TRAINERS = ("mappo", "ippo", "reinforce", "qmix")
CODE_SETTINGS = ("world", "policy", "trainer")  # the settings that may name a user's own class
BUDGETS = ("minutes", "updates", "decisions")
DEFAULT_MINUTES = 3
DEFAULT_HELD_OUT = 0.2
PATH_SETTINGS = ("scenarios", "validation.scenarios", "init_from")


class ValidationConfig(Schema):
    """The settings that say when a run validates and saves its policy, and on which scenarios."""

    episodes: int = Field(
        default=256,
        ge=1,
        le=100_000,
        description="The number of scenarios that each validation plays. With scenario files, it plays at most this "
        "many.",
    )
    times: int = Field(
        default=10,
        ge=1,
        description="How often the run validates and saves a checkpoint, spread evenly over the budget. The starting "
        "weights are validated too, and are the run's best until they are matched.",
    )
    scenarios: str | None = Field(
        default=None,
        description="A scenario file or a folder of them to validate on. By default, a run on a family draws from a "
        "stream that training and testing never use, and a run on files holds some out.",
    )
    held_out: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="The share of the training files that is kept for validation. The default is a fifth. It applies "
        "only to a run on `scenarios` that has no `validation.scenarios`.",
    )


class Config(Cadence):
    """All settings of a training run, which you can give in a YAML file, as dotted flags or as keyword arguments."""

    format: int = Field(
        default=FORMAT,
        ge=1,
        le=FORMAT,
        description="The version of the config's format. A config of format 1 takes none of the presets for "
        "deliveries, and its `gat` has the flat head.",
    )
    world: str = Field(
        description="The world to train in: `delivery`, `schedule`, `grid`, or your own as `file.py:Class`. A config "
        "that names a file runs that file, so treat it as code."
    )
    family: str | None = Field(
        default=None, description="The family of random scenarios to train on. Each world has a default."
    )
    env: dict[str, Any] = Field(
        default_factory=dict, description="The settings of the family, such as `robots` and `tasks`."
    )
    scenarios: str | None = Field(
        default=None,
        description="A scenario file or a folder of them to train on, instead of a family. The folder may hold past "
        "days with their logs.",
    )
    policy: str = Field(
        default="hatt",
        description="The network to train: `hatt`, `gat`, `cfm`, `mlp`, `unet`, or your own as `file.py:Class`. An "
        "`mlp` and a `gat` with the flat head fit only the numbers of robots and tasks that they were "
        "trained with. `unet` is for deliveries and the grid.",
    )
    network: NetworkConfig = Field(default=NetworkConfig(), description="The settings of the actor and the critic.")
    decode: Literal["greedy", "sample"] = Field(
        default="greedy",
        description="How the policy chooses in validation, and by default when it is used later. `greedy` takes the "
        "likeliest target, and `sample` draws one.",
    )
    init_from: str | None = Field(
        default=None,
        description="A run folder, a checkpoint file or `pretrained`, whose network and weights the run starts from. "
        "A policy that was trained under `event` can also start a run with another `reconfiguration`. The "
        "presets for deliveries and days then cap the learning rate at 0.005. For deliveries, `pretrained` is always "
        "`pretrained-plain` here; name `pretrained-radio` to start from that.",
    )
    trainer: str = Field(
        default="mappo",
        description="The training algorithm: `mappo`, `ippo`, `reinforce`, `qmix`, or your own as `file.py:Class`. "
        "Each has its settings under its own name, but those of `ippo` are under `mappo`.",
    )
    mappo: MappoConfig = Field(default=MappoConfig(), description="The settings of the trainers `mappo` and `ippo`.")
    reinforce: ReinforceConfig = Field(
        default=ReinforceConfig(), description="The settings of the trainer `reinforce`."
    )
    qmix: QmixConfig = unstated(
        QmixConfig(), description="The settings of the trainer `qmix`, which cannot train a recurrent network."
    )
    own: dict[str, Any] = unstated(
        {}, description="The settings that a trainer of your own declares in its inner class `Settings`."
    )
    league: LeagueConfig | None = Field(
        default=None, description="The settings of self-play. A config that has them is trained by `muster league`."
    )
    validation: ValidationConfig = Field(
        default=ValidationConfig(),
        description="The settings that say when the run validates and saves, and on which scenarios.",
    )
    minutes: Positive | None = Field(
        default=None,
        description="The budget in minutes. Give only one of `minutes`, `updates` and `decisions`. Without any of "
        "them, a run trains for 3 minutes.",
    )
    updates: int | None = Field(
        default=None,
        ge=1,
        description="The budget in updates. It makes the run repeatable bit for bit, on a CPU with the same number of "
        "threads.",
    )
    decisions: int | None = Field(
        default=None,
        ge=1,
        description="The budget in decisions of robots. It makes the run as repeatable as `updates` does.",
    )
    seed: Seed = Field(
        default=0, description="The seed of the training scenarios, the initial weights and the sampling."
    )
    threads: int | None = Field(
        default=None,
        ge=1,
        le=1024,
        description="The number of threads. The default is one for each core, but one for each run of a study.",
    )
    device: str = Field(default="cpu", description="The device to train on: `cpu` or `cuda`.")
    tensorboard: bool = Field(
        default=False,
        description="Whether to also log to the run's folder `tensorboard`. This needs the `tensorboard` extra.",
    )

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, given: Any) -> Any:
        return with_default_gat_head(given)

    @field_validator("policy", "trainer")
    @classmethod
    def _check_name(cls, name: str, info: Any) -> str:
        built_in = POLICIES if info.field_name == "policy" else TRAINERS
        if name not in built_in and not REFERENCE.fullmatch(name):
            raise Invalid(f"{unknown(info.field_name, name, built_in)} (your own is given as file.py:Class)")
        return name

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if len(budgets := list(self.budget())) > 1:
            raise Invalid(f"give the budget in {budgets[0]} or in {budgets[1]}, not both", budgets[1])
        for switch, owners in SWITCH_OWNERS.items() if self.policy in POLICIES else ():
            if self.policy not in owners and getattr(self.network, switch) != getattr(NetworkConfig(), switch):
                owner = ", ".join(owners) or "a network of your own"
                raise Invalid(f"{self.policy} has no such switch; it belongs to {owner}", "network", switch)
        if self.network.critic == "image" and self.policy != "unet":
            raise Invalid(f"{self.policy} has no such switch; it belongs to unet", "network", "critic")
        if self.trainer in ("mappo", "ippo", "qmix") and (self.trainer == "ippo") != (
            self.network.critic == "observation"
        ):
            raise Invalid("`trainer: ippo` and the critic `observation` go together", "network", "critic")
        if self.own and self.trainer in TRAINERS:
            raise Invalid(
                f"these are for a trainer of your own, not {self.trainer}; a network's are `network.own`", "own"
            )
        if self.policy in SWITCH_OWNERS["heads"] and self.network.width % self.network.heads:
            raise Invalid(
                f"found {self.network.width}; it must be a multiple of the {self.network.heads} heads",
                "network",
                "width",
            )
        if self.validation.held_out and (self.validation.scenarios or not self.scenarios):
            raise Invalid(
                "files are held out only from `scenarios`, without `validation.scenarios`", "validation", "held_out"
            )
        if self.reconfiguration != "learned" and self.network.gate != NetworkConfig().gate:
            raise Invalid(f"a gate needs `reconfiguration: learned`, found {self.reconfiguration!r}", "network", "gate")
        if self.talk.learned and (self.trainer != "mappo" or self.mappo.whole_episodes):
            raise Invalid("only `mappo` trains a send gate, and not on `whole_episodes`", "talk", "learned")
        return self

    def budget(self) -> dict[str, float]:
        """Returns the budget under the name of its unit, such as `{"minutes": 3}`."""
        return {name: getattr(self, name) for name in BUDGETS if getattr(self, name)}

    def cadence(self) -> Cadence:
        """Returns just the settings that say which robots decide when."""
        return Cadence(**{name: getattr(self, name) for name in Cadence.model_fields})

    def family_settings(self, given: Document | None = None) -> Family:
        """Returns the family of scenarios that `family` and `env` describe.

        If the document that the settings came from is `given`, an error points into it.
        """
        data, about = self.env | ({"family": self.family} if self.family else {}), f"the {self.world} world's env"
        places = (
            {(name,): given.place(("env", name) if name in self.env else (name,)) for name in data} if given else {}
        )
        document = Document(data, about, {name: f"{place}: {about}" for name, place in places.items() if place})
        return validate(world_type(self.world).family_type, document)

    def holding_out(self) -> "Config":
        """Returns the config with the default `validation.held_out`, if it trains on files and says nothing else."""
        if self.scenarios is None or self.validation.scenarios or self.validation.held_out is not None:
            return self
        return self.model_copy(update={"validation": self.validation.model_copy(update={"held_out": DEFAULT_HELD_OUT})})


ConfigLike = str | Path | Config | Mapping[str, Any] | None


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns nested settings by their dotted names."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: value}
    return flat


def settings_in(config: BaseModel, prefix: str = "") -> dict[str, Any]:
    """Returns all settings of a config by their dotted names, even those that its file would leave unstated."""
    flat: dict[str, Any] = {}
    for name, value in config:
        flat |= (
            settings_in(value, f"{prefix}{name}.") if isinstance(value, BaseModel) else flatten({name: value}, prefix)
        )
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """Turns dotted names into nested dicts. It is the inverse of `flatten`."""
    nested: dict[str, Any] = {}
    for dotted, value in flat.items():
        *sections, name = dotted.split(".")
        section = nested
        for part in sections:
            section = section.setdefault(part, {})
            if not isinstance(section, dict):
                raise InputError(f"{dotted}: {part} is set to {section!r}, so it has no parts")
        section[name] = value
    return nested


def _as_text(value: Any) -> Any:
    """Turns paths into the text that a config stores."""
    if isinstance(value, list | tuple):
        return [_as_text(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_reference(value: Any) -> str:
    if isinstance(value, type):
        return name_of(value) if issubclass(value, World) else reference_to(value)
    return absolute_reference(str(value))


def beside(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Resolves the paths in settings that were read from a file in `folder`.

    A path counts from that folder if it exists there, and otherwise stays as it is.
    """
    paths = {name: folder / settings[name] for name in PATH_SETTINGS if isinstance(settings.get(name), str)}
    found = {name: str(path) for name, path in paths.items() if path.exists()}
    found |= {
        name: absolute_reference(settings[name], folder)
        for name in CODE_SETTINGS
        if isinstance(settings.get(name), str)
    }
    return {**settings, **found}


def given_settings(config: ConfigLike, overrides: Mapping[str, Any]) -> Document:
    """Returns what the user has set, by dotted name: a config, and on top of it the overrides that are not None."""
    if isinstance(config, str | Path):
        document = read_document(Path(config))
        settings = beside(flatten(document.data), Path(config).parent)
        # An error looks up a setting's place in the file by the parts of its name, also if it was one dotted key.
        document.places |= {
            tuple(name.split(".")): document.places[name,] for name in settings if (name,) in document.places
        }
    else:
        document = Document({}, "settings")
        settings = flatten(config.model_dump(exclude_unset=True) if isinstance(config, Config) else config or {})
    changes = {name: value for name, value in flatten(overrides).items() if value is not None}
    if changes.keys() & BUDGETS:
        settings |= dict.fromkeys(BUDGETS)
    document.places |= {tuple(name.split(".")): "settings" for name in changes}
    document.data = {name: value for name, value in (settings | changes).items() if value is not None}
    document.data = {name: _as_text(value) for name, value in document.data.items()}
    document.data |= {name: _as_reference(document.data[name]) for name in document.data.keys() & CODE_SETTINGS}
    return document


def world_of(given: Document) -> type[World]:
    if not given.data.get("world"):
        raise InputError(f"{given.origin}: `world` is required; set it with --world")
    return world_type(str(given.data["world"]))


def resolve(given: Document, presets: Mapping[str, Any] = {}) -> Config:
    """Fills in the presets and the defaults, and validates the whole."""
    world = world_of(given)
    _suggest_sections(given, world.family_type)
    minutes = None if given.data.keys() & BUDGETS else DEFAULT_MINUTES
    defaults = {**world.default_cadence().model_dump(), **presets, "minutes": minutes}
    config = validate(Config, Document(nest(defaults | given.data), given.origin, given.places))
    family = config.family_settings(given).model_dump(mode="json", exclude_none=True)
    return config.model_copy(update={"family": family.pop("family"), "env": family})


def stated_in(config: Config, given: Document) -> dict[str, Any]:
    """Returns the settings that a user gave, by dotted name, with their validated values."""
    understood = settings_in(config)
    return {name: understood.get(name, value) for name, value in given.data.items()}


def _suggest_sections(given: Document, family: type[Family]) -> None:
    """Refuses an unknown setting, and suggests the section that it belongs in, such as `env.robots` for `--robots`."""
    known = [
        *settings_in(Config.model_construct(world="", league=LeagueConfig())),
        *(f"env.{name}" for name in family.model_fields),
    ]
    for name in given.data:
        if name.split(".")[0] not in Config.model_fields:
            homes = [dotted for dotted in known if dotted.endswith(f".{name}")]
            hint = f"unknown key {name!r}; did you mean {' or '.join(map(repr, homes))}?"
            raise InputError(f"{given.place(tuple(name.split('.')))}: {hint if homes else unknown('key', name, known)}")
