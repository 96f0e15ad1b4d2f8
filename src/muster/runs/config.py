"""Everything that defines a training run. Each setting is declared here once."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, field_validator, model_validator

from muster.files.documents import Document, read_document
from muster.files.errors import InputError, unknown
from muster.files.references import REFERENCE, absolute_reference, reference_to
from muster.files.schema import Invalid, NonNegative, Positive, Schema, Seed, Share, unstated, validate
from muster.migration import with_its_head
from muster.policies.config import POLICIES, SWITCH_OWNERS, NetworkConfig
from muster.runs.league import LeagueConfig
from muster.worlds.contract import Cadence
from muster.worlds.registry import name_of, world_type
from muster.worlds.source import Family
from muster.worlds.world import World

FORMAT = 2
TRAINERS = ("mappo", "ippo", "reinforce", "qmix")
CODE_SETTINGS = ("world", "policy", "trainer")  # which may name a user's own class
BUDGETS = ("minutes", "updates", "decisions")
DEFAULT_MINUTES = 3
DEFAULT_HELD_OUT = 0.2
PATH_SETTINGS = ("scenarios", "validation.scenarios", "init_from")


class Optimisation(Schema):
    learning_rate: Positive = 5e-3
    entropy: NonNegative = Field(default=0.05, description="The weight of the entropy bonus.")
    decay: bool = Field(default=True, description="The learning rate and the entropy bonus fall linearly to zero.")
    optimiser: Literal["adam", "soap"] = "adam"
    weight_decay: NonNegative = Field(default=0.0, description="Decoupled, as in AdamW.")
    adam_epsilon: Positive = 1e-5
    max_gradient_norm: Positive = 1.0
    chunk: int = Field(
        default=8, ge=1, description="Decisions of one robot that a recurrent network trains on at once."
    )
    utility_weight: NonNegative = 0.1
    gate_rate: Share = Field(default=0.1, description="Where the regulariser pulls a hierarchical gate's mean.")
    gate_weight: NonNegative = 1.0
    gate_entropy: NonNegative = Field(default=1.0, description="Scales the entropy bonus where only the gate is asked.")


class MappoConfig(Optimisation):
    episodes: int = Field(default=256, ge=1, le=65_536, description="Played side by side.")
    turns: int = Field(default=32, ge=1, le=10_000, description="Of each episode, for each update.")
    whole_episodes: bool = unstated(False, description="Play new episodes for each update, for `turns` at most.")
    epochs: int = Field(default=1, ge=1)
    minibatches: int = Field(default=16, ge=1, description="In each epoch.")
    pieces: int = unstated(
        1, ge=1, description="The actor's gradient of a minibatch is summed over so many, to save memory."
    )
    critic_learning_rate: Positive | None = Field(default=None, description="The default is `learning_rate`.")
    send_gate_learning_rate: Positive = unstated(0.1)
    critic_stride: int = Field(default=1, ge=1, le=1024, description="The critic learns from one in so many turns.")
    clip: Positive = 0.2
    value_clip: NonNegative = Field(default=0.5, description="In standard deviations of the return. 0 turns it off.")
    discount: Share = 0.9997
    gae_lambda: Share = 0.985
    n_steps: int | None = Field(default=None, ge=1, le=10_000, description="Use returns over this many turns, not GAE.")
    target_critic: int | None = Field(
        default=None, ge=1, description="Bootstrap from a copy, renewed after so many updates."
    )
    standardise_rewards: bool = False
    train_on: Literal["choices", "changes"] = Field(default="choices", description="`changes` leaves out kept targets.")
    thinning: Share = Field(default=0.0, description="Choices with less doubt than this are trained on only at times.")
    stagger: bool = Field(default=False, description="Start each of the first episodes at a random turn.")
    discount_per: Literal["time", "turn"] = "time"
    bootstrap: bool = Field(default=False, description="Value the state at the time limit, instead of ending there.")
    normalise_values: bool = True
    normalise_advantages: bool = True


class ReinforceConfig(Optimisation):
    learning_rate: Positive = 2e-3
    entropy: NonNegative = 0.0
    scenarios: int = Field(default=8, ge=1, le=4096, description="For each update.")
    group: int = Field(default=10, ge=1, le=1024, description="Plays of each scenario.")
    baseline: Literal["group", "greedy"] = "group"
    challenge_every: int = Field(default=20, ge=1, description="Updates between tests against the greedy baseline.")

    @model_validator(mode="after")
    def _check_group(self) -> Self:
        if self.baseline == "group" and self.group < 2:
            raise Invalid("found 1; a group's mean is a baseline only for 2 plays or more", "group")
        return self


class QmixConfig(Optimisation):
    learning_rate: Positive = 0.02
    optimiser: Literal["adam", "soap"] = "soap"
    episodes: int = Field(default=256, ge=1, le=65_536, description="Played side by side.")
    turns: int = Field(default=16, ge=1, le=10_000, description="Of each episode, for each update.")
    capacity: int = Field(default=32_768, ge=2, description="The decisions that the replay buffer keeps.")
    minibatches: int = Field(default=4, ge=1, description="For each update.")
    minibatch: int = Field(default=1024, ge=1, le=10**6, description="The turns in each.")
    n_steps: int = Field(default=32, ge=1, le=10_000, description="The turns over which a return is summed.")
    discount: Share = Field(default=0.9997, description="For each unit of time.")
    target_every: int = Field(default=1, ge=1, description="Updates between two copies to the target network.")
    temperature: Positive = Field(default=0.01, description="Of exploration, in standard deviations of the return.")
    last_temperature: Positive = Field(default=0.003, description="To which that falls by the end of the budget.")

    @model_validator(mode="after")
    def _check_use(self) -> Self:
        for name in ("entropy", "chunk", "utility_weight", "gate_rate", "gate_weight", "gate_entropy"):
            if getattr(self, name) != Optimisation.model_fields[name].default:
                raise Invalid("qmix has no such term in its loss; it explores by its `temperature`", name)
        return self


class ValidationConfig(Schema):
    episodes: int = Field(default=256, ge=1, le=100_000)
    times: int = Field(default=10, ge=1, description="How often to validate and save, spread evenly over the budget.")
    scenarios: str | None = Field(default=None, description="A file or folder. The default is like those of training.")
    held_out: float | None = Field(
        default=None,
        ge=0,
        lt=1,
        description="Without them, the share of the training files that is kept for validation.",
    )


class Config(Cadence):
    """A training run. In a file it is YAML, and any field can be set as a dotted flag."""

    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
    world: str
    family: str | None = None
    env: dict[str, Any] = Field(default_factory=dict, description="Settings of the family, such as `robots`.")
    scenarios: str | None = Field(default=None, description="A file or folder to train on, instead of a family.")
    policy: str = "hatt"
    network: NetworkConfig = NetworkConfig()
    decode: Literal["greedy", "sample"] = "greedy"
    init_from: str | None = Field(default=None, description="A run or checkpoint whose weights to start from.")
    trainer: str = "mappo"
    mappo: MappoConfig = MappoConfig()
    reinforce: ReinforceConfig = ReinforceConfig()
    qmix: QmixConfig = unstated(QmixConfig())
    own: dict[str, Any] = unstated({}, description="The settings that a trainer of your own declares.")
    league: LeagueConfig | None = None
    validation: ValidationConfig = ValidationConfig()
    minutes: Positive | None = None
    updates: int | None = Field(default=None, ge=1)
    decisions: int | None = Field(default=None, ge=1)
    seed: Seed = 0
    threads: int | None = Field(default=None, ge=1, le=1024, description="The default is every core.")
    device: str = "cpu"
    tensorboard: bool = False

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, given: Any) -> Any:
        return with_its_head(given)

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
        return {name: getattr(self, name) for name in BUDGETS if getattr(self, name)}

    def cadence(self) -> Cadence:
        return Cadence(**{name: getattr(self, name) for name in Cadence.model_fields})

    def family_settings(self, given: Document | None = None) -> Family:
        """Errors point into the settings that were `given`."""
        data, about = self.env | ({"family": self.family} if self.family else {}), f"the {self.world} world's env"
        places = (
            {(name,): given.place(("env", name) if name in self.env else (name,)) for name in data} if given else {}
        )
        document = Document(data, about, {name: f"{place}: {about}" for name, place in places.items() if place})
        return validate(world_type(self.world).family_type, document)

    def holding_out(self) -> "Config":
        """For a new run on scenario files."""
        if self.scenarios is None or self.validation.scenarios or self.validation.held_out is not None:
            return self
        return self.model_copy(update={"validation": self.validation.model_copy(update={"held_out": DEFAULT_HELD_OUT})})


ConfigLike = str | Path | Config | Mapping[str, Any] | None


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings by their dotted names."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: value}
    return flat


def settings_in(config: BaseModel, prefix: str = "") -> dict[str, Any]:
    """All of them by their dotted names, even those that a file leaves unstated."""
    flat: dict[str, Any] = {}
    for name, value in config:
        flat |= (
            settings_in(value, f"{prefix}{name}.") if isinstance(value, BaseModel) else flatten({name: value}, prefix)
        )
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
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
    """Paths as the text that a config stores."""
    if isinstance(value, list | tuple):
        return [_as_text(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _as_reference(value: Any) -> str:
    if isinstance(value, type):
        return name_of(value) if issubclass(value, World) else reference_to(value)
    return absolute_reference(str(value))


def beside(settings: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Settings from a file in `folder`, with the paths that exist beside it counted from there."""
    paths = {name: folder / settings[name] for name in PATH_SETTINGS if isinstance(settings.get(name), str)}
    found = {name: str(path) for name, path in paths.items() if path.exists()}
    found |= {
        name: absolute_reference(settings[name], folder)
        for name in CODE_SETTINGS
        if isinstance(settings.get(name), str)
    }
    return {**settings, **found}


def given_settings(config: ConfigLike, overrides: Mapping[str, Any]) -> Document:
    """What the user has set, by dotted name: a config, and on top of it the overrides that are not None."""
    if isinstance(config, str | Path):
        document = read_document(Path(config))
        settings = beside(flatten(document.data), Path(config).parent)
        # A dotted key is looked for by its parts.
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
    """The settings that a user gave, by dotted name, as the config has understood them."""
    understood = settings_in(config)
    return {name: understood.get(name, value) for name, value in given.data.items()}


def _suggest_sections(given: Document, family: type[Family]) -> None:
    """`--robots 32` should lead to `env.robots`."""
    known = [
        *settings_in(Config.model_construct(world="", league=LeagueConfig())),
        *(f"env.{name}" for name in family.model_fields),
    ]
    for name in given.data:
        if name.split(".")[0] not in Config.model_fields:
            homes = [dotted for dotted in known if dotted.endswith(f".{name}")]
            hint = f"unknown key {name!r}; did you mean {' or '.join(map(repr, homes))}?"
            raise InputError(f"{given.place(tuple(name.split('.')))}: {hint if homes else unknown('key', name, known)}")
