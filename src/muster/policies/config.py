"""The settings of the networks. Reading them needs no torch."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from muster.files.schema import Positive, Schema, Seed, unstated
from muster.worlds.contract import ADDED, RADIO, Cadence, Images, Needs
from muster.worlds.source import Source
from muster.worlds.world import World

POLICIES = ("hatt", "gat", "mlp", "cfm", "unet")
FEATURE_GROUPS = ("raw", "physics", "resource")


class NetworkConfig(Schema):
    """The settings of a policy's actor and critic, which a config gives under `network`."""

    width: int = Field(
        default=32,
        ge=2,
        le=2048,
        description="The width of the actor's hidden layers. The default suits a CPU. For `hatt`, `gat` and `cfm`, it "
        "must be a multiple of `heads`.",
    )
    heads: int = Field(
        default=2,
        ge=1,
        le=64,
        description="The number of attention heads in `hatt`, `gat` and `cfm`. The published size of `cfm` is a "
        "`width` of 128 with 8 heads.",
    )
    depth: int = Field(
        default=2,
        ge=1,
        le=16,
        description="The number of layers in each of the actor's encoders. It does not apply to `unet`.",
    )
    critic_width: int = Field(default=64, ge=2, le=2048, description="The width of the critic's hidden layers.")
    critic_depth: int = Field(
        default=2, ge=1, le=16, description="The number of layers in each of the critic's encoders."
    )
    recurrent: bool = Field(
        default=False,
        description="Whether the actor and the critic have a GRU, with a state for each robot. It is trained on runs "
        "of the trainer's `chunk` decisions of one robot.",
    )
    init_seed: Seed | None = Field(
        default=None,
        description="The seed of the initial weights alone. The default is the run's `seed`. Each layer is seeded by "
        "its name, so variants of a network start equal wherever their shapes agree.",
    )
    idle: Literal["fallback", "always"] = Field(
        default="fallback",
        description="When a robot may hold or pass: as a `fallback` when nothing else is legal, or `always`. The "
        "preset for `hatt` in the schedule world is `always`.",
    )
    tasks_first: bool = Field(
        default=False,
        description="Whether a robot must choose a task whenever one is legal. The preset for `unet` on the grid "
        "turns this on.",
    )
    idle_charge: float = unstated(
        0.0,
        ge=0,
        le=1,
        description="On a day, a robot with less than this share of its battery may not hold while a charger is on "
        "offer. The `pretrained` policy for days has 0.8.",
    )
    persistence: float = Field(
        default=0,
        ge=0,
        le=30,
        description="A bonus that is added to the logit of the robot's current target, so that it switches less often.",
    )
    gate: Literal["mixture", "switch", "hierarchical"] = Field(
        default="mixture",
        description="How the gate of `reconfiguration: learned` acts, where g is the chance of reconsidering. "
        "`mixture` puts 1 - g on the current target and g on the softmax, and `switch` adds a learned "
        "logit to every other target in one softmax. `hierarchical` first draws whether to keep or to "
        "reconsider, and then a target.",
    )
    gate_context: bool = Field(
        default=True,
        description="Whether the gate also sees the time since the robot's last choice, its progress, its team's gap "
        "and what has changed.",
    )

    features: Literal["raw", "physics", "resource"] = Field(
        default="resource",
        description="The columns that `hatt`, `gat` and `mlp` read. `raw` has only places, skills and amounts, "
        "`physics` adds times, and `resource` also adds skill gaps and load cover.",
    )
    task_input: Literal["compact", "full"] = Field(
        default="compact",
        description="How `hatt`, `gat` and `mlp` read skills. `compact` sums over them and so fits any skills, while "
        "`full` also has a column for each, refuses other skills, and is not offered on the grid. "
        "`init_from` widens a `compact` HATT to `full` without changing its outputs.",
    )
    task_attention: bool = Field(default=False, description="Whether the tasks attend to each other in `hatt`.")
    set_context: bool = Field(
        default=True, description="Whether `hatt` joins a summary of all tasks to each row that it scores."
    )
    members: bool = Field(
        default=False, description="Whether each task attends to the robots that are committed to it in `hatt`."
    )
    transition: bool = Field(
        default=False,
        description="Whether each row of `hatt` also sees what the move would change, both there and at the task left "
        "behind. The grid does not offer this.",
    )
    special: Literal["shared", "split", "detached"] = Field(
        default="shared",
        description="How `hatt` scores the rows that are not tasks, such as hold and the depots. They use the tasks' "
        "scorer (`shared`), one of their own (`split`), or one of their own that sends no gradient to the "
        "encoder (`detached`).",
    )
    type_conditioning: Literal["none", "embed", "gate"] = Field(
        default="none",
        description="How `hatt` uses the robot's kind: not at all (`none`), as a learned embedding (`embed`), or to "
        "scale the hidden features (`gate`).",
    )
    utility_head: bool = Field(
        default=False,
        description="Whether `hatt` also learns to predict what each legal row would yield for each unit of time, as "
        "an auxiliary loss. The grid does not offer this.",
    )

    fusion: Literal["gat", "cat", "gated"] = Field(
        default="cat",
        description="What the head of `gat` reads: the output of the graph attention alone (`gat`), that output with "
        "the raw features (`cat`), or the same with a learned gate on the output (`gated`).",
    )
    head: Literal["pointer", "flat"] = Field(
        default="pointer",
        description="How `gat` chooses a target. A `pointer` scores each task's node with one shared scorer. A `flat` "
        "head feeds an `mlp`, as the DelivCoal code does, so it fits only one size and learns next to "
        "nothing.",
    )

    images: Images = Field(default=Images(), description="How the world is drawn as an image for `unet`.")
    normalisation: Literal["group", "batch"] = Field(
        default="group",
        description="The normalisation layers of `unet`. `group` normalises each image by its own statistics, and "
        "`batch` by those of the batch.",
    )
    actions: Literal["targets", "cells"] = unstated(
        "targets",
        description="The cells that `unet` can choose: only those of the legal `targets`, or all `cells`. In the "
        "second case, each cell stands for the legal target nearest to it.",
    )
    current_target_factor: Positive = unstated(
        1.0, le=100, description="The factor by which `unet` multiplies the logit of the current target's cell."
    )
    agent_distance_exp: Positive = unstated(
        1.0,
        le=2,
        description="The factor by which `unet` multiplies each logit, once for each cell of distance from the robot.",
    )
    critic: Literal["tables", "image", "observation"] = Field(
        default="tables",
        description="What the critic reads: the `tables` of the whole state, an `image` of it, or one robot's "
        "`observation`. The convolutional `image` critic is for `unet` only, and `observation` goes with "
        "`trainer: ippo`.",
    )

    own: dict[str, Any] = unstated(
        {}, description="The settings that a network of your own declares in its inner class `Settings`."
    )


# The built-in policies that accept each of these settings. A user's own network accepts them all.
SWITCH_OWNERS: Mapping[str, tuple[str, ...]] = {
    "heads": ("hatt", "gat", "cfm"),
    "depth": ("hatt", "gat", "mlp", "cfm"),
    "features": ("hatt", "gat", "mlp"),
    "task_input": ("hatt", "gat", "mlp"),
    "task_attention": ("hatt",),
    "set_context": ("hatt",),
    "members": ("hatt",),
    "transition": ("hatt",),
    "special": ("hatt",),
    "type_conditioning": ("hatt",),
    "utility_head": ("hatt",),
    "fusion": ("gat",),
    "head": ("gat",),
    "images": ("unet",),
    "normalisation": ("unet",),
    "actions": ("unet",),
    "current_target_factor": ("unet",),
    "agent_distance_exp": ("unet",),
    "own": (),
}


def needs_of(
    policy: str,
    network: NetworkConfig,
    cadence: Cadence,
    world: type[World],
    source: Source,
) -> Needs:
    """Returns the columns and images that a world must compute for this network."""
    offered = world.groups
    groups: tuple[str, ...] = FEATURE_GROUPS[: FEATURE_GROUPS.index(network.features) + 1]
    if policy == "cfm":
        groups = ("cfm",) if "cfm" in offered else ("raw", "physics")
    if policy == "unet":
        groups = () if world.rows_are_cells else ("raw",)
    groups += ("rivals",) * (source.contested and policy != "unet")
    groups += ("transition",) * network.transition + ("skills",) * (network.task_input == "full")
    groups += (RADIO,) * (bool(source.radios) and policy != "unet")
    groups += (ADDED,) * (ADDED in offered)
    per_skill = any(name.endswith(":") for group in groups if group in offered for name in offered[group].tasks)
    skills, kinds = source.vocabulary()
    return Needs(
        groups=groups,
        skills=skills if per_skill or network.images.layout == "full" else (),
        kinds=kinds if network.type_conditioning != "none" else (),
        reconfiguration=cadence.reconfiguration == "learned" and network.gate_context,
        utility=network.utility_head,
        images=network.images if policy == "unet" else None,
        state_image=network.critic == "image",
        idle_charge=network.idle_charge,
    )
