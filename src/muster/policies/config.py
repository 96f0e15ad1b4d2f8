"""The switches of the networks. Reading them needs no torch."""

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
    width: int = Field(default=32, ge=2, le=2048)
    heads: int = Field(default=2, ge=1, le=64)
    depth: int = Field(default=2, ge=1, le=16, description="Layers of each encoder.")
    critic_width: int = Field(default=64, ge=2, le=2048)
    critic_depth: int = Field(default=2, ge=1, le=16)
    recurrent: bool = Field(
        default=False, description="A GRU in the actor and the critic, with a state for each robot."
    )
    init_seed: Seed | None = Field(default=None, description="Seeds the weights alone. The default is the run's seed.")
    idle: Literal["fallback", "always"] = "fallback"
    tasks_first: bool = Field(default=False, description="While a task is legal, nothing else is on offer.")
    idle_charge: float = unstated(
        0.0,
        ge=0,
        le=1,
        description="On a day, a robot with a smaller share of its battery charges in place of holding.",
    )
    persistence: float = Field(default=0, ge=0, le=30, description="Added to the logit of the current target.")
    gate: Literal["mixture", "switch", "hierarchical"] = "mixture"
    gate_context: bool = Field(default=True, description="The gate also sees the `reconfiguration` observation.")

    features: Literal["raw", "physics", "resource"] = "resource"
    task_input: Literal["compact", "full"] = "compact"
    task_attention: bool = False
    set_context: bool = True
    members: bool = False
    transition: bool = False
    special: Literal["shared", "split", "detached"] = "shared"
    type_conditioning: Literal["none", "embed", "gate"] = "none"
    utility_head: bool = False

    fusion: Literal["gat", "cat", "gated"] = "cat"
    head: Literal["pointer", "flat"] = "pointer"

    images: Images = Images()
    normalisation: Literal["group", "batch"] = "group"
    actions: Literal["targets", "cells"] = unstated("targets", description="A cell stands for its nearest target.")
    current_target_factor: Positive = unstated(1.0, le=100, description="Multiplies the current target's logit.")
    agent_distance_exp: Positive = unstated(1.0, le=2, description="Multiplies a logit once for each cell of distance.")
    critic: Literal["tables", "image", "observation"] = Field(
        default="tables", description="`image` is the convolutional critic, and `observation` that of IPPO."
    )

    own: dict[str, Any] = unstated({}, description="The settings that a network of your own declares.")


# Switches that only some built-in policies have. A user's own network gets them all.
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
    """What a network wants of a world."""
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
